"""A model reads new rows as its training table was read, without being told again."""

from datetime import UTC, date, datetime
from pathlib import Path

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.frozen import FrozenEstimator
from support import plain_tree

import costhull
from costhull.data.cells import Cells, Options, text_frame
from costhull.data.typing import Typist

pytestmark = pytest.mark.filterwarnings("ignore::costhull.CostHullWarning")
COSTS = {"good": {"bad": 1}, "bad": {"good": 5}}
FIT = "--target class --cost bad good 5 --cost good bad 1 --folds 2 --out m.json"
# The cells of good rows and of bad ones, the flags, and a good and a bad cell that need those.
CASES = {
    "number": (["1"], ["9", "-999"], "--missing -999", ["2", "-999"]),
    "word": (["1"], ["9", "refused"], "--missing refused", ["2", "refused"]),
    "category": (["a"], ["b", "refused"], "--missing refused", ["new", "refused"]),
    "day": (
        ["2024-01-01"],
        ["2024-06-01", ""],
        "--missing 1900-01-01",
        ["2023-01-01", "1900-01-01"],
    ),
    "comma": (["950"], ["1.250"], "--decimal comma", ["7", "1.200"]),
    "comma found": (["950,5"], ["1.250,5"], "", ["7", "1.200"]),
    "order": (["02.02.2025"], ["06.06.2025"], "--date-order mdy", ["01.07.2025", "07.01.2025"]),
    "order found": (["13/02/2025"], ["13/06/2025"], "", ["07/01/2025", "01/07/2025"]),
    "year first": (["24.01.13"], ["24.06.13"], "--date-order ymd", ["23.12.25", "25.01.23"]),
    "encoding": (["Brno"], ["Plzeň"], "--encoding windows-1250", ["Brno", "Plzeň"]),
}


def write(name, good, bad, delimiter=","):
    rows = [("x", "class"), *((x, "good") for x in good), *((x, "bad") for x in bad)]
    lines = (f'"{x}"{delimiter}{y}\n' for x, y in rows)
    Path(name).write_text("".join(lines), "cp1250")


def fit(run, case, more="--effort normal"):
    good, bad, flags, new = CASES[case]
    write("train.csv", good * 60, bad * 10)
    write("new.csv", new[:1], new[1:])
    run(f"fit train.csv {FIT} {flags} {more}")


def decided(run, line="new.csv"):
    return run.table(f"predict m.json {line}")["decision"].to_list()


@pytest.mark.parametrize("case", CASES)
def test_no_flag_is_needed_again(run, case):
    fit(run, case)
    assert decided(run) == ["good", "bad"]
    model = costhull.load("m.json")
    table = costhull.read_table("new.csv", target="class", notation=model.notation_)
    assert model.predict(table.features).tolist() == ["good", "bad"]


def test_every_command_remembers(run):
    fit(run, "comma found", "--effort normal")
    write("new.csv", ["7"] * 20, ["1.200"] * 20)
    assert run.json("evaluate m.json new.csv --target class")["mean_cost"] == 0
    assert run.json(f"fit train.csv {FIT} --effort normal --test new.csv")["mean_cost"] == 0
    assert run.json("compare m.json new.csv --target class")["models"][0]["mean_cost"] == 0
    with_flag = run.json("monitor m.json new.csv --target class --decimal comma")
    assert run.json("monitor m.json new.csv --target class")["columns"] == with_flag["columns"]


@pytest.fixture
def european(run):
    """Fit on 1.250,5 and 13/02/2025, and return a function that reads some text for that model."""
    rows = "13/02/2025;950,5;2,5;good\n" * 60 + "13/06/2025;1.250,5;2,5;bad\n" * 20
    Path("train.csv").write_text("at;x;fee;class\n" + rows)
    table = costhull.read_table("train.csv", target="class")
    model = plain_tree(COSTS).fit(table.features, table.frame["class"]).with_notation(table)
    costhull.save(model, "m.json")

    def read(text, **options):
        Path("new.csv").write_text(text.replace("|", "\n") + "\n")
        types = {"at": "date", "x": "number"}
        return costhull.read_table(
            "new.csv", types=types, infer=False, notation=model.notation_, **options
        ).frame

    return read


