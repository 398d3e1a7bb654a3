import random

import pandas as pd
import polars as pl
import pytest

import masthead
from masthead.reports.copies import differences

PIER = "The harbour council voted to mend the old ferry pier after a survey found that storms had hit it"
OWLS = (
    "Barn owls have returned to the valley for the first time in a generation, according to a winter survey"
)
RIVER = "市政府今天宣布，老城区的河道整治工程将在下个月全面开工，沿岸居民的临时安置方案已经公布"


@pytest.fixture
def archive():
    return pl.DataFrame(
        {
            "id": ["007", "b", "c", "d", "e", "f"],
            "text": [f"{PIER} #pier", OWLS, None, PIER, "", OWLS.upper()],
            "date": ["2024-03-02", None, "2024-03-01", "2024-03-01", "2024-03-01", "2024-03-05"],
        }
    )


def test_every_row_comes_back_and_the_earliest_is_kept(archive):
    table = masthead.dedup(archive)
    assert table.columns == [*archive.columns, "cluster", "kept", "similarity"]
    assert table.select(archive.columns).equals(archive)
    assert table["cluster"].to_list() == [0, 1, 2, 0, 3, 1]
    assert table["kept"].to_list() == [False, False, True, True, True, True]
    assert table["similarity"].to_list() == pytest.approx([19 / 20, 1, 1, 1, 1, 1])


def test_without_times_the_first_is_kept(archive):
    assert masthead.dedup(archive.drop("date"), drop=True)["id"].to_list() == ["007", "b", "c", "e"]


def test_a_higher_threshold_keeps_edited_copies(archive):
    assert masthead.dedup(archive, threshold=1, drop=True)["id"].to_list() == ["007", "c", "d", "e", "f"]


def test_pandas_keeps_its_index_and_is_unchanged():
    frame = pd.DataFrame({"text": [PIER, PIER, OWLS]}, index=[5, 5, 2])
    before = frame.copy()
    assert masthead.dedup(frame)["kept"].to_dict() == {5: False, 2: True}
    assert masthead.dedup(frame, drop=True).index.tolist() == [5, 2]
    assert frame.equals(before)


def test_the_same_headline_over_different_stories_is_no_copy():
    frame = pl.DataFrame({"title": ["Morning briefing"] * 2, "text": [PIER, OWLS]})
    assert masthead.dedup(frame)["kept"].all()


def test_simhash_finds_copies_that_differ_in_particles_and_symbols():
    texts = [RIVER, OWLS, RIVER.replace("的", "") + "了！！", "好", "嗯", "", ""]
    table = masthead.dedup(texts, method="SimHash")
    assert table["cluster"].to_list() == [0, 1, 0, 2, 3, 4, 5]
    assert table["similarity"].min() >= 61 / 64


def test_against_marks_and_drops_what_another_archive_has(archive):
    other = pl.DataFrame({"headline": [RIVER, f"RT @desk: {PIER}"]})
    table = masthead.dedup(archive, against=other)
    assert table["already"].to_list() == [True, False, False, True, False, False]
    assert masthead.dedup(archive, against=other, drop=True)["id"].to_list() == ["c", "e", "f"]


def test_against_an_empty_archive_nothing_is_already_there(archive):
    assert not masthead.dedup(archive, against=archive.clear())["already"].any()


def test_against_reads_only_the_texts_that_the_archive_has():
    other = pl.DataFrame({"title": ["Owls return"], "text": [OWLS]})
    assert masthead.dedup(other.select("title"), against=other)["already"].to_list() == [True]


def test_the_command_prints_csv_and_says_what_it_found(cli, archive):
    archive.write_csv("news.csv")
    outcome = cli("dedup", "news.csv", "--drop")
    assert outcome.table["id"].to_list() == ["c", "d", "e", "f"]
    assert "Found 2 copies among 6 rows, in 2 clusters." in outcome.err


