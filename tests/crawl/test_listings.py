import pytest

from masthead.crawl.documents import kind_of
from masthead.crawl.feeds import read_feed
from masthead.crawl.sitemaps import Link, read_list, read_sitemap
from masthead.crawl.story import Story, address_key
from masthead.crawl.times import is_before, iso_time
from masthead.crawl.wordpress import read_export

NAMESPACES = (
    'xmlns:content="http://purl.org/rss/1.0/modules/content/" xmlns:dc="http://purl.org/dc/elements/1.1/" '
    'xmlns:slash="http://purl.org/rss/1.0/modules/slash/" xmlns:thr="http://purl.org/syndication/thread/1.0"'
)
WORDPRESS = (
    'xmlns:wp="http://wordpress.org/export/1.2/" xmlns:excerpt="http://wordpress.org/export/1.2/excerpt/"'
)
SITEMAP = '<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:n="urn:news">{}</urlset>'


def rss(items, prolog="", namespaces=""):
    return f'\n<?xml version="1.0"?>{prolog}<rss {NAMESPACES} {namespaces}><channel>{items}</channel></rss>'


def test_an_rss_item_becomes_a_story():
    item = """<item><title>AT&T &lt;AAPL&gt; rises</title><link>/a?x=1&y=2#rss</link>
    <category>Markets</category>
    <pubDate>Mon, 04 Mar 2024 09:30:00 -0500</pubDate><dc:creator>Desk One</dc:creator>
    <description>Up &lt;i&gt;again&lt;/i&gt;.</description><slash:comments>12</slash:comments>
    <content:encoded><![CDATA[<p>One <b>big</b> day & night.</p><img src="a.jpg"><p>Two.</p>]]>
    </content:encoded></item>"""
    assert read_feed(rss(item), "feed", "https://news.test/feed") == [
        Story(
            "feed",
            "https://news.test/a?x=1&y=2",
            title="AT&T <AAPL> rises",
            lead="Up again.",
            text="One big day & night.\nTwo.",
            bold="big",
            time="2024-03-04T09:30:00-05:00",
            section="Markets",
            authors="Desk One",
            outlet="news.test",
            images=1,
            videos=0,
            comments=12,
        )
    ]


def test_atom_counts_are_read_and_an_unknown_one_is_null():
    counts = ["<thr:total>4</thr:total>", '<link rel="replies" href="/r" thr:count="0"/>', ""]
    entries = "".join(
        f'<entry><title>x&lt;y {n}</title><link href="http://news.test/{n}"/>{count}</entry>'
        for n, count in enumerate(counts)
    )
    author = "<author><name>Desk</name></author>"
    feed = f'<feed xmlns="http://www.w3.org/2005/Atom" {NAMESPACES}>{author}{entries}</feed>'
    assert [(each.title, each.authors, each.comments) for each in read_feed(feed, "feed", None)] == [
        ("x<y 0", "Desk", 4),
        ("x<y 1", "Desk", 0),
        ("x<y 2", "Desk", None),
    ]


def test_entries_that_share_a_link_stay_apart():
    items = "".join(f"<item><title>Part {n}</title><link>http://news.test/show</link></item>" for n in "12")
    assert len({address_key(story.url) for story in read_feed(rss(items), "feed", None)}) == 2


def test_entities_are_never_expanded(tmp_path):
    secret = tmp_path / "secret.txt"
    secret.write_text("expanded")
    prolog = f'<!DOCTYPE rss [\n<!ENTITY a "expanded">\n<!ENTITY b SYSTEM "{secret.as_uri()}">\n]>'
    item = (
        "<item><title>T &a; &b;</title><wp:post_type>post</wp:post_type><wp:status>publish</wp:status></item>"
    )
    found = [
        *read_feed(rss(item, prolog, WORDPRESS), "feed", None),
        *read_export(rss(item, prolog, WORDPRESS), "export"),
        *read_sitemap(prolog + SITEMAP.format("<url><loc>http://news.test/&a;&b;</loc></url>")),
    ]
    assert len(found) == 3
    assert "expanded" not in repr(found)


def test_a_sitemap_gives_pages_and_not_their_pictures():
    news = "<n:news><n:title>T</n:title><n:publication_date>2024-03-01</n:publication_date></n:news>"
    urls = f"""<url><n:image><n:loc>http://news.test/a.jpg</n:loc></n:image>
    <loc> http://news.test/a?b=1&c=2 </loc>
    <lastmod>2024-03-04T10:00Z</lastmod>{news}</url><url></url>"""
    assert read_sitemap(SITEMAP.format(urls)) == [
        Link("http://news.test/a?b=1&c=2", False, "2024-03-04T10:00:00+00:00", "T", "2024-03-01")
    ]
    assert read_list("# mine\nhttp://news.test/a\r\n\n") == [Link("http://news.test/a")]


