"""The folding and term kernels, against plain Python that uses only `unicodedata`."""

import itertools
import sys
import unicodedata
from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from masthead.archive.executor import Work
from masthead.text import alphabet as kinds
from masthead.text.folding import fingerprints
from masthead.text.terms import (
    EDGE,
    MARK,
    MOST_TERMS_A_BYTE,
    NUMBER,
    PAIR,
    PIECE,
    RUN,
    WORD,
    TermRules,
    count_terms,
    locate_terms,
)
from masthead.text.utf8 import Utf8

EVERYTHING = TermRules(10**9, 10**9)
SEED = 0x6D61737468656164
MIXED = "abAB éÉßčЖж Ａｂ１ﬁ 019 .,-!， \n\u00a0猫犬の😀 ขาว 한국"


def extend(state, *values):
    for value in values:
        mixed = (state ^ value) * 0x9E3779B97F4A7C15 % 2**64
        state = mixed ^ mixed >> 32
    return state


def script_of(character):
    name = unicodedata.name(character, "")
    if character.isspace():
        return kinds.SPACE
    if name.startswith(("CJK", "HIRAGANA")) or unicodedata.category(character) == "So":
        return kinds.IDEOGRAPH
    if name.startswith(("THAI", "HANGUL")):
        return kinds.UNSPACED if name.startswith("THAI") else kinds.SYLLABLE
    return kinds.DIGIT if character.isdigit() else kinds.LETTER if character.isalpha() else kinds.PUNCTUATION


def hashed(word):
    return extend(SEED, *(0 if each == " " else script_of(each) << 24 | ord(each) for each in word))


def plain_terms(text, rules):
    text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    tokens = []
    for spelt, run in itertools.groupby(text, lambda each: script_of(each) >= kinds.DIGIT):
        joined = "".join(run)
        tokens += [joined] if spelt else list(joined)
    found, words, previous = [], [], None
    for at, token in enumerate(tokens):
        script = max(map(script_of, token))
        if script == kinds.PUNCTUATION:
            found.append((hashed(token), MARK))
            previous = None
        if script <= kinds.PUNCTUATION:
            continue
        found.append((hashed(token), NUMBER if script == kinds.DIGIT else WORD))
        if script > kinds.DIGIT and len(words) < rules.pieced_words:
            padded = f" {token} "
            for size in (2, 3) if script_of(token[0]) == kinds.SYLLABLE else (3, 4, 5):
                found += [(hashed(padded[i : i + size]), PIECE) for i in range(len(padded) - size + 1)]
        if script == kinds.UNSPACED:
            run = "".join(
                itertools.takewhile(lambda t: script_of(t[0]) == kinds.UNSPACED, tokens[at : at + 4])
            )
            found += [(hashed(run[:size]), RUN if size == 2 else PIECE) for size in range(2, len(run) + 1)]
        elif previous:
            unspaced = kinds.IDEOGRAPH in (script, script_of(previous[0]))
            if unspaced or len(words) < rules.paired_words:
                found.append((extend(hashed(previous), 0, hashed(token)), RUN if unspaced else PAIR))
        words.append(previous := token)
    found += [(hashed(word), EDGE) for word in words[:1]]
    found += [(hashed(word) ^ 2**64 - 1, EDGE) for word in words[1:][-1:]]
    return Counter(extend(state, kind) & ~7 | kind for state, kind in found)


def kernel_terms(texts, rules=EVERYTHING):
    starts, terms, counts = count_terms(Utf8.of(pl.Series(texts, dtype=pl.String)), rules)
    return [
        dict(zip(terms[a:b].tolist(), counts[a:b].tolist(), strict=True))
        for a, b in itertools.pairwise(starts)
    ]


def prints(*texts):
    return fingerprints(pl.Series(texts, dtype=pl.String), Work(1)).tolist()


