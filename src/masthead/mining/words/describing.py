"""From the uses of the chosen strings to their histories, spellings and examples."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.archive.spill import Held
from masthead.mining.words.corpus import Corpus, Shard
from masthead.mining.words.units import CUT, split_units
from masthead.text.utf8 import text_chunks

_SPELLINGS_READ = 11
_EXAMPLES = 3
_CONTEXT = 100
_SCRAMBLER = np.uint64(0x9E3779B97F4A7C15)


def describe_uses(
    strings: pl.DataFrame,
    uses: Sequence[Held[pl.DataFrame]],
    corpus: Corpus,
    cut: int,
    step_starts: NDArray[np.int64],
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The strings with more columns, and a sample of each one's uses, with the `word` as it is spelt there.

    A string's own `word` is its commonest spelling in the sample. `history` has the texts that hold it in
    each step, `before` those ranked under `cut`, and `first` the earliest one's rank.
    """
    survey = partial(_survey, strings.select("string", "length", "rise"), cut, step_starts)
    items = list(enumerate(zip(corpus.shards, uses, strict=True)))
    counts, samples = (
        pl.concat(each) for each in zip(*corpus.spread(survey, items, "Tracing the words"), strict=True)
    )
    history = np.zeros((len(strings), len(step_starts) - 1), np.int64)
    rows = strings["string"].to_numpy().searchsorted(counts["string"].to_numpy())
    np.add.at(history, (rows, counts["step"].to_numpy()), counts["texts"].to_numpy())
    totals = counts.group_by("string").agg(pl.col("before").sum(), pl.col("first").min())

    samples = _read_texts(partial(_spelt, corpus.segmented), _sample(samples), "word", corpus)
    commonest = samples.sort(-pl.len().over("string", "word").cast(pl.Int64), "use").unique(
        "string", keep="first"
    )
    described = totals.join(commonest.select("string", "word"), on="string")
    return strings.with_columns(history=history).join(described, on="string", maintain_order="left"), samples


def passages(samples: pl.DataFrame, corpus: Corpus) -> dict[int, list[tuple[int, str]]]:
    """For each string, the rank and the passage of a few of its samples, spread over time from the first."""
    texts = samples.sort("use").unique(["string", "rank"], keep="first", maintain_order=True)
    step, number = (pl.len() // _EXAMPLES).clip(1), pl.int_range(pl.len())
    shown = texts.filter(((number % step == 0) & (number < step * _EXAMPLES)).over("string"))
    found = defaultdict(list)
    for string, rank, passage in (
        _read_texts(_quoted, shown, "line", corpus).select("string", "rank", "line").rows()
    ):
        found[string].append((rank, passage))
    return found


def _survey(
    strings: pl.DataFrame,
    cut: int,
    step_starts: NDArray[np.int64],
    item: tuple[int, tuple[Shard, Held[pl.DataFrame]]],
    _: Work,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Of one shard: the texts that hold each string in each step, and a sample of its uses."""
    number, (shard, held) = item
    _units, starts, rows = shard.load()
    uses = held.load().join(strings, on="string")
    texts = uses["text"].to_numpy()
    ranks, offsets = rows["rank"].to_numpy()[texts], uses["place"].to_numpy() - starts[texts]
    names = ranks.astype(np.int64) << 32 | offsets
    uses = uses.select(
        "string",
        "length",
        shard=number,
        row=rows["row"].gather(texts),
        rank=ranks,
        offset=offsets,
        use=names,
        lot=(names ^ names >> 32).astype(np.uint64) * _SCRAMBLER,
        suits=pl.col("rise") == pl.Series(ranks >= cut),
    )
    holding = uses.select("string", "rank").unique()
    counts = (
        holding.with_columns(step=step_starts.searchsorted(holding["rank"].to_numpy(), "right") - 1)
        .group_by("string", "step")
        .agg(texts=pl.len(), before=(pl.col("rank") < cut).sum(), first=pl.col("rank").min())
    )
    return counts, _sample(uses)


def _sample(uses: pl.DataFrame) -> pl.DataFrame:
    """Of the side on which each string is commoner: its first use, and those that drew the lowest lots.

    So a sample of the parts' samples is the sample of the whole.
    """
    uses = uses.filter(pl.col("suits") == pl.col("suits").any().over("string"))
    is_first = pl.col("use") == pl.col("use").min().over("string")
    return uses.filter(is_first | (pl.col("lot").rank("min").over("string") < _SPELLINGS_READ))


def _read_texts(
    read: Callable[[pl.Series, pl.DataFrame], list[str]], samples: pl.DataFrame, name: str, corpus: Corpus
) -> pl.DataFrame:
    """The samples in order of time, with a column that is read from their texts, where those lie."""
    groups = samples.partition_by("shard")
    items = [(corpus.shards[group["shard"][0]].texts, group) for group in groups]
    values = [
        value for own in corpus.spread(partial(_on_texts, read), items, "Reading examples") for value in own
    ]
    return pl.concat([samples.clear(), *groups]).with_columns(pl.Series(name, values, pl.String)).sort("use")


def _on_texts(
    read: Callable[[pl.Series, pl.DataFrame], list[str]],
    item: tuple[Held[pl.DataFrame], pl.DataFrame],
    _: Work,
) -> list[str]:
    held, samples = item
    rows, among = np.unique(samples["row"].to_numpy(), return_inverse=True)
    return read(held.load(rows).to_series(), samples.with_columns(row=among))


def _spelt(segmented: bool, texts: pl.Series, samples: pl.DataFrame) -> list[str]:
    rows, offsets, lengths = samples.select("row", "offset", "length").to_numpy().T
    spelt = np.empty(len(samples), object)
    for chunk in text_chunks(texts):
        units = split_units(texts[chunk], segmented)
        here = np.flatnonzero((rows >= chunk.start) & (rows < chunk.stop))
        firsts = units.starts[rows[here] - chunk.start] + offsets[here]
        spans = zip(units.spans[firsts, 0], units.spans[firsts + lengths[here] - 1, 1], strict=True)
        data = units.data.tobytes()
        spelt[here] = [" ".join(data[a:b].decode().replace(CUT, "").split()) for a, b in spans]
    return list(spelt)


def _quoted(texts: pl.Series, samples: pl.DataFrame) -> list[str]:
    return [_passage(texts[row], word) for row, word in samples.select("row", "word").iter_rows()]


def _passage(text: str, word: str) -> str:
    """The first line that has the word, or of a long line the part around it."""
    lines = [" ".join(line.split()) for line in text.split("\n")]
    line = next((line for line in lines if word in line), lines[0])
    start = max(line.find(word) - _CONTEXT, 0)
    stop = start + len(word) + 2 * _CONTEXT
    return "…" * (start > 0) + line[start:stop] + "…" * (stop < len(line))
