"""The regression experiment: its integrals against other routes, and each preset's lesson."""

import mpmath
import numpy as np
import pytest
from scipy import integrate, stats

import oracle
from oracle.experiments.regression import EXPERIMENT, measured, training
from oracle.experiments.regression.process import Process
from oracle.io.tables import read_pasted
from oracle.numerics import student_loss

PRESETS = {preset.title: preset.settings for preset in EXPERIMENT.presets}
NOISES = ["constant", "growing", "pinched", "heavy-tailed", "two-branched"]


def run(settings):
    return EXPERIMENT.run(EXPERIMENT.scenario(settings))


def curves(report):
    table = report.tables["curves"]
    return table[table["n"] == report.quantities["n"]].set_index("x")


def truth_at(noise, x):
    """What each noise option's label says, around the default mean 2 sin x."""
    if noise == "two-branched":
        branches = [stats.norm(2 * np.sin(x), 0.3), stats.norm(2 * np.cos(x), 0.3)]
        return oracle.Mixture(branches, weights=[0.5, 0.5])
    if noise == "heavy-tailed":
        return stats.t(3, 2 * np.sin(x), 0.3)
    factor = {"constant": 1, "growing": np.exp(x / 4), "pinched": abs(np.cos(x / 2))}[noise]
    return stats.norm(2 * np.sin(x), 0.3 * factor)


@pytest.mark.parametrize("learn", [True, False])
@pytest.mark.parametrize("noise", NOISES)
def test_each_input_agrees_with_compare(noise, learn):
    scenario = EXPERIMENT.scenario({"noise": noise, "learn_noise": learn, "n": 30})
    prior, *data = training(scenario)
    model = prior.update(*data)
    drawn = curves(EXPERIMENT.run(scenario))
    for x in (-3.1, 1.2):
        expected = oracle.compare(model.at(x), truth_at(noise, x))
        assert drawn.loc[x, "true_entropy"] == pytest.approx(expected.true_entropy, abs=2e-8)
        assert drawn.loc[x, "divergence"] == pytest.approx(expected.divergence, abs=2e-8)


@pytest.mark.parametrize("df", [None, 1.5, 7, 30])
@pytest.mark.parametrize(("shape", "scale"), [(2, 4e-4), (2, 100), (5e4, 5e4)])
def test_log_loss_whether_the_predictive_is_narrow_or_wide(df, shape, scale):
    heavy = {"noise": "heavy-tailed", "noise.df": df} if df else {}
    process, x = Process(EXPERIMENT.scenario({"noise.scale": 5, "mean.amplitude": 10} | heavy)), np.ones(1)
    model = oracle.NormalInverseGamma(mean=0, kappa=3, shape=shape, scale=scale)
    truth = stats.t(df, 10 * np.sin(1), 5) if df else stats.norm(10 * np.sin(1), 5)
    expected = oracle.compare(model, truth).cross_entropy
    assert process.truth.cross_entropy(model.predictive, x)[0] == pytest.approx(expected, rel=1e-9)


@pytest.mark.slow
def test_averages_resolve_the_narrow_dip_around_each_observation():
    settings = {"model": "gaussian-process", "noise_sd": 0.02, "prior_sd": 100, "n": 2, "inputs": "gap"}
    scenario = EXPERIMENT.scenario(settings)
    prior, x, y = training(scenario)
    model = prior.update(x, y)
    edges = np.sort([-5, -1.5, 1.5, 5, *x])

    def information(t):
        return model.at(t.ravel()).decompose().mutual_information.reshape(t.shape)

    parts = integrate.tanhsinh(information, edges[:-1], edges[1:], rtol=1e-10)
    expected = parts.integral[edges[:-1] != -1.5].sum() / 7
    assert EXPERIMENT.run(scenario).quantities["mutual_information"] == pytest.approx(expected, rel=1e-8)


def test_the_average_true_entropy_passes_through_its_poles():
    process = Process(EXPERIMENT.scenario({"noise": "pinched", "noise.scale": 3}))
    # log |cos(x/2)| = −log 2 − Σ (−1)^k cos(kx) / k, which integrates term by term.
    k = np.arange(1, 2_000_000)
    mean_log = -np.log(2) - np.sum((-1.0) ** k * np.sin(5 * k) / k**2) / 5
    assert process.average_entropy() == pytest.approx(stats.norm(0, 3).entropy() + mean_log, abs=1e-10)


