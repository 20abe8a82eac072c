import csv
import io

import pandas as pd
import pytest
from ui.using import Visitor

from oracle.io.download import for_spreadsheet
from oracle.ui.downloads import chart_table
from oracle.ui.marks import Axis, Bars, Line, ReferenceLine


def test_a_download_has_a_byte_order_mark_a_unit_and_no_cell_that_excel_would_run():
    content = for_spreadsheet(pd.DataFrame({"Größe": ["=a", "b"], "total": [-float("inf"), -0.5]}), "bits")
    assert content.startswith(b"\xef\xbb\xbf")
    assert list(csv.reader(io.StringIO(content.decode("utf-8-sig")))) == [
        ["Größe", "total", "entropy_unit"],
        ["'=a", " -inf", "bits"],
        ["b", "-0.5", "bits"],
    ]


def test_a_table_that_states_its_units_gets_no_other():
    assert for_spreadsheet(pd.DataFrame({"unit": ["y²"]}), "nats").decode("utf-8-sig") == "unit\ny²\n"


def test_each_bar_of_a_split_is_named_for_its_own_term():
    bars = pd.DataFrame({"n": [5, 5, 9], "row": "Model", "part": list("wbw"), "start": 0, "end": [1, 2, 3]})
    marks = [
        Bars(bars, "start", "row", "a", label, x2="end", where=("part", label[0].lower()), frame="n")
        for label in ("Within", "Between")
    ]
    marks.append(ReferenceLine(pd.DataFrame({"true_entropy": [4]}), "true_entropy", None, "truth", "Truth"))
    table = chart_table(marks, 5, Axis("Entropy (bits)"), Axis("", scale="names"))
    assert list(table["term"]) == ["Within (start, end)", "Between (start, end)", "Truth (true_entropy)"]
    assert list(table)[:6] == ["part", "n", "row", "start", "end", "true_entropy"]
    assert set(table["x_axis"]) == {"Entropy (bits)"}


def test_lines_of_one_table_name_their_columns():
    curve = pd.DataFrame({"m": [1, 2], "mean": [3, 4], "corrected": [5, 6]})
    marks = [Line(curve, "m", "mean", "a", "Estimate"), Line(curve, "m", "corrected", "b", "Jackknife")]
    table = chart_table(marks, None, Axis("Members"), Axis("Information (nats)"))
    assert table[list(curve)].equals(curve)
    assert set(table["term"]) == {"Estimate (mean); Jackknife (corrected)"}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["explorer", "regression", "likelihood", "ensemble"])
def test_every_download_of_a_page_states_the_unit_and_names_its_terms(name):
    downloads = Visitor(name, unit="bits").app.session_state["kept/page"]["scene"].downloads
    assert len(downloads) >= 3
    for content in (write("bits") for write in downloads.values()):
        table = pd.read_csv(io.BytesIO(content))
        assert content.startswith(b"\xef\xbb\xbf") and b"nats" not in content
        assert set(table.filter(regex="unit$").to_numpy().ravel()) == {"bits"}
        assert "mutual_information" in table or table["term"].notna().any()
