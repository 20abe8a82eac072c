"""The source of the helpers that an exported function brings with it."""

ROUNDED = '''
class _Rounded(np.lib.mixins.NDArrayOperatorsMixin):
    """A float64 value, with a bound on its error that each operation carries along."""

    def __init__(self, value, error=0.0):
        self.value, self.error = np.float64(value), error

    def __array_ufunc__(self, function, method, *given, **options):
        values = [np.float64(getattr(x, "value", x)) for x in given]
        result = function(*values)
        if result.dtype == bool:
            return result
        error = np.spacing(abs(result))
        for k, x in enumerate(given):
            if isinstance(x, _Rounded):
                moved = function(*values[:k], x.value + 16 * x.error, *values[k + 1 :])
                error = error + abs(moved - result) / 16
        return _Rounded(result, error)


def _checked(term):
    if not isinstance(term, _Rounded):
        return np.float64(term)
    if not term.error <= 1e-6 * abs(term.value):
        raise ValueError("float64 cannot give six digits here; use the mpmath function")
    return term.value
'''

LOG_GAMMA_RATIO = '''
def _log_gamma_ratio(x, d):
    """log(gamma(x + d) / gamma(x)). For large x, by Stirling's series."""
    x = x + _Rounded(0)
    near = special.gammaln(x + d) - special.gammaln(x)
    tails = [(1 - z**-2 / 30) / (12 * z) for z in (x + d, x)]
    far = (x - 0.5) * np.log1p(d / x) + d * (np.log(x + d) - 1) + (tails[0] - tails[1])
    large = (x > 300) & (x + d > 300)
    return _Rounded(*np.where(large, [far.value, far.error], [near.value, near.error]))
'''

NUMPY_SERIES = '''
def _series(log_q, term, first, last):
    """The sum of q(y) term(y) over the counts from first to last."""
    first, last = _checked(first), _checked(last)
    if last - first < 1e6:
        y = np.arange(first, last + 1)
        weight = np.ones(len(y))
    elif last == np.inf:
        # Count by count at first, then ever faster: a smooth tail's sum is its integral.
        k = np.arange(20_400)
        growth = np.exp(2 * np.sinh(k / 2000 - 3.8))
        y, weight = first + k + 2000 * growth, 1 + 2 * np.cosh(k / 2000 - 3.8) * growth
    else:
        raise ValueError("this series has over a million terms")
    used = np.exp(log_q(_Rounded(y))).value != 0
    y = _Rounded(y[used])
    mass, values = weight[used] * np.exp(log_q(y)), term(y)
    mass_sum = mass.value.sum()
    mean = (mass.value * values.value).sum() / mass_sum
    # The error: rounding, the mass that the points miss, and the tail beyond them.
    parts = mass * (values - mean)
    error = parts.error.sum() + abs(mass_sum - 1) * (1 + abs(parts.value).sum())
    if last == np.inf:
        error += 1000 * abs(parts.value[-1:]).sum()
    return _Rounded(mean, error + 32 * np.spacing(abs(mean)))
'''

MPMATH_SERIES = '''
def _series(log_q, term, first, last):
    """The sum of q(y) term(y) over the counts from first to last."""
    if last < mp.inf:
        return mp.fsum(mp.exp(log_q(y)) * term(y) for y in mp.arange(first, last + 1))
    # Count by count at first, then ever faster: a smooth tail's sum is its integral.
    # That q adds up to 1 shows whether the points were close enough.
    onset = mp.asinh(mp.prec / 2)
    for pace in (mp.dps * 4**k for k in range(4)):
        mass = total = 0
        for k in range(int(pace * (onset + 10))):
            u = mp.mpf(k) / pace - onset
            growth = mp.exp(2 * mp.sinh(u))
            y = first + k + pace * growth
            with mp.extraprec(64 * 2 ** (mp.mag(abs(y) + 1) // 32).bit_length()):  # log q cancels
                part = mp.exp(log_q(y)) * (1 + 2 * mp.cosh(u) * growth)
                value = term(y)
            mass, total = mass + part, total + part * value
            if mass > 0.5 and part * (1 + abs(value)) < mp.eps or y > 2**16_000:
                break
        if abs(mass - 1) < 10**4 * mp.eps:
            return total
    raise ValueError("this series does not settle")
'''
