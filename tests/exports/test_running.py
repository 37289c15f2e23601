"""Exports, run in the real engines, against `predict`.

Set COSTHULL_TEST_POSTGRESQL to a connection string to run them through `psql` as well.
"""

import datetime as dt
import json
import os
import sqlite3
import subprocess
from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
import support
from sklearn.model_selection import GridSearchCV
from support import plain_tree, with_tree

import costhull
from costhull import InputError, export
from costhull.exports._dialects import DIALECTS, chain

pytestmark = pytest.mark.filterwarnings("ignore::costhull.CostHullWarning")
POSTGRESQL = os.environ.get("COSTHULL_TEST_POSTGRESQL")
COSTS = {"a": {"b": 1, "review": 0.45}, "b": {"a": 3, "review": 0.5}}
NASTY = ["</script><b>", 'O\'Brien "x"', "back\\slash\\", "line\r\nend", "`a`*/ --", "é%s{}", ""]


def in_python(model, X):
    code = {}
    exec(export(model, "python"), code)
    return [code["decide"](row) for row in X.iter_rows(named=True)]


def in_sqlite(model, X):
    db = sqlite3.connect(":memory:")
    names = ", ".join('"' + name.replace('"', '""') + '"' for name in X.columns)
    db.execute(f"CREATE TABLE t ({names})")
    rows = [[str(x) if isinstance(x, dt.date) else x for x in row] for row in X.iter_rows()]
    db.executemany(f"INSERT INTO t VALUES ({', '.join('?' * X.width)})", rows)
    return [x for (x,) in db.execute(f"SELECT {export(model, 'sql')} FROM t")]


def in_duckdb(model, X):
    db = duckdb.connect(config={"threads": 1})
    db.execute("SET TimeZone = 'Asia/Tokyo'")
    db.register("given", X.to_arrow())
    db.execute("CREATE TABLE t AS FROM given")
    query = f"SELECT {export(model, 'sql', dialect='duckdb')} FROM t"
    return [x for (x,) in db.execute(query).fetchall()]


def in_postgresql(model, X):
    types = {"Float64": "float8", "Float32": "real", "Int64": "bigint", "Boolean": "boolean"}
    types |= {"Date": "date", "Datetime": "timestamp"}
    columns = [
        '"' + name.replace('"', '""') + '" '
        + ("timestamptz" if getattr(t, "time_zone", 0) else types.get(str(t.base_type()), "text"))
        for name, t in X.schema.items()
    ]  # fmt: skip
    script = (
        f"SET TimeZone = 'Asia/Tokyo'; CREATE TEMP TABLE t (row_ int, {', '.join(columns)});\n"
        f"COPY t FROM STDIN CSV;\n{X.with_row_index('row_').write_csv(include_header=False)}\\.\n"
        f"SELECT json_agg({export(model, 'sql', dialect='postgresql')} ORDER BY row_) FROM t;"
    )
    command = ["psql", "-XqAt", "-v", "ON_ERROR_STOP=1", POSTGRESQL]
    done = subprocess.run(command, input=script.encode(), capture_output=True)
    if done.returncode:
        raise ValueError(done.stderr.decode())
    return json.loads(done.stdout)


ENGINES = [in_python, in_sqlite, in_duckdb, *[in_postgresql] * bool(POSTGRESQL)]
ERRORS = (ValueError, sqlite3.OperationalError, duckdb.Error)


def check(model, X, engines=ENGINES):
    expected = model.predict(X).tolist()
    assert len(set(expected)) > 1
    for engine in engines:
        assert engine(model, X) == expected, engine.__name__


