import bz2
import csv
import gzip
import io
import lzma
import sys
import zipfile

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from costhull import InputError, read_table
from costhull.data.formats import read_batches

CLEAN = 'size,town,y\n1.5,"Leeds, UK",good\n20.25,Zürich,bad\n,Zürich,good\n'
ROWS = [(1.5, "Leeds, UK", "good"), (20.25, "Zürich", "bad"), (None, "Zürich", "good")]
SEMICOLONS = "size;town;y\n1,5;Leeds, UK;good\n20,25;Zürich;bad\n;Zürich;good\n"


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return buffer.getvalue()


SAVED = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "bars": SEMICOLONS.replace(";", "|"),
    "sep line": "sep=;\n" + SEMICOLONS,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "ctrl-z": CLEAN + "\x1a",
    "mark before a quoted name": '\ufeff"size"' + CLEAN[4:],
    **{
        name: CLEAN.encode(name)
        for name in ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
    },
    "title": "Loans, spring 2024\n\n" + CLEAN,
    "padded title": "Loans,,\nMade:,today,\n,,\n" + CLEAN,
    "title with a comma over semicolons": "Loans, spring\n" + SEMICOLONS,
    "comments": "# one, two, three\n# four\n" + CLEAN + "# end\n",
    "footer": CLEAN + "\nSource: the bank\n",
    "empty rows": "\n" + CLEAN.replace("bad\n", "bad\n\n,,\n  \n") + "\n\n",
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "trailing delimiter in rows": CLEAN.replace("d\n", "d,\n"),
    "padding": ' size , town , y\n 1.5 , "Leeds, UK" , good\n20.25 ,Zürich ,bad\n , Zürich,good \n',
    "header again": CLEAN.replace("bad\n", "bad\n\ufeffsize,town,y\n"),
    "single quotes": "'size',town,'y'\n1.5,'Leeds, UK','good'\n20.25,Zürich,bad\n?,'Zürich',good\n",
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped({"a/t.csv": CLEAN, "__MACOSX/._t.csv": "x", "README": "x"}),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_clean_table(save, notes, way):
    frame = read_table(save(SAVED[way])).frame
    assert (frame.columns, frame.rows()) == (["size", "town", "y"], ROWS)
    noted = any(word in way for word in ("title", "comments", "footer", "again", "cp1252"))
    assert bool(notes()) == noted


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("word", ["é", "€5", "São Paulo’s", "é <meta charset=windows-1252>"])
def test_a_late_accent_is_read_rightly_wherever_a_chunk_ends(monkeypatch, notes, encoding, word):
    start = "n,town\n" + "1,Leeds\n" * 40_000 + "2,"
    for chunk in range(len(start) - 1, len(start) + 3):
        monkeypatch.setattr("costhull.data.cells._source.CHUNK_BYTES", chunk)
        pipe = io.BytesIO(f"{start}{word}\n".encode(encoding))
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(pipe))
        assert read_table("-").frame["town"][-1] == word


def test_c18_wekas_single_quotes_come_off(save):
    text = "age,'the note',y\n'20-29','it\\'s \\\"5\\%\\\", or so','good'\n'30-39',?,'?'\n?,x,bad\n"
    frame = read_table(save(text), target="y").frame
    assert frame.columns == ["age", "the note", "y"]
    assert frame.rows() == [
        ("20-29", 'it\'s "5%", or so', "good"),
        ("30-39", None, "?"),
        (None, "x", "bad"),
    ]


def test_c18_apostrophes_are_no_quotes(save):
    rows = [("'90s", "rockin'"), ("'s-Hertogenbosch", "O'Neil"), ("5'", "?")]
    path = save("a,b\n" + "".join(f"{a},{b}\n" for a, b in rows))
    assert read_table(path).frame.rows() == rows
    assert next(read_batches(path, types={})).frame.rows() == rows


def test_c18_a_model_that_learnt_labels_with_their_quotes_still_finds_them(save, notes):
    table = read_table(save("age,n\n'20-29',1\n"), types={"age": ["'20-29'", "'30-39'"]})
    assert table.frame["age"].to_list() == ["'20-29'"]


