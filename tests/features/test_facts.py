from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from masthead.archive.executor import Work
from masthead.features import history, similar
from masthead.features.facts import Facts
from masthead.features.facts_plain import Plain, names_of
from masthead.features.history import Timeline
from masthead.features.history_folds import Folds
from masthead.features.history_level import Level
from masthead.features.stories import ALL_TEXT
from masthead.text.terms import TermRules, count_terms
from masthead.text.utf8 import Utf8

MONDAY = datetime(2024, 1, 1, 9, tzinfo=UTC)
WORDS = [a + b + c for a in ("ka", "lo", "mu") for b in "dfhr" for c in "aeiou"]


def stories_on(days, **columns):
    times = pl.Series([None if day is None else MONDAY + timedelta(days=float(day)) for day in days])
    texts = {ALL_TEXT: ["story"] * len(days)}
    return pl.DataFrame(texts | {"time": times, "local_time": times.dt.replace_time_zone(None)} | columns)


def random_stories(rows, seed):
    random = np.random.default_rng(seed)
    return stories_on(
        np.arange(rows) // 2,
        all_text=[" ".join(words) for words in random.choice(WORDS, (rows, 6))],
        authors=[list(random.choice(list("ABCDE"), random.integers(3), replace=False)) for _ in range(rows)],
    ), random.poisson(20, rows).astype(float)


def fit(stories, counts, **choices):
    facts, matrix = Facts.fit(stories, np.array(counts, float), Timeline.of(stories, 3, 0), Work(), **choices)
    return facts, pl.DataFrame(matrix, facts.names).fill_nan(None)


def test_plain_facts_have_readable_names():
    sections = ["Sport"] * 3 + ["sport "] * 2 + ["Arts"]
    stories = stories_on(range(6), section=sections, authors=["A. B., C. D."] * 6, images=[2] * 6)
    facts, table = fit(stories, range(6))
    first = {"number of authors": 2, "weekday": 1, "hour": 9, "images": 2, "section sport": 1}
    assert first.items() <= table.row(0, named=True).items()
    assert table["section (other)"].to_list() == [0, 0, 0, 0, 0, 1]
    phrases = {phrase[5] for phrase in facts.phrases(stories).values()}
    assert {"Saturday", "section Arts", "by A. B. & C. D.", "images 2"} <= phrases


@pytest.mark.parametrize(
    "cells",
    [
        ["Ana; Bo", "", None],
        ["Ana and Bo", "n/a", " "],
        ["['Ana', 'Bo']", "[]", None],
        [["Ana", "Bo", "Ana"], [""], None],
        [[{"id": 1, "name": "Ana"}, {"id": 2, "name": "Bo"}], [], None],
    ],
)
def test_authors_are_read_however_they_are_listed(cells):
    assert names_of(pl.DataFrame({"authors": cells}), "authors").to_list() == [["Ana", "Bo"], [], []]


@pytest.mark.parametrize(
    "cells", [[2, 0, None], ["2", "0", "n/a"], [["a.jpg", "b.jpg"], [], None], ["a.jpg | b.jpg", "[]", None]]
)
def test_images_are_counted_however_they_are_listed(cells):
    np.testing.assert_array_equal(Plain(pl.DataFrame({"images": cells})).numbers("images"), [2, 0, np.nan])


@pytest.mark.parametrize(
    "cells",
    [
        pl.Series(["A, B", "B, A", None, "n/a", "AB"]),
        pl.Series(["A, B", "B, A", None, "n/a", "AB"], dtype=pl.Categorical),
        pl.Series([["A", "B"], ["B", "A"], None, [], ["AB"]]),
        pl.Series([[{"name": name} for name in names] for names in (["A", "B"], ["B", "A"], [], [], ["AB"])]),
    ],
)
def test_repeated_cells_keep_their_own_names(cells):
    stories = pl.DataFrame({"authors": pl.concat([cells] * 20)})
    assert names_of(stories, "authors").to_list() == [["A", "B"], ["B", "A"], [], [], ["AB"]] * 20


def test_texts_counted_with_pairs_and_pieces_find_the_same_similar_stories():
    stories, counts = random_stories(200, 0)
    facts, _ = fit(stories, counts)
    counted = count_terms(Utf8.of(stories[ALL_TEXT]), TermRules(64, 1000))
    found = facts.of_plain(Plain(stories), facts.clock.visible(stories), counted)
    np.testing.assert_array_equal(found, facts.transform(stories))


