"""The page of `check`."""

import polars as pl

import masthead

HOSTILE = "</script><img src=x onerror=alert(1)>"


def test_findings_rows_and_sizes_are_drawn_as_text(make_archive, browse, tmp_path):
    archive = make_archive(dated=True).with_columns(pl.col("section").replace("sport", HOSTILE))
    archive[0, "section"] = HOSTILE
    masthead.check(archive, "section", report=tmp_path / "audit.html")
    page = browse(tmp_path / "audit.html")
    assert page.texts(".verdict") == ["Checked 300 rows and found 1 note."]
    assert page.section("What to fix").rows() == [
        ["id s0-0", f"'{HOSTILE}', but reads like 'business'", archive["title"][0]]
    ]
    assert page.section("The labels of section").rows() == [
        [HOSTILE, "101"],
        ["politics", "100"],
        ["business", "99"],
    ]
    assert [bar["rows"] for bar in page.chart_rows()] == [24] * 12 + [12]
    assert page.tree.css(".chart svg")
    assert not page.tree.css("img")


def test_a_long_list_says_how_much_of_it_is_shown(read_page, tmp_path):
    masthead.check(["The same story, again and again"] * 80, report=tmp_path / "audit.html")
    page = read_page(tmp_path / "audit.html")
    assert len(page.rows()) == 50
    assert page.texts("summary") == ["47 more rows, of 79 in all"]
