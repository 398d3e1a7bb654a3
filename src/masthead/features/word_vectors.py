"""word2vec vectors, trained by gensim or read from a file in one of word2vec's own two formats."""

import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.errors import MastheadError

MOST_WORDS = 200_000
"""Files list the commonest words first, and a model keeps a vector for each."""

_FEWEST_USES = 2
_TEXTS_AT_ONCE = 2000


@dataclass(frozen=True)
class WordVectors:
    words: pl.Series
    """Distinct, and folded as `Splitter` folds them."""
    values: NDArray[np.float32]

    @classmethod
    def train(cls, words: pl.Series, dimensions: int, passes: int, work: Work) -> Self:
        """Skip-gram vectors from lists of words. On one thread, since gensim's threads race each other."""
        from gensim.models import Word2Vec

        model = Word2Vec(
            vector_size=dimensions,
            sg=1,
            alpha=0.05,
            min_count=_FEWEST_USES,
            max_final_vocab=MOST_WORDS,
            workers=1,
            seed=work.seed,
        )
        texts = _Texts(words, passes + 1, work)
        model.build_vocab(texts)
        if len(model.wv) and passes:
            model.train(texts, total_examples=len(words), epochs=passes)
        work.report("", 0, 0)
        return cls(pl.Series(model.wv.index_to_key, dtype=pl.String), model.wv.vectors)

    @classmethod
    def read(cls, name: str) -> Self:
        """Binary if the name has `.bin`, else text, with or without the line that gives its size."""
        # gensim would fetch a name that looks like an address.
        path = Path(name).expanduser().absolute()
        if not path.is_file():
            raise MastheadError(f"There is no file {name} for --set vectors.")
        try:
            listed, values = (_read_binary if ".bin" in map(str.lower, path.suffixes) else _read_text)(path)
            if not values.size or not np.isfinite(values).all():
                raise ValueError("it must have a finite number in each dimension")
        except (OSError, ValueError, EOFError, MemoryError, zlib.error) as error:
            raise MastheadError(
                f"{name} is not in word2vec's text format, or its binary one with a name that ends in .bin. "
                "A model that gensim saved is a pickle, and is never opened: "
                "write it with model.wv.save_word2vec_format."
            ) from error
        words = pl.Series(listed, dtype=pl.String).str.normalize("NFKC").str.to_lowercase()
        kept = words.is_first_distinct() & (words.fill_null("") != "")
        return cls(words.filter(kept), values[kept.to_numpy()])

    def standardised(self) -> NDArray[np.float32]:
        """Centred and of unit length, so that vectors from any source suit the same network."""
        centred = self.values - self.values.sum(axis=0) / np.float32(max(len(self.values), 1))
        lengths = np.linalg.norm(centred, axis=1, keepdims=True)
        return np.asarray(centred / lengths.clip(min=1e-9), np.float32)


def _read_binary(path: Path) -> tuple[list[str], NDArray[np.float32]]:
    from gensim.models import KeyedVectors

    # word2vec cuts long words in the middle of a character.
    read = KeyedVectors.load_word2vec_format(
        str(path), binary=True, unicode_errors="ignore", limit=MOST_WORDS
    )
    return read.index_to_key, read.vectors


def _read_text(path: Path) -> tuple[list[str], NDArray[np.float32]]:
    """Not by gensim, which refuses blank lines, and leaves a file open that has no header."""
    from gensim import utils

    with utils.open(path, "rb") as file:
        lines = filter(None, (line.removeprefix(BOM_UTF8).rstrip() for line in file))
        first = next(lines, b"").split()
        has_header = len(first) == 2 and all(map(bytes.isdigit, first))
        promised, dimensions = map(int, first) if has_header else (0, len(first) - 1)
        words, values = [], []
        for line in islice(lines if has_header else chain([b" ".join(first)], lines), MOST_WORDS):
            word, *numbers = line.rsplit(maxsplit=dimensions)
            words.append(word.decode(errors="ignore"))
            values.append(np.array(numbers, np.float32))
    if len(words) < min(promised, MOST_WORDS):
        raise EOFError("it has fewer words than its header says")
    return words, np.stack(values)


class _Texts:
    """What gensim reads on each pass. It does so on a thread of its own, and would hang on an error there,
    so a cancel only cuts the passes short."""

    def __init__(self, words: pl.Series, passes: int, work: Work) -> None:
        self._words, self._work = words, work
        self._done, self._total = 0, passes * len(words)

    def __iter__(self) -> Iterator[list[str]]:
        for first in range(0, len(self._words), _TEXTS_AT_ONCE):
            texts = self._words.slice(first, _TEXTS_AT_ONCE).to_list()
            self._done += len(texts)
            try:
                self._work.report("Learning word vectors", self._done, self._total)
            except Exception:
                return
            yield from texts
