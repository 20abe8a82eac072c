import io
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oracle.io.tables import LARGEST_FILE, MOST_ROWS, read_pasted, read_table, sheet_names


def read(text, **choices):
    return read_table(text.encode(), "data.csv", **choices)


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
        ("y\n12\n1,234\n", r"Row 3.*'1,234' could be 1234 or 1.234"),
        ("x;y\n1;12\n2;1.234\n", r"Row 3.*'1.234' could be 1.234 or 1234"),
        ("1,5\n2,5\n", r"Row 1: '1,5' could be one number or several"),
        ("x,y\n1,12\n2,1,234\n3,4\n", r"Row 3 has 3 cells"),
        ("x;y\n1;1.5\n2;2,5\n", r"Row 3.*'2,5'.*'1.5' in row 2"),
        ("y\n1\n\n2\nfive\n4\n", r"Row 5.*'five' is not a number"),
        ("y\n-\n1\n2\n", r"Row 2.*'-'.*NA if it is missing"),
        ("y\n1\n#DIV/0!\n2\n", r"Row 3.*'#DIV/0!'"),
        ("x y z\nA 3 10\n  4 11\nC 5 12\n", "Row 3 has 2 cells"),
        ("x y z\n  3 10\n  4 11\n7 5 12\n", "Row 2 has 2 cells"),
        ("  3 10\n2 4 11\n3 5 12\n", "Row 1 has 2 cells"),
        ("y\n1 # seen\n2\n", "Row 2.*'1 # seen'"),
        ("g,y,h\nP,,a\nQ,absent,a\nR,3,b\nS,5,b\n", "Row 3.*'absent'"),
        ("x,y,z\n1,2\n3,4\n", "Row 2: '1,2' could be"),
        ("y\n<5\n1\n2\n", r"Row 2.*'<5'"),
        ("y\nabout 5\n1\n2\n", r"Row 2.*'about 5'"),
        ("x,y\nms,g\n1,2\n3,4\n", r"Row 2.*'g'"),
        ("y\n1\ninf\n", r"Row 3.*'inf'"),
        ("y\n1\n1e999\n", r"Row 3.*too large"),
        ("y\n1\n1_0\n", r"Row 3.*'1_0'"),
        ("y\n3\n4\n5\n3\n4\n19\n", r"Row 7.*'19' is the sum"),
        ("g,y\na,1\nSubtotal,1\nb,2\n", r"Row 3, 'Subtotal 1'"),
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
    table = read("Survey\ng,y\na,1\nb,\nc,2\nd,5\nTotal,8\n")
    assert table.observations("y").rows.tolist() == [3, 5, 6]
    said, title, total, empty = table.notes("y")
    assert "row 1" in title and "row 7" in total and "row 4" in empty
    assert said == "Read 3 rows (3 to 6), separated by commas, under the header in row 2."
    assert read("x,y\n1,2\n3,4\n").notes("x", "y", None)[1:] == []
    assert read("1\n\n2\n").notes() == ["Read 2 rows (1 to 3), as one column, with no header."]
    assert table.head(2) == {"row": [3, 4], "g": ["a", "b"], "y": ["1", ""]}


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


def test_infinities_are_numbers_only_where_nothing_was_observed():
    assert read("y\n1\nInf\n-inf\n").floats("y", observed=False).tolist() == [1, np.inf, -np.inf]


def test_counts():
    values, counts, rows = read("y,n\n0,3\n1,0\n2,5\n").observations("y", "n")
    assert (values.tolist(), counts.tolist(), rows.tolist()) == ([0, 2], [3, 5], [2, 4])
    for cell, message in [("1.5", "not a frequency"), ("-1", "not a frequency"), ("", "nothing beside it")]:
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
    assert "sheet 'Sheet1'" in table.notes()[0]


@pytest.mark.slow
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
        ("y\n1".encode("utf-16-le"), "a.csv", "not text in UTF-8"),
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
    assert table.floats("y", observed=False).tolist() == values


