import logging
import random
from datetime import date, datetime, timedelta
from importlib.resources import files

import pandas as pd
import polars as pl
import pytest

import masthead
from masthead import MastheadError
from masthead.mining.words import partitions

METHODS = ["burst", "support", "pmi", "segmented"]
SCRIPTS = {
    "han": ([chr(0x4E00 + 7 * number) for number in range(300)], ""),
    "thai": ([a + b for a in "กขคงจชดตนบปมรลวส" for b in ("ิ", "ี", "ุ", "ู", "")], ""),
    "latin": (
        [a + b + c for a in ("ka", "lo", "mu", "ne", "pi", "zo") for b in "dfhrvw" for c in "aeiouy"],
        " ",
    ),
    "hangul": ([chr(0xAC00 + 37 * number) + chr(0xB000 + 91 * number) for number in range(100)], " "),
}
START = datetime(2025, 1, 1)
SINCE = "2025-03-22"
LATE, EARLY = range(820, 1000, 6), range(0, 180, 6)
SAMPLE = str(files("masthead") / "sample" / "stories.csv")


def posts(script="han", planted=(), length=12):
    """1,000 random posts by 20 users, ten a day, from row 800 on at `SINCE`. `planted` has words' rows."""
    chance, (fillers, space) = random.Random(1), SCRIPTS[script]
    texts = [chance.choices(fillers, k=length) for _ in range(1000)]
    for word, rows in dict(planted).items():
        for row in rows:
            texts[row].insert(chance.randrange(length), word)
    return pl.DataFrame(
        {
            "text": [space.join(text) for text in texts],
            "time": [START + timedelta(days=row // 10) for row in range(1000)],
            "user": [f"reader{chance.randrange(20)}" for _ in texts],
        }
    )


def listed(archive, trend="rising", **options):
    return masthead.words(archive, **{"since": SINCE} | options).filter(trend=trend)["word"].to_list()


def test_the_samples_words_come_first():
    found = masthead.words(SAMPLE)
    assert set(found["word"][:4]) == {"Gridpass", "brackfever", "Moonharrow", "Issaly"}
    assert set(found.filter(trend="fading")["word"][:2]) == {"Ferrygate", "Storm Oddny"}


def test_the_table_describes_each_word():
    archive = posts(planted={"雾凇节": [3, *LATE], "铁皮蛙": EARLY})
    found = masthead.words(archive, since=SINCE, top=1)
    assert found.columns[:6] == ["word", "trend", "score", "count", "first_seen", "example"]
    assert found.drop("score", "example").rows() == [
        ("雾凇节", "rising", 31, date(2025, 1, 1), 1, 30),
        ("铁皮蛙", "fading", 30, date(2025, 1, 1), 30, 0),
    ]
    assert found["example"].to_list() == [archive["text"][820], archive["text"][0]]


@pytest.mark.parametrize(
    ("script", "word"),
    [
        ("han", "K线图"),
        ("han", "5G"),
        ("han", "粤港澳湾区跨境理财通"),
        ("han", "iPhone16手机壳"),
        ("han", "スマートグリッド"),
        ("thai", "ทุเรียนเผา"),
        ("latin", "Gridpass"),
        ("latin", "Operation Warp Speed"),
        ("latin", "Covid-19"),
        ("latin", "Čezmejnost"),
        ("hangul", "지소미아"),
    ],
)
def test_a_word_is_found_whole_as_it_is_spelt_and_without_its_fragments(script, word):
    found = listed(posts(script, {word: LATE}))
    assert found[0] == word
    assert not [other for other in found[1:] if other in word or word in other]


def test_a_korean_word_is_found_without_its_particles():
    planted = {"지소미아" + particle: LATE[place::5] for place, particle in enumerate("가는를에의")}
    assert listed(posts("hangul", planted))[0] == "지소미아"


def test_spellings_count_together_and_the_commonest_is_shown():
    archive = posts("latin", {"GRIDPASS": LATE[:5], "Gridpass": LATE[5:25], "ｇｒｉｄｐａｓｓ": LATE[25:]})
    assert masthead.words(archive).select("word", "count").row(0) == ("Gridpass", 30)


def test_an_article_is_no_part_of_a_word():
    assert listed(posts("latin", {"the": range(1000), "the eurozone": LATE}))[0] == "eurozone"


@pytest.mark.parametrize("method", METHODS)
def test_every_method_finds_both_trends(method):
    archive = posts(planted={"雾凇节": LATE, "铁皮蛙": range(0, 800, 12), "咖啡豆": range(0, 1000, 10)})
    assert "雾凇节" in listed(archive, method=method, top=3)
    assert "铁皮蛙" in listed(archive, "fading", method=method, top=3)
    assert "咖啡豆" not in masthead.words(archive, since=SINCE, method=method, top=10_000)["word"]


def test_support_scores_the_mean_ratio_of_rates():
    # 200 posts a period; the word is in 1, 2, 4, 0 and 30 of them, and half a post is added to each.
    archive = posts(planted={"雾凇节": [0, 200, 201, 400, 401, 402, 403, *LATE]})
    best = masthead.words(archive, since=SINCE, method="support").row(0, named=True)
    assert best["word"] == "雾凇节"
    assert best["score"] == pytest.approx((30.5 / 1.5 + 30.5 / 2.5 + 30.5 / 4.5 + 30.5 / 0.5) / 4, abs=1e-3)


def test_support_drops_a_string_by_its_share_in_a_longer_one():
    archive = posts(planted={"雾凇节": LATE[:21], "雾凇": LATE[21:]})
    assert "雾凇" not in listed(archive, method="support")
    assert "雾凇" in listed(archive, method="support", set={"share": 0.75})


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("mark", ["，", "。", " ", "\n", "#", "😀"])
def test_no_word_spans_punctuation(method, mark):
    found = listed(posts(planted={f"雾凇{mark}铁蛙": LATE}), method=method)
    assert not [word for word in found if "凇" in word and "铁" in word]
    assert method in ("pmi", "segmented") or {"雾凇", "铁蛙"} <= set(found)


@pytest.mark.parametrize(("script", "end", "start"), [("han", "雾凇", "铁蛙"), ("latin", " frost", "toad ")])
def test_no_word_spans_two_texts_or_a_title_and_its_body(script, end, start):
    late, text = pl.int_range(pl.len()) >= 900, pl.col("text")
    across_rows = posts(script).with_columns(text=pl.when(late).then(start + text + end).otherwise(text))
    across_columns = posts(script).with_columns(
        title=pl.when(late).then(text.reverse() + end).otherwise(text.reverse()),
        text=pl.when(late).then(start + text).otherwise(text),
    )
    for archive in (across_rows, across_columns):
        assert set(listed(archive)[:2]) == {end.strip(), start.strip()}


@pytest.mark.parametrize("method", METHODS)
def test_copies_do_not_make_a_word(method):
    archive = posts(planted={"雾凇节": [900]}, length=60)
    text = archive["text"][900]
    reposts = archive[900:930].with_columns(text=pl.Series([f"{text}{number}" for number in range(30)]))
    found = masthead.words(pl.concat([archive, reposts]), since=SINCE, method=method)
    assert not found.filter(pl.col("word").str.contains("凇"), pl.col("count") > 1).height


def test_a_text_that_is_repeated_all_year_does_not_fade():
    lines = [
        f"{a} roundup {b}" for a, b in zip(SCRIPTS["latin"][0][:20], SCRIPTS["latin"][0][20:], strict=False)
    ]
    repeated = posts("latin").with_columns(text=pl.Series(lines * 50))
    assert "roundup" not in masthead.words(pl.concat([posts("latin"), repeated]), since=SINCE)["word"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("role", ["user", "outlet"])
def test_one_loud_account_does_not_make_a_word(method, role):
    archive = posts(planted={"雾凇节": LATE, "铁皮蛙": range(0, 800, 12)})
    loud = pl.when(pl.col("text").str.contains("雾凇节|铁皮蛙")).then(pl.lit("shop")).otherwise("user")
    archive = archive.select("text", "time", loud.alias(role))
    assert not {"雾凇节", "铁皮蛙"} & set(masthead.words(archive, since=SINCE, method=method)["word"])
    assert "雾凇节" in listed(archive, method=method, ignore=role)


@pytest.mark.parametrize("user", ["desk", None])
def test_an_archive_with_one_voice_or_none_still_has_words(user):
    assert listed(posts(planted={"雾凇节": LATE}).with_columns(user=pl.lit(user, pl.String)))[0] == "雾凇节"


def test_longer_texts_do_not_make_words_rise():
    archive = pl.concat([posts("latin", length=5)[:800], posts("latin", length=40)[800:]])
    assert listed(archive) == []


@pytest.mark.parametrize("method", ["burst", "support"])
def test_known_words_are_hidden_and_others_take_their_place(tmp_path, method):
    archive = posts(planted={"K线图": range(800, 1000, 3), "雾凇节": LATE})
    masthead.words(archive, since=SINCE, top=1, output=tmp_path / "last.csv")
    (tmp_path / "jieba.txt").write_text("ｋ线图 30 n\n", "utf-8")
    assert listed(archive, top=1, method=method) == ["K线图"]
    for known in (tmp_path / "last.csv", tmp_path / "jieba.txt", ["k线图"]):
        assert listed(archive, top=1, method=method, known=known) == ["雾凇节"]


def test_since_is_by_default_the_last_fifth_whatever_a_stray_date_says(caplog):
    archive = posts(planted={"雾凇节": LATE})
    stray = archive[:1].with_columns(text=pl.lit("很久以前"), time=datetime(1970, 1, 2))
    with caplog.at_level(logging.INFO):
        assert masthead.words(pl.concat([archive, stray]))["word"][0] == "雾凇节"
    assert "Comparing 200 texts since 2025-03-21 04:48 with 801 before" in caplog.text


@pytest.mark.parametrize("since", ["2025-03-22", "22 March 2025", date(2025, 3, 22), datetime(2025, 3, 22)])
def test_since_is_on_the_publishers_clock(since):
    archive = posts(planted={"雾凇节": range(795, 830)})
    archive = archive.with_columns(pl.col("time").dt.replace_time_zone("Asia/Shanghai"))
    assert masthead.words(archive, since=since).select("count_before", "count_since").row(0) == (5, 30)


def test_rows_without_text_or_time_are_left_out_aloud(caplog):
    archive = posts(planted={"雾凇节": LATE})
    gaps = pl.DataFrame({"text": [None, " ", "雾凇节"], "time": [START, START, None], "user": ["a"] * 3})
    assert masthead.words(pl.concat([archive, gaps])).equals(masthead.words(archive))
    assert "3 rows with no text or no time" in caplog.text


def shrink_partitions(monkeypatch):
    monkeypatch.setattr(partitions, "_FEWEST_PLACES", 3000)
    monkeypatch.setattr(partitions, "_WAVE_PLACES", 8000)


def mixed_posts():
    """Out of order, with copies, a loud account, several spellings, and a stretch of rows with no text."""
    spellings = {"K线图": LATE[::2], "k线图": LATE[1::2]}
    archive = posts(planted={"雾凇节": LATE, "铁皮蛙": EARLY, "促销价": range(801, 900, 4), **spellings})
    loud = pl.when(pl.col("text").str.contains("促销价")).then(pl.lit("shop")).otherwise("user")
    archive = archive.with_columns(user=loud)
    archive = pl.concat([archive, archive[::9]]).sample(fraction=1, shuffle=True, seed=0)
    return pl.concat([archive[:500], archive[:400].with_columns(text=pl.lit("")), archive[500:]])


@pytest.mark.parametrize(("method", "kind"), [*zip(METHODS, ["csv", "parquet"] * 2, strict=True)])
def test_threads_memory_and_cuts_do_not_change_the_result(method, kind, tmp_path, small_parts, monkeypatch):
    archive, path, page = mixed_posts(), tmp_path / f"posts.{kind}", tmp_path / "words.html"
    getattr(archive, f"write_{kind}")(path)
    asked = {"since": SINCE, "method": method, "top": 20, "report": page}
    whole, drawn = masthead.words(path, threads=1, **asked), page.read_text("utf-8")
    assert {"雾凇节", "促销价"} & set(whole["word"]) == {"雾凇节"}
    small_parts(10_000)
    shrink_partitions(monkeypatch)
    assert masthead.words(path, threads=2, memory="500MB", scratch=tmp_path, **asked).equals(whole)
    assert page.read_text("utf-8").partition("<svg")[2] == drawn.partition("<svg")[2] != ""
    assert set(tmp_path.iterdir()) == {path, page}


def test_a_cluster_gives_the_local_result(cli, cluster, tmp_path, small_parts, monkeypatch):
    mixed_posts().write_csv(tmp_path / "posts.csv")
    local = cli("words", "posts.csv", "--since", SINCE)
    small_parts(30_000)
    shrink_partitions(monkeypatch)
    spread = cli("words", "posts.csv", "--since", SINCE, "--cluster", cluster.scheduler.address)
    assert "雾凇节" in local.out
    assert spread.out == local.out


def test_a_very_common_word_is_judged_on_a_sample_and_counted_in_full(monkeypatch):
    archive = posts("latin", {"Gridpass": [*range(0, 800, 10), *range(800, 1000)], "Storm Oddny": range(600)})
    exact = masthead.words(archive, since=SINCE, top=1)
    monkeypatch.setattr(partitions, "MOST_USES", 150)
    sampled = masthead.words(archive, since=SINCE, top=1)
    assert sampled.select("word", "count").rows() == [("Gridpass", 280), ("Storm Oddny", 600)]
    assert sampled["score"].to_list() == pytest.approx(exact["score"].to_list(), rel=0.25)


def test_the_ranking_is_read_as_deep_as_known_words_require():
    coined = [f"coin{letter}" for letter in "abcdefghij"]
    archive = posts("latin", {word: range(800 + place, 1000, 3 + place) for place, word in enumerate(coined)})
    everything = listed(archive, top=10)
    assert sorted(everything) == coined
    assert listed(archive, top=1, known=everything[:9]) == everything[9:]


def test_a_clock_column_beside_the_date_is_read():
    archive = posts(planted={"雾凇节": range(800, 1000, 2)}).select(
        "text",
        date=pl.col("time").dt.date(),
        time=pl.format("1{}:30", pl.int_range(pl.len()) % 10),
    )
    best = masthead.words(archive, since=f"{SINCE} 14:00").row(0, named=True)
    assert (best["first_seen"], best["count_before"]) == (datetime(2025, 3, 22, 10, 30), 2)


def test_pandas_in_gives_pandas_out():
    found = masthead.words(posts(planted={"雾凇节": LATE}).to_pandas())
    assert isinstance(found, pd.DataFrame)
    assert found["word"][0] == "雾凇节"


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("texts", [["好", "不"], ["!!", "??"]])
def test_too_little_text_gives_an_empty_table(method, texts):
    archive = pl.DataFrame({"body": texts, "time": [START, START + timedelta(days=9)]})
    found = masthead.words(archive, method=method, text="body")
    assert found.is_empty()
    assert found.schema["word"] == pl.String


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"since": "soon"}, "--since takes a date"),
        ({"since": "2025-02-30"}, "--since"),
        ({"since": "2026-01-01"}, "--since 2026-01-01 leaves nothing to compare.*2025-01-01 to 2025-04-10"),
        ({"since": "2025-01-01"}, "leaves nothing to compare"),
        ({"top": 0}, "--top must be at least 1"),
        ({"method": "suport"}, "Did you mean 'support'"),
        ({"set": {"upper": 2}}, "no setting 'upper' in method burst"),
        ({"method": "support", "set": {"share": "1.5"}}, "--set share must lie between 0 and 1"),
        ({"ignore": "time"}, "Name it with --time"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(MastheadError, match=message):
        masthead.words(posts(), **options)


def test_one_date_for_all_is_refused():
    with pytest.raises(MastheadError, match="Every text is dated 2025-01-01"):
        masthead.words(posts().with_columns(time=START))


def test_the_command_prints_a_table_and_takes_its_flags(cli, tmp_path):
    posts(planted={"雾凇节": LATE, "K线图": LATE[:20], "铁皮蛙": EARLY}).write_csv(tmp_path / "posts.csv")
    (tmp_path / "known.txt").write_text("雾凇节\n", "utf-8")
    printed = cli("words", "posts.csv", "--since", SINCE, "--top", 1, "--known", "known.txt").table
    assert printed.select("word", "trend").rows() == [("K线图", "rising"), ("铁皮蛙", "fading")]
    assert cli("words", "posts.csv", "--set", "least=31", "--json").json == {"rows": []}
    assert (
        "would replace"
        in cli("words", "posts.csv", "--known", "known.txt", "--report", "known.txt", code=2).err
    )


def test_the_report_draws_each_word_and_keeps_texts_as_text(tmp_path):
    archive = posts("latin", {"Gridpass": LATE, "Ferrygate": EARLY})
    archive = archive.with_columns(pl.col("text").str.replace("Gridpass", "x<y & Gridpass"))
    masthead.words(archive, since=SINCE, top=1, report=tmp_path / "words.html")
    page = (tmp_path / "words.html").read_text("utf-8")
    assert page.count("<svg") == 2
    assert "x&lt;y &amp; <mark>Gridpass</mark>" in page
    assert "30 texts before, 0 since" in page
    # Steps are two days long, and rows 820, 826, 832 and 838 fall on 24 and 25 March.
    assert "4 texts from 2025-03-24" in page
