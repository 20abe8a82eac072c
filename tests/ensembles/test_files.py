import io
import json
import math
import tracemalloc
import zipfile

import numpy as np
import pandas as pd
import pytest
from ensembles import naive
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from oracle.cli import main
from oracle.io.predictions.files import File, load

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
        assert status == 0 or (out == "" and err.count("\n") == 1)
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
        ({"p.npz": saved(np.savez, a=ARRAY, b=ARRAY)}, [], "name one (--array). Its arrays are 'a', 'b'"),
        ({"p.npz": zipped(header_only((10**6, 10**6)))}, [], "over the limit"),
        ({"p.npz": zipped(saved(np.save, ARRAY), zipfile.ZIP_BZIP2)}, [], "compressed by a method"),
        ({"p.pt": b"x"}, [], "numpy.save"),
        ({"p.csv": b"a,b\n1,2\n"}, [], "columns are 'a', 'b'"),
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
        ({"p.csv": csv(long()), "y.csv": csv(VOTES)}, ["--labels", "y.csv"], "Row 2, column 'label': 'cat'"),
        ({"p.csv": csv(NAMED), "y.csv": csv(VOTES[1:])}, ["--labels", "y.csv"], "no row for item '0'"),
        ({"p.csv": csv(long()), "y.csv": b"0\n1\n"}, ["--labels", "y.csv"], "2 labels for 12 items"),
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
        found = load(File("p.npz", bytes(content), 10**6), LAYOUT, None).predictions.array
    except ValueError as error:
        assert "'p.npz'" in str(error)
    else:
        assert_allclose(found, ARRAY[:2, :1], 0)
