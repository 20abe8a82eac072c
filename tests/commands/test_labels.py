"""Labels and raters' answers meet the right item and the right class, or the command asks."""

import numpy as np
import pandas as pd
import pytest
from commands.examples import stan_csv
from numpy.testing import assert_allclose
from scipy import stats
from ui.using import saved

ARRAY = np.random.default_rng(2).dirichlet([1, 2, 3], (3, 12))
SURPRISAL = -np.log(ARRAY.mean(axis=0))
LABELS = np.array([0, 1, 2, 2, 1, 0, 0, 0, 1, 2, 2, 1])
LOSS = SURPRISAL[range(12), LABELS]
WORDS = np.array(["low", "medium", "high"])
IMAGES = np.array([f"{name}.png" for name in "qwertyuiopas"])
SHUFFLE = np.random.default_rng(0).permutation(12)
NPY = saved(ARRAY)


def long(items=range(12), classes=range(3), name="item"):
    index = pd.MultiIndex.from_product([range(3), items, classes], names=["member", name, "class"])
    return pd.DataFrame({"probability": ARRAY.ravel()}, index).reset_index()


def table(**columns):
    return pd.DataFrame(columns)


@pytest.fixture
def scored(shell):
    def run(predictions, labels, *answers, flags="--labels"):
        files = {}
        for stem, each in (("p", predictions), ("y", labels)):
            content = each.to_csv(index=False) if isinstance(each, pd.DataFrame) else each
            files[stem + (".npy" if isinstance(content, bytes) else ".csv")] = content
        first, second = files
        return shell.write(files).run(
            f"ensemble {first} --layout 'member item class' {flags} {second}", *answers
        )

    return run


@pytest.mark.parametrize(
    ("predictions", "labels", "answers"),
    [
        (long(IMAGES), table(label=LABELS, image=IMAGES).iloc[SHUFFLE], []),
        (long(IMAGES), table(truth_value=LABELS, file=IMAGES).iloc[SHUFFLE], []),
        (long(IMAGES), table(label=LABELS, image=IMAGES).iloc[SHUFFLE].reset_index(drop=True).to_csv(), []),
        (long(IMAGES), table(a=IMAGES, b=LABELS).iloc[SHUFFLE].to_csv(index=False, header=False), []),
        (long().assign(image=IMAGES[long()["item"]]), table(image=IMAGES, label=LABELS).iloc[SHUFFLE], []),
        (long(np.arange(12) * 7), table(label=LABELS, case=np.arange(12) * 7).iloc[SHUFFLE], []),
        (long(), table(label=LABELS).iloc[SHUFFLE].to_csv(), []),
        (long(IMAGES), table(label=LABELS), []),
        (
            long(IMAGES),
            table(label=LABELS, image=[name[0] + "_" for name in IMAGES]),
            ["order of their files"],
        ),
        (long().sample(frac=1, random_state=0), table(label=LABELS), ["Sorted"]),
        (long().sample(frac=1, random_state=0), saved(LABELS), ["Sorted"]),
        (NPY, table(label=LABELS).iloc[SHUFFLE].to_csv(), ["Sorted"]),
        (NPY, table(label=LABELS).set_index(SHUFFLE).to_csv(), ["As listed"]),
        (NPY, table(label=LABELS).set_index(SHUFFLE + 1).to_csv(), ["As listed"]),
        (NPY, table(label=LABELS).set_index(SHUFFLE**2).to_csv(), ["As listed"]),
        (NPY, table(label=LABELS, image=IMAGES), []),
        (NPY, table(item=range(1, 13), label=LABELS).iloc[SHUFFLE], []),
        (NPY, pd.Series(LABELS).to_csv(index=False), []),
    ],
    ids=range(18),
)
def test_labels_meet_their_items(scored, predictions, labels, answers):
    assert_allclose(scored(predictions, labels, *answers)["log_loss"], LOSS)


@pytest.mark.parametrize(
    ("predictions", "labels", "answers", "flags"),
    [
        (long(classes=WORDS), table(y=WORDS[LABELS]), [], ""),
        (long(classes=WORDS), saved(WORDS[LABELS]), [], ""),
        (long(classes=WORDS), pd.Series(WORDS[LABELS]).to_csv(index=False, header=False), [], ""),
        (long(classes=WORDS), table(y=LABELS + 1), ["In that order"], ""),
        (long(classes=WORDS), saved(2 - LABELS), [], "--classes high,medium,low"),
        (long(classes=[1, 2, 3]), saved(LABELS), [], ""),
        (long(), table(y=WORDS[LABELS]), [], "--classes low,medium,high"),
        (NPY, saved(WORDS[LABELS]), [], "--classes 'low, medium, high'"),
        (NPY, table(y=np.sort(WORDS)[LABELS]), ["Alphabetical"], ""),
        (NPY, saved(LABELS + 1), [], ""),
        (NPY, saved(np.eye(3)[LABELS]), ["One-hot"], ""),
        (NPY, pd.DataFrame(np.eye(3, dtype=int)[LABELS]).add_prefix("label_"), ["counts the votes"], ""),
        (NPY, saved(LABELS.astype(str)), [], ""),
        (NPY, saved(LABELS * 2 + 5), [], "--classes 5,7,9"),
    ],
    ids=range(14),
)
def test_labels_meet_their_classes(scored, predictions, labels, answers, flags):
    assert_allclose(scored(predictions, labels, *answers, flags=f"{flags} --labels")["log_loss"], LOSS)


