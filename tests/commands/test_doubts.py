"""Files that look like a usual kind and are another. Each is a question, and its plain twin is none."""

import numpy as np
import pandas as pd
import pytest
from ensembles import naive
from numpy.testing import assert_allclose

RANDOM = np.random.default_rng(3)
BINARY = RANDOM.uniform(0.05, 0.95, (4, 9)).round(4)  # member, item
TRUTH = RANDOM.permutation(9) % 2
RANKS = RANDOM.permutation(9) + 1
SERIES = pd.DataFrame(BINARY.T).add_prefix("m")
INFORMATION = naive.terms(np.stack([BINARY, 1 - BINARY], axis=-1))[2]
LOSS = -np.log(np.where(TRUTH, BINARY.mean(axis=0), 1 - BINARY.mean(axis=0)))


@pytest.fixture
def read(shell):
    def run(table, *answers, labels=None, flags=""):
        for name, each in ("p.csv", table), ("y.csv", "" if labels is None else labels):
            shell.write({name: each if isinstance(each, str) else each.to_csv(index=False)})
        return shell.run(f"ensemble p.csv {flags}" + " --labels y.csv" * (labels is not None), *answers)

    return run


def long(values, names=None, column="prob"):
    members, items = values.shape
    index = pd.MultiIndex.from_product([names or range(members), range(items)], names=["member", "item"])
    return pd.DataFrame({column: values.ravel()}, index).reset_index()


def from_r(matrix, rows=None, stem="V"):
    columns = [f"{stem}{at + 1}" for at in range(matrix.shape[1])]
    return pd.DataFrame(matrix, rows or range(1, len(matrix) + 1), columns)


@pytest.mark.parametrize(
    ("table", "answers"),
    [
        (from_r(BINARY).to_csv(), ["4 members, and"]),
        (from_r(BINARY, stem="X"), ["4 members, and"]),
        (from_r(BINARY, ["forest", "boost", "ridge", "lasso"]).to_csv(), ["4 members, and"]),
        (from_r(BINARY.T).to_csv(), ["9 items, and"]),
        (from_r(BINARY.T).assign(y=TRUTH).to_csv(), []),
        (from_r(BINARY.T).assign(id=RANKS + 20).sort_index(), []),
    ],
    ids=range(6),
)
def test_names_that_r_makes_up_give_no_axis(read, table, answers):
    assert_allclose(np.sort(read(table, *answers)["mutual_information"]), np.sort(INFORMATION))


@pytest.mark.parametrize("statistics", [["mean"], ["median"], ["mean", "std"]], ids=str)
@pytest.mark.parametrize("digits", [4, 17])
def test_a_last_row_may_sum_up_the_items(read, statistics, digits):
    table = pd.concat([SERIES, SERIES.agg(statistics).round(digits)])
    assert_allclose(read(table, "Leave out row")["mutual_information"], INFORMATION)
    assert len(read(table, "Every row")["mutual_information"]) == len(table)


def test_a_last_row_may_sum_up_the_members_or_the_draws(read, shell):
    table = pd.DataFrame([*BINARY, BINARY.mean(axis=0)]).add_prefix("x").assign(model=[*"abcd", "blend"])
    assert_allclose(read(table, "They are members", "Leave out row 6")["mutual_information"], INFORMATION)
    rates = RANDOM.gamma(5, size=50)
    shell.write({"a.csv": pd.Series(rates, name="rate").to_csv(index=False)})
    shell.write({"b.csv": pd.Series([*rates, rates.mean()], name="rate").to_csv(index=False)})
    plain = shell.run("draws a.csv --likelihood poisson(rate)")
    assert shell.run("draws b.csv --likelihood poisson(rate)", "Leave out row 52")["mean"] == plain["mean"]


@pytest.mark.parametrize(
    "statistics", [["median"], ["min"], ["max"], ["mean", "median", "min", "max"]], ids=str
)
def test_a_column_of_the_series_may_sum_up_the_others(read, statistics):
    table = SERIES.assign(**{f"m{at}": SERIES.agg(name, axis=1) for at, name in enumerate(statistics, 4)})
    assert_allclose(read(table, "The members are")["mutual_information"], INFORMATION)
    assert read(table, "Every column")["members"] == table.shape[1]


