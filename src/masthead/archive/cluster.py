"""Running tasks on Dask distributed."""

import functools
import os
import pickle
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from masthead.errors import MastheadError, missing_extra

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60


@dataclass(frozen=True)
class Cluster:
    client: Any

    @property
    def threads(self) -> int:
        return max(sum(self.client.nthreads().values()), 1)

    @contextmanager
    def running(self, task: Callable[[Any], Any]) -> Iterator[Callable[[Any], Future[Any]]]:
        """A function that submits the task for one item. The task, and so a model in it, is sent once."""
        import cloudpickle

        with self._reported(), warnings.catch_warnings():
            # Scattering, which Dask advises for large values, loses them with their worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            packed = self.client.submit(bytes, cloudpickle.dumps(task, protocol=4), pure=False)
        executor = self.client.get_executor(pure=False)
        try:
            with self._reported():
                # Packed, so that Dask looks for no tasks of its own inside an item.
                yield lambda item: executor.submit(_run, packed, cloudpickle.dumps(item, protocol=4))
        finally:
            if self.client.status == "running":
                executor.shutdown(wait=False)

    @contextmanager
    def _reported(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except KilledWorker as error:
            raise MastheadError(
                "One part of the job killed several workers in a row. Give each worker more memory."
            ) from error
        except Exception as error:
            if isinstance(error, CancelledError) or self.client.status != "running":
                raise MastheadError(
                    "The Dask scheduler was lost, or cancelled the job. Run it again."
                ) from error
            raise

    def check_shared(self, paths: list[Path]) -> None:
        with self._reported():  # an error that is ignored can only be a lost worker's
            unseen = self.client.run(_unseen, [str(path) for path in paths], on_error="ignore")
        for worker, path in unseen.items():
            if path is not None:
                raise MastheadError(
                    f"The worker {worker} cannot use {path}. The archive, and the folder that --scratch "
                    "names, must have the same paths on every machine, and workers must run as the same user."
                )


@contextmanager
def connected(where: Any) -> Iterator[Cluster]:
    """`where` is a scheduler's address, or a Dask client, which is left open."""
    try:
        from distributed import Client
    except ImportError as error:
        raise missing_extra("cluster", "--cluster") from error

    if isinstance(where, Client):
        yield _checked(where)
        return
    if not isinstance(where, str) or not where:
        raise MastheadError(f"--cluster takes an address such as tcp://127.0.0.1:8786, not {where!r}.")
    try:
        client = _in_time(lambda: Client(where, timeout=_CONNECT_SECONDS, set_as_default=False))
    except (OSError, ValueError) as error:
        reason = str(error) or "something else listens there"
        raise MastheadError(f"Cannot reach a Dask scheduler at {where}: {reason}.") from error
    with client:
        yield _checked(client)


def _in_time(connect: Callable[[], Any]) -> Any:
    """Dask's own limit ends with the connection, and it then waits for an answer for ever."""
    outcome: Future[Any] = Future()

    def run() -> None:
        try:
            outcome.set_result(connect())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result(3 * _CONNECT_SECONDS)


def _checked(client: Any) -> Cluster:
    try:
        client.wait_for_workers(1, timeout=_WORKER_SECONDS)
    except TimeoutError:
        raise MastheadError("The cluster has no workers. Start them with `dask worker ADDRESS`.") from None
    ours = version("masthead")
    answers = client.run(version, "masthead", on_error="return").values()
    theirs = {
        each if isinstance(each, str) else "none" for each in answers if isinstance(each, str | ImportError)
    }
    if other := theirs - {ours}:
        raise MastheadError(f"Every worker needs Masthead {ours} installed, and one has {min(other)}.")
    return Cluster(client)


def _unseen(paths: list[str]) -> str | None:
    modes = {path: os.R_OK | os.W_OK * Path(path).is_dir() for path in paths}
    return next((path for path, mode in modes.items() if not os.access(path, mode)), None)


def _run(task: bytes, item: bytes) -> Any:
    return _unpacked(task)(pickle.loads(item))


_unpacked = functools.lru_cache(maxsize=1)(pickle.loads)
