"""What a test of a model found. The terminal, JSON and notebooks all draw from this."""

from dataclasses import asdict, dataclass
from html import escape
from typing import Any

from masthead.evaluation.cutoffs import Cutoff, describe_cutoffs
from masthead.evaluation.paired import Paired
from masthead.notes import counted

_TESTED_ON = {
    "time": "the latest {rows}",
    "outlet": "{rows} from outlets it had not seen",
    "user": "{rows} from users it had not seen",
    "random": "{rows} held out at random",
    "folds": "all {rows}, each held out in turn",
    "given": "the given {rows}",
}
_METRICS = {
    "accuracy": ("accuracy", "The share of rows answered exactly right."),
    "balanced_accuracy": ("balanced accuracy", "The share of right answers when each side has an equal say."),
    "macro_f1": ("macro F1", "Weighs rare labels as much as common ones. 1 is perfect."),
    "micro_f1": ("micro F1", "Weighs every label of every row alike. 1 is perfect."),
    "precision": ("precision", "The share of given labels that are right."),
    "recall": ("recall", "The share of true labels that were given."),
    "auroc": ("AUROC", "How well it tells two labels apart. 0.5 is chance, 1 is perfect."),
    "mean_confidence": ("mean confidence", "Should be near the share of answers that are right."),
    "rmse": ("RMSE", "The error of the expected count, with large misses weighing most. Lower is better."),
    "mae": ("MAE", "How far the median forecast is off, on average."),
    "spearman": ("Spearman", "How well it ranks stories. 0 is chance, 1 is perfect."),
    "coverage": ("coverage", "The share of counts inside the 80% range. Should be near 0.8."),
}
"""Each metric's name and meaning."""
TRIVIAL_FORECASTS = {
    "": "the training mean",
    "recent_mean_": "the recent mean",
    "median_": "the training median",
    "recent_median_": "the recent median",
}
"""Each trivial forecast's prefix in `Scores.baseline`, and its name."""
_FINE = "_fine"
_ERRORS = ("rmse", "mae")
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
    baseline_key: str = ""
    """The entry of `baseline` that the verdict is against, if it is not the headline's own."""
    cutoffs: tuple[Cutoff, ...] = ()
    """For labels: what `--min-confidence` buys."""

    def baseline_of(self, metric: str) -> float | None:
        """The figure to beat: of several trivial forecasts, the one with the least such error."""
        if metric == self.headline and self.baseline_key:
            return self.baseline[self.baseline_key]
        if metric not in _ERRORS:
            return self.baseline.get(metric)
        errors = (self.baseline.get(prefix + metric) for prefix in TRIVIAL_FORECASTS)
        return min((error for error in errors if error is not None), default=None)

    def trivial_forecasts(self) -> list[tuple[str, float | None, float | None]]:
        """Each one's name, RMSE and MAE. One that only repeats another is left out."""
        names: dict[tuple[float | None, float | None], str] = {}
        for prefix, name in TRIVIAL_FORECASTS.items():
            names.setdefault((self.baseline[f"{prefix}rmse"], self.baseline[f"{prefix}mae"]), name)
        return [(name, *errors) for errors, name in names.items()]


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
    against: Paired | None = None
    """A paired test with another model."""

    @property
    def doubtful(self) -> bool:
        return not self.beats_baseline or self.rows < _FEW_ROWS

    @property
    def verdict(self) -> str:
        score, baseline = self.metrics[self.headline], self.baseline_of(self.headline)
        low, high = self.interval
        sentences = [
            f"On {_TESTED_ON[self.holdout].format(rows=counted(self.rows, 'row'))}, "
            f"{metric_name(self.headline)} is {figure(score)} "
            f"(95% interval {figure(low)} to {figure(high)}), "
            f"against {figure(baseline)} for {self.baseline_name}."
        ]
        if not self.beats_baseline:
            sentences.append("The model is no better than that baseline, as far as this test can tell.")
        if self.rows < _FEW_ROWS:
            sentences.append("With so few rows, these figures mean little.")
        if self.seen_rows:
            sentences.append(f"Left out: {counted(self.seen_rows, 'row')} whose text it had trained on.")
        if self.unanswered_rows:
            sentences.append(f"Counted as wrong: {counted(self.unanswered_rows, 'row')} with no answer.")
        if self.against is not None:
            sentences.append(self.against.sentence)
        return " ".join(sentences)

    def table(self) -> list[tuple[str, str, str]]:
        """Each metric's name, value and baseline, as they are shown."""
        return [
            (metric_name(name), figure(value), figure(self.baseline_of(name)))
            for name, value in self.metrics.items()
        ]

    def to_dict(self) -> dict[str, Any]:
        first = {"task": self.task, "target": self.target, "rows": self.rows, "holdout": self.holdout}
        return first | {"verdict": self.verdict} | asdict(self)

    def __repr__(self) -> str:
        lines = [f"{name:<16}{value:>9}{baseline:>10}" for name, value, baseline in self.table()]
        advice = describe_cutoffs(self.cutoffs)
        return "\n".join(
            [self.verdict, "", f"{'model':>25}{'baseline':>10}", *lines, *[""] * bool(advice), *advice]
        )

    def _repr_html_(self) -> str:
        rows = "".join(
            f"<tr><th>{escape(name)}</th><td>{value}</td><td>{base}</td></tr>"
            for name, value, base in self.table()
        )
        head = "<tr><th></th><th>model</th><th>baseline</th></tr>"
        return f"<p>{escape(self.verdict)}</p><table>{head}{rows}</table>"


def metric_name(key: str) -> str:
    if key.endswith(_FINE):
        return f"fine {metric_name(key.removesuffix(_FINE))}"
    return _METRICS[key][0] if key in _METRICS else key.replace("_", " ")


def metric_meaning(key: str) -> str:
    if key.endswith(_FINE):
        return "The same, for the finer level."
    return _METRICS[key][1] if key in _METRICS else ""


def figure(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.3f}" if abs(value) < 10 else f"{value:,.1f}"
