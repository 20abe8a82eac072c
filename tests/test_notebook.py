"""What a notebook's user meets: help, tables and charts."""

import doctest
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import oracle
from oracle.colours import COLOURS


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.slow] if name in ("Sampled", "BayesianNetwork") else [])
        for name in oracle.__all__
    ],
)
def test_each_public_name_has_an_example_that_holds(name):
    scope = {"oracle": oracle, "np": np, "stats": stats}
    own, *members = doctest.DocTestFinder(exclude_empty=False).find(getattr(oracle, name), name, globs=scope)
    assert own.examples
    assert not any(doctest.DocTestRunner().run(each).failed for each in (own, *members))


def test_the_library_loads_neither_altair_nor_streamlit():
    code = "import oracle, sys; [getattr(oracle, name) for name in oracle.__all__]; print(*sys.modules)"
    assert not {"altair", "streamlit", "numba", "jax", "torch"} & set(
        subprocess.check_output([sys.executable, "-c", code], text=True).split()
    )


def test_models_are_indexed_as_arrays_are():
    models = oracle.GammaPoisson(shape=[[1], [2]], rate=[3, 4, 5])
    assert models[1, -1] == oracle.GammaPoisson(shape=2, rate=5)
    assert models[0, [True, False, True]].rate.tolist() == [3, 5] and len(list(models)) == 2
    assert oracle.DirichletCategorical(alpha=[[1, 2], [3, 4]])[1].alpha.tolist() == [3, 4]
    with pytest.raises(ValueError, match="single"):
        models[0, 0][0]


def test_a_result_is_a_table():
    split = oracle.GammaPoisson(shape=[[1], [2]], rate=[3, 4, 5]).decompose("crps")
    frame = split.to_frame()
    assert (
        list(frame) == ["total", "within", "between"] and frame.loc[(1, 2), "between"] == split.between[1, 2]
    )
    assert frame.attrs["unit"] == "units of y" and "<table" in split._repr_html_()
    narrow, wide = (oracle.NormalNormal(mean=0, variance=1, noise_variance=v).decompose() for v in (1e-4, 1))
    assert "can be negative" in narrow._repr_html_() and "can be negative" not in wide._repr_html_()
    named = oracle.Measure(name="<b>", entropy=lambda p: 1 - (p**2).sum(axis=-1))
    assert "<b>" not in oracle.BetaBernoulli(alpha=1, beta=1).decompose(named)._repr_html_()
    assert "0.19314718055994530941" in oracle.BetaBernoulli(alpha=1, beta=1).exact(25)._repr_html_()


@pytest.mark.parametrize("items", [None, 3, 6000])
def test_a_result_is_a_chart_in_the_apps_colours(items):
    models = oracle.NormalNormal(mean=0, variance=np.linspace(1, 2, items) if items else 1, noise_variance=1)
    for result in (models.decompose(), oracle.compare(models, stats.norm(np.ones(items) if items else 1))):
        spec = json.dumps(result.plot().to_dict())
        assert (
            "Mutual information" in spec and "nats" in spec and any(each in spec for each in COLOURS.values())
        )
        assert ("A random 2,000 of 6,000 items" in spec) == (items == 6000)


def test_a_result_prints_its_means_and_a_few_rows():
    split = oracle.GammaPoisson(shape=np.arange(1, 501), rate=2).decompose()
    lines = str(split).splitlines()
    assert (
        len(lines) <= 10 and "500 items" in lines[-2] and f"between {split.between.mean():.6g}" in lines[-1]
    )
    seen = oracle.Outcomes([[0, 1], [1, 1], [1, np.nan]])
    assert "true_entropy 0.5 (of 2 items)" in str(
        oracle.compare(oracle.BetaBernoulli(alpha=[1] * 3, beta=1), seen, "brier")
    )
    assert "0.193147" in str(oracle.BetaBernoulli(alpha=1, beta=1).decompose())


def test_a_long_column_of_entries_is_taken_rightly():
    values, index = (
        np.arange(1.0, 1001).reshape(10, 100),
        np.random.default_rng(0).integers(1000, size=(12_000, 1)),
    )
    assert np.all(oracle.GammaPoisson(shape=values, rate=1).take(index).shape == index + 1)
    assert np.all(oracle.GaussianLogits(mean=values, variance=1).take(index).mean == index + 1)


@pytest.mark.slow
def test_a_users_type_checker_knows_the_names(tmp_path):
    (tmp_path / "script.py").write_text(
        "import oracle\n"
        "split = oracle.GammaPoisson(shape=[1, 2], rate=1).update([3]).decompose()\n"
        "print(split.between, oracle.Ensemble([[0.5, 0.5]], 'member class').decompose().standard_error)\n"
        "oracle.GamaPoisson\n"
        "split.betwen\n"
    )
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", "script.py"]
    package = {"MYPYPATH": str(Path(oracle.__file__).parents[1])}
    found = subprocess.run(
        command, cwd=tmp_path, env=os.environ | package, capture_output=True, text=True
    ).stdout
    assert (
        re.findall(r"script.py:(\d): error: .* has no attribute", found) == ["4", "5"] and "2 errors" in found
    )
