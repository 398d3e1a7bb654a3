import random
from collections import Counter
from datetime import datetime, timedelta

import polars as pl
import pytest

import masthead


@pytest.fixture
def path(tmp_path):
    return tmp_path / "report.html"


@pytest.fixture(scope="module")
def scored(make_archive, tmp_path_factory, read_page):
    """A page on new rows, its evaluation, and what `predict` says of the same rows."""
    archive, path = make_archive(400, seed=7, noise=0.3), tmp_path_factory.mktemp("scored") / "report.html"
    model = masthead.train(make_archive(noise=0.3), "section")
    evaluation = masthead.evaluate(model, archive, report=path)
    return read_page(path), evaluation, model.predict(archive)


def test_the_page_opens_with_the_evaluations_verdict_and_figures(scored):
    page, evaluation, answers = scored
    assert page.texts(".verdict:not(.doubtful)")[0].endswith(evaluation.verdict)
    assert page.texts(".tile b") == [f"{value:.3f}" for value in evaluation.metrics.values()]
    assert page.texts(".tile b")[0] == f"{(answers['predicted'] == answers['section']).mean():.3f}"
    assert page.texts(".tile p")[0] == f"Baseline {evaluation.baseline['accuracy']:.3f}"
    rows = page.section("Label by label").rows()
    for each in evaluation.classes:
        figures = (f"{value:.3f}" for value in (each.precision, each.recall, each.f1))
        assert [each.label, str(each.rows), *figures] in rows


def test_confusions_are_those_of_predict(scored):
    page, _, answers = scored
    pairs = Counter(answers["section", "predicted"].rows())
    cells = page.section("What it confuses").chart_rows()
    assert {(cell["truth"], cell["answer"]): cell["rows"] for cell in cells} == pairs
    listed = [
        (truth, answer, int(rows)) for truth, answer, rows, _ in page.section("Commonest mistakes").rows()
    ]
    assert set(listed) == {(*pair, rows) for pair, rows in pairs.items() if pair[0] != pair[1]}
    assert [rows for *_, rows in listed] == sorted((rows for *_, rows in listed), reverse=True)


def test_each_least_confidence_shows_what_predict_would_answer(scored):
    page, _, answers = scored
    least, answered, right = page.section("Answering only when sure").rows()[-2]
    kept = answers.filter(pl.col("confidence") >= float(least))
    assert float(answered.strip(">%")) == pytest.approx(100 * len(kept) / len(answers), abs=1)
    assert right == f"{(kept['predicted'] == kept['section']).mean():.0%}"


def test_the_cases_are_real_mistakes_and_real_hits(scored):
    page, _, answers = scored
    wrong = answers.filter(pl.col("predicted") != pl.col("section")).sort("confidence", descending=True)
    mistakes, hits = (
        page.section(f"Its surest {kind}").texts(".quote") for kind in ("mistakes", "right answers")
    )
    assert mistakes[0] == wrong["title"][0]
    assert set(mistakes) <= set(wrong["title"])
    assert len(hits) == 6
    assert set(hits) <= set(answers["title"]) - set(wrong["title"])


def test_a_model_file_alone_gives_a_report_with_words_but_no_story(
    topic_model_file, topic_words, cli, path, read_page
):
    cli("evaluate", topic_model_file, "--report", path)
    page = read_page(path)
    assert page.texts(".quote") == []
    assert sum(cell["rows"] for cell in page.section("What it confuses").chart_rows()) == 300
    for label in page.section("Label by label").tree.css("tbody"):
        words = {word.text().lower() for word in label.css(".chips bdi")}
        assert len(words & set(topic_words[label.css_first("th").text()])) >= 6


def test_a_model_with_no_skill_is_marked(make_archive, path, read_page):
    masthead.train(make_archive(noise=1.0), "section", report=path)
    (verdict,) = read_page(path).texts(".verdict.doubtful")
    assert "no better than" in verdict
    assert "beats" not in verdict


def test_rows_with_no_answer_and_labels_the_model_lacks_are_shown(topic_model, path, read_page):
    archive = pl.DataFrame({"title": ["天气", "striker scores a goal"], "section": ["sport", "weather"]})
    masthead.evaluate(topic_model, archive, report=path)
    assert read_page(path).section("Commonest mistakes").rows() == [
        ["sport", "no answer", "1", "100%"],
        ["weather", "sport", "1", "100%"],
    ]


def test_a_test_with_no_answer_at_all_still_has_a_page(topic_model, path, read_page):
    masthead.evaluate(topic_model, pl.DataFrame({"title": ["天气"], "section": ["sport"]}), report=path)
    assert read_page(path).texts(".tile b")[0] == "0.000"


