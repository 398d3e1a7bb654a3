import polars as pl
import pytest

from masthead.text.markup import bold_text, detect_markup, plain_text

PLAIN = [
    *["AT&T <AAPL> rises; x<y", "#话题# 今天", "# 话题 # 今天", "5 * 3 * 2", "f**k and s**t", "a<b and c>d"],
    *["Barnes <B> gains", "R&D; more", "see ?a=1&copy=2", "[笑](真的)", "one\ntwo"],
]


@pytest.mark.parametrize("text", PLAIN)
def test_plain_text_is_not_taken_for_markup_and_survives_among_html(text):
    column = pl.Series([text, None])
    assert detect_markup(column) == "plain"
    assert plain_text(column, "html").to_list() == [text, None]


@pytest.mark.parametrize(
    ("text", "markup"),
    [
        *[("<p>One</p>", "html"), ("a<br>b", "html"), ("Q&amp;A", "html"), ("It&#8217;s", "html")],
        *[
            ("a **big** day", "markdown"),
            ("[a](https://example.org)<br>", "markdown"),
            ("## Part\n\nOne", "markdown"),
        ],
    ],
)
def test_a_modest_share_of_late_rows_decides_and_a_stray_row_does_not(text, markup):
    assert detect_markup(pl.Series(["words"] * 9500 + [text] * 500)) == markup
    assert detect_markup(pl.Series([text] + ["words"] * 9999)) == "plain"


@pytest.mark.parametrize(
    ("markup", "source", "text", "bold"),
    [
        ("html", "<h1>A</h1><p>b\n c<br>d</p><ul><li>e<li>f</ul>", "A\nb c\nd\ne\nf", ""),
        ("html", "<style>p{}</style><script>if(a<b)x()</script><!-- c -->un<i>seen</i>", "unseen", ""),
        (
            "html",
            '<a href="https://example.org/?a=1&b=2" title="a>b">link</a>&nbsp;&amp; co',
            "link & co",
            "",
        ),
        ("html", "<p>AT&T <AAPL> rises; x<y &copy=2</p>", "AT&T <AAPL> rises; x<y &copy=2", ""),
        ("html", "<B>a <strong>b</strong></B> c <strong>d</strong>", "a b c d", "a b\nd"),
        ("html", "<table><tr><td>a</td><td>b</td></tr></table>", "a\nb", ""),
        ("html", "<![CDATA[<p>a<o:p></o:p></p>]]>", "a", ""),
        ("html", "a &amp; b\nc", "a & b\nc", ""),
        (
            "html",
            "<p>Embed with <iframe> or <textarea> tags</p>",
            "Embed with <iframe> or <textarea> tags",
            "",
        ),
        ("html", '<p>a <iframe src="x"/> b</p>', "a b", ""),
        ("html", "<p>a <app>b</app></p>", "a b", ""),
        ("html", "<!-- nothing -->", "", ""),
        (
            "markdown",
            "# A\n\n**b** [c](https://example.org) <b>d</b>\n\n- e\n- __f__",
            "A\nb c d\ne\nf",
            "b\nd\nf",
        ),
        ("markdown", "`<div>` and <AAPL> <https://example.org>", "<div> and <AAPL>", ""),
        ("markdown", "今天**“重点”**如下", "今天“重点”如下", "“重点”"),
        ("plain", "<b>a</b>", "<b>a</b>", ""),
    ],
)
def test_words_and_bold_passages(markup, source, text, bold):
    column = pl.Series("body", [source, None])
    assert plain_text(column, markup).to_list() == [text, None]
    assert bold_text(column, markup).to_list() == [bold, None]
    assert column[0] == source


def test_a_list_of_paragraphs_is_one_text():
    column = pl.Series([["<b>a</b>", "b"], None])
    assert detect_markup(column) == "html"
    assert plain_text(column, "html").to_list() == ["a\nb", None]


@pytest.mark.parametrize("opening", ["<div>", "<b>", "<span></i>", "<table><tr><td>", "<svg></svg>"])
def test_deep_html_keeps_its_words(opening):
    column = pl.Series([opening * 50_000 + "<b>deep</b>"])
    assert plain_text(column, "html")[0] == bold_text(column, "html")[0] == "deep"


@pytest.mark.parametrize("opening", [">", "- ", "[", "*a "])
def test_deep_markdown_keeps_its_words(opening):
    assert plain_text(pl.Series([opening * 2000 + "deep"]), "markdown")[0].endswith("deep")
