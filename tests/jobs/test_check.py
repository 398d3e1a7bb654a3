"""`check` as a command and a function: what it reads, and the forms of its result."""

import polars as pl
import pytest

import masthead


@pytest.fixture
def faulty(make_archive):
    """Row 1 has the wrong label, row 5 no text, and row 301 copies row 8."""
    archive = make_archive().with_columns(id=pl.int_range(300).cast(pl.String).str.zfill(5))
    archive = pl.concat([archive, archive[7].with_columns(id=pl.lit("00300"))])
    archive[0, "section"], archive[4, "title"] = "sport", None
    return archive


def test_the_table_has_a_line_for_each_suspect_and_keeps_ids(cli, faulty, tmp_path):
    faulty.with_columns(desk=pl.col("section").str.head(1)).write_csv(tmp_path / "a.csv")
    outcome = cli("check", "a.csv", "--target", "section", "-o", "found.csv")
    found = pl.read_csv(tmp_path / "found.csv", infer_schema=False)
    assert found.columns == ["finding", "id", "column", "detail", "row", "suggested", "text"]
    assert found["finding", "id", "column", "row"].rows() == [
        ("leak", None, "desk", None),
        ("label", "00000", "section", "1"),
        ("empty", "00004", "title", "5"),
        ("copy", "00300", "title", "301"),
    ]
    assert outcome.out.startswith("Checked 301 rows and found 1 warning and 3 notes.")
    assert f"id 00000: 'sport', but reads like 'business' | {faulty['title'][0]}" in outcome.out
    assert outcome.out.count("Fix: ") == 4


def test_json_is_the_same_on_any_threads(cli, faulty, tmp_path):
    faulty.write_parquet(tmp_path / "a.parquet")
    one, two = (
        cli("check", "a.parquet", "--target", "section", "--json", "--threads", n).json for n in (1, 2)
    )
    assert one == two
    assert (one["rows"], one["task"], one["targets"]) == (301, "topic", ["section"])
    assert [(each["finding"], each["rows"]) for each in one["findings"]] == [
        ("label", 1),
        ("empty", 1),
        ("copy", 1),
    ]
    assert one["findings"][0]["examples"][0]["suggested"] == "business"


def test_an_untidy_file_is_audited_like_the_clean_one(faulty, tmp_path):
    faulty[9, "title"] = faulty["title"][9].replace(" ", "\n", 1)
    untidy = "\ufeffStories of the year\n\n" + faulty.write_csv(separator=";") + "\n\n"
    (tmp_path / "a.csv").write_text(untidy, "utf-8")
    assert masthead.check(tmp_path / "a.csv", "section").table.equals(masthead.check(faulty, "section").table)


def test_pandas_comes_back_and_is_unchanged(faulty):
    frame = faulty.to_pandas()
    table = masthead.check(frame).table
    assert table["id"].tolist() == ["00004", "00300"]
    assert frame.equals(faulty.to_pandas())


def test_rows_without_ids_are_numbered_from_one(faulty):
    audit = masthead.check(faulty.drop("id"))
    assert audit.table["id"].to_list() == [5, 301]
    assert "row 301: copy of row 8" in repr(audit)


def test_an_archive_with_no_text_is_a_finding():
    audit = masthead.check(pl.DataFrame({"width": range(40), "section": ["a", "b"] * 20}), "section")
    assert [(each.kind, each.level) for each in audit.findings] == [("role", "stop")]
    assert "--text" in repr(audit)


def test_a_huge_cell_stays_out_of_the_result(faulty):
    faulty[7, "title"] = faulty[300, "title"] = "word and more " * 150_000
    audit = masthead.check(faulty)
    assert len(repr(audit)) < 2000
    assert audit.table["text"].str.len_chars().max() == 200


def test_bad_input_exits_with_its_cause(cli, faulty, tmp_path):
    faulty.write_csv(tmp_path / "a.csv")
    before = (tmp_path / "a.csv").read_bytes()
    assert "'section'" in cli("check", "a.csv", "--target", "sectoin", code=2).err
    cli("check", "a.csv", "-o", "a.csv", code=2)
    assert (tmp_path / "a.csv").read_bytes() == before
    (tmp_path / "b.csv").write_bytes("title\nčaj\nžaba\nšola\n".encode() * 20 + b"stray \xff byte\n")
    assert "81" in cli("check", "b.csv", code=2).err


def test_users_text_stays_text_in_a_notebook():
    html = masthead.check(
        ["<script>alert(1)</script> and so on & on"] * 2 + ["AT&T <AAPL> rises"] * 30
    )._repr_html_()
    assert "<script>" not in html
    assert "AT&amp;T &lt;AAPL&gt; rises" in html