@pytest.mark.parametrize("learn", [True, False])
@pytest.mark.parametrize("noise", ["constant", "growing", "two-branched"])
def test_much_data_reach_the_limits(noise, learn):
    found = run({"noise": noise, "learn_noise": learn, "inputs": "gap", "inputs.centre": 1, "n": 100_000})
    found = found.quantities
    assert found["expected_entropy"] == pytest.approx(found["limit_entropy"], abs=0.006)
    assert found["divergence"] == pytest.approx(found["misspecification"], abs=2e-4)
    assert found["mutual_information"] < 2e-5


def test_raising_n_extends_the_sample_and_frames_are_the_runs_they_stand_for():
    settings = {"noise": "two-branched", "inputs": "clusters"}
    process = Process(EXPERIMENT.scenario(settings))
    np.testing.assert_array_equal(process.sample(7, 3), np.array(process.sample(500, 3))[:, :7])
    frame = run(settings | {"n": 2000}).tables["growth"].set_index("n").loc[20]
    assert frame["finding"] == run(settings | {"n": 20}).findings["answer"]


def test_a_line_books_its_bias_as_noise():
    report = run(PRESETS["A line through a curve"])
    # The best line through 5 (x/5)² is level, and u² has variance 4/45 for u uniform on ±1.
    variance = 0.3**2 + 25 * 4 / 45
    assert report.quantities["limit_entropy"] == pytest.approx(stats.norm(0, variance**0.5).entropy())
    assert report.quantities["misspecification"] == pytest.approx(np.log(variance / 0.3**2) / 2)
    assert report.quantities["mutual_information"] < 0.01 < 1.5 < report.quantities["divergence"]
    assert "96.1% is the bias" in report.findings["limit"]


def test_the_right_class_earns_the_labels():
    report = run(PRESETS["The right class"])
    assert report.quantities["misspecification"] == 0
    assert report.quantities["limit_entropy"] == pytest.approx(report.quantities["true_entropy"], abs=1e-12)
    assert report.tables["points"].equals(run(PRESETS["A line through a curve"]).tables["points"])


def test_a_true_entropy_of_minus_infinity_survives():
    report = run(PRESETS["Noise that changes with x"])
    drawn = curves(report)
    assert drawn.index[np.isneginf(drawn["true_entropy"])].tolist() == [-np.pi, np.pi]
    assert drawn.loc[np.pi, "divergence"] == np.inf
    assert drawn["expected_entropy"].nunique() == 1
    assert np.isfinite(list(report.quantities.values())).all()


def test_the_distance_between_branches_is_booked_as_noise():
    report = run(PRESETS["Two branches"])
    drawn = curves(report).loc[-4:4]
    assert np.abs(drawn["mean"] - 5 * (np.sin(drawn.index) + np.cos(drawn.index))).max() < 2
    assert report.quantities["aleatoric_gap"] > 0.9 > 0.02 > report.quantities["mutual_information"]


def test_heavy_tails_are_overstated_by_the_misspecification():
    found = run(PRESETS["Heavy tails"]).quantities
    overstated = stats.norm(0, 3**0.5).entropy() - stats.t(3).entropy()
    assert found["limit_entropy"] - found["true_entropy"] == pytest.approx(overstated)
    assert found["misspecification"] == pytest.approx(overstated)
    assert found["aleatoric_gap"] > 0.1


@pytest.mark.slow
def test_one_model_notices_the_gap_and_the_other_does_not():
    noticed, missed = (curves(run(PRESETS[f"A gap that the model {verb}"])) for verb in ("notices", "misses"))
    assert noticed.loc[0, "mutual_information"] > 50 * noticed.loc[4, "mutual_information"]
    inside = missed.loc[-2.5:2.5].mean()
    assert inside["mutual_information"] < 0.05
    assert inside["divergence"] > 100 * inside["mutual_information"]


def test_an_added_point_lowers_mutual_information_wherever_it_is_put():
    settings = PRESETS["A gap that the model notices"]
    reports = [run(settings | {"source.added_x": (0,), "source.added_y": (y,)}) for y in (0, 2.8)]
    right, wrong = (curves(report).loc[0] for report in reports)
    assert right["mutual_information"] == wrong["mutual_information"] < np.log(2) / 2
    assert wrong["divergence"] > 10 * right["divergence"]
    assert (
        reports[0].quantities["observations"] == 201 and "201 observations" in reports[0].findings["answer"]
    )
    assert reports[0].tables["canvas"].equals(reports[1].tables["canvas"])


