"""Each sentence is put to a method with that very fault."""

import io
import shutil
import subprocess
import sys
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest

import oracle
from oracle.testbed import Evaluation, baselines, paired


def altered(change):
    def method(problem):
        exact = baselines.exact(problem)
        mean, variance, noise = change(exact.mean, exact.variance, exact.noise_variance)
        return oracle.NormalNormal(mean=mean, variance=variance, noise_variance=noise)

    return method


def collapsed(problem):
    """Five members that nearly agree: more of them would not help."""
    narrow = altered(lambda m, v, s: (m, v / 20, s))(problem)
    return oracle.Draws(narrow.likelihood(narrow.sample(5, problem.seed)), "member item")


FAULTS = {
    "exact": (baselines.exact, "no fault shown"),
    "three": (partial(baselines.exact_draws, members=3), "too few members"),
    "narrow": (altered(lambda m, v, s: (m, v / 4, s)), "overconfident"),
    "collapsed": (collapsed, "overconfident"),
    "quiet": (altered(lambda m, v, s: (m, v / 9, s / 9)), "overconfident"),
    "wide": (altered(lambda m, v, s: (m, 4 * v, s)), "underconfident"),
    "noise": (altered(lambda m, v, s: (m, v + s / 2, s / 2)), "noise booked as ignorance"),
    "ignorance": (altered(lambda m, v, s: (m, v / 10, s + 0.9 * v)), "ignorance booked as noise"),
    "reversed": (altered(lambda m, v, s: (m, v[::-1], s)), "uncertainty at the wrong inputs"),
    "shifted": (altered(lambda m, v, s: (m + 1, v, s)), "predictions off centre"),
}
evaluate = partial(oracle.evaluate, isolate=False, progress=False)


@cache
def faulty():
    return evaluate({name: method for name, (method, _) in FAULTS.items()}, tasks="linear", sizes=10, seeds=8)


@cache
def faulty_summary():
    return faulty().summary()


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_is_named(name):
    summary, fault = faulty_summary(), FAULTS[name][1]
    assert summary.table.set_index("method")["diagnosis"][name] == fault
    assert summary.sentences[name].startswith(
        f"{name}: {'its terms are the exact ones' if name == 'exact' else fault}"
    )


def test_the_table_and_sentences_hold_the_runs_numbers():
    summary, runs = faulty_summary(), faulty().runs.groupby("method")
    table = summary.table.set_index("method")
    for method in FAULTS:
        assert table["divergence"][method] == pytest.approx(runs["divergence"].mean()[method])
        assert table["divergence_se"][method] == pytest.approx(runs["divergence"].sem()[method])
    wide = runs[["between", "exact_between"]].mean().loc["wide"]
    assert (
        f"mutual information is {wide['between']:.3g} (exact: {wide['exact_between']:.3g})"
        in summary.sentences["wide"]
    )
    assert summary.sentences["wide"][:40] in str(summary) and "<table" in summary._repr_html_()


@pytest.mark.slow
def test_differences_within_their_errors_are_left_undecided():
    def draws(offset):
        return lambda problem: baselines.exact_draws(
            type(problem)(**vars(problem) | {"seed": problem.seed + offset})
        )

    methods = {"a": draws(0), "b": draws(1000), "wide": altered(lambda m, v, s: (m, 9 * v, s))}
    note = evaluate(methods, tasks="linear", sizes=10, seeds=6).summary().notes[1]
    assert "mutual information" in note and note.index("6 seeds cannot tell it from") < note.index(
        "; then wide"
    )


def test_too_few_seeds_cannot_tell_and_never_tie():
    best = np.array([1.0, 1.4, 16.5])
    scores = pd.DataFrame(
        {"wild": [2.0, 190, 513], "near": np.add(best, [0.1, -0.1, 0.1]), "worse": best + 1, "best": best}
    )
    assert paired.lead(scores) == ("best", ["near"], ["wild"])
    rows = faulty().runs.query("method in ('exact', 'wide') and seed < 3")
    result = Evaluation(rows.assign(between_error=[*best, *scores["wild"]]))
    (note,) = (note for note in result.summary().notes if note.startswith("By mean error in the mutual"))
    assert "3 seeds cannot tell it from wide" in note and "tie" not in note
    assert r"wide & $235{}^{?}" in result.to_latex("between_error")


def test_every_ranking_says_who_beats_claiming_nothing():
    note, errors = faulty_summary().notes[2], faulty().runs.groupby("method")["between_error"].mean()
    nothing = faulty().runs["exact_between"].mean()
    better, worse = note.split("Better than that: ")[1].split("Worse: ")
    assert f"errs by {nothing:.2f}"[:-1] in note
    assert "narrow" in better and "noise" in worse and errors["narrow"] < nothing < errors["noise"]
    runs = faulty().runs.query("method == 'narrow'")
    collapsed = Evaluation(runs.assign(between_error=runs["exact_between"] - 1e-6))
    assert collapsed.summary().notes[0].endswith("No different: narrow.")


def test_signs_are_paired():
    luck, noise = np.arange(5) * 100.0, np.array([0.1, -0.1, 0.05, -0.02, 0.01])
    assert paired.sign(luck + 1 + noise, luck) == 1 and paired.sign(luck, luck + 1 + noise) == -1
    assert paired.sign(luck + noise, luck) == paired.sign([2], [1]) == paired.sign(luck, luck) == 0
    assert paired.sign([1, 1, 1, 1, 1, 900], np.zeros(6)) == 1 and paired.sign([1, 1, 900], np.zeros(3)) == 0
    assert paired.sign([np.inf, 1], [2, 2]) == 1 and paired.sign([np.inf] * 3, [np.inf] * 3) == 0


