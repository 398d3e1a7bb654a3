"""What models say of a story that is still being written, and which of its words made them say so."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import Any

import polars as pl

from masthead.archive.roles import TEXT_ROLES
from masthead.archive.table import Archive
from masthead.errors import MastheadError
from masthead.features.stories import StoryReader
from masthead.jobs.desk.hearing import heard
from masthead.jobs.desk.models import Served
from masthead.tasks.task import Asking

_MOST_LABELS = 4
_SIDED = re.compile(r"(.*) \((left|center|right)\)", re.DOTALL)
_SPACED = r"[^\W\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]"
"""A letter of a script that parts its words, where a phrase cannot start or end inside one."""


@dataclass(frozen=True)
class Draft:
    headline: str
    body: str
    facts: Mapping[str, str]
    """By column, as `fact_columns` names them."""
    time: datetime | None = None


@dataclass(frozen=True)
class Opinion:
    served: Served
    answer: dict[str, Any]
    """`predict`'s columns."""
    reasons: list[tuple[str, str]]
    """Each word or fact, and its kind: the task, or for lean the side that it pulls toward."""

    @property
    def labels(self) -> list[tuple[str, float]]:
        """The likeliest first."""
        chances = [(name[2:], chance) for name, chance in self.answer.items() if name.startswith("p_")]
        chosen = self.answer["predicted"]
        most = max(_MOST_LABELS, len(chosen) if isinstance(chosen, list) else 0)
        return sorted(chances, key=lambda pair: -pair[1])[:most]


def fact_columns(reader: StoryReader) -> list[str]:
    """What a model reads besides the texts and the time."""
    apart = (*TEXT_ROLES, "bold", "time", "collected")
    return [*(column for role, column in reader.roles.items() if role not in apart), *reader.features]


def opinion_of(served: Served, draft: Draft) -> Opinion:
    model = served.model
    asking = Asking(explain=True, probabilities=model.task.name == "topic")
    try:
        with heard():
            answer = model.answer(_as_row(model.reader, draft), asking, {}).row(0, named=True)
    except MastheadError as error:  # one model's trouble with a fact should not hide the others' answers
        return Opinion(served, {"note": str(error).rstrip(".")}, [])
    reasons = []
    for reason in filter(None, (answer["because"] or "").split(", ")):
        sided = _SIDED.fullmatch(reason) if model.task.name == "lean" else None
        reasons.append((sided[1], sided[2]) if sided else (reason, model.task.name))
    return Opinion(served, answer, reasons)


def marked(text: str, opinions: Sequence[Opinion]) -> list[tuple[str, list[str]]]:
    """The text in pieces, each with the kinds of reason that it is part of."""
    kinds: list[frozenset[str]] = [frozenset()] * len(text)
    for phrase, kind in {reason for opinion in opinions for reason in opinion.reasons}:
        pattern = r"\s+".join(map(re.escape, phrase.split()))
        before = f"(?<!{_SPACED})" if re.match(_SPACED, phrase) else ""
        after = f"(?!{_SPACED})" if re.match(_SPACED, phrase[-1]) else ""
        for found in re.finditer(before + pattern + after, text, re.IGNORECASE):
            kinds[found.start() : found.end()] = [
                each | {kind} for each in kinds[found.start() : found.end()]
            ]
    runs = groupby(zip(text, kinds, strict=True), key=lambda pair: pair[1])
    return [("".join(letter for letter, _ in run), sorted(found)) for found, run in runs]


def _as_row(reader: StoryReader, draft: Draft) -> Archive:
    cells: dict[str, Any] = dict.fromkeys(reader.roles.values())
    cells |= {column: draft.facts.get(column) or None for column in fact_columns(reader)}
    texts = [reader.roles[role] for role in TEXT_ROLES if role in reader.roles]
    if len(texts) > 1:
        cells[texts[0]], cells[texts[-1]] = draft.headline, draft.body
    elif "title" in reader.roles:
        cells[texts[0]] = draft.headline or draft.body
    else:
        cells[texts[0]] = f"{draft.headline}\n{draft.body}".strip()
    columns = {name: pl.Series([cell], dtype=pl.String) for name, cell in cells.items()}
    if "time" in reader.roles:
        columns[reader.roles["time"]] = pl.Series([draft.time], dtype=pl.Datetime("us"))
    return Archive(pl.DataFrame(columns), "the draft")
