"""The cache of sampled references, and the two identities with NUTS behind them."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace

import joblib
import numpy as np
import pytest
from scipy import stats

import oracle
from oracle.sampled.outputs import NotAdmitted, Outputs
from oracle.testbed import baselines, references

NETWORK = oracle.BayesianNetwork(hidden=(3,), prior_variance=3, classes=3)
X, Y, NEW = np.array([[0.0], [1.0]]), np.array([0, 2]), np.array([[2.0], [3.0]])


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch, request):
    """The slow tests keep the session's temporary folder, which is the one that running workers know."""
    if not request.node.get_closest_marker("slow"):
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


@pytest.fixture
def sampled(monkeypatch):
    """Stands in for NUTS with draws that differ at each call, and lists the calls."""
    calls = []

    def outputs(self, x):
        calls.append(self)
        if self.prior_variance > 100:
            raise NotAdmitted("R-hat reaches 2")
        logits = np.random.default_rng(len(calls)).standard_normal((1, 4, 50, len(x), 3), np.float32)
        return Outputs("CategoricalLogits", logits)

    monkeypatch.setattr(oracle.BayesianNetwork, "outputs", outputs)
    return calls


def reference(model=NETWORK, x=X, y=Y, x_test=NEW):
    return references.posterior_of(model, x, y, x_test).members.probabilities()


def test_a_reference_is_computed_once_for_all_that_it_depends_on(sampled, monkeypatch):
    first = reference()
    assert np.array_equal(reference(replace(NETWORK), np.asfortranarray(X), Y.astype(float)), first)
    assert len(sampled) == 1
    for changes in ({"hidden": (4,)}, {"activation": "relu"}, {"prior_variance": 3.001}, {"classes": 4}):
        reference(replace(NETWORK, **changes))
    reference(NETWORK.update([[5.0]], [1]))
    reference(x=X + 1e-12), reference(y=Y[::-1]), reference(x_test=NEW[::-1])
    monkeypatch.setattr(references, "VERSION", references.VERSION + 1)
    reference()
    assert len(sampled) == 10


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-30],
        lambda data: data[:3000] + bytes([data[3000] ^ 1]) + data[3001:],
        lambda data: b"not a zip file",
    ],
    ids=["empty", "cut short", "one bit", "other"],
)
def test_a_damaged_file_is_made_again(sampled, damage):
    reference()
    (path,) = references.folder().iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert np.array_equal(reference(), reference()) and len(sampled) == 2


def test_another_problems_file_is_not_taken(sampled):
    reference()
    (first,) = references.folder().iterdir()
    reference(y=Y[::-1])
    (second,) = set(references.folder().iterdir()) - {first}
    second.replace(first)
    reference()
    assert len(sampled) == 3


def test_an_interrupted_write_leaves_no_file(sampled, monkeypatch):
    def interrupted(file, **arrays):
        file.write(b"PK")
        raise KeyboardInterrupt

    monkeypatch.setattr(np, "savez", interrupted)
    with pytest.raises(KeyboardInterrupt):
        reference()
    assert not list(references.folder().iterdir())


def test_writers_may_share_the_folder(sampled):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: reference(), range(8)))
    calls = len(sampled)
    reference()
    assert len(sampled) == calls and len(list(references.folder().iterdir())) == 1


def test_without_a_folder_to_write_to_the_reference_is_still_given(sampled, tmp_path):
    (tmp_path / "uncertainty-oracle").write_text("a file in the folder's place")
    assert reference().shape == (200, 2, 3)


def test_a_refusal_is_kept_too(sampled):
    for _ in range(2):
        with pytest.raises(ValueError, match="R-hat reaches 2"):
            reference(replace(NETWORK, prior_variance=1000))
    assert len(sampled) == 1


def test_an_exact_model_is_not_stored():
    oracle.tasks("cells")[0].world(5, 0).reference()
    assert not references.folder().exists()


@pytest.mark.slow
def test_the_two_identities_hold_with_a_sampled_reference():
    """The second tests NUTS from outside: a world's truth is an exact draw from the posterior."""
    pytest.importorskip("numpyro")
    model, worlds = replace(NETWORK, classes=10, prior_variance=2), 24
    task = oracle.Task(name="small", model=model, inputs=np.linspace(-2, 2, 24))
    methods = {"draws": baselines.exact_draws}
    runs = oracle.evaluate(methods, tasks=task, sizes=6, seeds=worlds, isolate=False, progress=False).runs
    assert runs["failure"].isna().all()

    world = task.world(6, 0)
    p, q = world.reference().members.probabilities(), baselines.exact_draws(world.problem).predictive
    risk = stats.entropy(p, q.probabilities(), axis=-1).mean()
    assert runs["posterior_risk"][0] == pytest.approx(risk, rel=1e-6)

    gap, between = runs["exact_divergence"] - runs["exact_between"], runs["exact_between"].mean()
    assert abs(gap.mean()) < 3 * gap.sem() < between / 2

    ranks = []
    for seed in range(worlds):
        world = task.world(6, seed)
        chances = world.reference().members.probabilities()[:, 0, 0]
        ranks.append(np.mean(chances < world.truth.probabilities()[0, 0]))
    assert stats.kstest(ranks, "uniform").pvalue > 0.01


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["loky", "dask"])
def test_workers_read_the_cache(backend, sampled):
    """Only the stand-in, which the workers lack, could have made the stored references."""
    task, methods = oracle.Task(name=backend, model=NETWORK, inputs=np.arange(24)), {"exact": baselines.exact}
    wanted = [task.world(6, seed).reference().split().between.mean() for seed in range(2)]
    with ExitStack() as stack:
        if backend == "dask":
            distributed = pytest.importorskip("dask.distributed")
            local = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
            stack.enter_context(distributed.Client(n_workers=1, host="127.0.0.1", **local))
        stack.enter_context(joblib.parallel_config(backend=backend))
        runs = oracle.evaluate(
            methods, tasks=task, sizes=6, seeds=2, n_jobs=2, isolate=False, progress=False
        ).runs
    np.testing.assert_allclose(runs[["exact_between", "between"]].T, [wanted, wanted])
