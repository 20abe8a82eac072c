"""A visitor's own predictions. A scenario holds what was said of the files, and their digest, but not the files."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from oracle.ensembles.layout import AXES, SAMPLER_AXES
from oracle.experiments.ensemble import study
from oracle.io.predictions import roles
from oracle.io.predictions.draws import load_draws, stan, variables
from oracle.io.predictions.draws.tabled import columns_of
from oracle.io.predictions.draws.variables import entry
from oracle.io.predictions.files import File, Loaded, load
from oracle.io.predictions.options import Options
from oracle.io.predictions.source import VARIANCES
from oracle.io.source import Source
from oracle.io.tables import numerals
from oracle.messages import Question, quoted
from oracle.scenarios.fields import Choice, Text, options
from oracle.scenarios.scenario import Scenario

_KINDS = {
    "probabilities": "Probabilities",
    "logits": "Logits or log-probabilities",
    "means": "Means of Gaussian members",
    "draws": "A sampler's draws of parameters",
}
_LABELS = {"classes": "Classes", "counts": "Votes counted for each class", "soft": "One-hot or probabilities"}

_MATCHES = {"position": "As listed", "sorted": "Sorted by id"}
_LABEL_FORMS = {"classes": "labels", "counts": "vote_counts", "soft": "label_probabilities"}

_LAYOUT = (
    "The axes in order, such as `chain draw item`. For a table of bare numbers, `member item` says that each row "
    "is a member."
)
FORMS = """\
- **Class probabilities or logits:** an array from `numpy.save` or `numpy.savez`; a table with the columns \
member, item, class and probability (or logit); or a table with a column for each member.
- **Gaussian members:** a .npz with `means` and `variances`, or a table with the columns member, item, mean and variance.
- **A sampler's draws:** CmdStan's CSV files, all chains chosen at once; a table of draws; ArviZ's .nc; or a .npz \
with an array for each variable."""
LABEL_FORMS = (
    "What was observed for each item: one column, a column for each rater, a row for each item and rater, or "
    "counts by class; or an array. For Gaussian members and draws, the observed values."
)
INPUT_FORMS = (
    "A table with a row for each item, whose columns the likelihood may name, as x in poisson_log(a + b*x)."
)
AXIS_NAMES = AXES + SAMPLER_AXES


def _text(name: str, label: str, help: str = "", since: int = 2) -> Text:
    return Text(name, label, most=1000, help=help, since=since, before="")


def _choice(name: str, label: str, labels: Mapping[str, str]) -> Choice:
    return Choice(name, label, "auto", options({"auto": "Auto", **labels}), since=3, before="auto")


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
        "`poisson(mu=lambda)`, `categorical(theta)` or `normal(alpha + beta[1]*x, sigma)`.",
    ),
    _text("classes", "Names of the classes", "In the order in which the labels count them, between commas."),
    _text("ignore_label", "Label to ignore", "Such as 255 or -100, which then marks a gap."),
    Text("role", "Roles of the columns", most=100_000, since=3, before=""),  # a line for each ROLE=COLUMN
    _text("members", "Members", "Names between commas, a glob as `run*`, or `{member}_p{class}`.", 3),
    _choice("match", "Labels meet items", _MATCHES),
    _choice("match_inputs", "Inputs meet items", _MATCHES),
    _choice("labels_from", "Labels count from", {"0": "0", "1": "1"}),
    _choice("indices_from", "Indices count from", {"0": "0", "1": "1"}),
    _text("warmup", "Warm-up", "How many draws to leave out at the start of each chain.", 3),
    _text("thin", "Keep one draw in", "Such as 5. Empty: all are kept.", 3),
    _text("items", "Items", "A range such as 1-100. Empty: all.", 3),
    _text("log_prior", "Log prior", "A variable such as `lprior`, to see what the split owes to the prior.", 3),
)  # fmt: skip
BLANK = {f"view.{field.name}": field.default for field in FIELDS}
OF_TABLE = {
    "labels": ("view.labels", "view.classes", "view.ignore_label", "view.match", "view.labels_from"),
    "inputs": ("view.match_inputs",),
}
_CONTROLS = {field.name: field.label for field in FIELDS}
_CONTROLS |= dict.fromkeys(("vote_counts", "label_probabilities"), _CONTROLS["labels"])


