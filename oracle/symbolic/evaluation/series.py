"""Σ q(y) g(y) over the counts to any precision, for a predictive q with one peak or one trough."""

from collections.abc import Callable
from dataclasses import dataclass

from oracle.symbolic.evaluation.program import Context, Number

MAX_TERMS = 100_001
Row = list[Number]


@dataclass
class Series:
    weight: Callable[[Number], Row]
    """[q(y)], at any real y."""
    terms: Callable[[Number], Row]
    """q(y) g(y), for each g."""
    context: Context
    digits: int
    """What is below 10^−digits is left out."""
    scale: Number
    """At least as large as every hyperparameter."""

    def _at(self, function: Callable[[Number], Row], y: Number) -> Row:
        # log Γ(y + a) − log Γ(y + b) loses as many digits as y has.
        with self.context.extraprec(64 * (max(self.context.mag(y), 0) // 64 if y else 0)):
            return function(self.context.mpf(y))

    def _q(self, y: Number) -> Number:
        return self._at(self.weight, y)[0]

    def total(self, low: int, high: int | None) -> Row:
        context = self.context
        tiny = context.mpf(10) ** -self.digits
        far = int(self.scale * 100 / tiny)
        last = far if high is None else high
        mode = low + _first(lambda k: self._q(low + k + 1) <= self._q(low + k), last - low)

        def edge(end: int) -> int:
            def spent(k: int) -> bool:
                y = mode + k if end > mode else mode - k
                return bool(self._q(y) * (1 + max(y, mode) - low) < tiny)

            reach = abs(end - mode)
            reach = _first(spent, reach, roughly=True) if reach and spent(reach) else reach
            return mode + reach if end > mode else mode - reach

        left, right = edge(low), edge(last)
        # A smooth step of this width lets a sum be replaced by an integral (Poisson's summation formula).
        depth = context.sqrt((self.digits + 3) * context.ln10)
        blur = depth / context.pi
        head = int(3 * depth * blur)
        if right - left <= 4 * head or right == high or (high is not None and left <= low + head):
            if right - left >= MAX_TERMS:
                raise ValueError(f"the exact series has over {MAX_TERMS - 1:,} terms that matter")
            return self._add([self._at(self.terms, y) for y in range(left, right + 1)])
        beyond = self._power_law(far) if right == far else None
        end = context.ln(right) + ((self.digits + 10) * context.ln10 / beyond.decay if beyond else 0)

        def terms(y: Number) -> Row:
            return beyond(y) if beyond and y > far else self._at(self.terms, y)

        if left > low + head // 3:
            spread = min(context.mpf(mode - left) / mode / 4, 1)
            return self._integral(terms, context.mpf(mode), spread, context.ln(left), end, context.mpf(1) / 8)
        middle = context.mpf(low + head * 2 // 3)

        def share(y: Number, side: int, row: Callable[[Number], Row]) -> Row:
            z = side * (y - middle) / blur
            part = 1 if z < -depth else context.erfc(z) / 2
            return [part * term for term in row(y)]

        summed = [share(y, 1, lambda y: self._at(self.terms, y)) for y in range(low, low + head + 1)]
        start, step = context.ln(middle - head // 3), 4 * blur / middle / depth * context.pi
        tail = self._integral(lambda y: share(y, -1, terms), middle, context.mpf(1) / 2, start, end, step * 2)
        return self._add([*summed, tail])

    def _add(self, rows: list[Row]) -> Row:
        return [self.context.fsum(column) for column in zip(*rows, strict=True)]

    def _integral(
        self,
        terms: Callable[[Number], Row],
        centre: Number,
        spread: Number,
        start: Number,
        end: Number,
        step: Number,
    ) -> Row:
        """∫ terms dy over log y from start to end, where it vanishes: the trapezoid rule in sinh⁻¹ of log y."""
        context = self.context
        first, last = (context.asinh((s - context.ln(centre)) / spread) for s in (start, end))

        def rows(step: Number, odd: bool) -> list[Row]:
            found = []
            for k in range(int(context.ceil(first / step)), int(last / step) + 1):
                if k % 2 or not odd:
                    y = centre * context.exp(spread * context.sinh(k * step))
                    stretch = y * spread * context.cosh(k * step) * step
                    found.append([stretch * term for term in terms(y)])
            return found

        estimate = self._add(rows(step, odd=False))
        while (last - first) / step < MAX_TERMS / 4:
            step /= 2
            fresh = rows(step, odd=True)
            sizes = self._add([[abs(term) for term in row] for row in fresh])
            previous, estimate = estimate, self._add([[value / 2 for value in estimate], *fresh])
            # Halving the step about squares the error.
            tolerance = context.mpf(10) ** (-self.digits * 0.6)
            if all(
                abs(a - b) <= tolerance * size for a, b, size in zip(estimate, previous, sizes, strict=True)
            ):
                return estimate
        raise ValueError("the exact series does not settle within the terms allowed")

    def _power_law(self, far: int) -> "_PowerLaw":
        context = self.context
        near, further = self._q(far), self._q(2 * far)
        decay = context.ln(near / further) / context.ln2 - 1
        levels = [term / near for term in self._at(self.terms, far)]
        later = [term / further for term in self._at(self.terms, 2 * far)]
        slopes = [(second - first) / context.ln2 for first, second in zip(levels, later, strict=True)]
        law = _PowerLaw(context, far, near, decay, levels, slopes)
        errors = [abs(a - b) * far for a, b in zip(law(4 * far), self._at(self.terms, 4 * far), strict=True)]
        if not decay > 0 or max(errors) > context.mpf(10) ** (10 - self.digits):
            raise ValueError("the exact series has a tail that cannot be summed")
        return law


@dataclass(frozen=True)
class _PowerLaw:
    """Far enough out, q is a pure power and g is linear in log y, to every digit kept."""

    context: Context
    start: int
    weight: Number
    decay: Number
    levels: Row
    slopes: Row

    def __call__(self, y: Number) -> Row:
        s = self.context.ln(self.context.mpf(y) / self.start)
        q = self.weight * self.context.exp(-(1 + self.decay) * s)
        return [q * (level + slope * s) for level, slope in zip(self.levels, self.slopes, strict=True)]


def _first(holds: Callable[[int], bool], most: int, roughly: bool = False) -> int:
    """The least k below `most` from which on it holds, or else `most`; `roughly`, up to 3% more."""
    below, above = -1, 0
    while above < most and not holds(above):
        below, above = above, min(max(2 * above + 1, int(above**0.25) * above if above < 1e300 else 0), most)
    while above - below > (1 + above // 32 if roughly else 1):
        middle = (below + above) // 2
        below, above = (below, middle) if holds(middle) else (middle, above)
    return above
