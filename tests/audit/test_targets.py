"""What `check` finds in labels and counts."""

import random
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import masthead


def rows_of(finding):
    return finding.suspects["row"].to_list()


def relabelled(table, labels, column="section"):
    return table.with_columns(table[column].clone().scatter(list(labels), list(labels.values())))


def test_changed_labels_are_listed_with_the_right_ones(findings, make_archive):
    # Sections go business, politics, sport, and round again.
    (found,) = findings(
        "label", relabelled(make_archive(), {0: "sport", 100: "business", 200: "politics"}), "section"
    )
    suggested = dict(found.suspects["row", "suggested"].rows())
    assert suggested == {0: "business", 100: "politics", 200: "sport"}


def test_the_surest_doubts_come_first(findings, make_archive, topic_words):
    archive = relabelled(make_archive(600), {30: "sport", 300: "sport"})
    archive = relabelled(archive, {300: " ".join(topic_words["business"])}, "title")
    assert rows_of(*findings("label", archive, "section")) == [300, 30]


def test_a_common_mix_up_ranks_below_a_rare_one(findings, make_archive):
    business_as_politics = dict.fromkeys(range(0, 60, 6), "politics")
    archive = relabelled(make_archive(1500), business_as_politics | {900: "sport"})
    assert rows_of(*findings("label", archive, "section"))[0] == 900


def test_copies_cannot_vouch_for_each_others_label(findings, make_archive):
    archive = relabelled(make_archive(900), {0: "sport"})
    assert sorted(rows_of(*findings("label", pl.concat([archive, *[archive[0]] * 3]), "section"))) == [
        0,
        900,
        901,
        902,
    ]


def test_labels_that_the_text_says_nothing_of_are_not_doubted(findings, make_archive):
    assert findings("label", make_archive(noise=1), "section") == []


def test_a_missing_tag(findings, make_archive):
    tags = [
        ["news", section] if row != 30 else ["news"]
        for row, section in enumerate(make_archive(900)["section"])
    ]
    (found,) = findings("label", make_archive(900).select("title", tags=pl.Series(tags)), "tags")
    assert found.suspects["row", "suggested"].rows() == [(30, "business")]


def test_a_lean_is_set_against_its_outlets(findings, make_archive):
    archive = make_archive(90).select(
        "title", outlet=pl.Series(list("abc") * 30), lean=pl.Series(["left", "center", "right"] * 30)
    )
    (found,) = findings("label", relabelled(archive, {3: "right"}, "lean"), "lean")
    assert found.suspects.rows() == [(3, "'right', but a is usually 'left'", "left")]


def test_copies_with_different_labels_list_the_outvoted_first(findings, make_archive):
    archive = make_archive(60)
    (found,) = findings(
        "conflict", relabelled(pl.concat([archive, archive[2], archive[2]]), {61: "politics"}), "section"
    )
    assert found.suspects["row", "suggested"].rows() == [(61, "sport"), (2, None), (60, None)]


def test_look_alike_labels_are_reported_once_and_as_typed(make_archive):
    odd = {2: "Sport", 5: "sport ", 8: "sports", 1: "politcs"}
    (found,) = masthead.check(relabelled(make_archive(), odd), "section").findings
    assert found.kind == "alike"
    assert dict(found.suspects["row", "suggested"].rows()) == {
        2: "sport",
        5: "sport",
        8: "sport",
        1: "politics",
    }
    assert "'sport ' and 'sport'" in found.summary


@pytest.mark.parametrize(
    "labels",
    [("Gambia", "Zambia", "Iran"), ("007", "7", "1.1"), ("C", "C++", "C#"), ("体育", "教育", "World News")],
)
def test_different_labels_do_not_look_alike(findings, make_archive, labels):
    archive = make_archive(30).with_columns(section=pl.Series(labels * 10))
    assert findings("alike", archive, "section", task="topic") == []


def test_twelve_rows_and_a_class_of_one(findings, make_archive):
    (found,) = findings("rare", relabelled(make_archive(12), {4: "arts"}), "section")
    assert found.suspects.row(0) == (4, "'arts' is on 1 row", None)


