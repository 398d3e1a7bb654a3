"""The published recipes for topics, beside the scripts that their libraries' users would write."""

from functools import partial
from typing import Any

import numpy as np
import polars as pl

from benchmarks.bench import THREADS, Bench, Table, seconds, timed, times_as_fast
from masthead.archive.executor import Work
from masthead.features.lexicon import Lexicon, Tokens
from masthead.features.stories import ALL_TEXT
from masthead.tasks.recipes import cnn_lstm, committee
from masthead.tasks.recipes.recipe import Examples
from masthead.tasks.topic import Topic
from masthead.text.words import Splitter

_COMMITTEE_ROWS = 4000


def _examples(rows: pl.DataFrame) -> Examples:
    task = Topic.of_labels(rows["label"])
    return Examples(rows.select(pl.col("title").alias(ALL_TEXT)), task.truth(rows["label"]), task)


def _own_committee(examples: Examples) -> None:
    committee.prepare(examples, committee.Settings(), Work(THREADS))(np.arange(len(examples.truth)))


def _usual_committee(examples: Examples) -> None:
    import rjieba
    from sklearn.ensemble import GradientBoostingClassifier, VotingClassifier
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import RidgeClassifier, SGDClassifier
    from sklearn.svm import LinearSVC

    settings = committee.Settings()
    words = TfidfVectorizer(analyzer=rjieba.cut, sublinear_tf=True, max_features=settings.vocabulary)
    learners = [
        SGDClassifier(loss="modified_huber"),
        SGDClassifier(loss="hinge", penalty=None, learning_rate="pa1", eta0=1.0),
        LinearSVC(),
        RidgeClassifier(),
        GradientBoostingClassifier(n_estimators=settings.rounds, max_features=0.3),
    ]
    vote = VotingClassifier(list(zip("abcde", learners, strict=True)))
    vote.fit(words.fit_transform(examples.stories[ALL_TEXT].to_list()), examples.truth)


def _own_epoch(tokens: Tokens, words: int, examples: Examples) -> None:
    from masthead.learners.neural.training import Lesson, train

    settings, rows = cnn_lstm.Settings(), np.arange(len(examples.truth))
    vectors = np.random.default_rng(0).normal(0, 0.1, (words, settings.dimensions)).astype(np.float32)
    lesson = Lesson(1, settings.rate, settings.batch, settings.dropout, settings.word_dropout)
    truth = examples.truth[:, np.newaxis]
    train(settings.shape(examples.width), vectors, tokens, truth, rows, rows[:0], lesson, Work(THREADS))


def _usual_epoch(tokens: Tokens, words: int, examples: Examples) -> None:
    import torch
    from torch import nn

    torch.set_num_threads(THREADS)
    settings, lengths = cnn_lstm.Settings(), tokens.lengths
    widths, drop = range(1, settings.widest + 1), nn.Dropout(settings.dropout)
    embedding = nn.Embedding(words, settings.dimensions, padding_idx=0)
    convolutions = [
        nn.Conv1d(settings.dimensions, settings.filters, size, padding=size - 1) for size in widths
    ]
    lstm = nn.LSTM(len(widths) * settings.filters, settings.units, batch_first=True)
    scores = nn.Linear(settings.units, examples.width)
    adam = torch.optim.Adam(nn.ModuleList([embedding, *convolutions, lstm, scores]).parameters())
    order = np.random.default_rng(0).permutation(len(lengths))
    for rows in np.array_split(order, len(order) // settings.batch):
        read: Any = drop(embedding(torch.as_tensor(tokens.padded(rows, lengths[rows].max())[..., 0])))
        read = torch.cat(
            [layer(read.transpose(1, 2))[..., : read.shape[1]] for layer in convolutions], dim=1
        ).relu()
        said = scores(drop(lstm(read.transpose(1, 2))[0].max(dim=1).values))
        adam.zero_grad()
        nn.functional.cross_entropy(said, torch.as_tensor(examples.truth[rows]).long()).backward()
        adam.step()


def fitting(bench: Bench) -> Table:
    """On training rows of nlpcc_headlines. The committee's peer is scikit-learn's vote of the same five
    learners, untuned, with as many rounds of boosting; Masthead's time includes its tuning. The network's is
    the usual PyTorch loop for the same layers and batch size: `nn.Embedding` under Adam, and random batches
    padded to their longest text. Both networks read whole words, without pieces. The best of two runs.
    """
    train = bench.train_and_test("nlpcc_headlines")[0]
    few, every = _examples(train.sample(_COMMITTEE_ROWS, seed=0)), _examples(train)
    words = Splitter().split(train["title"])
    lexicon = Lexicon.of(words, pl.Series(dtype=pl.String), pieces=False)
    course = lexicon.tokens(words), lexicon.size, every
    pairs = {
        f"`committee`, {_COMMITTEE_ROWS:,} rows": (
            partial(_own_committee, few),
            partial(_usual_committee, few),
        ),
        f"An epoch of `cnn-lstm`, {len(train):,} rows": (
            partial(_own_epoch, *course),
            partial(_usual_epoch, *course),
        ),
    }
    rows = []
    for name, pair in pairs.items():
        ours, theirs = (timed(each, repeats=2)[0] for each in pair)
        rows.append([name, seconds(ours), seconds(theirs), times_as_fast(ours, theirs)])
    return Table("Published topic recipes: fitting", ["", "Masthead", "Peer", "Faster"], rows)


CASES = [fitting]
