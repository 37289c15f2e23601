import unicodedata
from datetime import date, datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from support import plain_tree

from costhull import InputError, read_costs, read_table
from costhull.data.formats import read_batches


@pytest.fixture
def column(save, notes):
    """Read some cells as the column x of a file with tabs."""

    def column(cells, kind=None, **options):
        path = save("x\ty\n" + "".join(f"{cell}\tp\n" for cell in cells))
        types = {} if kind is None else {"x": kind}
        return read_table(path, target="y", types=types, **options).frame["x"].to_list()

    return column


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.5", "1,000"], [1234.5, 1000]),
        (["1.234,5", "1.000"], [1234.5, 1000]),
        (["1,234,567", "1,234"], [1234567, 1234]),
        (["0,125", "1,234"], [0.125, 1.234]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["1 234,5", "1\u202f000", "2'000"], [1234.5, 1000, 2000]),
        (["12,34,567.5"], [1234567.5]),
        (["$1,200", "-$5", "$-6", "($7.50)", "$ (8)", "9"], [1200, -5, -6, -7.5, -8, 9]),
        (["3,50 €", "−4 €", "5,00-"], [3.5, -4, -5]),
        (["EUR 3", "4 EUR"], [3, 4]),
        (["7%", "12.5 %", "0"], [0.07, 0.125, 0]),
        (["1,5E+03", "+2", "１２"], [1500, 2, 12]),  # noqa: RUF001
        (["1", "NA", "?", "n/a", "", "NaN", "NULL", "-", "#N/A"], [1, *[None] * 8]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        ([" 9007199254740993", "1"], [9007199254740993, 1]),
    ],
)
def test_numbers_in_their_usual_spellings(column, cells, numbers):
    assert column(cells) == numbers


def test_a_doubtful_mark_asks_unless_the_file_or_a_flag_tells(column, save):
    with pytest.raises(InputError, match=r"'1,234' in line 3.*decimal="):
        column(["5", "1,234"])
    assert column(["1,234"], decimal="comma") == [1.234]
    assert column(["1,234"], decimal="point") == [1234]
    assert column(["1.234"], decimal="comma") == [1234]
    with pytest.raises(InputError, match="decimal="):
        read_table(save("a;b\n1.234;1\n"))
    assert read_table(save("a;b\n1.234;0,5\n")).frame.row(0) == (1234, 0.5)
    assert read_table(save("a;b\n1,234;0.5\n")).frame.row(0) == (1234, 0.5)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "oops", "4"], "'oops' in line 4, which is not a number"),
        ([*range(30), *["oops"] * 3], "'oops' in line 32.*2 more.*missing="),
        (["1.5", "2.5", "3,5"], "'3,5' in line 4"),
        (["1.5", "inf"], "line 3, which is infinite"),
        (["1.5", "1e999"], "line 3, which is infinite"),
        (["$5", "€5"], "one unit"),
        (["5%", "5"], "one unit"),
        (["2024-01-05", "2024-02-30", "2024-03-01"], "'2024-02-30' in line 3, which is not a date"),
        (
            ["13/01/2024", "14/01/2024", "01/15/2024"],
            "line 4, which is not a date in the order dmy",
        ),
    ],
)
def test_a_stray_cell_is_refused_with_its_line(column, cells, message):
    with pytest.raises(InputError, match=message):
        column(cells)


def test_the_remedies_for_a_stray_word_work(column):
    assert column(["1", "-999.0", "oops"], missing=["oops", "-999"]) == [1, None, None]
    assert column(["1", "2", "oops"], "category") == ["1", "2", "oops"]


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "12", "0"],
        ["1" * 25, "2" * 25],
        ["None", "NA", "Mild", "?"],
        ["2", "3", "4", "5more"] * 5,
        ["1.2.3", "1.10.2", "2.0.1"],
        ["10-19", "20-29"],
        ["a,a", "3 speed"],
        ["12:30", "13:45"],
    ],
)
def test_codes_and_words_stay_as_written(column, cells):
    assert column(cells) == cells


