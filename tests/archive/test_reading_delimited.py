import csv
import gzip
import io

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from masthead.archive.reading import read_archive
from masthead.errors import MastheadError

CLEAN = "id,title,section\n00123,Budget passes,Politics\n007,猫 wins,体育\n"
ROWS = [
    {"id": "00123", "title": "Budget passes", "section": "Politics"},
    {"id": "007", "title": "猫 wins", "section": "体育"},
]


@pytest.fixture
def read(tmp_path):
    def read(content, name="news.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_archive(tmp_path / name, **options).frame

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN,
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\r\r\n", "\n\n", ",,\n", "\n,,\n", "\n \n")),
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|", ", ")),
        "\n\n" + CLEAN,
        "Story export\n" + CLEAN,
        "Story export,,\n,,\n" + CLEAN,
        "Stories, as exported\nGenerated:,2024-05-01\n\n" + CLEAN,
        "Stories, by desk, all of them\n" + CLEAN.replace(",", ";"),
        "Stories, by desk, all of them\n\n" + CLEAN,
        "Details,,Desk\n" + CLEAN,
        CLEAN + "Total,,130\n",
        f"```csv\n{CLEAN}```\n",
        "sep=;\r\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("Politics", "Politics,"),
        CLEAN.replace("title", "title "),
        CLEAN.encode("utf-16"),
        gzip.compress(CLEAN.encode(), mtime=0),
        pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read, content):
    assert read(content).to_dicts() == ROWS


def test_a_quoted_text_with_line_breaks_is_one_row(read):
    assert read('title,n\n"One, two\r\nthree\n\n""four""",1\n').rows() == [
        ('One, two\r\nthree\n\n"four"', "1")
    ]


@pytest.mark.parametrize(
    "text", ["AT&T <AAPL> rises; x<y", "NA", "null", " padded ", "#1", "x" * 2_000_000], ids=len
)
def test_a_cell_comes_out_unchanged(read, text):
    assert read(f"id,title\n1,{text}\n2,b\n").rows() == [("1", text), ("2", "b")]


def test_a_text_among_numbers_in_row_5000_is_kept(read):
    assert read("id,n\n" + "1,2\n" * 4999 + "1,many\n")["n"].to_list() == ["2"] * 4999 + ["many"]


def test_empty_cells_are_null_and_their_rows_stay(read):
    assert read('id,title\n1,\n2,""\n3, \n').rows() == [("1", None), ("2", None), ("3", " ")]


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize(
    "titles",
    [
        ['A 5" disk', "Plain", 'A 3" disk'],
        ['"Yes" beats "No"', "Plain"],
        ['"Never closed', "Plain", '"Yes" wins'],
        ["Plain", '"Never closed'],
    ],
)
def test_stray_quotes_stay_in_the_text(read, separator, titles):
    content = f"title{separator}n\n" + "".join(f"{title}{separator}1\n" for title in titles)
    assert read(content).rows() == [(title, "1") for title in titles]


def test_a_tsv_that_quotes_nothing_keeps_a_headline_that_is_all_quotation(read):
    assert read('title\tn\n"We won"\t1\nThe "deal" is off\t2\n')["title"][0] == '"We won"'


def test_two_stray_quotes_do_not_merge_rows(read):
    content = 'title,n\n"Opens,1\nPlain,2\nCloses",3\n'
    assert read(content.replace(",", "\t"))["title"].to_list() == ['"Opens', "Plain", 'Closes"']
    with pytest.raises(MastheadError, match="quote on line 2"):
        read(content)


def test_a_row_with_too_many_cells_is_named(read):
    with pytest.raises(MastheadError, match=r"Line 4 of .*news\.csv has 3 cells, but the header has 2"):
        read('title,n\n"a\nb",1\nOne, two,2\nc,3\n')


def test_rows_that_are_all_too_wide_do_not_cost_the_header(read):
    with pytest.raises(MastheadError, match="Line 2 "):
        read("title,section\na,b,c\nd,e,f\n")


def test_a_short_row_is_filled_and_named(read, caplog):
    assert read("a,b,c\n1,2,3\n4,5\n6,7,\n").rows() == [("1", "2", "3"), ("4", "5", None), ("6", "7", None)]
    assert "1 row with fewer cells than the header, the first on line 3" in caplog.text


def test_a_name_that_looks_like_a_pattern_is_still_a_column(read):
    assert read("^a$,*\n1,\n").rows() == [("1", None)]


