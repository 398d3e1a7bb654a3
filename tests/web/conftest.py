"""Desks in temporary homes: called in this process, or served on a free loopback port."""

import shutil
import threading
import time
from contextlib import ExitStack, contextmanager

import pytest
from fastapi.testclient import TestClient

from masthead.jobs.desk.home import Desk
from masthead.web.app import create_app
from masthead.web.server import address_of, listen, server_of


class Caller(TestClient):
    def upload(self, frame, name="stories.csv"):
        response = self.post("/api/archives", params={"name": name}, content=frame.write_csv())
        assert response.status_code == 201, response.text
        return response.json()["id"]

    def finished(self, run):
        deadline = time.monotonic() + 120
        while (found := self.get(f"/api/runs/{run}").json())["state"] in ("waiting", "running"):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return found

    def run(self, job, archive, **options):
        response = self.post("/api/runs", json={"job": job, "archive": archive, **options})
        assert response.status_code == 202, response.text
        return self.finished(response.json()["id"])


@pytest.fixture
def model_file(topic_model_file, tmp_path):
    return shutil.copyfile(topic_model_file, tmp_path / "desk.masthead")


@pytest.fixture
def open_desk(tmp_path, model_file):
    """`open_desk(token=None)` starts a desk with the model `desk`. Each call has the same home."""
    with ExitStack() as stack:

        def start(token=None):
            app = create_app(Desk(tmp_path / "home", [model_file]), token)
            return stack.enter_context(Caller(app, base_url="http://127.0.0.1:8000"))

        yield start


@pytest.fixture
def api(open_desk):
    return open_desk()


@pytest.fixture(scope="session")
def serving():
    """`with serving(desk) as address`."""

    @contextmanager
    def serve(desk):
        with listen("127.0.0.1", 0) as listener:
            server = server_of(create_app(desk))
            thread = threading.Thread(target=server.run, args=([listener],))
            address = address_of(listener)
            thread.start()
            try:
                yield address
            finally:
                server.should_exit = True
                thread.join()

    return serve
