"""A visitor's own predictions. A scenario holds what was said of the files, and their digest, but not the files."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from oracle.ensembles.layout import AXES, SAMPLER_AXES
from oracle.experiments.ensemble import study
from oracle.io.predictions import stan
from oracle.io.predictions.draws import load_draws, variables
from oracle.io.predictions.files import File, Loaded, inspect, load
from oracle.io.source import Source
from oracle.io.tables import numerals
from oracle.messages import Refusal
from oracle.scenarios.fields import Choice, Text, options
from oracle.scenarios.scenario import Scenario

_KINDS = {
    "probabilities": "Probabilities",
    "logits": "Logits or log-probabilities",
    "means": "Means of Gaussian members",
    "draws": "A sampler's draws of parameters",
}
_LABELS = {"classes": "Classes", "counts": "Votes counted for each class", "soft": "One-hot or probabilities"}

_LAYOUT = (
    "The axes in order, such as `chain draw item`. For a table of bare numbers, `member item` says that each row "
    "is a member. Empty: as the file suggests."
)
FORMS = """\
- **Class probabilities or logits:** an array from `numpy.save` or `numpy.savez`; a table with the columns \
member, item, class and probability (or logit); or a table with a column for each member.
- **Gaussian members:** a .npz with `means` and `variances`, or a table with the columns member, item, mean and variance.
- **A sampler's draws:** CmdStan's CSV files, all chains chosen at once, or a .npz with an array for each variable."""
LABEL_FORMS = (
    "An array with a class for each item, or with one more axis for several votes; or a table with the columns "
    "item and label, one row a vote. For Gaussian members and draws, the values that were observed."
)
AXIS_NAMES = AXES + SAMPLER_AXES


def _text(name: str, label: str, help: str = "") -> Text:
    return Text(name, label, most=1000, help=help, since=2, before="")


FIELDS = (
    Text("layout", "Layout", most=60, help=_LAYOUT),
    Choice("kind", "The values are", "probabilities", options(_KINDS)),
    Choice("labels", "The labels are", "classes", options(_LABELS)),
    _text("file", "Digest of the files"),
    _text("array", "Array of predictions"),
    _text("variances", "Variances", "One number, or an array's name in the .npz. Empty: the file's own."),
    _text(
        "likelihood", "Likelihood",
        "A distribution by SciPy's name or Stan's, with formulas of the variables as its arguments: "
        "`poisson(mu=lambda)`, `normal(mu, sigma)` or `poisson(mu=exp(eta))`.",
    ),
    _text("classes", "Names of the classes", "In the order in which the labels count them, between commas."),
    _text("ignore_label", "Label to ignore", "Such as 255 or -100. Those items are left out of the log loss."),
)  # fmt: skip
BLANK = {f"view.{field.name}": field.default for field in FIELDS}
OF_LABELS = ("view.labels", "view.classes", "view.ignore_label")
_CONTROLS = {field.name: field.label for field in FIELDS}
_CONTROLS |= dict.fromkeys(("vote_counts", "label_probabilities"), _CONTROLS["labels"])


def files(source: Source) -> list[File]:
    return [
        File(name, content, study.LARGEST_ARRAY, **source.reading) for name, content in source.files.items()
    ]


def read(source: Source) -> Source:
    """CmdStan's files may be too wide for a table, and are read once the likelihood says which columns."""
    if sum(map(len, source.files.values())) > study.LARGEST_ARRAY:
        return replace(
            source,
            refusal=f"Together the files are over {study.LARGEST_ARRAY // 10**6} MB. The command line takes any size.",
        )
    try:
        for file in files(source):
            if not (file.is_table or file.stored()):
                file.array(words=True)
    except ValueError as error:
        return replace(source, refusal=str(error))
    return source if stan.is_stan(files(source)[0]) else source.read()


def axes(source: Source, scenario: Scenario) -> list[tuple[int, str | None]]:
    """Each axis of a single array of predictions: its length, and what the visitor said it counts."""
    (file, *others), names = files(source), scenario["view.layout"].split()
    if others or file.is_table or scenario["view.kind"] == "draws":
        return []
    if not 0 < len(shape := file.shape(scenario["view.array"])) <= study.MOST_AXES:
        raise ValueError(f"The array has {len(shape)} axes. The page takes from 1 to {study.MOST_AXES}.")
    names = names if len(names) == len(shape) else ["?"] * len(shape)
    return [(n, name if name in AXIS_NAMES else None) for n, name in zip(shape, names, strict=True)]


