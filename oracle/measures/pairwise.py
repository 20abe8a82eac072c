"""Expected entropy, and the expected KL between two independent hypotheses.

That KL is mutual information plus its reverse, E KL(q ‖ p(·|θ)). Against a truth, the score is the log score.
"""

from oracle.measures.base import Hypotheses, Terms
from oracle.measures.entropy import MEASURE as ENTROPY
from oracle.measures.entropy import Entropy


class Pairwise(Entropy):
    title = "Pairwise KL"
    keys = ("total", "expected_entropy", "between")

    @property
    def labels(self) -> tuple[str, str, str]:
        return "Total", "Expected entropy", "Expected pairwise KL"

    def split(self, posterior: Hypotheses) -> Terms:
        q, within = posterior.predictive, posterior.average(self.entropy_of, 1.0).value
        between = posterior.average(lambda p: self.divergence(p, q) + self.divergence(q, p), 1e-5)
        return Terms(within + between.value, within, *between)


MEASURE = Pairwise(name="pairwise", entropy=ENTROPY.entropy)