def test_cells_in_doubt_are_refused_if_the_file_shows_another_notation(european):
    day, month = "2020-09-03", "03/09/2020"
    for text, option, expected in [
        (f"at;x|{month};1|01/25/2020;1", {"date_order": "mdy"}, (date(2020, 3, 9), 1)),
        (f"at;x;unused|{month};1;01/25/2024", {"date_order": "mdy"}, (date(2020, 3, 9), 1)),
        (f"at,x|{month},1", {"date_order": "dmy"}, (date(2020, 9, 3), 1)),
        (f"at;x|{day};1.625|{day};1601.25", {"decimal": "point"}, (date(2020, 9, 3), 1.625)),
        (f"at;x;unused|{day};1.625;2.5", {"decimal": "point"}, (date(2020, 9, 3), 1.625)),
        (f"at,x,unused|{day},1.625,a", {"decimal": "comma"}, (date(2020, 9, 3), 1625)),
        (f"at;x|{day};$1,600", {"decimal": "point"}, (date(2020, 9, 3), 1600)),
        (f"at;x|{day};USD 1,600", {"decimal": "point"}, (date(2020, 9, 3), 1600)),
        (f'{{"at": "{day}", "x": "1.625"}}', {"decimal": "comma"}, (date(2020, 9, 3), 1625)),
    ]:
        with pytest.raises(
            costhull.InputError, match="{}='{}'".format(*next(iter(option.items())))
        ):
            european(text)
        assert european(text, **option)["at", "x"].row(0) == expected, text


def test_cells_in_no_doubt_are_read_in_any_file(european):
    for text, x in [
        ("at;x;unused|03/09/2020;1.600;25/01/2024", 1600),
        ("at;x;unused|03/09/2020;1,600;v1.5", 1.6),
        ("at,x,unused|2020-09-03,1.5,01/25/2024", 1.5),
        ("at;x;unused|03/09/2020;1.600;01/25/2024|25/09/2020;2;", 1600),
        ("at;x;unused|03/09/2020;1.600;2.5|03/09/2020;2,5;", 1600),
        ("at,x|03.09.2020,7", 7),
        ("at;x|03/09/2020;5.768E+02", 576.8),
        ("at;x|03/09/2020;5,768E+02", 576.8),
        ('{"at": "2020-09-03", "x": 1.625}', 1.625),
    ]:
        assert european(text)["at", "x"].row(0) == (date(2020, 9, 3), x), text
    assert european("at,x|01/25/2020,1")["at"][0] == date(2020, 1, 25)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    ("rows", "flag"),
    [
        (["2020-09-03;1.625;1", "2020-09-03;1601.25;1"], "decimal"),
        (["03/09/2020;1;1", "01/25/2020;1;1"], "date_order"),
        (["2020-09-03;1.625;1", "2020-09-03;1;2.5"], "decimal"),
    ],
)
def test_batches_are_refused_whichever_comes_first(european, rows, flag, step):
    kinds = {"at": "date", "x": "number", "fee": "number"}
    typist = Typist(None, Options(notation=costhull.load("m.json").notation_))
    frames = [text_frame([row.split(";")], list(kinds)) for row in rows[::step]]
    first, second = (Cells(frame, np.array([2]), delimiter=";") for frame in frames)
    typist.type_all(first, kinds)
    with pytest.raises(costhull.InputError, match=flag):
        typist.type_all(second, kinds)


def test_predict_decides_a_row_that_looks_like_totals(run, european):
    rows = "at;x;fee;city|;100;1;Ulm|;50;1;Ulm|;150;2;Total"
    european(rows)
    decisions = run.table("predict m.json new.csv")
    assert decisions["city"][-1] == "Total"
    assert decisions["decision"].null_count() == 0


@pytest.mark.parametrize("kind", ["amount", "score"])
def test_a_mark_is_never_taken_for_an_amount_or_a_score(run, kind):
    name, flags = {"amount": ("x", "--cost bad good x"), "score": ("p_bad", "--model policy")}[kind]
    pl.DataFrame({name: [0.2, 0.7] * 30, "class": ["good", "bad"] * 30}).write_csv("train.csv")
    run(
        f"fit train.csv {FIT.replace('--cost bad good 5', flags * (kind == 'amount'))} --missing 0 "
        + ("--cost bad good 5 " + flags if kind == "score" else "--effort normal")
    )
    Path("new.csv").write_text(f"{name}\n0\n")
    assert "missing" in run.error("predict m.json new.csv")
    model, code = costhull.load("m.json"), {}
    for X in (pl.DataFrame({name: [0.0]}), {name: 0}, {name: [0.0]})[: 2 + (kind == "score")]:
        with pytest.raises(costhull.InputError, match="missing"):
            model.predict(X)
    exec(costhull.export(model, "python"), code)
    with pytest.raises(ValueError, match="cannot be None"):
        code["decide"]({name: "0.00"})


