"""Members that predict counts or real numbers: draws of a likelihood's parameters, or Gaussians."""

from typing import Self

from numpy.typing import ArrayLike

from oracle.ensembles.finite import EnsembleSplit
from oracle.ensembles.likelihoods import Gaussians
from oracle.ensembles.members import Members
from oracle.measures import Measure
from oracle.outcomes import Outcomes


class Draws(Members):
    """Draws from a posterior, such as a sampler's: each is a member, with a likelihood for every item.

    With weights w that sum to 1, an item's predictive is the mixture q(y) = Σ w p(y|θ), and the terms are that
    mixture's, to 1e-7. θ is a member's number, the same for all items.

    distribution: a SciPy distribution, frozen or of the newer kind, whose parameters are arrays. A frozen one's
        may be xarray's or pandas', and are then matched by name.
    layout: the parameters' axes in order, from "member", "chain", "draw" and "item". Along "draw" the members are
        autocorrelated: the standard error allows for that, and chains that disagree are refused.
    weights: one for each member, in any scale. They are equal by default.

    >>> round(oracle.Draws(stats.poisson([90, 110]), "member").decompose().mutual_information, 7)
    0.3373806
    """

    @classmethod
    def gaussian(
        cls, means: ArrayLike, variances: ArrayLike, layout: str, weights: ArrayLike | None = None
    ) -> Self:
        """Normal members, with no copy. The variances are one number, one for each member, or shaped as the means."""
        return cls.of(Gaussians(means, variances, layout), weights)


def decompose_gaussian_ensemble(
    means: ArrayLike,
    variances: ArrayLike,
    layout: str,
    measure: str | Measure = "entropy",
    *,
    jackknife: bool = False,
    labels: Outcomes | ArrayLike | None = None,
) -> EnsembleSplit:
    """Split each item's uncertainty under an equal mixture of Gaussians, as `Draws` does, with no copy of them.

    variances: one number, one for each member, or shaped as the means. 0 will do for "variance" and "crps".
    layout: the axes in order, such as "member item". Either word may repeat; the results keep the item axes.
    measure: "entropy" (in nats), "variance", "pairwise" or "crps".
    jackknife: as for `decompose_ensemble`.
    labels: the observed value for each item. Gives the measure's `score`, and `log_loss` if no variance is 0.

    >>> round(oracle.decompose_gaussian_ensemble([1, 1.5, 2.5], 0, "member", "variance").between, 4)
    0.3889
    """
    return Draws.gaussian(means, variances, layout).decompose(measure, jackknife=jackknife, labels=labels)