@pytest.mark.parametrize("form", [saved, lambda labels: table(label=labels)])
def test_whole_numbers_with_neither_end_are_a_question(scored, form):
    labels = LABELS.clip(1)
    for first in (0, 1):
        result = scored(NPY, form(labels), f"The first class is {first}")
        assert_allclose(result["log_loss"], SURPRISAL[range(12), labels - first])


def test_a_matrix_is_matched_on_request_or_index_by_index(shell):
    rates = np.array([[1.0, 10, 20], [40, 60, 80]])
    columns = {
        f"rate.{i + 1}.{j + 1}": rates[i, j] * np.array([0.9, 1.1]) for j in range(3) for i in range(2)
    }
    files = {"by_column.csv": table(y=rates.ravel("F")), "by_row.csv": table(y=rates.ravel())}
    shell.write(
        {"d.csv": stan_csv(columns), "m.npy": saved(rates)}
        | {n: t.to_csv(index=False) for n, t in files.items()}
    )
    loss = -np.log(stats.poisson(rates.ravel() * [[0.9], [1.1]]).pmf(rates.ravel()).mean(axis=0))
    for name, answers in (("by_column.csv", ["As listed"]), ("by_row.csv", ["Sorted"]), ("m.npy", [])):
        result = shell.run(f"draws d.csv --likelihood 'poisson(rate)' --labels {name}", *answers)
        assert_allclose(result["log_loss"], loss)


RATED = np.stack([LABELS, LABELS[::-1], np.where(np.arange(12) % 3, 1, np.nan)], axis=1)
COUNTS = (RATED[..., None] == np.arange(3)).sum(axis=1)
BY_RATER = pd.DataFrame(RATED, columns=["rater1", "rater2", "rater3"])
ROWS = BY_RATER.rename_axis(index="item", columns="rater").stack().dropna().rename("answer").reset_index()
IN_WORDS = BY_RATER.replace(dict(enumerate(WORDS)))
TALLY = ROWS.groupby(["item", "answer"]).size().rename("n").reset_index()


@pytest.mark.parametrize(
    ("predictions", "labels", "answers", "flags"),
    [
        (NPY, BY_RATER, [], "--labels"),
        (NPY, BY_RATER.fillna(-1), [], "--labels"),
        (NPY, BY_RATER.to_csv(na_rep="NA", sep=";", decimal=","), [], "--labels"),
        (NPY, saved(RATED), [], "--labels"),
        (NPY, BY_RATER.set_axis(["ann", "bo", "cy"], axis=1), ["one rater's answers"], "--labels"),
        (long(IMAGES, WORDS), IN_WORDS.assign(image=IMAGES).iloc[SHUFFLE], [], "--labels"),
        (NPY, ROWS.sample(frac=1, random_state=0), [], "--labels"),
        (
            long(IMAGES),
            ROWS.assign(item=IMAGES[ROWS["item"]]).rename(columns={"item": "image"}),
            [],
            "--labels",
        ),
        (NPY, ROWS.set_axis(["item", "who", "said"], axis=1), ["The labels are 'said'"], "--labels"),
        (NPY, TALLY, ["It counts the votes"], "--labels"),
        (NPY, pd.DataFrame(COUNTS).add_prefix("c"), ["counts the votes"], "--labels"),
        (NPY, pd.DataFrame(COUNTS).add_prefix("c").iloc[:, ::-1], [], "--vote-counts"),
        (NPY, saved(COUNTS), [], "--vote-counts"),
        (long(classes=WORDS), pd.DataFrame(COUNTS, columns=WORDS).sort_index(axis=1), [], "--labels"),
    ],
    ids=range(14),
)
def test_raters_as_people_save_them(scored, predictions, labels, answers, flags):
    result = scored(predictions, labels, *answers, flags=flags)
    assert_allclose(result["log_loss"], (SURPRISAL * COUNTS).sum(axis=1) / COUNTS.sum(axis=1))
    assert_allclose(result["vote_entropy"], stats.entropy(COUNTS, axis=1), atol=1e-12)


