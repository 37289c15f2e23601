"""ARFF, KEEL and C5.0."""

import json
import re
from datetime import date, datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import shared

from costhull import InputError, read_costs, read_table

HEAD = "@relation r\n@attribute x numeric\n@attribute y {p,q}\n@data\n"


@pytest.fixture
def arff(save):
    return lambda text, **options: read_table(save(text, "a.arff"), **options)


def test_a_sparse_row_omits_zeros_and_first_values(arff):
    table = arff(HEAD.replace("{p,q}", '{"class B","class A"}') + '{1 "class A"}\n{}\n')
    assert table.frame.rows() == [(0, "class A"), (0, "class B")]
    assert (table.target, table.classes, table.weights) == ("y", ("class B", "class A"), None)


def test_arff_quoting(arff):
    head = "@RELATION r\n@attribute a {'yes', 'no'}\n@attribute b{ a,\n b }\n@attribute c string\n"
    rows = "'no', a, ' x  y '\nyes b '?' % note\nno,,\t?,'it\\'s \\101\\n\\%'\n"
    assert arff(f"{head}@DATA\n{rows}").frame.rows() == [
        ("no", "a", " x  y "),
        ("yes", "b", "?"),
        ("no", None, "it's A\n%"),
    ]


def test_arff_in_utf8_with_weights(arff):
    table = arff(HEAD.replace("q", "été") + "1,p,{2.5}\n{0 NaN, 1 été} {0.5}\n?,été\n")
    assert table.frame.rows() == [(1, "p"), (None, "été"), (None, "été")]
    assert table.weights.tolist() == [2.5, 0.5, 1]


@pytest.mark.parametrize(
    ("pattern", "cell", "value"),
    [
        ("", "2024-03-04T05:06:07", datetime(2024, 3, 4, 5, 6, 7)),
        ("dd/MM/yyyy", "03/04/2025", date(2025, 4, 3)),
        ("'MMM d, yy h:mm a'", "'Mar 4, 24 1:05 PM'", datetime(2024, 3, 4, 13, 5)),
        ("yyyy", "2024", date(2024, 1, 1)),
        (
            "\"yyyyMMdd'T'HH:mm:ss.SSSZ\"",
            "20240304T05:06:07.250+0100",
            datetime(2024, 3, 4, 4, 6, 7, 250000),
        ),
    ],
)
def test_arff_dates(arff, pattern, cell, value):
    first, omitted = arff(HEAD.replace("numeric", f"date {pattern}") + f"{cell},p\n{{}}\n").frame[
        "x"
    ]
    assert (first, omitted.timetuple()[:4]) == (value, (1970, 1, 1, 0))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "1,p\n% c\n2,P\n", "'P' in line 7, which is not one of its declared values"),
        (HEAD + "one,p\n", "'one' in line 5, which is not a number"),
        (HEAD + "1,p\n,p\n", "line 6 has 1 value, but 2"),
        (HEAD + "1,'p\n", "quote in line 5"),
        (HEAD + "{1 p, 0 1}\n", "Indices must rise"),
        (HEAD + "1,p,{-1}\n", "weight in line 5"),
        (HEAD.replace("{p,q}", "{p,p}"), "'p' twice"),
        (HEAD.replace(" y ", " x "), "'x' twice"),
        (HEAD.replace("numeric", "relational"), "relational attribute, which is not supported"),
        (HEAD.replace("numeric", "date ww"), "'ww' in the date pattern"),
        (HEAD.replace("@data", ""), "no @data"),
    ],
    ids=range(11),
)
def test_bad_arff_is_refused(arff, text, message):
    with pytest.raises(InputError, match=message):
        arff(text)


def test_another_target_and_other_types_may_be_asked_for(arff):
    table = arff(HEAD + "1,p\n?,q\n", target="x")
    assert (table.frame["x"].to_list(), table.features.columns) == (["1", None], ["y"])
    assert arff(HEAD + "1,p\n", types={"y": ["P"]}, infer=False).frame.row(0) == ("1", "P")


