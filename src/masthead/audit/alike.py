"""Labels that are probably one label, spelt in several ways."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from masthead.audit.finding import Finding, quoted, some_of, suspects
from masthead.audit.target import Target, label_pairs

_ACCENTS = re.compile("(?<=[a-z])[\u0300-\u036f]+")
_JOINERS = re.compile(r"(?<!\d)(?:[\s_/&'’,.]|(?<=.)-|\band\b)+|\s+")
_SHORTEST_MISSPELT = 5
_TIMES_AS_COMMON = 10
"""`Gambia` is one letter from `Zambia`, so a slip must also be much the rarer."""


def find(target: Target) -> Iterator[Finding]:
    # The spellings of a lean are already read as one.
    if target.task != "topic" or not target.learnable:
        return
    typed = label_pairs(target.typed)
    if target.shape == "tags":  # The space after a separator is no part of a tag.
        typed = typed.with_columns(pl.col("label").str.strip_chars())
    if respelt := _respellings(typed["label"]):
        odd = typed.join(_as_table(respelt), on="label", maintain_order="right_left")
        pairs = (f"{quoted(label)} and {quoted(usual)}" for label, usual in respelt.items())
        yield Finding(
            "alike",
            "warning",
            f"Some labels of {quoted(target.name)} look alike: {some_of(pairs, '; ')}.",
            "Spell each label one way. Train drops outer spaces, and keeps every other spelling apart.",
            target.name,
            suspects(odd["row"], "'" + odd["label"] + "' looks like '" + odd["usual"] + "'", odd["usual"]),
        )


def merged(target: Target) -> Target:
    """The target with each label in its usual spelling, so that no other check reports the same fault."""
    if target.task != "topic" or not target.learnable:
        return target
    if not (respelt := _respellings(label_pairs(target.values)["label"])):
        return target
    if target.shape == "label":
        return replace(target, values=target.values.replace(respelt))
    tags = target.values.list.eval(pl.element().replace(respelt)).list.unique(maintain_order=True)
    return replace(target, values=tags)


def _as_table(respelt: dict[str, str]) -> pl.DataFrame:
    return pl.DataFrame({"label": list(respelt), "usual": list(respelt.values())})


def _respellings(labels: pl.Series) -> dict[str, str]:
    """The commonest spelling of each label that has a commoner one, surest first."""
    sizes = dict(labels.value_counts().sort("count", "label", descending=[True, False]).iter_rows())
    by_key: dict[str, str] = {}
    by_slip: dict[str, str] = {}
    same, slips = {}, {}
    for label in sizes:
        if not (key := _key(label)):
            continue
        if key in by_key:
            same[label] = by_key[key]
            continue
        variants = _with_a_letter_dropped(key)
        near = (by_slip[each] for each in variants if each in by_slip)
        if usual := next((each for each in near if sizes[each] >= _TIMES_AS_COMMON * sizes[label]), None):
            slips[label] = usual
        else:
            for each in variants:
                by_slip.setdefault(each, label)
        by_key[key] = usual or label
    return same | slips


def _key(label: str) -> str:
    """Without case, width, accents, what joins words, or a plural's s."""
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", label.casefold()))
    return re.sub("(?<=[a-z]{4})s$", "", _JOINERS.sub("", plain))


def _with_a_letter_dropped(key: str) -> list[str]:
    """Two keys share one of these if a letter after the first was lost, added, changed or moved."""
    if len(key) < _SHORTEST_MISSPELT or not (key.isalpha() and key.upper() != key):
        return []
    return [key, *(key[:at] + key[at + 1 :] for at in range(1, len(key)))]
