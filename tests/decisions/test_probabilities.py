import numpy as np
import pytest

from costhull import InputError
from costhull.decisions._probabilities import read_probabilities

CLASSES = ["bad", "good"]


@pytest.mark.parametrize("high", [1.00001, 1.01])
def test_c25_a_probability_has_the_slack_of_a_sum(high):
    for given in ([[high, 0]], [[high, 1 - high]], {"bad": [high]}, {"good": [1 - high]}):
        assert read_probabilities(given, CLASSES).tolist() == [[1, 0]]
    halves = read_probabilities([[high / 2, high / 2]], CLASSES)
    np.testing.assert_allclose(halves, 0.5)


@pytest.mark.parametrize("given", [[[1.02, -0.02]], [[0.51, 0.51]], {"bad": [1.02]}])
def test_c25_more_than_rounding_is_refused(given):
    with pytest.raises(InputError, match=r"1\.02"):
        read_probabilities(given, CLASSES)
