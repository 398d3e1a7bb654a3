"""What a test of a model found. The terminal, JSON and notebooks all draw from this."""

from dataclasses import asdict, dataclass
from html import escape
from typing import Any

from masthead.notes import counted

_TESTED_ON = {
    "time": "the latest {rows}",
    "outlet": "{rows} from outlets it had not seen",
    "user": "{rows} from users it had not seen",
    "random": "{rows} held out at random",
    "folds": "all {rows}, each held out in turn",
    "given": "the given {rows}",
}
_METRIC_NAMES = {"macro_f1": "macro F1", "auroc": "AUROC"}
_FEW_ROWS = 50


@dataclass(frozen=True)
class ClassScore:
    label: str
    rows: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Scores:
    """A task's figures for some rows, beside those of its baseline."""

    metrics: dict[str, float | None]
    baseline: dict[str, float | None]
    baseline_name: str
    headline: str
    """The metric that the verdict is about."""
    interval: tuple[float, float]
    """95%, of the headline metric."""
    beats_baseline: bool
    classes: tuple[ClassScore, ...] = ()


@dataclass(frozen=True)
class Evaluation(Scores):
    task: str = ""
    target: str = ""
    holdout: str = "given"
    rows: int = 0
    """How many were scored."""
    training_rows: int = 0
    """How many the finished model was fitted on."""
    seen_rows: int = 0
    """Left out of the test because the model had trained on their text."""
    unanswered_rows: int = 0

    @property
    def verdict(self) -> str:
        score, baseline = self.metrics[self.headline], self.baseline[self.headline]
        low, high = self.interval
        sentences = [
            f"On {_TESTED_ON[self.holdout].format(rows=counted(self.rows, 'row'))}, "
            f"{metric_name(self.headline)} is {figure(score)} "
            f"(95% interval {figure(low)} to {figure(high)}), against {figure(baseline)} for {self.baseline_name}."
        ]
        if not self.beats_baseline:
            sentences.append("The model is no better than that baseline, as far as this test can tell.")
        if self.rows < _FEW_ROWS:
            sentences.append("With so few rows, these figures mean little.")
        if self.seen_rows:
            sentences.append(f"Left out: {counted(self.seen_rows, 'row')} whose text it had trained on.")
        if self.unanswered_rows:
            sentences.append(f"Counted as wrong: {counted(self.unanswered_rows, 'row')} with no answer.")
        return " ".join(sentences)

    def table(self) -> list[tuple[str, str, str]]:
        """Each metric's name, value and baseline, as they are shown."""
        return [
            (metric_name(name), figure(value), figure(self.baseline.get(name)))
            for name, value in self.metrics.items()
        ]

    def to_dict(self) -> dict[str, Any]:
        first = {"task": self.task, "target": self.target, "rows": self.rows, "holdout": self.holdout}
        return first | {"verdict": self.verdict} | asdict(self)

    def __repr__(self) -> str:
        lines = [f"{name:<16}{value:>9}{baseline:>10}" for name, value, baseline in self.table()]
        return "\n".join([self.verdict, "", f"{'model':>25}{'baseline':>10}", *lines])

    def _repr_html_(self) -> str:
        rows = "".join(
            f"<tr><th>{escape(name)}</th><td>{value}</td><td>{base}</td></tr>"
            for name, value, base in self.table()
        )
        head = "<tr><th></th><th>model</th><th>baseline</th></tr>"
        return f"<p>{escape(self.verdict)}</p><table>{head}{rows}</table>"


def metric_name(key: str) -> str:
    return _METRIC_NAMES.get(key, key.replace("_", " "))


def figure(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.3f}" if abs(value) < 10 else f"{value:,.1f}"
