"""What an audit found. The terminal, `--json`, `-o`, the report and a notebook all draw from it."""

from dataclasses import dataclass, field
from datetime import date
from html import escape
from typing import Any

import polars as pl

from masthead.archive.flat import json_ready
from masthead.archive.roles import describe_roles
from masthead.audit.finding import Finding, row_names
from masthead.notes import counted

_EXAMPLES, _ROWS_IN_JSON = 3, 20
_OPENING, _OPENING_IN_A_LINE = 200, 70
_PLAIN_KINDS = ("empty", "unlabelled", "unfinished", "id")
"""Whose summary says all that there is to say of each row."""


@dataclass(frozen=True, repr=False)
class Audit:
    archive: str
    rows: int
    roles: dict[str, str]
    languages: dict[str, float]
    """Each one's share of a sample."""
    span: tuple[date, date] | None
    targets: tuple[str, ...]
    task: str | None
    findings: tuple[Finding, ...]
    """Gravest first."""
    ids: pl.Series = field(compare=False)
    """Each row's own id, or else its number from 1."""
    texts: pl.Series = field(compare=False)
    as_pandas: bool = False

    @property
    def clean(self) -> bool:
        """Whether there is nothing graver than a note."""
        return all(finding.level == "note" for finding in self.findings)

    @property
    def verdict(self) -> str:
        levels = [finding.level for finding in self.findings]
        stops, warnings, notes = levels.count("stop"), levels.count("warning"), levels.count("note")
        parts = [
            *[f"{counted(stops, 'fault')} that would stop training"] * bool(stops),
            *[counted(warnings, "warning")] * bool(warnings),
            *[counted(notes, "note")] * bool(notes),
        ]
        found = " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
        return f"Checked {counted(self.rows, 'row')} and found {found or 'nothing wrong'}."

    @property
    def facts(self) -> list[tuple[str, str]]:
        facts = {
            "Roles": describe_roles(self.roles),
            "Languages": ", ".join(self.languages),
            "Time span": self.span and f"{self.span[0]} to {self.span[1]}",
            "Target": ", ".join(self.targets) + (f" ({self.task})" if self.task else "")
            or "none; give --target COL to check labels and leaks too",
        }
        return [(name, value) for name, value in facts.items() if value]

    @property
    def table(self) -> Any:
        """`finding, id, column, detail, row, suggested, text`: polars, or pandas if the archive was."""
        return self.lines().to_pandas() if self.as_pandas else self.lines()

    def lines(self) -> pl.DataFrame:
        """A line for each suspect row or column, each kind together and surest first."""
        kinds = [finding.kind for finding in self.findings]
        ordered = sorted(self.findings, key=lambda finding: kinds.index(finding.kind))
        return pl.concat([self.lines_of(Finding("", "note", "", "")).clear(), *map(self.lines_of, ordered)])

    def lines_of(self, finding: Finding, most: int | None = None) -> pl.DataFrame:
        lines = finding.suspects[:most]
        if lines.is_empty():
            lines = lines.clear(1).with_columns(detail=pl.lit(f"{finding.summary} {finding.remedy}"))
        return lines.select(
            finding=pl.lit(finding.kind),
            id=self.ids.gather(lines["row"]),
            column=pl.lit(finding.column, pl.String),
            detail="detail",
            row=pl.col("row") + 1,
            suggested="suggested",
            text=_opening(self.texts.gather(lines["row"]), _OPENING),
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "archive": self.archive,
            "rows": self.rows,
            "verdict": self.verdict,
            "clean": self.clean,
            "roles": self.roles,
            "languages": self.languages,
            "span": self.span and [day.isoformat() for day in self.span],
            "targets": list(self.targets),
            "task": self.task,
            "findings": [
                {
                    "finding": finding.kind,
                    "level": finding.level,
                    "column": finding.column,
                    "summary": finding.summary,
                    "remedy": finding.remedy,
                    "rows": len(finding.suspects),
                    "examples": self._examples(finding, _ROWS_IN_JSON),
                }
                for finding in self.findings
            ],
        }

    def _examples(self, finding: Finding, most: int) -> list[dict[str, Any]]:
        lines = self.lines_of(finding, most).drop("finding", "column").drop_nulls("row")
        return json_ready(lines).fill_nan(None).to_dicts()

    def examples(self, finding: Finding, most: int, length: int = _OPENING) -> list[tuple[str, str, str]]:
        """The name, the fault and the opening of each of the surest rows."""
        lines = self.lines_of(finding, most).drop_nulls("row")
        names = row_names(self.ids if "id" in self.roles else None, lines["row"].to_numpy() - 1)
        return list(zip(names, lines["detail"], _opening(lines["text"], length).fill_null(""), strict=True))

    def _example_lines(self, finding: Finding) -> list[str]:
        examples = self.examples(finding, _EXAMPLES, _OPENING_IN_A_LINE)
        if examples and finding.kind in _PLAIN_KINDS:
            more = len(finding.suspects) - len(examples)
            return [", ".join(name for name, _, _ in examples) + f" and {more:,} more" * bool(more)]
        return [f"{name}: {detail}" + f" | {text}" * bool(text) for name, detail, text in examples]

    def __repr__(self) -> str:
        lines = [self.verdict, *(f"  {name}: {value}" for name, value in self.facts)]
        for finding in self.findings:
            lines += ["", f"{finding.level.capitalize()} ({finding.kind}): {finding.summary}"]
            lines += [f"    {' '.join(line.splitlines())}" for line in self._example_lines(finding)]
            lines.append(f"  Fix: {finding.remedy}")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        facts = "<br>".join(f"{name}: {escape(value)}" for name, value in self.facts)
        items = "".join(
            f"<li><b>{finding.level.capitalize()} ({finding.kind}):</b> {escape(finding.summary)}"
            f"<ul>{''.join(f'<li>{escape(line)}</li>' for line in self._example_lines(finding))}</ul>"
            f"<i>{escape(finding.remedy)}</i></li>"
            for finding in self.findings
        )
        return f"<p><b>{escape(self.verdict)}</b></p><p>{facts}</p><ul>{items}</ul>"


def _opening(texts: pl.Series, length: int) -> pl.Series:
    """The start of each text, on one line."""
    starts = texts.str.head(4 * length).str.replace_all(r"\s+", " ").str.strip_chars()
    return starts.zip_with(starts.str.len_chars() <= length, starts.str.head(length - 1) + "…")
