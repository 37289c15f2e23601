"""One job in memory, streamed and on Dask: the same results, refusals and warnings."""

import json
import shlex
import warnings
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from support import plain_tree
from typer.testing import CliRunner

import costhull
from costhull.cli import build_app

COSTS = {"good": {"bad": 1}, "bad": {"good": "2 + 0.1 * amount"}}
ROW = pl.int_range(pl.len())
ROLES = {"sample_weight": "weight", "groups": "group", "baseline": "baseline"}


def loans(seed):
    rng = np.random.default_rng(seed)
    debt, region = rng.normal(size=600), rng.choice(["north", "south", "007"], 600)
    bad = debt + 2 * (region == "south") + rng.normal(size=600) > 1
    columns = {"debt": debt, "region": region, "amount": rng.gamma(2, 20, 600)}
    return pl.DataFrame(columns | {"class": np.where(bad, "bad", "good")})


def where(rows, name, value):
    return lambda x: x.with_columns(pl.when(rows).then(value).otherwise(name).alias(name))


def with_roles(frame):
    today = pl.when(pl.col("debt") > 0).then(pl.lit("bad")).otherwise(pl.lit("good"))
    return frame.with_columns(weight=ROW // 200 * (ROW % 3) * 1.0, group=ROW % 70, baseline=today)


def leaking(frame):
    """No batch but one holds both classes."""
    late = pl.col("debt") / 100 + 6 * (pl.col("class") == "bad") - 3
    return frame.with_columns(debt=late).sort("class")


# What is done to the rows, and what `evaluate` must then say.
CASES = {
    "weights, groups and a baseline": (with_roles, None),
    "a new category": (where(ROW % 4 == 0, "region", pl.lit("east")), "in 150 of 600 rows"),
    "gaps in the first batches": (where(ROW < 200, "debt", None), "missing in 200 of 600 rows"),
    "every category new": (where(ROW >= 0, "region", pl.format("r{}", ROW % 3)), "Error: the"),
    "a code that lost its zeros": (where(ROW == 599, "region", pl.lit("7")), "Error: the"),
    "a leak": (leaking, "given away by 'debt'"),
    "copies in other batches": (lambda x: pl.concat([x[:150]] * 4), None),
}


@pytest.fixture
def model(dd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("costhull.data.formats._parquet.BATCH_CELLS", 500)
    train = loans(0)
    tree = plain_tree(COSTS, smoothing=10).fit(train.drop("class"), train["class"])
    costhull.save(tree, "model.json")
    return tree


def save(frame):
    frame.write_parquet("rows.parquet")
    Path("rows").mkdir()
    for at, (start, stop) in enumerate([(0, 5), (5, 150), (150, 600)]):
        frame[start:stop].write_parquet(f"rows/{at}.parquet")


def command(line):
    """Return what it printed, and its messages without the table's name."""
    result = CliRunner().invoke(build_app(), shlex.split(line), catch_exceptions=False)
    said = result.stderr.replace("rows.parquet: ", "").replace("rows: ", "").splitlines()
    return result.stdout, said


def python(call):
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            result = call()
        except costhull.InputError as error:
            return None, [f"Error: {error}"]
    ours = [x.message for x in caught if x.category is costhull.CostHullWarning]
    return result, [f"Warning: {x}".replace("X: ", "") for x in ours]


def rounded(text):
    document = json.loads(text or "{}", parse_float=lambda x: round(float(x), 8))
    return document | {"warnings": None}


@pytest.mark.parametrize("case", CASES)
def test_every_route_gives_the_same(case, model, cluster, spread):
    change, expected = CASES[case]
    save(frame := change(loans(1)))
    tables = ["rows.parquet", f"rows --scheduler {cluster.scheduler_address}"]
    roles = {keyword: name for keyword, name in ROLES.items() if name in frame}

    def evaluate(X):
        given = {keyword: X[name] for keyword, name in roles.items()}
        return json.dumps(costhull.evaluate(model, X, X["class"], cv="prefit", **given).to_dict())

    summary, said = python(lambda: evaluate(frame))
    assert said == [] if expected is None else expected in said[0]
    flags = "--target class --json" + "".join(f" --{name} {name}" for name in roles.values())
    others = [command(f"evaluate model.json {table} {flags}") for table in tables]
    others.append(python(lambda: evaluate(*spread([0, 5, 150], frame.to_pandas()))))
    for other, messages in others:
        assert (rounded(other), messages) == (rounded(summary), said)

    # Python's `predict` goes on where the command stops, and a glance can miss a single cell.
    drift = [text for text in said if "the model tests" in text]
    decisions, warned = python(lambda: model.predict(frame).tolist())
    if "zeros" not in case:
        assert warned == [text.replace("Error", "Warning") for text in drift]
    for table in tables:
        printed, messages = command(f"predict model.json {table}")
        assert messages == drift
        found = pl.read_csv(printed.encode())["decision"].to_list() if printed else None
        assert found == (decisions if summary else None)


def test_units_and_empty_columns_are_noticed_on_a_cluster_too(model, cluster):
    frame = loans(1).with_columns(amount=pl.format("${}", pl.col("amount").round()), note=None)
    save(frame.with_columns(pl.when(ROW >= 5).then("amount")))
    frame.with_columns(pl.col("amount").str.replace("$", "€", literal=True)).write_parquet("e.pq")
    flags = "--target class --type amount number --cost good bad 1 --cost bad good 5"
    for table, how in (("rows.parquet", ""), ("rows", f"--scheduler {cluster.scheduler_address}")):
        _, said = command(f"fit {table} {flags} {how} --smoothing 3 --folds 2 --out m.json")
        assert "Warning: left out the column 'note', which is empty in every row." in said
        priced = "--cost bad good amount"
        _, said = command(f"predict m.json e.pq {priced} {how}")
        assert "is in '€', but the model was trained on '$'" in said[0]


def test_what_meant_missing_is_remembered_on_every_route(model, cluster, spread):
    marked = where((pl.col("class") == "bad") & (ROW % 2 == 0), "debt", -999)
    save(frame := marked(loans(1)))
    workers = f"--scheduler {cluster.scheduler_address}"
    fit = (
        "--target class --cost bad good 5 --cost good bad 1 --effort normal --max-depth 2 --folds 2"
    )
    command(f"fit rows {workers} {fit} --missing -999 --out m.json")
    saved = costhull.load("m.json")
    right = saved.predict(frame.with_columns(pl.col("debt").replace(-999, None))).tolist()
    assert right != saved.predict(frame.with_columns(pl.col("debt").replace(-999, -998))).tolist()
    (lazy,) = spread([0, 5, 150], frame.to_pandas())
    assert saved.predict(lazy).compute().tolist() == right
    for table in ("rows.parquet", f"rows {workers}"):
        printed, _ = command(f"predict m.json {table}")
        assert pl.read_csv(printed.encode())["decision"].to_list() == right
