import polars as pl
import pytest

from masthead.archive.writing import write_table
from masthead.errors import MastheadError
from masthead.text.dictionary import read_dictionary


@pytest.mark.parametrize("kind", ["csv", "tsv", "jsonl", "parquet", "xlsx"])
def test_the_table_of_new_words_is_read_in_any_format(tmp_path, kind):
    words = ("显眼包", "new york", "007", "=sum")
    write_table(pl.DataFrame({"trend": "rising", "word": words, "score": 1.5}), tmp_path / f"w.{kind}")
    assert read_dictionary(tmp_path / f"w.{kind}") == words


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        (
            "user.dict",
            "云计算 5\n显眼包 3 nz\n台中\n凱特琳 nz\nEdu Trust认证 2000\n",
            ("云计算", "显眼包", "台中", "凱特琳", "Edu Trust认证"),
        ),
        ("user.txt", "Go 5 eng\nC++ 3\n", ("Go", "C++")),
        (
            "list.txt",
            "\ufeffGo\r\n\r\n Windows 11 \r\nlog in\r\nGo\r\nyes, we can",
            ("Go", "Windows 11", "log in", "yes, we can"),
        ),
        ("list.csv", "Go\n显眼包\n", ("Go", "显眼包")),
        ("list.txt", "Word\nGo\n", ("Go",)),
        ("saved.txt", "word,score\nGo,2\n", ("Go",)),
        ("empty.txt", "", ()),
    ],
)
def test_lists_and_jiebas_format_are_read(tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content.encode())
    assert read_dictionary(str(tmp_path / name)) == words


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16"])
def test_a_list_in_another_encoding_is_read(tmp_path, encoding):
    words = ("人工智能", "云计算", "新能源汽车", "数字经济", "高质量发展", "我们的生活")
    (tmp_path / "w.txt").write_bytes("\n".join(words).encode(encoding))
    assert read_dictionary(tmp_path / "w.txt") == words


def test_python_lists_and_tables_are_read():
    assert read_dictionary(["Go", "K线图", "Go"]) == ("Go", "K线图")
    assert read_dictionary({"K线图", "Go"}) == ("Go", "K线图")
    assert read_dictionary(pl.DataFrame({"n": [1, 2], "Word": ["Go", None]})) == ("Go",)


def test_a_table_without_words_and_a_missing_file_are_named(tmp_path):
    with pytest.raises(MastheadError, match="no column 'word'"):
        read_dictionary(pl.DataFrame({"term": ["Go"], "score": [1]}))
    with pytest.raises(MastheadError, match="no file"):
        read_dictionary(tmp_path / "absent.txt")