def test_c22_numbers_beside_unknown_in_most_cells_are_numbers(column):
    incomes = [1000 + 7.5 * n for n in range(45)]
    assert column([*incomes, *["unknown"] * 50, *["Unknown"] * 5]) == [*incomes, *[None] * 55]
    assert column(["2024-01-05", *["unknown"] * 5]) == [date(2024, 1, 5), *[None] * 5]
    assert column(["red", "unknown"]) == ["red", "unknown"]


@pytest.mark.parametrize("values", [range(45), [f"2024-01-{day:02}" for day in range(1, 31)]])
@pytest.mark.parametrize("words", [["refused"] * 55, ["<5"] * 500, [*"abcdefgh"]])
def test_c22_many_values_beside_other_common_words_ask(column, values, words):
    with pytest.raises(
        InputError, match=f"{words[0]!r} in line .*missing=.*types=.'x': 'category'"
    ):
        column([*values, *words])
    assert column([*values, *words], missing=words)[len(values) :] == [None] * len(words)


def test_codes_of_which_some_have_letters_are_categories(column):
    tickets = [*map(str, range(100, 170)), *(f"PC {n}" for n in range(30))]
    assert column(tickets) == tickets


@pytest.mark.parametrize(
    ("short", "years"),
    [
        ("55 62 75 88", [1955, 1962, 1975, 1988]),
        ("35 48 60 72 85 99 04", [1935, 1948, 1960, 1972, 1985, 1999, 2004]),
        ("98 05 24", [1998, 2005, 2024]),
        ("1931 25 40", [1931, 1925, 1940]),
        ("2051 55 75", [2051, 2055, 2075]),
        ("9999 1900 98", [9999, 1900, 1998]),
    ],
)
def test_c17_a_short_year_is_placed_by_the_other_dates(column, short, years):
    assert column([f"03/25/{x}" for x in short.split()]) == [date(x, 3, 25) for x in years]


@pytest.mark.parametrize("short", [[45, 50, 55], range(100)])
def test_c17_years_that_the_column_leaves_open_are_asked_about(column, short):
    cells = [f"25-Mar-{year:02} 13:05" for year in short]
    with pytest.raises(InputError, match=r"could be 19.. or 20...*types=.'x': 'date:"):
        column(cells)
    for first in (1910, 1990):
        read = column(cells, f"date:{first}-{first + 99}")
        assert [x.year % 100 for x in read] == list(short)
        assert all(first <= x.year < first + 100 and (x.day, x.hour) == (25, 13) for x in read)


def test_c17_years_near_a_given_span_are_placed_and_far_ones_refused(column):
    assert [x.year for x in column(["3/25/35", "3/25/05"], "date:1950-1989")] == [1935, 2005]
    with pytest.raises(InputError, match="could be 1920 or 2020"):
        column(["3/25/20"], "date:1950-1989")


@pytest.mark.parametrize("mark", "/.")
def test_c17_a_short_year_that_may_come_first_is_asked_about(column, mark):
    cells = [f"24{mark}03{mark}{day:02}" for day in range(1, 29)]
    with pytest.raises(InputError, match="date_order='dmy' or date_order='ymd'"):
        column(cells)
    assert column(cells, date_order="ymd") == [date(2024, 3, day) for day in range(1, 29)]


def test_a_short_year_comes_last_only_where_the_dates_show_it(column):
    with pytest.raises(InputError, match="date_order='dmy' or date_order='ymd'"):
        column([f"24/{month:02}/01" for month in range(1, 13)])
    days = range(1, 29)
    assert column([f"{day:02}/03/24" for day in days]) == [date(2024, 3, day) for day in days]
    assert column(["14/3/24", "2/4/24"]) == [date(2024, 3, 14), date(2024, 4, 2)]


def test_c17_later_batches_follow_the_first(save, monkeypatch):
    monkeypatch.setattr("costhull.data.cells._source.CHUNK_BYTES", 64)
    years = [1955, 1962, 1975, 1988, *[1950] * 20, *[1935] * 20]
    path = save("born,n\n" + "".join(f"03/25/{year % 100},1\n" for year in years))
    batches = [x.frame["born"] for x in read_batches(path, types={"born": "date"})]
    assert len(batches) > 5
    assert pl.concat(batches).dt.year().to_list() == years


