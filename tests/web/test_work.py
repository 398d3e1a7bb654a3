"""Archives, runs and the dictionary, through the API."""

import io
import json
import re
import subprocess
import sys
import threading
from urllib.request import Request, urlopen

import polars as pl
import pytest

import masthead
from masthead.jobs.desk.home import Desk


def test_work_is_there_after_a_restart(open_desk, make_archive, tmp_path):
    api = open_desk()
    archive = api.upload(make_archive())
    assert api.run("train", archive, target="section")["error"] is None
    tagged = api.run("predict", api.upload(make_archive(30, seed=1)), model="section")
    api.patch("/api/dictionary", json={"add": ["Windows 11", "K线图", "=sum", "gone"]})
    api.patch("/api/dictionary", json={"remove": ["gone"]})

    again = open_desk()
    assert [model["name"] for model in again.get("/api/models").json()] == ["desk", "section"]
    table = pl.read_csv(again.get(f"/api/runs/{tagged['id']}/table").content)
    assert table["predicted"].to_list() == make_archive(30, seed=1)["section"].to_list()
    assert again.get("/api/dictionary").json() == ["=sum", "K线图", "Windows 11"]
    assert "'=sum" in again.get("/api/dictionary/table").text
    (tmp_path / "got.masthead").write_bytes(again.get("/api/models/section/file").content)
    assert masthead.load(tmp_path / "got.masthead").predict(say="late goal")["predicted"][0] == "sport"


def test_a_model_is_replaced_only_on_request(api, make_archive):
    archive = api.upload(make_archive(60))
    names = [api.run("train", archive, target="section")["asked"]["name"] for _ in range(2)]
    assert names == ["section", "section-2"]
    asked = {"job": "train", "archive": archive, "target": "section", "name": "section"}
    assert "already a model" in api.post("/api/runs", json=asked).json()["detail"]
    before = api.get("/api/models/section").json()["version"]
    api.run("train", api.upload(make_archive(90)), target="section", name="section", replace=True)
    assert api.get("/api/models/section").json()["version"] != before
    assert api.delete("/api/models/section-2").status_code == 204
    assert api.get("/api/models/section-2").status_code == 404
    assert api.delete("/api/models/desk").status_code == 422


def test_only_the_confirmed_roles_are_read(api, make_archive):
    archive = api.upload(make_archive(60).with_columns(body="title"))
    assert api.put(f"/api/archives/{archive}/roles", json={"title": "absent"}).status_code == 422
    api.put(f"/api/archives/{archive}/roles", json={"title": "title", "section": "section"})
    api.run("train", archive, target="section")
    assert api.get("/api/models/section").json()["fields"] == ["title"]


def test_a_model_reads_an_archive_whose_columns_have_other_names(api, make_archive):
    api.run("train", api.upload(make_archive(90).with_columns(body="title")), target="section")
    stories = make_archive(12, seed=4)
    run = api.run("predict", api.upload(stories.select(headline="title")), model="section")
    table = pl.read_csv(api.get(f"/api/runs/{run['id']}/table").content)
    assert table.columns == ["headline", "predicted", "confidence", "note"]
    assert table["predicted"].to_list() == stories["section"].to_list()
    assert "also reads 'body'" in run["warnings"][0]
    assert api.delete(f"/api/runs/{run['id']}").status_code == 204
    assert [run["job"] for run in api.get("/api/runs").json()] == ["train"]


def test_a_history_is_read_by_its_confirmed_roles(api, make_archive):
    stories = make_archive(30)
    history = api.upload(pl.DataFrame({"who": "ana", "what": ["s0-2", "s0-5", "s0-8"]}))
    api.put(f"/api/archives/{history}/roles", json={"user": "who", "id": "what"})
    run = api.run("recommend", api.upload(stories), history=history, top=2)
    picks = pl.read_csv(api.get(f"/api/runs/{run['id']}/table").content).join(stories, on="id")
    assert picks.select("user", "section").rows() == [("ana", "sport")] * 2


def test_messages_call_a_file_what_the_user_did(api, make_archive, tmp_path):
    refused = api.post("/api/archives?name=May.xlsx", content=b"no workbook").json()["detail"]
    failed = api.run("train", api.upload(make_archive(9), "June.csv"), target="sektion")
    assert refused.startswith("May.xlsx is damaged")
    assert failed["state"] == "failed"
    assert "in June.csv. Did you mean 'section'?" in failed["error"]
    assert len(list(tmp_path.glob("home/archives/*"))) == 1


def test_a_training_that_is_cancelled_leaves_no_model(api, make_archive, monkeypatch):
    from masthead.jobs import train

    started, go, diagnose = threading.Event(), threading.Event(), train.diagnose

    def held(*arguments):
        started.set()
        go.wait(60)
        return diagnose(*arguments)

    monkeypatch.setattr(train, "diagnose", held)
    archive = api.upload(make_archive(60))
    run = api.post("/api/runs", json={"job": "train", "archive": archive, "target": "section"}).json()["id"]
    assert started.wait(60)
    assert api.post("/api/models/desk/predict", json={"rows": [{"title": "goal"}]}).status_code == 200
    assert api.post(f"/api/runs/{run}/cancel").json()["state"] == "cancelled"
    go.set()
    assert api.run("predict", archive, model="desk")["state"] == "done"
    assert [model["name"] for model in api.get("/api/models").json()] == ["desk"]


def test_deleting_an_archive_deletes_what_quotes_it(api, make_archive, tmp_path):
    archive = api.upload(make_archive(9))
    run = api.run("predict", archive, model="desk")
    workbook = api.get(f"/api/runs/{run['id']}/table?format=xlsx")
    assert pl.read_excel(io.BytesIO(workbook.content)).height == 9
    assert api.delete(f"/api/archives/{archive}").status_code == 204
    assert api.get(f"/api/runs/{run['id']}").status_code == 404
    assert [path for path in (tmp_path / "home").rglob("*") if path.is_file()] == []


def test_two_models_of_one_name_are_refused(model_file, topic_model_file, tmp_path):
    with pytest.raises(masthead.MastheadError, match="both be served as 'desk'"):
        Desk(tmp_path, [model_file, topic_model_file])


def test_a_kill_during_a_run_loses_only_that_run(open_desk, model_file, make_archive, tmp_path):
    # A new process first imports the trainer, which takes far longer than the kill.
    command = [sys.executable, "-m", "masthead", "serve", model_file, "--port=0", "--home", tmp_path / "home"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(
                filter(None, (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stderr))
            )
            with urlopen(
                f"{address[0]}/api/archives?name=a.csv", make_archive().write_csv().encode()
            ) as sent:
                archive = json.load(sent)["id"]
            asked = json.dumps({"job": "train", "archive": archive, "target": "section"}).encode()
            urlopen(Request(f"{address[0]}/api/runs", asked, {"Content-Type": "application/json"})).close()
        finally:
            server.kill()
    api = open_desk()
    assert [run["state"] for run in api.get("/api/runs").json()] == ["interrupted"]
    assert api.run("train", archive, target="section")["state"] == "done"