def test_blank_and_repeated_names_are_told_apart(read):
    assert read(",a,a,a_2\n0,1,2,3\n").to_dicts() == [{"column_1": "0", "a": "1", "a_3": "2", "a_2": "3"}]


@pytest.mark.parametrize(
    "titles",
    [
        ["Rain, then sun", "Plain", "One, two, three; four"],
        ["Rain, then sun", "Wind, then snow"],
        ["Up 1,000", "Down 2,000"],
        ["下雨,然后天晴", "刮风,然后下雪"],
        ["Live | Budget day", "Live | Cup final"],
    ],
)
def test_one_column_of_headlines_is_not_split_at_its_punctuation(read, titles):
    assert read("\n".join(["headline", *titles])).to_dict(as_series=False) == {"headline": titles}


def test_one_column_keeps_empty_texts_but_not_blank_lines(read):
    assert read('title\na\n""\n\n \nb\n\n')["title"].to_list() == ["a", None, " ", "b"]


def test_lines_of_text_without_a_header_all_stay(read):
    lines = ["Parliament passes the budget, at last", "Rain", "United win again"]
    assert read("\n".join(lines), "lines.txt").to_dict(as_series=False) == {"text": lines}


@pytest.mark.parametrize("above", ["Stories of the week\n\n", "Report\nExported 2024-05-01\n"])
def test_a_title_above_one_column_is_skipped(read, above):
    assert read(above + "title\nRain\n").to_dicts() == [{"title": "Rain"}]


def test_decimal_commas_do_not_outvote_semicolons(read):
    assert read("title;score\na;1,5\nb;2,5\n").rows() == [("a", "1,5"), ("b", "2,5")]


def test_a_header_alone_is_an_empty_table(read):
    frame = read("title,section\n")
    assert (frame.columns, frame.height) == (["title", "section"], 0)


def test_the_protective_apostrophe_comes_off(read):
    assert read("'=name,b\n'=1+1,'Tis\n").to_dicts() == [{"=name": "=1+1", "b": "'Tis"}]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("gb18030", "国务院今天公布了新的经济政策，市场反应积极"),
        ("cp1250", "Državni zbor je včeraj sprejel proračun za šolstvo in občine"),
        ("cp1252", "Le café préféré des députés a fermé — c’est la fin d’une époque"),
    ],
)
def test_another_encoding_is_found_even_late_in_the_file(read, encoding, text):
    content = "id,title\n" + "1,plain\n" * 40_000 + f"2,{text}\n" * 20
    assert read(content.encode(encoding))["title"][-1] == text


def test_a_given_encoding_overrides_detection(read):
    assert read("title\nčaj\n".encode("iso-8859-2"), encoding="iso-8859-2").item() == "čaj"
    with pytest.raises(MastheadError, match="--encoding 'klingon'"):
        read(CLEAN, encoding="klingon")


@pytest.mark.parametrize("text", ["plain", "体育新闻"])
@pytest.mark.parametrize("rows_before", [1, 50_000])
def test_a_stray_byte_in_utf8_is_named_by_line(read, text, rows_before):
    content = ("id,title\n" + f"1,{text}\n" * rows_before).encode() + b"2,bro\xffken\n3,fine\n"
    with pytest.raises(MastheadError, match=rf"Line {rows_before + 2} of .* \(0xFF\)"):
        read(content)


def test_a_text_past_the_limit_is_refused(read):
    with pytest.raises(MastheadError, match=r"Row 2 .* 'text'.* 10 MB"):
        read("id,text\n1,a\n2," + "x" * (11 * 2**20))


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(
    rows=st.lists(st.tuples(st.text('ab 猫",;\n\r', max_size=6), st.text('ab "|', max_size=4)), max_size=5),
    separator=st.sampled_from(",;\t"),
    stray=st.booleans(),
)
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, rows, separator, stray):
    rows = [(str(number), *row) for number, row in enumerate(rows)]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("id", "title", "text"), *rows])
    if stray:  # takes the file off the fast path
        rows.append(("9", '5" disk', "x"))
        text.write(separator.join(rows[-1]))
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(text.getvalue().encode())
    assert read_archive(path).frame.rows() == [tuple(cell or None for cell in row) for row in rows]


def test_a_stray_quote_in_a_tsv_does_not_undo_the_quotes_around_a_carriage_return(read):
    assert read('id\ttitle\n1\t"a\rb"\n2\t5" disk\n')["title"].to_list() == ["a\rb", '5" disk']
