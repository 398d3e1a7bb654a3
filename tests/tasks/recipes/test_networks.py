import gc
import random
import sys
import weakref
import zipfile

import numpy as np
import polars as pl
import pytest

import masthead
from masthead.errors import MastheadError
from masthead.features.stories import ALL_TEXT
from masthead.learners.trees import Trees
from masthead.tasks.recipes import bilstm_xgboost
from masthead.tasks.recipes.networks import Course

pytest.importorskip("gensim", reason="needs the extra 'deep'")
pytest.importorskip("torch", reason="needs the extra 'deep'")
training = pytest.importorskip("masthead.learners.neural.training")

TINY = {"dimensions": 16, "units": 16, "epochs": 3, "rate": 0.02, "batch": 32, "dropout": 0.1, "passes": 2}
QUICK = {
    "cnn-lstm": TINY | {"filters": 8},
    "hybrid": TINY | {"filters": 8, "rounds": 5},
    "bilstm-xgboost": TINY | {"activations": 8},
}
SAID = ["The striker and the coach", "A minister in the senate", "Bank shares"]
LEVELS = ["section", "desk"]


def train(stories, recipe, target="section", options=None, **settings):
    options = {"holdout": "random"} | (options or {})
    return masthead.train(stories, target, recipe=recipe, set=QUICK[recipe] | settings, **options)


@pytest.fixture(scope="module", params=QUICK)
def model(request, make_archive):
    return train(make_archive(), request.param, options={"threads": 2})


@pytest.fixture(scope="module")
def posts(make_archive):
    """Under sport the author's age settles the desk, under politics a word does, and business has none."""
    chance, stories = random.Random(0), make_archive(900)
    age = pl.Series([chance.randrange(20, 60) for _ in range(len(stories))])
    place = pl.Series([chance.choice(["home", "abroad"]) for _ in range(len(stories))])
    by_age = pl.when(age < 40).then(pl.lit("skating")).otherwise(pl.lit("golf"))
    return stories.with_columns(
        age=age,
        title=pl.col("title") + " " + place,
        desk=pl.when(section="sport").then(by_age).when(section="politics").then(place),
    )


@pytest.fixture
def networks_trained(monkeypatch):
    """The arguments of each run of the training loop."""
    runs, loop = [], training.train
    monkeypatch.setattr(training, "train", lambda *given: runs.append(given) or loop(*given))
    return runs


def test_it_learns_and_answers_with_the_telling_words(model):
    answers = model.predict([*SAID, "привет", "!?", None], explain=True)
    assert model.evaluation.metrics["accuracy"] > 0.9
    assert answers["predicted"].to_list() == ["sport", "politics", "business", None, None, None]
    assert answers["because"][0].split(", ")[0] in {"striker", "coach"}
    assert answers["note"].is_null().to_list() == [True] * 3 + [False] * 3


@pytest.mark.parametrize("texts", [[], [None], ["!?"]])
def test_a_batch_with_nothing_to_read_gets_no_answers(model, texts):
    answers = model.predict(pl.DataFrame({"title": texts}, {"title": pl.String}), explain=True)
    assert answers["predicted"].to_list() == [None] * len(texts)


def test_the_file_is_plain_arrays_whatever_the_threads_and_answers_alike(model, make_archive, tmp_path):
    model.save(two := tmp_path / "two.masthead")
    train(make_archive(), model.recipe, options={"threads": 1}).save(one := tmp_path / "one.masthead")
    assert one.read_bytes() == two.read_bytes()
    with zipfile.ZipFile(one) as file:
        assert [name for name in file.namelist() if not name.endswith(".npy")] == ["manifest.json"]
    assert masthead.load(one).predict(SAID, explain=True).equals(model.predict(SAID, explain=True))


def test_a_model_names_the_install_command_without_the_extra(model, cli, monkeypatch):
    model.save("desk.masthead")
    monkeypatch.setitem(sys.modules, "torch", None)
    assert '".[deep]"' in cli("predict", "desk.masthead", "--say", "goal", code=2).err


