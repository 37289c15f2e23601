import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from costhull import CostMatrix, InputError, read_costs, write_costs
from costhull.data.cost_files import format_costs, inline_costs

COSTS = CostMatrix({"good": {"good": 0, "bad": 1.5}, "bad": {"good": 5000, "bad": 0}})
ORDER = ["good", "bad"]
GRID = "good,bad\ngood,0,1.5\nbad,5000,0\n"
TURNED = "good,bad\ngood,0,5000\nbad,1.5,0\n"

SAVED = {
    "grid.csv": "actual\\predicted," + GRID,
    "turned.csv": "Predicted / Actual," + TURNED,
    "arrows.csv": "predicted → actual ↓," + GRID,
    "one word.csv": "prediction," + TURNED,
    "headings.csv": ",,Actual,\n,,good,bad\nPredicted,good,0,5000\n,bad,1.5,0\n",
    "heading above.csv": ",True class,\n," + TURNED,
    "labels last.csv": "bad,good,actual\\predicted\n1.5,,good\n-,5000,bad\n",
    "german.csv": "actual\\predicted;good;bad\r\ngood;0;1,50 €\r\nbad;5.000 €;0\r\n".encode(
        "utf-16"
    ),
    "dollars.tsv": "\tactual\\predicted\tgood\tbad\n\n\t good \t0\t$1.50\n\tbad\t$5,000\t0\n",
    "long.csv": "Cost (EUR),estimate,truth,why\n1.5,bad,good,x\n5000,good,bad,y\n",
    "nested.json": '{"good": {"bad": 1.5, "good": 0}, "bad": {"good": 5e3, "bad": null}}',
    "matrix.json": '{"classes": ["good", "bad"], "costs": [[0, 1.5], [5000, 0]]}',
    "cells.json": '[{"actual": "good", "predicted": "bad", "cost": 1.5},'
    '{"cost": 5000, "predicted": "good", "actual": "bad"}]',
    "new.cost": "% size\n2\t2\n0 1.5 % first\n\n5000 0\n",
    "old.cost": "0 1 1.5\n1 0 5000\n",
    "line.txt": "[0 1.5; 5000 0]",
    "c50.costs": "| predicted, actual\nbad, good: 1.5\ngood, bad: 5000.\n",
}


@pytest.mark.parametrize("name", SAVED)
def test_every_form_gives_the_same_costs_without_a_note(save, notes, name):
    assert read_costs(save(SAVED[name], name), classes=ORDER) == COSTS
    assert notes() == ""


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("," + GRID, "rows were read as actual classes: deciding 'good' when it is 'bad' costs 5"),
        (GRID, "rows were read as actual"),
        ("0,1.5\n5000,0\n", "rows were read as actual"),
        ("Costs, 2024\n\nactual\\predicted," + GRID + "\nIn euros\n", "'Costs 2024', 'In euros'"),
        ("actual\\predicted," + GRID + "Total,5000,1.5\n", "passed over 'Total'"),
        ("actual,decision,cost\ngood,good,0\nGood,bad,1.5\nbad,good,5000\n", "'Good' as 'good'"),
    ],
)
def test_what_is_assumed_is_said(save, notes, text, note):
    assert read_costs(save(text), classes=ORDER) == COSTS
    assert note in notes()


def test_formulas_and_extra_decisions(save):
    text = "actual\\predicted;a;b;review\na;0;1,5 + 2% * `x 1,5`;0,5\nb;=0,25*amount2;0;0,5\n"
    assert read_costs(save(text)).cells() == [
        [0, "1.5 + 0.02 * `x 1,5`", 0.5],
        ["0.25 * amount2", 0, 0.5],
    ]
    assert read_costs("[0 2*a2; 1 0]", classes=ORDER, columns=["u", "v"])["good", "bad"] == "2 * v"


def test_benefits_change_sign(save):
    assert read_costs(save(SAVED["grid.csv"]), benefits=True)["bad", "good"] == -5000


