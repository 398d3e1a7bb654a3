"""`collect` on saved pages and feeds. Nothing is fetched."""

import json
import re
import sys
import tarfile
import unicodedata
from collections import Counter
from functools import partial
from pathlib import Path
from statistics import harmonic_mean, mean
from typing import Any

import masthead
from benchmarks.bench import MASTHEAD, THREADS, Bench, Table, seconds, timed_command, times_as_fast
from masthead.crawl.documents import MOST_FILE_BYTES, kind_of, read_text
from masthead.crawl.sitemaps import read_sitemap

_PLAIN_LOOP = """
import pathlib, sys, trafilatura
for path in pathlib.Path(sys.argv[1]).iterdir():
    trafilatura.extract(path.read_bytes(), with_metadata=sys.argv[2] == "True")
"""


def _unpacked(bench: Bench, name: str) -> Path:
    with tarfile.open(bench.data / f"{name}.tar.xz") as archive:
        archive.extractall(bench.scratch, filter="data")
    return bench.scratch / name


def _shingles(text: str | None) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text or "")
    return Counter(tuple(words[at : at + 4]) for at in range(max(len(words) - 3, 1)))


def _letters(title: str | None) -> str:
    return re.sub(r"\W", "", unicodedata.normalize("NFKC", title or "")).casefold()


def _scores(found: dict[str, dict[str, Any]], gold: dict[str, dict[str, Any]]) -> list[object]:
    def pairs(field: str) -> list[tuple[Any, Any]]:
        return [(found[page].get(field), right[field]) for page, right in gold.items() if right.get(field)]

    def share(marks: list[bool]) -> str:
        return f"{sum(marks)} of {len(marks)}"

    bodies = [(_shingles(ours), _shingles(right)) for ours, right in pairs("text")]
    precision, recall = (
        mean((pair[0] & pair[1]).total() / pair[side].total() for pair in bodies) for side in (0, 1)
    )
    titles = [(_letters(ours), _letters(right)) for ours, right in pairs("title")]
    return [
        harmonic_mean([precision, recall]),
        share([ours == right for ours, right in titles]),
        share([bool(ours) and (ours in right or right in ours) for ours, right in titles]),
        share([(ours or "")[:10] == right[:10] for ours, right in pairs("time")]),
        share([ours == right for ours, right in pairs("comments")]),
    ]


def extraction(bench: Bench) -> Table:
    """40 news pages in 20 languages, from the test sets of Zyte, fundus, trafilatura, newspaper4k and others.
    Body F1 joins the mean precision and recall of four-word shingles on the 31 pages with a known body.
    Titles are compared by their letters and digits; some reference titles end in the site's name, which the
    second title column forgives. Masthead's rules were developed with these pages at hand.
    """
    from masthead.crawl.extractor import bare_extraction

    folder = _unpacked(bench, "pages")
    gold = json.loads((bench.data / "pages_gold.json").read_text("utf-8"))
    stories = masthead.collect(folder, threads=THREADS).iter_rows(named=True)
    rows = [["Masthead", *_scores({Path(story["origin"]).name: story for story in stories}, gold)]]
    precise: dict[str, Any] = {"favor_precision": True, "include_comments": False}
    for name, settings in {"trafilatura": {}, "trafilatura, precise, no comments": precise}.items():
        found = {}
        for page in gold:
            document: Any = bare_extraction((folder / page).read_bytes(), with_metadata=True, **settings)
            text = f"{document.text}\n{document.comments or ''}"
            found[page] = {"text": text, "title": document.title, "time": document.date}
        rows.append([name, *_scores(found, gold)])
    header = ["", "Body F1", "Same title", "One title within the other", "Same day", "Comment count"]
    return Table("Collecting: pages", header, rows)


def listings(bench: Bench) -> Table:
    """Test files of feedjira, trafilatura and WordPress, read with `--no-follow`."""
    rows: list[list[object]] = []
    for path in sorted(_unpacked(bench, "feeds").iterdir()):
        text = read_text(path, MOST_FILE_BYTES)
        if (kind := kind_of(text)) == "sitemap":
            rows.append([path.name, kind, len(read_sitemap(text)), "", "", ""])
        else:
            table = masthead.collect(path, follow=False)
            rows.append(
                [path.name, kind, len(table), *(table[c].count() for c in ("text", "time", "comments"))]
            )
    header = ["File", "Kind", "Stories or addresses", "With text", "With time", "With count"]
    return Table("Collecting: feeds, sitemaps and an export", header, rows)


def speed(bench: Bench) -> Table:
    """Whole commands, start-up included, on copies of the 40 pages, each with an address of its own. Masthead
    fills every column and writes Parquet. The loop calls `trafilatura.extract` on each file and writes
    nothing; with metadata, it also finds the title, date and authors.
    """
    pages = sorted(_unpacked(bench, "pages").iterdir())
    rows = []
    for copies in (1, 25):
        folder, output = bench.scratch / f"{copies}", bench.scratch / f"{copies}.parquet"
        folder.mkdir()
        for copy in range(copies):
            for page in pages:
                link = f'<link rel="canonical" href="https://example.org/{copy}/{page.name}">'.encode()
                source = re.sub(rb"(?i)(<head\b[^>]*>)", rb"\1" + link, page.read_bytes(), count=1)
                (folder / f"{copy}-{page.name}").write_bytes(source)
        runs = []
        for _ in range(2):
            output.unlink(missing_ok=True)
            runs.append(
                timed_command(MASTHEAD, "collect", folder, "-o", output, "--threads", THREADS, repeats=1)
            )
        ours = min(run.seconds for run in runs)
        loop = partial(timed_command, sys.executable, "-c", _PLAIN_LOOP, folder, repeats=2)
        cells = [f"{copies * len(pages):,}", seconds(ours)]
        for theirs in (loop(False).seconds, loop(True).seconds):
            cells += [seconds(theirs), times_as_fast(ours, theirs)]
        rows.append(cells)
    header = ["Pages", "Masthead", "trafilatura loop", "Ratio", "With metadata", "Ratio"]
    return Table("Collecting: speed on a folder", header, rows)


CASES = [extraction, listings, speed]
