import random
from itertools import pairwise

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from masthead.archive.executor import Work
from masthead.mining.copies import find_copies
from masthead.mining.copies.minhash import MinHash

STORY = (
    "The harbour council voted on Tuesday to rebuild the old ferry pier, after engineers warned that winter "
    "storms had weakened its timber legs and that 14 sailings a day could no longer safely call there"
)
CHINESE = (
    "市政府今天宣布，老城区的河道整治工程将在下个月全面开工，"
    "沿岸居民的临时安置方案已经公布，施工期间部分道路会封闭"
)
THAI = (
    "เทศบาลประกาศว่าจะเริ่มซ่อมสะพานเก่าข้ามแม่น้ำในเดือนหน้า และขอให้ประชาชนใช้เส้นทางอื่นระหว่างการก่อสร้างซึ่งจะใช้เวลาหลายเดือน"
)


def copies_of(texts, **options):
    return find_copies(pl.Series(texts, dtype=pl.String), Work(), **options)


def clusters(*texts, **options):
    return copies_of(texts, **options).cluster.tolist()


def prose(chance, words):
    return ["".join(chance.choices("abcdefghijklmnop", k=6)) for _ in range(words)]


def plain_similarity(one, other):
    ours, theirs = (set(pairwise(["", *text.split()])) for text in (one, other))
    return len(ours & theirs) / len(ours | theirs)


def test_short_different_texts_and_empty_texts_are_not_merged():
    texts = ["Yes", "好", "No comment", "No", "好的", "Yes sir", "", "", None, None, " ", " ", "?", "!"]
    assert clusters(*texts) == list(range(len(texts)))


def test_no_texts_give_no_clusters():
    assert clusters() == []


def test_equal_texts_are_merged_however_short_and_however_typed():
    assert clusters("Yes", "好", "ＹＥＳ!", "好。") == [0, 1, 0, 1]


@pytest.mark.parametrize(
    ("original", "copy"),
    [
        (CHINESE, CHINESE.replace("今天", "今日").replace("将在", "将于").replace("会封", "要封")),
        (CHINESE, CHINESE.replace("宣布", "表示").replace("已经", "已").replace("会封", "要封")),
        (CHINESE, f"//@某人:{CHINESE} 网页链接"),
        (CHINESE, CHINESE[:-12] + "...全文"),
        (STORY, f"RT @desk: {STORY}"),
        (f"RT @desk1: {STORY}", f"RT @desk2: {STORY}"),
        (f"{STORY} via @desk1", f"{STORY} https://example.org/a7"),
        (f"{STORY} https://example.org/p/17", f"{STORY} https://example.org/p/2048"),
        (f"大家快看{CHINESE}", f"刚收到通知{CHINESE[:-5]}真的太好了 http://example.org/5"),
        (STORY, STORY.replace("warned", "said").replace("no longer", "not")),
        (STORY, STORY.replace("Tuesday", "Tusday")),
        (THAI, THAI.replace("เก่า", "")),
    ],
)
def test_reposts_and_light_rewrites_are_merged(original, copy):
    assert clusters(original, copy) == clusters(copy, original) == [0, 0]


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("Shares in {} rise after strong quarterly results", "Acme", "Globex"),
        ("Minister says the country will {}leave the trade pact this year", "", "not "),
        ("How the river towns were rebuilt after the flood, part {}", "1", "2"),
        ("How the river towns were rebuilt after the great flood{}", "", " (2)"),
        (
            "United beat City {} in a derby that will be remembered for the rain and a late red card",
            "2-1",
            "1-2",
        ),
        (
            "The index closed at {} percent against the week before, as traders waited for the new budget",
            "-3",
            "+3",
        ),
        (STORY.replace("14", "{}"), "14", "41"),
        (STORY.replace("14", "{}"), "14", "140"),
        (STORY.replace("14", "{}"), "2", "2.5"),
        (STORY.replace("14", "{}"), "six", "seven"),
        (STORY.replace("harbour", "{}"), "Leith", "Oban"),
        (STORY.replace("harbour", "{}"), "Iran", "Iraq"),
        (STORY.replace("The harbour", "{}"), "Leith", "Oban"),
        (STORY + " said {}", "Smith", "Jones"),
        ("{}今天多云转晴，最高气温二十度", "北京", "上海"),
        ("{}——看到这篇关于河道整治工程的文章有感而发的评论", "写得真好", "完全不同意"),
        ("New photos from the harbour festival are up on our page https://example.org/p/{}", "17", "18"),
        (CHINESE.replace("老城", "{0}").replace("沿岸", "{0}"), "木子Muse", "海滨Skate"),
        (CHINESE.replace("老城", "{}"), "朝阳", "海淀"),
        (CHINESE.replace("下个", "{}"), "三", "四"),
        (CHINESE + "（{}）网页链接", "中", "下"),
        (CHINESE.replace("下个", "{}"), "3", "11"),
    ],
)
def test_texts_that_differ_in_a_name_or_a_number_stay_apart(template, one, other):
    pair = template.format(one), template.format(other)
    assert clusters(*pair) == clusters(*pair[::-1]) == [0, 1]