@pytest.mark.parametrize("spell", ["{}", "{:,}", "${}", "{}.0 €"])
def test_long_integers_keep_every_digit(column, spell):
    numbers = [10**17, 10**17 + 1, -(10**17) - 3]
    assert column([spell.format(n) for n in numbers]) == numbers
    assert column(numbers, missing=[str(10**17)]) == [None, *numbers[1:]]


@pytest.mark.parametrize("number", [2**63, -(2**63) - 1, 10**30])
def test_integers_past_64_bits_are_codes(column, save, number):
    codes = [str(number), str(number - 1), "5"]
    assert column(codes) == codes
    path = save("".join(f'{{"x": {code}}}\n' for code in codes), "t.jsonl")
    assert read_table(path).frame["x"].to_list() == codes


def test_long_columns_of_keys_and_of_amounts_are_told_apart(column, monkeypatch):
    monkeypatch.setattr("costhull.data.typing._typing._SAMPLE", 20)
    assert column([f" k{n}" for n in range(300)]) == [f"k{n}" for n in range(300)]
    assert column([f"${n}" for n in range(300)]) == list(range(300))


def test_c27_a_wide_table_is_typed_as_a_narrow_one(save, monkeypatch, notes):
    path = save(
        "a,b,c,d,e,f,g,h,i,j,k,l,m,n\n"
        "1,0.5,007,1.234,NA,1e3,x,,$5,3/14/24,TRUE,Red,2024-01-05 10:00:00,100000000000000001\n"
        "-2,,1,5.678,3,nan,2,,(6.5),3/4/98,NA, red,,unknown\n"
        "3,1.5,1,0.5,3,7,NA,,n/a,?,false,blue,2024-01-06 10:00:00,3\n"
    )
    narrow = read_table(path).frame
    monkeypatch.setattr("costhull.data.typing._typing._WIDE", 1)
    assert_frame_equal(read_table(path).frame, narrow)


def test_readings_that_could_surprise_are_noted(save, notes):
    assert read_table(save('a,b\n"1,5",5%\n')).frame.rows() == [(1.5, 0.05)]
    assert all(words in notes() for words in ("decimal marks", "5% is 0.05"))


def test_booleans(column):
    assert column(["TRUE", "false", "", "NA"]) == [True, False, None, None]
    assert column(["yes", "0"], "boolean") == [True, False]
    with pytest.raises(InputError, match="neither true nor false"):
        column(["maybe"], "boolean")


@pytest.mark.parametrize(
    "cell",
    [
        "2025-03-14",
        "2025/3/14",
        "14/03/2025",
        "3/14/25",
        "14.03.25",
        "14-03-2025",
        "14-Mar-25",
        "March 14th, 2025",
        "Fri, 14 Mar 2025",
        "14MAR2025",
        "2025-03-14 00:00:00",
    ],
)
def test_dates_in_their_usual_spellings(column, cell):
    assert column([cell, "n/a"]) == [date(2025, 3, 14), None]


@pytest.mark.parametrize(
    "cell",
    ["2025-03-14T13:05", "3/14/2025 1:05 PM", "2025-03-14 13:05:00.000Z", "2025-03-14T09:35-03:30"],
)
def test_times_are_kept_and_zones_become_utc(column, cell):
    assert column([cell]) == [datetime(2025, 3, 14, 13, 5)]


def test_a_doubtful_date_asks_unless_the_file_or_a_flag_tells(column, save):
    with pytest.raises(InputError, match=r"'03/04/2025' in line 3.*date_order='dmy' or .*'mdy'\."):
        column(["01/01/2025", "03/04/2025"])
    assert column(["03/04/2025"], date_order="dmy") == [date(2025, 4, 3)]
    assert column(["03/04/2025"], date_order="mdy") == [date(2025, 3, 4)]
    assert column(["03/04/25"], date_order="ymd") == [date(2003, 4, 25)]
    assert read_table(save("a,b\n03/04/2025,12/31/2025\n")).frame["a"][0] == date(2025, 3, 4)
    assert column(["20250304"], "date") == [date(2025, 3, 4)]


