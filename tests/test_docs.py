"""The examples in the docs run as written."""

import re
import shlex
from pathlib import Path

import pytest

import masthead

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
WITH_SAMPLE_EXAMPLES = [
    "audience.md",
    "copies.md",
    "tutorial.md",
    "README.md",
    "checking.md",
    "commands.md",
    "scale.md",
    "testing.md",
    "topics.md",
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    for name, anchor in links:
        target = page.parent / (name or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page.name in WITH_SAMPLE_EXAMPLES], ids=lambda page: page.name
)
def test_examples_run_on_the_sample(page, cli, tmp_path, monkeypatch, capsys):
    for file in (Path(masthead.__file__).parent / "sample").glob("*.csv"):
        (tmp_path / file.name).write_bytes(file.read_bytes())
    monkeypatch.chdir(tmp_path)
    text, ran = page.read_text("utf-8"), 0
    for block in re.findall(r"```sh\n(.*?)```", text, re.DOTALL):
        for line in re.findall(r"^masthead (.*)", block, re.MULTILINE):
            assert cli(*shlex.split(line, comments=True)).code == 0
            ran += 1
    for block in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(block, {})
        assert capsys.readouterr().out
        ran += 1
    assert ran
