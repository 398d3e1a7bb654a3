"""Where an encoder's three files come from: a folder, or the Hugging Face hub at one commit."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from masthead import notes
from masthead.errors import MastheadError

USUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
CONFIG, TOKENIZER, WEIGHTS = FILES = "config.json", "tokenizer.json", "model.safetensors"
"""All are data. Nothing else is ever downloaded or opened, so an encoder cannot run code."""
VARIABLE = "MASTHEAD_ENCODER"
"""Names the folder of a model's encoder, or allows its download by its name on the hub."""

_HUB_NAME = re.compile(r"(?:\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_SHARE = re.compile(r"[\\/][\\/?]")
"""How a path to another machine starts. On Windows, even looking at one calls that machine."""
_NEEDED = f"An encoder needs {', '.join(FILES)}; weights in other formats can run code, and are not read."


@dataclass(frozen=True)
class EncoderFiles:
    name: str
    """On the hub, or a folder."""
    commit: str | None
    """The hub's. None for a folder."""
    digest: str

    def __post_init__(self) -> None:
        on_hub = _HUB_NAME.fullmatch(self.name) and re.fullmatch(r"[0-9a-f]{40}", self.commit or "")
        if self.commit is not None and not on_hub:
            raise ValueError("its encoder has no valid name and commit")

    @classmethod
    def named(cls, given: str) -> Self:
        """For what the user typed: a folder, `NAME` or `NAME@REVISION`."""
        folder = os.path.expanduser(given)  # noqa: PTH111 - Path's own fails on `~draft`
        if os.path.isdir(folder):  # noqa: PTH112 - Path takes an empty name for the working folder
            return cls(str(Path(folder).resolve()), None, _digest(Path(folder)))
        name, _, revision = given.partition("@")
        if not _HUB_NAME.fullmatch(name):
            raise MastheadError(f"--set encoder={given} is neither a folder nor a model's name on the hub.")
        snapshot = _cached(name, revision or "main") or _download(name, revision or "main")
        return cls(name, snapshot.name, _digest(snapshot))

    def folder(self) -> Path:
        """Where the files are now. A stranger may have written their name, so that alone fetches nothing."""
        if self.commit and (cached := _cached(self.name, self.commit)):
            return cached
        chosen = os.environ.get(VARIABLE, "")
        recorded = "" if self.commit or _SHARE.match(self.name) else self.name
        folders = [Path(each) for each in (recorded, chosen) if os.path.isdir(each)]  # noqa: PTH112
        for folder in folders:
            if not _lacking(folder) and _digest(folder) == self.digest:
                return folder
        if self.commit and (chosen == self.name or self._is_the_usual(self.commit)):
            return _download(self.name, self.commit)
        problem = f"is not the one in {str(folders[-1])!r}" if folders else "is not on this machine"
        allow = f", or to {self.name} to allow its download from the hub" if self.commit else ""
        raise MastheadError(
            f"The model's encoder, {self.name!r}, {problem}. "
            f"Set the variable {VARIABLE} to its folder{allow}."
        )

    def _is_the_usual(self, commit: str) -> bool:
        """At its publisher's latest commit. Anyone can add others to a repository, as pull requests."""
        if self.name != USUAL_ENCODER:
            return False
        import huggingface_hub as hub

        _announce(f"This model needs the encoder {self.name}. Looking for it at {hub.constants.ENDPOINT}.")
        with _hub_errors(self.name):
            return bool(hub.hf_hub_download(self.name, CONFIG, dry_run=True).commit_hash == commit)


def _announce(message: str) -> None:
    """At once, where a note could be kept until its job ends. As a warning, which Python shows by default."""
    notes.logger.warning(message)


def _digest(folder: Path) -> str:
    if lacking := _lacking(folder):
        raise MastheadError(f"The folder {folder} has no {lacking[0]}. {_NEEDED}")
    whole = hashlib.sha256()
    for name in FILES:
        try:
            with (folder / name).open("rb") as file:
                whole.update(hashlib.file_digest(file, "sha256").digest())
        except OSError as error:
            raise MastheadError(f"Cannot read {str(folder / name)!r}: {error.strerror}.") from error
    return whole.hexdigest()


def _lacking(folder: Path) -> list[str]:
    return [name for name in FILES if not os.path.isfile(folder / name)]  # noqa: PTH113 - Path's can raise


def _cached(name: str, revision: str) -> Path | None:
    """The folder is named for the commit."""
    import huggingface_hub as hub

    with _hub_errors(name):
        config = hub.try_to_load_from_cache(name, CONFIG, revision=revision)
    return Path(config).parent if isinstance(config, str) and not _lacking(Path(config).parent) else None


def _download(name: str, revision: str) -> Path:
    import huggingface_hub as hub

    with _hub_errors(name):
        planned = [hub.hf_hub_download(name, file, revision=revision, dry_run=True) for file in FILES]
        megabytes = sum(each.file_size for each in planned if each.will_download) / 1e6
        _announce(
            f"Downloading the encoder {name} ({megabytes:,.0f} MB, commit {planned[0].commit_hash[:10]}) "
            f"from {hub.constants.ENDPOINT} to {hub.constants.HF_HUB_CACHE}."
        )
        folder, *others = {Path(hub.hf_hub_download(name, file, revision=revision)).parent for file in FILES}
    if others:
        raise MastheadError(f"The encoder {name} changed on the hub during the download. Try again.")
    return folder


@contextmanager
def _hub_errors(name: str) -> Iterator[None]:
    from huggingface_hub import errors

    try:
        yield
    except Exception as error:  # the hub's client passes on those of whichever HTTP library it uses
        cause: BaseException = error
        # These only wrap the answer that the client got.
        while isinstance(cause, errors.DryRunError | errors.LocalEntryNotFoundError) and cause.__cause__:
            cause = cause.__cause__
        status = getattr(getattr(cause, "response", None), "status_code", None)
        if isinstance(cause, errors.RemoteEntryNotFoundError):
            raise MastheadError(f"The model {name} lacks a file. {_NEEDED}") from error
        if isinstance(cause, errors.RevisionNotFoundError):
            raise MastheadError(f"The hub has no such revision of the encoder {name}.") from error
        if isinstance(cause, errors.HFValidationError) or status in (401, 403, 404):
            raise MastheadError(
                f"There is no folder {name!r}, and the hub has no such model or will not give it. "
                "Check --set encoder; a private model needs the variable HF_TOKEN."
            ) from error
        raise MastheadError(
            f"Cannot download the encoder {name}: {str(cause).partition(chr(10))[0].rstrip('.')}. Without a "
            f"network, put its {', '.join(FILES)} in a folder, and name that with --set encoder to train, "
            f"or with the variable {VARIABLE} to predict."
        ) from error
