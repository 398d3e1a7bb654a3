"""`predict --by`, on answers that the tests supply, so that every mean is known."""

import polars as pl
import pytest
from scipy import stats

import masthead
from masthead.archive.reading import read_archive
from masthead.errors import MastheadError
from masthead.reports.summary import write_summary_report
from masthead.tasks.summary import summarise


@pytest.fixture
def sum_up(topic_model):
    def run(answers, by, within=None, **columns):
        added = pl.DataFrame(answers)
        archive = read_archive(pl.DataFrame({"title": ["A few words of a title"] * len(added)} | columns))
        return summarise(topic_model, archive, added, by, within, {})

    return run


def test_means_have_students_interval_and_no_group_vanishes(sum_up):
    table = sum_up(
        {"expected": [10.0, 12, 17, 5, None, 7]}, "desk", desk=["a", "a ", "a", "b", "c", None]
    ).table
    low, high = stats.ttest_1samp([10, 12, 17], 0).confidence_interval()
    assert table.columns == ["desk", "stories", "expected", "low", "high"]
    assert table.row(0) == ("a", 3, 13, pytest.approx(low), pytest.approx(high))
    assert table.rows()[1:] == [("b", 1, 5, None, None), ("c", 0, None, None, None), (None, 1, 7, None, None)]


def test_shares_have_wilsons_interval(sum_up):
    table = sum_up({"predicted": ["x", "y", "y", "y", "x"]}, "desk", desk=[1, 1, 1, 1, 2]).table
    assert table.select("desk", "stories", "predicted", "share").rows() == [
        (1, 4, "y", 0.75),
        (1, 4, "x", 0.25),
        (2, 1, "x", 1),
    ]
    assert table.row(0)[-2:] == pytest.approx(stats.binomtest(3, 4).proportion_ci(method="wilson"), abs=1e-6)


def test_each_of_a_storys_tags_counts(sum_up):
    table = sum_up({"predicted": [["x", "y"], ["y"], [], ["y"]]}, "desk", desk=["a"] * 4).table
    assert table.select("predicted", "share").rows() == [("y", 0.75), ("x", 0.25)]


def test_a_story_counts_for_each_of_its_authors(sum_up):
    table = sum_up({"expected": [2.0, 4.0]}, "author", byline=["Ann Ash; Bo Birch", "Bo Birch"]).table
    assert table.select("author", "stories", "expected").rows() == [("Ann Ash", 1, 2), ("Bo Birch", 2, 3)]


def test_months_are_the_publishers_own(sum_up):
    times = ["2024-02-01T00:30:00+01:00", "2024-01-31T23:30:00+01:00", "2024-02-20T12:00:00+01:00"]
    table = sum_up({"expected": [1.0, 5.0, 3.0]}, "month", published=times).table
    assert table.select("month", "expected").rows() == [("2024-01", 5), ("2024-02", 2)]


def test_within_finds_the_gap_on_the_same_topics_where_plain_means_reverse_it(sum_up, caplog):
    """On either topic b is 1 above a, but a mostly covers the topic that is 10 higher."""
    desks, topics = ["a"] * 10 + ["b"] * 11, ["war"] * 9 + ["tax"] * 10 + ["war", "art"]
    answers = {
        "expected": [
            10.0 * (topic == "war") + (desk == "b") + 1 for desk, topic in zip(desks, topics, strict=True)
        ]
    }
    plain = sum_up(answers, "desk", desk=desks).table["expected"]
    assert plain[0] > plain[1]
    table = sum_up(answers, "desk", "beat", desk=desks, beat=topics).table
    assert table["expected"].to_list() == pytest.approx([6, 7])
    assert "1 story whose beat no other group has" in caplog.text


@pytest.mark.parametrize(
    ("by", "within", "message"),
    [("dsk", None, "Did you mean 'desk'"), ("month", None, "--time"), ("desk", "desk", "No two groups")],
)
def test_what_cannot_be_grouped_is_refused(sum_up, by, within, message):
    with pytest.raises(MastheadError, match=message):
        sum_up({"expected": [1.0, 2.0]}, by, within, desk=["a", "b"])


def test_a_topic_models_answers_are_summed_up_by_their_true_section(topic_model, make_archive):
    table = masthead.predict(topic_model, make_archive(30, seed=1), by="section")
    assert table.select("section", "predicted", "share").rows() == [
        (each, each, 1) for each in ("business", "politics", "sport")
    ]


@pytest.mark.parametrize("by", ["value", "month"])
@pytest.mark.parametrize("answers", [{"expected": [1.0, 2.0, 3.0]}, {"predicted": ["x", "y", "x"]}])
def test_the_report_draws_groups_and_keeps_their_names_as_text(sum_up, tmp_path, answers, by):
    summary = sum_up(
        answers, by, value=["<b>a", "<b>a", None], date=["2024-01-15", "2024-01-16", "2024-02-17"]
    )
    write_summary_report(tmp_path / "page.html", summary)
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "3 stories in 2 groups" in page
    assert ("2024-02-01T00:00:00" if by == "month" else "&lt;b&gt;a") in page
    assert "<b>a<" not in page
