"""Draws as samplers and their packages write them."""

import numpy as np
import pandas as pd
import pytest
from commands.examples import stan_csv
from commands.test_draws import information
from ensembles import naive
from numpy.testing import assert_allclose
from scipy import special, stats
from ui.using import saved

RANDOM = np.random.default_rng(3)
RATES = RANDOM.gamma(20, [0.1, 0.3, 0.6], (2, 20, 3)).round(5)  # chain, draw, item
FLAT, PONDS = RATES.reshape(-1, 3), ["north", "mill", "lily"]
KEYS = {"chain": np.repeat([0, 1], 20), "draw": np.tile(range(20), 2)}
LONG = pd.DataFrame(
    FLAT, pd.MultiIndex.from_arrays([*KEYS.values()], names=[*KEYS]), pd.Index(PONDS, name="pond")
)
LONG = LONG.stack().rename("rate").reset_index()
ONE = pd.DataFrame(KEYS | {"rate": FLAT[:, 0]})
ALPHA, BETA, X = (
    RANDOM.normal(1, 0.2, 40).round(5),
    RANDOM.normal([0.3, -0.2], 0.1, (40, 2)).round(5),
    [0.5, 2, -1],
)


def wide(pattern, **more):
    return pd.DataFrame(
        KEYS
        | {pattern.format(at=at, n=at + 1, name=name): FLAT[:, at] for at, name in enumerate(PONDS)}
        | more
    )


@pytest.fixture
def split(shell):
    def run(content, *answers, likelihood="poisson(rate)", flags="", **others):
        name = "d.npz" if isinstance(content, bytes) else "d.csv"
        files = {name: content} | {f"{stem}.csv": each for stem, each in others.items()}
        shell.write(
            {n: e.to_csv(index=False) if isinstance(e, pd.DataFrame) else e for n, e in files.items()}
        )
        return shell.run(f'draws {name} --likelihood "{likelihood}" {flags}', *answers)

    return run


@pytest.mark.parametrize(
    ("content", "answers", "likelihood"),
    [
        (LONG, [], "poisson(rate)"),
        (
            LONG.sort_values(["draw", "chain"], ascending=False, kind="stable").assign(lp__=-3),
            [],
            "poisson(rate)",
        ),
        (
            LONG.assign(draw=LONG["draw"] + 20 * LONG["chain"]).drop(columns="chain"),
            ["names the items"],
            "poisson(rate)",
        ),
        (LONG[["pond", "rate"]], ["names the items"], "poisson(rate)"),
        (wide("rate[{name}]"), [], "poisson(rate)"),
        (wide("('rate[{at}]', '{name}')"), [], "poisson(rate)"),
        (
            wide("('posterior', 'rate[{at}]', '{name}')", **{"('log_likelihood', 'rate')": 0}),
            [],
            "poisson(rate)",
        ),
        (wide("r_pond[{name},Intercept]"), [], "poisson(r_pond[,Intercept])"),
        (wide("catch (per day)[{name}]"), [], "poisson(`catch (per day)`)"),
        (wide("λ[{name}]"), [], "poisson(λ)"),
    ],
    ids=range(10),
)
def test_items_with_names(split, content, answers, likelihood):
    result = split(content, *answers, likelihood=likelihood)
    assert (result["item"], result["members"]) == (PONDS, 40)
    assert_allclose(result["mutual_information"], information(RATES), 1e-7)


@pytest.mark.parametrize(
    ("column", "answers"),
    [
        (".log_weight", []),
        ("weight", ["Their weights"]),
        ("log_w", ["The logarithms"]),
        ("npz", ["Their weights"]),
    ],
)
def test_weights(split, column, answers):
    weights = np.arange(40) % 2 + 1
    content = ONE.assign(**{column: np.log(weights) - 900 if "log" in column else weights})
    result = split(saved(rate=FLAT[:, 0], weights=weights) if column == "npz" else content, *answers)
    assert_allclose(result["mutual_information"], information(FLAT[:, :1].repeat(weights, axis=0)), 1e-7)


WARM = pd.concat([ONE[ONE["draw"] < 5].assign(rate=900, draw=lambda t: t["draw"] - 5), ONE])


