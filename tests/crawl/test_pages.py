import json

import pytest

from masthead.crawl.counts import count_in
from masthead.crawl.documents import decoded
from masthead.crawl.pages import read_page
from masthead.crawl.selecting import Selection
from masthead.crawl.story import Story
from masthead.errors import MastheadError

URL = "https://www.news.test/town/bridge-41"
SENTENCE = "The council voted to rebuild the old bridge, and work on span {} will begin in the spring."
COMMENT = "I have crossed that bridge for forty years and nobody ever asked me what I think about it."


def page(head="", after="", paragraphs=3):
    body = "".join(f"<p>{SENTENCE.format(number)}</p>" for number in range(paragraphs))
    return f"""<html><head><title>Bridge to be rebuilt | The Town Crier</title>{head}</head><body>
    <nav><a href="/">Home</a><b>Menu</b><img src="/banner.jpg"></nav>
    <div><article><h1>Bridge to be rebuilt</h1><figure><img src="/lead.jpg"></figure>{body}
    <p>It will cost <strong>four <b>million</b> crowns</strong>, says the mayor of the town.</p>
    <img src="/plan.jpg"><img src="/t.gif" width="1"><a href="/town/other-7"><img src="/teaser.jpg"></a>
    <iframe src="https://tube.test/video/1"></iframe><iframe src="https://maps.test/1"></iframe>
    </article></div>{after}<footer>All rights reserved by The Town Crier.</footer></body></html>"""


def linked(data):
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


def read(source, select=None, date_format=None, **listed):
    return read_page(source, Story(URL, **listed), URL, Selection.of(select or {}, date_format)).row()


@pytest.mark.parametrize("paragraphs", [3, 30])
@pytest.mark.parametrize("holder", ['id="comments"', 'itemprop="comment"'])
def test_the_body_is_the_article_alone(paragraphs, holder):
    row = read(page(after=f"<div {holder}>{f'<p>{COMMENT}</p>' * 40}</div>", paragraphs=paragraphs))
    last = "It will cost four million crowns, says the mayor of the town."
    assert row["text"].split("\n") == [*map(SENTENCE.format, range(paragraphs)), last]
    assert (row["title"], row["bold"]) == ("Bridge to be rebuilt", "four million crowns")
    assert (row["images"], row["videos"], row["comments"], row["time"]) == (2, 1, None, None)


def test_facts_come_from_linked_data():
    article = {
        "@type": ["NewsArticle"],
        "datePublished": "2024-03-04T09:30:00+05:30",
        "articleSection": ["Town &amp; Country", "Roads"],
        "author": [{"@id": "#a"}, {"name": "Desk Two"}],
        "commentCount": 0,
    }
    head = linked({"@graph": [{"@id": "#a", "name": "Desk One"}, article]})
    head += '<meta name="description" content="Work starts soon."><link rel="canonical" href="/b/41">'
    row = read(page('<script type="application/ld+json">{broken</script>' + head), comments=9)
    assert [row[name] for name in ("url", "lead", "time", "section", "authors", "outlet", "comments")] == [
        "https://www.news.test/b/41",
        "Work starts soon.",
        "2024-03-04T09:30:00+05:30",
        "Town & Country",
        "Desk One; Desk Two",
        "news.test",
        0,
    ]


def test_the_front_page_is_no_storys_address():
    assert read(page('<link rel="canonical" href="https://www.news.test/">'))["url"] == URL


def test_a_bare_date_gets_the_hour_that_the_page_shows():
    shown = "<span>Updated 5 March 2024, 8:00 am</span><span>4 March 2024, 3:05 pm</span>"
    assert read(page('<meta name="date" content="2024-03-04">', shown))["time"] == "2024-03-04T15:05:00"


COUNTER = {"interactionType": "https://schema.org/CommentAction", "userInteractionCount": "31"}


@pytest.mark.parametrize(
    ("markup", "count"),
    [
        (linked({"@type": "BlogPosting", "interactionStatistic": [COUNTER]}), 31),
        ('<meta itemprop="commentCount" content="12">', 12),
        ('<a data-comments-number="13" href="/moved/bridge-41#comments"></a>', 13),
        ('<span class="comment-count">1,204 comments</span>', 1204),
        ('<a href="/town/other-7"><span class="comment-count">5</span></a>', None),
        ('<aside><span class="comment-count">5</span></aside>', None),
        ('<span class="comment-count">5</span><span class="comment-count">6</span>', None),
    ],
)
def test_only_the_storys_own_comment_count_is_read(markup, count):
    assert read(page(after=markup))["comments"] == count


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("(13)", 13),
        ("1.204", 1204),
        ("1 204 komentarjev", 1204),
        ("1.2K", 1200),
        ("3 k", 3000),
        ("1.5万", 15000),
    ],
)
def test_counts_are_read_as_shown(text, count):
    assert count_in(text) == count


@pytest.mark.parametrize("text", ["Comments", "3 of 40", "4.5"])
def test_a_doubtful_count_is_unknown(text):
    assert count_in(text) is None


def test_a_feed_fills_what_the_page_lacks():
    whole = "A story that the feed carries whole. " * 40
    row = read(page(), comments=7, time="2024-03-04T10:00:00+00:00", text=whole)
    assert (row["comments"], row["time"], row["text"]) == (7, "2024-03-04T10:00:00+00:00", whole)


def test_any_column_can_be_selected():
    after = '<i id="n" data-n="44">Talk (3)</i><u>03/04/2024 10:15</u><s>roads</s><s>money</s>'
    select = {"Comments": "#n@data-n", "time": "u", "tags": "s", "text": "s", "images": "img", "title": "q"}
    row = read(page(after=after), select, "dd/mm/yyyy")
    assert [row[name.lower()] for name in select] == [
        44,
        "2024-04-03T10:15:00",
        "roads; money",
        "roads\nmoney",
        5,
        "Bridge to be rebuilt",
    ]
    with pytest.raises(MastheadError, match="--date-format"):
        read(page(after=after), select)


@pytest.mark.parametrize("select", [{"comments": "a[["}, {"comments": ""}, {"origin": "a"}])
def test_a_bad_selector_is_refused(select):
    with pytest.raises(MastheadError, match="--select"):
        Selection.of(select, None)


CHINESE = "市议会投票决定重建老桥，工程将于明年春天开始，预计两年后完工。" * 8


@pytest.mark.parametrize(
    ("text", "written", "declared", "header"),
    [
        (CHINESE, "utf-8", "gb2312", None),
        (CHINESE, "gb18030", "utf-8", None),
        ("Żółta łódź", "cp1250", "windows-1250", None),
        ("Новый мост", "koi8-r", "", "koi8-r"),
        ("“Café”", "cp1252", "", "ISO-8859-1"),
    ],
)
def test_text_is_decoded_whatever_is_declared(text, written, declared, header):
    assert text in decoded(f'<meta charset="{declared}"><p>{text}</p>'.encode(written), header)


def test_a_stray_byte_spoils_one_letter_only():
    assert decoded(CHINESE.encode() + b"\xff", "iso-8859-1") == CHINESE + "\ufffd"


@pytest.mark.parametrize("source", ["<html><body></body></html>", "a,b\n1,2", "<i></i>" * 100_001], ids=len)
def test_what_is_no_article_is_refused(source):
    with pytest.raises(MastheadError, match=r"no article|not a page|200,000 tags"):
        read(source)