@pytest.mark.parametrize(
    "values",
    [np.sort(BINARY, axis=0), BINARY[[0, 1, 0, 0]], BINARY.round(), RANDOM.beta(0.05, 0.2, (5, 40)).round(2)],
    ids=["sorted", "copies", "votes", "saturated"],
)
def test_members_that_are_ordered_or_alike_are_no_summaries(read, values):
    assert read(pd.DataFrame(values.T).add_prefix("m"))["members"] == len(values)


@pytest.mark.parametrize(
    ("name", "values", "labels", "answers"),
    [
        ("p0", 1 - BINARY, TRUTH, ["Class 0"]),
        ("p0", BINARY, TRUTH, ["Class 1"]),
        ("prob_1", 1 - BINARY, TRUTH + 1, ["Class 1"]),
        ("p1", BINARY, TRUTH, []),
    ],
    ids=range(4),
)
def test_a_lone_column_may_be_named_for_the_first_class(read, name, values, labels, answers):
    table = long(values, column=name)
    assert_allclose(read(table)["mutual_information"], INFORMATION)
    assert_allclose(read(table, *answers, labels=pd.DataFrame({"y": labels}))["log_loss"], LOSS)


@pytest.mark.parametrize("column", ["prob_cat", "cat", "P(cat)", "Cat_prob", "p0"])
@pytest.mark.parametrize("form", ["words", "words in order", "words in reverse", "numbers", "votes"])
def test_a_lone_column_is_for_the_class_that_it_names(read, column, form):
    words = pd.DataFrame({"y": np.array(["cat", "dog"])[TRUTH]})
    labels, flags = {
        "words": (words, ""),
        "words in order": (words, "--classes cat,dog"),
        "words in reverse": (words, "--classes dog,cat"),
        "numbers": (pd.DataFrame({"y": TRUTH}), "--classes cat,dog"),
        "votes": (pd.DataFrame({"dog": TRUTH, "cat": 1 - TRUTH}), "--classes cat,dog"),
    }[form]
    values = BINARY if (column, form) == ("p0", "words in reverse") else 1 - BINARY
    answers = ["Alphabetical"] if (column, form) == ("p0", "words") else []
    assert_allclose(read(long(values, column=column), *answers, labels=labels, flags=flags)["log_loss"], LOSS)


def test_members_may_all_be_named_for_one_class(read):
    table = (1 - SERIES).add_suffix("_prob_cat").assign(y=np.array(["cat", "dog"])[TRUTH])
    assert_allclose(read(table)["log_loss"], LOSS)


@pytest.mark.parametrize(
    ("name", "values", "place"),
    [
        ("e", BINARY.mean(axis=0), 2),
        ("e", np.median(BINARY, axis=0), 4),
        ("Ensemble", [0.1, 0.2, 0.3, 0.4] @ BINARY, 1),
        ("truth", TRUTH, 0),
    ],
    ids=range(4),
)
@pytest.mark.parametrize("has_classes", [False, True])
def test_a_member_of_a_long_table_may_be_a_summary_or_the_truth(read, name, values, place, has_classes):
    names = [*"abcd"[:place], name, *"abcd"[place:]]
    table = long(np.insert(BINARY, place, values, axis=0), names).sort_values("item", kind="stable")
    if has_classes:
        table = table.assign(p0=1 - table["prob"], p1=table["prob"]).drop(columns="prob")
    result = read(table.assign(y=TRUTH[table["item"]]), "The members are")
    assert_allclose([result["mutual_information"], result["log_loss"]], [INFORMATION, LOSS])
    assert read(table, "All 5")["members"] == 5


def test_the_members_of_a_long_table_may_be_chosen(read):
    table = long(BINARY, ["run1", "old", "run2", "run3"])
    assert read(table)["members"] == 4
    chosen = read(table.assign(w=1 + 9 * (table["member"] == "old")), flags="--members run* --role weight=w")
    kept = BINARY[[0, 2, 3]]
    assert_allclose(chosen["mutual_information"], naive.terms(np.stack([kept, 1 - kept], axis=-1))[2])
    assert "No member is 'new'" in read(table, flags="--members new")


