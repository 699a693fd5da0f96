"""Run a graph, building it first if this computer has not yet."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from vidspot.features.models import models_folder
from vidspot.files import write_bytes

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

_sessions: dict[Path, "InferenceSession"] = {}


def session_of(name: str, build: Callable[[], bytes]) -> "InferenceSession":
    """`name` must change whenever the graph would."""
    path = models_folder() / f"{name}.onnx"
    if path not in _sessions:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read at import.
        import onnxruntime
        from filelock import FileLock

        if not path.is_file():
            # Building takes gigabytes, so of many workers only one does it.
            with FileLock(path.with_suffix(".lock")):
                if not path.is_file():
                    write_bytes(path, build())
        options = onnxruntime.SessionOptions()
        # A picture to each core is faster than all cores on each picture.
        options.intra_op_num_threads = 1
        _sessions[path] = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return _sessions[path]
