"""A table of predictions is read unasked only where it leaves one reading. Otherwise the answers can be pasted."""

import numpy as np
import pandas as pd
import pytest
from ensembles import naive
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

RANDOM = np.random.default_rng(1)
BINARY = RANDOM.uniform(0.05, 0.95, (3, 8)).round(4)  # member, item
CLASSES = RANDOM.dirichlet([1, 2, 3], (3, 8))
TRUTH = np.arange(8) % 2
NAMES = ["forest", "boost", "ridge"]
IDS = [f"c{at}" for at in range(8)]
WIDE = pd.DataFrame(BINARY.T, columns=NAMES)
SERIES = pd.DataFrame(BINARY.T).add_prefix("run")
OF_BINARY = naive.terms(np.stack([BINARY, 1 - BINARY], axis=-1))[2]
OF_CLASSES = naive.terms(CLASSES)[2]
LOSS = -np.log(np.where(TRUTH, BINARY.mean(axis=0), 1 - BINARY.mean(axis=0)))


def long(array, *names):
    index = pd.MultiIndex.from_product(map(range, array.shape), names=names[:-1])
    return pd.DataFrame({names[-1]: array.ravel()}, index).reset_index()


def by_pattern(pattern):
    return pd.DataFrame(
        {pattern.format(m=m, k=k): CLASSES[at, :, k] for at, m in enumerate(NAMES) for k in range(3)}
    )


@pytest.fixture
def read(shell):
    def run(table, *answers, flags=""):
        text = table if isinstance(table, str) else table.to_csv(index=False)
        return shell.write({"p.csv": text}).run(f"ensemble p.csv {flags}", *answers)

    return run


@pytest.mark.parametrize(
    ("table", "answers", "flags"),
    [
        (SERIES, [], ""),
        (SERIES.to_csv(), [], ""),
        (WIDE.set_axis(["rep1", "rep2", "rep3"], axis=1), [], ""),
        (WIDE.set_axis(["x", "y", "z"], axis=1), [], "--members x,y,z"),
        (SERIES.assign(compound=IDS, remark="seen"), [], ""),
        (WIDE, ["The members are 'forest', 'boost', 'ridge'"], ""),
        (WIDE.assign(y_test=TRUTH), ["The members are"], ""),
        (SERIES.assign(lead=np.arange(8) * 6.5), ["--members 'run*'"], ""),
        (SERIES.assign(active=BINARY.mean(axis=0)), ["--members 'run*'"], ""),
        (WIDE.assign(both=BINARY.mean(axis=0).round(4)), ["'ridge': --members"], ""),
        (SERIES.assign(run3=BINARY.mean(axis=0)), ["'run2': --members"], ""),
        (SERIES.assign(mean=BINARY.mean(axis=0), sd=BINARY.std(axis=0)), ["--members 'run*'"], ""),
        (SERIES.assign(probability=BINARY.mean(axis=0)), ["--members 'run*'"], ""),
        (WIDE.set_axis(["q10", "q50", "q90"], axis=1), ["The members are"], ""),
        (WIDE.set_axis(["a,b", "c d", "e[1]"], axis=1), ["The members are"], ""),
        (WIDE.assign(z=1.5), [], "--members forest --members 'boost, ridge'"),
        (WIDE.assign(z=1.5), [], "--role probability=forest,boost --role probability=ridge"),
        (WIDE.to_csv(index=False, header=False), ["8 items"], ""),
        (pd.DataFrame(BINARY).to_csv(), ["3 members, and"], ""),
        (pd.DataFrame(BINARY).add_prefix("x").assign(model=NAMES), ["They are members"], ""),
        (
            long(BINARY, "model", "image", "prob"),
            ["'model' names the member, and 'image' names the item"],
            "",
        ),
        (long(BINARY, "seed", "id", "prob"), ["'seed' names the member"], ""),
        (long(BINARY, "member", "id", "score"), [], ""),
        (long(BINARY, "member", "image", "prob").reset_index(), ["'image' names the item"], ""),
        (long(BINARY.reshape(3, 4, 2), "member", "item", "day", "prob"), ["'item,day' names the item"], ""),
        (long(BINARY, "member", "item", "score").assign(z=0.25), ["The values are 'score'"], ""),
    ],
    ids=range(26),
)
def test_no_other_column_becomes_a_member(read, table, answers, flags):
    result = read(table, *answers, flags=flags)
    assert result["members"] == 3
    assert_allclose(result["mutual_information"], OF_BINARY)


