"""Members fitted to resamples of the data."""

import numpy as np
from scipy import stats

import oracle
from oracle.posterior import Posterior
from oracle.testbed.baselines.declaring import uses_task_prior
from oracle.testbed.baselines.gaussian import logistic_mode
from oracle.testbed.baselines.task_network import TaskNetwork
from oracle.testbed.task import Problem

_STEPS = 200  # of a network's training, as in the deep ensemble


@uses_task_prior
def bootstrap(problem: Problem, members: int = 10) -> Posterior:
    """The task's model, fitted to resamples of the data (Efron 1979). A member is a point estimate."""
    size, prior = len(problem.y), problem.prior
    resamples = np.random.default_rng(problem.seed).integers(size, size=(members, size))
    if isinstance(prior, oracle.Sampled):
        network = TaskNetwork(problem)
        counts = np.array([np.bincount(each, minlength=size) for each in resamples])[..., None]
        return network.posterior(network.fit(members, _STEPS, lambda w: network.gradient(w, counts=counts)))
    if problem.classes == 2 and hasattr(prior, "basis"):
        features = prior.basis(problem.x)
        weights = [logistic_mode(features[i], problem.y[i], prior.prior_variance)[0] for i in resamples]
        logits = weights @ prior.basis(problem.x_test).T
        return oracle.Ensemble(np.stack([0 * logits, logits], axis=-1), "member item class", kind="logits")
    fits = [prior.update(problem.x[i], problem.y[i]).at(problem.x_test) for i in resamples]
    if problem.kind == "classification":
        return oracle.Ensemble([fit.predictive.probabilities() for fit in fits], "member item class")
    means = [fit.predictive.mean() for fit in fits]
    noise = [fit.decompose("variance").within for fit in fits]
    return oracle.Draws(stats.norm(means, np.sqrt(noise)), "member item")


def random_forest(problem: Problem, members: int = 100) -> Posterior:
    """scikit-learn's forest with at least five points in a leaf (Breiman 2001). A member is a tree.

    A tree predicts its leaf's class counts plus a half each, so that no class is impossible; or a Gaussian
    with its leaf's mean and variance.
    """
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    Forest = RandomForestClassifier if problem.classes else RandomForestRegressor
    forest = Forest(members, min_samples_leaf=5, random_state=problem.seed).fit(problem.x, problem.y)
    x_test = problem.x_test.astype(np.float32)
    leaves = [(tree.tree_, tree.apply(x_test, check_input=False)) for tree in forest.estimators_]
    values = np.array([tree.value[leaf, 0] for tree, leaf in leaves])
    if problem.classes:
        sizes = np.array([tree.weighted_n_node_samples[leaf] for tree, leaf in leaves])
        counts = np.full((members, len(x_test), problem.classes), 0.5)
        counts[..., forest.classes_] += values * sizes[..., None]  # the training set may lack a class
        return oracle.Ensemble(counts / counts.sum(axis=-1, keepdims=True), "member item class")
    variances = np.array([tree.impurity[leaf] for tree, leaf in leaves])
    floor = 1e-3 * (problem.y.var() or 1)  # a leaf may hold copies of one point
    return oracle.Draws(stats.norm(values[..., 0], np.sqrt(np.maximum(variances, floor))), "member item")
