"""Comment counts with recipes `forest` and `boosted`."""

import polars as pl

import masthead
from benchmarks.bench import THREADS, Bench, Table


def _row(train: pl.DataFrame, test: pl.DataFrame, recipe: str, **settings: str) -> list[object]:
    model = masthead.train(train, "comments", recipe=recipe, set=settings, threads=THREADS)
    rmse, mae, spearman = (
        model.predict(test)
        .select(
            rmse=((pl.col("expected") - pl.col("comments")) ** 2).mean().sqrt(),
            mae=(pl.col("median") - pl.col("comments")).abs().mean(),
            spearman=pl.corr("median", "comments", method="spearman"),
        )
        .row(0)
    )
    name = " ".join([recipe, *(f"{key}={value}" for key, value in settings.items())])
    return [name, f"{rmse:.1f}", f"{mae:.1f}", f"{spearman:.2f}"]


def _mean_row(train: pl.DataFrame, test: pl.DataFrame) -> list[object]:
    errors = test["comments"].to_numpy() - train["comments"].to_numpy().mean()
    return ["the training mean", f"{(errors**2).mean() ** 0.5:.1f}", f"{abs(errors).mean():.1f}", ""]


_HEADER = ["Recipe", "RMSE", "MAE", "Spearman"]


def slovene(bench: Bench) -> Table:
    """`masthead.train` on rtvslo_text's training rows, then `predict` on its test rows: RMSE of `expected`,
    MAE and Spearman of `median`. The set has no times, sections or bold text.
    """
    sides = bench.train_and_test("rtvslo_text")
    rows = [_row(*sides, "forest"), _row(*sides, "boosted"), _row(*sides, "boosted", loss="absolute")]
    rows += [_row(*sides, "boosted", views=views) for views in ("words", "trigrams", "facts")]
    return Table("The thesis's recipes on Slovene news", _HEADER, [*rows, _mean_row(*sides)])


def bold_view(bench: Bench) -> Table:
    """The same on haacked, a blog in Markdown whose test rows are its latest posts."""
    sides = bench.train_and_test("haacked")
    views = "bold", "facts", "bold+facts", "words+facts", "words+bold+facts"
    rows = [_row(*sides, "boosted", views=each) for each in views]
    rows.append(_row(*sides, "boosted", views="bold+facts", per_section="true"))
    return Table("What the bold view is worth", _HEADER, [*rows, _mean_row(*sides)])


CASES = [slovene, bold_view]