def test_an_export_gives_public_posts_and_approved_comments():
    def comment(approved, kind):
        fields = (
            f"<wp:comment_approved>{approved}</wp:comment_approved><wp:comment_type>{kind}</wp:comment_type>"
        )
        return f"<wp:comment>{fields}<wp:comment_content>Reader's words</wp:comment_content></wp:comment>"

    def item(kind="post", status="publish", password=""):
        comments = [
            comment(1, ""),
            comment(1, "comment"),
            comment(0, ""),
            comment("spam", ""),
            comment(1, "pingback"),
        ]
        return f"""<item><title>Hello</title><link>http://blog.test/hello</link><dc:creator>d1</dc:creator>
        <category domain="post_tag">tag</category><category domain="category">Q &amp;amp; A</category>
        <content:encoded><![CDATA[One <strong>two</strong> [sic].\n\n[gallery ids="1,2"]
        [video src="v"][/video]
        [caption id="c"]<img src="a.jpg">Three[/caption]]]></content:encoded>
        <excerpt:encoded>Short</excerpt:encoded>
        <wp:post_date>2024-03-04 09:00:00</wp:post_date>
        <wp:post_date_gmt>2024-03-04 08:00:00</wp:post_date_gmt>
        <wp:post_type>{kind}</wp:post_type><wp:status>{status}</wp:status>
        <wp:post_password>{password}</wp:post_password>{"".join(comments)}</item>"""

    author = "<wp:author_login>d1</wp:author_login><wp:author_display_name>Desk One</wp:author_display_name>"
    items = [item(), item("page"), item(status="draft"), item(status="private"), item(password="x")]
    export = rss(f"<wp:author>{author}</wp:author>{''.join(items)}", namespaces=WORDPRESS)
    assert kind_of(export) == "wordpress"
    assert read_export(export, "export") == [
        Story(
            "export",
            "http://blog.test/hello",
            title="Hello",
            lead="Short",
            text="One two [sic].\nThree",
            bold="two",
            time="2024-03-04T09:00:00+01:00",
            section="Q & A",
            authors="Desk One",
            outlet="blog.test",
            images=3,
            videos=1,
            comments=2,
        )
    ]


def test_a_cut_off_export_is_said_to_be_damaged(caplog):
    post = "<item><title>Hello</title><wp:post_type>post</wp:post_type><wp:status>publish</wp:status></item>"
    assert read_export(rss(post * 2, namespaces=WORDPRESS)[:-60], "export")[0].title == "Hello"
    assert "export is damaged" in caplog.text


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("<!-- <rss> --><html><head></head><body><feed>", "page"),
        ("<html><body><feed>", "feed"),
        ('<?xml version="1.0"?><rdf:RDF>', "feed"),
        ("<sm:sitemapindex>", "sitemap"),
        ("https://news.test/a\n", "list"),
    ],
)
def test_a_document_is_known_by_its_first_element(text, kind):
    assert kind_of(text) == kind


@pytest.mark.parametrize(
    ("text", "time"),
    [
        ("2024-03-04T09:30:00.123Z", "2024-03-04T09:30:00+00:00"),
        ("Mon, 4 Mar 2024 09:30:00 PST", "2024-03-04T09:30:00-08:00"),
        ("4. März 2024, 09:30 CET", "2024-03-04T09:30:00+01:00"),
        ("2024年3月4日", "2024-03-04"),
        ("0001-01-01T00:00:00Z", None),
        ("yesterday", None),
    ],
)
def test_times_keep_the_publishers_offset(text, time):
    assert iso_time(text) == time


def test_times_are_compared_as_finely_as_both_are_known():
    assert is_before("2024-03-04T09:00:00+02:00", "2024-03-04T08:00:00+00:00")
    assert not is_before("2024-03-04", "2024-03-04T08:00:00")
    assert not is_before("2024-03-04T00:30:00+02:00", "2024-03-04")
    assert not is_before(None, "2024-03-04")


def test_links_to_one_page_have_one_key():
    assert address_key("http://WWW.News.test/a/?utm_source=x&p=1") == address_key("https://news.test/a?p=1")
    assert address_key("https://news.test/a?p=1") != address_key("https://news.test/a?p=2")
