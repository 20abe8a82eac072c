import io

import pandas as pd
import pytest
from ui.using import Visitor

from oracle.ui import history, words

pytestmark = pytest.mark.slow
KICKS = "deaths;corps\n0;109\n1;65\n2;22\n3;3\n4;1"
DOSES = "id,dose,resp\n1,0.5,2\n2,1.5,3\n3,2.5,7\n4,4,8\n5,6,15"


def explorer(**settings):
    return Visitor("explorer", source="own", **settings)


def kicks():
    return (
        explorer().paste(KICKS).choose("Column of values", "deaths").choose("Column of frequencies", "corps")
    )


def test_the_table_and_its_columns_outlive_a_visit_elsewhere():
    visitor = kicks().leave_and_return()
    assert "After 200 observations, expected entropy (“aleatoric”) is 1.031" in visitor.figures
    assert (visitor.chosen("Column of values"), visitor.chosen("Column of frequencies")) == (
        "deaths",
        "corps",
    )
    assert "row|deaths|corps|2|0|109|" in visitor.control
    assert "Read 5 rows (2 to 6), separated by semicolons" in visitor.control
    assert "no data yet" in explorer().alerts


def test_an_upload_displaces_pasted_text_and_can_be_cleared_and_brought_back():
    visitor = kicks().upload({"new.csv": "y\n3\n4\n1"}).leave_and_return()
    assert visitor.scenario["source.values"] == (1, 3, 4) and visitor.app.text_area[0].value == ""
    assert "In use: new.csv" in visitor.control
    assert not visitor.press("Clear").scenario["source.values"] and "After" not in visitor.figures
    assert "After 3 observations" in visitor.press("Bring back").figures


def test_no_column_is_chosen_for_the_visitor_and_a_refusal_leaves_no_answer():
    visitor = explorer().paste("id,y,z\n1,4,2\n2,x,2\n3,5,1")
    assert visitor.chosen("Column of values") is None and "After" not in visitor.figures
    assert "After 3" in visitor.choose("Column of values", "z").figures
    assert "Row 3" in visitor.choose("Column of values", "y").alerts and "After" not in visitor.figures
    assert (
        "chosen twice" in visitor.choose("Column of values", "z").choose("Column of frequencies", "z").alerts
    )


def test_a_refused_file_leaves_no_answer_and_loses_nothing():
    visitor = kicks().upload({"bad.xlsx": "junk"}).upload({"worse.xlsx": "junk"})
    assert len(visitor.app.error) == 1 and "After" not in visitor.figures
    assert "After 200" in visitor.press("Bring back").figures
    assert visitor.app.text_area[0].value == KICKS and visitor.chosen("Column of frequencies") == "corps"


def test_the_pickers_follow_the_address():
    visitor = kicks()
    counted = visitor.scenario.to_query()
    visitor.choose("Column of frequencies", None).choose("Column of values", "corps")
    other = visitor.scenario.to_query()
    assert "After 200" in visitor.follow(counted).figures
    assert (
        visitor.chosen("Column of values") == "deaths" and visitor.chosen("Column of frequencies") == "corps"
    )
    assert "In use: pasted text" in visitor.control
    assert "After 5" in visitor.follow(other).figures and visitor.chosen("Column of values") == "corps"


def test_data_from_a_link_can_be_corrected():
    visitor = explorer().follow(kicks().scenario.to_query())
    assert "from the link or scenario file" in visitor.control
    assert "After 201" in visitor.paste(visitor.app.text_area[0].value.replace("109", "110")).figures


def test_the_separator_the_header_and_the_sheet_can_be_overruled():
    visitor = explorer().upload({"a.csv": "0\n5\n3"})
    assert "could be a header" in visitor.alerts and "After" not in visitor.figures
    assert "After 3" in visitor.press("It is an observation").figures
    assert "After 2" in visitor.choose("Header row", True).figures
    visitor.upload({"b.csv": "1,5\n2,5\n4,5"}).choose("Model", "normal-inverse-gamma")
    assert visitor.chosen("Header row") is None
    assert visitor.choose("Separator", "none").scenario["source.values"] == (1.5, 2.5, 4.5)
    with pd.ExcelWriter(book := io.BytesIO()) as writer:
        for sheet, values in (("first", [1, 4]), ("second", [7, 9])):
            pd.DataFrame({"y": values}).to_excel(writer, sheet_name=sheet, index=False)
    visitor.upload({"c.xlsx": book.getvalue()})
    assert visitor.choose("Sheet", "second").scenario["source.values"] == (7, 9)


