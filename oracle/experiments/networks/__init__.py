"""Real neural networks, judged against exact answers."""

from typing import Any

from oracle.experiments.bands import seeds_field
from oracle.experiments.base import Experiment, Preset, Report
from oracle.experiments.networks import amortised, deep_ensemble
from oracle.scenarios.fields import SEED, Choice, Option
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import UNIT

STUDY = Choice(
    "study",
    "Kind of network",
    "ensemble",
    {
        "ensemble": Option("A deep ensemble", deep_ensemble.FIELDS),
        "amortised": Option("Amortised inference", amortised.FIELDS),
    },
)


def _preset(title: str, lesson: str, study: str, settings: dict[str, Any]) -> Preset:
    return Preset(
        title, lesson, {"study": study} | {f"study.{key}": value for key, value in settings.items()}
    )


PRESETS = (
    _preset(
        "Weight decay is a prior",
        "Strong weight decay pulls every member to the same flat answer. The ensemble then reports more "
        "noise and less doubt, just as it becomes most wrong.",
        "ensemble",
        {"vary": "decay"},
    ),
    _preset(
        "Width is a prior",
        "Narrow networks cannot draw the wave, and report what they cannot draw as noise.",
        "ensemble",
        {"vary": "width"},
    ),
    _preset(
        "Training time is a prior",
        "The labels are fair coin flips. The longer the members train, the more of them they memorise: "
        "expected entropy falls below the true entropy, and mutual information shows little of the error.",
        "ensemble",
        {"vary": "steps", "truth": "coin", "n": 30},
    ),
    _preset(
        "More members, more mutual information",
        "A small ensemble understates its own disagreement, so mutual information grows with its size. "
        "Even ten members show only a fraction of the real error.",
        "ensemble",
        {"vary": "members", "n": 30},
    ),
    _preset(
        "The usual story holds, up to a point: more data",
        "With networks that can draw the truth, each trained on its own resample, more data bring expected "
        "entropy to the true entropy, and mutual information falls with the real error. After a few hundred "
        "points it stops falling: the members still disagree by the noise of their own training.",
        "ensemble",
        {"vary": "n", "bootstrap": True},
    ),
    _preset(
        "Amortised: the total without the split",
        "Within its training range the network predicts as exact inference does, yet an ensemble of them "
        "shows almost none of the mutual information. Imagined outcomes recover most of it.",
        "amortised",
        {},
    ),
    _preset(
        "Amortised: a different prior",
        "The training prior is built into the weights. On tasks from another prior the network makes the "
        "error that exact inference from the wrong prior makes, and its ensemble stays in agreement.",
        "amortised",
        {"test": "other"},
    ),
    _preset(
        "Amortised: imagining too far",
        "Exact inference gets closer to the mutual information with every imagined outcome. The network "
        "can be trusted only while the imagined data sets are as small as those it was trained on.",
        "amortised",
        {"imagined": 400},
    ),
    _preset(
        "Amortised: passing the tests",
        "Trained on a million short histories, the network behaves as a Bayesian would on them: it expects its "
        "forecast to stay, and ignores the order of the flips.",
        "amortised",
        {"largest": 6, "tasks": 1_000_000, "ones": 1, "zeros": 0, "imagined": 5},
    ),
    _preset(
        "Amortised: failing the tests",
        "The same network, after twice as many flips as it was trained on. It still gives a forecast, but it "
        "expects that forecast to move, so no posterior stands behind it.",
        "amortised",
        {"largest": 6, "tasks": 1_000_000, "ones": 9, "zeros": 3, "imagined": 5},
    ),
)


def run(scenario: Scenario) -> Report:
    return (deep_ensemble if scenario["study"] == "ensemble" else amortised).run(scenario)


EXPERIMENT = Experiment(
    "networks", (STUDY, seeds_field(3, 2, 10), SEED, UNIT), PRESETS, run, queue=lambda _: "long"
)
