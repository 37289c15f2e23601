"""A model reads new rows as its training table was read, without being told again."""

from datetime import UTC, date, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.frozen import FrozenEstimator
from support import plain_tree

import costhull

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


def test_cells_that_show_another_way_outweigh_the_memory(run):
    fit(run, "comma found")
    write("new.csv", ["1.200"], ["1200.5"])
    assert decided(run) == ["good", "bad"]
    write("new.csv", ["1.200"], ["2000"], "\t")
    assert "Give --decimal point or --decimal comma" in run.error("predict m.json new.csv")
    assert decided(run, "new.csv --decimal point") == ["good", "bad"]
    fit(run, "order found")
    write("new.csv", ["01/07/2025"], ["07/31/2025"])
    assert decided(run) == ["good", "bad"]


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
        ("day", [date(2023, 1, 1), date(1900, 1, 1)]),
        ("day", [datetime(2023, 1, 1, tzinfo=UTC), datetime(1900, 1, 1, tzinfo=UTC)]),
    ],
)
def test_marks_are_known_in_every_kind_of_table(run, case, cells):
    fit(run, case)
    model, rows = costhull.load("m.json"), pl.DataFrame({"x": cells})
    tables = [rows, rows.to_pandas(), rows.to_arrow(), rows.to_dicts(), rows.to_numpy()]
    if case == "category":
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
    costhull.save(model.fit(table.features, table.frame["class"]), "m.json")
    assert decided(run) == ["good", "bad"]
    # Were -999 a value, an eighth of the rows would have moved.
    assert costhull.monitor(model, pd.read_csv("train.csv")).columns[0].psi < 0.01
