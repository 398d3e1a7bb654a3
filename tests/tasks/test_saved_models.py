"""Model files of every recipe, which each later version must load and answer alike.

`python tests/tasks/test_saved_models.py` adds those that are missing. Never replace one.
"""

import os
from pathlib import Path
from zipfile import ZipFile

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import masthead
from masthead.tasks.recipes import all_recipes

SAVED = Path(__file__).parent / "saved"
STORIES = Path(masthead.__file__).parent / "sample" / "stories.csv"
TARGETS = {"topic": "section", "count": "comments", "lean": "lean"}
SHAPES = {
    "levels-fast": {"target": ["section", "fine"], "set": {"pieces": False}},
    "tags-fast": {"target": "fine", "separator": "/", "set": {"pieces": False}},
}
NEEDS_TORCH = ("best", "committee", "cnn-lstm", "hybrid", "bilstm-xgboost")


@pytest.mark.parametrize("path", sorted(SAVED.glob("*.masthead")), ids=lambda path: path.stem)
def test_a_saved_model_answers_as_it_did(path, monkeypatch):
    if path.stem.endswith(NEEDS_TORCH):
        pytest.importorskip("torch", reason="needs the extra deep")
    monkeypatch.setenv("MASTHEAD_ENCODER", str(SAVED / "encoder"))
    expected = pl.read_ndjson(path.with_suffix(".jsonl"))
    answers = masthead.predict(path, SAVED / "questions.csv").select(expected.columns)
    # An encoder's 8-bit arithmetic differs a little between processors.
    tolerance = 0.03 if path.stem.endswith("best") else 1e-4
    assert_frame_equal(answers, expected, check_dtypes=False, rel_tol=tolerance, abs_tol=tolerance)


def test_every_recipe_has_a_saved_model():
    wanted = {f"{task}-{recipe.name}" for task, recipe in all_recipes()} | SHAPES.keys()
    assert wanted <= {path.stem for path in SAVED.glob("*.masthead")}


_NETWORK = {"dimensions": 8, "units": 8}
_SMALL = {
    "best": {"encoder": "encoder", "share": 0.5},
    "committee": {"rounds": 5},
    "cnn-lstm": _NETWORK | {"filters": 4},
    "hybrid": _NETWORK | {"filters": 4, "rounds": 5},
    "bilstm-xgboost": _NETWORK | {"activations": 8, "rounds": 10},
    "forest": {"trees": 10},
    "boosted": {"trees": 20, "rate": 0.1},
}


def _add_missing():
    os.chdir(SAVED)
    stories, questions = pl.read_csv(STORIES).drop("body").head(100), pl.read_csv("questions.csv")
    stories = stories.with_columns(fine=pl.concat_str("section", "lean", separator="/"))
    recipes = {
        f"{task}-{each.name}": {"target": TARGETS[task], "recipe": each.name, "set": _SMALL.get(each.name)}
        for task, each in all_recipes()
    }
    for name, options in (recipes | SHAPES).items():
        if not (path := SAVED / f"{name}.masthead").exists():
            answers = masthead.train(stories, output=path, **options).predict(questions)
            answers.drop(*questions.columns, "note").write_ndjson(path.with_suffix(".jsonl"))
            _forget_this_folder(path)


def _forget_this_folder(path):
    with ZipFile(path) as file:
        members = {name: file.read(name) for name in file.namelist()}
    members["manifest.json"] = members["manifest.json"].replace(f"{SAVED.resolve()}/".encode(), b"")
    with ZipFile(path, "w") as file:
        for name, data in members.items():
            file.writestr(name, data)


if __name__ == "__main__":
    _add_missing()
