"""Jobs give the same in parts, and on a cluster, as on a whole archive."""

import os
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import psutil
import pytest
from polars.testing import assert_frame_equal

import masthead
from masthead.archive.executor import _in_order
from masthead.archive.reading import read_archive
from masthead.tasks.options import open_parts


@pytest.fixture
def archive(make_archive, tmp_path):
    rows = make_archive(600, seed=5).with_columns(section=pl.when(pl.int_range(600) % 3 > 0).then("section"))
    rows.write_csv(tmp_path / "news.csv")
    return tmp_path / "news.csv"


@pytest.mark.parametrize("extension", ["csv", "tsv", "jsonl", "parquet", "xlsx"])
def test_predict_writes_the_same_file_in_parts(cli, archive, topic_model_file, small_parts, extension):
    flags = [topic_model_file, archive, "--explain", "--only-missing", "section", "-o"]
    cli("predict", *flags, f"whole.{extension}")
    small_parts()
    assert "Filled in 'section' in 200 rows." in cli("predict", *flags, f"parts.{extension}").err
    assert_frame_equal(read_archive(f"parts.{extension}").frame, read_archive(f"whole.{extension}").frame)


@pytest.mark.parametrize("flags", [[], ["--json"], ["--by", "section"]])
def test_predict_prints_the_same_in_parts(cli, archive, topic_model_file, small_parts, flags):
    whole = cli("predict", topic_model_file, archive, *flags).out
    small_parts()
    assert cli("predict", topic_model_file, "-", *flags, stdin=archive.read_bytes()).out == whole


def test_on_part_gets_the_rows_and_nothing_is_kept(archive, topic_model, small_parts):
    small_parts()
    parts = []
    assert masthead.predict(topic_model, archive, on_part=parts.append) is None
    assert len(parts) > 2
    assert_frame_equal(pl.concat(parts), topic_model.predict(archive))


def test_a_cluster_predicts_the_same(cli, archive, topic_model, topic_model_file, small_parts, cluster):
    expected = topic_model.predict(archive)
    small_parts()
    cli("predict", topic_model_file, archive, "--cluster", cluster.scheduler.address, "-o", "out.parquet")
    assert_frame_equal(pl.read_parquet("out.parquet"), expected)
    frame = read_archive(archive).frame.to_pandas().set_index("id")
    assert masthead.predict(topic_model, frame, cluster=cluster).equals(topic_model.predict(frame))


def test_a_task_whose_worker_dies_is_run_again(archive, small_parts, cluster, tmp_path):
    @dataclass
    class DiesOnce:
        mark: Path

        def __call__(self, part, work):
            if part.first_row > 200 and not self.mark.exists():
                self.mark.touch()
                os._exit(9)
            return len(part.frame), os.getpid()

    small_parts()
    with open_parts(archive, {"cluster": cluster}) as parts:
        lengths, processes = zip(*parts.map(DiesOnce(tmp_path / "died"), ""), strict=True)
    assert (tmp_path / "died").exists()
    assert sum(lengths) == 600
    assert os.getpid() not in processes


_STOPPED_MIDWAY = """
import os, sys, masthead
from masthead.archive import parts, staging
parts.WHOLE_BYTES = staging.PART_BYTES = 4000
masthead.predict(*sys.argv[1:], output="out.csv", scratch=".", on_part=lambda part: os._exit(9))
"""


def test_the_next_run_clears_what_a_killed_one_left(cli, archive, topic_model_file, tmp_path):
    subprocess.run([sys.executable, "-c", _STOPPED_MIDWAY, topic_model_file, archive], check=False)
    assert len(list(tmp_path.glob(".masthead-*"))) == 2
    assert not Path("out.csv").exists()
    cli("predict", topic_model_file, archive, "-o", "out.csv")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["news.csv", "out.csv"]


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_an_interrupt_or_a_full_disk_leaves_the_old_output(
    archive, topic_model, small_parts, tmp_path, fault
):
    def fail_later(part):
        if part["id"][0] != "s5-0":
            raise fault

    (output := tmp_path / "out.parquet").write_text("old")
    small_parts()
    with pytest.raises((KeyboardInterrupt, masthead.MastheadError)):
        masthead.predict(topic_model, archive, output=output, scratch=tmp_path, on_part=fail_later)
    assert output.read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["news.csv", "out.parquet"]


@pytest.mark.parametrize("size", ["8", "lots", "10MB"])
def test_memory_needs_a_unit_and_some_room(cli, archive, topic_model_file, size):
    assert "such as 8GB" in cli("predict", topic_model_file, archive, "--memory", size, code=2).err


def test_a_cluster_compares_and_tunes_the_same(make_archive, cluster):
    rows, sweep = make_archive(300, noise=0.4), {"cost": [0.01, 1]}
    here, there = (masthead.compare(rows, "section", sweep=sweep, cluster=each) for each in (None, cluster))
    assert here.table["accuracy"].n_unique() == 3  # with the baseline
    assert_frame_equal(there.table.drop("seconds"), here.table.drop("seconds"))
    here, there = (masthead.train(rows, "section", tune=True, cluster=each) for each in (None, cluster))
    assert (there.settings, there.evaluation.metrics) == (here.settings, here.evaluation.metrics)


