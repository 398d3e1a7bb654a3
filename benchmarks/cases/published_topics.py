"""The published recipes for topics. Each case trains at full size, and takes minutes."""

import time
from collections.abc import Mapping
from statistics import mean

import masthead
from benchmarks.bench import Bench, Table
from masthead.evaluation.result import Evaluation
from masthead.learners.voters import LEARNERS
from masthead.tasks.recipes import find_recipe


def _tested(
    bench: Bench, name: str, target: list[str], recipe: str, settings: Mapping[str, object] | None = None
) -> tuple[Evaluation, str]:
    """The figures on the test rows, and the CPU seconds that training took."""
    train, test = bench.train_and_test(name)
    start = time.process_time()
    model = masthead.train(train, target, recipe=recipe, set=settings, threads=1)
    spent = time.process_time() - start
    return masthead.evaluate(model, test, threads=1), f"{spent:.0f}"


def headlines(bench: Bench) -> Table:
    """`masthead.train` with each recipe's defaults on the 36,000 training rows of nlpcc_headlines, then
    `evaluate` on its test rows, which leaves out those that copy a training row. Precision, recall and F1 are
    means over the 18 classes. Word vectors come from the training rows alone. CPU seconds are
    `time.process_time` of the whole `train`, its self-test and refit included, with `threads=1`.
    """
    entries: list[tuple[str, str, dict[str, str]]] = [
        *((f"`committee`, {name} alone", "committee", {"learners": name}) for name in LEARNERS),
        *((f"`{recipe}`", recipe, {}) for recipe in ("committee", "cnn-lstm", "hybrid", "fast")),
    ]
    rows = []
    for name, recipe, settings in entries:
        result, spent = _tested(bench, "nlpcc_headlines", ["label"], recipe, settings)
        means = (
            mean(getattr(each, kind) for each in result.classes) for kind in ("precision", "recall", "f1")
        )
        rows.append([name, result.metrics["accuracy"], *means, spent])
    header = ["Recipe", "Accuracy", "Precision", "Recall", "F1", "CPU seconds"]
    return Table("Published topic recipes: headlines", header, rows)


def dictionary_sizes(bench: Bench) -> Table:
    """The study's sweep of `committee`, by `compare` on the training rows of nlpcc_headlines, of which it
    holds out 18%. The test rows are not used.
    """
    sizes = find_recipe("topic", "committee").search["vocabulary"]
    train = bench.train_and_test("nlpcc_headlines")[0]
    swept = masthead.compare(train, "label", recipe="committee", sweep={"vocabulary": sizes}, threads=1)
    accuracies = [each.evaluation.metrics["accuracy"] for each in swept.contenders]
    header = ["Words", *(f"{size:,}" for size in sizes)]
    return Table("Published topic recipes: the committee's dictionary", header, [["Accuracy", *accuracies]])


def two_levels(bench: Bench) -> Table:
    """`masthead.train` with each recipe's defaults on the 10,837 training rows of duee_events (9 coarse and
    65 fine classes, no facts of users), then `evaluate` on its test rows, which leaves out those that copy a
    training row. CPU seconds are `time.process_time` of the whole `train`, with `threads=1`.
    """
    rows = []
    for recipe in ("bilstm-xgboost", "fast"):
        result, spent = _tested(bench, "duee_events", ["label", "label_fine"], recipe)
        for level, suffix in (("coarse", ""), ("fine", "_fine")):
            figures = (result.metrics[name + suffix] for name in ("accuracy", "macro_f1", "auroc"))
            rows.append([f"`{recipe}`", level, *figures, "" if suffix else spent])
    header = ["Recipe", "Level", "Accuracy", "Macro F1", "AUROC", "CPU seconds"]
    return Table("Published topic recipes: two levels", header, rows)


CASES = [headlines, dictionary_sizes, two_levels]
