import io
import zipfile

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oracle.io.tables import LARGEST_FILE, MOST_ROWS, read_pasted, read_table


def read(text):
    return read_table(text.encode(), "data.csv")


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("x,y\n1,2.5\n2,-3\n7,1200.25\n", [2, 3, 4]),
        ("\ufeffx,y\r\n1,2.5\r\n2,-3\r\n7,1200.25", [2, 3, 4]),
        ("x,y\r1,2.5\r2,-3\r7,1200.25\r", [2, 3, 4]),
        ("x;y\n1;2,5\n2;−3\n7;1.200,25\n", [2, 3, 4]),
        ("sep=;\nx;y\n1;2,5\n2;-3\n7;1\xa0200,25\n", [3, 4, 5]),
        ('x,y\n1,"2,5"\n2,-3\n7,"1200,25"\n', [2, 3, 4]),
        ('x, y\n1, 2.5\n2, -3\n7, "1,200.25"\n', [2, 3, 4]),
        ("x\ty\n1\t2,5\n2\t-3\n7\t1200,25\n", [2, 3, 4]),
        ("# x y\n 1   2.5\n 2  -3\n 7 1.20025e3\n", [2, 3, 4]),
        ("Trial 3, May 2024\n\nx;y\n1;2,5\n;\n2;-3\n\n7;1200,25\n\n", [4, 6, 8]),
        ("My data,\nx,y\n1,2.5\n2,-3\n7,1200.25\n", [3, 4, 5]),
        ("Year,2024\n\nx,y\n1,2.5\n2,-3\n7,1200.25\n", [4, 5, 6]),
        (",x,y\n0,1,2.5\n1,2,-3\n2,7,1200.25\n", [2, 3, 4]),
        ("x,y\n1,2.5\n2,-3\n7,1200.25\nTotal,1199.75\n\nSource: a survey\n", [2, 3, 4]),
        ('x,y,remark\n1,2.5,"two\nlines"\n2,-3\n7,1200.25,\n', [2, 4, 5]),
    ],
)
def test_every_spelling_gives_the_clean_result(text, rows):
    x, y, found = read(text).pairs("x", "y")
    assert (x.tolist(), y.tolist(), found.tolist()) == ([1, 2, 7], [2.5, -3, 1200.25], rows)


@pytest.mark.parametrize(
    ("text", "name", "values"),
    [
        ("1.5\n2\n3.25\n", "column 1", [1.5, 2, 3.25]),
        ("y\n1,5\n2,5\n3,25\n", "y", [1.5, 2.5, 3.25]),
        ("1,5\n2\n3,25\n", "column 1", [1.5, 2, 3.25]),
        ("Speed of light\ny\n1,234\n2,5\n", "y", [1.234, 2.5]),
        ("y\n1,234,567\n2,500\n", "y", [1234567, 2500]),
        ("wait in days\n1 500\n20\n2 500\n", "wait in days", [1500, 20, 2500]),
        ("y\n1.234\n2.345\n", "y", [1.234, 2.345]),
        ("y\n１．５\n２\n", "y", [1.5, 2]),
        ("```\ny\n1\n2\n```", "y", [1, 2]),
        ("y\nTRUE\nFALSE\n", "y", [1, 0]),
    ],
)
def test_one_column(text, name, values):
    table = read(text)
    assert table.columns == table.numeric_columns == (name,)
    assert table.observations(name).values.tolist() == values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y\n12\n1,234\n", r"Row 3.*'1,234' could be 1234 or the decimal 1.234"),
        ("x;y\n1;12\n2;1.234\n", r"Row 3.*'1.234' could be 1234"),
        ("1,5\n2,5\n", r"Row 1: '1,5' could be one number or several"),
        ("x,y\n1,12\n2,1,234\n3,4\n", r"Row 3 has 3 cells"),
        ("x;y\n1;1.5\n2;2,5\n", r"Row 3.*'2,5'.*'1.5' in row 2"),
        ("y\n1\n\n2\nfive\n4\n", r"Row 5.*'five' is not a number"),
        ("y\nNA\n1\n2\n", r"Row 2.*'NA'.*empty the cell"),
        ("y\n<5\n1\n2\n", r"Row 2.*'<5'"),
        ("y\nabout 5\n1\n2\n", r"Row 2.*'about 5'"),
        ("x,y\nms,g\n1,2\n3,4\n", r"Row 2.*'g'"),
        ("y\n1\ninf\n", r"Row 3.*'inf'"),
        ("y\n1\n1e999\n", r"Row 3.*too large"),
        ("y\n1\n1_0\n", r"Row 3.*'1_0'"),
        ("y\n3\n4\n5\n3\n4\n19\n", r"Row 7.*'19' is the sum"),
        ("g,y\na,1\nSubtotal,1\nb,2\n", r"Row 3: 'Subtotal'"),
        ('y,z\n1,"a\n2,b\n3,c\n', r"Row 2.*quotation mark"),
        ("y\n", "no values below the header"),
        ("\n\n", "nothing to read"),
        ("a,b\n1,2\n", "no column 'y'. The columns are 'a', 'b'"),
    ],
)
def test_doubt_is_refused_with_its_place(text, message):
    with pytest.raises(ValueError, match=message):
        read(text).observations("y")