LABELS = st.lists(st.text("ab ,'\"%{}\\?é\n", max_size=4), min_size=2, max_size=3, unique=True)
ROWS = st.lists(st.tuples(st.none() | st.floats(-1e6, 1e6), st.integers(0, 1)), min_size=1)


@given(LABELS, ROWS, st.sampled_from(["{0},{1}", "{0}, {1}", "{0}\t{1} %c", "{{0 {0},1 {1}}}"]))
def test_random_arff_comes_back(tmp_path_factory, labels, rows, layout):
    quoted = ["'" + re.sub(r"['\\]", r"\\\g<0>", x).replace("\n", "\\n") + "'" for x in labels]
    lines = [layout.format("?" if x is None else x, quoted[code]) for x, code in rows]
    path = tmp_path_factory.getbasetemp() / "random.arff"
    path.write_bytes((HEAD.replace("p,q", ",".join(quoted)) + "\n".join(lines)).encode())
    table = read_table(path)
    assert table.frame.rows() == [(x, labels[code]) for x, code in rows]
    assert table.classes == tuple(labels)


WORDS = st.lists(st.from_regex(r"[ab][ab,.:|é]{0,3}", fullmatch=True), min_size=2, unique=True)


@given(WORDS, ROWS)
def test_random_c50_and_keel_come_back(tmp_path_factory, labels, rows):
    folder = tmp_path_factory.getbasetemp()
    for name, words in (("c50.data", labels), ("keel.dat", [x.replace(",", "_") for x in labels])):
        if name == "c50.data":
            head, spelt = "", [re.sub(r"[,.:|]", r"\\\g<0>", word) for word in words]
            (folder / "c50.names").write_bytes(f"{', '.join(spelt)}.\nx: continuous.".encode())
        else:
            head, spelt = HEAD.replace("p,q", ", ".join(words)), words
        lines = [f"{'?' if x is None else x}, {spelt[code]}\n" for x, code in rows]
        (folder / name).write_bytes((head + "".join(lines)).encode())
        assert read_table(folder / name).frame.rows() == [(x, words[code]) for x, code in rows]


@pytest.mark.parametrize(
    ("roles", "target", "features"),
    [
        ("", "c", ["a", "b"]),
        ("@outputs b\n", "b", ["a", "c"]),
        ("@inputs a, c\n", "b", ["a", "c"]),
        ("@inputs c\n@outputs b\n", "b", ["c"]),
    ],
)
def test_keel_roles(save, notes, roles, target, features):
    head = (
        "@relation r\n@attribute a real[0, 1]\n@attribute b {p q, r}\n@attribute c integer [1,5]\n"
    )
    table = read_table(save(f"{head}{roles}@data\n<NULL>, p q, 1\n0.5, r, 9\n", "a.dat"))
    assert (table.target, table.features.columns) == (target, features)
    assert table.frame["b"].to_list() == ["p q", "r"]
    assert "'c' leaves its declared range" in notes()


def test_c50_declarations(save, notes):
    names = save(
        "price: 100, 1000. | cut\nid: label.\nprice: continuous.\nday: date.\nat: time.\n"
        "size: [ordered] low,\n  very   high.\ncase weight: continuous.\ntown: discrete 9.\n"
        "skip: continuous.\ntwice := price * 2.\nattributes excluded: skip, twice.\n",
        "a.names",
    )
    save(
        "007, 100, 2024/03/04, 00:01:00, low, 1, St. Ives, 1.\n| note\n"
        "008, 100.5, ?, N/A, very  high, 3,\n N/A, 1\n009, ?, 2024-03-05, ?, N/A, ?, x\\,y, 1\n",
        "a.data",
    )
    table = read_table(names)
    assert table.classes == ("price <= 100", "100 < price <= 1000", "price > 1000")
    assert table.frame["price"].to_list() == [*table.classes[:2], None]
    assert table.features.rows() == [
        (date(2024, 3, 4), 60, "low", "St. Ives"),
        (None, None, "very high", "N/A"),
        (date(2024, 3, 5), None, "N/A", "x,y"),
    ]
    assert table.weights.tolist() == pytest.approx([0.5, 1.5, 1])
    assert table.labelled().weights.tolist() == pytest.approx([0.5, 1.5])
    assert "left out 1 of 3 rows" in notes()


