"""A visitor's data have one owner: whatever is done, the control and the numbers are of the same table."""

from dataclasses import dataclass
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest
from browser.browsing import (
    ADDRESS_OF,
    CONTROL,
    FINDING,
    choose,
    click,
    expect,
    follow,
    give_scenario,
    has_no_answer,
    history,
    in_firefox_too,
    menu_of,
    needs_chromium,
    open_drawers,
    paste,
    press,
    query,
    saved_scenario,
    settings,
    type_into,
    upload,
    visit,
)

from benchmarks.serving import redrawn
from oracle import experiments
from oracle.ui.state import fits_link

pytestmark = needs_chromium
DOSES = pd.DataFrame({"id": range(1, 7), "dose": [0, 1, 2, 4, 6, 9], "resp": [2, 3, 7, 8, 15, 14]})
LATER = pd.DataFrame({"plot": range(1, 8), "rain": [5, 1, 8, 3, 9, 2, 4], "crop": [6, 0, 9, 4, 7, 3, 3]})


@dataclass
class Tables:
    """A page that takes a table. Its last menu is for the outcome."""

    page: object
    name: str

    @property
    def menus(self):
        return ["Column for x", "Column for y"] if self.name == "regression" else ["Column of values"]

    def pick(self, *columns):
        for menu, column in zip(self.menus[::-1], columns[::-1], strict=False):
            choose(self.page, menu, column)

    def shows(self, table, *columns, source):
        """The answer is that for these columns, the menus name them, and the control names their source."""
        *_, outcome = values = [tuple(table[column].astype(float)) for column in columns]
        ones = (1,) * len(table)
        given = {
            "explorer": {"values": outcome, "counts": ones, "rows": ones},
            "regression": {"x": values[0], "y": outcome},
            "likelihood": {"values": outcome},
        }[self.name]
        experiment = experiments.find(self.name)
        rest = {
            key: value
            for key, value in settings(self.page).items()
            if not key.startswith(("source.", "version"))
        }
        scenario = experiment.scenario(rest | {f"source.{key}": value for key, value in given.items()})
        expect(self.page.locator(FINDING)).to_have_text(experiment.run(scenario).findings["answer"])
        expect(self.page.locator(CONTROL)).to_contain_text(f"In use: {source}")
        for menu, column in zip(self.menus[::-1], columns[::-1], strict=False):
            expect(menu_of(self.page, menu)).to_have_value(column)


@pytest.fixture(params=["explorer", "regression", "likelihood"])
def tables(page, server, request):
    return own(page, server, request.param)


def own(page, server, name):
    visit(page, f"{server.url}/{ADDRESS_OF[name]}")
    press(page, "Your own numbers" if name == "likelihood" else "Your own data")
    return Tables(page, name)


def add_point(page, x):
    with redrawn(page):
        page.locator(".chart.clickable svg").click(position={"x": x, "y": 120})


@in_firefox_too
def test_the_horse_kicks_keep_their_counts_through_a_visit_to_start_and_a_reload(page, server):
    own(page, server, "explorer")
    paste(page, "deaths;corps\n0;109\n1;65\n2;22\n3;3\n4;1")
    choose(page, "Column of values", "deaths")
    choose(page, "Column of frequencies", "corps")
    for step in (lambda: None, lambda: (follow(page, ""), follow(page, "Explorer"))):
        step()
        expect(page.locator(FINDING)).to_contain_text(
            "After 200 observations, expected entropy (“aleatoric”) is 1.031"
        )
        expect(menu_of(page, "Column of frequencies")).to_have_value("corps")
        expect(page.locator(f"{CONTROL} tr").nth(1).locator("td")).to_have_text(["2", "0", "109"])
    history(page, "location.reload()")
    expect(page.locator(FINDING)).to_contain_text("After 200 observations")