def test_what_is_left_out_or_assumed_is_said():
    table = read("Survey\ng,y\na,1\nb,\nc,2\nd,3\nTotal,6\n")
    assert table.observations("y").rows.tolist() == [3, 5, 6]
    title, total, empty, chance = table.notes("y")
    assert "row 1" in title and "row 7" in total and "row 4" in empty and "Row 6" in chance
    assert read("x,y\n1,2\n3,4\n").notes("x", "y", None) == []


def test_a_label_that_is_also_a_statistic_stays():
    assert read("rating,y\naverage,1\ngood,5\naverage,2\n").observations("y").values.tolist() == [1, 5, 2]


def test_names_stay_text_and_distinct():
    table = read("=a.b[0],<b>y</b>,<b>y</b>,label\n1,2,3,cat\n")
    assert table.columns == ("=a.b[0]", "<b>y</b>", "<b>y</b> (column 3)", "label")
    assert table.numeric_columns == table.columns[:3]
    assert read("label\ncat\nsea lion\n").cells("label") == ["cat", "sea lion"]


def test_a_column_with_units_is_offered_so_that_it_can_be_refused():
    assert read("y\n1 kg\n2 kg\n").numeric_columns == ("y",)
    assert read("day,y\n2024-01-02,1\n").numeric_columns == ("y",)


def test_counts():
    values, counts, rows = read("y,n\n0,3\n1,0\n2,5\n").observations("y", "n")
    assert (values.tolist(), counts.tolist(), rows.tolist()) == ([0, 2], [3, 5], [2, 4])
    for cell, message in [("1.5", "not a count"), ("-1", "not a count"), ("", "nothing beside it")]:
        with pytest.raises(ValueError, match=f"Row 3.*{message}"):
            read(f"y;n\n0;3\n1;{cell}\n2;7\n").observations("y", "n")


@pytest.mark.parametrize(
    "text",
    [
        "1.5 2 30",
        "1.5, 2, 30",
        "1.5,2,30",
        "1,5; 2; 30",
        "1,5 2 30",
        "1,5\n2\n30\n",
        "1.5\t2\t30",
        "[1.5, 2,\n 30]",
        "array([ 1.5,  2. , 30. ])",
        "c(1.5,2,30)",
        "1.5 2\n30",
        "1.5,\n2,\n30,",
        "y\n1.5\n2\n30",
    ],
)
def test_pasted_numbers(text):
    table = read_pasted(text)
    assert [table.observations(name).values.tolist() for name in table.columns] == [[1.5, 2, 30]]


def test_pasted_table():
    assert read_pasted("0\t3\n1\t24\n").observations("column 1", "column 2").counts.tolist() == [3, 24]


@pytest.mark.parametrize("text", ["1,5", "1,200, 950", "1,200 950", "1,5\n2,5"])
def test_pasted_doubt(text):
    with pytest.raises(ValueError, match=r"Row 1.*could be"):
        read_pasted(text).observations("value")


def test_workbook():
    rows = [["Title"], [], [None, "x", "y"], [None, 1, 1.234], [], [None, 2, "7"], [None, "Total", 8.234]]
    table = read_table(workbook([["Read me"]], rows), "Data.XLSX")
    values, _, numbers = table.observations("y")
    assert (table.columns, values.tolist(), numbers.tolist()) == (("x", "y"), [1.234, 7], [4, 6])
    assert "2 sheets" in table.notes()[0]


def test_limits():
    assert len(read("y\n" + "1\n" * MOST_ROWS).rows) == MOST_ROWS
    with pytest.raises(ValueError, match="200,000 rows"):
        read("y\n" + "1\n" * (MOST_ROWS + 1))
    with pytest.raises(ValueError, match="200,000 values"):
        read_pasted("1 " * (MOST_ROWS + 1))
    with pytest.raises(ValueError, match="1,000 columns"):
        read("1;" * 2000)
    with pytest.raises(ValueError, match="10 MB"):
        read_table(bytes(LARGEST_FILE + 1), "data.csv")
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", bytes(41_000_000))
    with pytest.raises(ValueError, match="unpacks to 41 MB"):
        read_table(file.getvalue(), "data.xlsx")


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("y\n1\nµ".encode("cp1252"), "a.csv", "Row 3 .* not UTF-8"),
        ("y\n1".encode("utf-16-le"), "a.csv", "not UTF-8"),
        (b"y\n1", "a.xlsx", "damaged"),
        (b"", "a.xls", "CSV or xlsx"),
    ],
)
def test_other_files(content, name, message):
    with pytest.raises(ValueError, match=message):
        read_table(content, name)


@given(
    st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=5),
    st.sampled_from([(",", "."), (";", ","), ("\t", ","), ("\t", "."), (" ", ".")]),
    st.sampled_from(["", "Results\n", "Results\n\n"]),
)
def test_written_numbers_are_read_back(values, style, title):
    separator, mark = style
    lines = [f"0{mark}5{separator}{repr(value).replace('.', mark)}" for value in values]
    table = read(title + "\n".join([f"x{separator}y", *lines]))
    assert table.observations("y").values.tolist() == values


@given(st.text('0123456789,.;-e \t\n"xNA#[]', max_size=40))
def test_any_text_gives_finite_numbers_or_a_message(text):
    for reader in (read, read_pasted):
        try:
            table = reader(text)
            columns = [table.observations(name).values for name in table.numeric_columns]
        except ValueError as error:
            assert str(error).endswith(".")
        else:
            assert all(np.isfinite(values).all() for values in columns)
