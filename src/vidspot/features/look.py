"""What a frame shows, by DINOv2: a grid that says what is where, and one vector for the kind of scene."""

import functools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from vidspot.cores import parallel_map
from vidspot.features.feature import THUMBNAIL_SIDE, Feature, Floats, pooled, unit
from vidspot.features.models import models_folder, weights_of
from vidspot.files import write_bytes
from vidspot.media import Picture

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

CELLS, DEPTH = 10, 96
_GRID_LAYER, _SCENE_LAYER = 9, 12
"""Middle layers keep pose and position best; the last knows best what kind of thing it sees."""
_GRID_LEVELS_PER_UNIT, _SCENE_LEVELS_PER_UNIT = 500, 250

Looks = NDArray[np.int8]
"""(frames, values), as the index stores them. `grid` and `scene` unpack them."""


def grid(looks: Looks, cells: int = CELLS) -> Floats:
    """(frames, cells × cells × DEPTH)."""
    tokens = looks[:, : CELLS**2 * DEPTH].astype(np.float32) / np.float32(_GRID_LEVELS_PER_UNIT)
    if cells < CELLS:
        tokens = pooled(tokens.reshape(len(looks), CELLS, CELLS, DEPTH), cells)
    # Lengths then compare between grids: the root mean square over the cells.
    return tokens.reshape(len(looks), cells**2 * DEPTH) / np.float32(cells)


def scene(looks: Looks) -> Floats:
    """Unit vectors, (frames, 384)."""
    return unit(looks[:, CELLS**2 * DEPTH :].astype(np.float32))


def _looks(thumbnails: Sequence[Picture]) -> Looks:
    session = _session(models_folder())

    # One picture a call: int8 scales are chosen for each call, so in a batch a frame would depend on its company.
    def look(thumbnail: Picture) -> Floats:
        middle, last = (unit(tokens[0, 1:]) for tokens in session.run(None, {"picture": thumbnail}))
        cells = _GRID_LEVELS_PER_UNIT * middle @ _projection(middle.shape[1])
        return np.concatenate([cells.ravel(), _SCENE_LEVELS_PER_UNIT * unit(last.mean(0))])

    return np.asarray(np.clip(np.rint(parallel_map(look, thumbnails)), -127, 127), np.int8)


@functools.cache
def _projection(width: int) -> Floats:
    """A fixed orthonormal projection that favours no footage: random signs, then rows of a cosine transform."""
    # RandomState, unlike newer generators, promises the same numbers in every NumPy.
    signs = np.random.RandomState(0).choice([-1, 1], (width, 1))
    cosines = np.cos(np.pi / width * np.outer(np.arange(width) + 0.5, np.arange(DEPTH) * (width // DEPTH) + 1))
    return np.asarray(signs * cosines * np.sqrt(2 / width), np.float32)


@functools.cache
def _session(folder: Path) -> "InferenceSession":
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read at import.
    import onnxruntime

    path = folder / f"dinov2-small-{LOOK.key}.onnx"
    if not path.is_file():
        from vidspot.features import dinov2

        weights = weights_of(dinov2.REPOSITORY)
        write_bytes(path, dinov2.build_graph(weights, THUMBNAIL_SIDE, (_GRID_LAYER, _SCENE_LAYER)))
    options = onnxruntime.SessionOptions()
    # A picture to each core is faster than all cores on each picture.
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


LOOK = Feature("look-1", _looks)
