"""The examples with a verdict, and what the commands print of one."""

import json
import math
import re
import shlex

import numpy as np
import pandas as pd
import pytest
import tutorial
from scipy import stats

import oracle
from oracle.cli import main
from oracle.experiments.ensemble import EXPERIMENT
from oracle.io.examples import EXAMPLES


def example(name, **settings):
    return EXPERIMENT.run(EXPERIMENT.scenario({"view": "digits", "view.example": name, **settings}))


def test_the_digits_get_bounds_in_the_pages_unit():
    nats, bits = example("digits"), example("digits", unit="bits")
    assert next(iter(nats.findings)) == "verdict" and nats.quantities["true_entropy"] is None
    assert 0 < nats.quantities["true_entropy_high"] < nats.quantities["divergence_high"]
    assert bits.quantities["true_entropy_high"] == pytest.approx(
        nats.quantities["true_entropy_high"] / math.log(2)
    )


@pytest.mark.slow
@pytest.mark.parametrize("model", ["exact", "overconfident"])
def test_the_estimates_close_on_the_known_truth(model):
    report = example("known", measure="brier", **{"view.example.model": model})
    closing = report.tables["closing"]
    assert ((closing["low"] <= closing["exact"]) & (closing["exact"] <= closing["high"])).all()
    assert closing.loc[closing["outcomes"] == 1, "estimate"].isna().all()
    last = closing[closing["outcomes"] == 100]
    assert last["estimate"].tolist() == pytest.approx(last["exact"].tolist(), abs=0.008)
    assert ("claims too little" in report.tables["answers"]["answer"].iloc[-1]) == (model == "overconfident")


def test_the_motorcycles_noise_is_the_mean_variance_of_its_repeats():
    table = EXAMPLES["mcycle"].table()
    variances = pd.Series(table.floats("accel_g")).groupby(table.floats("time_ms")).var().dropna()
    report = example("motorcycle", measure="variance")
    assert report.quantities["true_entropy"] == pytest.approx(variances.mean())
    assert "28 items" in report.findings["basis"] and (~report.tables["data"]["held_out"]).sum() == 66


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def printed(line):
        assert main(shlex.split(line)) == 0
        return capsys.readouterr().out

    return printed


def test_the_command_prints_pythons_verdict(run):
    random = np.random.default_rng(0)
    array, votes = random.dirichlet([1, 1, 1], (4, 60)), random.integers(3, size=(60, 2))
    np.savez("p.npz", probabilities=array, labels=votes)
    verdict = oracle.compare(
        oracle.Ensemble(array, "member item class"), oracle.Outcomes(votes), "brier"
    ).summary()
    words = ["ensemble", "p.npz", "--layout=member,item,class", "--measure=brier"]
    line = " ".join(words)
    assert run(line).rstrip().endswith(str(verdict)) and run(f"{line} --output t.csv").rstrip().endswith(
        str(verdict)
    )
    for flags in ("--json", "--json --output t.csv"):
        printed = json.loads(run(f"{line} {flags}"))
        assert printed["verdict"]["table"]["divergence"] == pytest.approx(
            dict(verdict.table.loc["divergence"])
        )
        assert printed["verdict"]["findings"] == list(verdict.findings) and printed["label_unit"] == "nats"


def test_draws_print_the_terms_against_the_power_of_the_prior(run):
    rates = np.random.default_rng(0).gamma(17, 1 / 4, (4, 1000))
    np.savez("d.npz", rate=rates, lprior=stats.gamma(5).logpdf(rates))
    line = "draws d.npz --layout=chain,draw --likelihood=poisson(rate) --log-prior=lprior"
    found = json.loads(run(f"{line} --json"))["sensitivity"]
    assert found["power"] == [0.5, 0.8, 1, 1.25, 2] and found["mutual_information_slope"] < 0
    assert found["mutual_information"][::2] == pytest.approx(
        [0.1244143709, 0.1105861427, 0.0904970019], abs=0.008
    )
    assert "From the prior to the power 0.5 to the power 2" in run(line)


def test_the_tutorials_command_prints_what_its_python_finds(run):
    verdict = tutorial.python_verdict()
    (line,) = re.findall(r"^uncertainty-oracle (ensemble .*)", tutorial.TEXT, re.M)
    assert run(line).rstrip().endswith(str(verdict))