def awkward(model, X, amounts=()):
    """Add rows with missing values, NaN, new categories, and values on and beside thresholds."""
    rng, tree = np.random.default_rng(0), model.tree_
    X = X.with_columns(pl.selectors.integer().cast(pl.Float64))
    columns = []
    for at, column in enumerate(X.sample(600, with_replacement=True, seed=0)):
        odd = [None, "never seen"] if column.dtype == pl.String else [None]
        if column.dtype == pl.Float64:
            cuts = [*tree.threshold[(tree.feature == at) & np.isfinite(tree.threshold)]]
            if column.name in amounts:
                cuts += [x for r in model.rules() for x in getattr(r.decision, "cutoffs", ())[:-1]]
            odd = [*cuts, *np.nextafter(cuts, np.inf)]
            odd += [None, np.nan] * (len(cuts) // 3 + 1) * (column.name not in amounts)
        if odd:
            other = pl.Series(odd, dtype=column.dtype).gather(rng.integers(len(odd), size=600))
            column = column.zip_with(pl.Series(rng.random(600) < 0.7), other)
        columns.append(column)
    return pl.concat([X, pl.DataFrame(columns)])


def drawn(n=600):
    rng = np.random.default_rng(1)
    start = dt.datetime(2024, 3, 1)
    X = pl.DataFrame(
        {
            "size": rng.normal(size=n) / 3e3,
            "kind": rng.choice(["p", "q", "r", "1"], n),
            "code": rng.integers(0, 6, n),
            "flag": rng.random(n) < 0.5,
            "day": [start.date() + dt.timedelta(days=int(x)) for x in rng.integers(0, 9, n)],
            "at": [start + dt.timedelta(microseconds=int(x)) for x in rng.integers(-9, 9, n)],
            "amount": rng.integers(1, 90, n) / 7,
            "fee": rng.normal(size=n),
        }
    )
    score = (X["size"] > 0).cast(int) + (X["kind"] > "p") + X["code"] % 2 + X["flag"]
    score += X["day"].dt.day() % 2 + X["at"].dt.microsecond() % 2
    gaps = [pl.when(pl.Series(rng.random(n) > 0.1)).then(name) for name in X.columns[:6]]
    return X.with_columns(gaps), np.where(score.to_numpy() + rng.normal(size=n) > 3.3, "b", "a")


def bushy(costs=COSTS, **params):
    return plain_tree(costs, **{"smoothing": 2, "split_penalty": 0.3} | params)


@pytest.mark.parametrize("name", ["german_credit", "hypothyroid", "soybean", "cmc", "vehicle"])
def test_public_tables(name):
    X, y = support.table(name)
    X, n = pl.from_pandas(X), y.nunique()
    costs = np.random.default_rng(0).uniform(1, 5, (n, n)) * (1 - np.eye(n))
    model = plain_tree(costs, smoothing=10).fit(X, y)
    check(model, awkward(model, X))


def test_the_credit_job():
    X, y = support.table("german_credit")
    X = pl.from_pandas(X)
    costs = {
        "good": {"bad": "0.05 * credit_amount", "review": "15 + 0.005 * credit_amount"},
        "bad": {"good": "0.5 * credit_amount", "review": "15 + 0.05 * credit_amount"},
    }
    model = plain_tree(
        costs, priors={"bad": 0.05}, constraints=["share(review) <= 10%"], random_state=0
    ).fit(X, y)
    assert model.constraints_[0].surcharge > 0
    check(model, awkward(model, X, ["credit_amount"]))


@pytest.mark.parametrize("params", [{}, {"multiway": True}, {"max_rules": 9}])
def test_every_kind_of_column(params):
    X, y = drawn()
    model = bushy(categorical_features=["code"], **params).fit(X, y)
    check(model, awkward(model, X))
    zoned = pl.col("at").dt.replace_time_zone("UTC").dt.convert_time_zone("America/Lima")
    late = pl.col("day").cast(pl.Datetime) + pl.duration(days=1, microseconds=-1)
    check(model, X.with_columns(zoned, late, pl.col("flag").cast(pl.Int64)))


@pytest.mark.parametrize("fee", ["0.4", "0.4 + 0.1 * fee"])
@pytest.mark.parametrize("max_rules", [None, 6])
def test_costs_by_row(fee, max_rules):
    X, y = drawn(250)
    costs = {"a": {"b": 1, "review": fee}, "b": {"a": "0.3 * amount", "review": fee}}
    model = bushy(costs, max_rules=max_rules).fit(X, y)
    check(model, awkward(model, X, ["amount", "fee"]))
    refused = X[:5].with_columns(amount=pl.Series([None, np.nan, -1, np.inf, 0]))
    for row in range(4):
        with pytest.raises(InputError):
            model.predict(refused[row])
        for engine in ENGINES:
            with pytest.raises(ERRORS, match="amount"):
                engine(model, refused[row])
    for engine in ENGINES:
        assert engine(model, refused[4]) == model.predict(refused[4]).tolist()


def test_values_that_predict_refuses_stop_the_query():
    model = bushy().fit(pl.DataFrame({"dose": [1.0, 2.0] * 9}), ["a", "b"] * 9)
    for engine in ENGINES:
        for value in (np.inf, -np.inf, "two"):
            with pytest.raises(ERRORS, match=r"(column |')dose"):
                engine(model, pl.DataFrame({"dose": [value]}))
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        in_sqlite(model, pl.DataFrame({"y": [1]}))


def test_booleans_stand_for_0_and_1():
    model = bushy().fit(pl.DataFrame({"x": [0, 1] * 9}), ["a", "b"] * 9)
    check(model, pl.DataFrame({"x": [False, True, None]}))


def test_numbers_read_back_to_the_bit():
    rng = np.random.default_rng(0)
    values = [*rng.normal(size=500) * 10.0 ** rng.integers(-300, 300, 500), 5e-324, 0.0, 2.0**53]
    values += [round(x, places) for places in range(18) for x in rng.normal(size=80) * 50]
    values = [*map(float, values)]
    for name, db in (("sqlite", sqlite3.connect(":memory:")), ("duckdb", duckdb.connect())):
        query = "SELECT " + ", ".join(map(DIALECTS[name].number, values))
        assert [*db.execute(query).fetchone()] == values


@pytest.mark.parametrize("nul", ["", "\0"])
def test_text_stays_text(nul):
    labels = [nul + label for label in NASTY]
    X = pl.DataFrame({"".join(NASTY): labels * 9})
    model = bushy(None).fit(X, labels[::-1] * 9)
    check(model, X, ENGINES[:3] if nul else ENGINES)
    if nul:
        with pytest.raises(InputError, match="cannot hold the decision"):
            export(model, "sql", dialect="postgresql")


def test_pooled_categories():
    rng = np.random.default_rng(0)
    codes = np.concatenate([np.repeat(np.arange(254), 5), np.arange(254, 400)])
    X = pl.DataFrame({"shop": [f"s{code}" for code in codes], "x": rng.random(len(codes))})
    model = bushy(split_penalty=0).fit(X, np.where((codes % 2) | (codes >= 254), "a", "b"))
    assert model._grown.schema.features[0].pooled
    check(model, awkward(model, X))


def test_integer_classes_keep_their_type_where_the_engine_can():
    X, y = drawn(300)
    y = (y == "b") * 7
    check(bushy(None).fit(X, y), X)
    check(bushy(None).fit(X, y > 0), X)
    model = bushy({0: {7: 1, "review": 0.3}, 7: {0: 3, "review": 0.3}}).fit(X, y)
    assert set(model.predict(X)) == {0, 7, "review"}
    check(model, X, ENGINES[:2])
    for engine in ENGINES[2:]:
        assert engine(model, X) == [*map(str, model.predict(X))]


def test_a_path_through_1100_columns():
    n = 1100
    X = pl.DataFrame(np.eye(n), schema=[f"c{at}" for at in range(n)])
    model = plain_tree(smoothing="none").fit(X, np.arange(n) % 2)
    # A comb: each split sends one row right. The last leaf but one alone decides 1.
    feature = np.full(2 * n + 1, -1, dtype=np.int32)
    feature[[0, *range(1, 2 * n - 1, 2)]] = np.arange(n)
    counts = np.tile([1.0, 0.0], (n + 1, 1))
    counts[-1] = 0, 1
    zeros = np.zeros(2 * n + 1, dtype=bool)
    tree = replace(model.tree_, feature=feature, threshold=zeros + 0.5, leaf_counts=counts)
    tree = replace(tree, missing_left=zeros, chained=zeros, category_set=zeros - np.int32(1))
    model = with_tree(model, tree).with_costs(None)
    assert tree.depth == n
    check(model, X[-2:], [in_python])
    tests = [f"`c{at}` <= 0.5" for at in range(n)]
    columns = ", ".join(f"0 AS c{at}" for at in range(n))
    query = f"SELECT {chain('AND', tests)} FROM (SELECT {columns})"
    assert sqlite3.connect(":memory:").execute(query).fetchone() == (1,)


def test_thousands_of_rules():
    rng = np.random.default_rng(0)
    X = pl.DataFrame(rng.random((6000, 3)), schema=["u", "v", "w"])
    model = bushy(None, smoothing="none", split_penalty=0).fit(X, rng.integers(3, size=6000))
    assert model.get_n_leaves() > 2000
    assert export(model, "sql").count("/* rule ") == len(model.rules())
    check(model, X[:300])


def test_one_rule():
    X = pl.DataFrame({"x": [1.0] * 9})
    model = bushy().fit(X, ["a"] * 8 + ["b"])
    for engine in ENGINES:
        assert engine(model, X) == model.predict(X).tolist()


def test_models_that_hold_a_tree():
    X, y = drawn(500)
    members = {"deep": bushy(None, smoothing=30, max_rules=2), "stump": bushy(None, max_depth=0)}
    cap = ["share(review) <= 5%"]
    best = costhull.BestOfClassifier(members, COSTS, constraints=cap, random_state=0).fit(X, y)
    assert (best.predict(X) != best.estimators_[best.best_name_].predict(X)).any()
    check(best, X)
    search = GridSearchCV(bushy(), {"max_depth": [2, 3]}, cv=2).fit(X, y)
    check(search, X)
    costs = {"a": {"b": 1}, "b": {"a": 3}}
    check(costhull.TrainingCostSearchCV(bushy(None), costs=costs, random_state=0).fit(X, y), X)


def test_a_model_fitted_on_an_array_takes_a_list():
    code = {}
    exec(export(bushy().fit([[0, 1], [0, 2]] * 9, ["a", "b"] * 9), "python"), code)
    assert [code["decide"](row) for row in ([0, 1], (0, 2), {"x1": 2})] == ["a", "b", "b"]


@pytest.mark.parametrize("names", [[3, 7], [0, 1]])
def test_python_takes_the_rows_of_a_frame_whose_names_are_numbers(names):
    X, code = pd.DataFrame([[0, 1], [0, 2]] * 9, columns=names), {}
    exec(export(bushy().fit(X, ["a", "b"] * 9), "python"), code)
    assert X[names[::-1]][:2].apply(code["decide"], axis=1).tolist() == ["a", "b"]


def test_the_deepest_sql_fits_in_a_view_a_filter_and_an_update():
    rng, labels = np.random.default_rng(0), ["ß ½ ² ³ ª º ¼", "été", "7"]
    X = pl.DataFrame({"u": rng.random(1500), "kind": rng.choice(labels, 1500)})
    model = bushy(None, smoothing="none", split_penalty=0).fit(X, rng.integers(3, size=1500))
    assert len(model.rules()) > 100
    expected = sorted(X["u"].filter(model.predict(X) == 1))
    for dialect, db in (("sqlite", sqlite3.connect(":memory:")), ("duckdb", duckdb.connect())):
        rules = export(model, "sql", dialect=dialect)
        rows = ", ".join(f"('{u!r}', '{kind}', NULL)" for u, kind in X.rows())
        db.execute("CREATE TABLE t (u TEXT, kind TEXT, decision INTEGER)")
        db.execute(f"INSERT INTO t VALUES {rows}")
        db.execute(f"UPDATE t SET decision = {rules}")
        inner = f"SELECT u FROM t WHERE decision = 1 AND coalesce({rules}, 0) = 1"
        db.execute(f"CREATE VIEW v AS WITH w AS (SELECT * FROM ({inner})) SELECT * FROM w")
        assert sorted(float(u) for (u,) in db.execute("SELECT u FROM v").fetchall()) == expected


def test_names_that_an_engine_confuses_are_refused():
    model = bushy().fit(pl.DataFrame({"x": [1, 2] * 9, "X": [0] * 18}), ["a", "b"] * 9)
    with pytest.raises(InputError, match="cannot tell the columns 'x' and 'X' apart"):
        export(model, "sql", dialect="duckdb")
    assert '"x"' in export(model, "sql", dialect="postgresql")