@given(st.text('0123456789,.;-e \t\n"xNA#[]', max_size=40))
def test_any_text_gives_finite_numbers_or_a_message(text):
    for reader in (read, read_pasted):
        try:
            table = reader(text)
            columns = [table.observations(name).values for name in table.numeric_columns]
        except ValueError as error:
            assert str(error).endswith((".", "?"))
        else:
            assert all(np.isfinite(values).all() for values in columns)


@pytest.mark.parametrize(
    ("lines", "column", "values", "note"),
    [
        ("day,count / 1,3 / # 2,900 / 3,4 / 4,2", "count", [3, 4, 2], "row 3, marked by #"),
        ('day,count / 1,3 / #2,"900 / 3,4', "count", [3, 4], "row 3, marked by #"),
        ("# Gauge 7, read 2 times a day / day,count / 1,3 / 2,4", "count", [3, 4], "header in row 2"),
        ("day,count / 1,3 / 2,NA / 3,4", "count", [3, 4], "row 3, with no value in 'count'"),
        ("y / #N/A / 3 / NaN / 4", None, [3, 4], "rows 2, 4, with no value"),
        ("rank,count / #1,5 / #2,7", None, [5, 7], "Read 2 rows"),
        ("#,count / 1,5 / 2,7", "count", [5, 7], "header in row 1"),
        ("# x,y / 1,5 / 2,7", "y", [5, 7], "header in row 1"),
        ("# 0,900 / 1;5 / 2;7", "column 2", [5, 7], "no header"),
        ("dept;admit / 1;A;12 / 2;B;7 / 3;C;9", None, [12, 7, 9], "header in row 1"),
        ("dept;admit / a;A;1,5 / b;B;7,5", None, [1.5, 7.5], "header in row 1"),
        ('"dept" "admit" / "1" "A b" 12 / "2" "B" NA / "3" "C" 9', None, [12, 9], "header in row 1"),
        ('"x" / "1" 500 / "2" 300', None, [500, 300], "header in row 1"),
        ('"","x" / "1",5 / "2",3', None, [5, 3], "commas"),
        ('"","x" / "1","no" / "2","yes"', "column 1", [1, 2], "header in row 1"),
        ("n,team / ,red / 3,blue / 5,red", None, [3, 5], "header in row 1"),
        ("x,y / 1,2, / 2,5,", "y", [2, 5], "commas"),
        ("Sales / site,2023,2024 / A,2,1 / B,6,3", "2024", [1, 3], "header in row 2"),
        ("Site:,Ulm / Year:,2024 / g,n / a,1 / b,3", None, [1, 3], "rows 1, 2, above"),
        ("A,2 / B,6 / C,9", None, [2, 6, 9], "no header"),
        ("A,2024 / B,1990 / C,2003", None, [2024, 1990, 2003], "no header"),
        ("x,source / 1,Smith; 1990 / 4,Jones; 1995 / 7,Lee; 2003", None, [1, 4, 7], "commas"),
        ('x,source / 1,"a; b" / 4,"c; d"', None, [1, 4], "commas"),
        ("x,source / 1,a|2 / 4,b|3", None, [1, 4], "commas"),
        ("Trial 3, May / By A, B / x;y / 1;2,5 / 2;3,5", "y", [2.5, 3.5], "semicolons"),
        ("mass, kg;height, m / 1,5;2,5 / 3,5;4,5", "mass, kg", [1.5, 3.5], "semicolons"),
        ("when,n / 2024-01-01 10:00,3 / 2024-01-02 11:00,4", None, [3, 4], "commas"),
        ("name,team,score / P,red, / Q,blue,3 / R,red,5", None, [3, 5], "row 2, with no value"),
        (",0 / 0,5 / 1,3 / 2,7", None, [5, 3, 7], "header in row 1"),
        ("0 / 0.5 / 1 / 1.25", None, [0, 0.5, 1, 1.25], "no header"),
        ("name,n / Ann,3 / Max,7 / Total,10", None, [3, 7], "row 4, below"),
        ("day,n / 1,3 / 2,7 / Max,7", "n", [3, 7], "row 4, below"),
    ],
)
@pytest.mark.parametrize("reader", [read, read_pasted])
def test_a_table_is_read_rightly_and_says_how(reader, lines, column, values, note):
    table = reader(lines.replace(" / ", "\n"))
    (column,) = [column] if column else table.numeric_columns
    assert table.observations(column).values.tolist() == values
    assert note in " ".join(table.notes(column))


