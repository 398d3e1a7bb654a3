import gzip
import pickle
import struct
from concurrent.futures import CancelledError

import numpy as np
import polars as pl
import pytest

from masthead.archive.executor import Work
from masthead.errors import MastheadError
from masthead.features.word_vectors import WordVectors

pytest.importorskip("gensim", reason="needs the extra 'deep'")

LINES = "Goal 1 2\n足球 3 -4\nＧＯＡＬ 5 6\n足球 7 8\n"
BINARY = b"2 2\nGoal " + struct.pack("<2f", 1, 2) + "\n足球 ".encode() + struct.pack("<2f", 3, -4)
FILES = {
    "word2vec.txt": f"4 2\n{LINES}".encode(),
    "glove.txt": f"{LINES}\n".encode(),
    "fasttext.vec.gz": gzip.compress(f"4 2\n{LINES}".replace("\n", " \n").encode()),
    "notepad.txt": f"4 2\n{LINES}".replace("\n", "\r\n").encode("utf-8-sig"),
    "word2vec.bin": BINARY,
    "word2vec.bin.gz": gzip.compress(BINARY),
}
BAD_FILES = {
    "empty.txt": b"",
    "short.txt": b"3 2\ngoal 1 2\n",
    "ragged.txt": b"goal 1 2\nbank 1\n",
    "nan.txt": b"goal 1 nan\n",
    "words.txt": b"goal\nbank\n",
    "binary.txt": BINARY,
    "cut.bin": BINARY[:-3],
    "cut.bin.gz": gzip.compress(BINARY)[:-12],
    "gensim.model": pickle.dumps({"goal": [1, 2]}),
}


@pytest.mark.parametrize("name", FILES)
def test_every_form_of_file_gives_the_first_vector_of_each_folded_word(name, tmp_path):
    (tmp_path / name).write_bytes(FILES[name])
    vectors = WordVectors.read(str(tmp_path / name))
    assert (vectors.words.to_list(), vectors.values.tolist()) == (["goal", "足球"], [[1, 2], [3, -4]])


@pytest.mark.parametrize("name", BAD_FILES)
def test_other_files_are_refused_by_name(name, tmp_path):
    (tmp_path / name).write_bytes(BAD_FILES[name])
    with pytest.raises(MastheadError, match=f"{name} is not in word2vec's"):
        WordVectors.read(str(tmp_path / name))


def test_a_missing_file_names_the_setting(tmp_path):
    with pytest.raises(MastheadError, match="--set vectors"):
        WordVectors.read(str(tmp_path / "absent.txt"))


def test_words_that_keep_company_get_close_vectors():
    random = np.random.default_rng(0)
    texts = pl.Series([[f"{side}{n}" for n in random.integers(40, size=8)] for side in "ab" * 500])
    vectors = WordVectors.train(texts, 8, 5, Work())
    side, likeness = vectors.words.str.head(1).to_numpy(), vectors.standardised() @ vectors.standardised().T
    same = side[:, np.newaxis] == side
    assert likeness[same].min() > likeness[~same].max()


def test_training_can_be_cancelled_while_gensim_reads():
    asked = iter([False, False])
    with pytest.raises(CancelledError):
        WordVectors.train(pl.Series([["a", "b"]] * 9), 4, 5, Work(cancelled=lambda: next(asked, True)))
