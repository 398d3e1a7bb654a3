import random

import polars as pl
import pytest

import masthead


def posts(hashtags):
    """Each hashtag has its own jargon and a label by chance, so nothing carries over to a new one."""
    chance = random.Random(0)
    word = lambda: "".join(chance.choices("bcdfghjklmnpqrstvwxz", k=6))  # noqa: E731
    stories = [(f"tag{number}", word(), "ab"[number % 2]) for number in range(hashtags)]
    rows = []
    for _ in range(1500):
        hashtag, jargon, label = chance.choice(stories)
        text = f"{word()} {jargon} {word()} again"
        rows.append({"user": f"u{chance.randrange(40)}", "text": text, "hashtag": hashtag, "label": label})
    return pl.DataFrame(rows)


@pytest.mark.parametrize("holdout", ["user", "random", "folds"])
def test_a_hashtag_is_never_on_both_sides(holdout):
    def accuracy(rows):
        return masthead.train(rows, "label", holdout=holdout).evaluation.metrics["accuracy"]

    assert accuracy(posts(300).drop("hashtag")) > 0.9
    assert accuracy(posts(300)) < 0.62


def test_one_hashtag_a_label_cannot_be_held_out(caplog):
    assert masthead.train(posts(2), "label").evaluation.metrics["accuracy"] == 1
    assert "Too few hashtags" in caplog.text