@pytest.mark.parametrize(
    ("content", "answers", "flags"),
    [
        (WARM.assign(warmup=(WARM["draw"] < 0) * 1, lp__=-3).to_csv(), [], ""),
        (WARM.assign(tune=WARM["draw"] < 0), ["in the warm-up"], ""),
        (WARM, [], "--warmup 5"),
        (stan_csv({"rate": FLAT[:, 0]}, marked=False, method="generate_quantities"), ["None"], ""),
        (
            stan_csv({"rate": [900, *FLAT[:, 0]]}, marked=False, method="generate_quantities"),
            [],
            "--warmup 1",
        ),
        (stan_csv({"rate": FLAT[:, 0], "weight": FLAT[:, 1], "draw": FLAT[:, 2]}), [], ""),
        (ONE.assign(weight=FLAT[:, 1]), ["Leave it out"], ""),
        (ONE.loc[ONE.index.repeat(2), ["chain", "rate"]], [], "--thin 2"),
    ],
    ids=range(8),
)
def test_only_draws_count(split, content, answers, flags):
    result = split(content, *answers, flags=flags)
    assert result["members"] == 40
    assert_allclose(result["mutual_information"], information(FLAT[:, :1]), 1e-7)


def test_the_axes_of_an_array_are_never_guessed(split):
    result = split(
        saved(rate=FLAT.T, scale=np.ones(40)), "3 items × 40 draws", likelihood="poisson(rate*scale)"
    )
    assert_allclose(result["mutual_information"], information(RATES), 1e-7)


def test_a_files_own_e_beats_the_constant(split):
    result = split(saved(theta=FLAT, e=[1, 2, 3]), "40 draws × 3 items", likelihood="poisson(e*theta/pi)")
    assert_allclose(result["mutual_information"], information(RATES * [1, 2, 3] / np.pi), 1e-7)


def test_chains_with_one_file_name_stay_apart(shell):
    for at, chain in enumerate(RATES):
        (shell.folder / str(at)).mkdir()
        shell.write({f"{at}/output.csv": stan_csv({"rate": chain[:, 0]})})
    assert (
        "2 chains of 20"
        in shell.run("draws 0/output.csv 1/output.csv --likelihood poisson(rate)")["notes"][0]
    )


FIT = {"alpha": ALPHA, "beta.1": BETA[:, 0], "beta.2": BETA[:, 1]}
INPUTS = pd.DataFrame({"pond": PONDS, "x": X, "group": [2, 1, 2]})


@pytest.mark.parametrize(
    ("content", "answers", "likelihood", "eta"),
    [
        (stan_csv(FIT), [], "alpha + beta[1]*x", ALPHA[:, None] + BETA[:, :1] * X),
        (stan_csv(FIT), [], "alpha + beta.2*x", ALPHA[:, None] + BETA[:, 1:] * X),
        (stan_csv(FIT), [], "beta[group] + x", BETA[:, [1, 0, 1]] + X),
        (saved(beta=BETA), ["40 draws × 2", "From 1"], "beta[1]*x", BETA[:, :1] * X),
        (
            saved(beta=BETA, alpha=ALPHA),
            ["40 draws × 2"],
            "alpha + beta[0]*x",
            ALPHA[:, None] + BETA[:, :1] * X,
        ),
        (wide("r[{name}]").iloc[:, ::-1], [], "log(r) + x", np.log(FLAT) + X),
    ],
    ids=range(6),
)
def test_a_regression_predicts_at_its_inputs(split, content, answers, likelihood, eta):
    labels = pd.DataFrame({"pond": PONDS, "y": [1, 4, 0]})[::-1]
    flags = "--inputs x.csv --labels y.csv"
    result = split(
        content, *answers, likelihood=f"poisson_log({likelihood})", flags=flags, x=INPUTS, y=labels
    )
    order = list(map(PONDS.index, result["item"]))
    assert_allclose(result["mutual_information"], information(np.exp(eta), 200)[order], 1e-7)
    assert_allclose(
        result["log_loss"], -np.log(stats.poisson(np.exp(eta)).pmf([1, 4, 0]).mean(axis=0))[order]
    )


THETA = RANDOM.dirichlet([4, 2, 1], (40, 2))  # draw, item, class
CUTS = np.sort(BETA * 5, axis=1)
BELOW = special.expit(CUTS[:, None] - (ALPHA[:, None] * X)[..., None])


def entries(name, values):
    return {
        ".".join([name, *(str(i + 1) for i in at)]): values[:, *at] for at in np.ndindex(values.shape[1:])
    }


