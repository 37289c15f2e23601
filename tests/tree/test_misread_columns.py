"""Columns that could be taken for something else: by name, by order, or by their last digits."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from support import plain_tree

import costhull
from costhull import CostForestClassifier, CostHullWarning, InputError

COSTS = {"bad": {"good": 5}, "good": {"bad": 1}}
BIG = 10**17


def tree(**params):
    return plain_tree(COSTS, random_state=0, **params)


def classes(bad):
    return np.where(bad, "bad", "good")


def reloaded(model, tmp_path):
    costhull.save(model, tmp_path / "model.json")
    return costhull.load(tmp_path / "model.json")


@pytest.mark.parametrize("names", [[3, 7], [0, 1], [1, 0], ["a", 1], [0.5, 2.0], [(1, 2), (1, 3)]])
def test_c14_names_that_are_not_text_are_matched(names, tmp_path):
    x = np.linspace(-1, 1, 60)
    X, y = pd.DataFrame(np.column_stack([x, -x]), columns=pd.Index(names)), classes(x > 0)
    fitted = tree().fit(X, y)
    for model in (fitted, reloaded(fitted, tmp_path)):
        assert (model.predict(X.iloc[:, ::-1]) == y).all()
        with pytest.raises(InputError, match="lacks the column"):
            model.predict(
                X.set_axis([8, 1], axis=1) if names != ["a", 1] else X.set_axis([0, 1], axis=1)
            )


def test_c14_a_frame_is_never_matched_by_position_but_an_array_is():
    x = np.linspace(-1, 1, 60)
    rows, y = np.column_stack([x, -x]), classes(x > 0)
    named = tree().fit(pd.DataFrame(rows, columns=["a", "b"]), y)
    with pytest.raises(InputError, match="lacks the columns 'a'"):
        named.predict(pd.DataFrame(rows))
    numbered = tree().fit(pd.DataFrame(rows), y)
    assert (numbered.predict(rows) == y).all()
    assert (numbered.predict(pl.DataFrame({"x1": -x, "x0": x})) == y).all()
    assert (tree().fit(rows, y).predict(pd.DataFrame(rows, columns=[1, 0])) == y).all()
    with pytest.raises(InputError, match="columns are named '3'"):
        tree().fit(pd.DataFrame(rows, columns=[3, "3"]), y)


def test_c14_a_number_in_categorical_features_means_one_column():
    X, y = pd.DataFrame({7: [1, 2] * 20, 0: [1, 1] * 20}), ["good", "bad"] * 20
    assert tree(categorical_features=[7]).fit(X, y).rules()[0].when.startswith("7 is")
    with pytest.raises(InputError, match="may be the column named so"):
        tree(categorical_features=[0]).fit(X, y)


def in_pandas(values, levels):
    return pd.DataFrame({"grade": pd.Categorical(values, levels, ordered=True)})


def in_arrow(values, levels):
    return pa.table(in_pandas(values, levels))


ORDERED = {
    "pandas": in_pandas,
    "polars": lambda values, levels: pl.DataFrame({"grade": values}, {"grade": pl.Enum(levels)}),
    "arrow": in_arrow,
    "arrow in pandas": lambda *given: in_arrow(*given).to_pandas(types_mapper=pd.ArrowDtype),
}


@pytest.mark.parametrize("form", ORDERED)
@pytest.mark.parametrize("levels", ["ABCDE", "ZMAQB"])
def test_c15_an_unseen_level_goes_with_its_neighbours(form, levels, tmp_path):
    seen = np.repeat(range(4), [60, 60, 20, 20])
    X, y = ORDERED[form]([levels[at] for at in seen], [*levels]), classes(seen >= 2)
    forest = CostForestClassifier(COSTS, n_estimators=5, random_state=0)
    for model in (reloaded(tree().fit(X, y), tmp_path), forest.fit(X, y)):
        assert model._grown.schema.features[0].ordered
        for new in (ORDERED[form]([*levels], [*levels]), pl.DataFrame({"grade": [*levels]})):
            assert [*model.predict(new)] == ["good", "good", "bad", "bad", "bad"]
        assert [*model.predict(pl.DataFrame({"grade": ["new", None]}))] == ["good", "good"]


@pytest.mark.parametrize("params", [{}, {"multiway": True}], ids=str)
def test_c15_levels_split_as_their_ranks_do(params):
    rng = np.random.default_rng(0)
    rank = rng.choice([0, 1, 2, 5, 6, 8, -1], 300)
    y = classes(rng.random(300) < np.where(rank % 2, 0.5, 0.05))
    levels, town = [*"qwertyuiop"], rng.choice(["Ely", "Ayr", "Rye"], 300)
    grade = pd.Categorical.from_codes(np.append(rank, range(10)), levels, ordered=True)
    X = pd.DataFrame({"grade": grade, "town": [*town, *["Ely"] * 10]})
    ranks = X.assign(grade=np.where(grade.codes < 0, np.nan, grade.codes))
    ours, theirs = tree(**params).fit(X[:300], y), tree(**params).fit(ranks[:300], y)
    assert ours.tree_.n_leaves > 3
    np.testing.assert_array_equal(ours.predict_proba(X), theirs.predict_proba(ranks))


def test_c15_levels_may_be_numbers_or_ranges():
    x = np.tile([1, 2, 3, 4], 1100)
    bands = pd.DataFrame({"x": pd.cut([*x, 5], [0, 1, 2, 3, 4, 5])})
    numbers = pd.DataFrame({"x": pd.Categorical([*x, 5], [5, 4, 3, 2, 1], ordered=True)})
    for X in (bands, numbers, pa.table(numbers)):
        assert tree().fit(X[:-1], classes(x == 4)).predict(X[-2:]).tolist() == ["bad", "bad"]


def test_c15_parts_that_disagree_on_the_order_are_refused():
    parts = [in_arrow([*"AC"] * 10, [*order]) for order in ("AC", "ABC", "CA")]
    model = tree().fit(pa.concat_tables(parts[:2]), ["good", "bad"] * 20)
    assert model._grown.schema.features[0].categories == ("A", "B", "C")
    with pytest.raises(InputError, match="different levels or orders"):
        tree().fit(pa.concat_tables(parts[1:]), ["good", "bad"] * 20)


INTEGERS = {
    "pandas": lambda codes: pd.DataFrame({"code": codes}),
    "pandas, with a gap": lambda c: pd.DataFrame({"code": pd.array([*c[:-1], None], "Int64")}),
    "pandas, objects": lambda codes: pd.DataFrame({"code": codes}, dtype=object),
    "polars, with a gap": lambda codes: pl.DataFrame({"code": [*codes[:-1], None]}),
    "polars, 128 bits": lambda codes: pl.DataFrame({"code": codes}, {"code": pl.Int128}),
    "arrow, with a gap": lambda codes: pa.table({"code": [*codes[:-1], None]}),
    "decimals": lambda codes: pl.DataFrame({"code": [Decimal(code) for code in codes]}),
    "array": lambda codes: np.array(codes)[:, None],
    "sparse": lambda codes: sparse.csr_array(np.array(codes)[:, None]),
    "rows with floats": lambda codes: [[code, 0.5] for code in codes],
}


@pytest.mark.parametrize("form", INTEGERS)
def test_c16_integers_keep_every_digit(form, tmp_path):
    X, y = INTEGERS[form]([BIG, BIG + 1] * 30), ["good", "bad"] * 30
    model = reloaded(tree(categorical_features=[0]).fit(X, y), tmp_path)
    assert model._grown.schema.features[0].categories == (BIG, BIG + 1)
    assert [*model.predict(X)] == y
    with pytest.raises(InputError, match="differ only in the last ones"):
        tree().fit(X, y)
    apart = INTEGERS[form]([BIG + 1, 2 * BIG + 1] * 30)
    assert [*tree().fit(apart, y).predict(apart)] == y


def test_c16_codes_that_come_back_as_floats_are_refused():
    X = pd.DataFrame({"code": [BIG, BIG + 1] * 30})
    model = tree(categorical_features=["code"]).fit(X, ["good", "bad"] * 30)
    with pytest.raises(InputError, match="lost their last digits"):
        model.predict(X.astype(float))


def test_c16_long_identifiers_are_still_ignored_and_long_times_still_learnt():
    steps = np.arange(6000)
    X = pd.DataFrame({"id": BIG + steps, "nanoseconds": BIG + steps // 2 * 10**6 + steps % 2})
    with pytest.warns(CostHullWarning, match="'id' is ignored"):
        model = tree().fit(X, y := classes(steps >= 3000))
    assert (model.predict(X) == y).mean() > 0.99


@pytest.mark.parametrize("labels", [[BIG, BIG + 1], [-1, 2**63 + 1], [2**70, 2**70 + 1]])
def test_c16_classes_and_groups_keep_every_digit(labels, tmp_path):
    X, y = np.arange(40)[:, None] % 2, labels * 20
    for given in (y, pl.Series(y, dtype=pl.Int128)):
        groups = [labels[1] + at // 20 for at in range(40)]
        model = plain_tree(cv=2).fit(X, given, groups=groups)
        assert reloaded(model, tmp_path).predict(X).tolist() == y


@pytest.mark.parametrize("kind", [pa.date32(), pa.timestamp("s"), pa.timestamp("us", "+05:30")])
def test_c24_an_arrow_date_may_be_far_off(kind):
    days = pa.array([datetime.date(2020, 1, 1), datetime.date(9999, 12, 31)] * 20)
    X, y = pa.table({"until": days.cast(pa.timestamp("s")).cast(kind)}), ["good", "bad"] * 20
    assert [*tree().fit(X, y).predict(X)] == y


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_c25_amounts_may_be_decimals(frame):
    X = frame({"amount": [Decimal("0.95"), Decimal("1.15")] * 20})
    costs = {"bad": {"good": "amount"}, "good": {"bad": 1}}
    model = plain_tree(costs, max_depth=0).fit(X, ["good", "good", "bad", "bad"] * 10)
    assert [*model.predict(X)] == ["good", "bad"] * 20


def patients():
    """Return 200 patients of 4 rows, who are all bad, beside two good wards of 5 and 400 rows."""
    names = [f"P{at:03}" for at in range(200)] * 4 + ["east"] * 5 + ["west"] * 400
    return names, classes([name[0] == "P" for name in names])


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical, pl.Enum(sorted({*patients()[0]}))])
def test_c7_rare_categories_are_pooled_and_never_named(dtype, tmp_path):
    names, y = patients()
    X = pl.DataFrame({"patient": names}, {"patient": dtype})
    model = tree().fit(X, y, np.where(y == "bad", 1.5, 0.5))
    assert model._grown.schema.features[0].categories == ("east", "west")
    assert (reloaded(model, tmp_path).predict(X) == y).all()
    assert "P0" not in (tmp_path / "model.json").read_text() + str(model.rules().to_dicts())


def test_c7_a_column_of_rare_categories_only_is_ignored_but_a_few_are_kept():
    names, _ = patients()
    X = pl.DataFrame({"patient": names[:800], "ward": ["a"] + ["b"] * 799})
    with pytest.warns(CostHullWarning, match="none of its 200 categories has 5 rows"):
        model = tree().fit(X, ["good", "bad"] * 400)
    assert [x.categories for x in model._grown.schema.features] == [(), ("a", "b")]


@pytest.mark.parametrize("kind", [pl.Date, pl.Datetime])
@pytest.mark.parametrize(
    ("years", "kept"), [((1955, 1988), (1950, 1989)), ((1925, 2021),) * 2, ((1955, 9999), None)]
)
def test_c17_a_model_remembers_the_years_of_its_dates(kind, years, kept, tmp_path):
    moments = [datetime.datetime(year, 12, 31, 23) for year in years]
    X = pl.DataFrame({"born": [*moments, None] * 10}).cast({"born": kind})
    model = reloaded(tree().fit(X, ["good", "bad"] * 15), tmp_path)
    assert model._grown.schema.features[0].years == kept


@pytest.mark.parametrize("counts", [False, True])
def test_c7_only_declared_counts_make_a_category_common(counts):
    names, y = patients()
    weights = np.where(np.array(names) == "P007", 100, 1)
    model = tree(counts=counts).fit(pl.DataFrame({"patient": names}), y, weights)
    assert model._grown.schema.features[0].categories == ("P007",) * counts + ("east", "west")


@pytest.mark.filterwarnings("ignore::costhull.CostHullWarning")
def test_a_rows_category_does_not_depend_on_the_rest_of_its_batch():
    X = pd.DataFrame({"code": ["2"] * 20 + ["north"] * 20 + ["7"] * 60})
    model = plain_tree().fit(X, ["bad"] * 40 + ["good"] * 60)
    new = pd.DataFrame({"code": ["2.0", "2", "North", "NORTH", "north"]})
    assert list(model.predict(new)) == ["bad"] * 5
