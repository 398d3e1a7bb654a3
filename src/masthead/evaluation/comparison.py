"""Several recipes or settings on one hold-out."""

from dataclasses import dataclass
from html import escape

import polars as pl

from masthead.evaluation.paired import Paired
from masthead.evaluation.result import Evaluation


@dataclass(frozen=True)
class Contender:
    name: str
    """The recipe with its swept settings, such as `boosted views=bold`."""
    recipe: str
    swept: dict[str, str]
    evaluation: Evaluation
    seconds: float
    """To fit and test."""
    against_best: Paired | None
    """None for the best itself."""


@dataclass(frozen=True)
class Comparison:
    contenders: tuple[Contender, ...]
    """In the order in which they were asked for."""

    @property
    def best(self) -> Contender:
        return next(each for each in self.contenders if each.against_best is None)

    @property
    def verdict(self) -> str:
        tests = {each.name: each.against_best for each in self.contenders if each.against_best}
        close = [name for name, test in tests.items() if test.outcome == "no clear difference"]
        rivals = (
            f" It is not clearly better than {', '.join(close)}."
            if close
            else " It is clearly ahead." * bool(tests)
        )
        return f"The best is {self.best.name}.{rivals} {self.best.evaluation.verdict}"

    @property
    def table(self) -> pl.DataFrame:
        """A row for each contender, and the baseline's. `p_value` is of the paired test with the best."""
        rows = [
            {
                "recipe": each.recipe,
                **each.swept,
                **each.evaluation.metrics,
                "seconds": round(each.seconds, 2),
            }
            | {"p_value": each.against_best and each.against_best.p_value}
            | {"versus_best": each.against_best.outcome if each.against_best else "best"}
            for each in self.contenders
        ]
        best = self.best.evaluation
        baseline = {"recipe": "baseline"} | {name: best.baseline_of(name) for name in best.metrics}
        swept = dict.fromkeys(key for each in self.contenders for key in each.swept)
        table = pl.DataFrame([*rows, baseline], infer_schema_length=None)
        return table.select("recipe", *swept, pl.exclude("recipe", *swept)).cast({"p_value": pl.Float64})

    @property
    def by_class(self) -> pl.DataFrame:
        """Precision, recall and F1 of each contender for each class."""
        return pl.DataFrame(
            [
                {"recipe": each.recipe, **each.swept, **vars(score)}
                for each in self.contenders
                for score in each.evaluation.classes
            ],
            infer_schema_length=None,
        )

    def __repr__(self) -> str:
        return f"{self.verdict}\n{self.table}"

    def _repr_html_(self) -> str:
        return f"<p>{escape(self.verdict)}</p>{self.table._repr_html_()}"
