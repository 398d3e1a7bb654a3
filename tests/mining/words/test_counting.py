import math
from collections import Counter, defaultdict

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from masthead.archive.executor import Work
from masthead.mining.words.accounts import excess_texts
from masthead.mining.words.cohesion import with_cohesion
from masthead.mining.words.corpus import Corpus
from masthead.mining.words.counting import Scope, count_strings

LONGEST = 4
TEXTS = st.lists(st.text("甲乙丙丁，", max_size=40), min_size=2, max_size=12).filter(
    lambda texts: "".join(texts).strip("，")
)


def uses_of(texts):
    """Every string between punctuation, with the row and the offset of each use."""
    uses = defaultdict(list)
    for row, text in enumerate(texts):
        for start in range(len(text)):
            for stop in range(start + 1, min(start + LONGEST, len(text)) + 1):
                if "，" not in text[start:stop]:
                    uses[text[start:stop]].append((row, start))
    return uses


def neighbours(sides):
    """The top count and the entropy, from what follows each use or, reversed, what comes before it."""
    top = max(Counter(side[0] for side in sides if side[:1] not in ("", "，")).values(), default=0)
    keys = Counter(
        (side[0] == "，", side.lstrip("，")[0]) if side.strip("，") else end for end, side in enumerate(sides)
    )
    return top, -sum(count / len(sides) * math.log(count / len(sides)) for count in keys.values())


def counted(texts, least=1):
    corpus = Corpus.of(pl.Series(texts), Work(threads=1))
    scope = Scope(LONGEST, least, np.array([0, len(texts) // 2, len(texts)]))
    one_unit_each = [slice(unit, unit + 1) for unit in range(len(corpus.widths))]
    strings = pl.concat(count_strings(corpus, scope, partition) for partition in one_unit_each)
    spelt = corpus.spell(corpus.places[strings["first"].to_numpy()], strings["length"].to_numpy())
    return corpus, scope, strings.with_columns(string=pl.Series(spelt, dtype=pl.String))


@given(TEXTS, st.integers(1, 3))
def test_counts_and_neighbours_agree_with_a_counter(texts, least):
    expected = {}
    for string, uses in uses_of(texts).items():
        left = neighbours([texts[row][:start][::-1] for row, start in uses])
        right = neighbours([texts[row][start + len(string) :] for row, start in uses])
        periods = Counter(row >= len(texts) // 2 for row in {row for row, _ in uses})
        if len(uses) >= least and (left[0] < len(uses) or len(string) == 1):
            expected[string] = pytest.approx(
                [len(uses), periods[False], periods[True], *left, *right], abs=1e-5
            )
    strings = counted(texts, least)[2]
    sides = ["left_top", "left_entropy", "right_top", "right_entropy"]
    found = {
        row["string"]: [row["uses"], *row["texts"], *(row[name] for name in sides)]
        for row in strings.to_dicts()
    }
    assert len(found) == len(strings)
    assert found == expected


@given(TEXTS)
def test_a_strings_places_lie_side_by_side(texts):
    corpus, _, strings = counted(texts)
    uses = uses_of(texts)
    for string, first, count in strings.select("string", "first", "uses").iter_rows():
        assert sorted(corpus.rows(corpus.places[first : first + count])) == [row for row, _ in uses[string]]


@given(TEXTS)
def test_cohesion_is_that_of_the_weakest_cut(texts):
    corpus, _, strings = counted(texts)
    counts = Counter({string: len(uses) for string, uses in uses_of(texts).items()})
    characters = len("".join(texts).replace("，", ""))
    measured = with_cohesion(strings.filter(pl.col("length") > 1), strings, corpus)
    for string, pmi, loyalty in measured.select("string", "pmi", "loyalty").iter_rows():
        parts = [(counts[string[:cut]], counts[string[cut:]]) for cut in range(1, len(string))]
        assert pmi == pytest.approx(
            min(math.log(counts[string] * characters / a / b) for a, b in parts), abs=1e-9
        )
        assert loyalty == pytest.approx(min(counts[string] / min(pair) for pair in parts))


@given(TEXTS, st.lists(st.integers(0, 3), min_size=12, max_size=12))
def test_the_excess_is_the_loudest_accounts_lead_over_all_others(texts, accounts):
    corpus, scope, strings = counted(texts)
    excess = excess_texts(strings, corpus, np.array(accounts[: len(texts)], np.int32), scope.period_starts)
    for string, found in zip(strings["string"], excess, strict=True):
        for period in (0, 1):
            rows = range(*scope.period_starts[period : period + 2])
            writers = Counter(accounts[row] for row in rows if string in texts[row])
            loudest = max((count for account, count in writers.items() if account), default=0)
            assert found[period] == max(loudest - (writers.total() - loudest), 0)
