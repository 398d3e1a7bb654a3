"""Labels from hashtags, portraits and recommendations."""

from functools import partial
from typing import Any

import numpy as np
import polars as pl

import masthead
from benchmarks.bench import MASTHEAD, THREADS, Bench, Table, seconds, timed, timed_command, times_as_fast

_METHODS = ["burst", "support", "pmi", "segmented"]
_LEVELS = ["label", "label_fine"]
_FACTS = "gender+followers+following+verified"
_SMALL_NETWORK = {"longest": 64, "dimensions": 100, "passes": 3, "epochs": 4}
_READERS, _READS = 20_000, 20


def labelling(bench: Bench) -> Table:
    """`masthead hashtags` with weibo_topics as the map. Posts whose hashtags disagree are left out."""
    rows = []
    for name in ("weibo_posts", "weibo_profiles"):
        posts = bench.read(name)
        labelled = masthead.hashtags(posts, map=bench.read("weibo_topics"), threads=THREADS)
        users, hashtags = (labelled[column].n_unique() for column in ("user", "hashtag"))
        counts = len(posts), len(labelled), labelled["label_fine"].count(), users, hashtags
        rows.append([name, *(f"{count:,}" for count in counts)])
    header = ["Set", "Posts", "Labelled", "With a fine label", "Their users", "Their hashtags"]
    return Table("Audience: labels from hashtags", header, rows)


def chain(bench: Bench) -> Table:
    """The paper's chain: `dedup --drop`, `words --top 300` by each method, `hashtags` with weibo_topics as
    the map, and `compare --sweep dictionary=... --sweep feature=...`. Test rows are from users, and under
    hashtags, that no training row has, so these figures cannot be set beside the paper's random split.
    New words come from all the posts, without labels. `fast` splits no words, so it takes none. Only
    weibo_profiles has user facts (sex, followers, following, verified), and too few fine labels to test.
    The network is cut down to run in minutes: `longest=64, dimensions=100, passes=3, epochs=4`.
    """
    rows = _chain(bench, "weibo_posts", _LEVELS, ["none"])
    rows += _chain(bench, "weibo_profiles", _LEVELS[:1], ["none", _FACTS])
    scores = ["Accuracy", "95% interval", "Macro F1", "AUROC", "Fine accuracy", "Fine macro F1", "Fine AUROC"]
    return Table("Audience: the chain on real posts", ["Set", "Recipe", "New words", "Facts", *scores], rows)


def _chain(bench: Bench, name: str, levels: list[str], facts: list[str]) -> list[list[object]]:
    posts = masthead.dedup(bench.read(name), drop=True, threads=THREADS)
    dictionaries = {"none": "none"} | {str(bench.scratch / f"{method}.csv"): method for method in _METHODS}
    for path, method in list(dictionaries.items())[1:]:
        masthead.words(posts, method=method, top=300, output=path, threads=THREADS)
    labelled = masthead.hashtags(posts, map=bench.read("weibo_topics"), threads=THREADS)
    compare = partial(masthead.compare, labelled, levels, holdout="user", threads=THREADS)
    plain = compare(recipe="fast", sweep={"feature": facts})
    paper = compare(
        recipe="bilstm-xgboost", sweep={"dictionary": dictionaries, "feature": facts}, set=_SMALL_NETWORK
    )

    def scores(metrics: dict[str, Any], interval: str) -> list[object]:
        names = [
            f"{metric}{level}" for level in ("", "_fine") for metric in ("accuracy", "macro_f1", "auroc")
        ]
        accuracy, *others = (metrics.get(name, "") for name in names)
        return [accuracy, interval, *others]

    rows: list[list[object]] = [
        [
            name,
            f"`{each.recipe}`",
            dictionaries[each.swept.get("dictionary", "none")],
            "no" if each.swept["feature"] == "none" else "yes",
            *scores(each.evaluation.metrics, "{:.2f} to {:.2f}".format(*each.evaluation.interval)),
        ]
        for each in (*plain.contenders, *paper.contenders)
    ]
    return [*rows, [name, "commonest label", "", "", *scores(plain.best.evaluation.baseline, "")]]


def ranking(bench: Bench) -> Table:
    """Mean AUC over mind_impressions, each impression a user: `recommend --candidates`, with `label` as the
    section and `--feature label_fine`. No click is learnt from. The words' weight and the length of their
    stems were chosen on `valid`. The peer is the cosine of scikit-learn's TF-IDF to the reader's mean.
    Published on the `test` rows: NRMS 0.663, LSTUR 0.672.
    """
    news, impressions = bench.read("mind_news"), bench.read("mind_impressions")
    ours = partial(masthead.recommend, news, threads=THREADS)
    rankers = {
        "Text, section and subsection": partial(ours, section="label", feature="label_fine"),
        "Text and section": partial(ours, section="label"),
        "Text alone": partial(ours, ignore=_LEVELS),
        "TF-IDF cosine": partial(_cosines, news),
    }
    rows = []
    for name, rank in rankers.items():
        cells: list[object] = [name]
        for split in ("valid", "test"):
            history, candidates, clicked = (
                impressions.filter(split=split).select(user="id", id=column).explode("id").drop_nulls()
                for column in ("history", "candidates", "clicked")
            )
            aucs = _aucs(rank(history, candidates=candidates), clicked)
            cells.append(f"{np.mean(aucs):.3f} ± {np.std(aucs) / len(aucs) ** 0.5:.3f}")
        rows.append(cells)
    return Table("Audience: ranking", ["Ranked by", "`valid` ± standard error", "`test`"], rows)


