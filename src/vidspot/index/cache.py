"""The cache folder, and the files in it. Each is written whole or not at all, and is checked when read."""

import io
import os
import shutil
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import platformdirs
from numpy.typing import NDArray

from vidspot.files import write_bytes

_OWN_FOLDER = "vidspot-index-"
"""`VIDSPOT_CACHE` may name a folder that holds other things, so all of ours lies under one name."""
_LAYOUT_VERSION = 1


class CacheUsage(NamedTuple):
    folder: Path
    videos: int
    size_bytes: int


def cache_folder() -> Path:
    return Path(os.environ.get("VIDSPOT_CACHE") or platformdirs.user_cache_path("vidspot", appauthor=False))


def index_folder() -> Path:
    return cache_folder() / f"{_OWN_FOLDER}{_LAYOUT_VERSION}"


def cache_usage() -> CacheUsage:
    """Where the cache is, how many videos have features in it, and its size."""
    size_bytes = sum(path.stat().st_size for path in cache_folder().glob(f"{_OWN_FOLDER}*/**/*.npz"))
    return CacheUsage(cache_folder(), len(list(index_folder().glob("features/*"))), size_bytes)


def clear_cache() -> None:
    """Remove all that was derived from videos. Models stay."""
    for folder in cache_folder().glob(f"{_OWN_FOLDER}*"):
        shutil.rmtree(folder)


def save_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    content = io.BytesIO()
    np.savez_compressed(content, **arrays)
    write_bytes(path, content.getvalue())


def load_arrays(path: Path, *names: str) -> list[NDArray[Any]] | None:
    """None if the file is gone or fails its checksum; then it is removed, to be made again."""
    try:
        with path.open("rb") as file, np.load(file) as stored:
            return [stored[name] for name in names]
    except FileNotFoundError:
        return None
    except (EOFError, KeyError, ValueError, zipfile.BadZipFile, zlib.error):
        path.unlink(missing_ok=True)
        return None
