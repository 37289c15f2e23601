"""The study of training costs as tables and words."""

from dataclasses import asdict, fields
from typing import Any

import polars as pl

from costhull.estimators.search import (
    Savings,
    Strategies,
    TrainingCostTable,
    ratio_costs,
    savings_percent,
)
from costhull.output import grid, label_text, paragraph
from costhull.studies._figures import leaves_figure, ratio_figures, savings_figure
from costhull.studies._results import Results, by_table, change_percent, plus_minus, with_intervals
from costhull.studies._training import CELLS, FEW_RATIOS, MOST_SKLEARN_ROWS

OVERALL = "Overall"
_RUN = ["table", "learner", "split"]
_SAVINGS = [field.name for field in fields(Savings)]


def report_training_costs(confusions: pl.DataFrame, leaves: pl.DataFrame) -> Results:
    """Summarise what `run_training_costs` returned."""
    strategies = _strategies(confusions)
    summary = _summary(strategies)
    ranked = strategies.group_by(_RUN, maintain_order=True).agg(
        rank=pl.col("rank").mean(),
        best_percent=100 * (pl.col("rank") == 1).mean(),
        top_three_percent=100 * (pl.col("rank") <= 3).mean(),
    )
    tables = {
        "summary": summary,
        "by_ratio": with_intervals(
            strategies, ["table", "learner", "ratio"], "identified_saving", "omniscient_saving"
        ),
        "holdout": with_intervals(ranked, _RUN[:2], *ranked.columns[3:]),
        "learners": _learners(strategies),
        "leaves_by_ratio": _mislabelled(leaves, "ratio"),
        "leaves_by_size": _mislabelled(leaves, "size"),
        "strategies": strategies,
        "confusions": confusions,
    }
    tested = confusions.filter(learner="C4.5", part="test")
    pooled = tested.group_by("table", "ratio", maintain_order=True).agg(pl.col(CELLS).sum())
    curves = {rows["table"][0]: _table(rows) for rows in pooled.partition_by("table")}
    figures = {
        "savings": savings_figure(summary),
        **ratio_figures(curves),
        "leaves": leaves_figure(tables["leaves_by_ratio"], tables["leaves_by_size"]),
    }
    return Results(_text(tables), tables, figures)


def _table(rows: pl.DataFrame) -> TrainingCostTable:
    counts = rows.select(CELLS).to_numpy().reshape(-1, 2, 2)
    return TrainingCostTable.from_ratios(dict(zip(rows["ratio"], counts, strict=True)))


def _strategies(confusions: pl.DataFrame) -> pl.DataFrame:
    rows = []
    for key, run in confusions.partition_by(_RUN, as_dict=True).items():
        holdout, test = (_table(run.filter(part=part)) for part in ("holdout", "test"))
        for ratio in test.names:
            found = Strategies.of(holdout, test, ratio)
            saved = savings_percent([found.default] * 2, [found.identified, found.omniscient])
            rows.append(
                dict(zip(_RUN, key, strict=True))
                | vars(found)
                | {"omniscient_ratios": " ".join(found.omniscient_ratios)}
                | {"identified_saving": saved[0], "omniscient_saving": saved[1]}
            )
    return pl.DataFrame(rows).fill_nan(None)


def _summary(strategies: pl.DataFrame) -> pl.DataFrame:
    """Return the paper's summary of each split, averaged over the splits."""
    rows: list[dict[str, Any]] = []
    for (learner, _), split in strategies.partition_by("learner", "split", as_dict=True).items():
        for strategy in ("identified", "omniscient"):
            found = {
                table: Savings.of(run["ratio"].to_list(), run["default"], run[strategy])
                for (table,), run in split.partition_by("table", as_dict=True).items()
            }
            if len(found) > 1:
                found[OVERALL] = Savings.overall(list(found.values()))
            about = {"learner": learner, "strategy": strategy}
            rows += [about | {"table": table} | asdict(x) for table, x in found.items()]
    return with_intervals(pl.DataFrame(rows), ["learner", "strategy", "table"], *_SAVINGS)


def _learners(strategies: pl.DataFrame) -> pl.DataFrame:
    """Compare each learner's default strategy with C4.5's, at the ratios that all share."""
    shared = strategies.filter(pl.col("ratio").is_in(FEW_RATIOS))
    # Scaled to sum 1, so that 1:10 counts no more than 1:1.
    sums = {ratio: float(ratio_costs(ratio).values.sum()) for ratio in FEW_RATIOS}
    cost = (pl.col("default") / pl.col("ratio").replace_strict(sums)).sum()
    totals = shared.group_by(_RUN, maintain_order=True).agg(cost=cost)
    plain = totals.filter(learner="C4.5").select("table", "split", base="cost")
    paired = totals.join(plain, ["table", "split"], maintain_order="left")
    change = change_percent("cost", "base", _RUN[:2])
    return with_intervals(paired.with_columns(change_percent=change), _RUN[:2], "change_percent")


def _mislabelled(leaves: pl.DataFrame, by: str) -> pl.DataFrame:
    counts = leaves.group_by(*_RUN, by, maintain_order=True).agg(pl.sum("leaves", "mislabelled"))
    share = counts.with_columns(mislabelled_percent=100 * pl.col("mislabelled") / pl.col("leaves"))
    return with_intervals(share, ["table", "learner", by], "mislabelled_percent")


def _text(tables: dict[str, pl.DataFrame]) -> str:
    summary, splits = tables["summary"], tables["strategies"]["split"].n_unique()
    each = summary.filter(pl.col("table") != OVERALL, strategy="identified")
    others = tables["learners"].filter(pl.col("learner") != "C4.5")
    found, bound = (x.to_dicts() for x in summary.filter(learner="C4.5").partition_by("strategy"))
    rows = [["", "all ratios", "without ties", "1:10 to 1:1", "win/loss/tie", "omniscient"]]
    for row, best in zip(found, bound, strict=True):
        record = "/".join(f"{row[key]:.1f}" for key in _SAVINGS[3:])
        means = [plus_minus(row, key) for key in _SAVINGS[:3]]
        rows.append([label_text(row["table"]), *means, record, plus_minus(best, "mean")])
    note = (
        f"Means over {splits} splits, with 95% intervals. The omniscient choice looks at the test "
        "rows, so it is only a bound."
    )
    return "\n".join(
        [
            "C4.5: % saved by the training ratio that was cheapest on the hold-out",
            grid(rows),
            paragraph(note, "  "),
            "\nThe same saving, over all ratios, for each learner",
            by_table(each, "learner", lambda row: plus_minus(row, "mean")),
            "\nTrained with the true costs: % dearer than C4.5 with weights",
            by_table(others, "learner", lambda row: plus_minus(row, "change_percent")),
            f"  scikit-learn's tree learns from at most {MOST_SKLEARN_ROWS:,} rows.",
        ]
    )
