import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oracle import experiments
from oracle.experiments.explorer import EXPERIMENT
from oracle.scenarios.fields import Number, as_text
from oracle.scenarios.scenario import LARGEST_FILE, VERSION, settle
from oracle.scenarios.units import Unit, number


def saved(**changes):
    stored = json.loads(EXPERIMENT.scenario().to_json())
    return json.dumps(stored | {"settings": stored["settings"] | changes}).encode()


def test_a_damaged_value_is_named_with_its_fallback_and_the_rest_is_kept():
    scenario, problems = experiments.load(saved(n="many", seed=7))
    assert (scenario["n"], scenario["seed"]) == (200, 7)
    assert problems == ["n must be a whole number from 0 to 1,000,000, not 'many'; it fell back on '200'."]


def test_a_link_that_was_cut_short_says_what_is_missing():
    query = dict(list(EXPERIMENT.scenario().items())[:-1])
    assert settle("explorer", EXPERIMENT.fields, query, complete=True)[1] == [
        "unit is missing; it fell back on 'nats'."
    ]


@pytest.mark.parametrize("value", [float("nan"), float("inf"), 1.5, -1, 10**400, True, None, [1], {}])
def test_a_value_of_the_wrong_kind_is_refused(value):
    with pytest.raises(ValueError, match="n must be a whole number"):
        experiments.load(saved(n=value), strict=True)


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (b"", "not JSON"),
        (b"\xff\xfe\x00", "not JSON"),
        (b"[" * 100_000, "not JSON"),
        (b"[1]", "not a scenario file"),
        (b'{"version": 99, "experiment": "explorer", "settings": {}}', "format version '99'"),
        (b'{"version": 1, "experiment": "os", "settings": {}}', "no experiment 'os'"),
        (b" " * (LARGEST_FILE + 1), "at most"),
    ],
    ids=range(7),
)
def test_a_file_that_is_no_scenario_is_refused_with_the_cause(file, cause):
    with pytest.raises(ValueError, match=cause):
        experiments.load(file)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_by_a_windows_editor_opens(encoding):
    text = EXPERIMENT.scenario().to_json().replace("\n", "\r\n")
    assert experiments.load(text.encode(encoding)) == (EXPERIMENT.scenario(), [])


def test_whole_numbers_may_be_written_with_a_point():
    assert experiments.load(saved(n=200.0).replace(b": %d," % VERSION, b": %d.0," % VERSION)) == (
        EXPERIMENT.scenario(),
        [],
    )


@given(st.floats(-1e300, 1e300))
def test_a_link_keeps_every_digit(value):
    assert Number("x", "x", 0, -1e300, 1e300).read(as_text(value)) == value


def test_sliders_rest_on_round_values():
    assert Number("n", "n", 0, 0, 30, log=True, whole=True).stops() == (0, 1, 2, 3, 5, 7, 10, 15, 20, 30)
    assert Number("p", "p", 0, 0, 1).stops() == tuple(k / 100 for k in range(101))


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.5, "0.500"),
        (-2.268, "−2.27"),
        (99.96, "100"),
        (20190, "20,190"),
        (2.476e-5, "2.48e−5"),
        (-float("inf"), "−∞"),
        (None, "undefined"),
    ],
)
def test_numbers_in_sentences(value, text):
    assert number(value) == text


def test_bits():
    assert Unit("bits").show(0.6931471805599453) == "1.00 bits"