@pytest.mark.parametrize(
    ("case", "cells"),
    [
        ("number", [2, -999]),
        ("number", np.array([2, -999], np.float32)),
        ("category", ["new", "refused"]),
        ("word", ["2.5", "refused"]),
        ("day", [date(2023, 1, 1), date(1900, 1, 1)]),
        ("day", [datetime(2023, 1, 1, tzinfo=UTC), datetime(1900, 1, 1, tzinfo=UTC)]),
    ],
)
def test_marks_are_known_in_every_kind_of_table(run, case, cells):
    fit(run, case)
    model, rows = costhull.load("m.json"), pl.DataFrame({"x": cells})
    tables = [rows, rows.to_pandas(), rows.to_arrow(), rows.to_dicts(), rows.to_numpy()]
    if case in ("category", "word"):
        tables += [rows.cast(pl.Categorical), rows.to_pandas().astype("category")]
    wrapper = costhull.MinimumCostClassifier(FrozenEstimator(model), COSTS)
    train = costhull.read_table("train.csv", target="class", notation=model.notation_).frame
    for X in tables:
        assert model.predict(X).tolist() == ["good", "bad"]
    assert wrapper.fit(train[["x"]], train["class"]).notation_ == model.notation_
    for find in (model.rule_numbers, model.apply):
        assert find(rows)[1] == find(rows.clear(1))[0]
    assert model.explain(rows)["reason_1"][1] == model.explain({"x": None})["reason_1"][0]
    rows.write_parquet("new.parquet")
    assert decided(run, "new.parquet") == ["good", "bad"]


@pytest.mark.parametrize(
    "model", [plain_tree(COSTS), costhull.CostForestClassifier(COSTS, n_estimators=3)]
)
def test_a_model_that_is_fitted_in_python_remembers_too(run, model):
    write("train.csv", ["1"] * 60, ["9", "-999"] * 10)
    write("new.csv", ["2"], ["-999"])
    table = costhull.read_table("train.csv", target="class", missing=["-999"]).labelled()
    for X in (table.features, table.frame.drop("class")):
        assert model.fit(X, table.frame["class"]).notation_.missing == ()
    costhull.save(model := model.with_notation(table), "m.json")
    assert decided(run) == ["good", "bad"]
    # Were -999 a value, an eighth of the rows would have moved.
    assert costhull.monitor(model, pd.read_csv("train.csv")).columns[0].psi < 0.01


@pytest.mark.parametrize("mark", ["-999", "refused"])
def test_a_raw_frame_is_decided_and_cross_validated_as_its_file_is(run, mark):
    # As a value, -999 would lie beside the good rows, from which one split cannot then part it.
    write("train.csv", ["1,5"] * 60, ["1.200", mark] * 15, ";")
    table = costhull.read_table("train.csv", target="class", missing=[mark])
    X, y = table.features, table.frame["class"]
    model = plain_tree(COSTS, max_depth=1).fit(X, y).with_notation(table)
    raw = pd.read_csv("train.csv", sep=";", decimal=",", thousands=".")[["x"]]
    lazy = dd.from_pandas(raw, 3)
    assert model.predict(raw).tolist() == y.to_list()
    assert model.predict(lazy).compute(scheduler="sync").tolist() == y.to_list()
    assert costhull.evaluate(model, raw, y, cv=2, random_state=0).mean_cost == 0
    with dask.config.set(scheduler="sync"):
        rows = dd.from_pandas(raw.assign(y=y.to_list()), 3)
        assert costhull.evaluate(model, rows[["x"]], rows["y"], cv=2, random_state=0).mean_cost == 0
    with pytest.raises(costhull.InputError, match="'other' in data row 2, which is not a number"):
        model.predict(pl.DataFrame({"x": ["1", "other"]}))
