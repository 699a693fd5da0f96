"""Keep the cache under its limit, by removing what was used longest ago. Only its own files are ever removed."""

import contextlib
import math
import os
import stat
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from vidspot.errors import InputError
from vidspot.index.cache import OWN_FOLDER, cache_folder, index_folder

_USUAL_LIMIT_GB = 20
_IN_USE_SECONDS = 600


class CacheUsage(NamedTuple):
    folder: Path
    videos: int
    size_bytes: int


def limit_bytes() -> float:
    text = os.environ.get("VIDSPOT_CACHE_GB") or str(_USUAL_LIMIT_GB)
    with contextlib.suppress(ValueError):
        if 0 <= (gigabytes := float(text.replace(",", "."))) <= math.inf:
            return 1e9 * gigabytes
    raise InputError(f"VIDSPOT_CACHE_GB must be a number of gigabytes, not {text!r}")


def cache_usage() -> CacheUsage:
    """Where the cache is, how many videos have features in it, and its size."""
    size_bytes = sum(status.st_size for entry in _entries() for _, status in _own_files(entry))
    return CacheUsage(cache_folder(), len(list(index_folder().glob("features/*"))), size_bytes)


def clear_cache() -> None:
    """Remove all that was derived from videos. Models stay."""
    for folder in cache_folder().glob(f"{OWN_FOLDER}*"):
        remove_own_files(folder)


def trim_cache(*, is_midway: bool = False) -> None:
    """A video's features go together. Midway through a run, those in use stay, or it might never end."""
    limit, now, entries = limit_bytes(), time.time(), []
    for entry in _entries():
        with contextlib.suppress(FileNotFoundError):
            statuses = [status for _, status in _own_files(entry)]
            used = max(status.st_mtime for status in [entry.stat(), *statuses])
            # An unfinished run's results are small and stand for hours of work, so they go last.
            entries.append((entry.parent.name == "runs", used, sum(status.st_size for status in statuses), entry))
    excess_bytes = sum(size for _, _, size, _ in entries) - limit
    for is_run, used, size, entry in sorted(entries):
        if excess_bytes > 0 and not (is_midway and (is_run or now - used < _IN_USE_SECONDS)):
            remove_own_files(entry)
            excess_bytes -= size


def remove_own_files(entry: Path) -> None:
    for path, _ in list(_own_files(entry)):
        Path(path).unlink(missing_ok=True)
    for folder, _, _ in os.walk(entry, topdown=False) if not entry.is_symlink() else ():
        with contextlib.suppress(OSError):  # It holds something that is not ours.
            Path(folder).rmdir()


def _entries() -> Iterator[Path]:
    for kind in "features", "timelines", "learned", "runs":
        yield from cache_folder().glob(f"{OWN_FOLDER}*/{kind}/*")


def _own_files(entry: Path | str) -> Iterator[tuple[str, os.stat_result]]:
    """Links are never followed. Other runs may be removing the same files."""
    with contextlib.suppress(FileNotFoundError):
        status = os.lstat(entry)
        if stat.S_ISDIR(status.st_mode):
            for name in os.listdir(entry):  # noqa: PTH208
                yield from _own_files(f"{entry}{os.sep}{name}")
        elif stat.S_ISREG(status.st_mode) and str(entry).endswith(".npz"):
            yield str(entry), status