def test_rows_with_no_label_or_a_label_that_means_none(findings, make_archive):
    archive = relabelled(make_archive(60), {1: None, 2: "Uncategorized", 3: "Uncategorized"})
    assert [rows_of(found) for found in findings("unlabelled", archive, "section")] == [[2, 3], [1]]
    assert rows_of(*findings("unlabelled", archive, "section", missing="Uncategorized")) == [1, 2, 3]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [(["sport"] * 30, "sport"), ([1, 2, 3] * 10, "--task"), ([None] * 30, "section")],
    ids=["one class", "numbers", "nothing"],
)
def test_what_train_refuses_is_a_stop(findings, make_archive, cells, cause):
    archive = make_archive(30).with_columns(section=pl.Series(cells))
    with pytest.raises(masthead.MastheadError):
        masthead.train(archive, "section")
    (found,) = findings("target", archive, "section")
    assert found.level == "stop"
    assert cause in found.summary + found.remedy


def test_rows_with_a_coarse_label_only_are_no_fault(make_archive):
    fine = pl.when(pl.col("section") == "sport").then(pl.lit("football"))
    archive = make_archive().with_columns(
        fine=fine.when(pl.col("section") == "business").then(pl.lit("banks"))
    )
    assert masthead.check(archive, ["section", "fine"]).findings == ()


def test_a_renamed_label_is_drift(findings, make_archive):
    archive = relabelled(make_archive(dated=True), dict.fromkeys(range(248, 300, 3), "games"))
    (found,) = findings("drift", archive, "section")
    assert "'games' from 0% to" in found.summary
    assert "'sport' from 33% to" in found.summary


def test_columns_that_give_a_label_away(findings, make_archive):
    chance = random.Random(0)
    archive = make_archive().with_columns(
        url="https://example.org/" + pl.col("section") + "/" + pl.col("id"),
        desk=pl.col("section").rank("dense") + 40,
        editor=pl.Series(chance.choices("abcdef", k=300)),
        key=pl.Series([f"k{chance.random()}" for _ in range(300)]),
    )
    assert {found.column for found in findings("leak", archive, "section")} == {"url", "desk"}
    assert [found.column for found in findings("leak", archive, "section", ignore="url")] == ["desk"]


def test_a_column_that_only_tells_users_apart_is_no_leak(findings, make_archive):
    user = pl.int_range(pl.len()) % 30
    archive = make_archive().with_columns(user=user, followers=(user * 7919) % 1000)
    assert findings("leak", archive, "section") == []


@pytest.mark.parametrize("stamped", ["SPORTS DESK: {}", "{} (SPORTS DESK)"])
def test_a_stamp_on_half_a_labels_rows(findings, make_archive, stamped):
    archive = make_archive()
    stamps = {row: stamped.format(archive["title"][row]) for row in range(2, 300, 6)}
    (found,) = findings("leak", relabelled(archive, stamps, "title"), "section")
    assert "SPORTS DESK" in found.summary
    assert "in 50% of the rows of 'sport'" in found.summary


def test_a_word_that_a_topic_needs_is_no_leak(findings, make_archive):
    archive, titles = make_archive(), {}
    for row in range(2, 300, 3):
        words = archive["title"][row].split()
        titles[row] = " ".join([*words[: row % 7], "football", *words[row % 7 :]])
    assert findings("leak", relabelled(archive, titles, "title"), "section") == []


@pytest.fixture
def counted(make_archive):
    chance = np.random.default_rng(0)
    comments = chance.negative_binomial(1, 0.02, 300)
    return make_archive().with_columns(
        comments=comments,
        deleted=chance.binomial(comments, 0.2),
        words=chance.integers(100, 900, 300),
        published=pl.Series([datetime(2024, 1, 1) + timedelta(days=row) for row in range(300)]),
    )


def test_a_column_that_follows_a_count(counted):
    (found,) = masthead.check(counted, "comments").findings
    assert (found.kind, found.column) == ("leak", "deleted")
    assert f"{counted.select(pl.corr('comments', 'deleted', method='spearman')).item():.2f}" in found.summary


def test_a_text_that_spells_its_count(findings, counted):
    archive = counted.drop("deleted").with_columns(title=pl.format("{} ({} comments)", "title", "comments"))
    assert [found.column for found in findings("leak", archive, "comments")] == ["title"]


def test_counts_that_were_read_too_soon(findings, counted):
    wait = pl.duration(days=pl.when(pl.int_range(pl.len()) < 200).then(30).otherwise(1))
    archive = counted.with_columns(collected=pl.col("published") + wait)
    assert rows_of(*findings("unfinished", archive, "comments")) == list(range(200, 300))
    assert findings("unfinished", archive, "comments", settle=0.5) == []
