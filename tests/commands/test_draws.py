import csv
import json
import math

import numpy as np
import pandas as pd
import pytest
from commands.examples import stan_csv
from numpy.testing import assert_allclose
from scipy import special, stats

from oracle.cli import main
from oracle.io.predictions.draws import load_draws, variables
from oracle.io.predictions.draws.likelihood import STAN, parse_likelihood
from oracle.io.predictions.files import File
from oracle.messages import NEGATIVE_ENTROPY

RATES = np.random.default_rng(0).gamma(20, 0.2, (2, 20, 3)).round(5)  # chain, draw, item
COLUMNS = [{f"lambda.{item + 1}": chain[:, item] for item in range(3)} for chain in RATES]


def information(rates, most=80):
    pmf = stats.poisson(rates.reshape(-1, rates.shape[-1], 1)).pmf(np.arange(most))
    return special.entr(pmf.mean(axis=0)).sum(axis=-1) - special.entr(pmf).sum(axis=-1).mean(axis=0)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(contents, *words, likelihood="poisson(mu=lambda)"):
        names = [f"{at}.{'npz' if isinstance(each, dict) else 'csv'}" for at, each in enumerate(contents)]
        for name, each in zip(names, contents, strict=True):
            np.savez(name, **each) if isinstance(each, dict) else (tmp_path / name).write_text(each)
        status = main(["draws", *names, *["--likelihood", likelihood] * bool(likelihood), "--json", *words])
        out, err = capsys.readouterr()
        assert status == 0 or (status, out) == (2, "")
        return err if status else json.loads(out)

    return run


def warmed(columns, **settings):
    return stan_csv({name: [900] * 5 + list(each) for name, each in columns.items()}, 5, **settings)


AS_R = pd.DataFrame(RATES.reshape(-1, 3), columns=[f"lambda[{item}]" for item in (1, 2, 3)])
AS_R[".chain"] = np.repeat([1, 2], 20)


