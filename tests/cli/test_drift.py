from pathlib import Path

import polars as pl
import pytest
from support import plain_tree

import costhull
from costhull.data.cells import _source

COSTS = "--cost bad good 5 --cost good bad 1"
PLAIN = "tree --effort normal"


def fit(run, cells, flags="", model=PLAIN):
    """Save m.json, in which x is bad in the second half of `cells`."""
    classes = ["good"] * (len(cells) // 2) + ["bad"] * (len(cells) - len(cells) // 2)
    pl.DataFrame({"x": cells * 3, "class": classes * 3}).write_csv("train.csv")
    return run(
        f"fit train.csv --target class {COSTS} --folds 2 --model {model} --out m.json {flags}"
    )


def write(cells):
    rows = [f'"{cell}",{"good" if at % 2 else "bad"}\n' for at, cell in enumerate(cells)]
    Path("new.csv").write_text("x,class\n" + "".join(rows), encoding="utf-8")


@pytest.mark.parametrize("model", [PLAIN, "forest --trees 3"])
@pytest.mark.parametrize("cell", ["€30", "30%", "30 GBP"])
def test_another_unit_is_refused(run, model, cell):
    fit(run, [f"${n}" for n in range(40)], model=model)
    write([cell, cell])
    for line in (
        "predict m.json new.csv",
        "predict m.json new.csv --capacity bad=1",
        "predict m.json train.csv --priors-from new.csv",
        "evaluate m.json new.csv --target class",
        "compare m.json new.csv --target class",
        f"fit train.csv --target class {COSTS} --effort normal --test new.csv",
    ):
        assert "trained on '$'" in run.error(line)


def test_tune_costs_saves_the_units_too(run):
    fit(run, [f"${n}" for n in range(40)])
    run(f"tune-costs train.csv --target class {COSTS} --folds 2 --out tuned.json")
    write(["€30"])
    assert "trained on '$'" in run.error("predict tuned.json new.csv")


@pytest.mark.parametrize("cell", ["30", "$30", "USD 30"])
def test_the_same_currency_or_none_is_fine(run, cell):
    fit(run, [f"${n}" for n in range(40)])
    write([cell])
    assert run("predict m.json new.csv").stderr == ""


@pytest.mark.parametrize("model", [PLAIN, "forest --trees 3"])
@pytest.mark.parametrize(("trained", "given"), [("%", ""), ("", "%")])
@pytest.mark.parametrize("step", [1, 0.02])
def test_c21_a_percent_sign_that_comes_or_goes_is_refused(run, model, trained, given, step):
    fit(run, [f"{n * step:g}{trained}" for n in range(40)], model=model)
    for numbers in ([14.2], range(40)):
        write([f"{n * step:g}{given}" for n in numbers])
        assert "% sign" in run.error("predict m.json new.csv")
    write([f"30{trained}", "0"])
    assert "% sign" not in run("predict m.json new.csv").stderr


def test_c21_shares_and_percentages_mix_where_their_sizes_leave_no_doubt(run):
    percentages, shares = [f"{n}%" for n in range(40)], [n / 100 for n in range(40)]
    for trained, given in ((percentages, shares), (shares, percentages)):
        fit(run, trained)
        write(given)
        decided = pl.read_csv(run("predict m.json new.csv").stdout.encode())["decision"]
        assert decided.to_list() == ["good"] * 20 + ["bad"] * 20


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["2134", "10001"], "holds '2134', which training wrote as '02134'"),
        (["Boston", "New York"] * 10, "no known category in 20 rows"),
        ([""] * 20, "missing in 20 rows running"),
    ],
)
def test_c21_a_column_that_is_recoded_or_emptied_is_refused(run, cells, message):
    fit(run, ["02134"] * 20 + ["10001"] * 20)
    write(cells)
    assert message in run.error("predict m.json new.csv")


def test_new_categories_get_one_warning_for_all_batches(run, monkeypatch):
    fit(run, ["02134"] * 20 + ["10001"] * 20)
    write(["60601", "10001", ""] * 3000)
    monkeypatch.setattr(_source, "CHUNK_BYTES", 4096)
    for line in ("predict m.json new.csv", "evaluate m.json new.csv --target class"):
        (warning,) = run(line).stderr.splitlines()
        assert "new category in 3,000 of 9,000 rows (such as '60601';" in warning
        assert "missing in 3,000 of 9,000 rows" in warning
    write(["60601", ""] + ["10001"] * 30)
    assert run("predict m.json new.csv").stderr == ""


def test_gaps_that_training_had_count_only_if_there_is_nothing_else(run):
    fit(run, [None, *range(39)])
    write([""] * 30 + ["3"])
    assert run("predict m.json new.csv").stderr == ""
    write([""] * 30)
    assert "missing in 30 of 30 rows" in run("predict m.json new.csv").stderr


def test_a_pooled_column_warns_only_if_no_value_is_known(run):
    fit(run, [f"r{chr(0x4E00 + n)}" for n in range(300)] + ["common"] * 300)
    write(["new", "newer", "common"])
    assert run("predict m.json new.csv").stderr == ""
    write(["new", "newer"])
    warning = run("predict m.json new.csv").stderr
    assert "2 of 2 rows" in warning
    assert "newer" not in warning


def test_a_column_that_is_never_tested_may_change(run):
    X = pl.DataFrame({"x": [1, 2] * 20, "shop": ["a"] * 40})
    tree = plain_tree().fit(X, ["good", "bad"] * 20)
    Path("new.csv").write_text("x,shop\n2,b\n")
    for model in (tree, costhull.MinimumCostClassifier(tree).fit(X, ["good", "bad"] * 20)):
        costhull.save(model, "m.json")
        result = run("predict m.json new.csv")
        assert (result.stderr, result.stdout.splitlines()[1][:7]) == ("", "2,b,bad")