@pytest.mark.parametrize(
    ("table", "answers"),
    [
        (WIDE.assign(y_test=TRUTH), ["'y_test' holds the labels"]),
        (SERIES.assign(target=TRUTH), []),
        (SERIES.assign(id=IDS, **{"class": TRUTH}), ["It holds the labels"]),
        (long(BINARY, "member", "item", "probability").assign(y_true=np.tile(TRUTH, 3)), []),
        (SERIES.assign(label=1 - TRUTH, y_true=TRUTH), ["Use 'y_true'"]),
    ],
    ids=range(5),
)
def test_a_column_of_truths_gives_the_labels(read, table, answers):
    result = read(table, *answers)
    assert_allclose([result["mutual_information"], result["log_loss"]], [OF_BINARY, LOSS])


@pytest.mark.parametrize(
    ("table", "answers", "flags"),
    [
        (
            pd.DataFrame(CLASSES.reshape(3, -1).T)
            .add_prefix("m")
            .assign(image=np.repeat(IDS, 3), kind=[*"abc"] * 8),
            ["'image' names the item, and 'kind' names the class"],
            "",
        ),
        (by_pattern("{m}_p{k}"), ["{member}_p{class}"], ""),
        (by_pattern("c{k}.{m}"), ["{class}.{member}"], ""),
        (by_pattern("p{k} of {m}").iloc[:, ::-1], [], "--members 'p{class} of {member}'"),
        (np.log(by_pattern("{m}_{k}")) + 1, ["{member}_{class}"], "--logits"),
        (long(CLASSES, "member", "item", "class", "prob").assign(y=0), [], "--labels-from 0"),
        (long(CLASSES, "member", "item", "k", "prob"), ["'k' names the class"], ""),
        (
            long(CLASSES[..., 0], "member", "item", "a").assign(
                b=CLASSES[..., 1].ravel(), c=CLASSES[..., 2].ravel()
            ),
            [],
            "",
        ),
    ],
    ids=range(8),
)
def test_members_with_classes(read, table, answers, flags):
    assert_allclose(read(table, *answers, flags=flags)["mutual_information"], OF_CLASSES)


def test_classes_that_sum_to_one_are_a_single_model(read):
    result = read(pd.DataFrame(CLASSES[0]).add_prefix("p").assign(label=np.arange(8) % 3))
    assert (result["members"], result["classes"]) == (1, 3)
    assert_allclose(result["log_loss"], -np.log(CLASSES[0, range(8), np.arange(8) % 3]))
    assert (
        read("a,b\n0.9,0.1\n0.5,0.5\n", "The members are")["members"] == 2
    )  # so few rows sum to 1 by chance


def test_what_is_left_out_is_said(read):
    result = read(long(BINARY, "member", "item", "probability").assign(gold=0.5))
    assert "no role: the columns 'gold'" in " ".join(result["notes"])


def test_a_column_of_weights_is_asked_about(read):
    table = long(BINARY, "member", "item", "probability").assign(weight=np.repeat([2, 1, 1], 8))
    assert_allclose(read(table, "Leave it out")["mutual_information"], OF_BINARY)
    twice = BINARY[[0, 0, 1, 2]]
    assert_allclose(
        read(table, "Their weights")["mutual_information"], naive.terms(np.stack([twice, 1 - twice], -1))[2]
    )


def test_point_forecasts_are_scored_against_their_labels(read):
    forecasts, seen = np.array([[1.0, 2, 6], [3, 3, 9]]), np.array([2.0, 4])
    result = read(pd.DataFrame(forecasts).add_prefix("m").assign(label=seen), "point forecasts")
    spread = np.abs(forecasts[:, None] - forecasts[..., None]).mean(axis=(1, 2)) / 2
    assert_allclose(result["between"], spread)
    assert_allclose(result["score"], np.abs(forecasts - seen[:, None]).mean(axis=1) - spread)


def test_pairs_of_moments_beside_their_own_summary(read):
    pairs = {
        f"{m}_{what}": BINARY[at] * scale
        for at, m in enumerate(NAMES)
        for what, scale in (("mean", 9), ("sd", 1))
    }
    for table, answers in ((pairs, []), (pairs | {"mean": 1.5, "sd": 2.5}, ["The members are"])):
        result = read(pd.DataFrame(table), *answers, flags="--measure variance")
        assert_allclose(
            [result["within"], result["between"]], [(BINARY**2).mean(axis=0), 81 * BINARY.var(axis=0)]
        )


