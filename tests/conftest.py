"""What tests share: seeded made-up archives, and the command line run in this process or a new one."""

import io
import json
import os
import random
import subprocess
import sys
from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl
import pytest
from hypothesis import settings
from typer.testing import CliRunner

import masthead

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if reporter and reporter.stats.get("skipped") and session.config.getoption("--no-skips"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


TOPIC_WORDS = {
    "business": ["shares", "profit", "merger", "bank", "inflation", "exports", "investors", "factory"],
    "politics": [
        "parliament",
        "minister",
        "election",
        "senate",
        "coalition",
        "ballot",
        "mayor",
        "referendum",
    ],
    "sport": ["goal", "striker", "league", "coach", "stadium", "referee", "medal", "tournament"],
}
FILLER_WORDS = [a + b + c for a in ("ka", "lo", "mu", "ne", "pi", "zo") for b in "dfhrvw" for c in "aeiouy"]


def _make_archive(rows=300, *, seed=0, noise=0.0, dated=False):
    """Columns `id, title, section`, and with `dated` also `published`, an hour apart.

    A title has two of its section's `TOPIC_WORDS` among five fillers. With chance `noise`, the section
    is then drawn afresh, so no model can score above `1 - 2 / 3 * noise`.
    """
    chance, sections = random.Random(seed), list(TOPIC_WORDS)
    stories = []
    for row in range(rows):
        section = sections[row % len(sections)]
        words = chance.sample(TOPIC_WORDS[section], 2) + chance.sample(FILLER_WORDS, 5)
        chance.shuffle(words)
        if chance.random() < noise:
            section = chance.choice(sections)
        story = {"id": f"s{seed}-{row}", "title": " ".join(words).capitalize(), "section": section}
        stories.append(story | ({"published": datetime(2024, 1, 1) + timedelta(hours=row)} if dated else {}))
    return pl.DataFrame(stories)


@dataclass(frozen=True)
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def table(self):
        """The CSV on stdout, every cell a string or null."""
        return pl.read_csv(io.StringIO(self.out), infer_schema=False)


@pytest.fixture(scope="session")
def make_archive():
    """`make_archive(rows=300, seed=0, noise=0.0, dated=False)`: a polars table of stories."""
    return _make_archive


@pytest.fixture(scope="session")
def topic_words():
    """The words that give each section of `make_archive` away."""
    return TOPIC_WORDS


@pytest.fixture(scope="session")
def topic_model():
    """A model of `section`, trained on `make_archive()`."""
    return masthead.train(_make_archive(), "section")


@pytest.fixture(scope="session")
def topic_model_file(topic_model, tmp_path_factory):
    """`topic_model` on disk. Copy it before changing it."""
    path = tmp_path_factory.mktemp("model") / "desk.masthead"
    topic_model.save(path)
    return path


@pytest.fixture
def small_parts(monkeypatch):
    """Call it, and files of a few kilobytes are read in parts and spilled, as huge ones are."""

    def shrink(size=4000):
        monkeypatch.setattr("masthead.archive.staging.PART_BYTES", size)
        monkeypatch.setattr("masthead.archive.parts.WHOLE_BYTES", size)

    return shrink


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """A Dask client of a scheduler and two worker processes on loopback. A worker that dies is replaced."""
    distributed = pytest.importorskip("distributed", reason="needs the extra 'cluster'")
    where = {
        "host": "127.0.0.1",
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        "local_directory": tmp_path_factory.mktemp("dask"),
    }
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=50, **where) as local,
        distributed.Client(local, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """`cli("train", path, ..., stdin=None, code=0)` runs a command in this process, in `tmp_path`.

    It fails the test on any other exit code or on a traceback, and returns an `Outcome`.
    """
    from masthead.cli.app import app

    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=None, code=0):
        # --threads sets a variable, which must not outlast the command.
        with monkeypatch.context() as patch:
            patch.setattr(os, "environ", os.environ.copy())
            result = CliRunner().invoke(app, list(map(str, arguments)), stdin, catch_exceptions=False)
        assert result.exit_code == code, result.stderr
        return Outcome(result.exit_code, result.stdout, result.stderr)

    return run


@pytest.fixture
def python(tmp_path):
    """`python("-m", "masthead", ..., env={...}, code=0)` runs a new interpreter in `tmp_path`."""

    def run(*arguments, env=None, code=0):
        result = subprocess.run(
            [sys.executable, *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | (env or {}),
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        assert result.returncode == code, result.stderr
        return Outcome(result.returncode, result.stdout, result.stderr)

    return run