def test_a_rank_is_not_taken_for_ids(read):
    counted, labels = np.arange(1, 10), pd.DataFrame({"y": TRUTH})
    named, shuffled = SERIES.assign(id=counted), labels.assign(case=counted).iloc[RANKS - 1]
    for result in (
        read(named, "such as a rank", labels=labels.assign(rank=RANKS)),
        read(
            SERIES.assign(rank=RANKS),
            "such as a rank",
            labels=labels.assign(id=counted),
            flags="--members m*",
        ),
        read(named, "It names the items", labels=shuffled),
        read(named, labels=shuffled.rename(columns={"case": "case_id"})),
        read(named, labels=labels.assign(case=counted)),
    ):
        assert_allclose(result["log_loss"], LOSS)


def test_a_shuffled_index_with_gaps_is_matched_by_position_only_on_request(read):
    labels = pd.Series(TRUTH, RANKS * 7, name="y").to_csv()
    assert read(SERIES, labels=labels).splitlines()[1].endswith("--match position")
    assert_allclose(read(SERIES, "As listed", labels=labels)["log_loss"], LOSS)
    assert_allclose(
        read(SERIES, labels=pd.Series(TRUTH, np.arange(9) * 7, name="y").to_csv())["log_loss"], LOSS
    )


@pytest.mark.parametrize(
    "sites", [np.tile([1, 2, 3], 20)[:-1], np.repeat([1, 2, 3], [25, 20, 14])], ids=range(2)
)
def test_ragged_items_are_not_taken_for_draws(shell, sites):
    table = pd.DataFrame({"site": sites, "rate": RANDOM.gamma(5, size=59)})
    line = "draws d.csv --likelihood poisson(rate)"
    message = shell.write({"d.csv": table.to_csv(index=False)}).run(line)
    assert "rows are missing" in message and "item=site" not in message
    assert shell.run(line, "Neither")["members"] == 59
    parameter = table.assign(site=np.random.default_rng(0).permutation(sites))
    assert shell.write({"d.csv": parameter.to_csv(index=False)}).run(line)["members"] == 59


@pytest.mark.parametrize("name", [None, "deaths"])
def test_sizes_of_groups_are_not_taken_for_observations(shell, name):
    values = pd.Series(np.repeat(range(7), [3, 11, 19, 16, 8, 2, 1]), name=name)
    line = "decompose gamma-poisson shape=1 rate=1 --data d.csv"
    plain = shell.write({"d.csv": values.sample(frac=1, random_state=0).to_csv()}).run(line)
    shell.write({"d.csv": values.groupby(values.to_numpy()).size().to_csv()})
    assert shell.run(line, "A frequency table")["parameters"] == plain["parameters"]


@pytest.mark.parametrize("name", ["n", "size", "Counts"])
def test_sizes_of_groups_may_have_a_name(shell, name):
    values = pd.Series(np.repeat(range(4), [5, 12, 9, 2]))
    line = "decompose gamma-poisson shape=1 rate=1 --data d.csv"
    shell.write({"d.csv": values.groupby(values).size().rename(name).to_csv()})
    assert shell.run(line, "A frequency table")["parameters"] == {"shape": 1 + values.sum(), "rate": 29}
    bins = values.groupby(pd.cut(values, [-1, 0, 2, 4]).rename("bin"), observed=True).size()
    assert "how often each value" in shell.write({"d.csv": bins.rename(name).to_csv()}).run(line)


def test_sorted_observations_are_no_frequencies(shell):
    shell.write({"d.csv": pd.Series([1, 2, 2, 3, 5, 6, 8], name="y").to_csv()})
    assert shell.run("decompose gamma-poisson shape=1 rate=1 --data d.csv")["parameters"]["shape"] == 28


def test_members_may_all_be_named_for_the_first_class(read):
    table = (1 - SERIES).add_suffix("_p0").assign(y=TRUTH)
    assert_allclose(read(table, "The members are", "Class 0")["log_loss"], LOSS)


def test_answers_that_would_be_refused_are_not_offered(read):
    table = long(BINARY)
    for message, refused in (
        (read(table.rename(columns={"member": "model"})), "class=model"),
        (read(table.assign(logit=np.log(table["prob"]))), "The classes are"),
        (read(table.assign(lw=-table["member"])), "--role weight"),
        (read(SERIES, labels=pd.DataFrame({"seen": TRUTH, "age": RANKS * 1.5})), "label=labels:age"),
    ):
        assert "--role" in message and refused not in message
