"""Turning the bytes of a text file that is not UTF-8 into UTF-8."""

import codecs
from collections.abc import Iterable, Iterator
from itertools import chain

from masthead import notes
from masthead.errors import MastheadError

_EVIDENCE_BYTES = 2**16


def recode(data: bytes, encoding: str, name: str) -> bytes:
    return b"".join(recoded([data], encoding, name))


def recoded(chunks: Iterable[bytes], encoding: str, name: str) -> Iterator[bytes]:
    lines = 1
    try:
        b"\0".decode(encoding, "ignore")  # refuses codecs that are not for text, such as zlib
        decoder = codecs.getincrementaldecoder(encoding)()
        for place, chunk in enumerate(chain(chunks, [b""])):
            text = decoder.decode(chunk, final=not chunk)
            lines += text.count("\n")
            yield (text if place else text.removeprefix("\ufeff")).encode()
    except UnicodeDecodeError as error:
        line = lines + error.object[: error.start].decode(encoding, "replace").count("\n")
        raise MastheadError(
            f"Line {line} of {name} has a byte (0x{error.object[error.start]:02X}) that is not {encoding}. "
            "Mend that line, or name the file's encoding with --encoding, such as cp1252 or gb18030."
        ) from None
    except (LookupError, UnicodeError):
        raise MastheadError(
            f"Cannot read {name} with --encoding {encoding!r}. Try one such as utf-8, cp1252 or gb18030."
        ) from None


def evidence_of(runs_of_lines: Iterable[bytes]) -> bytes:
    """What to detect a large file's encoding on: from each run, the first lines that are not ASCII."""
    lines: list[bytes] = []
    for run in runs_of_lines:
        if not lines and b"\0" in run[:_EVIDENCE_BYTES]:
            return run[:_EVIDENCE_BYTES]
        telling = b"\n".join(line for line in run.splitlines() if not line.isascii())
        lines.append(telling[: telling.find(b"\n", _EVIDENCE_BYTES) + 1 or None])
    return b"\n".join(lines)


def detect_encoding(data: bytes, name: str) -> str:
    if is_damaged_utf8(data) or (b"\0" not in data and data.decode(errors="ignore").encode() == data):
        # The second can hold only of a sample, which missed the stray byte.
        return "UTF-8"
    import chardet

    # chardet scores only the start of what it is given, so lines of plain ASCII would crowd out the evidence.
    if b"\0" not in data:
        data = b"\n".join(line for line in data.splitlines() if not line.isascii())
    encoding = chardet.detect(data, max_bytes=len(data), prefer_superset=True)["encoding"]
    if encoding is None:
        raise MastheadError(f"{name} is not text, xlsx, Parquet or SQLite. If it is text, pass --encoding.")
    notes.tell(f"Reading {name} as {encoding}. If its letters look wrong, pass --encoding.")
    return encoding


def is_damaged_utf8(data: bytes) -> bool:
    """Other encodings form valid UTF-8 letters only by chance, far less often than they break its rules."""
    valid = data.decode(errors="ignore")
    faults = len(data.decode(errors="replace")) - len(valid)
    letters = len(valid) - len(valid.encode("ascii", "ignore"))
    return 0 < faults <= max(letters, 1) and b"\0" not in data