def files(source: Source) -> list[File]:
    return [
        File(name, content, study.LARGEST_ARRAY, source.reading) for name, content in source.files.items()
    ]


def read(source: Source) -> Source:
    """CmdStan's files may be too wide for a table, and are read once the likelihood says which columns."""
    if sum(map(len, source.files.values())) > study.LARGEST_ARRAY:
        limit = f"Together the files are over {study.LARGEST_ARRAY // 10**6} MB."
        return replace(source, refusal=f"{limit} The command line takes any size.")
    try:
        for file in files(source):
            if file.suffix == ".nc":
                variables([file])
            elif not (file.is_table or file.stored()):
                file.array(words=True)
    except ValueError as error:
        return replace(source, refusal=str(error))
    first = files(source)[0]
    return source.read() if first.is_table and not stan.is_stan(first) else source


def role_names(table: str, scenario: Scenario) -> roles.Names:
    """The roles that the columns of the predictions (""), the "labels" or the "inputs" may have."""
    first = roles.DRAWS if scenario["view.kind"] == "draws" else roles.PREDICTIONS
    return {"labels": roles.LABELS, "inputs": roles.INPUTS}.get(table, first)


def _role_lines(scenario: Scenario, table: str) -> tuple[list[str], list[str]]:
    """What was said of this table's columns, and of the others'."""
    own: list[str] = []
    others: list[str] = []
    for line in scenario["view.role"].splitlines():
        meant = re.match(r"\w+=(labels|inputs):", line)
        (own if (meant[1] if meant else "") == table else others).append(line)
    return own, others


def has_roles(scenario: Scenario, table: str) -> bool:
    return bool(_role_lines(scenario, table)[0])


def without_roles(scenario: Scenario, table: str) -> dict[str, str]:
    return {"view.role": "\n".join(_role_lines(scenario, table)[1])}


def roles_in(source: Source, table: str, scenario: Scenario) -> roles.Roles:
    """Each column's role, by its name or by what the visitor said. What was said of no column is passed over."""
    file, names = files(source)[0], role_names(table, scenario)
    is_read = file.is_table and not source.refusal
    columns = source.table.columns if source.table else columns_of(file) if is_read else ()
    if names is roles.DRAWS and stan.has_settings(file):
        names = roles.SAMPLERS_OWN
    with suppress(ValueError):  # the figures say why
        return roles.StatedRoles(_role_lines(scenario, table)[0], [table]).assign(columns, names, table)
    return roles.StatedRoles((), [table]).assign(columns, names, table)


def role_columns(found: roles.Roles, scenario: Scenario) -> list[str]:
    """Those to offer a role for. Of draws, an entry of a variable or a sampler's diagnostic needs none."""
    if found.table or scenario["view.kind"] != "draws":
        return list(found.columns)
    plain = (name for name in found.columns if not (entry(name).indices or name.endswith("__")))
    return sorted({*plain, *found.assigned}, key=list(found.columns).index)


def with_role(found: roles.Roles, column: str, role: str | None, scenario: Scenario) -> dict[str, str]:
    stated = {name: found.assigned[name] for name in found.stated} | {column: role}
    lines = [line for name, own in stated.items() if own for line in found.option(own, name)]
    return {"view.role": "\n".join(_role_lines(scenario, found.table)[1] + lines)}