@pytest.mark.parametrize(
    ("contents", "words", "said"),
    [
        (list(map(stan_csv, COLUMNS)), [], "2 chains of 20 draws"),
        (list(map(warmed, COLUMNS)), [], "5 rows of warm-up"),
        (["sep=;\n" + warmed(each).replace(",", ";") for each in COLUMNS], [], "5 rows of warm-up"),
        ([warmed(each, marked=False, save_warmup=1, num_warmup=9, thin=2) for each in COLUMNS], [], "5 rows"),
        (
            [stan_csv(c, 0, False, save_warmup=1, num_warmup=9, algorithm="fixed_param") for c in COLUMNS],
            [],
            "",
        ),
        ([stan_csv(dict(reversed(c.items()))).replace("\n", "\r\n") for c in COLUMNS], [], ""),
        ([stan_csv(each).replace("-7.5,0", "-7.5,1", 3) for each in COLUMNS], [], "3 transitions diverged"),
        ([AS_R.to_csv(sep=";", decimal=",")], [], "2 chains of 20 draws"),
        ([AS_R.assign(lp__=-7, z=0).to_csv(quoting=csv.QUOTE_ALL)], [], "2 chains of 20 draws"),
        ([AS_R.to_csv().replace("[", ".").replace("]", ".")], [], "2 chains of 20 draws"),
        ([stan_csv(each).replace("-7.5,", "#N/A, ", 1) for each in COLUMNS], [], "2 chains of 20 draws"),
        ([{"lambda": RATES, "sites": ["a", "b", "c"]}], ["--layout", "chain draw item"], ""),
        ([{"lambda": chain} for chain in RATES], ["--layout", "draw item"], "Each file was read as a chain"),
        ([{"lambda": RATES.T}], ["--layout", "item draw chain"], ""),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_form_gives_the_mixtures_terms(command, contents, words, said):
    result = command(contents, *words)
    assert_allclose(result["mutual_information"], information(RATES), 1e-7)
    assert result["members"] == 40 and "standard_error" in result
    assert said in " ".join(result["notes"])


def test_the_check_value(command):
    result = command([stan_csv({"lambda": [90, 110]})])
    assert result["mutual_information"] == pytest.approx([0.3373806379], abs=1e-9)
    result = command(
        [stan_csv({"lambda": [1, 90, 110]}, marked=False, method="variational")], "--measure", "variance"
    )
    assert [*result["within"], *result["between"]] == pytest.approx([100, 100]) and result["unit"] != "nats"


@pytest.mark.parametrize(
    "text", ["y ~ normal(m, s);", "stats.norm(m, s)", "scipy.stats.norm(scale=s, loc=m)"]
)
def test_a_likelihood_as_it_stands_in_stan_or_python(command, text):
    result = command([stan_csv({"m": [1, 1], "s": [0.01, 0.01]})], "--output", "o.csv", likelihood=text)
    assert result["mean"]["expected_entropy"] == pytest.approx(math.log(2 * math.pi * math.e * 1e-4) / 2)
    assert NEGATIVE_ENTROPY in result["notes"]


@pytest.mark.parametrize("text", ["neg_binomial_2(lambda, 1e17)", "neg_binomial_2_log(log(lambda), 1e13)"])
def test_a_negative_binomial_without_dispersion_is_poisson(command, text):
    result = command(list(map(stan_csv, COLUMNS)), likelihood=text)
    assert_allclose(result["mutual_information"], information(RATES), 1e-7)


def test_items_follow_their_indices_and_labels_their_ids(command, tmp_path):
    columns = {f"m.{i}.{j}": [100 * i + j] * 2 for j in range(1, 12) for i in (1, 2)} | {"s": [1, 3]}
    names = [f"{i}.{j}" for i in (1, 2) for j in range(1, 12)]
    result = command([stan_csv(columns)], "--measure", "variance", likelihood="normal(0, s * sqrt(m))")
    assert result["item"] == names
    assert_allclose(result["within"], [5 * columns[f"m.{name}"][0] for name in names])
    (tmp_path / "y.txt").write_text("item,y\n3,0\n1,4\n2,9\n")
    result = command(list(map(stan_csv, COLUMNS)), "--labels", "y.txt")
    assert_allclose(result["log_loss"], -np.log(stats.poisson(RATES).pmf([4, 9, 0]).mean(axis=(0, 1))))


def test_a_smaller_array_goes_with_the_draws_or_the_items(command):
    arrays = {"rate": RATES[..., 0], "exposure": [1, 2, 3], "mean_of_the_linear_predictor": 0 * RATES}
    likelihood = "poisson(rate * exposure * exp(mean_of_the_linear_predictor))"
    result = command([arrays], "--layout", "chain draw item", likelihood=likelihood)
    assert_allclose(result["mutual_information"], information(RATES[..., :1] * [1, 2, 3]), 1e-7)


# Each density as Stan's Functions Reference defines it, at y, with its arguments in Stan's order.
gamma, exp, pi = math.gamma, math.exp, math.pi
DENSITIES = {
    "bernoulli": (1, [0.3], 0.3),
    "bernoulli_logit": (1, [0.3], exp(0.3) / (1 + exp(0.3))),
    "binomial": (2, [5, 0.3], 10 * 0.3**2 * 0.7**3),
    "binomial_logit": (2, [5, 0.3], 10 * exp(0.6) / (1 + exp(0.3)) ** 5),
    "beta_binomial": (2, [5, 3, 4], 10 * special.beta(5, 7) / special.beta(3, 4)),
    "poisson": (2, [3], 4.5 * exp(-3)),
    "poisson_log": (2, [0.3], exp(0.6 - exp(0.3)) / 2),
    "neg_binomial": (2, [3, 4], 6 * 0.8**3 * 0.2**2),
    "neg_binomial_2": (2, [4, 3], 6 * (4 / 7) ** 2 * (3 / 7) ** 3),
    "neg_binomial_2_log": (2, [math.log(4), 3], 6 * (4 / 7) ** 2 * (3 / 7) ** 3),
    "zero_inflated_poisson": (0, [3, 0.2], 0.2 + 0.8 * exp(-3)),
    "zero_inflated_neg_binomial_2": (2, [4, 3, 0.2], 0.8 * 6 * (4 / 7) ** 2 * (3 / 7) ** 3),
    "normal": (2, [1, 3], exp(-1 / 18) / (3 * math.sqrt(2 * pi))),
    "student_t": (2, [5, 1, 3], gamma(3) / gamma(2.5) / math.sqrt(5 * pi) / 3 * (1 + 1 / 45) ** -3),
    "cauchy": (2, [1, 3], 1 / (3 * pi * (1 + 1 / 9))),
    "logistic": (2, [1, 3], exp(-1 / 3) / 3 / (1 + exp(-1 / 3)) ** 2),
    "double_exponential": (2, [1, 3], exp(-1 / 3) / 6),
    "lognormal": (2, [1, 3], exp(-((math.log(2) - 1) ** 2) / 18) / (6 * math.sqrt(2 * pi))),
    "exponential": (2, [3], 3 * exp(-6)),
    "gamma": (2, [3, 4], 4**3 / 2 * 2**2 * exp(-8)),
    "weibull": (2, [3, 4], 0.75 * 0.5**2 * exp(-(0.5**3))),
    "beta": (0.2, [3, 4], 60 * 0.2**2 * 0.8**3),
    "beta_proportion": (0.2, [3 / 7, 7], 60 * 0.2**2 * 0.8**3),
}


@pytest.mark.parametrize("name", STAN)
def test_stans_parameterisations(name):
    y, arguments, density = DENSITIES[name]
    values = dict(zip("uvw", arguments, strict=False))
    keywords = [f"{key}={value}" for key, value in zip(STAN[name][0].split(), values, strict=True)]
    for words in (values, reversed(keywords)):
        likelihood = parse_likelihood(f"{name}({', '.join(words)})")
        frozen = likelihood.family(**likelihood.parameters(values))
        assert (frozen.pmf if hasattr(frozen.dist, "pmf") else frozen.pdf)(y) == pytest.approx(density)


CHAIN = stan_csv(COLUMNS[0])


@pytest.mark.parametrize(
    ("contents", "likelihood", "message"),
    [
        ([CHAIN], None, "The variables are 'lambda'. (Use --likelihood.)"),
        ([{"m": [1], "sites": ["a"]}], None, "The variables are 'm'."),
        ([CHAIN], "poisson(mu=rate)", "no variable 'rate'. It has 'lambda'"),
        ([CHAIN], "poisson(mu=3)", "names none"),
        ([CHAIN], "poison(lambda)", "try poisson"),
        ([CHAIN], "expon(lambda)", "loc and scale by name"),
        ([CHAIN], "gamma(a=2, beta=lambda)", "Stan's is gamma(alpha, beta)"),
        ([CHAIN], "poisson(lambda, mu=lambda)", "other arguments"),
        ([CHAIN], "poisson(mu=__import__('os'))", "at character 12"),
        ([CHAIN], "poisson(mu=-lambda)", "chain 1, draw 1, item 1"),
        ([CHAIN], "poisson(mu=exp(1000*lambda))", "mu = inf"),
        ([CHAIN[: CHAIN.index("\n# \n") - 12]], "poisson(lambda)", "Did the sampler finish?"),
        ([CHAIN + CHAIN], "poisson(lambda)", "a file of its own"),
        ([CHAIN, stan_csv({k: v[:9] for k, v in COLUMNS[1].items()})], "poisson(lambda)", "of one length"),
        ([CHAIN, stan_csv({"lambda.1": [1]})], "poisson(lambda)", "differ in their columns"),
        (
            [stan_csv({"a.1": [1], "a.2": [1], "b.1": [1], "b.2": [1], "b.3": [1]})],
            "normal(a, b)",
            "'b' has 3",
        ),
        ([stan_csv({"lambda": [1]}, method="optimize")], "poisson(lambda)", "optimiser"),
        ([stan_csv({"lambda": [1]}, 1)], "poisson(lambda)", "no draws after its warm-up"),
        ([{"lambda": RATES[..., 0]}], "poisson(lambda)", "2 chains × 20 draws: --layout 'chain draw'"),
        (["lambda.1,lambda.2\n1,\n2,\n"], "poisson(lambda)", "Row 2 has nothing in column 'lambda.2'"),
        ([CHAIN, {"lambda": RATES}], "poisson(lambda)", "for each chain"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(command, contents, likelihood, message):
    assert message in command(contents, likelihood=likelihood)


def test_a_vector_that_fits_either_axis_is_refused(command):
    arrays = {"m": np.ones((3, 3)), "s": np.ones(3)}
    assert "with the draws or with the items" in command(
        [arrays], "--layout", "draw item", likelihood="normal(m, s)"
    )


def test_uploads_may_be_wider_than_a_table_but_not_over_their_limit():
    content = stan_csv({f"lambda.{item}": [1, 2] for item in range(1, 1501)}).encode()
    assert variables([File("a.csv", content, 10**6)]) == {"lambda": (1500,)}
    assert load_draws([File("a.csv", content, 10**6)], "poisson(lambda)").posterior.batch_shape == (1500,)
    with pytest.raises(ValueError, match="holds over"):
        load_draws([File("a.csv", content, 10**4)], "poisson(lambda)")
