import numpy as np
import polars as pl
import pytest
from support import plain_tree

from costhull import CostMatrix, evaluate
from costhull.evaluation import given_probabilities, summary_text
from costhull.output._layout import amounts_like, percent

pytestmark = pytest.mark.filterwarnings("ignore::costhull.CostHullWarning")

WHOLE = r"""
Costs
  actual \ decision  bad  good
  bad                  0     5
  good                 1     0
  Dearest: deciding 'good' when it is 'bad' costs 5.

Classes, on the test rows
  actual  rows  share  -> bad  -> good  recall                of the cost
  bad       20  20.0%      18        2     90%  (68% to 99%)          50%  few rows
  good      80  80.0%      10       70     88%  (78% to 94%)          50%
  all      100          28.0%    72.0%
  The figures assume the class shares of these rows.

Cost per row, and what the model saves against each, with 95% intervals
                      cost                  saved                   share
  This model          0.20  (0.09 to 0.45)
  Always 'bad'        0.80                   0.60  (0.30 to 0.74)     75%  (40% to 89%)
  Ignoring the costs  0.20                   0.00  (-0.18 to 0.18)     0%  (-112% to 53%)

The model costs 0.20 a row: 0.60 (75%) better than always deciding 'bad'.
""".strip()


BRIEF = """
Dearest: deciding 'good' when it is 'bad' costs 5.
--details shows all the costs, and more figures.

Classes, on the test rows
  actual  rows  -> bad  -> good  recall  of the cost
  bad       20      18        2     90%          50%  few rows
  good      80      10       70     88%          50%
  all      100   28.0%    72.0%

Cost per row, and what the model saves against each, with 95% intervals
                      cost                  saved
  This model          0.20  (0.09 to 0.45)
  Always 'bad'        0.80                   0.60  (0.30 to 0.74)
  Ignoring the costs  0.20                   0.00  (-0.18 to 0.18)

The model costs 0.20 a row: 0.60 (75%) better than always deciding 'bad'.
""".strip()


def text_of(costs, details=True, **more):
    """Summarise 80 good rows, of which 10 are refused, and 20 bad, of which 2 are accepted."""
    y = ["good"] * 80 + ["bad"] * 20
    X = pl.DataFrame({"p_bad": [0.0] * 70 + [1.0] * 28 + [0.0] * 2})
    summary = evaluate(given_probabilities(CostMatrix(costs)), X, y, cv="prefit", **more)
    return str(summary) if details else summary_text(summary, details=False)


def test_the_whole_text():
    assert text_of({"good": {"bad": 1}, "bad": {"good": 5}}) == WHOLE


def test_the_brief_text():
    assert text_of({"good": {"bad": 1}, "bad": {"good": 5}}, details=False) == BRIEF


def test_the_brief_text_keeps_what_was_asked_for():
    asked = {"time": np.arange(100) % 2, "by": np.arange(100) % 3, "capacity": {"bad": 0.1}}
    text = text_of({"good": {"bad": 1}, "bad": {"good": 5}}, False, priors={"bad": 0.1}, **asked)
    for words in ("By period", "A ratio (x)", "With room for 'bad'", "shares are the priors"):
        assert words in text


def test_gains_and_an_unavoidable_cost_are_said_in_words():
    costs = {"good": {"lend": -2, "refuse": 0}, "bad": {"lend": 5, "refuse": 0}}
    text = text_of(costs)
    assert "perfect decisions cost -1.60" in text
    assert "The model earns 1.30 a row: 0.70 (70%) better than always deciding 'lend'." in text
    assert "recall" not in text


def test_a_loss_and_a_doubt_are_said():
    today = ["good"] * 71 + ["bad"] * 27 + ["good"] * 2
    text = " ".join(text_of({"good": {"bad": 1}, "bad": {"good": 5}}, baseline=today).split())
    assert text.endswith("(5%) worse than the current policy. That difference could be chance.")


def test_many_classes_and_rules_stay_short():
    rng = np.random.default_rng(0)
    y = rng.integers(40, size=2000)
    model = plain_tree(CostMatrix(rng.random((40, 40)) + 1 - np.eye(40)), smoothing=1)
    summary = evaluate(model, (y + rng.normal(0, 0.2, 2000))[:, None], y, cv=2)
    text = summary_text(summary, most_rules=3)
    assert "Not shown" in text
    assert "The 30 dearest of 40 classes" in text
    assert len(text.splitlines()) < 66
    brief = summary_text(summary, most_rules=0, details=False)
    assert "The 5 dearest of 40 classes" in brief
    assert len(brief.splitlines()) <= 22
    assert max(map(len, text.splitlines())) <= 100


@pytest.mark.parametrize(
    ("share", "text"),
    [
        (0, "0%"),
        (1, "100%"),
        (1 - 2e-16, "100%"),
        (0.9996, "99.96%"),
        (0.0004, "0.04%"),
        (-0.25, "-25%"),
        (np.nan, "n/a"),
    ],
)
def test_a_share_never_looks_like_all_or_none_unless_it_is(share, text):
    assert percent(share) == text


@pytest.mark.parametrize(
    ("interval", "value", "text"),
    [
        ((0.49, 0.59), 0.53912, "0.539"),
        ((9e3, 2e4), 12345.6, "12,346"),
        ((0, 4e-5), 1e-5, "0.000010"),
    ],
)
def test_amounts_have_the_digits_that_the_interval_supports(interval, value, text):
    assert amounts_like(interval)(value) == text
