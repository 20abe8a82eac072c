"""The pages without a browser."""

import json
import re
from unittest.mock import Mock

import altair as alt
import pytest
from streamlit.testing.v1 import AppTest

from benchmarks.serving import ROOT
from oracle import experiments
from oracle.experiments.explorer import EXPERIMENT
from oracle.ui import running
from oracle.ui.frame import PAGE_OF, PAGES


def visit(page, query=None):
    app = AppTest.from_file(ROOT / "app.py", default_timeout=180).switch_page(page)
    app.query_params.update(query or {})
    return ran(app)


def ran(element):
    app = element.run()
    assert not app.exception
    return app


def address(app):
    return {key: value if isinstance(value, str) else value[0] for key, value in app.query_params.items()}


def explorer(**changes):
    return visit("pages/Explorer.py", EXPERIMENT.scenario().to_query() | changes)


def test_every_page_is_in_the_sidebar_and_every_experiment_has_a_page():
    files = {"app.py", *(f"pages/{path.name}" for path in (ROOT / "pages").glob("*.py"))}
    assert {file for group in PAGES.values() for file in group} == files >= set(PAGE_OF.values())
    assert set(PAGE_OF) == set(experiments.NAMES)


@pytest.mark.parametrize("name", experiments.NAMES)
def test_every_preset_draws_from_its_link(name):
    experiment, specs = experiments.find(name), set()
    for preset in experiment.presets:
        query = experiment.scenario(preset.settings).to_query()
        app = visit(PAGE_OF[name], query)
        assert not app.error, preset.title
        assert address(app) == query
        specs |= {chart.proto.spec for chart in app.get("vega_lite_chart")}
    for spec in sorted(specs)[:4]:
        # Vega-Lite hands a title's expression on to Vega, though its schema lists only text.
        alt.LayerChart.validate(json.loads(re.sub(r'\{"(?:expr|signal)": "(\w+_title)"\}', r'"\1"', spec)))


def test_a_control_changes_the_address():
    app = explorer()
    assert address(ran(app.select_slider(key="explorer/n/slider").set_value(1000)))["n"] == "1000"


@pytest.mark.parametrize(
    ("widget", "value", "key", "setting"),
    [
        ("n/slider", 1000, "n", "1000"),
        ("unit", "bits", "unit", "bits"),
        ("preset", "Real data: horse kicks", "source", "example"),
    ],
)
def test_a_change_counts_though_its_callback_was_cut_short(widget, value, key, setting):
    app = explorer()
    app.session_state[f"explorer/{widget}"] = value  # which calls no callback
    assert address(ran(app))[key] == setting


def test_old_values_that_come_back_with_a_change_do_not_undo_a_preset():
    app = explorer()
    old = address(app)["truth"]
    chosen = address(
        ran(app.selectbox(key="explorer/preset").set_value("Well specified: the labels come true"))
    )
    assert chosen["truth"] != old
    app.selectbox(key="explorer/truth").set_value(old)
    assert address(ran(app.select_slider(key="explorer/n/slider").set_value(1000))) == chosen | {"n": "1000"}


def test_the_preset_that_a_slider_left_does_not_come_back_with_the_next_change():
    app = explorer()
    preset = app.selectbox(key="explorer/preset").value
    moved = address(ran(app.select_slider(key="explorer/n/slider").set_value(1000)))
    app.selectbox(key="explorer/preset").set_value(preset)
    assert address(ran(app.radio(key="explorer/unit").set_value("bits"))) == moved | {"unit": "bits"}
    assert address(ran(app.selectbox(key="explorer/preset").set_value(preset)))["n"] != "1000"


def test_an_option_keeps_its_settings_while_another_is_chosen():
    app = explorer(**{"truth.mean": "7.25"})
    assert address(ran(app.selectbox(key="explorer/truth").set_value("poisson")))["truth.mean"] == "6"
    assert (
        address(ran(app.selectbox(key="explorer/truth").set_value("negative-binomial")))["truth.mean"]
        == "7.25"
    )


def test_settings_outlive_a_change_of_page():
    app = explorer(n="37")
    app.query_params.clear()
    ran(app.switch_page("app.py")).query_params.clear()
    assert address(ran(app.switch_page("pages/Explorer.py")))["n"] == "37"


def test_a_damaged_link_says_what_fell_back_and_keeps_the_rest():
    app = explorer(n="[x](y)", seed="9")
    assert r"\[x\]\(y\)" in app.warning[0].value and "fell back on" in app.warning[0].value
    assert (address(app)["n"], address(app)["seed"]) == ("200", "9")
    assert "reads version 1" in explorer(version="2").warning[0].value


def test_a_mistyped_value_is_refused_and_stays_in_its_box():
    app = ran(explorer().toggle(key="typed").set_value(True))
    ran(app.text_input(key="explorer/model/gamma-poisson/rate").set_value("-3"))
    assert "Rate must be a number from" in app.error[0].value
    assert app.text_input(key="explorer/model/gamma-poisson/rate").value == "-3"
    assert address(app)["model.rate"] == "1"
    assert not ran(app.text_input(key="explorer/model/gamma-poisson/rate").set_value("1e12")).error


def test_training_waits_its_turn_and_holds_up_no_other_page(monkeypatch):
    turns = iter([False, False, True])
    queue = Mock(acquire=Mock(side_effect=lambda timeout: next(turns)))
    monkeypatch.setitem(running._QUEUES, "long", queue)
    explorer(seed="4321")
    assert not queue.acquire.called
    settings = {"study.vary": "members", "study.steps": 2, "seeds": 2}
    visit("pages/Networks.py", experiments.find("networks").scenario(settings).to_query())
    assert (queue.acquire.call_count, queue.release.call_count) == (3, 1)


def test_pasted_data_reach_their_own_visitor_only():
    first = ran(explorer().radio(key="explorer/source").set_value("own"))
    ran(first.text_area(key="explorer/pasted").set_value("3 1 4 1 5"))
    assert address(first)["source.values"] == "1,3,4,5" and not first.error
    second = ran(explorer().radio(key="explorer/source").set_value("own"))
    assert "no data yet" in second.error[0].value