def _aucs(ranked: pl.DataFrame, clicked: pl.DataFrame) -> list[float]:
    from sklearn.metrics import roc_auc_score

    marked = ranked.join(clicked.unique().with_columns(clicked=True), on=["user", "id"], how="left")
    marked = marked.with_columns(pl.col("clicked").fill_null(False))
    return [roc_auc_score(own["clicked"], own["score"]) for own in marked.partition_by("user")]


def _tfidf_tastes(news: pl.DataFrame, history: pl.DataFrame) -> tuple[Any, Any, Any]:
    """Sparse rows for the articles, for each user's reads, and for their taste. Users are sorted."""
    from scipy.sparse import csr_array
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts = news.select(pl.concat_str("title", "text", separator=" ", ignore_nulls=True)).to_series()
    articles = TfidfVectorizer(sublinear_tf=True, stop_words="english", dtype=np.float32).fit_transform(texts)
    user = history["user"].rank("dense").to_numpy() - 1
    article = history["id"].replace_strict(news["id"], range(len(news))).to_numpy()
    reads = csr_array((np.ones(len(history), np.float32), (user, article)), (user.max() + 1, len(news)))
    return articles, reads, reads @ articles


def _cosines(news: pl.DataFrame, history: pl.DataFrame, candidates: pl.DataFrame) -> pl.DataFrame:
    articles, _, tastes = _tfidf_tastes(news, history)
    users = history["user"].unique().sort()
    user = candidates["user"].replace_strict(users, range(len(users))).to_numpy()
    article = candidates["id"].replace_strict(news["id"], range(len(news))).to_numpy()
    return candidates.with_columns(score=tastes[user].multiply(articles[article]).sum(axis=1))


def _cosine_tops(news: pl.DataFrame, history: pl.DataFrame) -> list[Any]:
    articles, reads, tastes = _tfidf_tastes(news, history)
    by_term, tops = articles.T.tocsr(), []
    for first in range(0, reads.shape[0], 1000):
        scores = (tastes[first : first + 1000] @ by_term).toarray()
        scores[reads[first : first + 1000].nonzero()] = -1
        tops.append(np.argpartition(-scores, 10, axis=1)[:, :10])
    return tops


def recommending_speed(bench: Bench) -> Table:
    """The ten best of mind_news for 20,000 simulated readers of 20 articles each, in process. Masthead also
    finds copies, uses the sections and gives reasons. The peer is scikit-learn's TF-IDF, a sparse product
    of tastes and articles in blocks, and `argpartition`. The last column compares the search with scoring
    every article, for the real readers of mind_impressions' `valid`.
    """
    news = bench.read("mind_news")
    picks = np.random.default_rng(0).integers(len(news), size=_READERS * _READS)
    history = pl.DataFrame({"user": np.arange(_READERS).repeat(_READS), "id": news["id"].gather(picks)})
    ours = timed(partial(masthead.recommend, news, history, section="label", threads=THREADS))[0]
    peer = timed(partial(_cosine_tops, news, history), repeats=2)[0]
    rows = [
        ["`recommend`", seconds(ours), times_as_fast(ours, peer), f"{_found_of_best(bench, news):.0%}"],
        ["TF-IDF cosine", seconds(peer), "", "100%"],
    ]
    return Table("Audience: speed of recommending", ["", "Time", "Faster", "Finds of its own ten best"], rows)


def _found_of_best(bench: Bench, news: pl.DataFrame) -> float:
    readers = bench.read("mind_impressions").filter(split="valid").select(user="id", id="history")
    rank = partial(masthead.recommend, news, readers.explode("id"), section="label", top=10)
    exact = rank(candidates=readers.select("user").join(news.select("id"), how="cross"))
    return len(rank().join(exact, on=["user", "id"])) / len(exact)


def portraits_speed(bench: Bench) -> Table:
    """Whole commands on all 544,764 weibo_posts, writing Parquet, with a two-level `fast` model of the
    posts that hashtags label. The best of two runs.
    """
    posts, model = bench.data / "weibo_posts.parquet", bench.scratch / "interests.masthead"
    masthead.train(masthead.hashtags(posts, map=bench.read("weibo_topics")), _LEVELS, output=model)
    shared = [model, posts, "-o", bench.scratch / "out.parquet", "--threads", THREADS]
    commands: dict[str, list[object]] = {
        "`predict`": ["predict"],
        "`portraits`": ["portraits"],
        "`portraits --by month --report`": ["portraits", "--by=month", "--report", bench.scratch / "a.html"],
    }
    uses = {name: timed_command(MASTHEAD, *words, *shared, repeats=2) for name, words in commands.items()}
    rows = [
        [
            name,
            seconds(use.seconds),
            f"{use.seconds / uses['`predict`'].seconds:.2f}",
            f"{use.megabytes:,.0f} MB",
        ]
        for name, use in uses.items()
    ]
    return Table(
        "Audience: speed of portraits", ["Command", "Time", "Against `predict`", "Peak memory"], rows
    )


CASES = [labelling, chain, ranking, recommending_speed, portraits_speed]
