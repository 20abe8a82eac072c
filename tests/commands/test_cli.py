import json
import subprocess
import sys

import pytest
from scipy import stats

from oracle import GammaPoisson, compare
from oracle.cli import main
from oracle.experiments.explorer import EXPERIMENT
from oracle.measures import MEASURES
from oracle.messages import NEGATIVE_ENTROPY

POISSON = ["decompose", "gamma-poisson", "shape=1", "rate=1"]


@pytest.fixture
def printed(capsys):
    def run(*words):
        assert main([*map(str, words), "--json"]) == 0
        return json.loads(capsys.readouterr().out, parse_constant=pytest.fail)

    return run


def test_a_prior_alone(printed):
    assert printed("decompose", "beta-bernoulli", "alpha=1", "beta=1")["expected_entropy"] == pytest.approx(
        0.5
    )
    result = printed("decompose", "dirichlet-categorical", "alpha=1,2,3", "--measure", "pairwise")
    assert result["between"] == pytest.approx(2 / 6)


def test_against_a_truth(printed):
    result = printed("decompose", "gamma-poisson", "shape=60", "rate=11", "--truth", "nbinom(n=2, p=0.25)")
    assert result["divergence"] == pytest.approx(0.6151832482403466)


def test_infinities_and_missing_limits_are_strict_json(printed):
    result = printed(
        "decompose", "normal-normal", "mean=0", "variance=1", "noise_variance=1", "--truth", "cauchy()"
    )
    assert (result["divergence"], result["limit_entropy"]) == ("inf", None)
    assert "infinite" in result["notes"][0]


def test_a_frequency_table_as_a_spreadsheet_saves_it(printed, tmp_path):
    (file := tmp_path / "kicks.csv").write_text("Kicks\n\ndeaths;years\n0;109\n1;65\n\n2;22\n3;3\n4;1\n")
    result = printed(*POISSON, "--data", file, "--counts", "years")
    assert result["expected_entropy"] == pytest.approx(1.030530887, abs=1e-9)
    assert result["empirical_entropy"] == pytest.approx(1.028, abs=5e-4)


def test_run_gives_the_pages_numbers(printed, tmp_path):
    scenario = EXPERIMENT.scenario({"n": 37, "unit": "bits"})
    (file := tmp_path / "saved.json").write_text(scenario.to_json())
    result = printed("run", file)
    assert result["unit"] == "bits"
    assert EXPERIMENT.run(scenario).quantities.items() <= result.items()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["frobnicate"], "invalid choice"),
        (["decompose", "poisson"], "gamma-poisson"),
        (POISSON[:3], "rate must be given"),
        ([*POISSON, "rate=2"], "twice"),
        ([*POISSON, "scale=2"], "not an argument"),
        ([*POISSON[:3], "rate=-1"], "rate must be a positive"),
        ([*POISSON[:3], "rate=1,5"], "rate must be a number"),
        ([*POISSON, "--truth", "norm()"], "cannot be compared"),
        ([*POISSON, "--column", "y"], "need --data"),
        ([*POISSON, "--data", "absent.csv"], "absent.csv: No such file"),
        ([*POISSON, "--data", "two.csv"], "--column"),
        ([*POISSON, "--data", "two.csv", "--column", "b"], "Row 3 holds -4"),
        (["run", "two.csv"], "not a scenario file"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(words, cause, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "two.csv").write_text("a,b\n1,2\n3,-4\n")
    assert main(words) == 2
    output, message = capsys.readouterr()
    assert not output and cause in message
    assert all(answer.startswith("  ") and ": --" in answer for answer in message.splitlines()[1:])


@pytest.mark.slow
@pytest.mark.parametrize(("flags", "status"), [([], 0), (["--plant-fault"], 1)])
def test_check_fails_only_with_a_fault(flags, status, capsys):
    assert main(["check", "--json", *flags]) == status
    assert json.loads(capsys.readouterr().out)["passed"] is (status == 0)


@pytest.mark.slow
def test_the_library_loads_no_interface_and_no_sympy_until_asked():
    program = (
        "import sys, oracle; [getattr(oracle, name) for name in oracle.__all__ if name != 'derive'];"
        "oracle.GammaPoisson(shape=1, rate=1).decompose();"
        "print(*{'streamlit', 'altair', 'sympy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""


@pytest.mark.parametrize(
    ("table", "words", "shape", "rate"),
    [
        ("day,count / 1,3 / # 2,900 / 3,4 / 4,2", ["--column", "count"], 10, 4),
        (",0 / 0,5 / 1,3 / 2,7", ["--column", "0"], 16, 4),
        (",0 / 0,5 / 1,0 / 2,7", [], 13, 4),
        ("0 / 5 / 3", ["--no-header"], 9, 4),
        (",count / 3,2 / 5,1", ["--counts", "count"], 12, 4),
        ("0 / 5 / 3", ["--header"], 9, 3),
        ("site,2024 / A,2", ["--no-header"], 2027, 3),
        ("dose,10,20 / A,2,1 / B,6,1", ["--column", "10"], 9, 3),
        ("1,5 / 2,5", ["--separator", ",", "--column", "column 2"], 11, 3),
        ("y,t / 3,1.5 / 9,NA / 7,4", ["--exposure", "t"], 11, 6.5),
        ("y,t,n / 3,1.5,2 / 7,4,1", ["--exposure", "t", "--counts", "n"], 14, 8),
    ],
)
def test_a_table_updates_the_prior_and_stderr_says_how(table, words, shape, rate, tmp_path, capsys):
    (file := tmp_path / "data.csv").write_text(table.replace(" / ", "\n"))
    assert main([*POISSON, "--data", str(file), *words, "--json"]) == 0
    output, said = capsys.readouterr()
    assert json.loads(output)["parameters"] == {"shape": shape, "rate": rate}
    assert said.startswith(f"note: Read {json.loads(output)['n'] - ('--counts' in words)} rows")


def test_unequal_trials(printed, tmp_path, capsys):
    (file := tmp_path / "data.csv").write_text("y,n,m\n3,10,10\n18,20,17\n")
    words = [
        "decompose",
        "beta-binomial",
        "trials=10",
        "alpha=1",
        "beta=1",
        "--data",
        str(file),
        "--column",
        "y",
    ]
    assert printed(*words, "--trials", "n")["parameters"] == {"trials": 10, "alpha": 22, "beta": 10}
    for flag, cause in [("--trials", "Row 3 holds 18"), ("--exposure", "is for gamma-poisson")]:
        assert main([*words, flag, "m"]) == 2
        assert cause in capsys.readouterr().err


@pytest.mark.parametrize("name", MEASURES)
def test_every_measure_has_its_own_unit_and_comparison(printed, name):
    result = printed(*POISSON, "--truth", "poisson(2)", "--measure", name)
    expected = compare(GammaPoisson(shape=1, rate=1), stats.poisson(2), name)
    assert (result["between"], result["divergence"]) == (expected.between, expected.divergence)
    assert result["unit"] == MEASURES[name].unit and (result["unit"] == "nats") == (
        name in ("entropy", "pairwise")
    )


def test_a_negative_entropy_is_explained(printed):
    words = ["decompose", "normal-normal", "mean=0", "variance=1"]
    assert printed(*words, "noise_variance=0.001")["notes"] == [NEGATIVE_ENTROPY]
    assert printed(*words, "noise_variance=1", "--measure", "log")["notes"] == []
    assert NEGATIVE_ENTROPY in printed(*words, "noise_variance=1", "--truth", "norm(0, 0.01)")["notes"]