@pytest.mark.parametrize("way", ["whole", "quick", "batches"])
@pytest.mark.parametrize("land", ["NA", "ZA"])
def test_c19_rs_bare_na_beside_quoted_labels_is_missing(save, monkeypatch, way, land):
    path = save('"x","land","y"\n' + f'1.5,"{land}","good"\nNA,NA,NA\n2.5,"DE","bad"\n' * 9)
    if way == "batches":
        monkeypatch.setattr("costhull.data.cells._source.CHUNK_BYTES", 20)
        tables = list(read_batches(path, types={"x": "number", "land": "category"}, target="y"))
    else:
        monkeypatch.setattr(
            "costhull.data.formats._clean.MIN_BYTES", 0 if way == "quick" else 1 << 20
        )
        tables = [read_table(path, target="y")]
    rows = [row for table in tables for row in table.frame.rows()]
    assert rows == [(1.5, land, "good"), (None, None, None), (2.5, "DE", "bad")] * 9
    written = [row for table in tables for row in table.written().rows()]
    assert written[:2] == [("1.5", land, "good"), ("NA", "NA", "NA")]


@pytest.mark.parametrize("text", ['"x","y"\n1,NA\n2,Mild\n', 'x,y\n1,NA\n2,"Mild, dry"\n'])
def test_c19_na_is_a_label_where_labels_go_without_quotes(save, text):
    assert read_table(save(text), target="y").frame["y"][0] == "NA"


def test_c23_rows_that_start_like_comments_are_rows(save, notes):
    rows = "#A1,north,1\n#A2,south,2\n#A3,north,3\nA4,south,4\nA5,north,5\n"
    for text in (rows, "id,region,n\n" + rows, "#id,region,n\n" + rows):
        assert read_table(save(text)).frame[:, 2].to_list() == [1, 2, 3, 4, 5]


def test_standard_input_can_be_read_twice(monkeypatch):
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CLEAN.encode(), mtime=0)))
    )
    table = read_table("-")
    assert table.frame.rows() == ROWS
    assert table.written()["size"].to_list() == ["1.5", "20.25", None]


def test_a_table_without_a_header_keeps_its_first_row(save, notes):
    path = save(CLEAN.partition("\n")[2])
    assert read_table(path).frame.rows() == ROWS
    assert "column_1 to column_3" in notes()
    assert read_table(path, header=1).frame.columns == ["1.5", "Leeds, UK", "good"]


@pytest.mark.parametrize("header", ["0,1,2", "2019,2020,kind", "a,b,x"])
def test_names_that_look_like_data_are_still_a_header(save, header):
    frame = read_table(save(header + "\n" + "5,6.5,x\n7,8,z\n" * 3)).frame
    assert frame.columns == header.split(",")


def test_a_doubtful_header_asks(save):
    path = save("10,50,kind\n" + "5,6,x\n7,8,z\n" * 3)
    with pytest.raises(InputError, match="header=1 if it is the header, or header=0"):
        read_table(path)
    assert len(read_table(path, target="kind").frame) == 6
    assert len(read_table(path, header=0, types={"column_3": "category"}).frame) == 7


def test_repeated_and_absent_names_are_made_distinct(save, notes):
    table = read_table(save(",a,a,a_2,,y\n0,1,2,3,4,p\n1,5,6,7,8,q\n"))
    assert table.frame.columns == ["column_1", "a", "a_3", "a_2", "column_5", "y"]
    assert "column 3 repeats the name 'a'" in notes()


def test_a_sparse_first_row_is_no_title(save, notes):
    assert len(read_table(save("1,,,,p\n1,2,3,4,q\n1,2,3,4,p\n")).frame) == 3


@pytest.mark.parametrize("text", [",a,y\n0,1,p\n1,5,q\n", '"a" "y"\n"1" 1 "p"\n"2" 5 "q"\n'])
def test_the_row_numbers_of_pandas_and_r_are_no_feature(save, notes, monkeypatch, text):
    monkeypatch.setattr("costhull.data.formats._clean.MIN_BYTES", 0)
    table = read_table(save(text), target="y")
    assert table.features.columns == ["a"]
    assert table.frame["column_1"].dtype == pl.String
    assert "numbers the rows" in notes()


def test_names_that_polars_takes_for_patterns_are_plain_or_refused(save):
    with pytest.raises(InputError, match="Rename it"):
        read_table(save("^a.*$,b\n1,2\n"))
    table = read_table(save("^a.*,*,ab,y\n1,x,3,p\n2,z,4,\n"), target="y")
    with pytest.warns(UserWarning, match="left out 1 of 2 rows.*line 3"):
        table = table.labelled()
    assert table.features.rows() == [(1, "x", 3)]
    assert table.written().rows() == [("1", "x", "3", "p")]


