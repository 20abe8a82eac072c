import io
import json
import math
import re
import tracemalloc
import zipfile

import numpy as np
import pandas as pd
import pytest
from ensembles import naive
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from oracle import decompose_ensemble
from oracle.cli import main
from oracle.io.predictions.files import File, load
from oracle.measures import MEASURES

LAYOUT = "member item class"
ARRAY = np.random.default_rng(0).dirichlet([1, 2, 3], (4, 12))
LABELS = np.arange(12) % 3
LOSS = -np.log(ARRAY.mean(axis=0)[range(12), LABELS])
EXACT = naive.terms(ARRAY)


def saved(save, *args, **kwargs):
    save(file := io.BytesIO(), *args, **kwargs)
    return file.getvalue()


def long(array=ARRAY, value="probability"):
    index = pd.MultiIndex.from_product(map(range, array.shape), names=LAYOUT.split()[: array.ndim])
    return pd.DataFrame({value: array.ravel()}, index).reset_index()


def csv(table, **options):
    return table.to_csv(**{"index": False} | options).encode()


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(files, *words):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content)
        status = main(["ensemble", next(iter(files)), *words])
        out, err = capsys.readouterr()
        assert status in (0, 2)
        assert status == 0 or out == ""
        return err if status else json.loads(out) if "--json" in words else out

    return run


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("p.npy", saved(np.save, ARRAY), ["--layout", LAYOUT]),
        ("p.npy", saved(np.save, np.log(ARRAY).T), ["--layout", "class item member", "--logits"]),
        ("p.NPZ", saved(np.savez_compressed, ARRAY), ["--layout", LAYOUT]),
        ("p.npz", saved(np.savez, other=LABELS, mine=ARRAY), ["--layout", LAYOUT, "--array", "mine"]),
        ("p.csv", csv(long()), []),
        ("p.csv", csv(long().sample(frac=1, random_state=0), index=True), ["--layout", "item member class"]),
        ("p.csv", csv(long().rename(columns=str.title), sep=";", decimal=","), []),
        ("p.csv", csv(long(np.log(ARRAY), "logit")), []),
        ("p.csv", csv(long(np.log(ARRAY), "score").astype(float)), ["--logits"]),
        ("p.xlsx", saved(long().to_excel, index=False), []),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_format_gives_the_same_terms(command, name, content, words):
    result = command({name: content}, *words, "--json")
    assert_allclose(
        [result[key] for key in ("total", "expected_entropy", "mutual_information")], EXACT, 1e-10
    )
    assert result["mean"]["mutual_information"] == pytest.approx(EXACT[2].mean())
    assert (result["members"], result["ceiling"]) == (4, math.log(4))


NAMED = long().replace({"class": {0: "cat", 1: "dog", 2: "eel"}})
VOTES = pd.DataFrame({"item": range(12), "label": np.array(["cat", "dog", "eel"])[LABELS]})


@pytest.mark.parametrize(
    ("files", "flag"),
    [
        ({"p.npz": saved(np.savez, p=ARRAY, labels=LABELS)}, None),
        ({"p.csv": csv(NAMED.merge(VOTES))}, None),
        ({"p.npy": saved(np.save, ARRAY), "y.npy": saved(np.save, LABELS)}, "--labels"),
        ({"p.npy": saved(np.save, ARRAY), "y.csv": saved(np.savetxt, LABELS)}, "--labels"),
        ({"p.npy": saved(np.save, ARRAY), "y.npy": saved(np.save, 3 * np.eye(3)[LABELS])}, "--vote-counts"),
        ({"p.csv": csv(NAMED), "y.csv": csv(VOTES[::-1])}, "--labels"),
        ({"p.csv": csv(NAMED), "y.csv": csv(pd.concat([VOTES, VOTES[:5]]))}, "--labels"),
    ],
)
def test_labels_from_anywhere(command, files, flag):
    words = [flag, list(files)[1]] if flag else []
    assert_allclose(command(files, "--layout", LAYOUT, *words, "--json")["log_loss"], LOSS)


def test_binary_tables_and_impossible_classes(command):
    binary = command({"p.csv": b"member,item,probability\na,x,0.9\nb,x,0.1\n"}, "--json")
    assert binary["mutual_information"] == pytest.approx([0.368064207])
    ruled_out = {"p.csv": csv(long(np.array([[[0, 0, -np.inf]], [[0, 0, 0]]]), "logit"))}
    result = command(ruled_out, "--measure", "pairwise", "--json")
    assert result["expected_entropy"] == pytest.approx([math.log(6) / 2])
    assert result["between"] == ["inf"]