def test_an_author_s_past_is_of_finished_stories_only():
    stories = stories_on([10, 0, 2, 4, 20], authors=[["A"], ["A"], ["a"], ["A", "B"], ["B", "A"]])
    facts, table = fit(stories, [40, 10, 20, 60, 1000])
    assert table["authors: past mean count"].to_list() == [30, None, None, 10, (130 + 60) / 5]
    new = facts.transform(stories_on([4, None, 99], authors=["A", "B", "Z"]))
    np.testing.assert_array_equal(new[:, facts.names.index("authors: past mean count")], [10, 530, np.nan])


def test_a_history_column_is_averaged_but_is_no_fact_of_its_own_story():
    stories = stories_on([0, 5, 10], authors=["A"] * 3, **{"feature:rating": [4.0, None, 1.0]})
    _, table = fit(stories, [1, 2, 3], history=["feature:rating"])
    assert table["authors: past mean rating"].to_list() == [None, 4, 4]
    assert "rating" not in table


def test_similar_stories_are_finished_ones_that_share_words():
    texts = [
        "rain",
        "sun",
        "budget vote fails",
        "derby ends level",
        "budget vote again",
        "derby ends",
        "derby ends",
    ]
    facts, table = fit(stories_on([0, 0, 0, 0, 5, 5, 6], all_text=texts), [1, 1, 100, 10, 7, 500, 9])
    assert table["similar earlier stories: mean count"].to_list() == [None, None, None, None, 100, 10, 10]
    assert facts.transform(pl.DataFrame({ALL_TEXT: ["it fails"]}))[0, -2] == 100


def test_later_stories_change_no_earlier_fact():
    (stories, counts), (others, other_counts) = random_stories(300, 0), random_stories(400, 1)
    # The counts of the three days before story 200 are not finished either.
    changed = pl.concat([stories[:200], others[200:]]), np.append(counts[:192], other_counts[192:])
    before, after = fit(stories, counts)[1], fit(*changed)[1]
    assert before[:200].equals(after[:200])
    assert not before[200:210].equals(after[200:210])


def test_without_times_no_story_sees_its_own_count():
    stories, counts = random_stories(100, 0)
    stories, changed = stories.drop("time", "local_time"), counts + 1000 * (np.arange(100) == 50)
    before, after = fit(stories, counts)[1], fit(stories, changed)[1]
    assert before[50].equals(after[50])
    assert not before.equals(after)


def test_what_a_model_remembers_is_bounded(monkeypatch):
    stories, counts = random_stories(400, 0)
    whole = fit(stories, counts)[0]
    for module in history, similar:
        monkeypatch.setattr(module, "MOST_REMEMBERED", 50)
    bounded = fit(stories, counts)[0]
    assert len(bounded.similar.values) == len(bounded.clock.finished) == 50
    assert len(bounded.pasts[0].totals.entries) <= 2 * 50 + 5
    past = whole.names.index("authors: past mean count")
    np.testing.assert_array_equal(*(each.transform(stories[-40:])[:, past] for each in (whole, bounded)))
    assert np.isnan(bounded.transform(stories[:300])[:, [past, -2]]).all()


def test_a_fold_s_model_learns_only_from_stories_finished_before_those_it_scores():
    days = np.random.default_rng(0).permutation(200)
    stories = stories_on(days)
    folds = Folds.of(Timeline.of(stories, 3, 0), stories[ALL_TEXT], 0.3, Work())
    assert len(folds.tested) > 150
    for story in folds.tested:
        assert days[folds.weights[:, folds.fold[story]] > 0].max() < days[story] - 3
    assert folds.weights[:, -1] == pytest.approx(0.5 ** ((199 - days) / 60), rel=1e-5)


def test_without_times_a_fold_s_model_learns_from_no_copy_of_those_it_scores():
    stories = pl.DataFrame({ALL_TEXT: WORDS * 2})
    folds = Folds.of(Timeline.of(stories, 3, 0), stories[ALL_TEXT], 0.3, Work())
    assert not folds.weights[np.roll(np.arange(120), 60), folds.fold].any()
    assert not folds.weights[np.arange(120), folds.fold].any()


def test_the_level_follows_a_step():
    level, levels = Level.fit(np.repeat([10.0, 50.0], 500), Timeline.of(stories_on(range(1000)), 3, 0))
    assert levels[[499, 999]] == pytest.approx([10, 50], rel=0.04)
    assert level.at(np.array([0, 500, 1000])) == pytest.approx([30, 10, 50], rel=0.04)