@given(st.lists(st.text(MIXED, max_size=30), min_size=1, max_size=5), st.integers(0, 9), st.integers(0, 9))
def test_the_kernel_counts_what_plain_python_counts(texts, paired, pieced):
    rules = TermRules(paired, pieced)
    assert kernel_terms(texts, rules) == [plain_terms(text, rules) for text in texts]


def test_hashes_never_change_since_model_files_hold_them():
    pinned = {
        "news": 0x01D3CD4D196CC6C8,
        "猫": 0xF341278958067CA0,
        "2024": 0x41CCDA4E95DF2C25,
        "!": 0x2579367B09697FA6,
    }
    assert {text: next(iter(kernel_terms([text], TermRules(0, 0))[0])) for text in pinned} == pinned
    assert prints("Budget passes") == [0x6E992180E4B8E90D]


def test_every_letter_reads_alike_composed_and_decomposed():
    letters = [
        each for each in map(chr, range(0x20000)) if unicodedata.category(each) in ("Lu", "Ll", "Lt", "Lo")
    ]
    composed = [
        unicodedata.normalize("NFC", each) for each in letters if not unicodedata.is_normalized("NFD", each)
    ]
    decomposed = [unicodedata.normalize("NFD", each) for each in composed]
    pairs = zip(composed, prints(*composed), prints(*decomposed), strict=True)
    assert [ascii(letter) for letter, one, other in pairs if one != other] == []


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("STRASSE Ｇ２０ ﬁnal", "straße g20 final"),
        ("İSTANBUL", "istanbul"),
        ("ΟΔΟΣ", "οδος"),
        ("it’s “news”", 'it\'s "news"'),
        ("soft\u00adhyphen", "softhyphen"),
        ("ﾆｭｰｽ ｶﾞｽ", "ニュース ガス"),
        ("Việt Nam 한국", unicodedata.normalize("NFD", "Việt Nam 한국")),
    ],
)
def test_case_width_and_typography_make_no_difference(one, other):
    assert kernel_terms([one]) == kernel_terms([other])


@pytest.mark.parametrize("pattern", ["{0}", "{0}{0}", "a{0}", "{0} {0}", "{0}a{0}1"])
def test_no_character_gives_more_terms_than_the_buffers_hold(pattern):
    codes = [*range(0x3400), *range(0xA490, 0xAD00), *range(0xF900, 0x12000), *range(0x1D400, 0x1FC00)]
    texts = pl.Series([pattern.format(chr(code)) for code in (*codes, 0x20000, 0xE0041, sys.maxunicode)])
    starts, _, counts = count_terms(Utf8.of(texts), EVERYTHING)
    emitted = np.diff(np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])[starts])
    assert (emitted <= MOST_TERMS_A_BYTE * texts.str.len_bytes().to_numpy()).all()


@given(st.lists(st.text(max_size=20) | st.none(), min_size=1, max_size=5))
def test_located_terms_are_the_counted_ones_and_lie_in_their_own_text(texts):
    buffer = Utf8.of(pl.Series(texts, dtype=pl.String))
    rows, terms, spans = locate_terms(buffer, EVERYTHING)
    assert [Counter(terms[rows == row].tolist()) for row in range(len(texts))] == kernel_terms(texts)
    assert (buffer.starts[rows] <= spans[:, 0]).all()
    assert (spans[:, 1] <= buffer.starts[rows + 1]).all()


def test_a_words_span_is_the_word_as_it_was_typed():
    text = "ŽELEZNICE, Ｇ２０ 猫!"
    _, terms, spans = locate_terms(Utf8.of(pl.Series([text])), EVERYTHING)
    assert [text.encode()[a:b].decode() for a, b in spans[terms % 8 == WORD]] == ["ŽELEZNICE", "Ｇ２０", "猫"]


def test_a_fingerprint_ignores_only_case_width_spacing_and_punctuation():
    same = prints("Budget passes", "  BUDGET,  passes!", "Ｂudget\npasses")
    assert len(set(same)) == 1
    assert len({same[0], *prints("Passes budget", "Budget passed", "Budget passes 2")}) == 4
    assert prints("", " ?! ", None) == [0, 0, 0]
