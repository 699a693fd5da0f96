"""The cache folder, and the files in it. Each is written whole or not at all, and is checked when read."""

import contextlib
import io
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
import xxhash
from numpy.typing import NDArray

from vidspot.errors import InputError
from vidspot.files import write_bytes

OWN_FOLDER = "vidspot-index-"
"""`VIDSPOT_CACHE` may name a folder that holds other things, so all of ours lies under one name."""
_LAYOUT_VERSION = 1
_TRIMMING_SHARE, _LEAST_TRIMMING_BYTES = 0.02, 10**7
"""A process trims the cache whenever it has written this share of the limit."""

_written_bytes = 0


_elsewhere: ContextVar[Path | None] = ContextVar("elsewhere", default=None)


@contextmanager
def cache_in(folder: Path) -> Iterator[None]:
    """Use another cache in this block."""
    token = _elsewhere.set(folder)
    try:
        yield
    finally:
        _elsewhere.reset(token)


def cache_folder() -> Path:
    return _elsewhere.get() or Path(
        os.environ.get("VIDSPOT_CACHE") or platformdirs.user_cache_path("vidspot", appauthor=False)
    )


def index_folder() -> Path:
    return cache_folder() / f"{OWN_FOLDER}{_LAYOUT_VERSION}"


def mark_used(entry: Path) -> None:
    """What was used longest ago is trimmed first."""
    with contextlib.suppress(OSError):
        os.utime(entry)


def kept(path: Path, compute: Callable[[], NDArray[Any]]) -> NDArray[Any]:
    if stored := load_arrays(path, "values"):
        return stored[0]
    values = compute()
    save_arrays(path, {"values": values})
    return values


def learned(identity: object, compute: Callable[[], NDArray[Any]]) -> NDArray[Any]:
    """Something slow to learn from several videos. `identity` must hold all that decides it."""
    return kept(index_folder() / "learned" / f"{xxhash.xxh3_128_hexdigest(ascii(identity).encode())}.npz", compute)


def digest_of(*arrays: NDArray[Any]) -> str:
    return xxhash.xxh3_64_hexdigest(b"".join(array.tobytes() for array in arrays))


def save_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    content = io.BytesIO()
    np.savez_compressed(content, **arrays)
    with contextlib.suppress(OSError):
        cache_folder().mkdir(parents=True, exist_ok=True)
    if not (cache_folder().is_dir() and os.access(cache_folder(), os.W_OK)):
        raise InputError(f"{cache_folder()}: the index cannot be kept there; set VIDSPOT_CACHE to another folder")
    # Another run may be trimming this very folder away. What is not kept is computed again.
    with contextlib.suppress(FileNotFoundError):
        write_bytes(path, content.getbuffer())
    _count_written(content.tell())


def _count_written(size_bytes: int) -> None:
    from vidspot.index.trimming import limit_bytes, trim_cache

    global _written_bytes
    _written_bytes += size_bytes
    if _written_bytes > max(limit_bytes() * _TRIMMING_SHARE, _LEAST_TRIMMING_BYTES):
        _written_bytes = 0
        trim_cache(is_midway=True)


def load_arrays(path: Path, *names: str) -> list[NDArray[Any]] | None:
    """None if the file is gone or fails its checksum; then it is removed, to be made again."""
    try:
        with path.open("rb") as file, np.load(file) as stored:
            return [stored[name] for name in names]
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (EOFError, KeyError, ValueError, zipfile.BadZipFile, zlib.error):
        path.unlink(missing_ok=True)
        return None
