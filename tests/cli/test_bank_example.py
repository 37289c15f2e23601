"""The manual's call campaign, run as it is written there but with the quick tree."""

import re
from pathlib import Path

import pandas as pd
from support import shared

PAGE = Path(__file__).parents[2] / "docs" / "bank-example.md"


def test_the_cap_is_reported_broken_and_the_verdict_is_refit(run):
    table = pd.read_csv(shared("data/tables/bank_marketing.csv.gz"))
    table.rename(columns={"class": "y"}).to_csv("bank-full.csv", sep=";", index=False)
    blocks = re.findall(r"```(\w+)\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.S)
    (_, preparation), (_, gains) = blocks[:2]
    exec(preparation, {})
    Path("gains.csv").write_text(gains)
    lines = [x.replace("\\\n", "").removeprefix("costhull ") for kind, x in blocks if kind == "sh"]
    run(f"{lines[0]} --effort normal --max-depth 6 --smoothing 100 --folds 2")
    predicted, monitored = map(run, lines[1:])
    assert "far past 'share(call) <= 15%'" in predicted.stderr
    said = " ".join(monitored.stdout.split())
    assert "Verdict: refit. The model ranks these rows no better than chance" in said
    assert "The constraint share(call) <= 15% is broken" in said
