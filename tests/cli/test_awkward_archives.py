"""Ordinary files that break text tools, from the file to the answer."""

import json

import polars as pl
import pytest

ROWS = [("00123", "Goal for the striker", "sport"), ("007", "The minister,\nthe senate", "politics")]
CLEAN = 'id,title\n00123,Goal for the striker\n007,"The minister,\nthe senate"\n'


@pytest.fixture
def predict(cli, topic_model_file, tmp_path):
    def predict(content, name="in.csv", code=0):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return cli("predict", topic_model_file, name, code=code)

    return predict


@pytest.fixture
def train(cli, tmp_path):
    def train(table, *flags, target="section", code=0):
        pl.DataFrame(table).write_csv(tmp_path / "news.csv")
        return cli("train", "news.csv", "--target", target, "-o", "model", *flags, code=code)

    return train


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        '\ufeffWeekly export\n\nid;title\n\n00123;Goal for the striker\n007;"The minister,\nthe senate"\n\n',
    ],
)
def test_line_breaks_ids_and_untidy_saving_change_nothing(predict, content):
    assert predict(content).table.select("id", "title", "predicted").rows() == ROWS


def test_a_stray_byte_is_named_by_line(predict):
    assert "Line 3" in predict("title\nŽoga čez gol\n".encode() + b"goal \xff\n", code=2).err


def test_a_cell_of_two_megabytes_comes_out_unchanged(predict):
    text = "goal 猫, " * 220_000
    assert predict(f'id,title\n1,"{text}"\n').table.select("title", "predicted").rows() == [(text, "sport")]


def test_a_row_without_a_text_stays_with_a_note(predict):
    table = predict('id,title\n1,\n2,""\n3,"  "\n4,NaN\n5,goal\n').table
    assert table["predicted"].to_list() == [None] * 4 + ["sport"]
    assert table["note"].is_null().to_list() == [False] * 4 + [True]


def test_a_key_or_a_text_that_first_appears_in_row_5000_is_kept(predict):
    rows = [{"title": "goal", "n": 1}] * 4999 + [{"title": "goal", "n": "many", "late": "here"}]
    table = predict("\n".join(map(json.dumps, rows)), "in.jsonl").table
    assert table.select("n", "late").tail(2).rows() == [("1", None), ("many", "here")]


def test_angle_brackets_in_a_plain_column_hide_no_word(train, cli):
    texts = [
        f"AT&T <{ticker}> rises; x<{tail} {n}"
        for n in range(9)
        for ticker in ("AAPL", "MSFT")
        for tail in "yz"
    ]
    labels = ["AAPL y", "AAPL z", "MSFT y", "MSFT z"]
    train({"title": texts, "section": labels * 9})
    assert cli("predict", "model", "news.csv").table["predicted"].to_list() == labels * 9


def test_ambiguous_dates_ask_for_a_format_until_one_row_settles_them(train, make_archive):
    dates = [f"{day:02}/04/2024" for day in range(1, 11) for _ in range(24)]
    archive = make_archive(240).with_columns(date=pl.Series(dates))
    assert "--date-format" in train(archive, code=2).err
    assert train(archive, "--date-format", "dd/mm/yyyy", "--json").json["holdout"] == "time"
    settled = archive.with_columns(date=pl.Series([*dates[:-1], "25/04/2024"]))
    assert train(settled, "--json").json["holdout"] == "time"


def test_one_days_stories_are_ordered_by_the_clock_beside_the_date(train, make_archive):
    clocks = pl.Series(
        [f"{row // 10}:{row % 10}0" if row % 10 < 6 else f"{row // 10}:5{row % 10}" for row in range(200)]
    )
    archive = make_archive(200).with_columns(date=pl.lit("2024-04-25"), time=clocks)
    assert train(archive, "--holdout", "time", "--json").json["rows"] == 36


def test_a_missing_target_lists_the_columns_and_the_nearest(train, make_archive):
    message = train(make_archive(12), target="secton", code=2).err
    assert "Did you mean 'section'" in message
    assert "'id', 'title', 'section'" in message


@pytest.mark.parametrize(
    "labels", [["World News", "007", "体育"], ["007", "01", "7"], ["NA", "None", "Arts, Culture"]]
)
@pytest.mark.parametrize("target", ["section", "label"])
def test_labels_are_predicted_exactly_as_typed(train, cli, make_archive, labels, target):
    train({"title": make_archive(60)["title"], target: labels * 20}, target=target)
    assert cli("predict", "model", "news.csv").table["predicted"].to_list() == labels * 20


def test_one_class_is_refused(train, make_archive):
    assert "only one class" in train(make_archive(12).with_columns(section=pl.lit("sport")), code=2).err


def test_twelve_rows_with_a_class_of_one_train_and_say_how_little_that_means(train, cli, make_archive):
    outcome = train(
        make_archive(11).vstack(pl.DataFrame({"id": "x", "title": "Blizzard", "section": "weather"}))
    )
    assert "mean little" in outcome.out
    assert "too few" in outcome.err
    assert cli("predict", "model", "--say", "Blizzard").table["predicted"].item() == "weather"
