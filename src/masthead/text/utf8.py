"""A column of texts as one buffer, which is what kernels read."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.chunks import chunk_rows
from masthead.archive.executor import Result, Work

# A chunk's terms should stay in a core's own cache from one kernel to the next.
_CHUNK_BYTES = 1 << 19
_CHUNK_ROWS = 1 << 14


@dataclass(frozen=True)
class Utf8:
    """Text `i` is `data[starts[i]:starts[i + 1]]`, in valid UTF-8. A null is an empty text."""

    data: NDArray[np.uint8]
    starts: NDArray[np.int64]

    @classmethod
    def of(cls, texts: pl.Series) -> Self:
        filled = texts.fill_null("") if texts.has_nulls() else texts
        array = filled.rechunk().to_arrow(compat_level=pl.CompatLevel.oldest())  # 64-bit offsets, not views
        _, offsets, data = array.buffers()
        starts = np.frombuffer(offsets, np.int64, len(array) + 1, 8 * array.offset).copy()
        # Always read-only, or numba would compile each kernel for both kinds of array.
        return cls(np.frombuffer(memoryview(data or b"").toreadonly(), np.uint8), starts)

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def size(self) -> int:
        return int(self.starts[-1] - self.starts[0])

    @property
    def longest(self) -> int:
        return int(np.diff(self.starts).max(initial=0))


def text_chunks(texts: pl.Series) -> list[slice]:
    """Runs of rows that each make a `Utf8` of a size that suits one task."""
    if len(texts) <= 1:  # measuring one story would take a tenth of the time of predicting it
        return [slice(0, len(texts))]
    costs = np.maximum(texts.str.len_bytes().fill_null(0).to_numpy(), _CHUNK_BYTES // _CHUNK_ROWS)
    return chunk_rows(np.concatenate([[0], np.cumsum(costs, dtype=np.int64)]), _CHUNK_BYTES)


def map_texts(
    task: Callable[[Utf8], Result], texts: pl.Series, work: Work, doing: str = ""
) -> Iterator[Result]:
    """The task's result for each chunk of the texts, in order."""
    return work.map(partial(_on_buffer, task), [texts[rows] for rows in text_chunks(texts)], doing)


def _on_buffer(task: Callable[[Utf8], Result], chunk: pl.Series) -> Result:
    return task(Utf8.of(chunk))