@pytest.mark.parametrize(
    ("columns", "answers", "likelihood", "rows"),
    [
        (entries("t", THETA[:, 0]), [], "categorical(t)", THETA[:, :1]),
        (entries("t", THETA), [], "categorical(t)", THETA),
        (entries("t", np.log(THETA).swapaxes(1, 2) + 3), ["The first"], "categorical_logit(t)", THETA),
        (
            FIT,
            [],
            "categorical_logit(0, alpha, beta[2])",
            special.softmax([[0, *z] for z in zip(ALPHA, BETA[:, 1], strict=True)], 1)[:, None],
        ),
        (FIT, [], "categorical_logit(beta*x)", special.softmax(BETA[:, None] * np.c_[X], axis=2)),
        (FIT | entries("c", CUTS), [], "ordered_logistic(alpha*x, c)", np.diff(BELOW, prepend=0, append=1)),
    ],
    ids=range(6),
)
def test_likelihoods_of_classes(split, columns, answers, likelihood, rows):
    flags = "--labels y.csv" + (" --inputs x.csv" if "x" in likelihood else "")
    labels = pd.DataFrame({"y": [rows.shape[2]] * rows.shape[1]})  # Stan counts them from 1
    result = split(pd.DataFrame(columns), *answers, likelihood=likelihood, flags=flags, x=INPUTS, y=labels)
    assert_allclose(result["mutual_information"], naive.terms(rows)[2], 1e-7)
    assert_allclose(result["log_loss"], -np.log(rows.mean(axis=0)[:, -1]))


COUNTS = np.arange(150)


@pytest.mark.parametrize("measure", ["entropy", "variance", "crps"])
@pytest.mark.parametrize(
    ("likelihood", "pmf"),
    [
        (
            "zero_inflated_poisson(rate, 0.3)",
            0.3 * (COUNTS == 0) + 0.7 * stats.poisson(FLAT[:, :1]).pmf(COUNTS),
        ),
        (
            "zero_inflated_neg_binomial(rate, 4, 0.3)",
            0.3 * (COUNTS == 0) + 0.7 * stats.nbinom(4, 4 / (4 + FLAT[:, :1])).pmf(COUNTS),
        ),
        ("binomial_logit(9, 3*rate - 6)", stats.binom(9, special.expit(3 * FLAT[:, :1] - 6)).pmf(COUNTS)),
    ],
    ids=range(3),
)
def test_likelihoods_that_scipy_lacks(split, likelihood, pmf, measure):
    gaps = np.abs(COUNTS - COUNTS[:, None])
    entropy = {
        "entropy": lambda p: special.entr(p).sum(axis=-1),
        "variance": lambda p: (p @ gaps**2 * p).sum(axis=-1) / 2,
        "crps": lambda p: (p @ gaps * p).sum(axis=-1) / 2,
    }[measure]
    result = split(ONE, likelihood=likelihood, flags=f"--measure {measure}")
    total, within = result["total"][0], result.get("within", result.get("expected_entropy"))[0]
    assert [total, within] == pytest.approx([entropy(pmf.mean(axis=0)), entropy(pmf).mean()], 1e-7)


@pytest.mark.parametrize(
    ("likelihood", "trials"), [("bernoulli_logit(eta)", 1), ("binomial_logit(3, eta)", 3)]
)
@pytest.mark.parametrize("logit", [40, 800])
def test_a_large_logit_is_not_rounded(split, likelihood, trials, logit):
    content = stan_csv({"eta.1": [logit, logit + 1], "eta.2": [-logit, -logit - 1]})
    result = split(content, likelihood=likelihood, flags="--labels y.csv", y=f"y\n0\n{trials}\n")
    assert result["log_loss"] == pytest.approx(
        [trials * logit - np.log((1 + np.exp(-trials)) / 2)] * 2, 1e-12
    )