def test_regression_keeps_its_columns_and_points_through_a_preset():
    visitor = Visitor("regression", source="own").paste(DOSES)
    visitor.choose("Column for x", "dose").choose("Column for y", "resp")
    saved = visitor.scenario.to_query() | {"source.added_x": "1,2", "source.added_y": "5,6"}
    visitor.follow(saved).choose("Preset", "The right class").choose("The data come from", "own")
    assert "On these 7 points" in visitor.figures and "Observations|7|" in visitor.figures
    assert visitor.scenario["source.x"] == (0.5, 1.5, 2.5, 4, 6) and visitor.chosen("Column for x") == "dose"
    assert "On these 7 points" in visitor.choose("Header row", True).figures
    assert "On these 7 points" in visitor.press("Clear").press("Bring back").figures
    assert "On these 5 points" in visitor.choose("Column for x", "id").figures
    assert "On these 7 points" in visitor.choose("Column for x", "dose").figures


def test_two_columns_are_x_and_y_by_their_names_or_by_an_answer():
    visitor = Visitor("regression", source="own").paste("y,x\n5,1\n9,2\n2,4")
    assert visitor.scenario["source.x"] == (1, 2, 4)
    assert not visitor.paste("crop,rain\n5,1\n9,2\n2,4").scenario["source.x"]
    assert visitor.press(words.plain("x is 'rain'")).scenario["source.x"] == (1, 2, 4)


def test_frequencies_are_never_taken_for_the_data_nor_years_for_the_values():
    visitor = explorer().paste(",count\n0,9\n1,5\n2,1")
    assert "After" not in visitor.figures and "After 15" in visitor.press("A frequency table").figures
    visitor.paste("year;count\n2001;4\n2002;9\n2003;2").choose("Column of frequencies", "count")
    assert visitor.chosen("Column of values") is None and "After" not in visitor.figures


def test_stated_rows_do_not_outlive_an_edit_of_the_text():
    visitor = explorer().paste("y\n3\n4\n5\n12").press("Leave out row 5")
    assert "After 3" in visitor.figures and "After 2" in visitor.type("Rows of data", "2-3").figures
    assert "After 5" in visitor.paste("y\n3\n4\n5\n2\n6").figures


def test_a_state_that_is_forgotten_is_said_to_be_gone(monkeypatch):
    monkeypatch.setattr(history, "MOST_STATES", 2)
    visitor, addresses = explorer(), []
    for rows in (700, 800, 900):
        visitor.upload({"long.csv": "\n".join(["y", *map(str, range(rows))])})
        addresses.append(dict(visitor.app.query_params))
    assert "After 800" in visitor.follow(addresses[1]).figures
    assert "did not come back" in visitor.follow(addresses[0]).alerts and "After" not in visitor.figures
    assert dict(visitor.app.query_params) == addresses[0]
    assert "After 800" in visitor.press("Bring back").figures


def test_data_too_many_for_the_address_are_announced_and_their_loss_explained():
    visitor = Visitor("regression", source="own").paste(DOSES)
    assert "too many" not in visitor.alerts
    visitor.upload({"long.csv": "x,y\n" + "".join(f"{i / 7:.5f},{i % 11 / 3:.5f}\n" for i in range(600))})
    assert "a reload or a shared link will not have them" in visitor.alerts
    reloaded = Visitor("regression").follow(dict(visitor.app.query_params))
    assert "did not come back" in reloaded.alerts and "source." not in reloaded.alerts


@pytest.mark.parametrize("text", ["9,8 10,1 10,0 9,7 10,3", "9.8, 10.1, 10.0, 9.7, 10.3"])
def test_likelihood_reads_numbers_as_the_table_reader_does(text):
    visitor = Visitor("likelihood", source="own").paste(text)
    assert visitor.scenario["source.values"] == (9.8, 10.1, 10, 9.7, 10.3)
    assert "from 5 to" in visitor.paste("9,8 10,1 10,0").alerts and "not 3" in visitor.alerts
