from dataclasses import astuple

import numpy as np
import pytest
from support import Example

from costhull import InputError
from costhull.estimators.search._strategies import Savings, Strategies, mean_saving, savings_percent
from costhull.estimators.search._table import TrainingCostTable, ratio_costs, ratio_grid


def check_summary(example, summary):
    example.check(
        mean_savings=summary.mean,
        mean_savings_without_ties=summary.mean_without_ties,
        mean_savings_up_to_1_1=summary.mean_up_to_even,
        win_loss_tie=[summary.wins, summary.losses, summary.ties],
    )


def test_the_grid_of_ratios():
    example = Example("ratio-grid")
    ratios = ratio_grid(range(2, example.given["max_ratio"] + 1))
    assert ratios == ratio_grid()
    example.check(ratios=ratios, count=len(ratios), cost=ratio_costs(example.given["ratio"]).values)


def test_ecr_curves():
    example = Example("coding-ecr-curves")
    table = TrainingCostTable.from_ratios(example.given["confusion_by_tcr"])
    ratios = list(example.expected["total_cost_by_ecr"])
    example.check(
        total_cost_by_ecr={ratio: table.total_costs(ratio) for ratio in ratios},
        default_is_best=[x in Strategies.of(table, table, x).omniscient_ratios for x in ratios],
    )


def test_identification():
    example = Example("coding-identification")
    table = TrainingCostTable.from_ratios(example.given["holdout_confusion_by_tcr"])
    chosen = [Strategies.of(table, table, x).identified_ratio for x in example.given["ecrs"]]
    example.check(identified_tcr=chosen)


def test_savings_by_ratio():
    example = Example("coding-savings")
    default = example.given["default_cost"]
    example.check(
        identified_savings_percent=savings_percent(default, example.given["identified_cost"]),
        omniscient_savings_percent=savings_percent(default, example.given["omniscient_cost"]),
    )


def test_the_summary_of_one_table():
    example = Example("coding-summary")
    given = example.given
    check_summary(
        example, Savings.of(given["ecrs"], given["default_cost"], given["identified_cost"])
    )


def test_every_tied_ratio_is_reported():
    example = Example("coding-tied-ratios")
    errors = example.given["test_fp_fn"]
    by_ratio = {"2:1": errors["2:1"]} | {f"{n}:1": errors["3:1 to 10:1"] for n in range(3, 11)}
    table = TrainingCostTable.from_ratios(
        {ratio: [[2500 - fp, fp], [fn, 3500 - fn]] for ratio, (fp, fn) in by_ratio.items()}
    )
    found = Strategies.of(table, table, example.given["ecr"])
    example.check(
        cost_of_2_1=table.total_costs(example.given["ecr"])[0],
        best_cost=found.omniscient,
        best_tcrs=found.omniscient_ratios,
    )
    assert found.identified_ratio == example.given["ecr"]


def test_totals_over_tables():
    example = Example("twelve-dataset-totals")
    keys = ("mean_savings", "mean_savings_without_ties", "mean_savings_up_to_1_1", "win_loss_tie")
    rows = zip(*(example.given[key] for key in keys), strict=True)
    check_summary(example, Savings.overall([Savings(*means, *counts) for *means, counts in rows]))


def test_the_second_learners_total():
    example = Example("enterprise-miner-total")
    example.check(mean=mean_saving(example.given["mean_savings"]))


def test_a_loss_against_no_cost_counts_but_is_not_averaged():
    summary = Savings.of(["1:2", "1:1", "2:1"], [0, 0, 10], [0, 3, 5])
    assert astuple(summary) == (25, 50, 0, 1, 1, 1)


def test_the_choice_is_made_on_the_holdout_and_priced_on_the_test_rows():
    def table(*errors):
        pairs = zip(["1:2", "1:1", "2:1"], errors, strict=True)
        return TrainingCostTable.from_ratios({x: [[9, fp], [fn, 9]] for x, (fp, fn) in pairs})

    found = Strategies.of(table((9, 9), (5, 5), (1, 1)), table((1, 2), (4, 1), (3, 7)), "1:2")
    assert astuple(found) == ("1:2", 5, 17, "2:1", 5, ("1:2",), 3)


def test_equally_near_ties_go_to_the_first_in_the_grid():
    best, worse = [[9, 1], [1, 9]], [[5, 5], [5, 5]]
    table = TrainingCostTable.from_ratios({"1:9": best, "1:3": worse, "1:1": best, "3:1": best})
    assert table.cheapest("1:3") == [0, 2, 3]


@pytest.mark.parametrize("ratio", ["5", "1:0", "a:b", "1:2:3", "-1:2", "nan:1", "inf:1"])
def test_a_bad_ratio_is_refused(ratio):
    with pytest.raises(InputError, match="such as '1:5'"):
        ratio_costs(ratio)


def test_counts_must_be_two_by_two():
    with pytest.raises(InputError, match="four counts"):
        TrainingCostTable.from_ratios({"1:1": np.ones((3, 3))})
