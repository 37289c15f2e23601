from datetime import date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

from costhull import InputError
from costhull.data.rows import Cut, Levels


def names(column, period=None):
    cut = Cut.periods(Levels.of(column), period)
    return [cut.names[at] for at in cut.assign(column)]


@pytest.mark.parametrize(
    ("days", "period", "code"),
    [(10, None, "D"), (60, None, "W"), (300, None, "M"), (900, None, "Q"), (900, "month", "M")],
)
def test_dates_fall_in_the_periods_that_pandas_gives(days, period, code):
    hours = np.random.default_rng(0).integers(0, days * 24, 6000)
    times = pd.Series(pd.Timestamp("1969-11-05") + pd.to_timedelta(hours, "h"))
    theirs = times.dt.to_period(code)
    expected = theirs.astype(str).str.replace("Q", " Q")
    if code == "W":
        expected = "week of " + theirs.dt.start_time.dt.strftime("%Y-%m-%d")
    assert names(times, period) == expected.tolist()


def test_every_form_of_date_is_cut_by_its_own_clock():
    moments = [datetime(2024, 1, 31, 23, 30), datetime(2024, 2, 1, 0, 30)]
    zoned = pd.Series(moments).dt.tz_localize("Asia/Tokyo")
    in_polars = pl.Series(moments).dt.replace_time_zone("Asia/Tokyo")
    for column in (moments, zoned, in_polars, pl.Series([x.date() for x in moments])):
        assert names(column, "month") == ["2024-01", "2024-02"]


def test_monthly_stamps_are_months_and_numbers_are_themselves():
    assert names([date(2024, 1, 1), date(2024, 2, 1)]) == ["2024-01", "2024-02"]
    assert names([2025.0, 2024.0]) == ["2025", "2024"]
    assert names(np.arange(1, 101))[::99] == ["1 to 10", "91 to 100"]
    assert len(set(names(np.arange(100), "each"))) == 100


@pytest.mark.parametrize("kind", [float, "datetime64[s]"])
def test_where_a_table_is_cut_changes_nothing(kind):
    values = np.random.default_rng(0).integers(-(10**7), 10**7, 20_000).astype(kind)
    whole = Levels.of(values)
    joined = Levels.join(map(Levels.of, np.split(values, [0, 100, 9000])))
    assert len(whole.rows) <= 4096
    for part in ("low", "high", "rows"):
        assert np.array_equal(getattr(whole, part), getattr(joined, part))
    assert np.bincount(Cut.groups(whole).assign(values)) == pytest.approx([4000] * 5, rel=0.1)


def test_small_periods_join_their_neighbours():
    cut = Cut.periods(Levels.of(np.arange(2020, 2026)))
    pooled, place = cut.pooled(np.array([2.0, 9, 0, 7, 8, 1]))
    assert pooled.names == ("2020 to 2021", "2023", "2024 to 2025")
    assert place.tolist() == [0, 0, -1, 1, 2, 2]
    assert pooled.span(2) == (2024, 2025)
    assert cut.pooled(np.array([1.0, 1, 0, 0, 0, 0]))[0].names == ()


def test_groups_keep_missing_values_apart():
    column = pl.Series("sex", ["m", None, "f", "m"])
    cut = Cut.groups(Levels.of(column))
    assert (cut.column, cut.names) == ("sex", ("f", "m", "(missing)"))
    assert cut.assign(column).tolist() == [1, 2, 0, 1]
    assert Cut.groups(Levels.of([None, None])).assign([None]).tolist() == [0]


@pytest.mark.parametrize(
    ("column", "period", "message"),
    [
        ([1, 2], "month", "needs dates"),
        ([1, 2], "fortnight", "Choose day, week"),
        ([1.0, np.nan], None, "missing in 1 of 2 rows, first at position 1"),
        (np.arange(2000), "each", "over 1,000 periods"),
    ],
)
def test_bad_times_are_refused(column, period, message):
    with pytest.raises(InputError, match=message):
        names(column, period)
