"""No test here listens on, or calls, any address but a loopback port of its own."""

import pytest

from masthead.errors import MastheadError
from masthead.web import guard
from masthead.web.server import check_access, listen

TOKEN = "a-token-of-some-length"


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "desk.example", "127.0.0.1.example"])
def test_other_addresses_need_a_token(host):
    with pytest.raises(MastheadError, match="needs a token"):
        check_access(host, None)
    check_access(host, TOKEN)


def test_the_command_checks_access_before_it_listens(cli, monkeypatch, tmp_path):
    monkeypatch.delenv("MASTHEAD_TOKEN", raising=False)
    monkeypatch.setattr("masthead.web.server.listen", lambda *_: pytest.fail("it tried to listen"))
    assert "--token" in cli("serve", "--host", "0.0.0.0", "--home", tmp_path, code=2).err
    assert "16 characters" in cli("serve", "--token", "short", "--home", tmp_path, code=2).err


def test_a_port_in_use_is_named(cli, model_file, tmp_path):
    with listen("127.0.0.1", 0) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}" in cli("serve", model_file, "--port", port, "--home", tmp_path, code=2).err


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Origin": "http://127.0.0.1:8000", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
        ({"Host": "desk.example"}, 403),
        ({"Host": "localhost.example:8000"}, 403),
        ({"Host": "[broken"}, 403),
        ({"Origin": "http://desk.example"}, 403),
        ({"Origin": "http://127.0.0.1:9000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"}, 403),
    ],
)
def test_only_this_machine_and_its_own_pages_are_answered(api, headers, status):
    response = api.get("/api/models", headers=headers)
    assert response.status_code == status
    assert "access-control-allow-origin" not in response.headers
    assert "default-src 'self'" in response.headers["content-security-policy"]


def test_a_token_guards_all_but_the_health_check(open_desk):
    api = open_desk(TOKEN)
    assert api.get("/healthz").json() == {"status": "ok"}
    for path in ("/", "/api/models", "/api/models/desk/file", "/openapi.json"):
        assert api.get(path).status_code == 401
        assert api.get(path, auth=("editor", TOKEN + "x")).status_code == 401
        assert api.get(path, auth=("editor", TOKEN)).status_code == 200
    bearer = {"Authorization": f"Bearer {TOKEN}", "Host": "desk.example"}
    assert api.get("/api/models", headers=bearer).status_code == 200
    assert api.get("/api/models", headers=bearer | {"Origin": "http://other.example"}).status_code == 403


@pytest.mark.parametrize("send", [bytes, lambda body: iter([body])], ids=["declared", "in chunks"])
def test_bodies_past_the_limit_are_refused_and_not_kept(api, monkeypatch, tmp_path, send):
    response = api.post("/api/models/desk/predict", content=send(b" " * (32 * 2**20 + 1)))
    assert (response.status_code, response.json()["detail"]) == (413, "The limit for a call is 32 MB.")
    monkeypatch.setattr(guard, "MOST_UPLOAD_BYTES", 100)
    assert api.post("/api/archives?name=a.csv", content=send(b"title\n" * 20)).status_code == 413
    assert list(tmp_path.glob("home/archives/*")) == []


@pytest.mark.parametrize("name", ["../../outside.csv", "C:\\outside.csv", "outside.csv/..", "nul", "a\0.csv"])
def test_an_uploaded_name_is_only_a_label(api, make_archive, tmp_path, name):
    id = api.upload(make_archive(9), name)
    assert api.get(f"/api/archives/{id}").json()["name"] == name
    written = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*") if path.is_file()}
    assert written == {"desk.masthead", f"home/archives/{id}/record.json", f"home/archives/{id}/rows.parquet"}


@pytest.mark.parametrize("name", ["../outside", ".hidden", "a/b", "NUL", "x" * 300, "desk", "Desk"])
def test_a_model_cannot_be_named_as_a_path_or_over_a_given_one(api, make_archive, name):
    asked = {"job": "train", "archive": api.upload(make_archive(9)), "target": "section"}
    assert api.post("/api/runs", json=asked | {"name": name, "replace": True}).status_code == 422
    assert api.get("/api/runs").json() == []
