"""Cutting scripts that put no spaces between their words."""

import functools
from collections.abc import Callable

import polars as pl

# Bodies of character classes, for polars' regular expressions.
HAN = r"\p{Han}"
HIRAGANA = r"\p{Hiragana}"
KATAKANA = r"\p{Katakana}ー"
CLUSTERED = r"[[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&[\p{L}\p{M}]]"
"""Scripts whose letters gather in clusters, and for which there is no dictionary here."""
UNSPACED = HAN + HIRAGANA + KATAKANA + CLUSTERED

# A consonant with the vowels written before, around and after it, and the consonants stacked under it.
# The short a of Thai and Lao is always closed by a consonant, and one marked as silent begins nothing.
CLUSTER = (
    rf"[เ-ไເ-ໄ]?{CLUSTERED}"
    r"(?:[\x{17D2}\x{1039}]\p{L}|[\x{0E31}\x{0EB1}]\p{M}?[ก-ฮກ-ຮ]"
    r"|\p{L}\p{M}?[\x{0E4C}\x{103A}]|[\p{M}ะาำๅະາຳ])*"
)

_LEAST_FREQUENCY = 10_000
"""Given to a user's word, so that it wins over a chance overlap but not over the commonest words."""
_LONGEST_KANJI_WORD = 3


@functools.lru_cache(maxsize=4)
def chinese_cutter(dictionary: tuple[str, ...] = ()) -> Callable[[str], list[str]]:
    """jieba, with these words added. Its pieces join up to the text again."""
    import rjieba

    if not dictionary:
        return rjieba.cut
    jieba = rjieba.Jieba()
    for word in dictionary:
        jieba.add_word(word, max(jieba.suggest_freq(word), _LEAST_FREQUENCY), None)
    return jieba.cut


def cut_chinese(runs: pl.Series, dictionary: tuple[str, ...]) -> pl.Series:
    """Each run of Han characters, with spaces between its words."""
    # One call for all the runs: most are so short that the call would cost more than the cutting.
    words = chinese_cutter(dictionary)(runs.str.join("\n").item())
    return pl.Series(" ".join(words).split(" \n "))


def cut_kanji(runs: pl.Series) -> pl.Series:
    """Japanese words mostly end where the script changes. A long compound gives its overlapping pairs."""
    return runs.zip_with(runs.str.len_chars() <= _LONGEST_KANJI_WORD, _overlapping_pairs(runs, "."))


def cut_clusters(runs: pl.Series) -> pl.Series:
    """Overlapping pairs of clusters, which are about the size of a syllable, stand in for words."""
    return _overlapping_pairs(runs, CLUSTER)


def pieces(texts: pl.Series) -> pl.DataFrame:
    """The texts, end to end, cut into the least that may be shown alone: `first` (a byte), `unspaced`,
    `clustered` and `bare` (a cluster of one letter).

    A piece is a Chinese word, a run of one Japanese script, a cluster, or all that lies between those.
    """
    pattern = f"{HAN}+|{HIRAGANA}+|[{KATAKANA}]+|{CLUSTER}|[^{UNSPACED}]+"
    piece = pl.col("piece")
    cut = pl.DataFrame(
        {"piece": texts.str.extract_all(pattern), "japanese": texts.str.contains(HIRAGANA)}
    ).explode("piece", empty_as_null=False, keep_nulls=False)
    chinese = (cut["piece"].str.contains(f"^{HAN}{{2}}") & ~cut["japanese"]).arg_true()
    if len(chinese):
        spaced = cut["piece"].str.replace_all(" ", "_", literal=True)
        spaced = spaced.scatter(chinese, cut_chinese(spaced.gather(chinese), ()))
        cut = spaced.str.split(" ").explode().to_frame()
    return cut.select(
        first=piece.str.len_bytes().cast(pl.Int64).cum_sum().shift(fill_value=0),
        unspaced=piece.str.contains(f"^[{UNSPACED}]"),
        clustered=piece.str.contains(f"^{CLUSTERED}"),
        bare=piece.str.contains(f"^{CLUSTERED}$"),
    )


def _overlapping_pairs(runs: pl.Series, unit: str) -> pl.Series:
    # `abc` becomes `a ab bc c`, and then loses its two ends. A lone unit becomes `a a` and loses one.
    doubled = runs.str.replace_all(unit, "$0 $0")
    return doubled.str.replace("^[^ ]+ ", "").str.replace(" [^ ]+$", "")
