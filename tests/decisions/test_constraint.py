import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from costhull import Constraint, InputError
from costhull.decisions import as_constraints


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("recall(fraud) >= 95%", {"actual": "fraud", "decision": "fraud", "at_least": 0.95}),
        ("Share( review )<=.05", {"decision": "review", "at_most": 0.05}),
        ("rate(<=50K -> >50K) ≤ 0.7 %", {"actual": "<=50K", "decision": ">50K", "at_most": 0.007}),
        ("share(type (b)) >= 1e-2", {"decision": "type (b)", "at_least": 0.01}),
        ("rate(`a->b` -> c) <= 0", {"actual": "a->b", "decision": "c", "at_most": 0}),
    ],
)
def test_text_and_parts_agree(text, parts):
    assert Constraint(text) == Constraint(**parts)


@given(st.none() | st.text(max_size=8), st.text(max_size=8), st.floats(0, 1), st.booleans())
def test_text_reads_back(actual, decision, bound, is_cap):
    side = {"at_most" if is_cap else "at_least": bound}
    constraint = Constraint(actual=actual, decision=decision, **side)
    assert Constraint(str(constraint)) == constraint


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("recall(fraud) >= 95", "such as 0.05 or 5%"),
        ("recall(fraud) >= -1%", "such as 0.05 or 5%"),
        ("recall(fraud) > 95%", "is not a constraint"),
        ("recall() >= 95%", "is not a constraint"),
        ("rate(a) <= 1%", "is not a constraint"),
        ("rate(a -> b -> c) <= 1%", "is not a constraint"),
        ({"review": 0.1}, "is not a constraint"),
        (["share(a) <= 1"] * 51, "the limit is 50"),
    ],
)
def test_bad_text_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        as_constraints(text)


def test_one_bound_is_needed():
    with pytest.raises(InputError, match="one of at_least and at_most"):
        Constraint(decision="a", at_least=0.1, at_most=0.2)


def test_measuring():
    counts, labels = np.array([[70, 6, 4], [2, 15, 3]]), ([0, 1], [0, 1, "review"])
    assert Constraint("recall(1) >= 0.8").measure(counts, *labels) == 0.75
    assert Constraint("share(review) <= 0.1").measure(counts, *labels) == 0.07
    assert Constraint("rate(0 -> 1) <= 0.1").measure(counts, *labels) == 0.075
    assert np.isnan(Constraint("recall(1) >= 0.8").measure(counts * [[1], [0]], *labels))
    assert Constraint("recall(1) >= 0.75").holds(0.75)
    assert not Constraint("recall(1) >= 0.8").holds(0.75)
    with pytest.raises(InputError, match="names the class 'review', but the classes are 0, 1"):
        Constraint("recall(review) >= 0.8").measure(counts, *labels)