@pytest.mark.parametrize("likelihood", ["poisson(m)", "normal(m, 2)"])
@pytest.mark.parametrize("labels", ["rep1,rep2\n3,5\n9,\n", "item,y\n2,9\n1,3\n1,5\n", "y1,y2\n3,5\nNA,9\n"])
def test_repeated_counts_and_measurements(shell, likelihood, labels):
    means = np.array([[3.0, 8], [5, 9]])
    shell.write({"d.csv": stan_csv({"m.1": means[:, 0], "m.2": means[:, 1]}), "y.csv": labels})
    density = stats.poisson(means).pmf if "poisson" in likelihood else stats.norm(means, 2).pdf
    first, second = (-np.log(density(y).mean(axis=0)) for y in ([3, 9], [5, 9]))
    result = shell.run(f"draws d.csv --likelihood '{likelihood}' --labels y.csv")
    assert_allclose(result["log_loss"], (first + second) / 2)


def test_items_without_a_row_have_no_loss(scored):
    result = scored(long(IMAGES), table(image=IMAGES, label=LABELS)[1:-1])
    assert result["log_loss"][::11] == [None, None]
    assert_allclose(result["log_loss"][1:-1], LOSS[1:-1])


def test_a_question_about_the_labels_table_is_answered_for_that_table(shell):
    shell.write({"d.csv": "m.1,m.2\n1100,900\n1300,1000\n", "y.csv": "y\n1.200\n950\n"})
    result = shell.run("draws d.csv --likelihood 'poisson(m)' --labels y.csv", "labels:decimal=comma")
    assert result["log_loss"][0] == pytest.approx(-np.log(stats.poisson([1100, 1300]).pmf(1200).mean()))


@pytest.mark.parametrize(
    ("predictions", "labels", "message"),
    [
        (NPY, table(y=WORDS[LABELS]), "--classes"),
        (NPY, saved(WORDS[LABELS]), "--classes"),
        (NPY, saved(np.eye(3)[LABELS]), "--label-probabilities"),
        (NPY, table(y=LABELS[1:]), "11 labels for 12 items"),
        (NPY, table(y=[7, *LABELS[1:]]), "Row 2, column 'y': '7' is not among"),
        (NPY, pd.concat([ROWS, ROWS[:1]]), "answers one item twice"),
        (long(IMAGES), table(image=["typo", *IMAGES[1:]], y=LABELS).to_csv(), "'typo' is not among"),
    ],
    ids=range(7),
)
def test_refusals_name_the_cause(scored, predictions, labels, message):
    assert message in scored(predictions, labels)


GRID = {"station": np.repeat(list("ABC"), 4), "day": np.tile(range(4), 3)}
CASES = np.arange(12) * 7


def described(**columns):
    return long().assign(**{name: np.asarray(each)[long()["item"]] for name, each in columns.items()})


@pytest.mark.parametrize(
    ("predictions", "labels", "answers", "flags"),
    [
        (described(**GRID), table(y=LABELS, **GRID), [], ""),
        (described(**GRID).drop(columns="item"), table(y=LABELS, **GRID), [], "--role item=station,day"),
        (described(time=CASES / 8), table(y=LABELS, time=CASES / 8), [], ""),
        (long([f"{case:03}" for case in CASES]), table(y=LABELS, case=CASES), [], ""),
        (NPY, table(y=LABELS, id=CASES), ["Sorted"], ""),
        (NPY, table(y=LABELS, PassengerId=CASES), ["Sorted"], ""),
        (NPY, table(y=LABELS, image=[f"img{case}" for case in CASES]), ["Sorted"], ""),
    ],
    ids=range(7),
)
def test_shuffled_labels_are_not_matched_by_position(scored, predictions, labels, answers, flags):
    result = scored(predictions, labels.iloc[SHUFFLE], *answers, flags=f"{flags} --labels")
    assert_allclose(result["log_loss"], LOSS)


def test_columns_in_both_files_can_rule_out_their_order(scored):
    labels = table(y=LABELS, station=GRID["station"])
    assert_allclose(scored(described(**GRID), labels)["log_loss"], LOSS)
    assert "in different orders" in scored(described(**GRID), labels.iloc[SHUFFLE])
    assert "'999' is not among" in scored(long(CASES), table(y=LABELS, case=[*CASES[1:], 999]))


@pytest.mark.parametrize("prefix", ["", "class_"])
def test_counts_that_lack_a_class_are_not_taken_for_raters(scored, prefix):
    counts = pd.get_dummies(LABELS % 2, dtype=int).add_prefix(prefix).rename_axis("item").to_csv()
    assert_allclose(scored(NPY, counts, "counts the votes")["log_loss"], SURPRISAL[range(12), LABELS % 2])


def test_real_labels_beside_classes_are_not_called_words(scored):
    assert "real numbers" in scored(NPY, table(y=CASES / 8))


def test_an_id_may_be_written_as_r_writes_100000(scored):
    labels = table(id=["1e+05", *range(100_001, 100_012)], y=LABELS).iloc[SHUFFLE]
    assert_allclose(scored(long(range(100_000, 100_012)), labels)["log_loss"], LOSS)
