"""The HTTP API, on loopback."""

import json
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path
from statistics import median
from typing import Any
from unittest import SkipTest

import polars as pl

import masthead
from benchmarks.bench import THREADS, Bench, Table, seconds, timed, times_as_fast
from benchmarks.peers import by_character, fasttext_file, train_fasttext
from masthead.jobs.demo import SAMPLE
from masthead.jobs.desk.runs import CRASHED

_OURS, _THEIRS = "/api/models/topics/predict", "/fasttext"
_CLIENTS, _SOAK_SECONDS = 32, 60
_EXAMPLES = 150
_ACTIVE = ("waiting", "running")


def _serve(folder: Path) -> None:
    """The desk as `masthead serve` runs it, with one more route where there is a fastText model."""
    from fastapi import Request, Response
    from pydantic_core import from_json, to_json

    from masthead.jobs.desk.home import Desk
    from masthead.web.app import create_app
    from masthead.web.server import listen, server_of

    desk = Desk(folder / "home", list(folder.glob("*.masthead")))
    desk.offer_sample()
    app = create_app(desk)
    if (folder / "peer.txt").exists():
        peer = train_fasttext(folder / "peer.txt")

        @app.post(_THEIRS)
        async def predict(request: Request) -> Response:
            rows = from_json(await request.body())["rows"]
            labels, chances = peer.predict(by_character(row["title"] for row in rows))
            for row, label, chance in zip(rows, labels, chances, strict=True):
                row.update(predicted=label[0].removeprefix("__label__"), confidence=float(chance[0]))
            return Response(to_json({"rows": rows}), media_type="application/json")

    listener = listen("127.0.0.1", 0)
    print(listener.getsockname()[1], flush=True)
    server_of(app).run([listener])


