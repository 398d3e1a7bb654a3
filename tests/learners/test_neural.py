from concurrent.futures import CancelledError
from dataclasses import replace

import numpy as np
import pytest

from masthead.archive.executor import Work
from masthead.errors import MastheadError
from masthead.features.lexicon import NOTHING, Tokens
from masthead.learners.neural.batches import padded_lengths, shuffled
from masthead.learners.neural.network import Shape

torch = pytest.importorskip("torch", reason="needs the extra 'deep'")
training = pytest.importorskip("masthead.learners.neural.training")

SHAPE = Shape((2,), 8, windows=(1, 2), filters=6)
LESSON = training.Lesson(epochs=6, rate=0.03, batch=16, dropout=0, word_dropout=0.1)
VECTORS = np.vstack([np.zeros(6), np.eye(6)]).astype(np.float32)
ROWS = np.arange(120)
TRUTH = (ROWS % 2).astype(np.int32)[:, np.newaxis]


def tokens_of(texts):
    return Tokens(np.cumsum([0, *map(len, texts)]), np.concatenate(texts).astype(np.int32)[:, np.newaxis])


# Both classes have the same words, and only the order of 1 and 2 tells them apart.
TEXTS = tokens_of([[3 + row % 3] * (row % 5 // 2) + ([1, 2] if row % 2 else [2, 1]) for row in ROWS])


def fit(truth=TRUTH, lesson=LESSON, work=None, shape=SHAPE):
    return training.train(shape, VECTORS, TEXTS, truth, ROWS[:90], ROWS[90:], lesson, work or Work())


@pytest.fixture(scope="module")
def network():
    return fit()


def test_batches_hold_each_row_once_with_little_padding():
    lengths = np.random.default_rng(0).integers(300, size=500)
    tokens = tokens_of([[1] * length for length in lengths])
    batches = shuffled(tokens, np.arange(500), 8, np.random.default_rng(0))
    assert sorted(np.concatenate([batch.rows for batch in batches])) == list(range(500))
    for rows, length in batches:
        assert len(rows) <= 8
        assert lengths[rows].max() <= length <= max(1, 1.25 * lengths[rows].min())
    assert padded_lengths(np.array([0, 7, 9, 17, 200])).tolist() == [1, 7, 10, 20, 224]


def test_the_order_of_words_is_learnt(network):
    assert network.read(tokens_of([[6, 1, 2], [6, 2, 1]])).scores.argmax(axis=1).tolist() == [1, 0]


def test_only_the_vectors_of_words_in_the_texts_move(network):
    assert np.flatnonzero((network.vectors != VECTORS).any(axis=1)).tolist() == [1, 2, 3, 4, 5]
    assert not network.vectors[NOTHING].any()


def test_scores_are_those_of_torchs_own_convolutions_and_lstm(network):
    weights = {name: torch.tensor(values) for name, values in network.weights.items()}
    words = torch.tensor(network.vectors[[3, 1, 2, 5]]).T
    convolved = [
        torch.conv1d(
            torch.nn.functional.pad(words, (0, size - 1)),
            weights[f"convolutions.{place}.weight"].reshape(6, size, 6).transpose(1, 2),
            weights[f"convolutions.{place}.bias"],
        )
        for place, size in enumerate(SHAPE.windows)
    ]
    lstm = torch.nn.LSTM(12, 8)
    lstm.load_state_dict({name: weights[f"lstm.{name}"] for name in lstm.state_dict()})
    pooled = lstm(torch.cat(convolved).relu().T)[0].amax(dim=0)
    expected = (weights["scores.weight"] @ pooled + weights["scores.bias"]).tolist()
    among_others = network.read(tokens_of([[1] * 30, [3, 1, 2, 5], [2, 2, 2, 2]])).scores[1]
    assert among_others == pytest.approx(expected, abs=1e-5)


def test_training_keeps_the_best_epoch_and_stops_two_after_it(monkeypatch):
    losses, epochs, steps = iter([5, 3, 4, 3.5, 1]), [], []

    def scripted(pupil, rows):
        epochs.append(pupil.network())
        return next(losses)

    monkeypatch.setattr(training._Pupil, "loss_on", scripted)
    kept = fit(work=Work(progress=lambda doing, done, total: steps.append((done, total))))
    assert [np.array_equal(each.read(TEXTS).scores, kept.read(TEXTS).scores) for each in epochs] == [
        0,
        1,
        0,
        0,
    ]
    assert [done for done, _ in steps] == list(range(steps[0][1] * 4 // 6))


def test_watched_rows_that_contradict_the_others_end_training_early():
    shares, contrary = [], np.vstack([TRUTH[:90], 1 - TRUTH[90:]])
    fit(
        contrary,
        replace(LESSON, epochs=100),
        Work(progress=lambda _, done, total: shares.append(done / total)),
    )
    assert max(shares) < 0.1


def test_rows_without_a_label_teach_that_level_nothing():
    truth = np.hstack([TRUTH, np.full_like(TRUTH, -1)])
    lesson = replace(LESSON, epochs=1, level_weights=(1.0, 1.0))
    scores = fit(truth, lesson, shape=replace(SHAPE, classes=(2, 3))).read(TEXTS).scores
    assert scores.any(axis=0).tolist() == [True, True, False, False, False]


def test_training_can_be_cancelled_and_leaves_torch_as_it_was():
    before = torch.get_num_threads(), torch.get_rng_state().tolist()
    asked = iter([False] * 3)
    with pytest.raises(CancelledError):
        fit(work=Work(cancelled=lambda: next(asked, True)))
    assert (torch.get_num_threads(), torch.get_rng_state().tolist()) == before


def test_weights_of_another_shape_get_a_clear_message(network):
    with pytest.raises(MastheadError, match="do not fit"):
        replace(network, shape=replace(SHAPE, units=9)).read(TEXTS)
