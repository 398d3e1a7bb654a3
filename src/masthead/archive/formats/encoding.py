"""Turning the bytes of a text file that is not UTF-8 into UTF-8."""

from masthead import notes
from masthead.errors import MastheadError


def recode(data: bytes, encoding: str, name: str) -> bytes:
    try:
        return data.decode(encoding).removeprefix("\ufeff").encode()
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise MastheadError(
            f"Line {line} of {name} has a byte (0x{data[error.start]:02X}) that is not {encoding}. Mend that "
            "line, or name the file's encoding with --encoding, such as cp1252 or gb18030."
        ) from None
    except (LookupError, UnicodeError):
        raise MastheadError(
            f"Cannot read {name} with --encoding {encoding!r}. Try one such as utf-8, cp1252 or gb18030."
        ) from None


def detect_encoding(data: bytes, name: str) -> str:
    if is_damaged_utf8(data):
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
