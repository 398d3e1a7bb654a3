"""Recipe `bilstm-xgboost`, after Zhang and others (2020): a Bi-LSTM for the coarse label, and trees on its
activations and the user's facts for the fine one."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.evaluation.splits import Rows
from masthead.features.fact_terms import fact_columns
from masthead.features.facts import Facts
from masthead.features.history import Timeline
from masthead.learners.classes import balanced
from masthead.learners.neural.network import Shape
from masthead.learners.trees import Trees, Watched
from masthead.tasks.applying import map_stories
from masthead.tasks.levels import Levels
from masthead.tasks.predictors.network_trees import Family, NetworkTrees
from masthead.tasks.recipes.networks import Course, NetworkSettings
from masthead.tasks.recipes.recipe import Examples, Fit, Recipe, setting

_WATCHED_SHARE = 0.2
"""Of the trees' rows."""
_FEWEST_USERS = 10


@dataclass(frozen=True)
class Settings(NetworkSettings):
    dimensions: int = setting(200, "Of the word vectors that are trained", within=(2, 1000))
    rate: float = setting(0.005, "Adam's learning rate at the start", within=(1e-6, 0.1))
    batch: int = setting(64, "Rows in a batch", within=(1, 1024))
    dropout: float = setting(0.15, "The share of values dropped in training", within=(0, 0.9))
    word_dropout: float = setting(0.2, "The share of words and pieces dropped in training", within=(0, 0.9))
    units: int = setting(128, "Of each of the two Bi-LSTMs, both directions together", within=(2, 2048))
    activations: int = setting(64, "Units of the layer above them, which the trees read", within=(1, 2048))
    fine_loss: float = setting(1.0, "Weight of the fine labels in the network's loss", within=(0, 100))
    balance: int = setting(0, "Resample each label to this many training rows; 0 for none", within=(0, 1e6))
    tree_share: float = setting(
        0.2, "The share of rows kept from the network for the trees", within=(0.01, 0.9)
    )
    tree_rate: float = setting(0.05, "XGBoost's learning rate", within=(1e-4, 1))
    depth: int = setting(6, "Of a tree", within=(1, 30))
    subsample: float = setting(0.75, "The share of rows that a tree draws", within=(0.01, 1))
    columns: float = setting(0.8, "The share of columns that a tree draws", within=(0.01, 1))
    l2: float = setting(1.0, "XGBoost's L2 penalty", within=(0, 1e6))
    rounds: int = setting(1200, "XGBoost's most rounds", within=(1, 100_000))


class _HeldBack(NamedTuple):
    """Rows that the network never fitted, as it reads them."""

    rows: Rows
    logits: NDArray[np.float32]
    matrix: NDArray[np.float32]
    users: NDArray[Any] | None
    """For every row of the examples, a number for its user."""


def prepare(examples: Examples, settings: Settings, work: Work) -> Fit:
    return partial(_fit, Course.of("bilstm-xgboost", examples, settings, work), examples, settings, work)


def _fit(course: Course, examples: Examples, settings: Settings, work: Work, rows: Rows) -> NetworkTrees:
    task = examples.task
    classes = (task.coarse.width, len(task.parents)) if isinstance(task, Levels) else (task.width,)
    fitted, held = course.cut(np.sort(rows), settings.tree_share, work)
    network = course.network(
        Shape(classes, settings.units, depth=2, directions=2, dense=settings.activations),
        balanced(fitted, course.truth[:, 0], settings.balance, work.seed),
        held,
        work,
        (1.0, settings.fine_loss)[: len(classes)],
    )
    predictor = NetworkTrees(network, _facts(examples.stories[rows], work))
    outputs, matrices = zip(*map_stories(predictor.read, examples.stories[held], work, ""), strict=True)
    logits = np.concatenate([each.values for each in outputs])
    held_back = _HeldBack(held, logits, np.concatenate(matrices), _users(examples.stories))

    # A fine label competes only with its siblings, so each coarse label gets trees of its own.
    siblings: dict[int | None, NDArray[np.int64]] = {None: np.arange(task.width)}
    if isinstance(task, Levels):
        siblings = {up: np.flatnonzero(np.equal(task.parents, up)) for up in sorted(set(task.parents))}
    fit_family = partial(_fit_family, course, held_back, sum(classes[:-1]), settings, work)
    families = work.map(fit_family, list(siblings.items()), "Fitting trees")
    return replace(predictor, families=tuple(filter(None, families)))


def _facts(stories: pl.DataFrame, work: Work) -> Facts | None:
    added = stories.select(name for name in fact_columns(stories) if stories[name].count())
    if not added.width:
        return None
    timeline = Timeline.of(added, 0, work.seed)
    return Facts.fit(added, np.zeros(len(added)), timeline, work, past_of=(), similar=False)[0]


def _users(stories: pl.DataFrame) -> NDArray[Any] | None:
    """A user's facts give the user away, so the trees must stop by how they do on other users."""
    if "user" not in stories or not fact_columns(stories) or stories["user"].n_unique() < _FEWEST_USERS:
        return None
    own = pl.col("user").rank("dense").cast(pl.Int64).fill_null(-1 - pl.int_range(pl.len()))
    return stories.select(own).to_series().to_numpy()


def _fit_family(
    course: Course,
    held: _HeldBack,
    offset: int,
    settings: Settings,
    work: Work,
    family: tuple[int | None, NDArray[np.int64]],
) -> Family | None:
    """None where there is no choice to make, or too few rows to learn it from."""
    parent, labels = family
    truth = course.truth[held.rows, -1] - labels[0]
    own = held.rows[(truth >= 0) & (truth < len(labels))]
    fitted, watched = map(held.rows.searchsorted, course.cut(own, _WATCHED_SHARE, work, held.users))
    if len(labels) < 2 or not len(watched):
        return None
    if settings.balance:
        size = settings.balance * settings.tree_share
        fitted = balanced(fitted, truth, int(size * (1 - _WATCHED_SHARE)) + 1, work.seed)
        watched = balanced(watched, truth, int(size * _WATCHED_SHARE) + 1, work.seed)
    first, last = offset + int(labels[0]), offset + int(labels[-1]) + 1
    trees = Trees.fit(
        held.matrix[fitted],
        truth[fitted],
        rounds=settings.rounds,
        parameters={
            "objective": "multi:softprob",
            "num_class": len(labels),
            "eta": settings.tree_rate,
            "max_depth": settings.depth,
            "subsample": settings.subsample,
            "colsample_bytree": settings.columns,
            "lambda": settings.l2,
            "max_bin": 64,
        },
        work=work,
        start=held.logits[fitted, first:last],
        watched=Watched(held.matrix[watched], truth[watched], held.logits[watched, first:last]),
    )
    return Family(parent, first, last, trees)


RECIPE = Recipe(
    "bilstm-xgboost",
    "A Bi-LSTM on skip-gram vectors, and XGBoost on its activations and --feature (Zhang and others 2020).",
    Settings,
    prepare,
    search={
        "tree_rate": (0.01, 0.025, 0.05, 0.1),
        "depth": range(3, 11),
        "subsample": (0.5, 0.75, 1.0),
        "columns": (0.5, 0.75, 1.0),
        "l2": (1.0, 2.0, 3.0, 5.0),
        "rounds": (100, 300, 700, 1500),
    },
    both_levels=True,
)
