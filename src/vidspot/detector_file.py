"""The detector file: a zip of `detector.json` and NumPy arrays. Nothing in it is ever run.

The JSON mirrors the dataclasses' fields, and is read against their annotations. So renaming a field, or
changing what a feature means, makes a new format version, which needs a migration from the old one here.
"""

import io
import json
import types
import typing
import zipfile
import zlib
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from vidspot.errors import InputError
from vidspot.files import replacing

FORMAT, VERSION = "vidspot-detector", 3
_CONTENTS = "detector.json"
_LARGEST_BYTES = 2**30

T = TypeVar("T")


def is_detector_file(path: Path) -> bool:
    if path.suffix.lower() == ".vidspot":
        return True
    try:
        with zipfile.ZipFile(path) as archive:
            return _CONTENTS in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False


def write(path: Path, detector: object) -> None:
    arrays: list[NDArray[Any]] = []
    contents = {"format": FORMAT, "version": VERSION, "detector": _to_json(detector, arrays)}
    with replacing(path) as partial, zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_CONTENTS, json.dumps(contents, indent=1))
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w") as member:
                np.save(member, array, allow_pickle=False)


def read(path: Path, kind: type[T]) -> T:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _LARGEST_BYTES:
                raise InputError(f"{path}: unpacks to over {_LARGEST_BYTES // 2**20} MB, too large for a detector")
            contents = json.loads(archive.read(_CONTENTS))
            if contents["format"] != FORMAT:
                raise ValueError(contents["format"])
            if contents["version"] < 1:
                raise ValueError(contents["version"])
            if contents["version"] > VERSION:
                raise InputError(
                    f"{path}: was saved by a newer vidspot (format {contents['version']}); upgrade to read it"
                )
            return typing.cast(T, _from_json(_upgraded(contents), kind, archive))
    except (
        AttributeError,
        EOFError,
        KeyError,
        MemoryError,
        OverflowError,
        RuntimeError,
        TypeError,
        ValueError,
        zipfile.BadZipFile,
        zlib.error,
    ):
        raise InputError(f"{path}: is damaged, or is not a vidspot detector") from None


def _upgraded(contents: dict[str, Any]) -> Any:
    detector = contents["detector"]
    if contents["version"] == 1:  # It had only key frames.
        detector |= {"boxers": [], "sentences": None, "events": None}
        detector["known"] = [known | {"end_frame": None, "box": None} for known in detector["known"]]
    if contents["version"] <= 2:  # ufskfe had no variants.
        for finder in (finder for finder in detector["finders"] if finder["kind"] == "ufskfe"):
            finder["settings"] |= {"distance": "fused", "pixel_norm": "l1", "scaling": "max", "crop": "0/0/1/1"}
            finder["example_values"] = {"pixels": finder["example_pixels"], "deep": finder["example_deep"]}
    return detector


def _to_json(value: object, arrays: list[NDArray[Any]]) -> object:
    if isinstance(value, np.ndarray):
        halved = value.astype(np.float16) if value.dtype == np.float32 and np.abs(value).max(initial=0) < 1e4 else value
        arrays.append(halved if np.array_equal(halved, value) else value)
        return {"array": len(arrays) - 1, "dtype": value.dtype.name}
    if is_dataclass(value):
        kind = {"kind": value.kind} if hasattr(value, "kind") else {}
        return kind | {field.name: _to_json(getattr(value, field.name), arrays) for field in fields(value)}
    if isinstance(value, dict):
        return {key: _to_json(item, arrays) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_to_json(item, arrays) for item in value]
    return value


def _from_json(value: Any, kind: Any, archive: zipfile.ZipFile) -> Any:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is types.UnionType and types.NoneType in arguments:
        return None if value is None else _from_json(value, arguments[0], archive)
    if origin is types.UnionType:
        [kind] = (option for option in arguments if option.kind == value["kind"])
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(**{field.name: _from_json(value[field.name], field.type, archive) for field in fields(kind)})
    if origin is list:
        return [_from_json(item, arguments[0], archive) for item in value]
    if origin is dict:
        return {key: _from_json(item, arguments[1], archive) for key, item in value.items()}
    if origin is typing.Literal:
        return arguments[arguments.index(value)]
    if origin in (np.ndarray, NDArray):
        stored = np.load(io.BytesIO(archive.read(f"{value['array']}.npy")), allow_pickle=False)
        return stored.astype(value["dtype"], casting="safe", copy=False)
    return kind(*value) if issubclass(kind, tuple) else kind(value)