def test_a_long_story_survives_a_corrected_number_a_new_byline_and_a_moved_paragraph():
    chance = random.Random(0)
    one, two, three = (" ".join(prose(chance, 100)) for _ in range(3))
    versions = [f"By Ann Lee {one} 12 {two}. {three}", f"By Bo Chan {one} 14 {two}. {three}"]
    versions += [f"By Wire Staff{n} {three}. {one} 12 {two}" for n in range(8)]
    assert clusters(*versions) == [0] * 10


def test_a_story_in_capitals_survives_a_few_changed_words():
    words = prose(random.Random(0), 200)
    edited = [word[::-1] if at % 40 == 20 else word for at, word in enumerate(words)]
    assert clusters(" ".join(words).upper(), " ".join(edited).upper()) == [0, 0]


def test_a_template_is_known_by_the_place_where_all_its_texts_differ():
    family = [STORY.replace("ferry", word) for word in ("ferry", "coal", "fishing", "pleasure")]
    assert clusters(*family[:2]) == [0, 0]
    assert clusters(*family, f"RT @desk: {family[2]}") == [0, 1, 2, 3, 2]


def test_many_comments_on_one_stock_phrase_are_all_kept():
    chance = random.Random(0)
    posts = [STORY, *(f"{STORY}. {' '.join(prose(chance, 5))}" for _ in range(8))]
    assert clusters(*posts) == list(range(9))


def test_a_text_with_many_noisy_copies_is_no_template():
    chance = random.Random(0)
    words = prose(chance, 400)
    versions = [" ".join(words)] + [
        " ".join(word if chance.random() > 0.02 else prose(chance, 1)[0] for word in words)
        for _ in range(200)
    ]
    assert set(clusters(*versions)) == {0}


def chain():
    words = prose(random.Random(0), 1200)
    return [" ".join(words[first : first + 300]) for first in range(0, 900, 30)]


@pytest.mark.parametrize("threshold", [0.4, 0.6, 0.8])
def test_in_a_chain_every_row_is_within_the_threshold_of_its_kept_row(threshold):
    texts = chain()
    found = copies_of(texts, method=MinHash(threshold))
    exact = [plain_similarity(text, texts[kept]) for text, kept in zip(texts, found.cluster, strict=True)]
    assert found.similarity.tolist() == pytest.approx(exact)
    assert min(exact) >= threshold
    assert 3 < found.kept.sum() <= len(texts) // 2


def test_chained_clusters_hold_the_whole_chain():
    assert clusters(*chain(), STORY, chained=True) == [0] * 30 + [30]


def test_settled_rows_are_not_merged_with_each_other():
    assert clusters(STORY, f"RT @desk: {STORY}", f"RT @desk: {STORY} #pier", settled=2) == [0, 1, 1]


@given(
    st.lists(st.lists(st.sampled_from(["ab", "cd", "ef", "Gh", "7"]), max_size=60).map(" ".join), max_size=8)
)
def test_repetitive_texts_get_their_exact_similarity(parts):
    texts = [f"{parts[0]} {part}" for part in parts]
    found = copies_of(texts)
    for text, kept, similarity in zip(texts, found.cluster, found.similarity, strict=True):
        assert found.kept[kept]
        if text.strip():
            assert similarity == pytest.approx(plain_similarity(text, texts[kept]))


def test_planted_copies_are_found_on_any_number_of_threads():
    chance = random.Random(0)
    originals = [prose(chance, 80) for _ in range(1500)]
    edited = [words[:at] + words[at + 3 :] for words in originals[:500] for at in [chance.randrange(75)]]
    texts = pl.Series(map(" ".join, originals + edited))
    one, two = (find_copies(texts, Work(threads)) for threads in (1, 2))
    assert one.cluster.tolist() == two.cluster.tolist() == [*range(1500), *range(500)]
    assert one.similarity.tolist() == two.similarity.tolist()


def test_a_huge_template_family_stays_apart():
    assert copies_of([STORY.replace("14", str(number)) for number in range(20_000)]).kept.all()


@pytest.fixture
def small_families(monkeypatch):
    monkeypatch.setattr("masthead.mining.copies.grouping.LARGEST_FAMILY", 1 << 18)


@pytest.mark.parametrize("chained", [False, True])
def test_reposts_too_many_for_one_batch_are_one_cluster(small_families, chained):
    texts = [STORY, *(f"{STORY} via @desk{number}" for number in range(6000))]
    assert set(clusters(*texts, chained=chained)) == {0}


def test_a_chain_too_long_for_one_batch_keeps_both_promises(small_families):
    words = prose(random.Random(0), 9000)
    texts = [" ".join(words[first : first + 300]) for first in range(0, 8700, 10)]
    found = copies_of(texts)
    assert found.kept[found.cluster].all()
    exact = [plain_similarity(text, texts[kept]) for text, kept in zip(texts, found.cluster, strict=True)]
    assert found.similarity.tolist() == pytest.approx(exact)
    assert min(exact) >= 0.4
    assert found.kept.sum() < len(texts) // 5
    assert set(clusters(*texts, chained=True)) == {0}


def test_many_identical_posts_are_one_cluster():
    assert not find_copies(pl.repeat(CHINESE, 100_000, eager=True), Work()).cluster.any()
