import itertools
import math

import numpy as np
import pytest
from scipy import stats

from oracle.experiments import quantities
from oracle.experiments.explorer import EXPERIMENT, measured, posterior
from oracle.experiments.explorer.growth import PARTS
from oracle.experiments.explorer.settings import prior_of
from oracle.io.tables import read_pasted
from oracle.measures import MEASURES
from oracle.scenarios.units import number

CLAIMS = "claims,years\n3,1.5\n0,0.5\n7,4\n3,1.5\n2,NA"


def own(text, columns, **settings):
    table = read_pasted(text)
    given = measured.table_settings(table, table.columns[0], **columns)
    return EXPERIMENT.scenario({"source": "own", **given, **settings})


def test_exposures_add_to_the_rate_and_each_row_is_scored_with_its_own():
    scenario = own(CLAIMS, {"exposure": "years"}, **{"model.shape": 1, "model.rate": 1})
    assert (posterior(scenario).shape, posterior(scenario).rate) == (14, 8.5)
    report = EXPERIMENT.run(scenario)
    rows = [(3, 1.5), (0, 0.5), (7, 4), (3, 1.5)]
    loss = -np.mean([stats.nbinom.logpmf(y, 14 - y, (8.5 - t) / 8.5) for y, t in rows])
    assert report.quantities["leave_one_out_log_loss"] == pytest.approx(loss, rel=1e-10)
    assert report.quantities["total"] == pytest.approx(stats.nbinom(14, 8.5 / 9.5).entropy(), rel=1e-8)
    assert report.quantities["empirical_entropy"] is None and "with exposure 1." in report.findings["answer"]
    shapes = report.tables["shapes"]
    drawn = np.mean([stats.nbinom.pmf(shapes["y"], 14, 8.5 / (8.5 + t)) for _, t in rows], axis=0)
    assert shapes["predictive"].to_numpy() == pytest.approx(drawn, rel=1e-10)


def test_unequal_trials():
    settings = {"model": "beta-binomial", "model.alpha": 1, "model.beta": 1, "model.trials": 5}
    scenario = own("sprouted,sown\n3,10\n8,20", {"trials": "sown"}, **settings)
    assert (posterior(scenario).alpha, posterior(scenario).beta) == (12, 20)
    report = EXPERIMENT.run(scenario)
    assert report.quantities["total"] == pytest.approx(stats.betabinom(5, 12, 20).entropy(), rel=1e-8)
    assert "with trials 5." in report.findings["answer"]


@pytest.mark.parametrize(
    ("text", "columns", "model", "cause"),
    [
        ("y,n\n3,10\n8,5", {"trials": "n"}, "beta-binomial", "Row 3 holds 8.*with trials 5"),
        ("y,n\n3,10\n1,2.5", {"trials": "n"}, "beta-binomial", "Row 3, column 'n' holds 2.5"),
        ("y,t\n3,1\n8,-5", {"exposure": "t"}, "gamma-poisson", "Row 3, column 't' holds -5"),
        ("y,t\n3,1\n8,5", {"exposure": "t"}, "beta-geometric", "takes a “Column of exposure”"),
        ("y,t,n\n3,1,9", {"exposure": "t", "trials": "n"}, "gamma-poisson", "No model takes both"),
    ],
)
def test_sizes_that_cannot_be_are_refused_by_row(text, columns, model, cause):
    with pytest.raises(ValueError, match=cause):
        EXPERIMENT.run(own(text, columns, model=model))


@pytest.mark.parametrize(
    ("measure", "total", "within"),
    [("brier", 1 / 2, 1 / 3), ("zero-one", 1 / 2, 1 / 4), ("spherical", 0.2928932188, 0.1883873799)],
)
@pytest.mark.slow
def test_a_uniform_coin_under_the_scoring_rules(measure, total, within):
    settings = {"model": "beta-bernoulli", "model.alpha": 1, "model.beta": 1, "truth": "bernoulli", "n": 0}
    found = EXPERIMENT.run(EXPERIMENT.scenario(settings | {"measure": measure})).quantities
    key = MEASURES[measure].key
    assert (found[f"{key}_total"], found[f"{key}_within"]) == pytest.approx((total, within), abs=1e-9)


def test_the_datas_own_score_leaves_out_each_observations_pair_with_itself():
    values = [0, 0, 1, 3, 3, 7]
    pairs = np.array(list(itertools.permutations(values, 2)))
    for measure, score in (("brier", np.diff(pairs) != 0), ("crps", abs(np.diff(pairs)) / 2)):
        found = EXPERIMENT.run(own(" ".join(map(str, values)), {}, measure=measure)).quantities
        assert found[f"empirical_{measure}"] == pytest.approx(score.mean())
    for measure, score in (("spherical", 1 - math.sqrt(4 / 30)), ("zero_one", 4 / 6)):
        found = EXPERIMENT.run(own("0 0 1 3 3 7", {}, measure=measure.replace("_", "-"))).quantities
        assert found[f"empirical_{measure}"] == pytest.approx(score)


@pytest.mark.slow
@pytest.mark.parametrize("preset", EXPERIMENT.presets, ids=lambda preset: preset.title)
def test_every_preset_takes_every_measure_that_suits_its_model(preset):
    kind = prior_of(EXPERIMENT.scenario(preset.settings)).kind
    for name in [name for name, measure in MEASURES.items() if kind in measure.kinds]:
        scenario = EXPERIMENT.scenario(preset.settings | {"measure": name})
        report, split = EXPERIMENT.run(scenario), posterior(scenario).decompose(name)
        assert [report.quantities[part] for part in PARTS[name]] == [split.total, split.within, split.between]
        assert number(split.between) in report.findings["answer"]
        assert "undefined" not in " ".join(report.findings.values())


@pytest.mark.parametrize("source", ["process", "example"])
def test_pairwise_kl_stands_beside_mutual_information(source):
    scenario = EXPERIMENT.scenario({"source": source, "measure": "pairwise", "unit": "bits"})
    report = EXPERIMENT.run(scenario)
    # Between two gamma draws of a Poisson rate, the mean KL is 1 / rate.
    between = 1 / posterior(scenario).rate / math.log(2)
    assert report.quantities["pairwise_between"] == pytest.approx(between)
    assert f"pairwise KL, another “epistemic” term, is {between:#.3g} bits" in report.findings["answer"]
    assert float(dict(quantities.rows(report.quantities, 10))["Expected pairwise KL"]) == pytest.approx(
        between
    )


def test_a_measure_that_does_not_suit_names_those_that_do():
    with pytest.raises(ValueError, match="Set “Measure” to one of: Entropy, Variance, Pairwise KL, CRPS"):
        EXPERIMENT.run(own("1.5\n2.5", {}, model="normal-normal", measure="brier"))


def test_a_negative_entropy_is_explained():
    report = EXPERIMENT.run(own("0.01\n0.02\n0.015\n" * 50, {}, model="gamma-exponential"))
    assert report.quantities["expected_entropy"] < 0 and "can be negative" in report.findings["negative"]
