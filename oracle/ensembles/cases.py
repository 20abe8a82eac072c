"""The audit's inputs, with their exact answers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from oracle.ensembles.categorical import Ensemble
from oracle.ensembles.layout import AXES, parse, role
from oracle.models.families import DirichletCategorical
from oracle.numerics import Array


@dataclass(frozen=True, kw_only=True, eq=False)
class Case:
    name: str
    description: str
    probabilities: Array
    """Normalised float64 rows without subnormals: (member, item, class)."""
    exact: Array
    """The mutual information of these very members, for each item."""
    infinite: Array | None
    """That of the posterior they were drawn from, if they were: what infinitely many members would give."""
    extreme: bool
    """Whether a correct formula may be expected to lose digits here."""


def axes_of(layout: str) -> tuple[str, ...]:
    names = tuple(map(role, parse(layout)))
    if len(set(names)) < len(names):
        raise ValueError(f"the audit's layout may name each axis only once, not {layout!r}")
    return names


def laid_out(probabilities: Array, names: tuple[str, ...]) -> Array:
    """A fresh array with these axes. With no class axis it holds class 1; with no item axis, items lead."""
    names = names if "item" in names else ("item", *names)
    array = probabilities if "class" in names else probabilities[..., 1]
    return array.transpose([AXES.index(name) for name in names]).copy(order="C")


def cases(names: tuple[str, ...]) -> list[Case]:
    """The cases for a function with these axes. The draws' axes differ in length, so a mix-up shows."""
    binary = "class" not in names
    few, many = (2, 2) if binary else (4, 100)
    random = np.random.default_rng(0)

    def drawn(name: str, description: str, members: int, alpha: Any) -> Case:
        posterior = DirichletCategorical(alpha=alpha)
        # The floor keeps zeros for the cases that are about them, even in a function that works in float32.
        rows = np.maximum(posterior.sample(members, random), 1e-6 if binary else 1e-30)
        rows /= rows.sum(axis=2, keepdims=True)
        return _case(name, description, rows, infinite=posterior.decompose().mutual_information)

    def close(name: str, description: str, step: float) -> Case:
        # Sums of powers of two, so that each row is exactly normalised, the first case's in float32 too.
        centre = np.array([3, 5]) / 8 if binary else np.array([1, 3, 5, 7]) / 16
        signs = random.permuted(np.tile([1, -1], (6, 3, few // 2)), axis=2)
        return _case(name, description, centre + step * signs, extreme=True)

    coins = [[1, 1], [2, 5], [0.5, 0.5], [8, 2], [1, 9]]
    holed = random.dirichlet(np.ones(few), (5, 3))
    holed[::2, :, 0] = 0  # a class that some members rule out
    holed[:, :, 3:] = 0  # and, if there are enough, one that all do
    confident = 10 ** -random.uniform(10, 30, (5, 3, few))
    confident[..., 0] = 1 - confident[..., 1:].sum(axis=2)
    return [
        drawn("coins", "200 draws from each of five Beta posteriors", 200, coins),
        drawn("dice", "300 draws from each of seven posteriors", 300, random.uniform(0.5, 4, (7, few))),
        drawn("five-members", "few draws, as in a deep ensemble", 5, random.uniform(0.3, 2, (6, few))),
        drawn("sparse", f"16 draws over {many} classes, most of them unlikely", 16, np.full((3, many), 0.1)),
        _case("two-members", "members giving 0.9 and 0.1", [[[0.9, 0.1]] * 3, [[0.1, 0.9]] * 3]),
        _case("zeros", "classes that some members rule out", holed / holed.sum(axis=2, keepdims=True)),
        _case("one-hot", "certain members that disagree", np.eye(few)[np.arange(15).reshape(5, 3) % few]),
        _case("one-member", "nobody to disagree with", random.dirichlet(np.ones(few), (1, 3)), extreme=True),
        _case("identical", "one member, seven times", [random.dirichlet(np.ones(few), 5)] * 7, extreme=True),
        close("close", "members that differ in the fifth digit", 5 * 2.0**-18),
        close("closer", "members that differ in the eighth digit", 5 * 2.0**-28),
        _case("confident", "one class has all but 1e-10 or less", confident, extreme=True),
    ]


def _case(name: str, description: str, rows: Any, infinite: Any = None, extreme: bool = False) -> Case:
    rows = np.array(rows, dtype=float)
    exact = Ensemble(rows, "member item class").split().between
    return Case(
        name=name,
        description=description,
        probabilities=rows,
        exact=exact,
        infinite=infinite,
        extreme=extreme,
    )


def export(layout: str) -> dict[str, Any]:
    """The cases as plain values, for testing an estimator in another language."""
    names = axes_of(layout)
    return {
        "layout": " ".join(names if "item" in names else ("item", *names)),
        "unit": "nats",
        "cases": [
            {
                "name": case.name,
                "description": case.description,
                "extreme": case.extreme,
                "shape": list(laid_out(case.probabilities, names).shape),
                "probabilities": laid_out(case.probabilities, names).tolist(),
                "mutual_information": case.exact.tolist(),
                "infinite_ensemble": None if case.infinite is None else case.infinite.tolist(),
            }
            for case in cases(names)
        ],
    }