@pytest.mark.parametrize(
    ("table", "flags", "message"),
    [
        (SERIES.assign(run1="failed"), "", "'failed' is not a number"),
        (SERIES, "--role item=image", "No column is 'image'"),
        (SERIES, "--role colour=run0", "'colour' is not a role"),
        (SERIES, "--role run0", "ROLE=COLUMN"),
        (SERIES, "--role item=labels:id", "no table"),
        (SERIES, "--members 'net*'", "No column is 'net*'"),
        (SERIES, "--members '{member}_p{class}'", "No column fits"),
        (WIDE, "--role member=forest --role member=boost", "--members"),
        (
            by_pattern("{m}_{k}").iloc[:, 1:],
            "--members {member}_{class}",
            "No column is for member 'forest', class '0'",
        ),
        (SERIES, "--items 3-9", "within 1-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(read, table, flags, message):
    assert message in read(table, flags=flags)


def test_some_items_keep_their_names_and_labels(read):
    result = read(SERIES.assign(id=IDS, label=TRUTH), flags="--items 3-5")
    assert result["item"] == IDS[2:5]
    assert_allclose([result["mutual_information"], result["log_loss"]], [OF_BINARY[2:5], LOSS[2:5]])


NAMES_OF_COLUMNS = (
    "member item id class prob y label chain draw mean sd m0 m1 weight warmup rate rater1 rater2 w[1] lp__"
)
CELLS = st.sampled_from([["0", "1"], ["0.5"], ["0.2", "0.8", "3"], ["a", "b"], ["1", "2", ""]])


@pytest.mark.slow
@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(st.data())
def test_any_table_gives_a_result_or_a_message_whose_answers_can_be_pasted(shell, data):
    def table():
        names = data.draw(
            st.lists(st.sampled_from(NAMES_OF_COLUMNS.split()), min_size=1, max_size=5, unique=True)
        )
        rows = data.draw(st.sampled_from([1, 2, 4]))
        cells = [
            data.draw(st.lists(st.sampled_from(data.draw(CELLS)), min_size=rows, max_size=rows))
            for _ in names
        ]
        return "\n".join(map(",".join, [names, *zip(*cells, strict=True)]))

    fixed = data.draw(
        st.sampled_from([None, "m0,m1\n0.1,0.2\n0.3,0.5\n", "id,m0,m1\na,0.1,0.2\nb,0.3,0.5\n"])
    )
    shell.write({"p.csv": fixed or table(), "y.csv": table()})
    line = (
        "ensemble p.csv --labels y.csv"
        if fixed
        else data.draw(st.sampled_from(["ensemble p.csv", "draws p.csv --likelihood poisson(rate)"]))
    )
    found = shell.run(line)
    for answer in found.splitlines()[1:] if isinstance(found, str) else ():
        if not answer.endswith("…"):
            assert shell.run(line, answer) != found


LOGITS = pd.DataFrame(np.log(CLASSES[0]) + 3)


@pytest.mark.parametrize(
    ("table", "flags"), [(LOGITS.add_prefix("logit_"), ""), (LOGITS.add_prefix("class_"), "--logits")]
)
def test_a_series_of_logits_may_be_one_models_classes(read, table, flags):
    result = read(table.assign(y=TRUTH), "One model's classes", flags=flags)
    assert_allclose(result["log_loss"], -np.log(CLASSES[0, range(8), TRUTH]))


@pytest.mark.parametrize(
    ("table", "answer"),
    [
        (pd.DataFrame(BINARY, NAMES).add_prefix("item").to_csv(), "Each row is a member"),
        (pd.DataFrame(BINARY, ["model_0", "model_1", "model_2"]).to_csv(), "members"),
        (pd.DataFrame(BINARY).add_prefix("x").assign(model_name=NAMES), "members"),
        (long(BINARY, "member", "item", "value").assign(sd=0.1), "Probabilities"),
    ],
    ids=range(4),
)
def test_names_that_speak_against_the_usual_reading_make_a_question(read, table, answer):
    assert_allclose(read(table, answer)["mutual_information"], OF_BINARY, atol=1e-12)


def test_rounded_classes_are_not_taken_for_members(read):
    rounded = np.random.default_rng(0).dirichlet(np.ones(100), 30).round(2)
    assert "does not say" in read(pd.DataFrame(rounded).add_prefix("p"))


def test_models_one_below_another_are_not_taken_for_one(read):
    table = pd.DataFrame({"model": np.repeat(NAMES, 8), "prob": BINARY.ravel()})
    assert "Add a column item" in read(table, "names the members")


@pytest.mark.parametrize("name", ["sigma2", "sigma_sq", "log_var"])
def test_a_spread_whose_name_shows_a_transform_is_a_question(read, name):
    table = long(BINARY, "member", "item", "mu").assign(**{name: 4})
    result = read(table, "The variance itself", flags="--measure variance")
    assert_allclose(result["within"], 4)


def test_a_model_may_be_called_log_reg(read):
    table = pd.DataFrame({"log_reg_mean": BINARY[0], "log_reg_sd": 2, "gp_mean": BINARY[1], "gp_sd": 2})
    assert_allclose(read(table, flags="--measure variance")["within"], 4)


def test_a_column_such_as_climate_mean_does_not_displace_the_predictions(read):
    table = long(BINARY, "member", "item", "pred").assign(climate_mean=0.5, climate_sd=2)
    result = read(table, "The values are 'pred'", "Means", flags="--measure variance")
    assert_allclose(result["between"], BINARY.var(axis=0))