@pytest.mark.parametrize(
    ("text", "choices", "column", "values"),
    [
        ("0\n5\n3\n", {"header": True}, "0", [5, 3]),
        ("0\n0.5\n", {"header": False}, "column 1", [0, 0.5]),
        ("# y\n1\n", {"header": False}, "column 1", [1]),
        ("Title\nsite,1\nA,2\n", {"header": True}, "1", [2]),
        ("1,5\n2,5\n", {"separator": "comma"}, "column 1", [1, 2]),
        ("1,5\n2,5\n", {"separator": "none"}, "column 1", [1.5, 2.5]),
    ],
)
def test_the_user_overrules(text, choices, column, values):
    table = read(text, **choices)
    assert table.observations(column).values.tolist() == values


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["Größe", "€", "±µ² “x”"])
def test_encodings(encoding, name):
    table = read_table(f"{name};n\r\n1\xa0200,5;2\r\n".encode(encoding), "a.csv")
    assert table.observations(name).values.tolist() == [1200.5]


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("columns", [["y"], ["y", "x"], [0], [0, 1]])
@pytest.mark.parametrize("style", [{}, {"sep": ";", "decimal": ","}, {"sep": "\t", "na_rep": "NA"}, None])
def test_as_pandas_saves_it(index, columns, style):
    frame = pd.DataFrame(
        np.array([[0.5, 3.5], [np.nan, 2], [1, 1], [2.25, 7]])[:, : len(columns)], None, columns
    )
    file = io.BytesIO()
    frame.to_csv(file, index=index, **style) if style is not None else frame.to_excel(file, index=index)
    stated = (
        {"header": True} if style is None and not index and columns[0] == 0 else {}
    )  # a workbook has no 1.0
    table = read_table(file.getvalue(), "a.xlsx" if style is None else "a.csv", **stated)
    assert table.numeric_columns == tuple(map(str, columns))
    assert table.observations(str(columns[0])).values.tolist() == [0.5, 1, 2.25]


def test_sheets_and_formulas():
    content = workbook([["y"], [1], [2], ["=1+2"], [9]], [["y"], [4], [5]])
    assert sheet_names(content, "a.xlsx") == ["Sheet", "Sheet1"] and sheet_names(b"", "a.csv") == []
    assert read_table(content, "a.xlsx", sheet="Sheet1").observations("y").values.tolist() == [4, 5]
    with pytest.raises(ValueError, match=r"Row 4.*never computed"):
        read_table(content, "a.xlsx", sheet="Sheet").observations("y")
    with pytest.raises(ValueError, match="The sheets are 'Sheet', 'Sheet1'"):
        read_table(content, "a.xlsx", sheet="Data")
    for stored, values in [
        (b'"A4"><f>1+2</f><v>3</v>', [1, 2, 3, 9]),
        (b'"A4" t="str"><f>""</f><v/>', [1, 2, 9]),
    ]:
        with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
            for name in old.namelist():
                new.writestr(name, re.sub(rb'"A4"><f>.*?(?=</c>)', stored, old.read(name)))
        table = read_table(file.getvalue(), "a.xlsx", sheet="Sheet")
        assert table.observations("y").values.tolist() == values


def test_rows_with_a_missing_value_are_left_out_of_every_column():
    table = read("x,y,z\n1,NA,3\n,5,6\n7,8,\n")
    values, rows = table.numbers("x", "y")
    assert (values.tolist(), rows.tolist()) == ([[7, 8]], [4])
    assert table.notes("x", "y")[0].startswith("Read 1 row ")
