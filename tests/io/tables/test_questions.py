"""A reading is used only if the table or the user determines it."""

import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest

from oracle.cli import main
from oracle.io.tables import read_pasted, read_table
from oracle.messages import Question

MEASURED = "id,x / 1,101.2 / 2,99.1 / 3,100.4 / 4,99.7"
X = [101.2, 99.1, 100.4, 99.7]
NAMED = "corps,x / Guards,3 / First,4 / Second,5 / Third,2"
R_TABLE = '"dept";"x";"reject"{0} / "1";"A";512;313{1} / "2";"A";89;19{1} / "3";"B";353;207{1}'


def values(lines, reader=lambda text, **stated: read_table(text.encode(), "a.csv", **stated), **stated):
    """The column x, or else the last."""
    table = reader(lines.replace(" / ", "\n"), **stated)
    return table.observations("x" if "x" in table.columns else table.columns[-1]).values.tolist()


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (f"{MEASURED} / , / Mean,100.1 / Std dev,0.906", X),
        (f"{MEASURED} / Keskiarvo,100.1 / Hajonta,0.906 / Source: a gauge", X),
        (f"{MEASURED} / Yhteensä,400.4", X),
        (f"{NAMED} / Total deaths,14", [3, 4, 5, 2]),
        (f"{NAMED} / All,14", [3, 4, 5, 2]),
        (f"{NAMED} / Mean,3.5 / SD,1.29 / Max,5", [3, 4, 5, 2]),
        (f"{NAMED} / all,9", [3, 4, 5, 2, 9]),
        (f"{NAMED} / Max,4", [3, 4, 5, 2, 4]),
        (f"{NAMED} /  / Fourth,8", [3, 4, 5, 2, 8]),
        ("year,x / 2019,3 / 2020,4 / 2021,7", [3, 4, 7]),
        ("x / 1 / 2 / 3", [1, 2, 3]),
        ("method,x / mode,3 / mode,9 / mean,5 / mean,2", [3, 9, 5, 2]),
        ('site,x / North,3 / "#2 East",8 / South,4', [3, 8, 4]),
        ("site,x / North,3 / # checked twice, by hand / South,4", [3, 4]),
        ("0 / 0.5 / 2.0", [0.5, 2]),
        ("0 / 0.5488135039273248 / 0.25", [0.5488135039273248, 0.25]),
        ("2019 / 2021 / 1998", [2019, 2021, 1998]),
        ("x / 9.812 / 9.807", [9.812, 9.807]),
        ("x / 1.200 / 950 / 2.5", [1.2, 950, 2.5]),
        ("x;y / 1.200;0,5 / 950;1", [1200, 950]),
        (R_TABLE.format(";", ";"), [512, 89, 353]),
        (R_TABLE.format("", ";"), [512, 89, 353]),
        (R_TABLE.format(";;", ";;"), [512, 89, 353]),
    ],
)
def test_what_is_determined_is_read(lines, expected):
    assert values(lines) == expected


@pytest.mark.parametrize(
    ("lines", "first", "second"),
    [
        ("x / 3 / 4 / 5 / 2 / 14", [3, 4, 5, 2], [3, 4, 5, 2, 14]),
        (f"{MEASURED} / ,400.4", X, [*X, 400.4]),
        ("x / 101.2 / 99.1 / 100.4 / 99.7 / 100.1 / 0.906", X, [*X, 100.1, 0.906]),
        (f"{MEASURED} / Calibration,1.02", X, [*X, 1.02]),
        (f"{NAMED} / Yhteensä,14", [3, 4, 5, 2], [3, 4, 5, 2, 14]),
        (f"{NAMED} /  / Hajonta,1.29", [3, 4, 5, 2], [3, 4, 5, 2, 1.29]),
        (f"{NAMED} / Total Recall,8", [3, 4, 5, 2], [3, 4, 5, 2, 8]),
        (f"{NAMED} / Max,5", [3, 4, 5, 2], [3, 4, 5, 2, 5]),
        ("land,x / World,12 / A,3 / B,4 / C,5", [3, 4, 5], [12, 3, 4, 5]),
        ("g,x / a,3 / b,4 / North,7 / c,5 / d,1 / South,6 / Both,13", [3, 4, 5, 1], [3, 4, 7, 5, 1, 6, 13]),
        ("0 / 5 / 3", [5, 3], [0, 5, 3]),
        ("0 / 0.5 / 0.25", [0.5, 0.25], [0, 0.5, 0.25]),
        ("2019 / 5 / 3", [5, 3], [2019, 5, 3]),
        ("site,2024 / A,2 / B,6", [2, 6], [2024, 2, 6]),
        ("x / 1.200 / 950 / 2.300", [1.2, 950, 2.3], [1200, 950, 2300]),
        ("x / 1.200 / 2.300", [1.2, 2.3], [1200, 2300]),
        ("x / 1,234 / 12", [1234, 12], [1.234, 12]),
        ("tag,x / news,3 / #metoo,12 / sport,4", [3, 12, 4], [3, 4]),
        ("1,5 / 2,7", [1.5, 2.7], [5, 7]),
        (R_TABLE.format(";", "").replace('"A"', "7").replace('"B"', "8"), [512, 89, 353], [7, 7, 8]),
        ("id,x / 1,5,ok / 2,7,late", None, [5, 7]),
    ],
)
@pytest.mark.parametrize("reader", [{}, {"reader": read_pasted}])
def test_a_doubt_is_a_question_and_each_answer_gives_its_numbers(lines, first, second, reader):
    with pytest.raises(Question) as asked:
        values(lines, **reader)
    for options, expected in zip(asked.value.answers.values(), (first, second), strict=True):
        assert expected is None or values(lines, **reader, **options) == expected


