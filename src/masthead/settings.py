"""Settings that `--set` changes: frozen dataclasses whose fields are made by `setting`."""

from collections.abc import Mapping
from dataclasses import field, fields
from typing import Any, TypeVar

from masthead.errors import MastheadError, unknown_name

Value = TypeVar("Value")
Setting = str | int | float | bool | None

_TRUTH_VALUES = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def read_settings(kind: type[Any], changes: Mapping[str, object], where: str) -> Any:
    """The settings with the user's changes, which may be typed values or text from the command line."""
    known = {each.name: each for each in fields(kind)}
    values = {}
    for name, value in changes.items():
        if name not in known:
            raise unknown_name("setting", name, known, where=where)
        values[name] = _read(name, value, known[name].default, known[name].metadata)
    return kind(**values)


def setting(
    default: Value,
    meaning: str,
    *,
    kind: type | None = None,
    within: tuple[float, float] | None = None,
    choices: tuple[str, ...] = (),
) -> Value:
    """A field of some settings. A default of None is shown and typed as `auto`, and needs a `kind`."""
    facts = {"meaning": meaning, "kind": kind or type(default), "within": within, "choices": choices}
    return field(default=default, metadata=facts)


def spelt(value: object) -> str:
    """A setting as it is typed after `--set`."""
    return "auto" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _read(name: str, value: Any, default: object, facts: Mapping[str, Any]) -> Setting:
    text, kind = spelt(value).strip(), facts["kind"]
    if default is None and text.lower() == "auto":
        return None
    try:
        read: Setting = _TRUTH_VALUES[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError):
        wanted = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
        raise MastheadError(f"--set {name} takes {wanted}, not {text!r}.") from None
    if facts["within"]:
        least, most = facts["within"]
        if not least <= read <= most:
            raise MastheadError(f"--set {name} must lie between {least:g} and {most:g}, not {text}.")
    if facts["choices"] and read not in facts["choices"]:
        raise unknown_name("value", text, facts["choices"], where=f"--set {name}")
    return read