@given(
    st.lists(st.tuples(st.integers(-(10**9), 10**9), st.dates(date(1900, 1, 1))), max_size=8),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %B %Y", "%b %d, %Y", "%Y-%m-%d"]),
)
def test_random_numbers_and_dates_come_back(tmp_path_factory, rows, marks, pattern):
    rows = [(cents / 100, day) for cents, day in [*rows, (123456, date(2020, 12, 31))]]
    spell = str.maketrans(",.", marks)
    path = tmp_path_factory.getbasetemp() / "spelt.csv"
    lines = (f"{format(x, ',.2f').translate(spell)};{day:{pattern}}\n" for x, day in rows)
    path.write_text("x;day\n" + "".join(lines))
    assert read_table(path).frame.rows() == rows


def test_spellings_of_one_label_are_united_with_a_note(column, notes):
    decomposed = unicodedata.normalize("NFD", "été")
    cells = ["Good day", "Good day", "good  DAY", "été", "été", decomposed]
    assert column(cells) == ["Good day"] * 3 + ["été"] * 3
    assert "'good  DAY' as 'Good day'" in notes()
    assert column(cells, exact_labels=True) == cells


@pytest.mark.parametrize("cells", [["AA", "Aa", "aa"], ["a", "A", "b", "B"]])
def test_codes_in_which_case_may_matter_are_kept_apart(column, notes, cells):
    assert column(cells) == cells
    assert "kept apart" in notes()


def test_known_categories_and_types_rule_at_prediction(column, save, notes):
    assert column(["RED", "blue ", "new", "A"], ["red", "Blue", "a", "A"]) == [
        *("red", "Blue", "new", "A")
    ]
    assert "'RED' as 'red'" in notes()
    assert column(["12", "7"], "category") == ["12", "7"]
    assert column(["007"], "number") == [7]
    table = read_table(save("AGE,note\n$5,1\n6,2\n7,oops\n"), types={"age": "number"}, infer=False)
    assert table.frame.to_dict(as_series=False) == {"age": [5, 6, 7], "note": ["1", "2", "oops"]}
    assert table.written().to_dict(as_series=False)["AGE"] == ["$5", "6", "7"]


def test_an_empty_column_takes_the_type_asked_for(save):
    types = {"a": "number", "b": "category", "c": "boolean", "d": "date", "e": "datetime"}
    for rows in ("", ",,,,,1\n"):
        frame = read_table(save("a,b,c,d,e,f\n" + rows), types=types).frame
        assert frame.dtypes[0].is_numeric()
        assert frame.dtypes[1:5] == [pl.String, pl.Boolean, pl.Date, pl.Datetime("us")]


def test_none_and_na_are_classes_in_a_table_and_its_costs(save):
    table = read_table(save("x,y\n" + "1,None\n2,NA\n3,Mild\n" * 20), target="y").labelled()
    text = "actual\\predicted,None,NA,Mild\nNone,0,1,2\nNA,3,0,4\nMild,5,6,0\n"
    model = plain_tree(read_costs(save(text, "costs.csv")), smoothing=1)
    decisions = model.fit(table.features, table.frame["y"]).predict(table.features)
    assert decisions.tolist() == ["None", "NA", "Mild"] * 20


def test_a_target_of_digits_is_text(save):
    assert read_table(save("x,y\n1,007\n2,1.50\n"), target="y").frame["y"].to_list() == [
        *("007", "1.50")
    ]


def test_dates_print_as_dates_in_rules(save):
    rows = "".join(f"{day}/03/2025,{'early' if day < 15 else 'late'}\n" for day in range(1, 31))
    table = read_table(save("day,y\n" + rows), target="y")
    model = plain_tree(smoothing=1).fit(table.features, table.frame["y"])
    assert "2025-03-1" in str(model.rules())


def test_ordered_categories_and_long_decimals_keep_their_meaning(tmp_path):
    grades = pl.Series(["low", "high", "?"], dtype=pl.Enum(["low", "high", "?"]))
    keys = pl.Series([str(10**25 + n) for n in range(3)]).cast(pl.Decimal(38, 0))
    pl.DataFrame({"grade": grades, "key": keys, "y": grades}).write_parquet(path := tmp_path / "t")
    frame = read_table(path, target="y", missing=["?"]).frame
    assert frame.dtypes == [grades.dtype, pl.Int128, pl.String]
    assert frame.rows()[1:] == [("high", 10**25 + 1, "high"), (None, 10**25 + 2, None)]