def test_regression_keeps_its_columns_and_clicked_points_through_a_preset_a_file_and_a_visit(page, server):
    regression = own(page, server, "regression")
    paste(page, DOSES)
    regression.pick("dose", "resp")
    for x in (300, 450):
        add_point(page, x)
    expect(page.locator(FINDING)).to_contain_text("On these 8 points")
    expect(page.locator(".slot tr", has_text="Observations")).to_have_text("Observations8")
    answer, link, file = page.locator(FINDING).text_content(), settings(page), saved_scenario(page)

    def as_it_was():
        expect(page.locator(FINDING)).to_have_text(answer)
        expect(menu_of(page, "Column for x")).to_have_value("dose")
        assert settings(page) == link

    choose(page, "Preset", "The right class")
    press(page, "Your own data")
    expect(page.locator(FINDING)).to_contain_text("On these 8 points")
    choose(page, "Preset", "The right class")
    press(page, "Link, file and Python")
    give_scenario(page, file)
    as_it_was()
    follow(page, "")
    follow(page, "Regression")
    as_it_was()


def test_older_text_never_replaces_an_upload_and_cleared_data_are_gone(tables):
    page = tables.page
    paste(page, DOSES)
    tables.pick("dose", "resp")
    upload(page, {"later.csv": LATER})
    assert has_no_answer(page)
    tables.pick("rain", "crop")
    open_drawers(page)
    press(page, "bits")
    follow(page, "")
    follow(page, ADDRESS_OF[tables.name])
    tables.shows(LATER, "rain", "crop", source="later.csv")
    expect(page.locator(f"{CONTROL} textarea")).to_have_value("")
    click(page, "Clear")
    assert has_no_answer(page) and not query(page).get("source.values", query(page).get("source.y"))
    click(page, "Bring back")
    tables.shows(LATER, "rain", "crop", source="later.csv")


def test_the_pickers_name_the_columns_in_use_after_back_and_an_opened_file(tables):
    page = tables.page
    paste(page, DOSES)
    tables.pick("dose", "resp")
    file = saved_scenario(page)
    tables.pick("id")
    tables.shows(DOSES, "dose", "id", source="pasted text")
    history(page, "history.back()")
    tables.shows(DOSES, "dose", "resp", source="pasted text")
    upload(page, {"later.csv": LATER})
    tables.pick("rain", "crop")
    press(page, "Link, file and Python")
    give_scenario(page, file)
    tables.shows(DOSES, "dose", "resp", source="pasted text")


def test_a_refused_file_or_column_leaves_no_answer(tables):
    page = tables.page
    paste(page, DOSES.assign(note=[1, 2, "n/k", 4, 5, 6]))
    assert has_no_answer(page)  # none for the id column, which nobody chose
    tables.pick("dose", "resp")
    tables.pick("note")
    expect(page.get_by_role("alert")).to_contain_text("Row 4, column 'note'")
    assert has_no_answer(page)
    tables.pick("resp")
    upload(page, {"broken.xlsx": "junk"})
    expect(page.locator(CONTROL)).to_contain_text("Refused: broken.xlsx")
    assert has_no_answer(page)
    click(page, "Bring back")
    tables.shows(DOSES, "dose", "resp", source="pasted text")


def test_data_too_many_for_the_address_are_announced_missed_in_plain_words_and_saved_in_the_file(tables):
    page, random = tables.page, np.random.default_rng(0)
    long = pd.DataFrame({"x": random.random(600).round(8), "y": random.integers(10**7, 10**7 + 10**4, 600)})
    upload(page, {"long.csv": long})
    tables.pick("x", "y")
    expect(page.locator(CONTROL)).to_contain_text("a reload or a shared link will not have them")
    answer, file = page.locator(FINDING).text_content(), saved_scenario(page)
    history(page, "location.reload()")
    expect(page.get_by_role("alert").first).to_contain_text("did not come back")
    assert has_no_answer(page) and "source." not in page.locator(".stMain").text_content()
    press(page, "Link, file and Python")
    give_scenario(page, file)
    expect(page.locator(FINDING)).to_have_text(answer)


def test_back_and_forward_bring_each_large_table_with_its_columns(page, server):
    explorer, random = own(page, server, "explorer"), np.random.default_rng(0)
    large = pd.DataFrame({"y": random.poisson(4, 3000), "hours": random.uniform(1, 3, 3000).round(3)})
    answers = []
    for step in (
        lambda: upload(page, {"small.csv": large[["y"]].head(12)}),
        lambda: (upload(page, {"large.csv": large}), explorer.pick("y")),
        lambda: choose(page, "Column of exposure", "hours"),
    ):
        step()
        answers.append(page.locator(FINDING).text_content())
    assert len(set(answers)) == 3 and "source.values" not in query(page)
    for call, answer in (("go(-1)", 1), ("go(-2)", 0), ("go(3)", 2)):
        history(page, f"history.{call}")
        expect(page.locator(FINDING)).to_have_text(answers[answer])
        expect(page.locator(CONTROL)).to_contain_text("In use: large.csv" if answer else "In use: small.csv")
        expect(menu_of(page, "Column of exposure")).to_have_value("hours" if answer == 2 else "")
    history(page, "location.reload()")
    upload(page, {"other.csv": large[["y"]].head(20)})
    history(page, "history.back()")
    expect(page.locator(CONTROL)).to_contain_text("did not come back")
    assert has_no_answer(page)