def test_a_prefix_lets_an_output_be_read_again(cli, archive):
    archive.write_csv("news.csv")
    assert cli("dedup", "news.csv", "-o", "once.csv", "--json").json == {"output": "once.csv", "rows": 6}
    assert "--prefix" in cli("dedup", "once.csv", code=2).err
    assert cli("dedup", "once.csv", "--prefix", "new_").table.columns[-1] == "new_similarity"


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--threshold", "80"], "between 0.3 and 1"),
        (["--threshold", "nan"], "between 0.3 and 1"),
        (["--method", "simhash", "--threshold", "0.5"], "between 0.9 and 1"),
        (["--method", "minhsh"], "Did you mean 'minhash'"),
        (["--against", "absent.csv"], "absent.csv"),
        (["--drop", "-o", "news.csv"], "news.csv"),
        (["--against", "old.csv", "-o", "old.csv"], "old.csv"),
    ],
)
def test_bad_flags_are_refused_and_nothing_is_lost(cli, archive, flags, named):
    for name in ("news.csv", "old.csv"):
        archive.write_csv(name)
    assert named in cli("dedup", "news.csv", *flags, code=2).err
    assert len(pl.read_csv("news.csv")) == len(pl.read_csv("old.csv")) == 6


def test_the_report_marks_differences_and_keeps_text_as_text(tmp_path):
    texts = [f"{PIER} <AAPL> now", OWLS, f"{PIER} <AAPL> & x<y", OWLS, OWLS]
    masthead.dedup(texts, report=tmp_path / "copies.html")
    page = (tmp_path / "copies.html").read_text("utf-8")
    assert "<del>now</del><ins>&amp; x&lt;y</ins>" in page
    assert "<AAPL>" not in page
    assert page.index("2 copies</b>") < page.index("1 copy</b>")


def test_the_report_of_an_archive_without_copies_says_so(tmp_path):
    masthead.dedup([PIER, OWLS], against=[RIVER, RIVER], report=tmp_path / "copies.html")
    assert "No row is a copy of another." in (tmp_path / "copies.html").read_text("utf-8")


def test_differences_are_whole_words_or_single_ideographs():
    assert differences("the cat sat 今天", "the car sat 今日") == [
        ("same", "the "),
        ("removed", "cat "),
        ("added", "car "),
        ("same", "sat 今"),
        ("removed", "天"),
        ("added", "日"),
    ]


@pytest.fixture
def posts(tmp_path):
    """300 stories and 300 reposts, shuffled, and an older file with the first 50 stories."""
    chance = random.Random(0)
    stories = [" ".join("".join(chance.choices("abcdefgh", k=6)) for _ in range(30)) for _ in range(300)]
    rows = [(story, number, f"2024-03-{chance.randint(10, 19)}") for number, story in enumerate(stories)]
    ends = ["", "!", " via @desk"]
    rows += [(stories[n] + chance.choice(ends), n, "2024-03-20") for n in chance.choices(range(300), k=300)]
    chance.shuffle(rows)
    pl.DataFrame(rows, ["text", "story", "date"], orient="row").write_csv(tmp_path / "posts.csv")
    pl.DataFrame({"text": stories[:50]}).write_csv(tmp_path / "old.csv")
    return tmp_path / "posts.csv", tmp_path / "old.csv"


@pytest.mark.parametrize("flags", [[], ["--drop"], ["--method", "simhash"]])
def test_parts_give_the_same_table_and_report(cli, posts, small_parts, tmp_path, flags):
    def run(*more):
        printed = cli("dedup", posts[0], "--against", posts[1], "--report", "page.html", *flags, *more).out
        return printed, (tmp_path / "page.html").read_text("utf-8").partition("<footer")[0]

    whole = run("--threads", "1")
    small_parts(16_000)
    (tmp_path / "room").mkdir()
    assert run("--threads", "2", "--scratch", "room") == whole
    assert not list((tmp_path / "room").iterdir())


def test_a_cluster_finds_the_planted_copies(posts, small_parts, cluster):
    small_parts(32_000)
    table = masthead.dedup(posts[0], against=posts[1], cluster=cluster)
    story = pl.col("story").cast(pl.Int64)
    assert table.select(story, "cluster").n_unique() == table["cluster"].n_unique() == 300
    assert table["already"].equals(table.select(story < 50).to_series())
    assert table["kept"].equals(table.select((story >= 50) & (pl.col("date") < "2024-03-20")).to_series())
    assert table.equals(masthead.dedup(posts[0], against=posts[1]))


def test_more_rows_than_the_memory_can_number_are_refused_at_once():
    with pytest.raises(masthead.MastheadError, match=r"--memory is 0\.5 GB"):
        masthead.dedup(pl.repeat("a", 4_000_000, eager=True), memory="500MB")
