"""The choice among all measures."""

from oracle.distributions import Kind
from oracle.measures import MEASURES
from oracle.scenarios.fields import Choice, options

MEASURE = Choice(
    "measure",
    "Measure",
    "entropy",
    options({name: each.title for name, each in MEASURES.items()}),
    help="Entropy gives mutual information. Variance is the law of total variance. Pairwise KL is the mean "
    "divergence between two hypotheses, or members. The rest come from other scoring rules.",
)


def require_suitable(name: str, kind: Kind) -> None:
    """A refusal in the menu's own words."""
    if kind not in (measure := MEASURES[name]).kinds:
        suitable = ", ".join(each.title for each in MEASURES.values() if kind in each.kinds)
        raise ValueError(
            f"“{measure.title}” is for {' and '.join(measure.kinds)}, and these outcomes are "
            f"{kind.replace('reals', 'real numbers')}. Set “{MEASURE.label}” to one of: {suitable}."
        )
