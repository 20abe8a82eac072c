"""The promise of 1e-7 on the mutual information: kept or refused, against algebra in 120 digits."""

import dataclasses

import mpmath
import numpy as np
import pytest
from sklearn.gaussian_process import kernels as peer

import oracle
from oracle.models.regression import bases, kernels

mp = mpmath.mp.clone()
mp.dps = 120
needs_long_double = pytest.mark.skipif(np.finfo(np.longdouble).eps > 1e-18, reason="no extended precision")


def smooth(a, b):
    return mp.exp(-((a - b) ** 2) / 2)


def information(kernel, x, noise, at):
    x, at = [mp.mpf(float(each)) for each in x], mp.mpf(float(at))
    cross = mp.matrix([kernel(a, at) for a in x])
    solved = mp.lu_solve(mp.matrix([[kernel(a, b) for a in x] for b in x]) + noise * mp.eye(len(x)), cross)
    return float(mp.log1p((kernel(at, at) - (cross.T * solved)[0]) / noise) / 2)


def found(model, x, at):
    return model.update(x, np.zeros(len(x))).at(at).decompose().mutual_information


def random_process(generator):
    kernel, exact = [
        (kernels.rbf(1), smooth),
        (peer.RBF(1), smooth),
        (peer.DotProduct(1), lambda a, b: 1 + a * b),
        (peer.DotProduct(1) ** 2, lambda a, b: (1 + a * b) ** 2),
        (
            peer.Matern(1, nu=1.5),
            lambda a, b: (1 + abs(a - b) * mp.sqrt(3)) * mp.exp(-abs(a - b) * mp.sqrt(3)),
        ),
        (lambda a, b: kernels.rbf(1)(a.astype(float), b.astype(float)) + 0 * a, smooth),
    ][generator.integers(6)]
    x, at = random_inputs(generator)
    noise = float(exact(x[0], x[0])) * 10 ** generator.uniform(-12, -4)
    return oracle.GaussianProcess(kernel=kernel, noise_variance=noise), exact, x, at


def random_line(generator):
    degree, variance = generator.integers(8), 10 ** generator.uniform(-6, 12)
    noise = 10 ** generator.uniform(-10, 2)
    model = oracle.LinearRegression(
        basis=bases.polynomial(degree), prior_variance=variance, noise_variance=noise
    )
    return (
        model,
        lambda a, b: variance * sum((a * b) ** k for k in range(degree + 1)),
        *random_inputs(generator),
    )


def random_inputs(generator):
    centre, width, n = (
        generator.choice([0, 30, 2000]),
        10 ** generator.uniform(-1, 1.5),
        generator.integers(1, 16),
    )
    shares = [generator.random(n), np.linspace(0, 1, n), generator.integers(3, size=n) / 3][
        generator.integers(3)
    ]
    x = centre + width * shares
    return x, generator.choice([x[0], centre + width * generator.uniform(-0.5, 1.5)])


@pytest.mark.parametrize("case", [random_process, random_line])
def test_the_promise_is_kept_or_the_call_refuses(case):
    generator, refused = np.random.default_rng(0), 0
    for _ in range(80):
        model, exact, x, at = case(generator)
        try:
            value = found(model, x, at)
        except ValueError as error:
            assert "rounding" in str(error)
            refused += 1
        else:
            assert value == pytest.approx(information(exact, x, model.noise_variance, at), rel=1e-7, abs=0)
    assert 0 < refused < 40


@needs_long_double
@pytest.mark.parametrize(
    ("kernel", "x", "noise", "at", "right"),
    [
        (peer.DotProduct(1), np.arange(1990, 2021), 1e-3, 2005, 0.01587416),
        (peer.RBF(1), np.linspace(0, 5, 15), 1e-10, 1.1, 0.33030283),
    ],
)
def test_what_float64_gets_wrong_is_refined(kernel, x, noise, at, right):
    model = oracle.GaussianProcess(kernel=kernel, noise_variance=noise)
    assert found(model, x, at) == pytest.approx(right, abs=5e-9)


def test_a_kernel_that_has_only_float64_is_refused_there():
    model = oracle.GaussianProcess(kernel=peer.Matern(10, nu=4.2), noise_variance=1e-11)
    with pytest.raises(ValueError, match="rounding"):
        found(model, np.linspace(0, 1, 15), 0.5)
    assert found(dataclasses.replace(model, tolerance=0.01), np.linspace(0, 1, 15), 0.5) > 0
