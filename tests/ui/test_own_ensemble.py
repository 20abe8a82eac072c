import math
import re

import numpy as np
import pytest
from commands.examples import stan_csv
from scipy import stats
from ui.using import Visitor, saved

from oracle.experiments.ensemble import EXPERIMENT
from oracle.measures import MEASURES

pytestmark = pytest.mark.slow
PROBABILITIES = np.random.default_rng(0).dirichlet([1, 1, 1], (4, 5))
CHAINS = {f"chain-{chain}.csv": stan_csv({"lambda.1": [90, 110] * 4}) for chain in (1, 2)}


def page(files, **settings):
    return Visitor("ensemble", view="file", **settings).upload(files)


def laid_out(visitor, layout):
    for axis, name in enumerate(layout.split()):
        visitor.choose(f"Axis {axis}", name)
    return visitor


def information(members):
    """Of members on the first axis, and classes on the last."""
    return (stats.entropy(members.mean(0), axis=-1) - stats.entropy(members, axis=-1).mean(0)).mean()


def says(visitor, words, value):
    shown = re.search(rf"{words} (−?[\d.]+\d(e−?\d+)?)", visitor.figures)
    assert shown, visitor.figures + visitor.alerts
    return float(shown[1].replace("−", "-")) == pytest.approx(value, rel=5e-3)


def test_nothing_said_of_one_file_applies_to_the_next_and_all_comes_back_with_it():
    visitor = page({"p.npy": saved(np.log(PROBABILITIES).swapaxes(0, 1))}).choose("The values are", "logits")
    laid_out(visitor, "item member class").upload({"y.npy": saved([0, 1, 2, 0, 1])}, "Labels")
    loss = -np.log(PROBABILITIES.mean(0)[range(5), [0, 1, 2, 0, 1]]).mean()
    assert says(visitor, "mutual information", information(PROBABILITIES)) and says(
        visitor, "log loss of", loss
    )
    answer = visitor.figures
    assert visitor.leave_and_return().figures == answer

    visitor.upload({"p.npy": saved(PROBABILITIES)})
    assert "Say what each axis counts" in visitor.figures and visitor.chosen("Axis 0") is None
    assert visitor.chosen("The values are") == "probabilities" and "y.npy" not in visitor.control
    assert says(laid_out(visitor, "member item class"), "mutual information", information(PROBABILITIES))
    assert "log loss" not in visitor.figures
    assert visitor.press("Bring back").figures == answer


def test_refused_files_lose_nothing():
    visitor = laid_out(page({"p.npy": saved(PROBABILITIES)}), "member item class")
    answer = visitor.figures
    visitor.upload({"bad.npy": "junk"}).upload({"worse.npz": "junk"})
    assert "Refused: worse.npz" in visitor.control and "damaged" in visitor.alerts and not visitor.figures
    assert visitor.press("Bring back").figures == answer
    assert (
        "Labels have a place" in visitor.upload({"p.npy": saved(PROBABILITIES), "y.npy": saved([0])}).alerts
    )


def test_after_a_reload_the_settings_apply_to_the_same_file_alone():
    files = {"p.npy": saved(PROBABILITIES)}
    visitor = laid_out(page(files), "member item class")
    link = visitor.scenario.to_query()
    reloaded = Visitor("ensemble").follow(link)
    assert "give them again" in reloaded.alerts and reloaded.upload(files).figures == visitor.figures
    other = Visitor("ensemble").follow(link).upload({"p.npy": saved(PROBABILITIES.swapaxes(0, 1))})
    assert "Say what each axis counts" in other.figures


def test_a_released_link_lays_out_the_first_file():
    link = {"version": "1", "view": "file", "view.layout": "member item class", "view.kind": "logits"}
    visitor = Visitor("ensemble").follow(link).upload({"p.npy": saved(np.log(PROBABILITIES))})
    assert says(visitor, "mutual information", information(PROBABILITIES))