def test_c50_formulas_are_refused_by_name(save):
    save("p, q.\na: continuous.\nb := a / 2.\n", "a.names")
    with pytest.raises(InputError, match="'b' by a formula"):
        read_table(save("1,p\n", "a.test"))


def test_a_names_file_of_prose_is_passed_over(save, notes):
    save("1. Title: Some Plants\n2. Sources: (a) Creator: a botanist\n", "a.names")
    assert read_table(save("1,2,p\n3,4,p\n", "a.data")).frame.shape == (2, 3)
    assert "not C5.0's" in notes()


REFUSED = {
    "SimpleTimeSeries.arff": "relational",
    "c50-hypothyroid.data": "formula",
    "uci-hypothyroid.data": "'y' in line 1, which is not one of its declared values.*format='csv'",
}


def test_real_files_give_what_their_own_tools_read(notes):
    folder = shared("data/formats")
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        if name in REFUSED:
            with pytest.raises(InputError, match=REFUSED[name]):
                read_table(folder / name)
        elif "matrix" in expected:
            classes = None if "classes" in expected else [*"edcba"[: len(expected["matrix"])]]
            costs = read_costs(folder / name, classes=classes)
            assert costs.values.tolist() == expected["matrix"], name
            assert list(costs.classes) == expected.get("classes", classes), name
        else:
            table = read_table(folder / name)
            assert table.frame.shape == (expected["rows"], expected["columns"]), name
            assert sum(table.frame.null_count().row(0)) == expected["missing_cells"], name
            weight = len(table.frame) if table.weights is None else table.weights.sum()
            assert weight == expected.get("weight_sum", weight), name
            if counts := expected["class_counts"]:
                labels = table.frame[table.target].to_list()
                assert {label: labels.count(label) for label in table.classes} == counts, name
    table = read_table(folder / "uci-hypothyroid.data", format="csv", target="column_1")
    assert table.frame.shape == (3163, 26)
    assert (table.frame["column_1"] == "hypothyroid").sum() == 151


def dates(arff, pattern, *cells):
    rows = "".join(f'"{cell}",p\n' for cell in cells)
    return arff(HEAD.replace("numeric", f'date "{pattern}"') + rows).frame["x"].to_list()


def test_c17_arff_places_two_digit_years(arff):
    births = dates(arff, "MM/dd/yy", "03/25/55", "11/14/62", "01/19/75", "09/22/88")
    assert [x.year for x in births] == [1955, 1962, 1975, 1988]
    mixed = dates(arff, "d.M.yy", "1.2.1905", "29.2.12", "1.2.1930")
    assert mixed == [date(1905, 2, 1), date(1912, 2, 29), date(1930, 2, 1)]


