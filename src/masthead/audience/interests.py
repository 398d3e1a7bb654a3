"""What a topic model makes of posts, summed for whoever they belong to."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead import notes
from masthead.archive.executor import Work
from masthead.archive.parts import Parts
from masthead.archive.roles import TEXT_ROLES, guess_roles
from masthead.errors import MastheadError
from masthead.features.stories import ALL_TEXT, StoryReader
from masthead.kernels.compiling import kernel
from masthead.tasks.applying import story_chunks
from masthead.tasks.levels import Levels
from masthead.tasks.model import Model
from masthead.tasks.options import Options, given_roles, listed
from masthead.tasks.tags import Tags
from masthead.tasks.task import Outputs
from masthead.tasks.topic import Topic

UNPLACED = -1
_GRAINS = 2.0**24
"""Multiples of one over this add up without rounding, and so alike in any order."""


@dataclass(frozen=True)
class Interests:
    """A model's finest answers: its fine labels, and the coarse ones that have none."""

    model: Model
    names: pl.DataFrame
    """`interest, subinterest`, with those of one interest together."""
    columns: NDArray[np.int64]
    """Where each is among the task's estimates."""

    @classmethod
    def of(cls, model: Model) -> Self:
        task = model.task
        if not isinstance(task, Topic | Levels | Tags):
            raise MastheadError(f"Interests come from a topic model, and this is a {task.name} model.")
        top = task.coarse if isinstance(task, Levels) else task.single if isinstance(task, Tags) else task
        fine, parents = (task.fine_labels, task.parents) if isinstance(task, Levels) else ((), ())
        children = pl.DataFrame(
            {
                "parent": np.array(parents, np.int64),
                "subinterest": pl.Series(fine, dtype=None if fine else pl.String),
                "column": top.width + np.arange(len(fine)),
            }
        )
        coarse = pl.DataFrame({"interest": top.labels, "parent": np.arange(top.width)})
        both = coarse.join(children, on="parent", how="left", maintain_order="left_right")
        columns = both["column"].fill_null(both["parent"]).to_numpy()
        return cls(model, both.select("interest", "subinterest"), columns)

    @property
    def parents(self) -> NDArray[np.int64]:
        """The number of each one's coarse interest."""
        return self.names["interest"].rle_id().to_numpy().astype(np.int64)

    def coarse(self, shares: NDArray[np.float64]) -> NDArray[np.float64]:
        """Each row's shares, summed by coarse interest."""
        return np.add.reduceat(shares, np.unique(self.parents, return_index=True)[1], axis=1)

    def reader(self, parts: Parts, options: Options, *, of_posts: bool = True) -> StoryReader:
        """The model's own, except that a model of articles reads a post's one text as their longest."""
        reader, texts = self.model.reader, []
        if of_posts and len(reader.markup) > 1:
            found = guess_roles(parts.sample, given_roles(options), ignore=listed(options.get("ignore")))
            texts = [found[role] for role in TEXT_ROLES if role in found]
        if len(texts) == 1:
            longest = [role for role in TEXT_ROLES if role in reader.markup][-1]
            notes.tell(f"Reading {texts[0]!r} in place of all the model's texts.")
            return replace(reader, roles={longest: texts[0]})
        return self.model.reader_for(parts.sample, options).for_parts(parts, options.get("date_format"))

    def chances(self, stories: pl.DataFrame, work: Work) -> Iterator[Outputs]:
        """Calibrated, a chunk at a time. With several labels a story, they need not sum to 1."""
        chunks = story_chunks(stories[ALL_TEXT], self.model.predictor)
        return work.map(self._chances, [stories[rows] for rows in chunks], "Placing posts")

    def _chances(self, stories: pl.DataFrame) -> Outputs:
        values, recognised = self.model.task.estimates(self.model.predictor.outputs(stories))
        return Outputs(values.take(self.columns, axis=1), recognised)


class Placing(NamedTuple):
    """Each post's likeliest interest or `UNPLACED`, and each group's sums over its placed posts."""

    best: NDArray[np.int32]
    confidence: NDArray[np.float32]
    sums: NDArray[np.float64]
    """Of weight times chance, by group and interest."""

    @classmethod
    def of(cls, posts: int, groups: int, interests: int) -> Self:
        return cls(np.empty(posts, np.int32), np.zeros(posts, np.float32), np.zeros((groups, interests)))


def place(
    chances: Outputs,
    parents: NDArray[np.int64],
    groups: NDArray[Any],
    placing: Placing,
    weights: NDArray[np.float64] | None = None,
    min_confidence: float = 0.0,
    *,
    exact: bool = False,
) -> None:
    """Fill in `placing` for these posts, and add to its sums. `exact` ones are the same in any order."""
    # Each kind of array would be compiled for anew.
    values = np.require(chances.values, requirements=["C", "W"])
    recognised = np.require(chances.recognised, requirements=["C", "W"])
    weights = np.ones(len(groups)) if weights is None else weights.copy()
    _place(
        values, recognised, parents, groups.astype(np.int64), weights, float(min_confidence), exact, placing
    )


def likeliest(interests: Interests, sums: NDArray[np.float64]) -> pl.DataFrame:
    """`interest, subinterest, confidence` for each row of sums, chosen as for a single post."""
    chosen = Placing.of(len(sums), 1, sums.shape[1])
    place(
        Outputs(sums.astype(np.float32), np.asarray(sums.any(axis=1))),
        interests.parents,
        np.zeros(len(sums)),
        chosen,
    )
    named = interests.names[chosen.best].with_columns(confidence=chosen.confidence.astype(float).round(4))
    return named.select(pl.when(pl.Series(chosen.best != UNPLACED)).then(pl.all()))


@kernel
def _place(
    chances: NDArray[np.float32],
    recognised: NDArray[np.bool_],
    parents: NDArray[np.int64],
    groups: NDArray[np.int64],
    weights: NDArray[np.float64],
    min_confidence: float,
    exact: bool,
    placing: Placing,
) -> None:
    """As in `predict`, the best is the likeliest child of the likeliest parent."""
    best, confidence, sums = placing
    for post in range(len(best)):
        own, best[post] = chances[post], UNPLACED
        total = family = most = 0.0
        child = chosen = 0
        for at in range(len(own)):
            if at and parents[at] != parents[at - 1]:
                family, child = 0.0, at
            total, family = total + own[at], family + own[at]
            child = at if own[at] > own[child] else child
            if family >= most:
                most, chosen = family, child
        if recognised[post] and total > 0 and most >= min_confidence * total:
            best[post], confidence[post] = chosen, most / total
            row, scale = sums[groups[post]], weights[post] / total
            for at in range(len(own)):
                row[at] += np.rint(own[at] * scale * _GRAINS) / _GRAINS if exact else own[at] * scale
