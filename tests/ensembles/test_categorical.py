import itertools
import math
import tracemalloc

import numpy as np
import pytest
from ensembles import naive
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import softmax

import oracle

LAYOUT = "member item class"
MEASURES = ["entropy", "variance", "pairwise"]
pytestmark = pytest.mark.usefixtures("route")


def logits(members=5, items=4, classes=6, shared=0.0, own=2.0, seed=0):
    random = np.random.default_rng(seed)
    return shared * random.normal(size=(items, classes)) + own * random.normal(size=(members, items, classes))


def probabilities(*args, **kwargs):
    return softmax(logits(*args, **kwargs), axis=2)


def terms(array, *args, layout=LAYOUT, **kwargs):
    result = oracle.decompose_ensemble(array, layout, *args, **kwargs)
    return np.array([result.total, result.within, result.between])


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("kind", ["probabilities", "logits"])
@pytest.mark.parametrize(("dtype", "tolerance"), [("f8", 1e-10), ("f4", 1e-4), ("f2", 1e-4), (">f4", 1e-4)])
@pytest.mark.parametrize(("shared", "own"), [(0, 2), (2, 0.05), (12, 1), (0, 25)])
def test_ordinary_and_confident_members(measure, kind, dtype, tolerance, shared, own):
    array = (logits if kind == "logits" else probabilities)(shared=shared, own=own).astype(dtype)
    assert_allclose(terms(array, kind, measure), naive.terms(array, kind, measure), tolerance, atol=1e-30)


@given(
    st.integers(2, 12), st.sampled_from([2, 3, 10, 40]), st.sampled_from([0, 1, 4, 15]), st.floats(-7, 1.5),
    st.sampled_from(["probabilities", "logits"]), st.integers(0, 1000),
)  # fmt: skip
def test_float32_keeps_four_digits_however_close_the_members(members, classes, shared, power, kind, seed):
    own = 10.0 ** (power + np.arange(3) / 3)[:, None]
    array = (logits if kind == "logits" else probabilities)(members, 3, classes, shared, own, seed).astype(
        "f4"
    )
    found = terms(array, kind)
    assert (found >= 0).all()
    assert_allclose(found, naive.terms(array, kind), 1e-4, atol=1e-26)


@pytest.mark.parametrize("kind", ["probabilities", "logits"])
@pytest.mark.parametrize(
    ("members", "classes"), [(2, 32), (2, 128), (3, 500), (2, 2048), (3, 2048), (256, 3)]
)
def test_float32_keeps_four_digits_where_equal_values_all_round_the_same_way(kind, members, classes):
    """Smoothed one-hot rows, of which the last member's is for another class."""
    smoothing = np.append(np.linspace(0.3, 0.99, 400), np.geomspace(1e-4, 0.3, 400))[:, None]
    chosen = np.arange(classes) == (np.arange(members) == members - 1)[:, None, None]
    rows = smoothing / classes + (1 - smoothing) * chosen
    array = (np.log(rows) if kind == "logits" else rows).astype("f4")
    assert_allclose(terms(array, kind), terms(array.astype(float), kind), 1e-4)


@pytest.mark.parametrize("kind", ["probabilities", "logits"])
@pytest.mark.parametrize(
    ("dtype", "own", "size", "tolerance"), [("f4", 1e-4, 4e-9, 1e-4), ("f8", 1e-7, 4e-15, 1e-7)]
)
def test_nearly_identical_members(kind, dtype, own, size, tolerance):
    array = (logits if kind == "logits" else probabilities)(10, 3, 100, shared=1, own=own).astype(dtype)
    exact = naive.terms(array, kind)
    assert_allclose(exact[2], size, 0.5)
    assert_allclose(terms(array, kind), exact, tolerance)


def test_close_members_whose_rows_have_different_sums():
    array = probabilities(6, 5, 20, shared=1, own=1e-3) * (1 + 1e-3 * logits(6, 5, 1, seed=1))
    assert_allclose(terms(array.astype("f4")), naive.terms(array.astype("f4")), 1e-4)


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize("kind", ["probabilities", "logits"])
@pytest.mark.parametrize("classes", [3, 50])
def test_identical_members_give_exactly_zero(measure, dtype, kind, classes):
    one = (logits if kind == "logits" else probabilities)(1, 41, classes, own=5).astype(dtype)
    assert not terms(np.repeat(one, 7, axis=0), kind, measure)[2].any()


