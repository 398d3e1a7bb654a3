"""One self-contained HTML page: it fetches nothing, and opens with a plain verdict.

To add a page:

1. Write `templates/NAME.html`, a run of `ui.section`s. `ui` holds the macros of `templates/macros.html`,
   `static/page.css` has the classes, and the filters are `figure`, `percent`, `number`, `counted` and
   `excerpt`. Values are escaped; put users' text through `ui.text` or `ui.quote`, so that it keeps its own
   direction, and never through `safe`.
2. Write `NAME.py`, which builds the charts (see `charts.py`) and calls `write_page` with the template's
   values. Import it lazily from the job, which first refuses a bad path with `archive.files.check_output`.
3. Behaviour goes in `static/NAME.js`, named in `scripts`; the page's policy runs no other script, and no
   `onclick`. Its data goes in `ui.data`, and reaches the page only through `textContent`.
"""

import base64
import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from masthead.archive.files import written_whole
from masthead.errors import MastheadError
from masthead.evaluation.result import figure
from masthead.notes import counted

_CHART = '<div class="chart"'
"""Escaping keeps users' text from ever spelling this."""
_LONGEST_EXCERPT = 240


def write_page(
    path: str | os.PathLike[str],
    template: str,
    *,
    kind: str,
    title: str,
    verdict: str,
    doubtful: bool = False,
    scripts: Iterable[str] = (),
    **values: Any,
) -> None:
    """Write the page, whole or not at all.

    `kind` is a word or two above the title. `doubtful` marks a verdict that the reader should be wary of.
    """
    content = render(template, **values)
    code = [chart_library(), static("charts.js")] if _CHART in content else []
    code += map(static, scripts)
    page = render(
        "page.html",
        kind=kind,
        title=title,
        verdict=verdict,
        doubtful=doubtful,
        content=content,
        style=Markup(static("page.css")),
        scripts=map(Markup, code),
        policy=_policy(code),
    )
    with written_whole(Path(path)) as draft:
        # A file's name may hold bytes that are no characters.
        draft.write_bytes(page.encode(errors="replace"))


def render(template: str, **values: Any) -> Markup:
    return Markup(environment().get_template(template).render(values))


def static(name: str) -> str:
    return files("masthead.reports").joinpath("static", name).read_text(encoding="utf-8")


@cache
def chart_library() -> str:
    """Vega, Vega-Lite and Vega-Embed, from vl-convert's own copies.

    Bundling them takes about a second, so the result is kept beside the compiled code where it can be.
    """
    import altair
    import vl_convert

    grammar = altair.SCHEMA_VERSION.rsplit(".", 1)[0]
    kept = Path(__file__).with_name("__pycache__") / f"vega-{grammar}-{version('vl-convert-python')}.js"
    with suppress(OSError):
        return kept.read_bytes().decode()
    library = vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;", grammar)
    with suppress(OSError, MastheadError):
        kept.parent.mkdir(exist_ok=True)
        with written_whole(kept) as draft:
            draft.write_bytes(library.encode())
    return library


def percent(share: float | None) -> str:
    """Never rounded to all or to nothing."""
    if share is None:
        return "-"
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def number(value: float | None) -> str:
    """`1,204`, `3.5`, `0.034`."""
    if value is None:
        return "-"
    return f"{value:,.0f}" if abs(value) >= 9.95 or value == int(value) else f"{value:.2g}"


def excerpt(text: str, length: int = _LONGEST_EXCERPT) -> str:
    """The start of a text, on one line."""
    start = " ".join(text.lstrip()[: 8 * length].split())
    return start if len(start) <= length else start[: length - 1].rstrip() + "…"


def _policy(scripts: Iterable[str]) -> str:
    """Only these very scripts may run, and nothing may be fetched or sent."""
    digests = (base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts)
    allowed = " ".join(f"'sha256-{digest}'" for digest in digests) or "'none'"
    return (
        f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )


@cache
def environment() -> jinja2.Environment:
    made = jinja2.Environment(
        loader=jinja2.PackageLoader("masthead.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.filters.update(figure=figure, percent=percent, number=number, counted=counted, excerpt=excerpt)
    made.policies["json.dumps_kwargs"] = {
        "ensure_ascii": False,
        "allow_nan": False,
        "separators": (",", ":"),
    }
    made.globals["ui"] = made.get_template("macros.html").module
    return made
