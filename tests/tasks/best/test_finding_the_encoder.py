"""What training and predicting fetch, from a hub on loopback."""

import hashlib
import json
import shutil
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

import masthead
from masthead.errors import MastheadError
from masthead.features.encoder import forget
from masthead.features.encoder_files import USUAL_ENCODER

MAIN, PULL_REQUEST = "a" * 40, "b" * 40
FILES = {"config.json", "tokenizer.json", "model.safetensors"}


@pytest.fixture
def hub(tiny, tmp_path, monkeypatch, caplog):
    """It has the tiny encoder under two names. `asked` gets each request, with what was said before it."""
    from huggingface_hub import close_session, constants

    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            name, _, rest = self.path[1:].partition("/resolve/")
            revision, _, file = rest.partition("/")
            asked.append(SimpleNamespace(method=self.command, file=file, said=caplog.text))
            found = name in ("some/encoder", USUAL_ENCODER)
            body = (tiny / file).read_bytes() if found else b""
            self.send_response(200 if found else 404)
            self.send_header("X-Repo-Commit", MAIN if revision == "main" else revision)
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    def on_another_machine():
        shutil.rmtree(tmp_path / "cache")
        for each in (forget, asked.clear, caplog.clear):
            each()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        for name, value in {
            "ENDPOINT": url,
            "HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "cache"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_TELEMETRY": True,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
        }.items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        close_session()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield SimpleNamespace(asked=asked, on_another_machine=on_another_machine)
        server.shutdown()
        close_session()


@pytest.fixture
def train(best, stories):
    return lambda encoder: best(stories(30), "section", set={"encoder": encoder})


def downloads(hub):
    return [request for request in hub.asked if request.method == "GET"]


def test_training_says_what_it_will_download_and_then_needs_no_network(hub, train, subjects):
    train("some/encoder")
    assert {request.file for request in downloads(hub)} == FILES
    assert "Downloading the encoder some/encoder (1 MB, commit aaaaaaaaaa)" in downloads(hub)[0].said
    forget()
    hub.asked.clear()
    assert train("some/encoder").predict(subjects["sport"][-1:])["predicted"][0] == "sport"
    assert hub.asked == []


def test_a_model_alone_cannot_make_predict_call_the_hub(hub, train, subjects, monkeypatch):
    model = train("some/encoder")
    hub.on_another_machine()
    for allowed in ("", "some/other"):
        monkeypatch.setenv("MASTHEAD_ENCODER", allowed)
        with pytest.raises(MastheadError, match=r"MASTHEAD_ENCODER .* some/encoder to allow its download"):
            model.predict(["a"])
    assert hub.asked == []
    monkeypatch.setenv("MASTHEAD_ENCODER", "some/encoder")
    assert model.predict(subjects["arts"][-1:])["predicted"][0] == "arts"
    assert "Downloading the encoder some/encoder" in downloads(hub)[0].said


def test_the_default_encoder_is_fetched_aloud(hub, train, subjects, cli):
    train(USUAL_ENCODER).save("m.masthead")
    hub.on_another_machine()
    assert cli("predict", "m.masthead", "--say", subjects["arts"][-1]).table["predicted"][0] == "arts"
    assert USUAL_ENCODER in hub.asked[0].said
    assert "Downloading" in downloads(hub)[0].said


def test_another_commit_under_the_default_name_is_not_fetched(hub, train):
    model = train(f"{USUAL_ENCODER}@{PULL_REQUEST}")
    hub.on_another_machine()
    with pytest.raises(MastheadError, match="allow its download"):
        model.predict(["a"])
    assert downloads(hub) == []


def test_a_folder_stands_in_for_the_hub(hub, train, tiny, subjects, monkeypatch):
    model = train(USUAL_ENCODER)
    hub.on_another_machine()
    monkeypatch.setenv("MASTHEAD_ENCODER", str(tiny))
    assert model.predict(subjects["money"][-1:])["predicted"][0] == "money"
    assert hub.asked == []


@pytest.mark.parametrize(
    ("given", "message"), [("some/typo", "the hub has no such model"), ("./gone", "neither a folder nor")]
)
def test_an_encoder_that_is_nowhere_names_the_setting(given, message, hub, train):
    with pytest.raises(MastheadError, match=message) as raised:
        train(given)
    assert "--set encoder" in str(raised.value)


def test_a_moved_folder_is_named_by_the_variable_and_a_changed_one_is_refused(
    train, write_encoder, subjects, tmp_path, monkeypatch
):
    model = train(write_encoder(tmp_path / "old"))
    (tmp_path / "old").rename(tmp_path / "new")
    forget()
    with pytest.raises(MastheadError, match=r"is not on this machine.*MASTHEAD_ENCODER"):
        model.predict(["a"])
    write_encoder(tmp_path / "old", seed=1)
    with pytest.raises(MastheadError, match="is not the one in"):
        model.predict(["a"])
    monkeypatch.setenv("MASTHEAD_ENCODER", str(tmp_path / "new"))
    assert model.predict(subjects["money"][-1:])["predicted"][0] == "money"


@pytest.fixture
def edited(train, tiny, tmp_path):
    """A model whose file says other things of its encoder's files."""

    def load(**changes):
        train(tiny).save(tmp_path / "honest")
        with zipfile.ZipFile(tmp_path / "honest") as old, zipfile.ZipFile(tmp_path / "edited", "w") as new:
            manifest = json.loads(old.read("manifest.json"))
            manifest["predictor"]["encoder"]["files"] |= changes
            for name in old.namelist():
                new.writestr(name, json.dumps(manifest) if name == "manifest.json" else old.read(name))
        return masthead.load(tmp_path / "edited")

    return load


@pytest.mark.parametrize(("name", "commit"), [("../../up", MAIN), ("some/encoder", "main")])
def test_a_model_file_with_a_loose_name_or_commit_is_damaged(name, commit, edited, hub):
    with pytest.raises(MastheadError, match="no valid name and commit"):
        edited(name=name, commit=commit)


def test_a_recorded_path_that_looks_like_a_network_share_is_not_opened(edited, tiny):
    with pytest.raises(MastheadError, match="is not on this machine"):
        edited(name=f"/{tiny}").predict(["a"])