def test_minus_infinity_among_logits():
    assert terms([[0, 0, -np.inf]] * 2, "logits", layout="member class") == pytest.approx(
        [math.log(2)] * 2 + [0]
    )


@pytest.mark.parametrize(
    ("array", "layout", "kind"),
    [
        ([[0.9, 0.1], [0.1, 0.9]], "member class", "probabilities"),
        (np.log([[0.9, 0.1], [0.1, 0.9]]), "member class", "logits"),
        ([0.9, 0.1], "member", "probabilities"),
        ([math.log(9), -math.log(9)], "member", "logits"),
    ],
)
def test_two_members_giving_nine_tenths_and_one_tenth(array, layout, kind):
    found = oracle.decompose_ensemble(array, layout, kind).mutual_information
    assert type(found) is float
    assert found == pytest.approx(0.368064207, abs=5e-10)


@pytest.mark.parametrize("measure", MEASURES)
def test_a_single_output_is_two_classes(measure):
    z = logits(4, 5, 1, own=20)
    both = np.concatenate([0 * z, z], axis=2)
    found = terms(z[..., 0].T, "logits", measure, layout="item member")
    assert_allclose(found, naive.terms(both, "logits", measure), 1e-10)


def test_certain_members_reach_the_ceiling():
    for array, layout, kind in [
        (np.eye(2, dtype=int), "member class", "probabilities"),
        ([np.inf, -np.inf], "member", "logits"),
    ]:
        result = oracle.decompose_ensemble(array, layout, kind)
        assert result.mutual_information == pytest.approx(math.log(2)) == result.ceiling
        assert result.expected_entropy == 0
    result = oracle.decompose_ensemble(np.eye(5), "member class", measure="variance")
    assert result.between == pytest.approx(0.8) == result.ceiling


def test_pairwise_is_infinite_only_where_a_member_rules_out_what_another_allows():
    assert terms([[1, 0], [0.5, 0.5]], measure="pairwise", layout="member class")[2] == np.inf
    assert terms([[0, -np.inf], [0, -2000]], "logits", "pairwise", layout="member class")[2] == np.inf
    assert terms([[0, -2000], [-2000, 0]], "logits", "pairwise", layout="member class")[2] == pytest.approx(
        1000
    )
    shared_zero = terms([[0.9, 0.1, 0], [0.1, 0.9, 0]], measure="pairwise", layout="member class")
    assert shared_zero[2] == pytest.approx(0.4 * math.log(9))


def test_one_member_gives_zero_and_a_warning():
    with pytest.warns(UserWarning, match="one member.*says nothing"):
        result = oracle.decompose_ensemble(probabilities(1).astype("f4"), LAYOUT, jackknife=True)
    assert not result.mutual_information.any()
    assert result.bias is None


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("own", [2, 1e-3])
@pytest.mark.parametrize("classes", [3, 40])
def test_one_rounded_row_changes_no_other_item(dtype, own, classes):
    array = probabilities(items=50, classes=classes, shared=1, own=own).astype(dtype)
    before = terms(array)
    array[1, 2] *= 1.001
    untouched, after = array.copy(), terms(array)
    assert_array_equal(np.delete(after, 2, axis=1), np.delete(before, 2, axis=1))
    assert_allclose(after, before, 1e-3)
    assert_array_equal(array, untouched)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_every_order_of_axes(order):
    array, layout = probabilities(), " ".join(LAYOUT.split()[axis] for axis in order)
    assert_allclose(terms(array.transpose(order).copy(), layout=layout), naive.terms(array), 1e-10)


def test_several_member_and_item_axes():
    array = probabilities(6, 20, 4)
    pixels = array.reshape(2, 3, 4, 5, 4).transpose(0, 2, 4, 1, 3)
    found = terms(pixels, layout="member item class member item")
    assert_allclose(found, naive.terms(array).reshape(3, 4, 5), 1e-10)


def test_no_items():
    assert terms(np.empty((3, 0, 4)), "logits").shape == (3, 0)


