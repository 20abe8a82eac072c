"""A mixture's terms by their definitions, in mpmath: slow, and sharing nothing with the product."""

from functools import cache

import mpmath as mp

LOG_DENSITIES = {
    "poisson": lambda y, rate: y * mp.log(rate) - rate - mp.loggamma(y + 1),
    "nbinom": lambda y, n, p: (
        mp.loggamma(y + n) - mp.loggamma(n) - mp.loggamma(y + 1) + n * mp.log(p) + y * mp.log1p(-p)
    ),
    "t": lambda y, df, centre, scale: (
        -mp.log(scale * mp.sqrt(df) * mp.beta(df / 2, 0.5))
        - (df + 1) / 2 * mp.log1p(((y - centre) / scale) ** 2 / df)
    ),
    "gamma": lambda y, a, _, scale: (a - 1) * mp.log(y) - y / scale - mp.loggamma(a) - a * mp.log(scale),
    "beta": lambda y, a, b: (
        (a - 1) * mp.log(y) + (b - 1) * mp.log(mp.fsub(1, y, exact=True)) - mp.log(mp.beta(a, b))
    ),
}


def entropies(family, members, weights, add_up):
    """Total and within. `add_up` sums or integrates a function of y."""
    members = [[mp.mpf(float(each)) for each in member] for member in members]

    def both(y):
        logs = [LOG_DENSITIES[family](y, *member) for member in members]
        masses = [weight * mp.exp(log) for weight, log in zip(weights, logs, strict=True)]
        return -mp.mpc(mp.fsum(masses) * mp.log(mp.fsum(masses)), mp.fdot(masses, logs))

    found = add_up(cache(both))
    return float(found.real), float(found.imag)


def trapezoid(function, low, high, step):
    return step * mp.fsum(function(low + k * mp.mpf(step)) for k in range(int((high - low) / step) + 1))


def beside(end, direction, far, step=0.125, reach=7):
    """∫ from `end` over a distance `far`, in the logit of the distance, doubly stretched."""

    def add_up(function):
        def integrand(t):
            gap = 1 / (1 / mp.mpf(far) + mp.exp(-mp.sinh(t)))
            return function(mp.fadd(end, direction * gap, exact=True)) * gap * (1 - gap / far) * mp.cosh(t)

        return trapezoid(integrand, -reach, reach, step)

    return add_up