def test_points_clicked_on_a_large_table_outlive_back_and_another_column(page, server):
    regression, random = own(page, server, "regression"), np.random.default_rng(0)
    large = pd.DataFrame(random.random((500, 3)).round(6), columns=["x", "y", "z"])
    upload(page, {"large.csv": large})
    regression.pick("x", "y")
    for x in (300, 450):
        add_point(page, x)
    for step, points in (
        (lambda: history(page, "history.back()"), 501),
        (lambda: history(page, "history.forward()"), 502),
        (lambda: regression.pick("z"), 500),
        (lambda: regression.pick("y"), 502),
    ):
        step()
        expect(page.locator(FINDING)).to_contain_text(f"On these {points} points")


def test_a_click_that_pushes_the_table_out_of_the_address_brings_the_warning(page, server):
    regression = experiments.find("regression")

    def scenario(rows):
        numbers = tuple(map(float, range(1000, 1000 + rows)))
        points = {"source.added_x": (1000,), "source.added_y": (1000,)}
        return regression.scenario({"source": "own", "source.x": numbers, "source.y": numbers} | points)

    fullest = next(each for each in map(scenario, range(430, 0, -1)) if fits_link(each))
    visit(page, f"{server.url}/Regression?{urlencode(fullest.to_query())}")
    expect(page.locator(CONTROL)).not_to_contain_text("too many for the address")
    add_point(page, 300)
    expect(page.locator(CONTROL)).to_contain_text("too many for the address")


def test_a_question_about_the_table_is_answered_by_a_button(page, server):
    own(page, server, "explorer")
    upload(page, {"deaths.csv": "deaths\n3\n4\n5\n2\n14\n"})
    expect(page.locator(CONTROL)).to_contain_text("Row 6, column 'deaths': '14' is the sum")
    assert has_no_answer(page)
    click(page, "Leave out row 6")
    expect(page.locator(FINDING)).to_contain_text("After 4 observations")


def test_choosing_the_frequencies_chooses_no_values(page, server):
    own(page, server, "explorer")
    paste(page, "year;count\n2001;4\n2002;9\n2003;2")
    choose(page, "Column of frequencies", "count")
    expect(menu_of(page, "Column of values")).to_have_value("")
    assert has_no_answer(page)


def test_after_a_link_a_refusal_names_the_row_that_is_shown(page, server):
    own(page, server, "explorer")
    paste(page, "y\n3\n3\n3\n3\n7\n0.5")
    expect(page.get_by_role("alert")).to_contain_text("Row 7 holds 0.5")
    history(page, "location.reload()")
    expect(page.get_by_role("alert")).to_contain_text("Row 2 holds 0.5")
    expect(page.locator(f"{CONTROL} tr").nth(1).locator("td")).to_have_text(["2", "0.5", "1"])


def test_years_have_no_comma(page, server):
    own(page, server, "regression")
    paste(page, pd.DataFrame({"x": range(2000, 2020), "y": [3, 1, 4, 1, 5] * 4}))
    expect(page.locator(FINDING)).to_contain_text("from 2000 to 2009")
    assert "2010" in page.locator(".chart").first.locator("text").all_text_contents()


def test_likelihood_reads_decimal_commas_and_a_typed_thousand(page, server):
    own(page, server, "likelihood")
    paste(page, "9,8 10,1 10,0 9,7 10,3")
    assert query(page)["source.values"] == "9.8,10.1,10,9.7,10.3"
    press(page, "A true process")
    open_drawers(page)
    press(page, "Type exact values")
    type_into(page, "Amount of data", "1,000")
    expect(page.locator(FINDING)).to_contain_text("The same 1,000 observations")