def test_unlisted_mistakes_cost_one_in_the_other_tools(save):
    save("c, a, b.\nx: continuous.\n", "t.names")
    expected = [[0, 7, 1], [1, 0, 1], [1, 1, 0]]
    assert read_costs(save("a, c: 7\n", "t.costs")).values.tolist() == expected
    assert read_costs(save("0 1 7\n", "t.cost"), classes=[*"cab"]).values.tolist() == expected


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "a.csv",
            "actual\\predicted,good,bad\ngood,0\nbad,5,0\n",
            "'bad' when it is 'good' is missing",
        ),
        ("a.csv", "actual;good;bad\ngood;0;1\nbad;5,000;0\n", "line 3.*decimal="),
        ("a.csv", "actual,good,bad\ngood,0,$1\nbad,€5,0\n", "several currencies"),
        ("a.csv", "actual,good,bad\ngood,0,1\ngood,5,0\n", "given twice"),
        ("a.csv", "actual,good,bad\ngood,0,1,5\nbad,5,0\n", "lacking"),
        ("a.csv", "0,1,2\n1,0,2\n2,1,0\n", "no labels"),
        ("a.json", '{"good": {"bad": 1, "bad": 2}}', "twice"),
        ("a.json", '{"format": 1}', "holds no costs"),
        ("a.cost", "[0, 1; 5, 0]", "no commas"),
        ("a.cost", "[0 1; 5]", "must be square"),
        ("a.cost", "2 2\n0 1\n5\n", "line 3 has 1 cells"),
        ("a.cost", "3 3\n0 1 1\n1 0 1\n1 1 0\n", "3 rows, but there are 2 classes"),
        ("a.cost", "0 1 2\n1 0 2\n2 1 0\n", "size line"),
        ("a.cost", "2 2\n0 log(a1)\n1 0\n", "Weka expression"),
        ("a.costs", "good, ugly: 2\n", "names 'ugly'"),
        ("a.costs", "\n", "it is empty"),
        ("a.costs", "good, bad: -2\n", "0 or more"),
    ],
)
def test_bad_costs_are_refused(save, name, text, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read_costs(save(text, name), classes=ORDER)


def test_wekas_order_is_never_guessed():
    with pytest.raises(InputError, match="classes="):
        read_costs("[0 1; 5 0]")
    assert read_costs("[0 1; 5 0]", classes=["bad", "good"])["good", "bad"] == 5


def test_inline_costs():
    cells = [("bad", "good", "5000"), ("good", "bad", "1.5")]
    assert inline_costs(cells) == inline_costs(cells, classes=ORDER) == COSTS
    assert inline_costs(cells, benefits=True) == COSTS.adjust(-1)
    assert inline_costs([("bad", "good", "2 * x")], base=COSTS).cells() == [[0, 1.5], ["2 * x", 0]]
    numbered = CostMatrix([[0, 1], [2, 0]], [0, 1])
    assert inline_costs([("1", "0", "7")], base=numbered).to_dict()[1] == {0: 7, 1: 0}
    with pytest.raises(InputError, match="'bad' when it is 'good' is missing"):
        inline_costs(cells[:1], classes=ORDER)
    with pytest.raises(InputError, match="names the class 'ugly'"):
        inline_costs([("ugly", "good", "1")], classes=ORDER)


def test_the_other_tools_get_their_own_orientation():
    assert format_costs(COSTS, "weka-line", classes=["bad", "good"]) == "[0 5000; 1.5 0]\n"
    assert format_costs(COSTS, "weka").endswith("2 2\n0 1.5\n5000 0\n")
    assert format_costs(COSTS, "weka-old").endswith("0 1 1.5\n1 0 5000\n")
    assert format_costs(COSTS, "c50").endswith("bad, good: 1.5\ngood, bad: 5000\n")


def test_a_form_that_cannot_hold_the_costs_refuses(tmp_path):
    with pytest.raises(InputError, match="right decisions cost 0"):
        write_costs(COSTS.adjust(shift=1), tmp_path / "a.costs")
    with pytest.raises(InputError, match="square"):
        write_costs({"a": {"b": 1, "review": 1}, "b": {"a": 1, "review": 1}}, tmp_path / "a.cost")
    assert not list(tmp_path.iterdir())


LABELS = [
    "=1+1",
    "-x",
    "None",
    "007",
    "1",
    "a,b",
    "a;b",
    'q"',
    "é.",
    "a: b|c",
    "total",
    "%",
    "true",
]


@pytest.mark.parametrize("form", ["csv", "long", "json", "weka", "weka-old", "weka-line", "c50"])
@settings(max_examples=15)
@given(st.lists(st.sampled_from(LABELS), min_size=2, max_size=4, unique=True), st.integers(0, 99))
def test_random_costs_come_back(tmp_path_factory, form, labels, seed):
    rng = np.random.default_rng(seed)
    values = rng.uniform(1, 10, (len(labels),) * 2).round(rng.choice([0, 3, 17]))
    costs = CostMatrix(values * (1 - np.eye(len(labels))), labels)
    write_costs(costs, path := tmp_path_factory.getbasetemp() / "costs.txt", format=form)
    assert read_costs(path, classes=labels if form == "weka-line" else None) == costs


REVIEW = {"good": [0, 120.5, 15], "bad": [2500.75, 0, 15]}


@pytest.mark.parametrize(
    ("text", "classes"),
    [
        ("good,bad,review\n0,120.5,15\n2500.75,0,15\n", None),
        ("Costs\n\ngood;bad;review\n;120,5 €;15 €\n2.500,75 €;-;15 €\n", None),
        ("review,good,bad\n15,0,120.5\n15,2500.75,0\n", ["bad", "good"]),
        ("review,good,bad\n15,0,120.5\n15,2500.75,0\n", None),
    ],
)
def test_c20_a_grid_without_row_labels_takes_them_from_its_header(save, notes, text, classes):
    expected = CostMatrix(list(REVIEW.values()), ORDER, [*ORDER, "review"])
    assert read_costs(save(text), classes=classes) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("good,bad\n-1,2\n5*x,0\n", {"good": [-1, 2], "bad": ["5 * x", 0]}),
        ("0,1,review\n0,2,0.5\n5,0,0.5\n", {"0": [0, 2, 0.5], "1": [5, 0, 0.5]}),
        ("good,0,2\nbad,5,0\n", {"good": [0, 2], "bad": [5, 0]}),
        ("default,0,1\n0,0,2\n1,5,0\n", {"0": [0, 2], "1": [5, 0]}),
        ("class,deny,lend\n0,2,0\n1,0,5\n", {"0": [2, 0], "1": [0, 5]}),
    ],
)
def test_c20_labels_on_one_side_are_told_from_costs(save, notes, text, expected):
    costs = read_costs(save(text))
    assert dict(zip(costs.classes, costs.cells(), strict=True)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("default,deny,lend\n0,2,0\n1,0,5\n", "may be classes or costs"),
        ("grade,deny,lend\n1,2,0\n2,1,1\n3,0,5\n", "may be classes or costs"),
        ("review,good,bad\n15,0,120\n16,2500,0\n", "may be classes or costs"),
        ("good,about 0,120\nbad,2500,0\n", "decisions should be named"),
        ("risk,0,1,2\ngood,0,1,2\nbad,9,4,1\n", "decisions should be named"),
        ("a,0,1,2,9\nb,3,0,4,9\nc,5,6,0,9\n", "decisions should be named"),
    ],
)
def test_c20_labels_that_may_be_costs_are_refused(save, text, message):
    with pytest.raises(InputError, match=message):
        read_costs(save(text))


def test_c20_a_frame_without_row_labels():
    frame = pl.DataFrame(list(REVIEW.values()), [*ORDER, "review"], orient="row")
    assert CostMatrix(frame) == CostMatrix(list(REVIEW.values()), ORDER, frame.columns)


def test_c26_wekas_old_form_gets_only_what_weka_reads():
    text = format_costs(CostMatrix([[0, 2e-6], [2e16, 0]], ORDER), "weka-old")
    assert text.endswith("0 1 0.000002\n1 0 20000000000000000\n")
    with pytest.raises(InputError, match=r"Weka refuses a cost of 0\.000001 or less"):
        format_costs(CostMatrix([[0, 1e-7], [1, 0]], ORDER), "weka-old")
