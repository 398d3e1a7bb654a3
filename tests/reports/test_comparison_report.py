import masthead


def test_contenders_are_listed_best_first_with_their_own_figures(make_archive, tmp_path, browse, read_page):
    path = tmp_path / "report.html"
    sweep = {"cost": ["0.001", "100", "0.3"]}
    comparison = masthead.compare(
        make_archive(noise=0.4), "section", sweep=sweep, set={"bayes": 0}, report=path
    )
    page, by_name = read_page(path), {each.name: each for each in comparison.contenders}
    assert page.texts(".verdict") == [comparison.verdict]

    *rows, baseline = page.section("Scores").rows()
    assert {name: figures for name, *figures in rows} == {
        name: [f"{value:.3f}" for value in each.evaluation.metrics.values()] for name, each in by_name.items()
    }
    accuracies = [row[1] for row in rows]
    assert accuracies == sorted(accuracies, reverse=True) != accuracies[::-1]
    assert baseline[:2] == ["baseline", f"{comparison.best.evaluation.baseline['accuracy']:.3f}"]
    assert {name: outcome for name, outcome, _ in page.section("Is the difference real?").rows()} == {
        name: each.against_best.outcome for name, each in by_name.items() if each is not comparison.best
    }
    assert browse(path).texts(".chart .role-mark text") == [*(row[0] for row in rows), "baseline"]


def test_a_lone_recipe_has_no_paired_test(make_archive, tmp_path, read_page):
    masthead.compare(make_archive(), "section", report=tmp_path / "report.html")
    assert read_page(tmp_path / "report.html").texts("h2") == ["Scores", "Time", "Label by label"]
