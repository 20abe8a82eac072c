"""The release's calls and presets give what they gave. A later release may add keys, and drops none.

The exceptions are in the changelog: a few members, or under 100 observations, no longer give a standard error.
"""

import json
import math
from pathlib import Path

import pytest
from saved.released import CALLS, report

RELEASED = json.loads((Path(__file__).parent / "version-1/released.json").read_text(encoding="utf-8"))


def assert_holds(found, recorded, tolerance, is_withheld, where=""):
    if isinstance(recorded, dict):
        assert recorded.keys() <= found.keys(), where
        for key, value in recorded.items():
            assert_holds(found[key], value, tolerance, is_withheld, f"{where}/{key}")
    elif isinstance(recorded, list):
        for one, other in zip(found, recorded, strict=True):
            assert_holds(one, other, tolerance, is_withheld, where)
    elif where.endswith("standard_error") and is_withheld:
        assert found is None or math.isnan(found), where
    elif isinstance(recorded, float):
        assert found == pytest.approx(recorded, rel=tolerance, abs=1e-13), where
    else:
        assert found == recorded, where


@pytest.mark.parametrize("name", RELEASED["calls"])
def test_a_call_gives_what_it_gave(name):
    assert_holds(CALLS[name](), RELEASED["calls"][name], 1e-9, name.startswith("ensembles"))


@pytest.mark.slow
@pytest.mark.parametrize("preset", RELEASED["presets"], ids=lambda preset: preset["experiment"])
def test_a_preset_gives_what_it_gave(preset):
    found = report(preset["experiment"], preset["settings"])
    is_withheld = any(name in preset["settings"].values() for name in ("digits", "newcomb"))
    assert_holds(found, preset["report"], 1e-6, is_withheld)