@pytest.mark.parametrize("recipe", QUICK)
def test_twelve_rows_and_a_class_of_one_train(recipe, make_archive):
    stories = make_archive(12).with_columns(section=pl.Series(["a"] * 6 + ["b"] * 5 + ["c"]))
    answers = train(stories, recipe, epochs=1, batch=4).predict(stories, probabilities=True)
    assert answers.select("p_a", "p_b", "p_c").sum_horizontal().to_numpy() == pytest.approx(1, abs=1e-5)


def test_a_small_archive_of_many_labels_is_learnt_at_the_default_rate():
    chance, labels = random.Random(0), "abcdefghijkl" * 40
    titles = [
        " ".join([f"{label}{chance.randrange(6)}", *(f"x{chance.randrange(200)}" for _ in range(6))])
        for label in labels
    ]
    stories = pl.DataFrame({"title": titles, "section": list(labels)})
    model = masthead.train(stories, "section", recipe="cnn-lstm", holdout="random", set={"pieces": False})
    assert model.evaluation.metrics["accuracy"] > 0.9


def test_loaded_vectors_teach_words_that_the_archive_lacks(make_archive, topic_words, tmp_path):
    unseen = {"business": "дивиденд", "politics": "депутат", "sport": "вратарь"}
    lines = [
        " ".join([word, *map(str, np.eye(4)[place])])
        for place, (section, words) in enumerate(topic_words.items())
        for word in [*words, unseen[section]]
    ]
    (path := tmp_path / "vectors.txt").write_text("\n".join(lines), "utf-8")
    model = train(make_archive(), "cnn-lstm", vectors=str(path), pieces=False)
    path.unlink()
    assert model.predict(list(unseen.values()))["predicted"].to_list() == list(unseen)


@pytest.mark.parametrize("name", ["corpus.txt", "corpus.csv"])
def test_a_corpus_teaches_words_that_the_archive_lacks(name, make_archive, tmp_path):
    corpus = make_archive(1500, seed=1).select(text=pl.col("title").str.replace("(?i)goal", "вратарь"))
    corpus.write_csv(tmp_path / name, include_header=name.endswith("csv"))
    model = train(make_archive(), "cnn-lstm", corpus=str(tmp_path / name), passes=20, pieces=False)
    assert model.predict(["вратарь"])["predicted"].to_list() == ["sport"]


def test_unusable_vectors_and_texts_are_refused(make_archive, tmp_path):
    (path := tmp_path / "vectors.txt").write_text("足球 1 2\n", "utf-8")
    with pytest.raises(MastheadError, match="gives no word of the archive a vector"):
        train(make_archive(30), "cnn-lstm", vectors=str(path))
    with pytest.raises(MastheadError, match="Give one"):
        train(make_archive(30), "hybrid", vectors=str(path), corpus=str(path))
    with pytest.raises(MastheadError, match="no words"):
        train(
            make_archive(30).with_columns(title=pl.Series([chr(0x1F600 + n) * 3 for n in range(30)])),
            "cnn-lstm",
            options={"title": "title"},
        )


def test_a_dictionarys_word_is_kept_whole_by_the_saved_model(make_archive, tmp_path):
    word = pl.when(section="sport").then(pl.lit("蓝瘦香菇")).otherwise(pl.lit("今天下雨"))
    stories = make_archive(120).with_columns(title=pl.col("id") + " " + word)
    train(stories, "bilstm-xgboost", options={"dictionary": ["蓝瘦香菇"]}).save(tmp_path / "m")
    assert masthead.load(tmp_path / "m").predict(["蓝瘦香菇"], explain=True)["because"][0] == "蓝瘦香菇"


def test_fine_labels_follow_words_and_facts_and_lie_under_the_coarse_one(posts, tmp_path):
    train(posts, "bilstm-xgboost", LEVELS, {"feature": "age"}, epochs=6).save(tmp_path / "m")
    titles = [f"{SAID[0]} home"] * 2 + [f"{SAID[1]} home", f"{SAID[1]} abroad", SAID[2]]
    asked = pl.DataFrame({"title": titles, "age": [25, 55, 30, 30, None]})
    answers = masthead.load(tmp_path / "m").predict(asked, explain=True)
    assert answers["predicted_fine"].to_list() == ["skating", "golf", "home", "abroad", None]
    assert "age" in answers["because"][0].split(", ")[-1]