def test_arvizs_netcdf_file(shell):
    xr = pytest.importorskip("xarray")
    pytest.importorskip("h5netcdf")
    rate = xr.DataArray(RATES, dims=("chain", "draw", "pond"), coords={"pond": PONDS}).transpose("pond", ...)
    xr.Dataset({"rate": rate, "one": 1 + 0 * rate.sum("pond")}).to_netcdf(
        "d.nc", group="posterior", engine="h5netcdf"
    )
    shell.write({"y.csv": "y,pond\n9,lily\n1,north\n5,mill\n", "bad.nc": "junk"})
    result = shell.run("draws d.nc --likelihood poisson(rate*one) --labels y.csv")
    assert result["item"] == PONDS
    assert_allclose(result["mutual_information"], information(RATES), 1e-7)
    assert_allclose(result["log_loss"], -np.log(stats.poisson(FLAT).pmf([1, 5, 9]).mean(axis=0)))
    mill = shell.run("draws d.nc --likelihood poisson(rate[mill])")
    assert_allclose(mill["mutual_information"], information(RATES)[1:2], 1e-7)
    assert "netCDF" in shell.run("draws bad.nc --likelihood poisson(rate)")


def test_a_netcdf_file_that_refers_to_another_file_is_refused(shell):
    h5py = pytest.importorskip("h5py")
    FLAT[:, 0].tofile("other.bin")
    with h5py.File("d.nc", "w") as file:
        file.create_dataset("posterior/rate", (40,), float, external=[("other.bin", 0, 320)])
    assert "refers to other files" in shell.run("draws d.nc --likelihood poisson(rate)")


@pytest.mark.parametrize(
    ("content", "likelihood", "flags", "message"),
    [
        (
            stan_csv({"rate": [1, 2], "p_rate": [0, 1], "g_rate": [0, 1]}),
            "poisson(rate)",
            "",
            "diagnostic file",
        ),
        (pd.concat([ONE, ONE]), "poisson(rate)", "", "Rows 2 and 42 are both for draw '0'"),
        (LONG[1:], "poisson(rate)", "", "No row is for draw '0', item 'north'"),
        (stan_csv(FIT), "poisson_log(beta[0])", "", "'0' is none of '1', '2'"),
        (stan_csv(FIT), "poisson_log(beta[1,1])", "", "does not fit"),
        (stan_csv(FIT), "poisson_log(alpha*z)", "--inputs x.csv", "The inputs have 'pond', 'x'"),
        (stan_csv(FIT), "poisson_log(beta*x)", "--inputs x.csv", "3 inputs for 2 items"),
        (stan_csv(FIT), "categorical(alpha)", "", "an entry for each class"),
        (stan_csv(FIT), "ordered_logistic(alpha, beta)", "", "must increase"),
        (stan_csv(FIT), "zero_inflated_poisson(3, alpha + 1)", "", "cannot take"),
        (stan_csv(FIT), "poisson(alpha)", "--log-prior lprior", "no variable 'lprior'"),
        (stan_csv(FIT), "poisson(alpha)", "--log-prior beta", "one finite number"),
        (stan_csv(FIT), "poisson(alpha)", "--warmup 40", "leaves none"),
    ],
    ids=range(13),
)
def test_refusals_name_the_cause(split, content, likelihood, flags, message):
    assert message in split(content, likelihood=likelihood, flags=flags, x=INPUTS)


def test_the_log_prior_gives_the_terms_under_its_powers(split):
    """A Gamma(5, 1) prior and the counts 3, 4, 5: power α gives Gamma(4α + 13, α + 3)."""
    rates = np.random.default_rng(0).permutation(
        stats.gamma(17, scale=1 / 4).ppf((np.arange(2000) + 0.5) / 2000)
    )
    result = split(
        stan_csv({"rate": rates, "lprior": stats.gamma(5).logpdf(rates)}), flags="--log-prior lprior"
    )
    found = dict(
        zip(result["sensitivity"]["power"], result["sensitivity"]["mutual_information"], strict=True)
    )
    assert [found[0.5], found[2]] == pytest.approx([0.1244143709, 0.0904970019], rel=0.02)


def test_a_real_covariate_may_name_a_long_tables_items(split):
    table = pd.DataFrame({"dose": np.tile(X, 40), "rate": FLAT.ravel()})
    assert_allclose(split(table, "names the items")["mutual_information"], split(LONG)["mutual_information"])


def test_warm_up_marked_in_words_is_no_item(split):
    assert "marks the warm-up" in split(pd.concat([ONE.assign(phase="warmup"), ONE.assign(phase="sample")]))


@pytest.mark.parametrize("likelihood", ["bernoulli_logit(rate)", "bernoulli(rate/100)"])
def test_a_bernoulli_label_of_2_is_refused(split, likelihood):
    assert "is 0 or 1" in split(
        wide("rate[{n}]"), likelihood=likelihood, flags="--labels y.csv", y="y\n1\n2\n1"
    )