def test_train_refuses_early_what_will_not_fit(make_archive):
    rows = make_archive(300).select("title", "section").sample(1_000_000, with_replacement=True, seed=0)
    with pytest.raises(masthead.MastheadError, match=r"needs about 0\.\d GB of memory, and --memory is 0\.5"):
        masthead.train(rows, "section", memory="500MB")


def test_dedup_is_the_same_when_a_worker_is_killed_midway(make_archive, small_parts, cluster, tmp_path):
    rows = make_archive(400, dated=True)
    pl.concat([rows, rows[::4].with_columns(pl.col("title") + "!")]).write_csv(path := tmp_path / "a.csv")
    expected, killed = masthead.dedup(path), []
    assert expected["kept"].sum() == 400

    def kill_once(doing, done, total):
        if doing == "Reading texts" and done == 1:
            killed.append(psutil.Process(min(cluster.run(os.getpid).values())))
            killed[0].kill()

    small_parts()
    cluster.wait_for_workers(2)
    assert_frame_equal(masthead.dedup(path, cluster=cluster, progress=kill_once), expected)
    assert len(killed) == 1
    assert not killed[0].is_running()


def test_a_port_that_never_answers_is_refused(topic_model, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("masthead.archive.cluster._CONNECT_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as server:
        # Waits as Dask's client does, and leaves no event loop behind.
        def wait_for_greeting(*_, **__):
            with socket.create_connection(server.getsockname(), timeout=2) as connection:
                connection.recv(1)

        monkeypatch.setattr(distributed.Client, "__init__", wait_for_greeting)
        monkeypatch.setattr(distributed.Client, "__del__", lambda _: None)
        with pytest.raises(masthead.MastheadError, match="something else listens there"):
            masthead.predict(topic_model, ["A story"], cluster=f"tcp://127.0.0.1:{server.getsockname()[1]}")


def test_a_lost_scheduler_is_an_error(archive, topic_model, small_parts, cluster, tmp_path):
    def disconnect(doing, done, total):
        if (doing, done) == ("Predicting", 1):
            client.close()

    small_parts()
    with (
        type(cluster)(cluster.scheduler.address, set_as_default=False) as client,
        pytest.raises(masthead.MastheadError, match="scheduler was lost"),
    ):
        masthead.predict(topic_model, archive, output=tmp_path / "o.csv", cluster=client, progress=disconnect)
    assert [path.name for path in tmp_path.iterdir()] == ["news.csv"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_behind_standard_output_is_an_error():
    script = "import polars, masthead.cli.showing as s; s.show_table(polars.DataFrame({'a': [1]}))"
    with Path("/dev/full").open("wb") as full:
        ended = subprocess.run(
            [sys.executable, "-c", script], stdout=full, stderr=subprocess.PIPE, check=False
        )
    assert ended.stderr.endswith(b"Cannot write to standard output: No space left on device.\n")


def test_an_interrupt_waits_for_the_task_that_was_awaited():
    started, finished = threading.Event(), []

    def task():
        started.set()
        time.sleep(0.2)
        finished.append(True)

    def interrupted():
        started.wait()
        raise KeyboardInterrupt

    def submit(_):
        future = pool.submit(task)
        future.result = interrupted
        return future

    with ThreadPoolExecutor(1) as pool:
        with pytest.raises(KeyboardInterrupt):
            next(_in_order(submit, [0], ahead=0))
        assert finished


def test_parts_without_texts_or_gaps_have_the_same_columns(make_archive, small_parts, tmp_path):
    rows = make_archive(400, dated=True).with_columns(
        tags=pl.concat_list("section", pl.lit("news")),
        lean=pl.col("section").replace_strict({"business": "right", "politics": "left", "sport": "centre"}),
        comments=pl.col("section").str.len_chars() * 5 + pl.int_range(400) % 7,
    )
    late = pl.int_range(400) >= 150
    gappy = rows.with_columns(pl.when(late).then("title"), pl.when(pl.int_range(400) < 300).then("tags"))
    gappy.write_parquet(path := tmp_path / "a.parquet", row_group_size=100)
    asked = [
        (masthead.train(rows, "tags"), {"probabilities": True, "only_missing": "tags"}),
        (masthead.train(rows.select("title", "lean"), "lean"), {"min_confidence": 0.5}),
        (masthead.train(rows, "comments"), {"busy": 40}),
    ]
    wholes = [masthead.predict(model, path, explain=True, **asking) for model, asking in asked]
    small_parts(8000)
    for (model, asking), whole in zip(asked, wholes, strict=True):
        masthead.predict(model, path, explain=True, output=tmp_path / "out.parquet", **asking)
        assert_frame_equal(pl.read_parquet(tmp_path / "out.parquet"), whole, check_exact=True)
