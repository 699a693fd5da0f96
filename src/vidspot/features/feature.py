"""What a feature is, and the array helpers that all of them use."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidspot.media import Picture

THUMBNAIL_SIDE = 140
"""The default detector sees every frame as a square of this many pixels: 10 × 10 of DINOv2's patches."""

Floats = NDArray[np.floating[Any]]


@dataclass(frozen=True)
class Feature:
    key: str
    """Names the index's folder for it. It must change whenever the values would: another model, another recipe."""
    compute: Callable[[Sequence[Picture]], NDArray[Any]] = field(compare=False)
    """One row for each thumbnail. With a lag, each item is two thumbnails stacked: the earlier, then the frame's."""
    side: int = THUMBNAIL_SIDE
    lag_frames: int = 0
    is_network: bool = False
    """Its values depend on the device."""


def unit(vectors: Floats, floor: float = 1e-6) -> Floats:
    """Scaled to length 1 along the last axis. Vectors shorter than `floor`, which are noise, stay short."""
    return np.asarray(vectors / np.sqrt(np.einsum("...i,...i", vectors, vectors)[..., None] + floor**2))


def pooled(maps: Floats, cells: int) -> Floats:
    """From (count, side, side, depth) to (count, cells, cells, depth).

    The cells are Gaussian and overlap, so a thing that shifts a little changes the result a little.
    """
    count, side, _, depth = maps.shape
    weights = _cell_weights(side, cells)
    rows = (weights @ maps.reshape(count, side, side * depth)).reshape(count * cells, side, depth)
    return (weights @ rows).reshape(count, cells, cells, depth)


@functools.cache
def _cell_weights(side: int, cells: int) -> Floats:
    apart_cells = np.arange(cells)[:, None] + 0.5 - (np.arange(side) + 0.5) * cells / side
    weights = np.exp(-2 * apart_cells**2) * (np.abs(apart_cells) < 3)
    return np.asarray(weights / weights.sum(1, keepdims=True), np.float32)
