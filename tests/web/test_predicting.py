import hashlib
import json

import polars as pl
import pytest

import masthead

PREDICT = "/api/models/desk/predict"
SPORT = {"title": "The striker scores a goal"}


def test_answers_are_those_of_the_library(api, topic_model, make_archive):
    rows = make_archive(200, seed=5).to_dicts()
    answer = api.post(PREDICT, json={"rows": rows, "explain": True, "probabilities": True}).json()
    assert answer["rows"] == topic_model.predict(rows, explain=True, probabilities=True).to_dicts()
    assert [row["predicted"] for row in answer["rows"]] == [row["section"] for row in rows]


def test_rows_without_text_keep_their_place_and_fields(api):
    rows = [{"id": "007", "title": None}, {"id": "<b>", **SPORT}, {"id": "猫"}]
    answered = api.post(PREDICT, json={"rows": rows}).json()["rows"]
    assert [(row["id"], row["predicted"], row["note"]) for row in answered] == [
        ("007", None, "no text"),
        ("<b>", "sport", None),
        ("猫", None, "no text"),
    ]
    assert api.post(PREDICT, json={"rows": []}).json()["rows"] == []


def test_rows_come_back_as_they_were_sent(api):
    rows = [SPORT | {"id": 2**70, "meta": {"tags": [1, "a"]}}, SPORT | {"id": "007", "score": 1.5}]
    answered = api.post(PREDICT, json={"rows": rows, "prefix": "x_"}).json()["rows"]
    assert [{name: row[name] for name in row if not name.startswith("x_")} for row in answered] == rows
    assert [row["x_predicted"] for row in answered] == ["sport", "sport"]


def test_a_byte_order_mark_and_half_an_emoji_are_read(api):
    body = json.dumps({"rows": [{"title": "goal 😀 \\ud83d \ud83d"}]}).encode("utf-8-sig")
    assert api.post(PREDICT, content=body).json()["rows"][0]["title"] == "goal 😀 \\ud83d \ufffd"


def test_it_says_when_it_trained_on_a_row(api, make_archive):
    answer = api.post(PREDICT, json={"rows": [make_archive().row(0, named=True), SPORT]}).json()
    assert len(answer["warnings"]) == 1
    assert answer["warnings"][0].startswith("The model trained on the text of 1 ")


@pytest.mark.parametrize(
    ("body", "status", "field"),
    [
        ({}, 422, "rows"),
        ({"rows": SPORT}, 422, "rows"),
        ({"rows": [SPORT, "goal"]}, 422, "rows[1]"),
        ({"rows": [{"titel_": 7}]}, 422, "title"),
        ({"rows": [{}]}, 422, "title"),
        ({"rows": [{"title": {"id": 7}}]}, 422, "title"),
        ({"rows": [SPORT], "body": "goal"}, 422, "body"),
        ({"rows": [SPORT], "explian": True}, 422, "explian"),
        ({"rows": [SPORT], "min_confidence": 80}, 422, "min_confidence"),
        ({"rows": [SPORT | {"note": "mine"}]}, 422, "prefix"),
        ({"rows": [SPORT] * 10_001}, 413, "rows"),
        ({"rows": [{"a": {str(key): 1}} for key in range(501)]}, 413, "rows"),
        ([SPORT], 422, None),
    ],
)
def test_an_error_names_the_field(api, body, status, field):
    response = api.post(PREDICT, json=body)
    assert (response.status_code, response.json()["field"]) == (status, field)
    assert "--" not in response.json()["detail"]


@pytest.mark.parametrize("body", [b"", b"{", b"\xff", b'{"rows": [{"title": NaN}]}', b"[" * 100_000])
def test_what_is_not_json_is_refused(api, body):
    response = api.post(PREDICT, content=body)
    assert response.status_code == 422
    assert "not JSON" in response.json()["detail"]


def test_the_most_rows_are_answered(api):
    assert len(api.post(PREDICT, json={"rows": [SPORT] * 10_000}).json()["rows"]) == 10_000


def test_an_unknown_model_gets_the_nearest_name(api):
    response = api.post("/api/models/dsk/predict", json={"rows": [SPORT]})
    assert response.status_code == 404
    assert "Did you mean 'desk'?" in response.json()["detail"]


def test_a_replaced_file_answers_with_its_version_and_a_damaged_one_does_not(api, model_file, make_archive):
    def asked():
        answer = api.post(PREDICT, json={"rows": [SPORT]}).json()
        return answer["version"], answer["rows"][0]["predicted"]

    def digest():
        return hashlib.sha256(model_file.read_bytes()).hexdigest()[:12]

    first = digest()
    assert asked() == (first, "sport")
    model_file.write_bytes(model_file.read_bytes()[:500])
    assert asked() == (first, "sport")
    shouting = make_archive().with_columns(pl.col("section").str.to_uppercase())
    masthead.train(shouting, "section", output=model_file)
    assert asked() == (digest(), "SPORT")


def test_openapi_describes_the_call(api):
    route = api.get("/openapi.json").json()["paths"]["/api/models/{name}/predict"]["post"]
    assert route["requestBody"]["content"]["application/json"]["schema"]["required"] == ["rows"]
    assert "Problem" in json.dumps(route["responses"]["4XX"])
    assert api.get("/api/models/desk").json()["fields"] == ["title"]
