"""Texts to lists of words, prepared as the published recipes prepare them."""

import functools
import unicodedata
from dataclasses import dataclass
from typing import Self

import polars as pl

from masthead.archive.executor import Work
from masthead.text.language import (
    LEMMATISERS,
    NO_LEMMAS,
    UNKNOWN,
    best_lemmatiser,
    choose_language,
    load_lemmatiser,
    stop_words,
)
from masthead.text.segmenting import (
    CLUSTERED,
    HAN,
    HIRAGANA,
    KATAKANA,
    UNSPACED,
    cut_chinese,
    cut_clusters,
    cut_kanji,
)
from masthead.text.utf8 import text_chunks

ABBREVIATION = "ABBREVIATION"
NUMBER = "NUMBER"

_LETTER = rf"[[\p{{L}}\p{{N}}]--[{UNSPACED}]]"
_SPACED_WORD = rf"(?:\d+(?:[.,]\d+)+|{_LETTER})[{_LETTER}\p{{Inherited}}[\p{{M}}--{CLUSTERED}]]*"
_ENTRY = "\ue000"
"""With a number, stands for a dictionary entry while a text is cut. A private character, so in no word."""
_TOKEN = rf"{_SPACED_WORD}|{HAN}+|{HIRAGANA}+|[{KATAKANA}]+|{CLUSTERED}+|{_ENTRY}\d+"
_INVISIBLE = rf"[[\p{{Cf}}\p{{Variation_Selector}}\x{{0640}}{_ENTRY}]--\x{{200B}}]"
_LONGEST_LEMMATISED = 50
_WORDS_REMEMBERED = 1 << 19


@dataclass(frozen=True)
class Splitter:
    """How texts become words. A model keeps it, to split later texts alike.

    Width and case are always folded, and punctuation is always dropped.
    """

    language: str = UNKNOWN
    dictionary: tuple[str, ...] = ()
    """Words and phrases that stay whole, and that no later step changes or drops."""
    drop_stop_words: bool = False
    lemmatiser: str = NO_LEMMAS
    marks: bool = False
    """Whether a word in capitals becomes `ABBREVIATION`, and a number `NUMBER`."""
    drop_digits: bool = False

    def __post_init__(self) -> None:
        if self.lemmatiser not in LEMMATISERS:
            raise ValueError(f"there is no lemmatiser {self.lemmatiser!r}")

    @classmethod
    def of(
        cls,
        texts: pl.Series,
        language: str | None = None,
        dictionary: tuple[str, ...] = (),
        *,
        drop_stop_words: bool = False,
        lemmas: bool = False,
        marks: bool = False,
        drop_digits: bool = False,
    ) -> Self:
        """The splitter for an archive. Without `language`, it is detected where it makes a difference."""
        if language or drop_stop_words or lemmas or texts.str.contains(f"[{HIRAGANA}]").any():
            language = choose_language(texts, language)
        language = language or UNKNOWN
        lemmatiser = best_lemmatiser(language) if lemmas else NO_LEMMAS
        return cls(language, dictionary, drop_stop_words, lemmatiser, marks, drop_digits)

    def split(self, texts: pl.Series, work: Work | None = None) -> pl.Series:
        """A list of words for each text; an empty one for a null. Without `work`, on the caller's thread."""
        texts = texts.cast(pl.String)
        if texts.is_empty():
            return pl.Series(texts.name, dtype=pl.List(pl.String))
        chunks = [texts[rows] for rows in text_chunks(texts)]
        lists = (work or Work(threads=1)).map(_steps(self).split, chunks, "Splitting words")
        return pl.concat(list(lists)).alias(texts.name)


