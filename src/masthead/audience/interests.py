"""What a topic model makes of posts, summed for whoever they belong to."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead import notes
from masthead.archive.executor import Work
from masthead.archive.roles import TEXT_ROLES, guess_roles
from masthead.archive.table import Archive
from masthead.errors import MastheadError
from masthead.features.stories import ALL_TEXT
from masthead.kernels.compiling import kernel
from masthead.tasks.applying import map_stories
from masthead.tasks.levels import Levels
from masthead.tasks.model import Model
from masthead.tasks.options import Options, given_roles, listed
from masthead.tasks.tags import Tags
from masthead.tasks.task import Outputs
from masthead.tasks.topic import Topic
from masthead.text.utf8 import text_chunks

UNPLACED = -1
_CHUNK_POSTS = 1 << 14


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

    def read_posts(self, posts: Archive, options: Options) -> pl.DataFrame:
        """As `Model.stories`, except that a model of articles reads a post's one text as their longest."""
        reader = self.model.reader
        found = guess_roles(posts, given_roles(options), ignore=listed(options.get("ignore")))
        texts = [found[role] for role in TEXT_ROLES if role in found]
        if len(reader.markup) == 1 or len(texts) != 1:
            return self.model.stories(posts, options)
        longest = [role for role in TEXT_ROLES if role in reader.markup][-1]
        notes.tell(f"Reading {texts[0]!r} in place of all the model's texts.")
        return replace(reader, roles={longest: texts[0]}).read(posts)

    def chances(self, stories: pl.DataFrame) -> Outputs:
        """Calibrated. With several labels a story, they need not sum to 1."""
        values, recognised = self.model.task.estimates(self.model.predictor.outputs(stories))
        return Outputs(values.take(self.columns, axis=1), recognised)


class Placing(NamedTuple):
    """Each post's likeliest interest or `UNPLACED`, and each group's sums over its placed posts."""

    best: NDArray[np.int32]
    confidence: NDArray[np.float32]
    sums: NDArray[np.float64]
    """Of weight times chance, by group and interest."""


def place(
    interests: Interests, stories: pl.DataFrame, posts: pl.DataFrame, min_confidence: float, work: Work
) -> Placing:
    """`posts` has `group`, which counts up from 0, `weight`, and `story`: a row of `stories`."""
    story, groups = posts["story"].to_numpy(), posts["group"].to_numpy().astype(np.int64)
    weights, parents = posts["weight"].to_numpy().astype(np.float64), interests.parents
    chances: Callable[[NDArray[np.uint32]], Outputs]
    if len(posts) > len(stories):  # Stories are shared, so each is read once.
        chances = Outputs.joined(map_stories(interests.chances, stories, work, "Reading stories")).take
        runs = [slice(first, first + _CHUNK_POSTS) for first in range(0, len(posts), _CHUNK_POSTS)]
    else:
        chances, runs = partial(_chances_of, interests, stories), text_chunks(stories[ALL_TEXT][story])

    def place_run(run: slice) -> Placing:
        own = groups[run] - groups[run.start]
        sums = np.zeros((own[-1] + 1, len(parents)))
        part = Placing(np.empty(len(own), np.int32), np.zeros(len(own), np.float32), sums)
        _place(*chances(story[run]), parents, own, weights[run], float(min_confidence), part)
        return part

    sums = np.zeros((groups[-1] + 1, len(parents)))
    whole = Placing(np.empty(len(posts), np.int32), np.empty(len(posts), np.float32), sums)
    for run, part in zip(runs, work.map(place_run, runs, "Placing posts"), strict=True):
        whole.best[run], whole.confidence[run] = part.best, part.confidence
        sums[groups[run.start] :][: len(part.sums)] += part.sums
    return whole


def likeliest(interests: Interests, sums: NDArray[np.float64]) -> pl.DataFrame:
    """`interest, subinterest, confidence` for each row of sums, chosen as for a single post."""
    rows = len(sums)
    chosen = Placing(np.empty(rows, np.int32), np.zeros(rows, np.float32), np.zeros((1, sums.shape[1])))
    nobody = np.zeros(rows, np.int64), np.zeros(rows)
    _place(sums.astype(np.float32), sums.max(axis=1) > 0, interests.parents, *nobody, 0.0, chosen)
    named = interests.names[chosen.best].with_columns(confidence=chosen.confidence.astype(float).round(4))
    return named.select(pl.when(pl.Series(chosen.best != UNPLACED)).then(pl.all()))


def _chances_of(interests: Interests, stories: pl.DataFrame, rows: NDArray[np.uint32]) -> Outputs:
    return interests.chances(stories[rows])


@kernel
def _place(
    chances: NDArray[np.float32],
    recognised: NDArray[np.bool_],
    parents: NDArray[np.int64],
    groups: NDArray[np.int64],
    weights: NDArray[np.float64],
    min_confidence: float,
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
                row[at] += own[at] * scale
