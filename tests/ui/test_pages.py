"""The pages without a browser."""

import json
import re
from unittest.mock import Mock

import altair as alt
import pytest
from presets import PRESETS
from streamlit.testing.v1 import AppTest

from benchmarks.serving import ROOT
from oracle import experiments
from oracle.experiments import checks
from oracle.experiments.explorer import EXPERIMENT
from oracle.ui import running, state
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


def drawn(app):
    return app.session_state["kept/page"]["scene"]


def typing(app):
    """Sliders live in the browser, so here numbers are typed."""
    return ran(app.toggle(key="typed").set_value(True))


@pytest.mark.parametrize(("experiment", "preset"), PRESETS)
def test_a_preset_draws_from_its_link(experiment, preset):
    query = experiment.scenario(preset.settings).to_query()
    app = visit(PAGE_OF[experiment.name], query)
    assert not app.error
    assert address(app) == query
    assert_real_error_is_defined(app)


@pytest.mark.slow
@pytest.mark.parametrize("name", experiments.NAMES)
def test_charts_are_valid_vega_lite(name):
    specs = [block["spec"] for slot in drawn(visit(PAGE_OF[name])).slots for block in slot if "spec" in block]
    for spec in specs[:4]:
        # Vega-Lite hands a title's expression on to Vega, though its schema lists only text.
        alt.LayerChart.validate(json.loads(re.sub(r'\{"(?:expr|signal)": "(\w+_title)"\}', r'"\1"', spec)))


def assert_real_error_is_defined(app):
    """By the first of the figures' texts to name it, or the next, or by the page's opening words."""
    texts = [re.sub("<.*?>", "", text) for text in drawn(app).texts()]
    first = next((index for index, text in enumerate(texts) if "real error" in text.lower()), None)
    if first is not None:
        near = [*texts[first : first + 2], *(each.value for each in (*app.markdown, *app.caption))]
        assert any("real error" in text.lower() and re.search("KL|divergence", text) for text in near)


def test_a_control_changes_the_address():
    app = typing(explorer())
    assert address(ran(app.text_input(key="explorer/n").set_value("1,000")))["n"] == "1000"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("widget", "value", "key", "setting"),
    [
        ("n", "1000", "n", "1000"),
        ("unit", "bits", "unit", "bits"),
        ("preset", "Real data: horse kicks", "source", "example"),
    ],
)
def test_a_change_counts_though_its_callback_was_cut_short(widget, value, key, setting):
    app = typing(explorer())
    app.session_state[f"explorer/{widget}"] = value  # which calls no callback
    assert address(ran(app))[key] == setting


@pytest.mark.slow
def test_old_values_that_come_back_with_a_change_do_not_undo_a_preset():
    app = typing(explorer())
    old = address(app)["truth"]
    chosen = address(
        ran(app.selectbox(key="explorer/preset").set_value("Well specified: the labels come true"))
    )
    assert chosen["truth"] != old
    app.selectbox(key="explorer/truth").set_value(old)
    assert address(ran(app.text_input(key="explorer/n").set_value("1,000"))) == chosen | {"n": "1000"}


@pytest.mark.slow
def test_the_preset_that_a_number_left_does_not_come_back_with_the_next_change():
    app = typing(explorer())
    preset = app.selectbox(key="explorer/preset").value
    moved = address(ran(app.text_input(key="explorer/n").set_value("1,000")))
    app.selectbox(key="explorer/preset").set_value(preset)
    assert address(ran(app.radio(key="explorer/unit").set_value("bits"))) == moved | {"unit": "bits"}
    assert address(ran(app.selectbox(key="explorer/preset").set_value(preset)))["n"] != "1000"


@pytest.mark.slow
def test_an_option_keeps_its_settings_while_another_is_chosen():
    app = explorer(**{"truth.mean": "7.25"})
    assert address(ran(app.selectbox(key="explorer/truth").set_value("poisson")))["truth.mean"] == "6"
    assert (
        address(ran(app.selectbox(key="explorer/truth").set_value("negative-binomial")))["truth.mean"]
        == "7.25"
    )


