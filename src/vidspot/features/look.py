"""What a frame shows, by DINOv2: a grid that says what is where, and one vector for the kind of scene."""

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from vidspot.cores import parallel_map
from vidspot.devices import device
from vidspot.features.accelerated import dinov2_tokens
from vidspot.features.feature import THUMBNAIL_SIDE, Feature, Floats, pooled, unit
from vidspot.features.models import weights_of
from vidspot.features.runtime import session_of
from vidspot.media import Picture

if TYPE_CHECKING:
    from onnx import ModelProto
    from onnxruntime import InferenceSession

CELLS, DEPTH = 10, 96
PARTS_SIDE, PARTS_CELLS = 224, 16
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


def parts(thumbnails: Sequence[Picture]) -> Floats:
    """(thumbnails, PARTS_CELLS², 384): what kind of thing each patch shows. Too large to index; boxes need it."""
    return np.array(_described(thumbnails, "parts-1", PARTS_SIDE, (_SCENE_LAYER,), unit))


def _looks(thumbnails: Sequence[Picture]) -> Looks:
    def look(middle: Floats, last: Floats) -> Floats:
        cells = _GRID_LEVELS_PER_UNIT * unit(middle) @ _projection(middle.shape[1])
        return np.concatenate([cells.ravel(), _SCENE_LEVELS_PER_UNIT * unit(unit(last).mean(0))])

    looks = _described(thumbnails, LOOK.key, THUMBNAIL_SIDE, (_GRID_LAYER, _SCENE_LAYER), look)
    return np.asarray(np.clip(np.rint(looks), -127, 127), np.int8)


def _described(
    thumbnails: Sequence[Picture], name: str, side: int, layers: tuple[int, ...], describe: Callable[..., Floats]
) -> list[Floats]:
    """`describe` gets one picture's patch tokens from each of the layers."""
    if device() != "cpu":
        return parallel_map(lambda tokens: describe(*tokens), dinov2_tokens(thumbnails, layers))
    session = _session(name, side, layers)
    # One picture a call: int8 scales are chosen for each call, so in a batch a frame would depend on its company.
    return parallel_map(lambda each: describe(*(t[0, 1:] for t in session.run(None, {"picture": each}))), thumbnails)


@functools.cache
def _projection(width: int) -> Floats:
    """A fixed orthonormal projection that favours no footage: random signs, then rows of a cosine transform."""
    # RandomState, unlike newer generators, promises the same numbers in every NumPy.
    signs = np.random.RandomState(0).choice([-1, 1], (width, 1))
    cosines = np.cos(np.pi / width * np.outer(np.arange(width) + 0.5, np.arange(DEPTH) * (width // DEPTH) + 1))
    return np.asarray(signs * cosines * np.sqrt(2 / width), np.float32)


def _session(name: str, side: int, layers: tuple[int, ...]) -> "InferenceSession":
    def build() -> "ModelProto":
        from vidspot.features import dinov2

        return dinov2.build_graph(weights_of(dinov2.REPOSITORY), side, layers)

    return session_of(f"dinov2-small-{name}", build)


LOOK = Feature("look-1", _looks, is_network=True)
