"""Every preset as a test's parameters. The quick suite runs one for each page, and no long work."""

import pytest

from oracle import experiments

ALL = [experiments.find(name) for name in experiments.NAMES]


def _quick(experiment):
    brief = (
        each for each in experiment.presets if experiment.queue(experiment.scenario(each.settings)) != "long"
    )
    return next(brief, None)


PRESETS = [
    pytest.param(
        each,
        preset,
        id=f"{each.name}: {preset.title}",
        marks=[pytest.mark.slow] * (preset is not _quick(each)),
    )
    for each in ALL
    for preset in each.presets
]
