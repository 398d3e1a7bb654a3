"""Finding `#tag` and `#话题#` in texts, and taking them out."""

from functools import partial

import polars as pl

from masthead.archive.executor import Work

_HASH = "[#＃]"
_HAN = r"[\p{Han}\p{Hiragana}\p{Katakana}]"
_SOLID = r"[^#＃\s]"
_WITHIN = r"[^#＃\n。]"
_SPACED = rf"[\w--{_HAN}]"
_SPACED_WORD = f"{_SPACED}+"
_LETTER = r"[\w--[\d_]]"
_CANDIDATE = "|".join(
    [
        # Matched only to be passed over: an address's fragment, a character reference, `C#` and `page#top`.
        r"(?:https?://|www\.)[!-\"$-~]+#[\w--\P{ASCII}]+(?:[\s.,;:)/=?&-]|\z)",
        r"&#x?[0-9a-fA-F]+;",
        rf"(?-u:\b)[A-Za-z]+#(?:{_SPACED_WORD})?(?:[\s.,;:!?)]|\z)",
        # `#one#two#three` is three open hashtags.
        rf"(?:{_HASH}{_LETTER}{_SPACED_WORD}){{2,}}(?:[\s.,;:!?)]|\z)",
        # A closed one may hold spaces, but the sign that ends `#one and #two` opens another.
        rf"{_HASH}{_SOLID}+{_HASH}",
        rf"{_HASH}(?:{_SOLID}{_WITHIN}*)?{_HAN}(?:{_WITHIN}*{_SOLID})?{_HASH}",
        # With a plain `\w` in these two, the automaton outgrows its cache and is five times as slow.
        rf"{_HASH}{_SPACED_WORD}(?: {_SPACED}{_SPACED_WORD}){{1,3}}{_HASH}",
        rf"{_HASH}[\d_]*{_LETTER}\w*",
    ]
)
_CHAIN = rf"\A(?:{_HASH}{_SPACED_WORD}){{2,}}[^#＃]?\z"
_CHUNK_ROWS = 1 << 16
_CUT = "\uffff"
"""No text has this non-character, so it can mark where hashtags start and end."""


def folded(hashtags: pl.Expr) -> pl.Expr:
    """Without signs, case and width. Null where nothing is left."""
    plain = hashtags.str.normalize("NFKC").str.to_lowercase().str.replace_all("i\u0307", "i", literal=True)
    return plain.str.strip_chars("# \t\r\n").str.replace_all(r"\s+", " ").replace("", None)


def unsigned(hashtags: pl.Expr) -> pl.Expr:
    return hashtags.str.strip_chars("#＃ \t\r\n")


def find_hashtags(texts: pl.Series, work: Work) -> pl.DataFrame:
    """`row, hashtag, spelling`: each text's hashtags, folded and as written, once each and in order."""
    return pl.concat(work.map(_found, _chunks(texts), "Finding hashtags"))


def without_hashtags(texts: pl.Series, unwanted: pl.Series, work: Work) -> pl.Series:
    """The texts less those of their hashtags that are among the folded ones `unwanted`."""
    changed = pl.concat(work.map(partial(_changed, unwanted), _chunks(texts), "Removing hashtags"))
    return texts.clone().scatter(changed["row"], changed["text"])


def _chunks(texts: pl.Series) -> list[pl.DataFrame]:
    rows = pl.DataFrame({"piece": texts}).with_row_index("row")
    return list(rows.iter_slices(_CHUNK_ROWS)) or [rows]


def _found(texts: pl.DataFrame) -> pl.DataFrame:
    found = _pieces(texts).drop_nulls("hashtag").unique(["row", "hashtag"], keep="first", maintain_order=True)
    return found.select("row", "hashtag", spelling=unsigned(pl.col("piece")))


def _changed(unwanted: pl.Series, texts: pl.DataFrame) -> pl.DataFrame:
    pieces = _pieces(texts).with_columns(goes=pl.col("hashtag").is_in(unwanted.implode()).fill_null(False))
    kept = pl.when("goes").then(pl.lit(_CUT)).otherwise("piece").str.join()
    changed = pieces.filter(pl.col("goes").any().over("row")).group_by("row").agg(text=kept).sort("row")
    # One space stays, so that the words on either side do not run together.
    return changed.with_columns(pl.col("text").str.replace_all(f" *{_CUT}[ {_CUT}]*", " ").str.strip_chars())


def _pieces(texts: pl.DataFrame) -> pl.DataFrame:
    """`row, piece, hashtag`: the texts that have a sign, cut so that each hashtag is a piece of its own."""
    piece = pl.col("piece")
    signed = texts.lazy().filter(piece.str.contains(_HASH))
    marked = piece.str.replace_all(_CUT, "", literal=True).str.replace_all(_CANDIDATE, f"{_CUT}${{0}}{_CUT}")
    is_match = (pl.int_range(pl.len()) - pl.col("first")) % 2 == 1
    found = (
        signed.with_columns(marked.str.split(_CUT))
        .with_columns(first=piece.list.len().cum_sum().cast(pl.Int64) - piece.list.len())
        .explode("piece")
        .with_columns(signed=is_match & piece.str.contains(rf"\A{_HASH}"))
    )
    links = pl.when(pl.col("signed") & piece.str.contains(_CHAIN)).then(piece)
    cut = pl.coalesce(links.str.extract_all(rf"{_HASH}\w+|\W"), pl.concat_list(piece))
    hashtag = pl.when(pl.col("signed") & piece.str.contains(rf"\A{_HASH}")).then(piece)
    return (
        found.with_columns(piece=cut).explode("piece").select("row", piece, hashtag=folded(hashtag)).collect()
    )