def test_labels_are_matched_by_id_and_a_refused_file_of_them_leaves_no_answer():
    visitor = page({"p.csv": "member,item,probability\n0,10,0.9\n0,2,0.1\n1,10,0.9\n1,2,0.1"})
    assert "row|member|item|probability|2|0|10|0.9|" in visitor.control
    for labels, how in (("label\n1\n0", "by position"), ("item,label\n2,0\n10,1", "by id")):
        visitor.upload({"y.csv": labels}, "Labels")
        assert says(visitor, "log loss of", -math.log(0.9)) and how in visitor.figures
    visitor.upload({"y.csv": "label\n0\n255"}, "Labels")
    assert "'255' is not among" in visitor.alerts and "On average" not in visitor.figures
    assert "leaves out 1 item" in visitor.press("It marks items").figures
    assert "On average" not in visitor.upload({"y.xlsx": "junk"}, "Labels").figures


def test_one_hot_labels_are_a_question():
    visitor = laid_out(page({"p.npy": saved([[[0.7, 0.2, 0.1]], [[0.5, 0.3, 0.2]]])}), "member item class")
    assert "one-hot" in visitor.upload({"y.npy": saved([[0, 0, 1]])}, "Labels").alerts
    assert says(visitor.press("One"), "log loss of", 1.897)


def test_a_table_of_bare_numbers_asks_what_its_rows_are():
    binary = np.array([[0.9, 0.6, 0.8], [0.2, 0.4, 0.1]])
    rows = np.stack([binary, 1 - binary], axis=-1)
    visitor = page({"p.csv": "0.9,0.6,0.8\n0.2,0.4,0.1"}).press("2 items")
    assert says(visitor, "mutual information", information(rows.swapaxes(0, 1)))
    assert says(visitor.type("Layout", "member item"), "mutual information", information(rows))


def test_means_with_variances():
    visitor = page({"g.csv": "member,item,mean,variance\n0,A,1,0\n1,A,1.5,0\n2,A,2.5,0"})
    assert "variance of 0" in visitor.alerts
    assert says(visitor.choose("Measure", "variance"), "variance between members", 7 / 18)
    assert "Set “Measure” to one of" in visitor.choose("Measure", "brier").alerts
    visitor.choose("Measure", "entropy").upload({"m.npy": saved([[0.0], [50.0]])})
    assert "need their variances" in laid_out(visitor.choose("The values are", "means"), "member item").alerts
    assert says(visitor.type("Variances", "0.01"), "mutual information", math.log(2))
    assert (
        says(visitor, "expected entropy", stats.norm(0, 0.1).entropy())
        and "can be negative" in visitor.figures
    )


def test_cmdstans_chains_under_a_likelihood():
    visitor = page(CHAINS)
    assert "Name the likelihood" in visitor.figures and "The variables are lambda[1]." in visitor.control
    assert "draw|lambda.1|1|90|2|110|" in visitor.control
    assert "no variable 'rate'" in visitor.type("Likelihood", "poisson(mu=rate)").alerts
    assert says(visitor.type("Likelihood", "poisson(mu=lambda)"), "mutual information", 0.3373806)
    assert "2 chains of 8 draws" in visitor.figures
    visitor.upload({"y.csv": "y\n100"}, "Labels")
    assert says(visitor, "log loss of", -math.log(stats.poisson.pmf(100, [90, 110]).mean()))
    for name in MEASURES:
        assert "On average over 1 item" in visitor.choose("Measure", name).figures
    assert says(visitor.choose("Measure", "variance"), "variance within members", 100)


def test_draws_in_an_npz():
    visitor = page({"fit.npz": saved(mu=np.tile([[-40.0], [40.0]], (4, 3)), sigma=np.ones(8))})
    assert "holds several arrays" in visitor.figures
    visitor.choose("The values are", "draws").type("Likelihood", "normal(mu, sigma)").press(
        "8 draws × 3 items"
    )
    assert says(visitor, "mutual information", math.log(2)) and "over 3 items" in visitor.figures


