import pytest

from oracle.io.formulas.truth import parse_truth


@pytest.mark.parametrize(
    ("text", "mean", "variance"),
    [
        ("nbinom(n=2, p=0.25)", 6, 24),
        ("nbinom(2, p=1/4)", 6, 24),
        ("norm", 0, 1),
        (" norm(-1e3, scale=sqrt(2),) ", -1000, 2),
        ("gamma(3, 0, 2)", 6, 12),
        ("poisson(mu=4, loc=1)", 5, 4),
    ],
)
def test_truths(text, mean, variance):
    assert parse_truth(text).stats() == pytest.approx((mean, variance))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("normal(0, 1)", "try norm"),
        ("describe(1)", "no distribution 'describe'"),
        ("poisson(mean=3)", "poisson takes mu, loc"),
        ("poisson(1, 2, 3)", "poisson takes mu, loc"),
        ("poisson(1, mu=2)", "each once"),
        ("norm(scale=2, 1)", "needs its name"),
        ("nbinom(n=2)", "lacks p"),
        ("nbinom(2, 1.5)", "outside the range"),
        ("norm(0, 0)", "outside the range"),
        ("binom(2.5, 0.5)", "outside the range"),
        ("norm(x)", "a number was expected"),
        ("norm(open('f'))", "not one of the functions"),
        ("norm(1).rvs()", "not allowed"),
        ("norm(1", "at the end"),
        ("", "a name was expected"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(ValueError, match=message):
        parse_truth(text)