def test_numpys_header_is_no_comment(save):
    assert read_table(save("# a,b\n1,2\n3,4\n")).frame.to_dict(as_series=False)["b"] == [2, 4]


def test_one_column_is_not_split(save):
    assert read_table(save("x\n1,5\n2,25\n"), types={"x": "number"}).frame["x"].sum() == 3.75


def test_stray_quotes_stay_in_their_cells(save):
    frame = read_table(save('a,y\n5" pipe,p\n"Big" Joe,q\n7" pipe,p\n"x \\"y\\"",q\n')).frame
    assert frame["a"].to_list() == ['5" pipe', '"Big" Joe', '7" pipe', 'x "y"']


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b,y\n1,2,p\n3,q\n4,5,p\n", "line 3 has 2 cells, but the table has 3"),
        ('a,b,y\n1,"two\nlines",p\n3,4,5,q\n', "line 4 has 4 cells"),
        ("a,b,y\n1,2,p\n3", "line 3 has 1 cell,"),
        ('a,y\n1,"p\n2,q\n', "quote that opens in line 2"),
        ('a,y\n1,"p\n2,q\n3,"p\n4,q\n', "quote that opens in line 2"),
        ('a,"y\n1,p\n2,q\n', "quote that opens in line 1"),
        ("a,y\n1,é\n".encode() + b"2,\xe9\n", "not all utf-8.*encoding="),
        (b"a,y\n1,p\n2,q\0\n", "NUL"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "gzip file is damaged"),
        (zipped({"a.csv": CLEAN, "b.csv": CLEAN}), "'a.csv', 'b.csv', and not one table"),
        (b"%PDF-1.7", "a PDF"),
        ("<!DOCTYPE html><html>", "web page"),
        (b"PAR1\x15\x04 and no more", "damaged Parquet"),
    ],
)
def test_damage_is_refused_with_its_place(save, content, message):
    with pytest.raises(InputError, match=f"table.csv: .*{message}"):
        read_table(save(content))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "z"}, "no column 'z' for target=.*'size', 'town', 'y'"),
        ({"types": {"z": "ignored"}}, "no column 'z'"),
        ({"types": {"y": "text"}}, "type of 'y' is 'text'"),
        ({"encoding": "hex"}, "^encoding is"),
        ({"delimiter": "ab"}, "^delimiter is"),
        ({"header": 9}, ": header is 9"),
        ({"sheet": "a"}, "no workbook"),
        ({"format": "xml"}, "^format is"),
    ],
)
def test_wrong_options_are_named(save, options, message):
    with pytest.raises(InputError, match=message):
        read_table(save(CLEAN), **options)


def test_absent_files_and_folders_are_refused(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="is a folder"):
        read_table(tmp_path)


CELLS = st.text("ab ,;\t|\"'\né", max_size=5).map(lambda text: f"x{text}x")


