"""One feature of one video on disk, as shards that are only ever added.

Nothing is rewritten, so there is nothing to lock: two processes at worst compute the same frames twice.
"""

import functools
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from vidspot.index.cache import load_arrays, save_arrays
from vidspot.media import Frames

_BYTES_IN_MEMORY = 24 * 2**20
_load = load_arrays


def keep_shards_in_memory(count: int) -> None:
    """For a process that searches the same video again and again, where unpacking them is most of the work."""
    global _load
    remembered = functools.lru_cache(count)(lambda path, _, *names: load_arrays(path, *names))
    # By the time of writing too, since a shard that was missing or damaged is made again under its name.
    _load = lambda path, *names: remembered(path, path.stat().st_mtime_ns, *names) if path.exists() else None  # noqa: E731


class Shelf:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._frames_of_shard: dict[Path, Frames] = {}
        self._recent: OrderedDict[Path, NDArray[Any]] = OrderedDict()
        for path in sorted(folder.glob("[0-9]*.npz")):
            if stored := _load(path, "frames"):
                self._frames_of_shard[path] = stored[0]

    def missing(self, frames: Frames) -> Frames:
        """Those of `frames` (which must rise) that are not here."""
        is_missing = np.ones(len(frames), bool)
        for _, places, _ in self._overlaps(frames):
            is_missing[places] = False
        return frames[is_missing]

    def add(self, frames: Frames, values: NDArray[Any]) -> None:
        path = self._folder / f"{frames[0]}-{xxhash.xxh3_64_hexdigest(frames.tobytes())}.npz"
        save_arrays(path, {"frames": frames, "values": values})
        self._frames_of_shard[path] = frames

    def read(self, frames: Frames) -> NDArray[Any] | None:
        """None if any is missing, as when a shard was damaged or removed since it was listed."""
        result, is_read = None, np.zeros(len(frames), bool)
        for path, places, rows in self._overlaps(frames):
            if (values := self._values_of(path)) is None:
                del self._frames_of_shard[path]
                continue
            if result is None:
                result = np.empty((len(frames), *values.shape[1:]), values.dtype)
            result[places], is_read[places] = values[rows], True
        return result if is_read.all() else None

    def release(self) -> None:
        self._recent.clear()

    def _values_of(self, path: Path) -> NDArray[Any] | None:
        if path not in self._recent:
            if not (stored := _load(path, "values")):
                return None
            while sum(values.nbytes for values in self._recent.values()) > _BYTES_IN_MEMORY:
                self._recent.popitem(last=False)
            self._recent[path] = stored[0]
        self._recent.move_to_end(path)
        return self._recent[path]

    def _overlaps(self, frames: Frames) -> list[tuple[Path, Frames, Frames]]:
        """Each shard that holds some of `frames`, with their places in `frames` and in the shard."""
        if not len(frames):
            return []
        overlaps, first, last = [], int(frames[0]), int(frames[-1])
        for path, held in self._frames_of_shard.items():
            if held[0] <= last and held[-1] >= first:
                places = np.minimum(np.searchsorted(frames, held), len(frames) - 1)
                rows = np.flatnonzero(frames[places] == held)
                if len(rows):
                    overlaps.append((path, places[rows], rows))
        return overlaps


class JoinedShelf:
    """Of a recording in chapters. Each keeps its own, which then also serves when it is searched alone."""

    def __init__(self, shelves: Sequence[Shelf], first_frames: Sequence[int]) -> None:
        self._shelves, self._firsts = shelves, first_frames

    def missing(self, frames: Frames) -> Frames:
        return np.concatenate(
            [frames[:0], *(first + shelf.missing(frames[part] - first) for shelf, first, part in self._parts(frames))]
        )

    def add(self, frames: Frames, values: NDArray[Any]) -> None:
        for shelf, first, part in self._parts(frames):
            shelf.add(frames[part] - first, values[part])

    def read(self, frames: Frames) -> NDArray[Any] | None:
        parts = [shelf.read(frames[part] - first) for shelf, first, part in self._parts(frames)]
        found = [values for values in parts if values is not None]
        return np.concatenate(found) if len(found) == len(parts) else None

    def release(self) -> None:
        for shelf in self._shelves:
            shelf.release()

    def _parts(self, frames: Frames) -> Iterator[tuple[Shelf, int, slice]]:
        edges = [*np.searchsorted(frames, self._firsts).tolist(), len(frames)]
        for shelf, first, start, stop in zip(self._shelves, self._firsts, edges, edges[1:], strict=False):
            if start < stop:
                yield shelf, first, slice(start, stop)
            else:
                shelf.release()
