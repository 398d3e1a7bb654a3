"""A pretrained encoder, as a model file records it: by name and digest, without its weights."""

import functools
import hashlib
import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.errors import MastheadError, require_extra
from masthead.features.encoder_files import EncoderFiles
from masthead.features.encoder_memory import Memory

if TYPE_CHECKING:
    from masthead.features.encoder_running import Running

ROWS_A_TASK = 256
FEWEST_TOKENS, MOST_TOKENS = 8, 8192
_CHARACTERS_A_TOKEN = 16
"""More than any language needs. The rest of a text is not even split."""
_MOST_ENCODERS = 4
_LIBRARIES = "torch", "safetensors", "tokenizers", "huggingface_hub"

_learnt = Memory(1 << 29)
"""Training meets its texts again: in its test, at a second level, and with each setting that it tries."""
_met = Memory(1 << 25)
"""Smaller, so that predicting needs no more memory for more rows."""
_loading = threading.Lock()


@dataclass(frozen=True)
class Encoder:
    files: EncoderFiles
    tokens: int
    """How many of a text's first tokens are read."""
    int8: bool

    def __post_init__(self) -> None:
        if not FEWEST_TOKENS <= self.tokens <= MOST_TOKENS:
            raise ValueError("its encoder has no valid length")

    @classmethod
    def named(cls, given: str, tokens: int, *, int8: bool) -> Self:
        require_extra("deep", "Recipe best", _LIBRARIES)
        return cls(EncoderFiles.named(given), tokens, int8)

    def training_vectors(self, texts: pl.Series, work: Work) -> NDArray[np.float16]:
        """A row for each text."""
        return self._vectors(texts, work, _learnt)

    def vectors(self, texts: pl.Series, width: int) -> NDArray[np.float16]:
        """A row for each text, of the width that a model expects."""
        self._check(width)
        return self._vectors(texts, Work(1), _met)

    def by_token(self, opening: str, width: int) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        """The span of each token, in characters, and the vectors whose mean is the text's."""
        self._check(width)
        return self._loaded().by_token(opening)

    def knows(self, texts: pl.Series) -> NDArray[np.bool_]:
        """Whether each text has a letter that the encoder has a token for."""
        return np.fromiter(map(self._loaded().knows, self.openings(texts)), np.bool_)

    def openings(self, texts: pl.Series) -> pl.Series:
        return texts.fill_null("").str.head(self.tokens * _CHARACTERS_A_TOKEN)

    def _vectors(self, texts: pl.Series, work: Work, memory: Memory) -> NDArray[np.float16]:
        running, openings = self._loaded(), self.openings(texts).to_list()
        own = repr(self)
        keys = [hashlib.blake2b((own + text).encode(), digest_size=16).digest() for text in openings]
        found = _met.recall(keys) | _learnt.recall(keys)
        new = {key: text for key, text in zip(keys, openings, strict=True) if key not in found}
        by_length = sorted(new, key=lambda key: len(new[key]))
        tasks = [by_length[at : at + ROWS_A_TASK] for at in range(0, len(new), ROWS_A_TASK)]

        def encode(task: list[bytes]) -> dict[bytes, bytes]:
            return dict(zip(task, map(bytes, running.vectors([new[key] for key in task])), strict=True))

        for encoded in work.map(encode, tasks, "Encoding" if tasks else ""):
            found |= encoded
            memory.keep(encoded)
        return np.frombuffer(b"".join(found[key] for key in keys), np.float16).reshape(-1, running.width)

    def _check(self, width: int) -> None:
        if width != self._loaded().width:
            raise MastheadError(f"The model is damaged: it does not fit its encoder, {self.files.name!r}.")

    def _loaded(self) -> "Running":
        with _loading:
            return _running(self)


def forget() -> None:
    """Free the memory of encoders and of the texts that they encoded."""
    _learnt.clear()
    _met.clear()
    _running.cache_clear()


@functools.lru_cache(maxsize=_MOST_ENCODERS)
def _running(encoder: Encoder) -> "Running":
    require_extra("deep", "Recipe best", _LIBRARIES)
    folder = encoder.files.folder()
    from masthead.features.encoder_running import Running

    return Running(folder, encoder.tokens, int8=encoder.int8)