@pytest.mark.slow
def test_settings_outlive_a_change_of_page():
    app = explorer(n="37")
    app.query_params.clear()
    ran(app.switch_page("app.py")).query_params.clear()
    assert address(ran(app.switch_page("pages/Explorer.py")))["n"] == "37"


@pytest.mark.slow
def test_a_damaged_link_says_what_fell_back_and_keeps_the_rest():
    app = explorer(n="[x](y)", seed="9")
    assert r"\[x\]\(y\)" in app.warning[0].value and "fell back on" in app.warning[0].value
    assert (address(app)["n"], address(app)["seed"]) == ("200", "9")
    assert "reads versions 1 to" in explorer(version="99").warning[0].value


@pytest.mark.slow
def test_a_mistyped_value_is_refused_and_stays_in_its_box():
    app = typing(explorer())
    ran(app.text_input(key="explorer/model/gamma-poisson/rate").set_value("-3"))
    assert "Rate must be a number from" in app.error[0].value
    assert app.text_input(key="explorer/model/gamma-poisson/rate").value == "-3"
    assert address(app)["model.rate"] == "1"
    assert not ran(app.text_input(key="explorer/model/gamma-poisson/rate").set_value("1e12")).error


@pytest.mark.slow
def test_training_waits_its_turn_and_holds_up_no_other_page(monkeypatch):
    turns = iter([False, False, True])
    queue = Mock(acquire=Mock(side_effect=lambda timeout: next(turns)))
    monkeypatch.setitem(running._QUEUES, "long", queue)
    explorer(seed="4321")
    assert not queue.acquire.called
    settings = {"study.vary": "members", "study.steps": 2, "seeds": 2}
    visit("pages/Networks.py", experiments.find("networks").scenario(settings).to_query())
    assert (queue.acquire.call_count, queue.release.call_count) == (3, 1)


def own(values):
    return EXPERIMENT.scenario({"source": "own", "source.values": values, "source.counts": [1] * len(values)})


@pytest.mark.slow
def test_a_preset_leaves_a_visitors_data_to_come_back():
    app = visit("pages/Explorer.py", own([3, 4]).to_query())
    ran(app.selectbox(key="explorer/preset").set_value(EXPERIMENT.presets[1].title))
    assert "source.values" not in address(app)
    assert address(ran(app.radio(key="explorer/source").set_value("own")))["source.values"] == "3,4"


@pytest.mark.slow
def test_data_too_many_for_the_address_stay_in_the_session_and_their_loss_is_explained():
    scenario = own(list(range(1400)))
    query = state.link(scenario)
    assert not state.fits_link(scenario) and not any(key.startswith("source.") for key in query)
    assert "did not come back" in visit("pages/Explorer.py", query).warning[0].value

    app = visit("pages/Explorer.py", scenario.to_query())
    app.query_params["unit"] = "bits"  # as on going Back to another address that names these data
    assert not [each for each in ran(app).warning if "did not come back" in each.value]
    assert app.session_state["kept/scenarios"]["explorer"] == EXPERIMENT.scenario(
        {**scenario, "unit": "bits"}
    )


@pytest.mark.slow
def test_checks_does_not_call_the_default_scenario_yours(monkeypatch):
    monkeypatch.setattr(checks, "standing_checks", lambda fault: [])
    monkeypatch.setattr(checks, "check_scenario", lambda scenario, fault: [f"n is {scenario['n']}"])
    monkeypatch.setattr(running, "_shared", lambda key: [])
    fresh = " ".join(drawn(visit("pages/Checks.py")).texts())
    assert "default scenario" in fresh and "Your scenario" not in fresh
    changed = " ".join(drawn(ran(explorer(n="37").switch_page("pages/Checks.py"))).texts())
    assert "Your scenario" in changed and "n is 37" in changed and "default scenario" not in changed
