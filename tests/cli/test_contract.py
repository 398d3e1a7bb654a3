"""What scripts may rely on, whatever the command."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from typer.main import get_command

from masthead.archive.reading import read_archive
from masthead.cli.app import app

COMMANDS = sorted(get_command(app).commands)
HEAVY = {
    "numpy",
    "polars",
    "numba",
    "pyarrow",
    "pandas",
    "scipy",
    "sklearn",
    "xgboost",
    "torch",
    "rich",
    "fastapi",
}
TRAIN = "train news.csv --target section"


@pytest.fixture(autouse=True)
def _files(make_archive, topic_model_file, tmp_path):
    make_archive(60, seed=1).write_csv(tmp_path / "news.csv")
    shutil.copy(topic_model_file, tmp_path / "desk.masthead")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("train absent.csv --target section -o m", "absent.csv"),
        (f"{TRAIN} -o absent/m", "absent"),
        (f"{TRAIN} -o m --holdout time", "--time"),
        (f"{TRAIN} -o m --threads 0", "--threads"),
        (f"{TRAIN} -o m --seed -1", "--seed"),
        (f"{TRAIN} -o m --set cost", "KEY=VALUE"),
        (f"{TRAIN} -o m --split id", "--split"),
        (f"{TRAIN} -o news.csv", "replace"),
        ("train *.csv --target section -o ./news.csv", "replace"),
        ("predict desk.masthead news.csv -o news.csv", "replace"),
        ("predict desk.masthead news.csv -o desk.masthead", "desk.masthead"),
        ("predict desk.masthead news.csv -o out.docx", ".xlsx"),
        ("predict desk.masthead", "--say"),
        ("predict desk.masthead news.csv --min-confidence 80", "--min-confidence"),
        ("predict news.csv desk.masthead", "goes before any archive"),
        ("train news.csv --target section -o tagged.xlsx", "Name it tagged.masthead"),
        ("predict absent.masthead news.csv --json", "absent.masthead"),
        ("evaluate desk.masthead news.csv --target desk", "'desk'"),
    ],
)
def test_bad_input_exits_2_names_the_cause_and_changes_no_file(cli, tmp_path, line, named):
    before = contents(tmp_path)
    outcome = cli(*line.split(), code=2)
    assert named in outcome.err
    assert outcome.out == ""
    assert contents(tmp_path) == before


def test_an_output_does_not_replace_a_model_that_is_named_like_a_table(cli, tmp_path):
    (tmp_path / "desk.masthead").rename(tmp_path / "desk.csv")
    assert "replace" in cli("predict", "desk.csv", "news.csv", "-o", "desk.csv", code=2).err


def test_json_is_one_object_alone_on_stdout(cli):
    trained = cli(*TRAIN.split(), "-o", "new.masthead", "--json")
    assert "title" in trained.err
    found = trained.json
    assert (found["task"], found["rows"], found["holdout"]) == ("topic", 60, "folds")
    assert {"accuracy", "macro_f1", "auroc"} <= found["metrics"].keys() & found["baseline"].keys()
    assert cli("evaluate", "new.masthead", "--json").json == found
    assert cli("evaluate", "desk.masthead", "news.csv", "--json").json["holdout"] == "given"
    assert len(cli("predict", "desk.masthead", "news.csv", "--json").json["rows"]) == 60
    assert cli("predict", "desk.masthead", "news.csv", "--json", "-o", "out.csv").json["rows"] == 60
    assert "fast" in [each["recipe"] for each in cli("recipes", "--json").json["recipes"]]


def test_standard_input_is_an_archive_and_a_pipe_gets_csv(cli, tmp_path):
    stdin = (tmp_path / "news.csv").read_bytes()
    cli("train", "-", "--target", "section", "-o", "piped", stdin=stdin)
    table = cli("predict", "piped", "-", stdin=stdin).table
    assert table.columns == ["id", "title", "section", "predicted", "confidence", "note"]
    assert table["predicted"].to_list() == table["section"].to_list()
    lines = cli("predict", "desk.masthead", "-", stdin="Late goal\nBank merger\n").table
    assert lines["predicted"].to_list() == ["sport", "business"]


@pytest.mark.parametrize("extension", ["csv", "tsv", "jsonl", "parquet", "xlsx"])
def test_each_output_format_holds_the_rows_as_they_came(cli, tmp_path, extension):
    rows = [("00123", "=goal, striker"), ("1234567890123456789", 'minister "猫"\nsenate')]
    (tmp_path / "in.json").write_text(json.dumps([{"id": key, "title": title} for key, title in rows]))
    assert cli("predict", "desk.masthead", "in.json", "-o", f"out.{extension}").out == ""
    written = read_archive(tmp_path / f"out.{extension}").frame
    assert written.select("id", "title", "predicted").rows() == [(*rows[0], "sport"), (*rows[1], "politics")]


def test_a_reader_that_closes_the_pipe_causes_no_traceback(tmp_path):
    pl.DataFrame({"title": ["goal striker"] * 20_000}).write_csv(tmp_path / "many.csv")
    command = [sys.executable, "-m", "masthead", "predict", "desk.masthead", "many.csv"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"title,predicted")
        process.stdout.close()
        assert b"Error" not in process.stderr.read()


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["-c", "import masthead"], HEAVY | {"typer"}),
        (["-m", "masthead", "--help"], HEAVY),
        (["-m", "masthead", "train", "--help"], HEAVY),
        (["-m", "masthead", *TRAIN.split(), "-o", "m"], {"pandas", "sklearn", "xgboost", "torch", "altair"}),
    ],
)
def test_start_up_loads_no_library_that_it_does_not_need(python, arguments, unwanted):
    lines = python("-X", "importtime", *arguments).err.splitlines()
    loaded = {line.rpartition("|")[2].strip() for line in lines}
    assert "masthead" in loaded
    assert not loaded & unwanted


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_and_is_in_the_manual(cli, command):
    assert f"{command} [OPTIONS]" in cli(command, "--help").out
    manual = (Path(__file__).parents[2] / "docs/commands.md").read_text(encoding="utf-8")
    assert f"masthead {command}" in manual or f"`{command}" in manual
