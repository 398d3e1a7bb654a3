"""Runs the cases and prints their tables, or writes them to docs/benchmarks.md."""

import argparse
import compileall
import inspect
import os
import platform
import re
import tempfile
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from benchmarks import cases
from benchmarks.bench import THREADS, Bench, Table

_ROOT = Path(__file__).parents[1]
_PAGE = _ROOT / "docs" / "benchmarks.md"
_MARK = re.compile(r"^<!-- case: (\S+) -->\n", re.MULTILINE)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help="jobs or single cases, such as topics or topics.accuracy")
    parser.add_argument(
        "--data", type=Path, default=_ROOT.parent / "shared" / "data", help="the data's folder"
    )
    parser.add_argument("--write", action="store_true", help="put the tables in docs/benchmarks.md")
    arguments = parser.parse_args()
    if not arguments.data.is_dir():
        parser.error(f"there is no folder {arguments.data}; name the data's with --data")

    jobs = {name.partition(".")[0] for name in arguments.names}
    chosen = {
        f"{job}.{case.__name__}": case
        for job in cases.JOBS
        if not jobs or job in jobs
        for case in import_module(f"{cases.__name__}.{job}").CASES
        if not jobs or {job, f"{job}.{case.__name__}"} & set(arguments.names)
    }
    if not chosen:
        parser.error(f"no case is called {' or '.join(arguments.names)}")
    compileall.compile_dir(_ROOT / "src", quiet=1)  # as pip does, except in an editable install
    for name, case in chosen.items():
        section = _section(name, case, arguments.data)
        print(section, flush=True)
        if arguments.write:
            _write(name, section)


def _section(name: str, case: Callable[[Bench], Table], data: Path) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        table = case(Bench(data, Path(scratch)))
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, {THREADS} threads"
    source = f"`python -m benchmarks {name}` on {machine}, Python {platform.python_version()}."
    return f"## {table.title}\n\n{table.markdown()}\n\n{inspect.getdoc(case)}\n\n{source}\n\n"


def _write(name: str, section: str) -> None:
    """Replace the case's section of the page, or add it to those of its job."""
    opening, *marked = _MARK.split(_PAGE.read_text("utf-8"))
    sections = dict(zip(marked[::2], marked[1::2], strict=True)) | {name: section}
    ordered = sorted(sections, key=lambda key: cases.JOBS.index(key.partition(".")[0]))
    _PAGE.write_text(opening + "".join(f"<!-- case: {key} -->\n{sections[key]}" for key in ordered), "utf-8")


main()