@contextmanager
def _server(bench: Bench) -> Iterator[tuple[int, int]]:
    """Its port and its process."""
    command = [sys.executable, "-m", "benchmarks.cases.serving", str(bench.scratch)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout
            yield int(process.stdout.readline()), process.pid
        finally:
            process.terminate()


def _connect(port: int) -> "closing[HTTPConnection]":
    return closing(HTTPConnection("127.0.0.1", port, timeout=30))


def _call(connection: HTTPConnection, path: str, body: bytes | None = None) -> bytes:
    connection.request("GET" if body is None else "POST", path, body, {"Content-Type": "application/json"})
    response = connection.getresponse()
    content = response.read()
    if response.status >= 300:
        raise RuntimeError(f"{path}: {response.status} {content!r}")
    return content


def _start(connection: HTTPConnection, asked: dict[str, Any]) -> str:
    """The new run's address."""
    return f"/api/runs/{json.loads(_call(connection, '/api/runs', json.dumps(asked).encode()))['id']}"


def _finished(connection: HTTPConnection, run: str) -> Any:
    while (found := json.loads(_call(connection, run)))["state"] in _ACTIVE:
        time.sleep(0.1)
    return found


def _rows(titles: list[str]) -> bytes:
    return json.dumps({"rows": [{"title": title} for title in titles]}, ensure_ascii=False).encode()


def _trained(bench: Bench) -> tuple[Any, Any, list[str]]:
    train, test = bench.train_and_test("nlpcc_headlines")
    train = train.select("title", "label")
    model = masthead.train(train, "label", output=bench.scratch / "topics.masthead", threads=THREADS)
    return train, model, test["title"].head(10_000).to_list()


def calls(bench: Bench) -> Table:
    """One `http.client` connection, kept alive, to a server with a model of nlpcc_headlines, and the sample's
    models of lean and of comments. Single calls are medians, taken in turns with `/healthz` and each with
    another story; the batch is the best of five. fastText, trained as for topics, is one more route of the
    same server, with the same JSON parser.
    """
    train, _, titles = _trained(bench)
    fasttext_file(train["title"], train["label"], bench.scratch / "peer.txt")
    for target in ("lean", "comments"):
        masthead.train(SAMPLE / "stories.csv", target, output=bench.scratch / f"{target}.masthead")
    stories = [json.dumps({"rows": [row]}).encode() for row in pl.read_csv(SAMPLE / "stories.csv").to_dicts()]
    headlines = [_rows([title]) for title in titles[:2000]]

    def single(name: str, path: str, bodies: list[bytes]) -> list[str]:
        def took(path: str, body: bytes | None = None) -> float:
            return timed(partial(_call, connection, path, body), 1)[0]

        health, own = map(
            median, zip(*((took("/healthz"), took(path, body)) for body in bodies), strict=True)
        )
        return [name, f"{own * 1e3:.2f} ms", f"{own / health:.1f} times `/healthz` ({health * 1e3:.2f} ms)"]

    with _server(bench) as (port, _), _connect(port) as connection:
        rows = [
            single("One headline, topic", _OURS, headlines),
            single("One headline, fastText", _THEIRS, headlines),
            single("One story, lean", "/api/models/lean/predict", stories),
            single("One story with its facts, count", "/api/models/comments/predict", stories),
        ]
        batch, peer_batch = (
            timed(partial(_call, connection, path, _rows(titles)), 5)[0] for path in (_OURS, _THEIRS)
        )
    against = f"{times_as_fast(batch, peer_batch)} as fast as fastText ({seconds(peer_batch)})"
    rows.append([f"{len(titles):,} headlines, topic", seconds(batch), against])
    return Table("Serving: calls", ["Call", "Time", "Ratio"], rows)


def soak(bench: Bench) -> Table:
    """32 clients send headlines for a minute, one a call and every tenth time a hundred, while the desk
    trains on the same archive over and over. Each answer is compared with the library's own. Memory is the
    server's resident size, at its highest in each third of the minute.
    """
    train, model, titles = _trained(bench)
    right = model.predict(titles).select("predicted", "confidence").rows()
    train.write_parquet(archive := bench.scratch / "archive.parquet")
    tally: Counter[str] = Counter()
    lock = threading.Lock()

    def client(port: int, end: float, turn: int) -> None:
        with _connect(port) as connection:
            while time.monotonic() < end:
                first, turn = turn * 7919 % len(titles), turn + 1
                run = slice(first, first + (1 if turn % 10 else 100))
                try:
                    content = _call(connection, _OURS, _rows(titles[run]))
                    given = [(row["predicted"], row["confidence"]) for row in json.loads(content)["rows"]]
                    outcome = "right" if given == right[run] else "wrong"
                except (OSError, RuntimeError):
                    outcome = "error"
                    connection.close()
                with lock:
                    tally[outcome] += 1

    with _server(bench) as (port, pid), _connect(port) as own, ThreadPoolExecutor(_CLIENTS) as pool:
        upload = json.loads(_call(own, "/api/archives?name=archive.parquet", archive.read_bytes()))
        asked = {"job": "train", "archive": upload["id"], "target": "label", "name": "new", "replace": True}
        _finished(own, _start(own, asked))  # so that loading the trainer's libraries is not taken for growth
        end, sizes, run = time.monotonic() + _SOAK_SECONDS, [], None
        clients = [pool.submit(client, port, end, 1001 * number) for number in range(_CLIENTS)]
        while time.monotonic() < end:
            run = run or _start(own, asked)
            if (state := json.loads(_call(own, run))["state"]) not in _ACTIVE:
                with lock:
                    tally["trained" if state == "done" else "error"] += 1
                run = None
            sizes.append(int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1000)
            time.sleep(0.25)
        for each in clients:
            each.result()
    third = len(sizes) // 3
    memory = ", ".join(f"{max(sizes[part * third : (part + 1) * third]):,.0f}" for part in range(3))
    answered = f"{tally['right'] + tally['wrong']:,}"
    row = [answered, tally["error"], tally["wrong"], tally["trained"], f"{memory} MB"]
    header = ["Calls answered", "Errors", "Wrong answers", "Models trained", "Memory"]
    return Table("Serving: 32 clients during training", header, [row])


def fuzzing(bench: Bench) -> Table:
    """schemathesis makes valid and invalid requests for every route of `/openapi.json`, against the sample's
    desk. Every other one is given real ids, model names and fields, so that it gets past the first check.
    A crashed run is one that failed with anything but a message for the user.
    """
    import requests
    import schemathesis
    from hypothesis import HealthCheck, Phase, given, settings
    from hypothesis.errors import Unsatisfiable

    statuses: Counter[int] = Counter()
    quietly: dict[str, Any] = {"database": None, "deadline": None, "suppress_health_check": list(HealthCheck)}
    with _server(bench) as (port, _), _connect(port) as own, requests.Session() as session:
        session.trust_env = False
        known = {kind: json.loads(_call(own, f"/api/{kind}")) for kind in ("models", "archives")}
        tag = {"job": "predict", "archive": known["archives"][0]["id"], "model": known["models"][0]["name"]}
        known["runs"] = [_finished(own, _start(own, tag))]

        def send(case: Any) -> None:
            if (turn := statuses.total()) % 2:
                _make_real(case, {kind: found[turn // 2 % len(found)] for kind, found in known.items()})
            status = case.call(session=session, allow_redirects=False, timeout=60).status_code
            statuses[status // 100] += 1
            if status >= 500:
                print(status, case.as_curl_command(), file=sys.stderr)

        schema = schemathesis.openapi.from_url(f"http://127.0.0.1:{port}/openapi.json")
        routes = [route for methods in schema.values() for route in methods.values()]
        crashed = None
        for route in sorted(routes, key=lambda route: route.method.lower() == "delete"):
            if route.method.lower() == "delete" and crashed is None:
                own.close()  # it has lain idle for longer than the server waits, and opens again by itself
                runs = [
                    _finished(own, f"/api/runs/{run['id']}") for run in json.loads(_call(own, "/api/runs"))
                ]
                crashed = sum(run["error"] == CRASHED for run in runs)
            most = _EXAMPLES if route.method.lower() in ("post", "put", "patch") else _EXAMPLES // 10
            limited = settings(max_examples=most, derandomize=True, phases=[Phase.generate], **quietly)
            for mode in schemathesis.GenerationMode:
                with suppress(Unsatisfiable, SkipTest):  # a route that takes nothing has no invalid request
                    fed: Any = given(route.as_strategy(generation_mode=mode))
                    limited(fed(send))()
    row = [len(routes), f"{statuses.total():,}", statuses[2], statuses[4], statuses[5], len(runs), crashed]
    header = ["Routes", "Requests", "2xx", "4xx", "5xx", "Runs", "Crashed runs"]
    return Table("Serving: generated requests", header, [row])


def _make_real(case: Any, known: dict[str, Any]) -> None:
    model, archive = known["models"], known["archives"]
    real = {"name": model["name"], "id": known["runs" if "/runs" in case.path else "archives"]["id"]}
    case.path_parameters = {name: real[name] for name in case.path_parameters}
    if not isinstance(body := case.body, dict):
        return
    real = {"archive": archive["id"], "history": archive["id"], "model": model["name"], "target": "section"}
    body.update({name: real[name] for name in body.keys() & real.keys()})
    for row in body["rows"] if isinstance(body.get("rows"), list) else ():
        if isinstance(row, dict):
            row.update(zip(model["fields"], cycle([*row.values(), "The minister resigns"])))


CASES = [calls, soak, fuzzing]

if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
