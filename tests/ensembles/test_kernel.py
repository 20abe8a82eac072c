"""What only the compiled route can get wrong. The other files here run on both routes."""

import itertools
import math
import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from ensembles.test_categorical import LAYOUT, logits, probabilities
from numpy.testing import assert_allclose, assert_array_equal

import oracle
from oracle.ensembles import routes
from oracle.experiments.ensemble import study

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # odd shapes look like mistaken layouts


@pytest.fixture
def both(monkeypatch):
    pytest.importorskip("numba")

    def run(*arguments, **keywords):
        found = []
        for size in (0, math.inf):
            monkeypatch.setattr(routes, "COMPILED_FROM", size)
            try:
                found.append(oracle.decompose_ensemble(*arguments, **keywords))
            except ValueError as error:
                found.append(str(error))
        return found

    return run


def large():
    array = np.broadcast_to(probabilities(8, 1, 64).astype("f4"), (8, routes.COMPILED_FROM // 512, 64))
    return oracle.decompose_ensemble(array, LAYOUT)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["probabilities", "logits"])
@pytest.mark.parametrize(("dtype", "tolerance"), [("f2", 1e-4), ("f4", 1e-4), (">f8", 1e-10)])
@pytest.mark.parametrize("shape", [(3, 777, 2), (5, 301, 33), (7, 3, 5001), (300, 5, 3)])
def test_the_routes_agree_in_every_layout(both, kind, dtype, tolerance, shape):
    own = 10.0 ** np.random.default_rng(0).uniform(-3, 1.3, (shape[1], 1))
    array = (logits if kind == "logits" else probabilities)(*shape, shared=2, own=own).astype(dtype)
    array[:, ::2][array[:, ::2] < (-4 if kind == "logits" else 1e-6)] = -np.inf if kind == "logits" else 0
    array[..., 0] = np.maximum(array[..., 0], 0)
    for order in itertools.permutations(range(3)):
        layout = " ".join(LAYOUT.split()[axis] for axis in order)
        compiled, plain = both(array.transpose(order).copy()[::-1], layout, kind)
        assert "Numba" in compiled.method
        assert "Numba" not in plain.method
        assert_allclose([compiled.within, compiled.between], [plain.within, plain.between], tolerance, 1e-25)


@pytest.mark.slow
def test_float32_keeps_six_digits_at_any_distance(both):
    own = np.geomspace(1e-6, 10, 400)[:, None]
    array = probabilities(10, 400, 100, shared=2, own=own).astype("f4")
    compiled, right = both(array, LAYOUT)[0], both(array.astype(float), LAYOUT)[1]
    assert_allclose([compiled.total, compiled.between], [right.total, right.between], 1e-6)
    assert_allclose(compiled.within, right.within, 3e-6)  # their difference, down to an eighth of the total


@pytest.fixture
def shortcuts(monkeypatch):
    """Whether each item that was tried `by_difference` kept that result."""
    pytest.importorskip("numba")
    kept, by_difference = [], routes.kernel().by_difference

    def noting(values):
        *terms, sure = by_difference(values)
        kept.extend(sure)
        return *terms, sure

    monkeypatch.setattr(routes.kernel(), "by_difference", noting)
    return kept


@pytest.mark.slow
@pytest.mark.parametrize(("members", "classes"), [(2, 33), (10, 100), (256, 40), (5, 500)])
@pytest.mark.parametrize("layout", [LAYOUT, "item member class", "member class item"])
def test_members_far_apart_take_a_shortcut_that_keeps_four_digits(both, shortcuts, members, classes, layout):
    own = np.append(np.full(20, 3), np.geomspace(1e-5, 100, 313))[:, None]
    array = probabilities(members, len(own), classes, shared=1, own=own)
    array[array < 1e-7] = 0
    array *= np.random.default_rng(0).uniform(0.982, 1.018, (members, len(own), 1))
    array = array.astype("f4").transpose([LAYOUT.split().index(name) for name in layout.split()]).copy()
    compiled, right = both(array, layout)[0], both(array.astype(float), layout)[1]
    assert 30 < sum(shortcuts) < 150
    assert_allclose([compiled.within, compiled.between], [right.within, right.between], 1e-4, 1e-25)


@pytest.mark.slow
@pytest.mark.parametrize("fault", [np.nan, np.inf, -0.5, -1e-3, 1.5])
def test_the_shortcut_refuses_what_numpy_refuses(both, shortcuts, fault):
    array = probabilities(4, 500, 50, own=3).astype("f4")
    array[2, 400, array[2, 400].argmin()] = fault
    compiled, plain = both(array, LAYOUT)
    assert sum(shortcuts) > 400
    assert compiled == plain and "item 400" in plain


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["probabilities", "logits"])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("classes", [3, 40])
def test_the_routes_refuse_the_same_value(both, kind, dtype, classes):
    sound = probabilities(4, 150_000 // classes, classes).astype(dtype)
    for first, later in itertools.permutations([np.nan, np.inf, -np.inf, -0.5, 1.5], 2):
        array = sound.copy()
        array[3, 1000], array[0, -900, 1] = first, later
        compiled, plain = both(array, LAYOUT, kind)
        if isinstance(plain, str):
            assert compiled == plain
        else:
            assert kind == "logits"
            assert_allclose(compiled.between, plain.between, 1e-4)


def _in_child(queue):
    queue.put(large().between)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_large_array_takes_the_kernel_on_threads_and_after_a_fork():
    pytest.importorskip("numba")
    first = large()
    assert "Numba" in first.method
    with ThreadPoolExecutor(3) as pool:
        for result in pool.map(lambda _: large(), range(3)):
            assert_array_equal(result.between, first.between)
    context = multiprocessing.get_context("fork")
    queue = context.Queue()
    context.Process(target=_in_child, args=(queue,), daemon=True).start()
    assert_array_equal(queue.get(timeout=120), first.between)


@pytest.mark.slow
def test_the_kernel_needs_no_folder_to_write_in(monkeypatch):
    numba = pytest.importorskip("numba")
    kernel, njit = routes.kernel(), numba.njit

    def read_only(*arguments, cache=False, **options):
        if cache:
            raise RuntimeError("cannot cache function: no locator available")
        return njit(*arguments, **options)

    monkeypatch.setattr(numba, "njit", read_only)
    monkeypatch.setattr(kernel, "compiled", kernel.cache(kernel.compiled.__wrapped__))
    assert "Numba" in large().method


@pytest.mark.slow
def test_small_inputs_and_the_app_never_load_numba_and_large_ones_do_without():
    assert study.MOST_VALUES < routes.COMPILED_FROM
    script = """
import sys, numpy as np, oracle
oracle.decompose_ensemble(np.full((4, 1000, 2), 0.5), "member item class")
assert "numba" not in sys.modules
sys.modules["numba"] = None
print(oracle.decompose_ensemble(np.broadcast_to(np.float32(1 / 64), (8, 2**15, 64)), "member item class").method)
"""
    method = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert method.startswith("sums over the members")
    assert "Numba" not in method


@pytest.mark.slow
@pytest.mark.parametrize("classes", [2, 100, 2000])
@pytest.mark.parametrize("shared", [0, 3, 30])
def test_float32_logits_keep_four_digits_at_any_distance(both, classes, shared):
    own = np.geomspace(1e-6, 300, 200)[:, None]
    array = (logits(6, 200, classes, shared=shared, own=own) + 10 * np.arange(6)[:, None, None]).astype("f4")
    compiled, right = both(array, LAYOUT, "logits")[0], both(array.astype(float), LAYOUT, "logits")[1]
    assert "float32" in compiled.method
    assert_allclose([compiled.within, compiled.between], [right.within, right.between], 1e-4)