@pytest.mark.parametrize(
    ("values", "layout", "cause"),
    [
        (np.log(PROBABILITIES), "member item class", "“The values are”"),
        (PROBABILITIES, "item item class", "must count the members"),
        (PROBABILITIES, "member class class", "Only one axis"),
        (PROBABILITIES[..., :1], "member item class", "choose “item”"),
        (np.array([["a", "b"]]), "", "not real numbers"),
    ],
)
def test_a_refusal_names_controls_and_no_flag_or_dtype(values, layout, cause):
    visitor = laid_out(page({"p.npy": saved(values)}), layout)
    said = visitor.alerts + visitor.figures
    assert cause in said and not re.search(r"--|\w=|dtype|<U|float\d|layout|On average", said)


def test_the_script_for_draws_prints_the_pages_number(tmp_path, monkeypatch, capsys):
    scenario = page(CHAINS).type("Likelihood", "poisson(mu=lambda)").scenario
    monkeypatch.chdir(tmp_path)
    for name, text in CHAINS.items():
        (tmp_path / name.replace("-", "")).write_text(text, encoding="utf-8")
    exec(EXPERIMENT.script(scenario))  # noqa: S102
    assert "0.33738" in capsys.readouterr().out


def test_a_role_from_a_menu_answers_the_question_and_can_be_taken_back():
    visitor = page({"p.csv": "gold,m1,m2\n1,0.9,0.5\n0,0.2,0.4\n"})
    assert "does not say which" in visitor.alerts and not visitor.figures
    assert says(visitor.choose("Role of gold", "label"), "log loss of", -math.log(0.7))
    assert "does not say which" in visitor.press("Reset the roles").alerts


def test_raters_get_their_roles_and_lose_them_with_their_file():
    visitor = page({"p.csv": "image,m1,m2\na,0.9,0.7\nb,0.2,0.4\n"})
    visitor.upload({"y.csv": "ann,image,bo,cy\n0,b,0,\n1,a,0,1\n"}, "Labels").press("Each holds one rater")
    assert says(visitor, "log loss of", -(math.log(0.8**2 * 0.2) / 3 + math.log(0.7)) / 2)
    assert visitor.chosen("Role of bo") == "label"
    assert says(visitor.upload({"y.csv": "y\n1\n0\n"}, "Labels"), "log loss of", -math.log(0.8 * 0.7) / 2)


def test_a_regression_predicts_at_uploaded_inputs():
    visitor = page({"fit.csv": stan_csv({"b": [90, 110] * 4})}).type("Likelihood", "poisson(b*x)")
    assert "table of inputs" in visitor.alerts
    assert says(visitor.upload({"x.csv": "site,x\nA,1\nB,1\n"}, "Inputs"), "mutual information", 0.3373806)


def test_a_question_about_the_labels_decimal_mark_is_answered_for_the_labels():
    visitor = page({"d.csv": stan_csv({"m.1": [1100, 1300], "m.2": [900, 1000]})}).type(
        "Likelihood", "poisson(m)"
    )
    visitor.upload({"y.csv": "y\n1.200\n950\n"}, "Labels")
    (thousands,) = (each.label for each in visitor.app.button if "1200" in each.label.replace(",", ""))
    chances = stats.poisson([[1100, 900], [1300, 1000]]).pmf([1200, 950]).mean(axis=0)
    assert says(visitor.press(thousands), "log loss of", -np.log(chances).mean())


def test_chains_that_disagree_are_split_as_members_on_request():
    chains = {f"{at}.csv": stan_csv({"rate": [rate] * 50}) for at, rate in enumerate((90, 110))}
    visitor = page(chains).type("Likelihood", "poisson(rate)")
    assert "On average" not in visitor.figures
    assert says(visitor.press("Set “Layout”"), "mutual information", 0.3373806)