@pytest.mark.parametrize(("labels", "drawn", "folded"), [(2, 2, 0), (500, 20, 480)])
def test_the_page_stays_short_however_many_labels_there_are(labels, drawn, folded, path, read_page):
    chance = random.Random(0)
    rows = [
        (f"name{row % labels}x and word{chance.random()}", row % labels)
        for row in range(max(100, 5 * labels))
    ]
    archive = pl.DataFrame([(text, f"L{label}") for text, label in rows], ["title", "tag"], orient="row")
    masthead.train(archive, "tag", holdout="folds", report=path)
    page = read_page(path)
    assert len(page.tree.css(".labels tbody")) == labels
    assert len(page.tree.css("details .labels tbody")) == folded
    cells = page.section("What it confuses").chart_rows()
    assert len({cell[side] for cell in cells for side in ("truth", "answer")}) == drawn


def _commented(rows, seed):
    """A scandal draws about ten times the comments."""
    chance, stories = random.Random(seed), []
    for row in range(rows):
        busy = chance.random() < 0.2
        words = ["scandal" if busy else "weather", *(f"word{chance.randrange(40)}x" for _ in range(5))]
        time = datetime(2020 + seed, 1, 1) + timedelta(hours=12 * row)
        stories.append((" ".join(words), time, round(chance.gammavariate(4, 25 if busy else 2.5))))
    return pl.DataFrame(stories, ["title", "published", "comments"], orient="row")


@pytest.fixture(scope="module")
def count_model():
    return masthead.train(_commented(600, 0), "comments")


def test_a_count_page_has_the_figures_and_the_misses_of_predict(count_model, path, read_page):
    archive = _commented(200, 1)
    evaluation = masthead.evaluate(count_model, archive, report=path)
    page, answers = read_page(path), count_model.predict(archive).head(evaluation.rows)
    assert [float(text) for text in page.texts(".tile b")] == pytest.approx(
        list(evaluation.metrics.values()), rel=0.005
    )
    trivial = {name: float(rmse) for name, _, rmse in page.section("Beside trivial forecasts").rows()}
    assert trivial["The recent mean"] == pytest.approx(evaluation.baseline["recent_mean_rmse"], abs=0.05)
    dots = [dot for dot in page.section("Forecast against actual").chart_rows() if dot["rows"] is None]
    assert sorted(dot["actual"] for dot in dots) == sorted(answers["comments"])
    outside = answers.filter(~pl.col("comments").is_between("low", "high"))
    furthest = (outside["comments"] - outside["expected"]).abs().arg_max()
    assert page.section("Its largest misses").texts(".quote")[0] == outside["title"][furthest]
    assert "scandal" in page.section("Its usual reasons").texts(".card")[0]


def test_a_browser_draws_a_count_models_own_test(count_model, tmp_path, path, browse):
    count_model.save(tmp_path / "count.masthead")
    masthead.evaluate(tmp_path / "count.masthead", report=path)
    page = browse(path)
    assert len(page.tree.css(".chart > svg")) == 3
    assert len(page.section("Forecast against actual").tree.css(".role-mark.mark-symbol path")) > 100


def test_two_levels_are_drawn_by_the_coarse_one(make_archive, path, read_page):
    archive = make_archive(noise=0.3).with_columns(desk=pl.col("title").str.len_chars() % 2)
    metrics = masthead.train(archive, ["section", "desk"], report=path).evaluation.metrics
    page = read_page(path)
    tiles = dict(zip(page.texts(".tile span"), page.texts(".tile b"), strict=True))
    assert tiles["fine accuracy"] == f"{metrics['accuracy_fine']:.3f}"
    cells = page.section("What it confuses").chart_rows()
    assert sum(cell["rows"] for cell in cells if cell["right"]) == round(300 * metrics["accuracy"])


def test_a_storys_likeliest_tag_is_right_if_it_is_any_of_its_own(make_archive, path, read_page):
    archive = make_archive().with_columns(tags=pl.concat_list("section", pl.lit("all")))
    archive = archive.with_columns(
        tags=pl.when(pl.col("id").str.ends_with("7")).then("tags").otherwise(pl.concat_list("section"))
    )
    model = masthead.train(archive["title", "tags"], "tags")
    stories = {
        "striker goal coach": ["all", "sport"],
        "bank profit shares": ["zoo", "yard"],
        "senate ballot": ["zoo"],
    }
    masthead.evaluate(
        model, pl.DataFrame({"title": list(stories), "tags": list(stories.values())}), report=path
    )
    page = read_page(path)
    assert page.section("Its surest right answers").texts(".quote") == ["striker goal coach"]
    assert [row[:2] for row in page.section("Commonest mistakes").rows()] == [
        ["yard", "business"],
        ["zoo", "politics"],
    ]


def test_each_side_of_lean_has_only_the_phrases_that_pull_its_way(make_archive, topic_words, path, read_page):
    sides = {"business": "right", "politics": "left", "sport": "center"}
    masthead.train(make_archive().select("title", lean=pl.col("section").replace(sides)), "lean", report=path)
    labels = read_page(path).section("Label by label").tree.css("tbody")
    words = {
        each.css_first("th").text(): [word.text().lower() for word in each.css(".chips bdi")]
        for each in labels
    }
    for section, side in sides.items():
        assert words[side][0] in topic_words[section]
        assert not any("(" in word for word in words[side])