def question(source: Source, scenario: Scenario) -> str:
    """What the visitor has yet to say about the files, if anything."""
    if scenario["view.kind"] == "draws" and not scenario["view.likelihood"].strip():
        return "Name the likelihood, such as poisson(mu=lambda)."
    try:
        found = axes(source, scenario)
    except Refusal:
        return f"The file holds several arrays. Choose the “{_CONTROLS['array']}”, or say that they are a sampler's draws."
    except ValueError:
        return ""  # loading will say why
    names, binary = [name for _, name in found], scenario["view.kind"] != "means"
    if None in names:
        advice = " A binary model with a single output has no class axis." * binary
        return (
            f"The array has shape {tuple(length for length, _ in found)}. Say what each axis counts.{advice}"
        )
    if (1, "class") in found and binary:
        return "An axis of length 1 holds no classes. For a binary model with a single output, choose “item” for it."
    if names.count("class") > binary:
        return "Only one axis can count classes." if binary else "Gaussian members have no classes."
    if names and set(names) <= {"item", "class"}:
        return "One axis must count the members, or a sampler's chains or draws."
    return ""


def settings_for(source: Source | None, now: Scenario) -> dict[str, Any]:
    """What was said of other files never applies. A link that names no file is meant for the next one."""
    if not source:
        return BLANK
    if now["view.file"] == source.digest:
        return {}
    first, *others = files(source)
    kind = "draws" if stan.is_stan(first) or (others and first.suffix == ".npz") else None
    with suppress(ValueError):  # loading will say why
        kind = kind or inspect(first)[2]
    linked = {key: now[key] for key in BLANK if now[key] != BLANK[key] and not now["view.file"]}
    return BLANK | linked | {"view.file": source.digest} | ({"view.kind": kind} if kind else {})


def head(source: Source, array: str, rows: int = 5, columns: int = 8) -> dict[str, list[Any]]:
    """The first rows of CmdStan's draws, or of an array along its last axis."""
    file = files(source)[0]
    if file.is_table:
        names = [name for name in stan.column_names(file) if not name.endswith("__")][:columns]
        values = stan.read(file, names)[0][:rows]
        places: list[Any] = list(range(1, len(values) + 1))
    else:
        whole = np.atleast_2d(file.array(array))
        indices = [np.unravel_index(at, whole.shape[:-1]) for at in range(min(rows, whole[..., :1].size))]
        values = np.array([whole[index][:columns] for index in indices], ndmin=2)
        places, names = (
            [f"[{', '.join(map(str, index))}]" for index in indices],
            list(map(str, range(columns))),
        )
    cells = {
        name: [f"{value:.4g}" for value in column] for name, column in zip(names, values.T, strict=False)
    }
    return {"draw" if file.is_table else "index": places} | cells


def variables_in(source: Source) -> str:
    """What a likelihood may name, as a sentence."""
    found = [f"{name[:40]}{list(shape) or ''}" for name, shape in variables(files(source)).items()]
    return f"The variables are {', '.join(found[:30])}{', …' * (len(found) > 30)}."


def loaded(source: Source, labels: Source | None, scenario: Scenario) -> Loaded:
    said, given = scenario.under("view"), files(source)
    labelled = files(labels)[0] if labels else None
    kind, layout = said["kind"], said["layout"].strip() or None
    if kind == "draws":
        return load_draws(given, said["likelihood"], None if given[0].is_table else layout, labels=labelled)
    if given[1:]:
        raise Refusal(
            "Several files are read only as the chains of a sampler's draws. Labels have a place of their own.",
            kind="draws",
        )
    axes(source, scenario)  # refuses too many
    rest: dict[str, Any]
    if kind == "means":
        number = numerals.read(variances := said["variances"].strip(), ".")
        rest = {"variances": variances if number is None else number}
    else:
        rest = {
            form: bool(labels) and said["labels"] == key
            for form, key in (("counted", "counts"), ("soft", "soft"))
        }
        rest["classes"] = [name.strip() for name in said["classes"].split(",") if name.strip()] or None
        rest["ignore_label"] = said["ignore_label"].strip() or None
    return load(given[0], layout, kind, key=said["array"], labels=labelled, **rest)


def complaint(error: ValueError) -> str:
    """A refusal as a sentence that names the control which would cure it."""
    text = str(error)[:1].upper() + str(error)[1:].removesuffix(".") + "."
    controls = [f"“{_CONTROLS[name]}”" for name in getattr(error, "remedy", ()) if name in _CONTROLS]
    return f"{text} See {' or '.join(dict.fromkeys(controls))}, above." if controls else text


def snippet(scenario: Scenario) -> str:
    """A call of the command line, which reads the same files."""
    said = scenario.under("view")
    if said["kind"] == "draws":
        command, flags = ["draws", "chain1.csv", "chain2.csv"], ["likelihood", "layout"]
    else:
        command = ["ensemble", "predictions.npz" if said["layout"] else "predictions.csv"]
        command += ["--logits"] * (said["kind"] == "logits")
        flags = ["layout", "array", *["variances"] * (said["kind"] == "means")]
    command += [f"--{name}={said[name]}" for name in flags if said[name]]
    command.append(f"--measure={scenario['measure']}")
    return f"from oracle.cli import main\n\n# Name your own files. Entropies are printed in nats.\nmain({command!r})\n"