def answered(answer: Mapping[str, Any], scenario: Scenario) -> dict[str, Any]:
    """The settings for an answer to a `Question`. Options that are no settings are passed over."""
    settings, lines = {}, scenario["view.role"].splitlines()
    for name, value in answer.items():
        values = list(map(str, value if isinstance(value, list | tuple) else [value]))
        if name == "role":
            lines += values
        elif name == "members" and len(values) > 1:  # names that hold commas
            lines += [f"value={each}" for each in values]
        elif name == "measure":
            settings[name] = value
        elif name in ("vote_counts", "label_probabilities"):
            settings["view.labels"] = next(key for key, form in _LABEL_FORMS.items() if form == name)
        elif f"view.{name}" in BLANK:
            settings[f"view.{name}"] = ",".join(values)
    return (
        settings | {"view.role": "\n".join(lines)} | ({"view.kind": "means"} if "variances" in answer else {})
    )


def axes(source: Source, scenario: Scenario) -> list[tuple[int, str | None]]:
    """Each axis of a single array of predictions: its length, and what the visitor said it counts."""
    (file, *others), names = files(source), scenario["view.layout"].split()
    if others or file.suffix not in (".npy", ".npz") or scenario["view.kind"] == "draws":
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
    except Question:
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
    kind = _kind_of(source)
    linked = {key: now[key] for key in BLANK if now[key] != BLANK[key] and not now["view.file"]}
    if kind == "draws" and files(source)[0].suffix != ".npz":
        linked.pop("view.layout", None)  # it was meant for an array
    return BLANK | linked | {"view.file": source.digest} | ({"view.kind": kind} if kind else {})


def _kind_of(source: Source) -> str | None:
    """What the files say that they hold. It only presets a control."""
    first, *others = files(source)
    if first.suffix == ".nc" or (others and first.suffix == ".npz"):
        return "draws"
    if not first.is_table:
        return "means" if not source.refusal and set(VARIANCES) & set(first.stored()) else None
    if stan.is_stan(first) or stan.has_log_density(first):
        return "draws"
    columns = source.table.columns if source.table else ()
    found = roles.StatedRoles((), [""]).assign(columns, roles.PREDICTIONS)
    is_drawn = roles.StatedRoles((), [""]).assign(columns, roles.DRAWS).of("chain", "draw")
    if is_drawn and not found.of("class", "probability", "logit", "value", "variance"):
        return "draws"
    if found.of("mean") and found.of("variance", "sd") and (found.of("member") or found.of("mean")[1:]):
        return "means"
    return "logits" if found.of("logit") else None


def head(source: Source, array: str, rows: int = 5, columns: int = 8) -> dict[str, list[Any]]:
    """The first rows of CmdStan's draws, or of an array along its last axis."""
    file = files(source)[0]
    if file.suffix == ".nc":
        return {}
    if file.is_table:
        names = [name for name in stan.column_names(file) if not name.endswith("__")][:columns]
        values = stan.read(file, names, knows_warmup=True)[0][:rows]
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


def _whole_number(said: Mapping[str, Any], name: str) -> int | None:
    if (text := said[name].strip()) in ("", "auto"):
        return None
    if not re.fullmatch(r"[0-9]{1,9}", text):
        raise ValueError(f"“{_CONTROLS[name]}” must be a whole number, not {quoted(text)}.")
    return int(text)


def _options(scenario: Scenario, tables: Sequence[str]) -> Options:
    """Without what was said of a file that is not there."""
    said = scenario.under("view")
    thin, is_drawn = _whole_number(said, "thin"), said["kind"] == "draws"
    return Options(
        array=said["array"],
        role=tuple(line for table in tables for line in _role_lines(scenario, table)[0]),
        members=(said["members"].strip(),) if said["members"].strip() and "" in tables else (),
        label_form=_LABEL_FORMS[said["labels"]] if said["kind"] != "means" else "labels",
        classes=tuple(
            name.strip() for name in said["classes"].split(",") if name.strip() and said["kind"] != "means"
        ),
        labels_from=_whole_number(said, "labels_from"),
        ignore_label=said["ignore_label"].strip() or None,
        match=None if said["match"] == "auto" else said["match"],
        match_inputs=None if said["match_inputs"] == "auto" else said["match_inputs"],
        indices_from=_whole_number(said, "indices_from"),
        warmup=_whole_number(said, "warmup") if is_drawn else None,
        thin=thin if is_drawn and thin is not None else 1,
        log_prior=said["log_prior"].strip(),
        items=said["items"].strip(),
    )


