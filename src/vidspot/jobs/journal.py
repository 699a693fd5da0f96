"""The results of a run that has not ended, so that the same run carries on whatever the index has lost since."""

import importlib.metadata
import io
import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from vidspot.devices import asked_device
from vidspot.errors import UnreadableVideo
from vidspot.index.cache import index_folder, load_arrays, save_arrays
from vidspot.index.timelines import file_identity
from vidspot.index.trimming import remove_own_files
from vidspot.jobs.job import Done, Job

_PLAIN_DATA = {
    *("vidspot.jobs.job.Done", "vidspot.media.timeline.Stretch", "vidspot.moments.moment.Moment"),
    *("vidspot.moments.moment.Box", "vidspot.detect.ranking.Entry", "vidspot.detect.events.finder.Verdict"),
    *("pathlib.PosixPath", "pathlib.WindowsPath", "pathlib._local.PosixPath", "pathlib._local.WindowsPath"),
    *("numpy.dtype", "numpy.ndarray", "numpy._core.multiarray._reconstruct", "numpy._core.multiarray.scalar"),
}


class _DataOnly(pickle.Unpickler):
    """The cache may be in a folder that others can write to, so nothing in it may be run."""

    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" not in _PLAIN_DATA:
            raise pickle.UnpicklingError(name)
        return super().find_class(module, name)


class Journal:
    def __init__(self, job: Job[Any]) -> None:
        identity = pickle.dumps((importlib.metadata.version("vidspot"), asked_device(), job))
        self._folder = index_folder() / "runs" / xxhash.xxh3_128_hexdigest(identity)
        self._places: dict[Sequence[Path], Path] = {}

    def recall(self, paths: tuple[Path, ...]) -> Done | None:
        """It also notes how the files are now, so that a result is never kept for one that changed meanwhile."""
        try:
            identity = ascii([(path.absolute(), file_identity(path)) for path in paths])
            self._places[paths] = self._folder / f"{xxhash.xxh3_128_hexdigest(identity.encode())}.npz"
            stored = load_arrays(self._places[paths], "done")
            done = _DataOnly(io.BytesIO(stored[0].tobytes())).load() if stored else None
        except (pickle.UnpicklingError, UnreadableVideo):
            return None
        return done if isinstance(done, Done) else None

    def record(self, paths: tuple[Path, ...], done: Done) -> None:
        if paths in self._places:
            save_arrays(self._places.pop(paths), {"done": np.frombuffer(pickle.dumps(done, protocol=4), np.uint8)})

    def close(self) -> None:
        remove_own_files(self._folder)
