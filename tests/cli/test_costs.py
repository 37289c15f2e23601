from pathlib import Path

import pytest

import costhull


def test_a_template_must_be_filled_in(run, loans):
    run("costs template loans.csv --target class --decision review --out mine.csv")
    text = Path("mine.csv").read_text()
    assert text == "actual\\predicted,bad,good,review\nbad,0,,\ngood,,0,\n"
    assert "is missing" in run.error("costs check mine.csv")
    Path("mine.csv").write_text(text.replace("0,,\n", "0,8,0.7\n").replace(",,0,", ",2,0,0.6"))
    assert costhull.read_costs("mine.csv") == costhull.read_costs("costs.csv")
    assert "may hold your costs" in run.error(
        "costs template loans.csv --target class --out mine.csv"
    )


def test_explain_gives_the_cut_offs(run, loans):
    cuts = run.json("costs explain costs.csv")["cut_offs"]
    assert [cut["decision"] for cut in cuts] == ["good", "review", "bad"]
    assert [cut["to"] for cut in cuts] == pytest.approx([0.6 / 7.9, 1.4 / 2.1, 1])
    assert "Deciding 'good' when it is 'bad' costs 8." in run("costs explain costs.csv").stdout


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--cost bad review 9 --cost good review 1.5", "Never the cheapest: 'review'"),
        ("--cost good good -3", "Deciding 'good' when it is 'good' earns 3."),
        ("--cost bad good '0.05 * 0.05 * amount'", "is 'bad' costs 0.0025 * amount."),
    ],
)
def test_explain_in_words(run, loans, flags, words):
    text = run(f"costs explain costs.csv {flags}").stdout
    assert words in text[text.index("In words") :]


def test_check_holds_the_costs_against_a_table(run, loans):
    check = "costs check costs.csv --table loans.csv --target"
    assert "cover every class of loans.csv" in run(f"{check} class").stdout
    assert "no row for the class" in run.error(f"{check} region")
    assert "'price'" in run.error(f"{check} class --cost bad good price")
    assert "If they are costs, leave it out" in run(f"{check} class --benefits").stderr


@pytest.mark.parametrize("out", ["c.json", "c.cost", "c.costs", "c.txt --to long"])
def test_convert_and_back(run, out):
    Path("c.csv").write_text("actual\\predicted,yes,no\nyes,0,5\nno,1.5,0\n")
    run(f"costs convert c.csv --classes yes,no --out {out}")
    Path("back.csv").write_bytes(
        run(f"costs convert {out.split()[0]} --classes yes,no").stdout_bytes
    )
    assert costhull.read_costs("back.csv") == costhull.read_costs("c.csv")
    assert "is an input" in run.error("costs convert c.csv --out c.csv")


@pytest.mark.parametrize("command", ["explain", "check"])
def test_json_has_the_warnings_and_a_table_s_classes(run, loans, command):
    found = run.json(f"costs {command} costs.csv --cost bad review 9 --cost good review 9")
    assert found["classes"] is None
    assert ["never be the cheaper" in text for text in found["warnings"]] == [True]
    found = run.json(f"costs {command} costs.csv --table loans.csv --target class")
    assert found["classes"] == dict(loans["class"].value_counts().rows())


def test_the_advice_on_gains_suits_the_flags(run):
    assert "give --benefits" in run("costs check --cost a b -5 --cost b a 1").stderr
    assert "minus" not in run("costs explain --cost a b 5 --cost b a 1 --benefits").stderr


def test_a_doubtful_cell_of_a_grid_names_no_column(run):
    Path("c.csv").write_text('actual\\predicted,a,b\na,0,"1,000"\nb,"5,000",0\n')
    assert "a cell has '1,000' in line 2" in run.error("costs check c.csv")
