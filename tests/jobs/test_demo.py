import shlex
from pathlib import Path

from masthead.cli.app import app


def test_the_demo_shows_every_job_that_needs_no_site_or_server(cli):
    steps = cli("demo", "--json").json["steps"]
    shown = {shlex.split(step["command"])[1] for step in steps}
    commands = {command.callback.__name__ for command in app.registered_commands}
    assert commands - shown == {"demo", "recipes", "evaluate", "collect", "serve"}
    assert all(step["finding"] or step["table"] for step in steps)
    assert "model-written" in Path("masthead-demo/demo.html").read_text("utf-8")


def test_the_commands_that_it_prints_work_and_an_edited_sample_is_kept(cli, monkeypatch):
    Path("tour").mkdir()
    Path("tour/README.md").write_text("mine")
    lines = [
        line[13:] for line in cli("demo", "-o", "tour").out.splitlines() if line.startswith("  $ masthead ")
    ]
    assert Path("tour/README.md").read_text() == "mine"
    assert len(lines) > 10
    monkeypatch.chdir("tour")
    for line in lines:
        assert cli(*shlex.split(line)).code == 0
