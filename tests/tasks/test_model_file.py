import io
import json
import zipfile

import numpy as np
import pytest

import masthead
from masthead import MastheadError


@pytest.fixture
def members(topic_model_file):
    with zipfile.ZipFile(topic_model_file) as file:
        return {name: file.read(name) for name in file.namelist()}


@pytest.fixture
def load_with(members, tmp_path):
    def load(changes):
        with zipfile.ZipFile(tmp_path / "changed.masthead", "w") as file:
            for name, content in (members | changes).items():
                if content is not None:
                    file.writestr(name, content)
        return masthead.load(tmp_path / "changed.masthead")

    return load


def npy(array):
    np.save(buffer := io.BytesIO(), array, allow_pickle=True)
    return buffer.getvalue()


def test_a_new_process_gives_the_same_answers_with_labels_in_the_same_order(
    topic_model, topic_model_file, python
):
    texts = ["Goal for the minister", "bank merger", "猫"]
    said = [word for text in texts for word in ("--say", text)]
    flags = ["--probabilities", "--explain", "--json"]
    rows = python("-m", "masthead", "predict", topic_model_file, *said, *flags).json["rows"]
    expected = topic_model.predict(texts, probabilities=True, explain=True)
    assert rows == expected.to_dicts()
    assert list(rows[0]) == expected.columns


def test_a_loaded_model_keeps_its_test(topic_model, load_with):
    assert load_with({}).evaluation.to_dict() == topic_model.evaluation.to_dict()


def test_the_file_is_json_and_plain_arrays_with_no_story_in_it(members, make_archive):
    assert json.loads(members["manifest.json"])["format"] >= 1
    for name in members.keys() - {"manifest.json"}:
        assert np.load(io.BytesIO(members[name]), allow_pickle=False).dtype.kind in "biuf"
    everything = b"".join(members.values()).lower()
    openings = [" ".join(title.lower().split()[:3]) for title in make_archive()["title"]]
    assert [each for each in openings if each.encode() in everything] == []


def test_a_pickle_in_an_arrays_place_is_never_run(members, load_with, tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").mkdir, ()

    for name in members:
        with pytest.raises(MastheadError, match="damaged"):
            load_with({name: npy(np.array([Trap()]))})
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    "change",
    [lambda a: a[:-1], lambda a: a[:0], lambda a: a[None], lambda a: a.astype(np.float16), lambda a: None],
    ids=["shorter", "empty", "deeper", "retyped", "absent"],
)
def test_an_array_that_does_not_fit_the_others_is_refused(members, load_with, change):
    names = [name for name in members if name.startswith("predictor/")]
    assert names
    for name in names:
        with np.errstate(over="ignore"):
            array = change(np.load(io.BytesIO(members[name])))
        with pytest.raises(MastheadError, match="damaged"):
            load_with({name: None if array is None else npy(array)})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": ', '"format": 99', "Upgrade"),
        ('"classes": 3', '"classes": 4', "damaged"),
        ('"business",', "", "damaged"),
        ('"part": "Topic"', '"part": "os.system"', "part|damaged"),
    ],
)
def test_a_newer_or_altered_manifest_is_refused(members, load_with, old, new, message):
    manifest = members["manifest.json"].decode()
    assert old in manifest
    with pytest.raises(MastheadError, match=message):
        load_with({"manifest.json": manifest.replace(old, new, 1)})


@pytest.mark.parametrize(
    "damage",
    [
        lambda b: b"",
        lambda b: b[: len(b) // 2],
        lambda b: b[:5000] + bytes([b[5000] ^ 1]) + b[5001:],
        lambda b: b"a,b\n",
    ],
    ids=["empty", "cut short", "one bit", "a table"],
)
def test_a_damaged_file_is_refused_by_name(topic_model_file, tmp_path, damage):
    (tmp_path / "bad.masthead").write_bytes(damage(topic_model_file.read_bytes()))
    with pytest.raises(MastheadError, match=r"bad\.masthead .* damaged"):
        masthead.load(tmp_path / "bad.masthead")