# Each as java.text.SimpleDateFormat reads it.
JAVA = [
    ("yyyy-MM-dd hh:mm", "2024-03-04 05:06", "2024-03-04 05:06"),
    ("yyyy-MM-dd hh:mm", "2024-03-04 12:06", "2024-03-04 00:06"),
    ("yyyy-MM-dd KK:mm a", "2024-03-04 00:06 PM", "2024-03-04 12:06"),
    ("yyyy-MM-dd kk:mm", "2024-03-04 24:06", "2024-03-04 00:06"),
    ("yyyy-MM-dd kk:mm", "2024-03-04 13:06", "2024-03-04 13:06"),
    ("yyyy-MM-dd HH:mm:ss.S", "2024-03-04 05:06:07.5", "2024-03-04 05:06:07.005"),
    ("yyyyMMddHHmmssSSS", "20240304050607250", "2024-03-04 05:06:07.250"),
    ("EEE MMM dd HH:mm:ss zzz yyyy", "Mon Mar 04 05:06:07 UTC 2024", "2024-03-04 05:06:07"),
    ("EEE MMM dd HH:mm:ss zzz yyyy", "Mon Mar 04 20:06:07 PST 2024", "2024-03-05 04:06:07"),
    ("d MMM yyyy H:mm z", "4 July 2024 5:06 CEST", "2024-07-04 03:06"),
    ("yyyy-DDD HH z", "2024-064 05 GMT-03:30", "2024-03-04 08:30"),
    ("yyyy-MM-dd'T'HH:mmXXX", "2024-03-04T05:06Z", "2024-03-04 05:06"),
    ("h 'o''clock' a (d.M.yyyy)", "5 o'clock PM (4.3.2024)", "2024-03-04 17:00"),
]


@pytest.mark.parametrize(("pattern", "cell", "moment"), JAVA)
def test_c26_javas_date_patterns(arff, pattern, cell, moment):
    assert dates(arff, pattern, cell) == [datetime.fromisoformat(moment)]


@pytest.mark.parametrize(
    ("pattern", "cell"),
    [("hh", "13"), ("kk", "00"), ("yyyy-MM-dd", "2023-02-29"), ("H z", "5 IST")],
)
def test_c26_what_is_no_one_moment_is_refused(arff, pattern, cell):
    with pytest.raises(InputError, match="line 5, which is not a date like"):
        dates(arff, pattern, cell)


@pytest.mark.parametrize(
    ("choice", "weights"),
    [
        ("Attributes excluded: case weight.", None),
        ("Attributes included: x.", None),
        ("attributes included: x, case weight.", [0.5, 1.5]),
    ],
)
def test_c26_an_excluded_case_weight_is_not_applied(save, choice, weights):
    save(f"p, q.\nx: continuous.\ncase weight: continuous.\n{choice}\n", "a.names")
    table = read_table(save("7,1,p\n8,3,q\n", "a.data"))
    assert table.features.columns == ["x"]
    assert table.weights is None if weights is None else table.weights == pytest.approx(weights)


def test_c26_thresholds_are_spelt_as_c50_spells_them(save):
    save("price: 2.50, 1000000.\nprice: continuous.\nx: continuous.\n", "a.names")
    table = read_table(save("2.5,1\n1000000,2\n1000001,3\n", "a.data"))
    classes = ["price <= 2.5", "2.5 < price <= 1e+06", "price > 1e+06"]
    assert table.frame["price"].to_list() == list(table.classes) == classes
    costs = read_costs(save("price <= 2.5, price > 1e+06: 9\n", "a.costs"))
    assert costs[classes[2], classes[0]] == 9


def test_c15_c50_keeps_the_order_of_ordered_values(save):
    save("p, q.\nsize: [ordered] low, mid, high.\nhue: red, blue.\n", "a.names")
    frame = read_table(save("high,red,p\nlow,blue,q\n", "a.data")).features
    assert frame.dtypes == [pl.Enum(["low", "mid", "high"]), pl.String]


@pytest.mark.parametrize("base", [10**17, 10**20])
@pytest.mark.parametrize("name", ["a.arff", "a.dat", "a.data"])
def test_c16_declared_integers_keep_every_digit(save, name, base):
    save("p, q.\nx: continuous.\n", "a.names")
    head = {"a.arff": HEAD, "a.dat": HEAD.replace("@data", "@outputs y\n@data"), "a.data": ""}
    path = save(f"{head[name]}{base},p\n{base + 1},q\n?,p\nNaN,p\n", name)
    assert read_table(path).frame["x"].to_list() == [base, base + 1, None, None]
    codes = read_table(path, types={"x": "category"}).frame["x"]
    assert codes.to_list()[:2] == [str(base), str(base + 1)]