def loaded(source: Source, labels: Source | None, inputs: Source | None, scenario: Scenario) -> Loaded:
    said, given = scenario.under("view"), files(source)
    kind, layout = said["kind"], said["layout"].strip() or None
    labelled = files(labels)[0] if labels else None
    covariates = files(inputs)[0] if inputs and kind == "draws" else None
    tables = [name for name, file in (("labels", labelled), ("inputs", covariates)) if file and file.is_table]
    chosen = _options(scenario, ["", *tables] if given[0].is_table or kind == "draws" else tables)
    if kind == "draws":
        likelihood, most = said["likelihood"], study.MOST_DRAWN
        return load_draws(given, likelihood, layout, chosen, labels=labelled, inputs=covariates, most=most)
    if given[1:]:
        raise Question(
            "Several files are read only as the chains of a sampler's draws. Labels have a place of their own.",
            {"They are chains": {"kind": "draws"}},
        )
    axes(source, scenario)  # refuses too many
    variances = said["variances"].strip() if kind == "means" else ""
    number = numerals.read(variances, ".")
    return load(
        given[0], layout, None if kind == "probabilities" else kind, chosen, labels=labelled,
        variances=variances if number is None else number,
    )  # fmt: skip


def complaint(error: ValueError) -> str:
    """A refusal as a sentence that names the control which would cure it."""
    text = str(error)[:1].upper() + str(error)[1:].removesuffix(".") + "."
    controls = [f"“{_CONTROLS[name]}”" for name in getattr(error, "remedy", ()) if name in _CONTROLS]
    return f"{text} See {' or '.join(dict.fromkeys(controls))}, above." if controls else text


def asked(error: ValueError) -> Question | str:
    """The error as a question, if a control on the page can answer it, or else as a complaint.

    The question is a new one, since a traceback would keep all that was read alive.
    """
    if isinstance(error, Question) and error.answers:
        # The rows of a second table are typed into its own control.
        answers = {words: each for words, each in error.answers.items() if "=…" not in str(each.get("read"))}
        return Question(str(error), answers)
    remedy = {name: value for name, value in getattr(error, "remedy", {}).items() if f"view.{name}" in BLANK}
    answers = {f"Set “{_CONTROLS[n]}” to {quoted(v)}": {n: v} for n, v in remedy.items() if v is not ...}
    if not answers:
        return complaint(error)
    return Question(complaint(ValueError(str(error)) if "layout" in remedy else error), answers)


def snippet(scenario: Scenario) -> str:
    """A call of the command line, which reads the same files."""
    said = scenario.under("view")
    if said["kind"] == "draws":
        command = ["draws", "chain1.csv", "chain2.csv"]
        flags = ["likelihood", "indices_from", "warmup", "thin", "log_prior"]
    else:
        is_array = said["layout"] and not (said["role"] or said["members"])
        command = ["ensemble", "predictions.npz" if is_array else "predictions.csv"]
        command += ["--logits"] if said["kind"] == "logits" else []
        flags = ["array", "members", *(["variances"] if said["kind"] == "means" else [])]
    given = [name for name in (*flags, "layout", "items") if said[name] != BLANK[f"view.{name}"]]
    command += [f"--{name.replace('_', '-')}={said[name]}" for name in given]
    command += [f"--role={line}" for line in _role_lines(scenario, "")[0]]
    command.append(f"--measure={scenario['measure']}")
    return (
        "from oracle.cli import main\n\n# Name your own files, and add any --labels or --inputs. Entropies are in nats.\n"
        f"main({command!r})\n"
    )
