import pytest

from costhull import CostMatrix
from costhull.explanations import explain_costs


@pytest.mark.parametrize(("miss", "cut"), [(5, "16.7%"), (1499, "0.067%"), (1e8, "0.0000010%")])
def test_c12_a_dear_miss_keeps_its_cut_off(miss, cut):
    assert f" {cut}  good" in explain_costs(CostMatrix([[0, 1], [miss, 0]], ["good", "bad"]))