def test_a_list_with_points_that_may_group_thousands_is_a_question():
    with pytest.raises(Question, match=r"'1\.200' could be 1\.2 or 1200"):
        values("1.200, 950, 2.300", read_pasted)
    assert values("1.200, 950, 2.300", read_pasted, decimal="comma") == [1200, 950, 2300]
    assert values("3 4 7", read_pasted) == [3, 4, 7]


@pytest.mark.parametrize("labels", ["1234", "abcd"])
def test_the_first_answer_keeps_the_observations_between_summaries(labels):
    lines = "id,x / {},3 / {},4 / Mean,3.5 / {},5 / {},9 / Mean,7".format(*labels)
    with pytest.raises(Question) as asked:
        values(lines)
    assert values(lines, **next(iter(asked.value.answers.values()))) == [3, 4, 5, 9]


def test_stated_rows():
    assert values(f"{MEASURED} / Mean,100.1", rows="3-4, 6") == [99.1, 100.4, 100.1]
    assert values("Seed,42 / name,x / Ann,3 / Ben,8", rows="3-") == [3, 8]
    for ranges in ("9", "4-2", "two", "2-3,"):
        with pytest.raises(ValueError, match="ranges up to 5"):
            values(MEASURED, rows=ranges)


def test_plain_samples_seldom_raise_a_question():
    random, asked = np.random.default_rng(0), 0
    for size in np.tile([10, 30, 100], 50):
        for sample in random.poisson(2, size), random.normal(10, 3, size).round(1):
            try:
                assert values(" / ".join(["x", *map(str, sample)])) == sample.tolist()
            except Question:
                asked += 1
    assert asked <= 3


def test_two_sheets_of_numbers_are_a_question():
    with pd.ExcelWriter(book := io.BytesIO(), engine="openpyxl") as writer:
        for sheet, column in (("notes", ["a", "b"]), ("first", [1, 4]), ("second", [7, 9])):
            pd.DataFrame({"y": column}).to_excel(writer, sheet_name=sheet, index=False)
    with pytest.raises(Question) as asked:
        read_table(book.getvalue(), "a.xlsx")
    assert list(asked.value.answers.values()) == [{"sheet": "first"}, {"sheet": "second"}]


def test_the_zero_that_xlsxwriter_stores_for_a_formula_is_not_read():
    book = pytest.importorskip("xlsxwriter").Workbook(file := io.BytesIO())
    book.add_worksheet().write_column(0, 0, ["y", 5, "=A2-5", 0])
    book.close()
    with pytest.raises(ValueError, match=r"Row 3.*never computed"):
        read_table(file.getvalue(), "a.xlsx").observations("y")
    with zipfile.ZipFile(file) as old, zipfile.ZipFile(computed := io.BytesIO(), "w") as new:
        for name in old.namelist():  # as a spreadsheet saves it
            new.writestr(name, old.read(name).replace(b' fullCalcOnLoad="1"', b""))
    assert read_table(computed.getvalue(), "a.xlsx").observations("y").values.tolist() == [5, 0, 0]


@pytest.mark.parametrize(
    ("text", "flags", "n"),
    [
        (
            pd.Series([0] * 9 + [1] * 5 + [2]).value_counts().to_csv(),
            ["--column", "column 1", "--counts", "count"],
            15,
        ),
        (",deaths\n0,9\n1,5\n2,1\n", ["--column", "column 1", "--counts", "deaths"], 15),
        ("x\n3\n4\n5\n2\n14\n", ["--rows", "2-5"], 4),
        ("0\n5\n3\n", ["--header"], 2),
    ],
)
def test_the_command_prints_flags_that_answer_its_question(tmp_path, capsys, text, flags, n):
    (path := tmp_path / "a.csv").write_text(text)
    command = ["decompose", "gamma-poisson", "shape=1", "rate=1", "--data", str(path), "--json"]
    assert main(command) == 2
    said = capsys.readouterr()
    assert not said.out and f": {' '.join(flags)}\n" in said.err.replace("'", "")
    assert main(command + flags) == 0
    assert json.loads(capsys.readouterr().out)["n"] == n
