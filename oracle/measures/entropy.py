"""Shannon's entropy, from the log score. Its divergence is Kullback and Leibler's."""

from oracle.distributions import Distribution, Tabulated
from oracle.measures.base import ScoringRule
from oracle.numerics import Array
from oracle.numerics.special import deviance


class Entropy(ScoringRule):
    noun = "entropy"
    unit = "nats"
    kinds = ("classes", "counts", "reals")
    keys = ("total", "expected_entropy", "mutual_information")

    @property
    def labels(self) -> tuple[str, str, str]:
        return "Total", "Expected entropy", "Mutual information"

    def table_divergence(self, p: Array, q: Array) -> Array:
        return deviance(p, q, q - p).sum(axis=-1)

    def _entropy_of(self, p: Distribution) -> Array:
        return p.entropy()

    def _divergence(self, p: Distribution, q: Distribution) -> Array:
        return p.kl_divergence(q)


MEASURE = Entropy(name="entropy", entropy=lambda p: Tabulated(p).entropy())
