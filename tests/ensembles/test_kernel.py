"""What the compiled route and those in float32 can get wrong. The other files here run with Numba and without."""

import itertools
import math
import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
from ensembles.test_categorical import LAYOUT, logits, probabilities
from numpy.testing import assert_allclose, assert_array_equal

import oracle
from oracle.ensembles import routes
from oracle.ensembles.routes import COMPILED_FROM
from oracle.experiments.ensemble import study
from oracle.measures import MEASURES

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
    array = np.broadcast_to(probabilities(8, 1, 64).astype("f4"), (8, COMPILED_FROM // 512, 64))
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


def hard_rows(members, classes):
    """Close and far members, confident and flat ones, zeros, ties, and sums that are off by up to 1.8%."""
    generator = np.random.default_rng(0)
    own = np.tile(np.geomspace(1e-6, 30, 25), 4)[:, None]
    array = probabilities(members, 100, classes, shared=np.repeat([0, 2, 20, 60], 25)[:, None], own=own)
    array[:, ::2] *= generator.uniform(0.982, 1.018, (members, 50, 1))
    array[:, ::7][array[:, ::7] < 1e-5] = 0
    array[:, 3], array[:, 5] = array[0, 55], np.eye(classes)[generator.integers(2, size=members)]
    array[:, 7] = 1 / classes
    return array.astype("f4")


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize(("members", "classes"), [(2, 2), (10, 100), (99, 9), (3, 2048)])
def test_every_measure_keeps_four_digits_from_float32(route, measure, members, classes):
    array = hard_rows(members, classes)
    found, right = (
        oracle.decompose_ensemble(each, LAYOUT, measure=measure) for each in (array, array.astype(float))
    )
    assert_allclose(found.within, right.within, 1e-4, 1e-37)
    # float64's own rounding of the normalised rows is the floor.
    assert_allclose(found.between, right.between, 1e-4, 1e-15 if measure == "zero-one" else 1e-24)


@pytest.mark.parametrize("classes", [2, 100])
def test_pairwise_keeps_four_digits_from_float32_logits_that_underflow(route, classes):
    own = np.tile(np.geomspace(1e-5, 60, 100), 3)[:, None]
    array = logits(4, 300, classes, shared=np.repeat([0, 3, 30], 100)[:, None], own=own).astype("f4")
    array[:, 0, 0] = [0, 0, 0, -103]
    found, right = (
        oracle.decompose_ensemble(each, LAYOUT, "logits", "pairwise") for each in (array, array.astype(float))
    )
    assert_allclose([found.within, found.between], [right.within, right.between], 1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("kind", ["probabilities", "logits"])
@pytest.mark.parametrize("shape", [(120, 13, 5), (120, 9, 90)])  # the second's tables are loaded twice
def test_the_routes_agree_on_weights_errors_and_scores(both, measure, kind, shape):
    array = (logits if kind == "logits" else probabilities)(*shape, shared=2, own=1)
    weights, labels = np.append(0, np.linspace(1, 1.2, 119)), np.arange(shape[1]) % 5
    for jackknife in (False, True):
        compiled, plain = both(
            array, LAYOUT, kind, measure, weights=weights, labels=labels, jackknife=jackknife
        )
        assert "Numba" in compiled.method
        for name in ("within", "between", "standard_error", "log_loss", *["bias"] * jackknife):
            assert_allclose(getattr(compiled, name), getattr(plain, name), 1e-9, 1e-13, err_msg=name)


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("fault", [np.nan, np.inf, -0.5, -1e-3, 1.5])
def test_every_route_names_a_bad_value(route, measure, fault):
    array = probabilities(4, 500, 50, own=3).astype("f4")
    array[2, 400, array[2, 400].argmin()] = fault
    with pytest.raises(ValueError, match="member 2, item 400"):
        oracle.decompose_ensemble(array, LAYOUT, measure=measure)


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
    from oracle.ensembles.kernel import skeleton

    njit = numba.njit

    def read_only(*arguments, cache=False, **options):
        if cache:
            raise RuntimeError("cannot cache function: no locator available")
        return njit(*arguments, **options)

    monkeypatch.setattr(numba, "njit", read_only)
    monkeypatch.setattr(skeleton, "_compiled", cache(skeleton._compiled.__wrapped__))
    assert "Numba" in large().method


def _split_in_a_new_process(**environment):
    script = """
import numpy as np, oracle
rows = np.broadcast_to(np.eye(8, 64, dtype="f4")[:, None], (8, 2**15, 64))
split = oracle.decompose_ensemble(rows, "member item class", measure="brier")
print(split.between.mean(), "Numba" in split.method)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, env=os.environ | environment
    )
    return done.stdout.strip() or done.stderr


@pytest.mark.slow
def test_empty_cache_files_are_written_again(tmp_path):
    pytest.importorskip("numba")
    assert _split_in_a_new_process(NUMBA_CACHE_DIR=str(tmp_path)) == "0.875 True"
    for suffix in ("nbi", "nbc"):
        (file,) = tmp_path.rglob(f"*.{suffix}")  # only what was used is compiled, and only once
        file.write_bytes(b"")
        assert _split_in_a_new_process(NUMBA_CACHE_DIR=str(tmp_path)) == "0.875 True"
        assert file.stat().st_size


@pytest.mark.slow
def test_numpy_takes_over_where_numba_is_switched_off():
    assert _split_in_a_new_process(NUMBA_DISABLE_JIT="1") == "0.875 False"


@pytest.mark.slow
def test_small_inputs_and_the_app_never_load_numba_and_large_ones_do_without():
    assert study.MOST_VALUES < COMPILED_FROM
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
