import random
from collections import Counter
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from masthead.archive.executor import Work
from masthead.archive.spill import Spill
from masthead.mining.copies.candidates import Sketched, find_options, first_equal
from masthead.mining.copies.grouping import LARGEST_FAMILY, flattened, group_rows, link
from masthead.mining.copies.minhash import MULTIPLIERS, MinHash
from masthead.mining.copies.simhash import SimHash, band_masks
from masthead.text.folding import fingerprints
from masthead.text.shingles import tokenise
from masthead.text.utf8 import Utf8


@given(st.lists(st.integers(0, 9).map(lambda value: value << 40), max_size=40))
def test_each_row_finds_the_first_with_its_hash(hashes):
    expected = [hashes.index(value) if value else row for row, value in enumerate(hashes)]
    assert first_equal(np.array(hashes, np.uint64)).tolist() == expected


@given(st.lists(st.tuples(st.integers(0, 19), st.integers(0, 19)), max_size=25))
def test_linked_sets_are_what_repeated_spreading_gives(links):
    expected = list(range(20))
    for _ in range(20):
        for one, other in links:
            expected[one] = expected[other] = min(expected[one], expected[other])
    parents = np.arange(20)
    link(parents, *np.array(links, np.int32).reshape(-1, 2).T.copy())
    assert flattened(parents).tolist() == expected


@given(
    st.lists(st.sampled_from([0, 1, 7, 2**31, 2**32 - 1, 123_456_789]), max_size=30),
    st.randoms(use_true_random=False),
    st.sampled_from([None, 5000]),
)
def test_a_row_is_offered_the_earliest_that_shares_its_key(keys, chance, memory):
    ranks, cut, spill = chance.sample(range(len(keys)), len(keys)), len(keys) // 3, Spill()
    parts = [
        Sketched(spill.hold(np.zeros((len(own), 64), np.uint8)), spill.hold(np.array(own, np.uint32)))
        for own in (keys[:cut], keys[cut:])
    ]
    method = SimpleNamespace(bands=1, fewest_agreeing=64)
    options = find_options(parts, np.array(ranks, np.int32), method, Work(memory=memory), spill)
    ranked = [key for _, key in sorted(zip(ranks, keys, strict=True))]
    firsts = [first if (first := ranked.index(key)) < rank else -1 for rank, key in enumerate(ranked)]
    assert options.tolist() == [[first, -1, -1, -1] for first in firsts]


@pytest.mark.parametrize("reach", [1, 5, 3000])
def test_in_a_giant_family_batches_are_bounded_and_each_row_meets_its_likeliest_option(reach):
    chance, rows, size = random.Random(reach), 3000, 50_000
    options = np.full((rows, 4), -1, np.int32)
    for row in range(1, rows):
        options[row, :2] = [chance.randrange(max(row - reach, 0), row) for _ in range(2)]
    groups = group_rows(options, np.full(rows, size, np.uint32))
    present = {*enumerate(groups.batches.tolist()), *zip(groups.guests, groups.hosts, strict=True)}
    assert all((options[row, 0], groups.batches[row]) in present for row in range(1, rows))
    assert np.bincount(groups.batches).max() * size <= LARGEST_FAMILY + size


def test_minhash_places_are_the_least_hashes():
    texts = pl.Series(["one two three four five", "猫在屋顶上睡觉", "x"])
    tokens = tokenise(Utf8.of(texts))
    for row, places in enumerate(MinHash().sketch(texts).places.tolist()):
        first, last = tokens.starts[row : row + 2]
        expected = [
            min(each * factor % 2**32 for each in plain_shingles(tokens.tokens[first:last])) % 256
            for factor in MULTIPLIERS
        ]
        assert places == expected


def plain_shingles(tokens):
    window, golden = 0, 0x9E3779B97F4A7C15
    for token in tokens.tolist():
        window = ((window << (22 if token & 4 else 32)) + ((token >> 8) * golden % 2**64 >> 32)) % 2**64
        yield (window ^ window >> 29) * golden % 2**64 >> 32


def test_minhash_agreement_estimates_the_shared_share():
    # 40 words in common and 10 of its own: 40 shared shingles of 60.
    texts = [
        " ".join(f"w{pair}x{at}" if at < 40 else f"{side}{pair}x{at}" for at in range(50))
        for pair in range(300)
        for side in "ab"
    ]
    places = MinHash().sketch(pl.Series(texts)).places
    shares = (places[::2] == places[1::2]).mean(axis=1)
    assert shares.mean() == pytest.approx(2 / 3, abs=0.015)
    assert shares.std() == pytest.approx((2 / 9 / 64) ** 0.5, rel=0.2)


def test_simhash_is_the_sign_of_counted_votes_without_particles():
    words = Counter(["bank", "bank", "bank", "rates", "rise", "again", "经济"])
    hashes = dict(zip(words, fingerprints(pl.Series(list(words)), Work()).tolist(), strict=True))
    expected = [
        int(sum(count * (1 if hashes[word] >> bit & 1 else -1) for word, count in words.items()) > 0)
        for bit in range(64)
    ]
    places = SimHash().sketch(pl.Series(["Bank, bank; BANK rates rise again! 经济的", None])).places
    assert places.tolist() == [expected, [0] * 64]


@pytest.mark.parametrize("distance", range(7))
def test_hashes_within_the_distance_always_share_a_band(distance):
    chance, masks = random.Random(distance), band_masks(distance).tolist()
    for _ in range(300):
        flipped = sum(1 << bit for bit in chance.sample(range(64), distance))
        assert any(mask & flipped == 0 for mask in masks)
    assert min(mask.bit_count() for mask in masks) >= 21
