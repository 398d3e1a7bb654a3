"""The model file: one zip of `manifest.json` and arrays, written from and read into frozen dataclasses.

Reading is led by the dataclasses' annotations, and builds only this package's dataclasses. Kernels check no
bounds, so each class checks in `__post_init__` that its arrays fit together.
"""

import dataclasses
import json
import re
import types
import typing
import zipfile
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from masthead.archive.files import written_whole
from masthead.archive.formats.file import EXTENSIONS, extension
from masthead.errors import MastheadError
from masthead.tasks.model_arrays import read_array, write_array

Part = TypeVar("Part")

FORMAT = 1
_MANIFEST = "manifest.json"
_MOST_EXPANSION = 50
"""Members are written uncompressed. A zip that unpacks to this many times its size is not a model."""
_PART_PACKAGES = ("masthead.tasks", "masthead.tasks.predictors")
"""Where a class `FooBar` that stands for a protocol is looked for, in a module `foo_bar`."""


def write_model_file(model: Any, path: Path) -> None:
    with written_whole(path) as draft, zipfile.ZipFile(draft, "w") as file:
        manifest = {"format": FORMAT} | _encode(model, "", file)
        file.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest, ensure_ascii=False, indent=1))


def read_model_file(path: Path, kind: type[Part]) -> Part:
    try:
        with zipfile.ZipFile(path) as file:
            if sum(member.file_size for member in file.infolist()) > _MOST_EXPANSION * path.stat().st_size:
                raise ValueError("it unpacks to far more than its size")
            manifest = json.loads(file.read(_MANIFEST))
            if manifest["format"] > FORMAT:
                raise MastheadError(
                    f"{path} has model format {manifest['format']}, and this Masthead reads up to {FORMAT}. "
                    "Upgrade Masthead."
                )
            return typing.cast(Part, _decode(manifest, kind, file))
    except MastheadError:
        raise
    except OSError as error:
        raise MastheadError(f"Cannot read the model {path}: {error.strerror or error}.") from error
    except Exception as error:  # zipfile, zlib, json and numpy each have their own ways to refuse bad bytes
        if extension(path.name) in EXTENSIONS:
            raise MastheadError(
                f"{path} is not a Masthead model. A model, which train writes, goes before any archive."
            ) from error
        raise MastheadError(f"{path} is not a Masthead model, or is damaged: {error}.") from error


def _encode(value: Any, name: str, file: zipfile.ZipFile) -> Any:
    if dataclasses.is_dataclass(value):
        fields = {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
        is_part = type(value).__module__.rpartition(".")[0] in _PART_PACKAGES
        return ({"part": type(value).__name__} if is_part else {}) | _encode(fields, name, file)
    if isinstance(value, dict):
        return {key: _encode(item, f"{name}{key}/", file) for key, item in value.items()}
    if isinstance(value, tuple):
        return [_encode(item, f"{name}{place}/", file) for place, item in enumerate(value)]
    if isinstance(value, np.ndarray):
        return write_array(value, name.rstrip("/"), file)
    return value.item() if isinstance(value, np.generic) else value


def _decode(value: Any, wanted: Any, file: zipfile.ZipFile) -> Any:
    origin, arguments = typing.get_origin(wanted), typing.get_args(wanted)
    if origin is np.ndarray:
        return read_array(value, np.dtype(typing.get_args(arguments[1])[0]), file)
    if origin is dict:
        return {key: _decode(item, arguments[1], file) for key, item in value.items()}
    if origin is tuple:
        kinds = arguments[:1] * len(value) if arguments[-1] is ... else arguments
        return tuple(_decode(item, kind, file) for item, kind in zip(value, kinds, strict=True))
    if origin in (types.UnionType, typing.Union):
        return value if type(value) in arguments else _decode(value, arguments[0], file)
    if getattr(wanted, "_is_protocol", False):
        wanted = _part_named(value["part"])
    if isinstance(wanted, type) and dataclasses.is_dataclass(wanted):
        hints = typing.get_type_hints(wanted)
        # A field that is newer than the file takes its default.
        names = [each.name for each in dataclasses.fields(wanted) if each.name in value]
        return wanted(**{name: _decode(value[name], hints[name], file) for name in names})
    if type(value) is not wanted and (wanted, type(value)) != (float, int):
        raise TypeError(f"found {type(value).__name__} in place of {wanted.__name__}")
    return value


def _part_named(name: str) -> type:
    if re.fullmatch(r"(?:[A-Z][a-z0-9]+)+", name):
        module = re.sub(r"\B(?=[A-Z])", "_", name).lower()
        for path in filter(find_spec, (f"{package}.{module}" for package in _PART_PACKAGES)):
            part = getattr(import_module(path), name, None)
            if isinstance(part, type) and dataclasses.is_dataclass(part):
                return part
    raise MastheadError(f"The model has a part {name!r} that is unknown here. Upgrade Masthead.")