def test_the_crash_is_calm_and_then_wild():
    report = run(PRESETS["Real data: a motorcycle crash"])
    sizes = report.tables["stretches"]["residual_rms"]
    assert report.quantities["n"] == report.tables["stretches"]["points"].sum() == 133
    assert sizes.max() > 3 * sizes[0]
    assert report.tables["curves"]["expected_entropy"].nunique() == 1


@pytest.mark.parametrize("learn", [True, False])
def test_infinite_variance_leaves_no_nearest_member(learn):
    report = run({"noise": "heavy-tailed", "noise.df": 2, "learn_noise": learn})
    assert report.quantities["limit_entropy"] is report.quantities["misspecification"] is None
    assert np.isinf(report.quantities["divergence"]) != learn
    assert "infinite variance" in report.findings["limit"]


def test_a_limit_beyond_double_precision_is_not_guessed():
    report = run({"mean": "step", "inputs.reach": 1, "model": "fourier", "model.harmonics": 12})
    assert report.quantities["misspecification"] is None


def own(x, y):
    return {"source": "own", "source.x": tuple(map(float, x)), "source.y": tuple(map(float, y))}


def test_units_move_the_entropy_and_not_the_information():
    x, y = Process(EXPERIMENT.scenario()).sample(40, 0)
    plain, scaled = (run(own(*data)).quantities for data in ((x, y), (2000 + x / 9, 1e6 + 50 * y)))
    assert scaled["expected_entropy"] - plain["expected_entropy"] == pytest.approx(np.log(50))
    assert scaled["mutual_information"] == pytest.approx(plain["mutual_information"])
    bits = run(own(x, y) | {"unit": "bits"}).quantities
    assert bits["total"] == pytest.approx(plain["total"] / np.log(2))


def test_two_columns_of_a_table_become_a_scenario():
    table = read_pasted("year,note,level\n2001,a,3.5\n2002,b,4.5\n2004,c,4.0\n")
    settings = measured.own_settings(table, "year", "level")
    points = run({"source": "own"} | settings).tables["points"]
    assert points.to_numpy().tolist() == [[2001, 3.5], [2002, 4.5], [2004, 4]]
    with pytest.raises(ValueError, match="Row 3"):
        measured.own_settings(read_pasted("a,b\n1,2\n3,1e20\n"), "a", "b")


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        (own([], []), "no data"),
        (own([1, 2], [1]), "2 values of x and 1 of y"),
        (own([1, 1], [1, 2]), "x are all the same"),
        (own([1, 2], [0, 0]), "y are all the same"),
        ({"source.added_x": (1,)}, "added points"),
        ({"source.added_x": (1e9,), "source.added_y": (0,)}, "outside"),
        ({"model": "gaussian-process", "n": 2001}, "2,000"),
    ],
)
def test_refusals_name_their_cause(settings, named):
    with pytest.raises(ValueError, match=named):
        run(settings)


@pytest.mark.parametrize(
    "settings",
    [
        {"mean": "line", "noise": "growing", "inputs": "clusters", "model": "fourier", "unit": "bits"},
        {"mean": "step", "noise": "two-branched", "source.added_x": (1, 2), "source.added_y": (3, -4)},
    ],
)
def test_the_snippet_covers_options_that_no_preset_has(settings, capsys):
    exec(EXPERIMENT.script(EXPERIMENT.scenario(settings)), {})  # noqa: S102
    printed = dict(line.split(" = ") for line in capsys.readouterr().out.splitlines())
    found = run(settings).quantities
    for name in ("expected_entropy", "mutual_information"):
        assert float(printed[name]) == pytest.approx(found[name], rel=1e-9)


@pytest.mark.parametrize("offset", [0, 0.01, 1, 300])
@pytest.mark.parametrize("scale", [1e-4, 0.3, 300])
def test_the_fall_of_the_log_density_under_normal_noise(offset, scale):
    bends = [z for edge in (-1, 0, 1) if abs(z := (edge - offset) / scale) < 12]
    exact = mpmath.quad(
        lambda z: mpmath.log1p((offset + scale * z) ** 2) * mpmath.npdf(z),
        sorted({-12, -4, 0, 4, 12, *bends}),
    )
    found = student_loss.under_normal(np.array([offset]), np.array([scale]))
    assert found == pytest.approx(float(exact), rel=1e-9, abs=0)