def test_names_that_look_alike_are_one_name(command):
    table = "member,item,probability\n1,caf\xe9 a,0.9\n2.0,cafe\u0301\xa0a,0.1\n"
    assert command({"p.csv": table.encode()}, "--json")["item"] == ["caf\xe9 a"]


def test_text_and_csv_output(command):
    files = {"p.csv": csv(long().astype({"item": str}).replace({"item": {"0": "=1+1"}}))}
    assert f"{EXACT[2].mean():.10g}" in command(files)
    table = pd.read_csv(io.StringIO(command(files, "--csv")))
    assert table["item"][0] == "'=1+1"
    assert_allclose(table["mutual_information"], EXACT[2])


def header_only(shape):
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    return saved(np.lib.format.write_array_header_1_0, header)


def zipped(content, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        archive.writestr("p.npy", content)
    return file.getvalue()


OBJECTS = np.array([{}], dtype=object)
DOUBLED = long().assign(probability=lambda table: table["probability"] * (1 + (table["item"] == 3)))


@pytest.mark.parametrize(
    ("files", "words", "message"),
    [
        ({"p.npy": saved(np.save, ARRAY)}, [], "shape is (4, 12, 3). Name its axes"),
        ({"p.npy": saved(np.save, ARRAY)}, ["--array", "x"], "Only a .npz"),
        ({"p.npy": saved(np.save, ARRAY[:, :0])}, ["--layout", LAYOUT], "no items"),
        ({"p.npy": saved(np.save, OBJECTS)}, [], "never loaded"),
        ({"p.npz": saved(np.savez, OBJECTS)}, [], "never loaded"),
        ({"p.npy": saved(np.save, ["a"])}, [], "not real numbers"),
        ({"p.npy": saved(np.save, ARRAY)[:-8]}, [], "damaged"),
        ({"p.npy": b""}, [], "damaged"),
        ({"p.npz": b"member,item"}, [], "damaged"),
        (
            {"p.npz": saved(np.savez, a=ARRAY, b=ARRAY)},
            [],
            "arrays 'a', 'b'. Name one.\n  The predictions are 'a': --array a",
        ),
        ({"p.npz": zipped(header_only((10**6, 10**6)))}, [], "over the limit"),
        ({"p.npz": zipped(saved(np.save, ARRAY), zipfile.ZIP_BZIP2)}, [], "compressed by a method"),
        ({"p.pt": b"x"}, [], "numpy.save"),
        ({"p.csv": b"a,b\n1,2\n"}, [], "columns 'a', 'b' are predictions"),
        ({"p.csv": csv(long().drop(40))}, [], "No row is for member '1', item '1', class '1'"),
        ({"p.csv": csv(NAMED).replace(b"dog", b"Dog", 1)}, [], "class 'Dog' is only in row 3"),
        ({"p.csv": csv(long()[:-1])}, [], "No row is for member '3', item '11', class '2'"),
        ({"p.csv": csv(pd.concat([long(), long()[:1]]))}, [], "Rows 2 and 146 are both for"),
        ({"p.csv": b"member,item,probability\n0,0,0.5\n1,0,\n"}, [], "Row 3 has nothing"),
        ({"p.csv": b"member,item,probability\n0,0,0.5\n1,0,nan\n"}, [], "Row 3, column 'probability'"),
        ({"p.csv": csv(DOUBLED)}, [], "line 11 (member '0', item '3') sums to 2"),
        ({"p.csv": csv(long())}, ["--logits"], "named for probabilities"),
        ({"p.csv": csv(long())}, ["--layout", "member item"], "columns give 'member item class'"),
        ({"p.csv": csv(long().assign(label=lambda table: table["member"] % 2))}, [], "different labels"),
        ({"p.csv": csv(long()), "y.csv": csv(VOTES)}, ["--labels", "y.csv"], "labels are words"),
        ({"p.csv": csv(long()), "y.csv": b"1\n1\n"}, ["--labels", "y.csv"], "2 labels for 12 items"),
        ({"p.csv": csv(long())}, ["--labels", "absent.npy"], "absent.npy: No such file"),
    ],
)
def test_refusals_name_the_cause(command, files, words, message):
    assert message in command(files, *words)


def test_size_is_checked_before_unpacking():
    content = saved(np.savez_compressed, np.zeros(3_000_000))
    tracemalloc.start()
    with pytest.raises(ValueError, match="would unpack to 24 MB, over the limit of 10 MB"):
        File("p.npz", content, 10**7).array()
    with pytest.raises(ValueError, match="over the limit"):
        File("p.npy", header_only((3_000_000,)), 10**7).array()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**6


@given(
    st.sampled_from([np.savez, np.savez_compressed]), st.floats(0, 1, exclude_max=True), st.integers(1, 255)
)
def test_a_damaged_archive_is_refused_or_read_rightly(save, where, change):
    content = bytearray(saved(save, ARRAY[:2, :1]))
    content[int(where * len(content))] ^= change
    try:
        found = load(File("p.npz", bytes(content), 10**6), LAYOUT, None).posterior.source.array
    except ValueError as error:
        assert "'p.npz'" in str(error)
    else:
        assert_allclose(found, ARRAY[:2, :1], 0)


def lines(text):
    return text.replace(" / ", "\n").encode()


UNSORTED = lines("member,item,probability / 0,10,0.9 / 0,2,0.1 / 1,10,0.9 / 1,2,0.1")


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        (
            "y.npy",
            saved(np.save, [1, 0]),
            "by position: '10', '2'",
        ),
        ("y.npy", saved(np.save, [True, False]), "by position"),
        ("y.csv", lines("1 / 0"), "by position"),
        ("y.csv", lines("1 / -1"), "'-1', '1' stand for the classes '0', '1'"),
        ("y.csv", lines("label / TRUE / FALSE"), "by position"),
        ("y.csv", csv(pd.Series([1, 0])), "by position"),
        ("y.csv", csv(pd.Series([1, 0]), index=True), "by position"),
        ("y.csv", lines('"","x" / "1",1 / "2",0'), "by position"),
        ("y.csv", csv(pd.Series([0, 1], [2, 10]), index=True), "by id, from their index"),
        ("y.csv", csv(pd.Series([0, 1], pd.Index([2, 10], name="case"), name="label"), index=True), "by id"),
        ("y.csv", lines(",Unnamed: 0,y / 0,2,0 / 1,10,1"), "by id"),
        ("y.csv", lines("id,y / 2,0 / 10,1"), "by id, from their column 'id'"),
        ("y.csv", lines("label,item / 0,2 / 1,10"), "by id, from their column 'item'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_labels_are_matched_by_id_or_by_the_files_order(command, name, content, said):
    result = command({"p.csv": UNSORTED, name: content}, "--labels", name, "--json")
    assert result["log_loss"] == pytest.approx([-math.log(0.9)] * 2)
    assert said in " ".join(result["notes"])


NPY = saved(np.save, ARRAY)
ONE_HOT = pd.DataFrame(np.eye(3)[LABELS], columns=["cat", "dog", "eel"])


@pytest.mark.parametrize(
    ("predictions", "labels", "flag", "said"),
    [
        (csv(long().assign(label=0)), saved(np.save, LABELS), "--labels", "not the file's own 'label'"),
        (NPY, csv(pd.Series(LABELS + 1, name="y")), "--labels", "'1', '2', '3' stand for"),
        (NPY, saved(np.save, ONE_HOT), "--label-probabilities", ""),
        (csv(NAMED), csv(ONE_HOT.iloc[:, ::-1]), "--label-probabilities", ""),
        (csv(NAMED), csv(4 * ONE_HOT[::-1], index=True), "--vote-counts", "by id"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_it_is_said_how_labels_were_read(command, predictions, labels, flag, said):
    p, y = (
        stem + (".npy" if b"NUMPY" in each else ".csv") for stem, each in [("p", predictions), ("y", labels)]
    )
    result = command({p: predictions, y: labels}, "--layout", LAYOUT, flag, y, "--json")
    assert_allclose(result["log_loss"], LOSS)
    assert said in " ".join(result["notes"])


@pytest.mark.parametrize("mark", [255, -100, -1, "NA"])
@pytest.mark.parametrize("table", [True, False])
def test_ignored_items_have_no_loss(command, mark, table):
    labels = pd.Series([np.nan if mark == "NA" else mark, *LABELS[1:]], name="label")
    given = {"y.csv": csv(labels, index=True), "y.npy": saved(np.save, labels)}
    files = ({"p.csv": csv(long())} if table else {"p.npy": NPY}) | given
    for name in given:
        words = ["--layout", LAYOUT, "--labels", name]
        advice = "" if mark == "NA" else re.search(r"--ignore-label \S+", command(files, *words))[0]
        result = command(files, *words, *advice.split(), "--json")
        assert result["log_loss"][0] is None and result["mean"]["log_loss"] == pytest.approx(LOSS[1:].mean())


def wide(across):
    table = long().pivot(index=[axis for axis in LAYOUT.split() if axis != across], columns=across)
    return table["probability"].add_prefix("m" * (across == "member")).reset_index()


@pytest.mark.parametrize("across", LAYOUT.split())
def test_any_axis_may_run_across_a_wide_table(command, across):
    result = command(
        {"p.csv": csv(wide(across)), "y.npy": saved(np.save, LABELS)}, "--labels", "y.npy", "--json"
    )
    assert_allclose([result["mutual_information"], result["log_loss"]], [EXACT[2], LOSS])
    assert f"was read as one {across}" in " ".join(result["notes"])


@pytest.mark.parametrize("ids", [[30, 10, 20], ["x", "y", "z"], [2, 0, 1]])
@pytest.mark.parametrize("name", ["label", "outcome"])
def test_a_named_index_names_the_items(command, ids, name):
    index = pd.Index(ids, name="Patient")
    predictions = pd.DataFrame({"a": [0.9, 0.2, 0.5], "b": [0.7, 0.4, 0.7]}, index)
    labels = pd.Series([1, 0, 1], index, name=name).iloc[[1, 2, 0]]
    files = {"p.csv": csv(predictions, index=True), "y.csv": csv(labels, index=True)}
    result = command(files, "--members", "a,b", "--role", "item=Patient", "--labels", "y.csv", "--json")
    losses = dict(zip(map(str, ids), -np.log([0.8, 0.7, 0.6]), strict=True))
    assert dict(zip(result["item"], result["log_loss"], strict=True)) == pytest.approx(losses)
    assert result["members"] == 2


MEANS = np.array([[1.0], [1.5], [2.5]])


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"p.csv": lines("member,item,mean,variance / a,x,1,4 / b,x,1.5,4 / c,x,2.5,4")}, []),
        ({"p.csv": lines("Member;Item;SD;Mean / a;x;2;1 / b;x;2;1,5 / c;x;2;2,5")}, []),
        ({"p.csv": lines("item,mean_1,mean_2,mean_3,var_3,var_2,var_1 / x,1,1.5,2.5,4,4,4")}, []),
        ({"p.csv": lines("m1,m2,m3 / 1,1.5,2.5")}, ["--variances", "4"]),
        ({"p.npz": saved(np.savez, means=MEANS, variances=[4, 4, 4])}, []),
        ({"p.npz": saved(np.savez, m=MEANS, v=4 + 0 * MEANS)}, ["--array", "m", "--variances", "v"]),
        ({"p.npy": saved(np.save, MEANS), "v.npy": saved(np.save, 4 + 0 * MEANS)}, ["--variances", "v.npy"]),
    ],
)
def test_means_with_variances(command, files, words):
    words = [*words, "--layout", "member item"] if "p.csv" not in files else words
    files = files | {"y.csv": b"y\n0.5\n"}
    result = command(files, *words, "--labels", "y.csv", "--measure", "variance", "--json")
    assert [*result["within"], *result["between"]] == pytest.approx([4, 7 / 18])
    assert result["log_loss"] == pytest.approx([-math.log(stats.norm(MEANS, 2).pdf(0.5).mean())])
    assert "nats" not in result["unit"]


@pytest.mark.parametrize("measure", MEASURES)
def test_every_measure_is_the_librarys(command, measure):
    result = command({"p.npy": NPY}, "--layout", LAYOUT, "--measure", measure, "--json")
    expected = decompose_ensemble(ARRAY, LAYOUT, measure=measure)
    assert_allclose(result[MEASURES[measure].keys[2]], expected.between)
    assert (result["unit"] == "nats") == MEASURES[measure].in_nats


@pytest.mark.parametrize(
    ("files", "words", "message"),
    [
        ({"p.npy": saved(np.save, np.log(ARRAY))}, ["--layout", LAYOUT], "(Use --logits.)"),
        (
            {"p.csv": UNSORTED, "y.csv": lines(",label / 10,1 / 3,0")},
            ["--labels", "y.csv"],
            "not those of the items",
        ),
        ({"p.csv": UNSORTED}, ["--ignore-label", "255"], "need labels"),
        ({"p.csv": UNSORTED}, ["--output", "p.csv"], "overwrite"),
        ({"p.npy": NPY, "v.npy": NPY}, ["--variances", "v.npy", "--output", "v.npy"], "overwrite"),
        ({"p.csv": lines("member,item,mean / a,x,0.5 / b,x,0.7")}, [], "Means need their variances"),
        ({"p.npy": NPY}, ["--header"], "for a CSV"),
        ({"p.csv": lines("member,item,mean,sd / a,x,1,-2")}, [], "Row 2, column 'sd' is negative"),
        ({"p.csv": lines("item,mean_1,mean_2,var_1 / x,1,2,3")}, [], "'mean_2' has no partner"),
        ({"p.csv": lines("item,m1,m2 / x,0.5,0.5 / y,0.5,1.5")}, [], "line 3 (member 'm2', item 'y')"),
    ],
)
def test_further_refusals(command, files, words, message):
    assert message in command(files, *words)
