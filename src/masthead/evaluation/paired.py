"""Whether two models differ on the same rows: McNemar's test for labels, a paired t-test for counts."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from masthead.notes import counted

_LEVEL = 0.05


@dataclass(frozen=True)
class Paired:
    other: str
    """What the other model is called."""
    rows: int
    test: str
    """`mcnemar` or `t`."""
    metric: str
    """`accuracy` or `rmse`."""
    score: float
    other_score: float
    p_value: float
    """Two-sided."""

    @property
    def outcome(self) -> str:
        if self.p_value >= _LEVEL:
            return "no clear difference"
        return "better" if (self.score > self.other_score) == (self.metric == "accuracy") else "worse"

    @property
    def sentence(self) -> str:
        metric, test = ("accuracy", "McNemar's test") if self.test == "mcnemar" else ("RMSE", "paired t-test")
        chance = "p < 0.001" if self.p_value < 0.001 else f"p = {self.p_value:.3f}"
        return (
            f"On {counted(self.rows, 'row')} that neither had seen, its {metric} is {self.score:,.3f} "
            f"against {self.other_score:,.3f} for {self.other}: {self.outcome} ({test}, {chance})."
        )


def paired_test(losses: NDArray[Any], other_losses: NDArray[Any], other: str) -> Paired:
    """Each row's loss is whether its label was wrong, or its squared error."""
    from scipy import special

    rows = len(losses)
    if losses.dtype == np.bool_:
        lost, won = int((losses & ~other_losses).sum()), int((~losses & other_losses).sum())
        exact = min(1.0, 2 * float(special.bdtr(min(lost, won), lost + won, 0.5)))
        return Paired(
            other, rows, "mcnemar", "accuracy", float((~losses).mean()), float((~other_losses).mean()), exact
        )
    differences = losses.astype(np.float64) - other_losses
    error = differences.std(ddof=1) / math.sqrt(rows) if rows > 1 else 0
    p_value = 2 * float(special.stdtr(rows - 1, -abs(differences.mean()) / error)) if error else 1.0
    return Paired(other, rows, "t", "rmse", math.sqrt(losses.mean()), math.sqrt(other_losses.mean()), p_value)