def test_the_trees_learn_from_texts_that_the_network_never_fitted(posts, networks_trained, monkeypatch):
    """Nor from their near-copies: row 300 + n is a repost of row n."""
    stories = pl.concat([posts[:300], posts[:300].with_columns(title=pl.col("title") + " via")])
    matrices, fit = [], Trees.fit

    def spied(matrix, target, **given):
        if len(networks_trained) == 2:  # the fit on every row
            matrices.extend([matrix, given["watched"].matrix])
        return fit(matrix, target, **given)

    monkeypatch.setattr(Trees, "fit", spied)
    model = train(stories, "bilstm-xgboost", LEVELS, epochs=1)
    activations = model.predictor.read(pl.DataFrame({ALL_TEXT: stories["title"]}))[1]
    distances = np.abs(np.vstack(matrices)[:, np.newaxis] - activations).max(axis=2)
    assert distances.min(axis=1).max() < 1e-4
    assert len(distances) == pytest.approx(0.2 * 400, abs=25)
    assert not set(distances.argmin(axis=1) % 300) & set(networks_trained[1][4] % 300)


def test_the_trees_stop_by_other_users_than_they_fit(posts, monkeypatch):
    sides, cut = [], Course.cut

    def spied(course, rows, share, work, by=None):
        parts = cut(course, rows, share, work, by)
        if len(rows) < 200:
            sides.append([set(posts["age"].gather(part)) for part in parts])
        return parts

    monkeypatch.setattr(Course, "cut", spied)
    stories = posts.with_columns(user=pl.format("u{}", "age"))
    train(stories, "bilstm-xgboost", LEVELS, {"feature": "age"}, epochs=1)
    assert [bool(watched) and not fitted & watched for fitted, watched in sides] == [True] * 4


def test_balance_resamples_only_the_rows_that_are_fitted(posts, networks_trained):
    train(posts[:300], "bilstm-xgboost", LEVELS, balance=150, epochs=1)
    for _, _, _, truth, fitted, watched, *_ in networks_trained:
        assert np.bincount(truth[fitted, 0]).tolist() == [150] * 3
        assert len(set(watched) - set(fitted)) == len(watched)
    assert len(networks_trained) == 2


def test_tuning_the_trees_trains_the_network_once(posts, networks_trained, monkeypatch):
    tried, fit = set(), Trees.fit

    def spied(*rows, **given):
        tried.add((given["rounds"], *given["parameters"].values()))
        return fit(*rows, **given)

    monkeypatch.setattr(Trees, "fit", spied)
    stories = pl.concat([posts, posts.with_columns(title="Now " + pl.col("title").str.reverse())])
    model = train(stories, "bilstm-xgboost", LEVELS, {"tune": True, "feature": "age"}, epochs=1, rounds=20)
    # One for the search, one for the test, and one on every row.
    assert (len(networks_trained), len(tried)) == (3, 12)
    assert model.settings["depth"] in bilstm_xgboost.RECIPE.search["depth"]


def test_a_sweep_retrains_the_network_only_for_its_own_settings_and_keeps_none(make_archive, monkeypatch):
    networks, loop = [], training.train

    def spied(*given):
        networks.append(weakref.ref(network := loop(*given)))
        return network

    monkeypatch.setattr(training, "train", spied)
    sweep = {"epochs": [1, 2], "vocabulary": [10, 100]}
    masthead.compare(
        make_archive(), "section", recipe="hybrid", set=QUICK["hybrid"], sweep=sweep, holdout="random"
    )
    gc.collect()
    assert [each() for each in networks] == [None, None]


def test_the_studys_table_has_each_learner_and_class(cli, make_archive):
    make_archive().write_csv("stories.csv")
    command = "compare stories.csv --target section --holdout random --by-class --sweep learners=svc,all"
    table = cli(
        *command.split(),
        *(f"--recipe={name}" for name in ("committee", "cnn-lstm", "hybrid")),
        *(f"--set={key}={value}" for key, value in QUICK["hybrid"].items()),
    ).table
    contenders = [("committee", "svc"), ("committee", "all"), ("cnn-lstm", None), ("hybrid", None)]
    assert table.select("recipe", "learners").rows() == [each for each in contenders for _ in range(3)]
    assert table.select("precision", "recall", "f1").cast(pl.Float64).to_numpy().min() > 0.8
