"""Run a graph, building it first if this computer has not yet."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from vidspot.features.models import models_folder
from vidspot.files import write_bytes

if TYPE_CHECKING:
    from onnx import ModelProto
    from onnxruntime import InferenceSession

_sessions: dict[Path, "InferenceSession"] = {}


def session_of(name: str, build: Callable[[], "ModelProto"]) -> "InferenceSession":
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
                    _save(build(), path)
        options = onnxruntime.SessionOptions()
        # A picture to each core is faster than all cores on each picture.
        options.intra_op_num_threads = 1
        _sessions[path] = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return _sessions[path]


def _save(model: "ModelProto", path: Path) -> None:
    """With its weights in a file of their own, which the runtime maps and so loads several times sooner."""
    import onnx

    weights_path = path.with_suffix(".weights")
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(model, Path(folder, path.name), save_as_external_data=True, location=weights_path.name)
        for each in weights_path, path:  # The graph last, since it says that both are there.
            write_bytes(each, Path(folder, each.name).read_bytes())