class Tensor:
    """As much of a PyTorch tensor as matters: it converts only once detached, and never from bfloat16."""

    def __init__(self, values, dtype="torch.bfloat16", attached=True):
        self.values, self.dtype, self.attached = values, dtype, attached

    def detach(self):
        return Tensor(self.values, self.dtype, False)

    def float(self):
        return Tensor(self.values, "torch.float32", self.attached)

    def __array__(self, dtype=None, copy=None):
        if self.attached or "bfloat" in self.dtype:
            raise RuntimeError("cannot convert")
        return self.values


def test_a_tensor_that_needs_a_gradient():
    assert_allclose(terms(Tensor(probabilities())), naive.terms(probabilities()), 1e-10)


@pytest.mark.slow
def test_a_memory_map_is_read_in_blocks_that_agree_with_single_items(tmp_path):
    own = 10.0 ** np.random.default_rng(0).uniform(-6, 1, (1000, 1))
    array = probabilities(10, 1000, 100, shared=2, own=own).astype("f4")
    np.save(tmp_path / "big.npy", np.tile(array, (1, 30, 1)))
    mapped = np.load(tmp_path / "big.npy", mmap_mode="r")
    tracemalloc.start()
    found = terms(mapped)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < mapped.nbytes / 4
    assert_allclose(found, np.tile(terms(array.astype(float)), 30), 1e-4)
    assert_allclose(found[:, -3:], naive.terms(array[:, -3:]), 1e-4)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("own", [2, 0])
@pytest.mark.parametrize(
    ("kind", "value", "message"),
    [
        ("probabilities", np.nan, r"\[29000, 2, 1\] \(item 29000, member 2, class 1\) is NaN"),
        ("logits", np.nan, r"\[29000, 2, 1\].* is NaN"),
        ("logits", np.inf, r"\[29000, 2, 1\].* is \+inf"),
        ("probabilities", np.inf, r"\[29000, 2, 1\].* is \+inf"),
        ("probabilities", -0.5, r"\[29000, 2, 1\].* is -0.5.*logits"),
        ("probabilities", 1.5, r"row at \[29000, 2, :\].* sums to .*logits.*class axis"),
    ],
)
def test_a_bad_value_is_refused_with_its_position(dtype, own, kind, value, message):
    array = probabilities(4, 30_000, 3, shared=1, own=own).astype(dtype).swapaxes(0, 1)
    array -= kind == "logits"
    array[29_000, 2, 1] = array[29_500, 0, 0] = value
    with pytest.raises(ValueError, match=message):
        oracle.decompose_ensemble(array, "item member class", kind)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_rows_may_be_two_hundredths_from_one(dtype):
    rounded = np.array([[[0.49, 0.49]], [[0.51, 0.51]]], dtype)
    assert terms(rounded)[:, 0] == pytest.approx([math.log(2)] * 2 + [0])
    with pytest.raises(ValueError, match=r"sums to 0\.978"):
        terms(np.full((2, 1, 2), 0.489, dtype))


@pytest.mark.parametrize(
    ("array", "arguments", "message"),
    [
        (probabilities(), ["member class item"], "wrong class axis.*axis 2, as in 'member item class'"),
        (probabilities(), ["member item"], r"names 2 axes.*\(5, 4, 6\)"),
        (probabilities(), ["model item class"], "layout must"),
        (probabilities(), ["member class class"], "layout must"),
        (probabilities(), [None], "layout must"),
        (probabilities(), [LAYOUT, "log-probabilities"], "kind must"),
        (probabilities(), [LAYOUT, "probabilities", "kl"], "measure must"),
        (logits(classes=1), [LAYOUT, "logits"], "leave 'class' out"),
        (np.empty((0, 2, 2)), [LAYOUT], "no members"),
        ([[0.5, 1.5]], ["item member"], r"\[0, 1\].* is 1.5.*logits"),
        ([[0.5, np.nan]], ["item member", "logits"], r"\[0, 1\].* is NaN"),
        ([[0, 0], [-np.inf, -np.inf]], ["member class", "logits"], r"every logit.*\[1, :\]"),
        ([[0.5, 0.5], [1]], ["member class"], "rectangular"),
        ([["0.5", "0.5"]], ["member class"], "real numbers"),
        (np.ma.masked_less([0.1, 0.9], 0.5), ["member"], "masked"),
    ],
)
def test_refusals(array, arguments, message):
    with pytest.raises(ValueError, match=message):
        oracle.decompose_ensemble(array, *arguments)


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("own", [3, 1e-3])
def test_the_jackknife_is_that_of_leaving_members_out(measure, own):
    array = probabilities(shared=1, own=own)
    result = oracle.decompose_ensemble(array, LAYOUT, measure=measure, jackknife=True)
    expected = naive.jackknife(lambda kept: naive.terms(array[kept], measure=measure)[2], 5)
    assert_allclose(result.bias, expected[0], 1e-8)


