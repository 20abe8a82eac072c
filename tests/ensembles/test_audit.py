import importlib
import json
import math
import pkgutil

import numpy as np
import pytest
from ensembles import naive
from numpy.testing import assert_allclose
from scipy.special import entr, rel_entr, softmax

import oracle
import oracle.ensembles
from oracle.cli import main

LAYOUT = "item member class"


def plain(p):
    return entr(p.mean(axis=1)).sum(axis=-1) - entr(p).sum(axis=-1).mean(axis=1)


def with_epsilon(epsilon):
    def entropy(p):
        return -(p * np.log(p + epsilon)).sum(axis=-1)

    return lambda p: entropy(p.mean(axis=1)) - entropy(p).mean(axis=1)


def destructive(p):
    result = plain(p)
    p[:] = 0
    return result


@pytest.mark.parametrize(
    ("function", "layout"),
    [
        (plain, LAYOUT),
        (lambda p: np.where(plain(p) < 1e-14, -1e-12, plain(p)), LAYOUT),
        (lambda p: rel_entr(p, p.mean(axis=0)).sum(axis=2).mean(axis=0), "member item class"),
        (lambda p: plain(p.swapaxes(1, 2)).tolist(), "item class member"),
        (lambda p: plain(p)[:, None], LAYOUT),
        (lambda p: np.maximum(plain(p.astype("f4")), 0), LAYOUT),
        (with_epsilon(1e-8), LAYOUT),
        (destructive, LAYOUT),
        (lambda p: plain(np.stack([1 - p, p], axis=2)), "item member"),
        (lambda p: plain(p[None])[0], "member class"),
    ],
)
def test_correct_functions_pass(function, layout):
    report = oracle.audit(function, layout=layout)
    assert report.passed is True
    assert report


@pytest.mark.filterwarnings("ignore:There is one member")
def test_our_own_function_has_no_warning_and_the_plain_one_has():
    ours = oracle.audit(lambda p: oracle.decompose_ensemble(p, LAYOUT).mutual_information, LAYOUT)
    assert ours.diagnosis == "No fault found."
    report = oracle.audit(plain, LAYOUT)
    assert [case.name for case in report.cases if case.status == "warning"] == ["closer"]
    assert "loses digits" in report.diagnosis


def crashes_on_zeros(p):
    return np.array([math.log(p.min())]) * 0 + plain(p)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda p: plain(p) / math.log(2), "bits"),
        (lambda p: plain(p) / math.log(10), "base 10"),
        (lambda p: 2 * plain(p), "constant factor of 2."),
        (lambda p: 1.001 * plain(p), "constant factor of 1.001."),
        (lambda p: -plain(p), "sign"),
        (lambda p: 0 * plain(p), "0 for everything"),
        (lambda p: plain(p) / p.shape[2], "1/K"),
        (lambda p: plain(p) / math.log(p.shape[2]), "1/log K"),
        (lambda p: plain(p) * p.shape[1], "factor of M,"),
        (lambda p: plain(p) * p.shape[1] / max(p.shape[1] - 1, 1), "M/(M − 1)"),
        (with_epsilon(0), "NaN at zeros"),
        (with_epsilon(1e-2), "large ε"),
        (lambda p: plain(p) - 1e-9, "negative values"),
        (lambda p: plain(p.astype("f4")), "clamp at 0"),
        (
            lambda p: plain(p.swapaxes(0, 1)),
            "wrong axis for this layout, but gives the right values with layout='member item class'",
        ),
        (lambda p: plain(p.swapaxes(1, 2)), "layout='item class member'"),
        (lambda p: entr(p.mean(axis=2)).sum(axis=1) - entr(p).sum(axis=2).mean(axis=1), "wrong axis"),
        (lambda p: entr(p.mean(axis=1)) - entr(p).mean(axis=1), "wrong axis"),
        (lambda p: plain(p).mean(), "one number an item"),
        (lambda p: None, "NoneType"),
        (lambda p: entr(p.mean(axis=1)).sum(axis=1), "total entropy"),
        (lambda p: entr(p).sum(axis=2).mean(axis=1), "expected entropy"),
        (lambda p: rel_entr(p.mean(axis=1, keepdims=True), p).sum(axis=2).mean(axis=1), "reverse"),
        (lambda p: rel_entr(p[:, None], p[:, :, None]).sum(axis=3).mean(axis=(1, 2)), "pairwise"),
        (lambda p: p.var(axis=1).sum(axis=1), "variance"),
        (lambda p: plain(softmax(p, axis=2)), "expects logits"),
        (lambda p: p.dim(), "crashed on every case. The first error was AttributeError"),
        (crashes_on_zeros, "crashed on zeros, one-hot"),
    ],
)
def test_faults_are_named(function, cause):
    report = oracle.audit(function, layout=LAYOUT)
    assert report.passed is False
    assert not report
    assert cause in report.diagnosis
    assert all(case.name in str(report) for case in report.cases)


def test_it_judges_against_the_members_and_shows_the_infinite_ensemble():
    report = oracle.audit(plain, LAYOUT)
    few = next(case for case in report.cases if case.name == "five-members")
    assert few.status == "pass"
    assert np.abs(few.exact / few.infinite - 1).max() > 0.2
    coins = report.cases[0]
    assert coins.infinite[0] == pytest.approx(math.log(2) - 0.5)  # Beta(1, 1)
    assert any(f"{value:.6g}" in str(report) for value in few.infinite)


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["class member item", "member item"])
def test_exported_cases_are_normalised_and_their_answers_exact(layout, capsys):
    assert main(["ensemble", "--audit-cases", "--layout", layout]) == 0
    exported = json.loads(capsys.readouterr().out)
    assert exported["layout"] == layout
    sizes = {}
    for case in exported["cases"]:
        p = np.array(case["probabilities"])
        assert list(p.shape) == case["shape"]
        p = p.transpose(1, 2, 0) if "class" in layout else np.stack([1 - p, p], axis=2)
        assert_allclose(p.sum(axis=2), 1, 1e-15)
        assert p[p > 0].min() > np.finfo("f4").tiny
        assert_allclose(case["mutual_information"], naive.terms(p)[2], 1e-8, atol=1e-25)
        sizes[case["name"]] = np.mean(case["mutual_information"])
    assert (sizes["close"] * 1e9, sizes["closer"] * 1e15) == pytest.approx((3, 3), abs=2.5)


def test_audit_stays_a_function_whatever_is_imported():
    for module in pkgutil.iter_modules(oracle.ensembles.__path__):
        importlib.import_module(f"oracle.ensembles.{module.name}")
    assert oracle.audit(plain, LAYOUT).passed


@pytest.mark.parametrize(("function", "layout"), [(3, LAYOUT), (plain, "member item item"), (plain, "batch")])
def test_refusals(function, layout):
    with pytest.raises(ValueError, match=r"callable|layout"):
        oracle.audit(function, layout)