class _Steps:
    """A splitter's loaded tools, and the words that it has already prepared."""

    def __init__(self, splitter: Splitter) -> None:
        self._splitter = splitter
        self._lemma = load_lemmatiser(splitter.lemmatiser, splitter.language)
        listed = stop_words(splitter.language) if splitter.drop_stop_words else ()
        self._stop_words = {_lower(unicodedata.normalize("NFKC", word)) for word in listed}
        self._prepared = functools.lru_cache(_WORDS_REMEMBERED)(self._prepare)

        entries = _normalised(pl.Series(splitter.dictionary, dtype=pl.String))
        entries = entries.str.replace_all(r"\s+", " ").str.strip_chars().unique(maintain_order=True)
        self._entries = set(map(_lower, entries))
        # jieba weighs a Chinese entry against its neighbours. Any other that would be cut is set aside first.
        chinese = entries.str.contains(f"^{HAN}+$") & (splitter.language != "ja")
        self._chinese = tuple(entries.filter(chinese))
        self._set_aside = entries.filter(~chinese & ~entries.str.contains(f"^(?:{_SPACED_WORD})?$")).to_list()
        spellings = {
            spelling: f" {_ENTRY}{place} "
            for place, entry in enumerate(self._set_aside)
            for spelling in (entry, entry.lower(), entry.title(), entry.capitalize(), entry.upper())
        }
        longest_first = sorted(spellings, key=len, reverse=True)
        self._patterns = _fenced(pl.Series(longest_first, dtype=pl.String)).to_list()
        self._stand_ins = [spellings[spelling] for spelling in longest_first]

    def split(self, texts: pl.Series) -> pl.Series:
        texts = _normalised(texts)
        if self._set_aside:
            texts = _fenced(texts.str.replace_all(r"\s+", " ")).str.replace_many(
                self._patterns, self._stand_ins, ascii_case_insensitive=True, leftmost=True
            )
        tokens = texts.str.extract_all(_TOKEN).to_frame("word").with_row_index("row").explode("word")
        tokens = tokens.drop_nulls()
        if texts.str.contains(f"[{HAN}{CLUSTERED}]").any():
            tokens = tokens.with_columns(word=self._cut(tokens["word"]).str.split(" ")).explode("word")
        distinct = tokens["word"].unique()
        prepared = pl.Series(list(map(self._prepared, distinct.to_list())), dtype=pl.String)
        words = tokens.with_columns(pl.col("word").replace_strict(distinct, prepared, return_dtype=pl.String))
        lists = words.drop_nulls().group_by("row").agg("word")
        every_row = pl.select(row=pl.int_range(len(texts), dtype=pl.get_index_type()))
        return every_row.join(lists, on="row", how="left", maintain_order="left")["word"].fill_null([])

    def _cut(self, tokens: pl.Series) -> pl.Series:
        """The tokens, with spaces between the words of each unspaced run."""
        japanese = self._splitter.language == "ja"
        cut_han = cut_kanji if japanese else functools.partial(cut_chinese, dictionary=self._chinese)
        for script, cut in ((HAN, cut_han), (CLUSTERED, cut_clusters)):
            if len(places := tokens.str.contains(f"^{script}").arg_true()):
                tokens = tokens.scatter(places, cut(tokens.gather(places)))
        return tokens

    def _prepare(self, token: str) -> str | None:
        if token[0] == _ENTRY:
            return _lower(self._set_aside[int(token[1:])])
        word = _lower(token)
        if word in self._entries:
            return word
        if word[0].isdigit() and word.replace(",", "").replace(".", "").isdigit():
            return NUMBER if self._splitter.marks else None if self._splitter.drop_digits else word
        if self._splitter.marks and token.isupper() and len(token) > 1:
            return ABBREVIATION
        if self._splitter.drop_digits and not word.isalpha():
            word = "".join(each for each in word if not each.isdigit() and each not in ".,")
        if not word or word in self._stop_words:
            return None
        return _lower(self._lemma(word)) or word if len(word) <= _LONGEST_LEMMATISED else word


_steps = functools.lru_cache(maxsize=4)(_Steps)


def _normalised(texts: pl.Series) -> pl.Series:
    return texts.str.replace_all(_INVISIBLE, "").str.normalize("NFKC")


def _lower(word: str) -> str:
    """Not `casefold`: stop words and lemmas are listed with their `ß` and `ς`."""
    return word.replace("İ", "i").lower()


def _fenced(texts: pl.Series) -> pl.Series:
    """Each spaced word between spaces of its own, so that an entry can match only whole words."""
    return texts.str.replace_all(_SPACED_WORD, " $0 ")