def test_the_jackknife_accounts_for_the_shortfall_of_posterior_draws():
    posterior = oracle.DirichletCategorical(alpha=[2, 3, 4])
    draws = posterior.sample(40_000, seed=0).reshape(10, 4000, 3)
    result = oracle.decompose_ensemble(draws, LAYOUT, jackknife=True)
    shortfall = result.between.mean() - posterior.decompose().mutual_information
    assert result.bias.mean() == pytest.approx(shortfall, rel=0.2)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_a_probability_rounded_past_its_end(dtype):
    over = np.nextafter(np.array(1, "f2" if dtype == "f2" else "f4"), 2).astype(dtype)
    right = terms([[1, 0.25]], layout="item member")
    assert_allclose(terms(np.array([[over, 0.25]], dtype), layout="item member"), right, 1e-6)
    assert_allclose(terms(np.array([[[1 - over, over]], [[0.75, 0.25]]], dtype)), right, 1e-6)
    with pytest.raises(ValueError, match="outside 0 to 1"):
        terms(np.array([[1.01, 0.25]], dtype), layout="item member")


@pytest.mark.parametrize(
    ("array", "layout", "hinted"),
    [
        (stats.poisson([[90], [110]]).pmf(np.arange(100)), "member class", False),
        (100 * probabilities(), LAYOUT, False),
        (100 * probabilities()[..., 0], "member item", False),
        (np.round(20 * probabilities()), LAYOUT, False),
        (logits(), LAYOUT, True),
        (np.log(probabilities()), LAYOUT, True),
        (logits()[..., 0], "member item", True),
    ],
)
def test_logits_are_suggested_only_where_the_values_look_like_them(array, layout, hinted):
    with pytest.raises(ValueError, match=r"sums to|outside 0 to 1") as refusal:
        oracle.decompose_ensemble(array, layout)
    assert ("logits" in str(refusal.value)) == hinted
    assert getattr(refusal.value, "remedy", None) == ({"kind": "logits"} if hinted else None)


@pytest.mark.parametrize(
    ("array", "layout", "kind", "message"),
    [
        (probabilities()[0], "item member", "probabilities", "member axis sum to 1.*'item class'"),
        (probabilities(), "member item item", "probabilities", "item axis sum to 1.*'member item class'"),
        (np.log(probabilities()), "class item member", "logits", "member axis sum to 1"),
        (probabilities().astype("f2"), LAYOUT, "logits", "said to be logits.*subtract 1"),
        (stats.poisson([[90], [110]]).pmf(np.arange(200)), "member class", "logits", "said to be logits"),
        (probabilities(10, 8, 2)[..., 0], "member item", "logits", "said to be logits.*two columns"),
    ],
)
def test_values_that_contradict_the_layout_or_the_kind_are_refused(array, layout, kind, message):
    with pytest.raises(ValueError, match=message):
        oracle.Ensemble(array, layout, kind)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("array", "layout", "kind"),
    [
        ([[0.9, 0.1, 0.5], [0.1, 0.9, 0.5]], "member item", "probabilities"),
        (0.5 + 0.001 * logits(2, 50, 1)[..., 0], "member item", "probabilities"),
        (probabilities(200, 5), LAYOUT, "probabilities"),
        (0.5 + 0.02 * logits(100, 3, 1)[..., 0], "member item", "logits"),
        (probabilities() - 1, LAYOUT, "logits"),
        (np.log(probabilities()), LAYOUT, "logits"),
    ],
)
def test_sound_input_is_read_as_stated(array, layout, kind):
    ensemble = oracle.Ensemble(array, layout, kind)
    assert ensemble[:1].decompose().between == pytest.approx(ensemble.decompose().between[0])
