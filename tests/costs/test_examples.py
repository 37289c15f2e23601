"""The worked examples of Ferri, Flach and Hernández-Orallo (2002) on cost matrices."""

from dataclasses import asdict

import numpy as np
import pytest
from support import Example

from costhull import CostMatrix


def test_reasonable():
    example = Example("reasonable-cost-matrix")
    costs = CostMatrix(example.given["cost"])
    example.check(
        reasonable=costs.is_reasonable(), dominated_predictions=costs.dominated_decisions()
    )


@pytest.mark.parametrize("side", ["actual", "predicted"])
def test_abridged(side):
    example = Example(f"abridged-{side}-side")
    example.check(cost=CostMatrix.from_abridged(**example.given, side=side).values)


def test_weights():
    example = Example("weights-to-cost")
    costs = CostMatrix.from_weights(example.given["weights"])
    weights = np.array([*costs.to_weights().values()])
    example.check(cost=costs.values, oversampling=weights / weights.min())


@pytest.mark.parametrize("name", ["normalise", "positivate"])
def test_shifting(name):
    example = Example(name)
    costs = CostMatrix(example.given["cost"])
    shifted = getattr(costs, name)().values
    offsets = example.given["actual_totals"] @ (costs.values - shifted)
    assert np.ptp(offsets) == 0
    example.check(**{f"{name}d": shifted}, offset=offsets[0])


def test_standardise():
    example = Example("standardise")
    costs = CostMatrix(example.given["cost"])
    standard = costs.standardise().values
    example.check(standardised=standard, scale=np.ptp(costs.values) / np.ptp(standard))


@pytest.mark.parametrize("level", ["high", "middle", "low"])
def test_irregularity(level):
    example = Example(f"irregularity-{level}")
    example.check(**asdict(CostMatrix(example.given["cost"]).irregularity()))


def test_greatest_sensitivity():
    example = Example("sensitivity-maximum")
    found = CostMatrix(example.given["cost"]).irregularity()
    example.check(sensitivity=found.sensitivity, relative_sensitivity=found.relative_sensitivity)


def test_two_classes_normalised_as_printed():
    example = Example("two-class-normalise-as-printed")
    costs = CostMatrix(example.given["cost"])
    example.check(
        normalised=costs.normalise().values,
        reasonable=costs.is_reasonable(),
        dominated_predictions=costs.dominated_decisions(),
    )


def test_two_classes_normalised_with_the_sign_restored():
    example = Example("two-class-normalise-sign-restored")
    values, priors = CostMatrix(example.given["cost"]).normalise().values, example.given["priors"]
    example.check(
        normalised=values, iso_slope=priors[0] * values[0, 1] / (priors[1] * values[1, 0])
    )
