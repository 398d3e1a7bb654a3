import math
from collections import Counter, defaultdict
from itertools import pairwise
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from masthead.archive.executor import Work
from masthead.archive.spill import Spill
from masthead.features.vocabulary import FIRST_KNOWN
from masthead.mining.words import partitions
from masthead.mining.words.accounts import excess_texts
from masthead.mining.words.cohesion import Enquiry, answer, with_cohesion
from masthead.mining.words.corpus import Corpus
from masthead.mining.words.counting import count_strings, units_of
from masthead.mining.words.matching import find_uses
from masthead.mining.words.overlaps import standing_out
from masthead.mining.words.timeline import Ranked
from masthead.mining.words.units import JOINT_BITS

LONGEST = 4
FEWER = settings(max_examples=20)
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


def counted(texts, least=1, accounts=None, most_uses=1000):
    """The corpus, in two parts and two periods, and each partition's strings, in several waves."""
    spill, rows = (
        Spill(),
        pl.DataFrame({"text": texts, "account": accounts or [0] * len(texts)}).with_row_index("rank"),
    )
    parts = [
        Ranked(spill.hold(rows[a:b].select("text")), spill.hold(rows[a:b].drop("text")), 2000)
        for a, b in pairwise([0, 1, len(texts)])
    ]
    corpus = Corpus.of(parts, np.array([0, len(texts) // 2, len(texts)]), Work(threads=1), spill)
    letters = dict(enumerate(dict.fromkeys("".join(texts).replace("，", "")), start=FIRST_KNOWN))

    def count(partition, records):
        strings = count_strings(records, corpus.widths, partition.scope(LONGEST, least, 2))
        units = units_of(strings, records)
        spelt = ["".join(letters[unit >> JOINT_BITS] for unit in own) for own in units.to_list()]
        excess = excess_texts(strings, records.cells, records.places)
        return strings.with_columns(units, string=pl.Series(spelt, dtype=pl.String), excess=excess)

    with patch.multiple(partitions, _FEWEST_PLACES=20, _WAVE_PLACES=30, MOST_USES=most_uses):
        plan = partitions.plan_partitions(corpus)
        return corpus, list(partitions.map_partitions(count, plan, corpus, LONGEST))


@settings(max_examples=40)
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
    strings = pl.concat(counted(texts, least)[1])
    sides = ["left_top", "left_entropy", "right_top", "right_entropy"]
    found = {
        row["string"]: [row["uses"], *row["texts"], *(row[name] for name in sides)]
        for row in strings.to_dicts()
    }
    assert len(found) == len(strings)
    assert found == expected


@FEWER
@given(TEXTS)
def test_splitting_a_common_unit_changes_no_longer_string(texts):
    whole, split = (
        pl.concat(counted(texts, most_uses=most)[1]).filter(pl.col("length") > 1).drop("first").sort("hash")
        for most in (1000, 10)
    )
    assert split.equals(whole)


@FEWER
@given(TEXTS)
def test_every_use_of_a_string_is_found_again(texts):
    corpus, frames = counted(texts)
    strings, uses = pl.concat(frames), uses_of(texts)
    found = defaultdict(list)
    for first_row, held in enumerate(find_uses(strings, corpus)):
        for number, text in held.load().select("string", "text").rows():
            found[strings["string"][number]].append(first_row + text)
    assert found == {string: [row for row, _ in uses[string]] for string in strings["string"]}


@FEWER
@given(TEXTS, st.integers(0, 9))
def test_a_string_stands_out_unless_most_uses_overlap_better_ones_of_its_trend(texts, seed):
    corpus, frames = counted(texts)
    strings = pl.concat(frames).sample(fraction=1, shuffle=True, seed=seed).head(12)
    strings = strings.with_columns(rise=pl.int_range(pl.len()) % 3 > 0)
    uses, taken, expected = uses_of(texts), set(), []
    for string, rise in strings.select("string", "rise").rows():
        covers = [{(rise, row, start + step) for step in range(len(string))} for row, start in uses[string]]
        expected.append(2 * sum(bool(cover & taken) for cover in covers) <= len(covers))
        taken.update(*covers * expected[-1])
    assert standing_out(strings, find_uses(strings, corpus), corpus).tolist() == expected


@FEWER
@given(TEXTS)
def test_cohesion_is_that_of_the_weakest_cut(texts):
    corpus, frames = counted(texts)
    counts = Counter({string: len(uses) for string, uses in uses_of(texts).items()})
    characters = len("".join(texts).replace("，", ""))
    asking = [frame.filter(pl.col("length") > 1) for frame in frames]
    enquiries = [Enquiry.of(*pair, 3, corpus.spill) for pair in zip(asking, frames, strict=True)]
    answers = answer(enquiries, corpus.work, corpus.spill)
    measured = pl.concat(with_cohesion(*pair, characters) for pair in zip(asking, answers, strict=True))
    for string, pmi, loyalty in measured.select("string", "pmi", "loyalty").iter_rows():
        parts = [(counts[string[:cut]], counts[string[cut:]]) for cut in range(1, len(string))]
        assert pmi == pytest.approx(
            min(math.log(counts[string] * characters / a / b) for a, b in parts), abs=1e-9
        )
        assert loyalty == pytest.approx(min(counts[string] / min(pair) for pair in parts))


@FEWER
@given(TEXTS, st.lists(st.integers(0, 3), min_size=12, max_size=12))
def test_the_excess_is_the_loudest_accounts_lead_over_all_others(texts, accounts):
    strings = pl.concat(counted(texts, accounts=accounts[: len(texts)])[1])
    for string, found in strings.select("string", "excess").rows():
        for period, rows in enumerate([range(len(texts) // 2), range(len(texts) // 2, len(texts))]):
            writers = Counter(accounts[row] for row in rows if string in texts[row])
            loudest = max((count for account, count in writers.items() if account), default=0)
            assert found[period] == max(loudest - (writers.total() - loudest), 0)
