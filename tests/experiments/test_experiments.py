"""What every experiment must do: each preset, each control at its ends, and seeded mixtures of those."""

import json
import math
import random
import re

import pytest
from presets import ALL, PRESETS

from oracle import experiments
from oracle.scenarios.fields import Choice, Flag, Number, Numbers
from oracle.scenarios.scenario import VERSION, settle

# Ends that need a file or a formula, that describe nothing, or that are past a stated limit.
REFUSED = {
    ("source", "own"), ("view", "file"), ("model", "typed"), ("truth.weights", (0, 0, 0)), ("model.shape", 1e15),
    ("study.steps", 5000), ("truth.exponent", 1.5),
}  # fmt: skip


def ends(field):
    if isinstance(field, Number):
        return [field.low, field.high]
    if isinstance(field, Numbers):
        return [(end,) * len(field.default) for end in (field.low, field.high) if field.default]
    if isinstance(field, Choice):
        return list(field.options)
    return [False, True] if isinstance(field, Flag) else ["", "=[a](b) <b>."]


def single_changes(fields, prefix="", path=None):
    """Settings that take one control to one end, with the choices that reveal it."""
    for field in fields:
        key = prefix + field.name
        for end in ends(field):
            yield (change := {**(path or {}), key: end})
            if isinstance(field, Choice):
                yield from single_changes(field.options[end].fields, key + ".", change)


def at_random(fields, generator, prefix=""):
    settings = {}
    for field in fields:
        key = prefix + field.name
        stops = field.stops() if isinstance(field, Number) else ends(field)
        if isinstance(field, Choice) or (stops and generator.random() < 0.6):
            settings[key] = generator.choice(ends(field) if generator.random() < 0.15 else stops)
        if isinstance(field, Choice):
            settings |= at_random(field.options[settings[key]].fields, generator, key + ".")
    return settings


def assert_sound(report):
    assert report.findings
    for name, value in report.quantities.items():
        assert not (isinstance(value, float) and math.isnan(value)), name
    for sentence in report.findings.values():
        assert not re.search(r"\b(nan|NaN|inf|None)\b(?! of)|undefined (nats|bits)|−0\.0+\b", sentence), (
            sentence
        )


def outcome(experiment, settings, base):
    """The report, or None after a refusal in words of the product's own."""
    for key, value in settings.items():
        if base.get(key, value) != value:
            base = {name: kept for name, kept in base.items() if not name.startswith(key + ".")}
    try:
        report = experiment.run(experiment.scenario(base | settings))
    except ValueError as error:
        *_, raised = pytest.ExceptionInfo.from_exception(error).traceback
        assert "oracle" in raised.path.parts and "raise" in str(raised.statement), (settings, error)
        return None
    except Exception as error:
        error.add_note(str(settings))
        raise
    assert_sound(report)
    return report


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(("experiment", "preset"), PRESETS)
def test_a_preset_runs_and_its_script_prints_the_same_numbers(
    experiment, preset, capsys, tmp_path, monkeypatch
):
    scenario = experiment.scenario(preset.settings)
    report = experiment.run(scenario)
    assert_sound(report)

    monkeypatch.chdir(tmp_path)
    (tmp_path / f"{experiment.name}.json").write_text(scenario.to_json(), encoding="utf-8")
    exec(experiment.script(scenario), {})  # noqa: S102
    output = capsys.readouterr().out
    if output.startswith("{"):
        printed = {name: json.loads(output)[name] for name in report.quantities}
    else:
        printed = dict(line.split(" = ") for line in output.splitlines())
    assert printed
    for name, value in printed.items():
        if isinstance(report.quantities[name], float):
            assert float(value) == pytest.approx(report.quantities[name], rel=1e-7, abs=1e-12), name


@pytest.mark.parametrize(("experiment", "preset"), PRESETS)
def test_a_preset_survives_its_link_and_its_file(experiment, preset):
    scenario = experiment.scenario(preset.settings)
    query = scenario.to_query()
    assert query.pop("version") == str(VERSION)
    assert settle(experiment.name, experiment.fields, query, complete=True) == (scenario, [])
    assert experiments.load(scenario.to_json().encode()) == (scenario, [])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("experiment", "field"),
    [pytest.param(each, field, id=f"{each.name}: {field.name}") for each in ALL for field in each.fields],
)
def test_a_control_at_its_ends(experiment, field):
    bases = [dict(experiment.scenario(preset.settings)) for preset in experiment.presets]
    for change in single_changes([field]):
        # A refusal may be the first preset's doing, such as a density under a model of counts.
        answered = any(outcome(experiment, change, base) for base in bases[:5])
        assert answered or change.items() & REFUSED, change


@pytest.mark.slow
@pytest.mark.parametrize("experiment", ALL, ids=experiments.NAMES)
def test_seeded_mixtures_of_settings(experiment):
    generator = random.Random(experiment.name)
    tries = 4 if experiment.name in ("networks", "active-learning", "derivations", "testbed") else 15
    assert any([outcome(experiment, at_random(experiment.fields, generator), {}) for _ in range(tries)])  # noqa: C419
