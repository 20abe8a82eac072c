"""A setting added after version 1 leaves the saved files and links whole."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from oracle import experiments
from oracle.scenarios.fields import Number
from oracle.scenarios.scenario import VERSION, settle, unpack

FILES = [
    file for file in (Path(__file__).parent / "version-1").glob("*.json") if b'"version"' in file.read_bytes()
]
ADDED = Number("added", "Added", 5, 0, 9, since=VERSION, before=1)


@pytest.mark.parametrize("file", sorted(FILES), ids=lambda file: file.name)
def test_an_old_file_takes_the_value_that_it_meant_and_a_new_one_must_hold_it(file):
    name, stored, version = unpack(file.read_bytes())
    fields = (*experiments.find(name).fields, ADDED)
    scenario, _ = settle(name, fields, stored, complete=True, strict=True, version=version)
    assert scenario["added"] == 1 and json.loads(scenario.to_json())["version"] == VERSION
    with pytest.raises(ValueError, match="added is missing"):
        settle(name, fields, stored, complete=True, strict=True, version=VERSION)


def test_a_later_setting_must_say_what_older_scenarios_meant():
    with pytest.raises(TypeError, match="older scenarios"):
        replace(ADDED, before=None)