@given(
    st.lists(st.tuples(st.integers(-99, 99), CELLS, st.none() | CELLS), min_size=1, max_size=30),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from([97, 1 << 20]),
)
def test_random_tables_come_back_in_blocks_of_any_size(
    tmp_path_factory, rows, delimiter, quoting, end, encoding, chunk
):
    path = tmp_path_factory.getbasetemp() / "random.csv"
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter=delimiter, quoting=quoting, lineterminator=end)
        writer.writerows([("n", "a", "b"), *rows])
    types = {"n": "number", "a": "category", "b": "category"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("costhull.data.cells._source.CHUNK_BYTES", chunk)
        batches = list(read_batches(path, types=types, exact_labels=True))
    assert [row for batch in batches for row in batch.frame.rows()] == rows
    lines = [line for batch in batches for line in batch.lines]
    heights = [1 + sum(str(cell).count("\n") for cell in row) for row in rows]
    assert lines == [2 + sum(heights[:at]) for at in range(len(rows))]


@pytest.mark.parametrize(
    "late",
    [
        "7,1.5,x,p",
        "007,1.5,x,p",
        "2.5,NA,x,",
        "1" * 19 + ",1,x,p",
        '7,1,"a,\nb",',
        "",
        ",,,",
        '7,1,5" x,p\n7,1,6" x,p',
        "n,x,k,y",
        "7,1,x",
        '7,1,"x,x"',
        "7,oops,x,p",
        "7,inf,x,p",
    ],
)
def test_the_quick_way_agrees_with_the_careful_one(save, monkeypatch, notes, late):
    path = save("Title\nn,x,k,y\n" + "10,0.25,a,p\n20,3.5,b,q\n" * 150 + late + "\n1,2,a,p\n\n")

    def outcome():
        try:
            table = read_table(path, target="y")
        except InputError as error:
            return str(error).partition(" in line")[2] or str(error)
        return table.frame.schema, table.frame.rows(), [*table.lines], table.written().rows()

    careful = outcome()
    monkeypatch.setattr("costhull.data.formats._clean.MIN_BYTES", 0)
    monkeypatch.setattr("costhull.data.formats._clean._SAMPLE_BYTES", 100)
    monkeypatch.setattr("costhull.data.formats._clean._CENSUS_BYTES", 1000)
    if late == "7,1.5,x,p":
        with monkeypatch.context() as patch:
            patch.setattr("costhull.data.formats._read.read_cells", None)
            assert len(read_table(path).frame) == 302
    assert outcome() == careful


def test_batches_remember_the_decimal_mark_and_give_true_lines(save, monkeypatch):
    monkeypatch.setattr("costhull.data.cells._source.CHUNK_BYTES", 40)
    text = "x;note\n2,5;007\n" + "1,234;n/a\n" * 20
    batches = list(read_batches(save(text), types={"x": "number"}))
    assert len(batches) > 3
    expected = pl.DataFrame({"x": [2.5] + [1.234] * 20, "note": ["007"] + ["n/a"] * 20})
    assert_frame_equal(pl.concat(batch.frame for batch in batches), expected)
    with pytest.raises(InputError, match="'oops' in line 23"):
        list(read_batches(save(text + "oops;\n"), types={"x": "number"}))
    with pytest.raises(InputError, match=r"'0\.5' in line 23, but the decimal mark"):
        list(read_batches(save(text + "0.5;\n" * 30), types={"x": "number"}))


def test_a_header_above_an_index_and_one_column(tmp_path):
    (path := tmp_path / "p.csv").write_text(",p_bad\n0,0.1\n1,0.7\n2,0.3\n")
    assert read_table(path).frame["p_bad"].to_list() == [0.1, 0.7, 0.3]


def test_the_first_cell_in_another_unit_is_named(tmp_path):
    (path := tmp_path / "p.csv").write_text("rate,y\n5%,a\n0,b\n7%,a\n0.2,b\n")
    with pytest.raises(InputError, match=r"'0\.2' in line 5"):
        read_table(path)


def test_a_zone_cannot_carry_a_date_past_the_last_year(tmp_path):
    (path := tmp_path / "p.csv").write_text(
        "at,y\n2020-01-01 10:00+01:00,a\n9999-12-31 23:59-05:00,b"
    )
    with pytest.raises(InputError, match="line 3, which is not a date"):
        read_table(path, types={"at": "datetime"})


def test_a_last_row_of_totals_is_no_row(save, notes):
    rows = "firm;amount;y\nAral;1,5;a\nEsso;1.200,5;b\n"
    table = read_table(save(rows + "Total;1.202;\n"))
    assert table.frame["amount"].to_list() == [1.5, 1200.5]
    assert table.written()["firm"].to_list() == ["Aral", "Esso"]
    assert "passed over the totals in line 4" in notes()
    assert len(read_table(save(rows + "Total;1.202;\n"), infer=False).frame) == 3
    for last in (
        "Total;7;\n",
        "Total;1.203;\n",
        "Total;1.202;3\n",
        "Total;1.202;b\n",
        "Total;1;a\nTotal;1.203;\n",
    ):
        assert read_table(save(rows + last)).frame["firm"][-1] == "Total"


@pytest.mark.parametrize(("last", "n_rows"), [("260,55", 2), ("1600,20", 3), ("260,20", 3)])
def test_totals_are_the_sums_of_every_column(save, notes, last, n_rows):
    assert len(read_table(save(f"a,b,city\n160,5,Ulm\n100,50,Ulm\n{last},Total\n")).frame) == n_rows