@pytest.mark.parametrize(
    ("mean", "error", "text"),
    [
        (0.012345, 0.00123, "0.0123 ± 0.0012"), (0.5678, 0.0021, "0.568 ± 0.002"), (0, 0, "0"), (3e-17, 1e-17, "0"),
        (123.4, 56.7, "123 ± 57"), (np.inf, np.nan, "∞"), (np.nan, np.nan, "–"), (0.25, np.nan, "0.25"),
        (2.5e7, 1.1e7, "2.50e+07 ± 1.1e+07"),
    ],
)  # fmt: skip
def test_a_mean_has_the_digits_that_its_error_allows(mean, error, text):
    assert paired.with_error(mean, error) == text


def test_a_wrong_model_is_said_to_miss_the_truth():
    result = evaluate({"exact": baselines.exact}, tasks=["linear", "wrong-curve"], sizes=100, seeds=4)
    note = result.summary().notes[-1]
    assert (
        note.startswith("On wrong-curve the model is wrong")
        and "even the exact posterior's terms miss" in note
    )
    assert f"{result.runs['exact_divergence'][4:].mean():.3f}" in note


@pytest.mark.slow
def test_one_seed_and_no_result_claim_nothing():
    methods = {"exact": baselines.exact, "laplace": baselines.laplace, "bad": lambda problem: 1 / 0}
    result = evaluate(methods, tasks="cells", sizes=10, seeds=1)
    summary = result.summary()
    assert summary.table["diagnosis"].tolist() == ["cannot tell", "does not apply", "failed"]
    assert "cannot tell" in summary.sentences["exact"] and not summary.notes
    assert summary.sentences["laplace"] == "laplace: does not apply to these tasks."
    assert "mathbf" not in result.to_latex() and result.plot().to_dict()


def test_runs_read_back_from_csv_give_the_same_summary():
    runs = pd.read_csv(io.StringIO(faulty().runs.to_csv(index=False)))
    assert str(Evaluation(runs).summary()) == str(faulty_summary())
    for changed, cause in (
        (pd.concat([runs, runs]), "repeat"), (runs.drop(columns="within"), "lacks the columns 'within'"),
        (runs.assign(version=3), "format version '3'"),
        (runs[:0], "no rows"), (runs.assign(measure=["entropy", "crps"] * 40), "all be under"),
    ):  # fmt: skip
        with pytest.raises(ValueError, match=cause):
            Evaluation(changed)


def test_latex_marks_the_best_and_only_ties_with_it():
    lines = {line.split(" & ")[0]: line for line in faulty().to_latex("between_error").splitlines()}
    assert [name for name in FAULTS if "mathbf" in lines[name]] == ["exact", "quiet", "shifted"]
    exact = paired.mean_and_error(faulty().runs.query("method == 'wide'")["exact_between"])
    assert paired.rounded(*exact)[0] in lines[r"\emph{Exact value}"]
    with pytest.raises(ValueError, match="a label may hold"):
        faulty().to_latex(label=r"a}\input{b")
    assert (
        paired.rounded(*paired.mean_and_error(faulty().runs.query("method == 'wide'")["between_error"]))[0]
        in lines["wide"]
    )
    with pytest.raises(ValueError, match="scores must be among"):
        faulty().to_latex("nothing")


def awkward():
    names = dict(
        zip(
            FAULTS,
            [r"a_b & 50% \input{x}", "[#1] $x^2$ ~ <b>", "*", "β-NLL σ² µ Ω x₁", "Bürkner – ≠ 学 🙂 ą"],
            strict=False,
        )
    )
    runs = faulty().runs.replace({"method": names})
    runs.loc[runs["method"] == "wide", "divergence"] = np.inf
    runs.loc[9, "failure"] = "ValueError: {"
    return Evaluation(
        pd.concat([runs.assign(task=f"t_{i}", size=n) for i in range(4) for n in (10, 30, 100)])
    )


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_and_fits_the_page(tmp_path):
    tables = awkward().to_latex(label="tab:a_b")
    head = r"\documentclass{article}\usepackage{booktabs}"
    (tmp_path / "t.tex").write_text(rf"{head}\begin{{document}}{tables}\ref{{tab:a_b-2}}\end{{document}}")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0 and "Overfull" not in done.stdout and "too large" not in done.stdout, (
        done.stdout
    )
    assert r"\ensuremath{\beta}-NLL" in tables and "[}U+5B66]" in tables
    assert tables.count(r"\label{tab:a_b}") == tables.count(r"\label{tab:a_b-2}") == 1
    assert tables.count(r"\begin{table}") > 1 and r"\input" not in tables and r"\infty" in tables


@pytest.mark.slow
def test_the_figure_draws_the_summarys_means():
    (rows,) = faulty().plot("divergence").to_dict()["datasets"].values()
    table = faulty_summary().table
    np.testing.assert_allclose([row["mean"] for row in rows], table["divergence"])
    np.testing.assert_allclose([row["high"] for row in rows], table["divergence"] + table["divergence_se"])


@pytest.mark.slow
def test_the_testbed_loads_no_drawing_library():
    script = (
        "import sys, oracle.testbed.baselines; assert not {'altair', 'streamlit', 'dask'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
