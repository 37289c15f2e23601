import pytest

from costhull import CostMatrix
from costhull.output._layout import amounts_like
from costhull.report._costs_text import explain_costs


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.7, "0.7"), (-1.44, "-1.4"), (0.0123, "0.012"), (23.4, "23"), (1e-16, "0"), (1e4, "10,000")],
)
def test_c12_a_wide_interval_rounds_no_amount_away(value, text):
    assert amounts_like((0.1, 40))(value) == text


@pytest.mark.parametrize(("miss", "cut"), [(5, "16.7%"), (1499, "0.067%"), (1e8, "0.0000010%")])
def test_c12_a_dear_miss_keeps_its_cut_off(miss, cut):
    assert f" {cut}  good" in explain_costs(CostMatrix([[0, 1], [miss, 0]], ["good", "bad"]))
