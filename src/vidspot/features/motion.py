"""How much moves right, down, left and up in each cell of the picture, from one frame to another.

The flow is one damped Lucas-Kanade step at two scales. It is poor flow, but a better feature than good
flow is: it is nil where there is no texture or no change, so it draws the moving thing's outline, thin
parts included, and it saturates at speed, so the frame rate hardly matters.
"""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from vidspot.features.feature import THUMBNAIL_SIDE, Feature, Floats, pooled
from vidspot.media import Picture

CELLS = 8
LEVELS_PER_UNIT = 128
"""Stored values are this many times the square root of the flow in pixels."""

_DAMPING = 30
"""In squared grey levels a pixel: gradients weaker than sensor noise give no flow."""
_WINDOW = (5, 5)


def motion_feature(lag_frames: int) -> Feature:
    return Feature(f"motion-1-lag{lag_frames}", _motion, lag_frames=lag_frames)


def mirrored(motion: NDArray[Any]) -> NDArray[Any]:
    """The motion of the mirror image. The last axes are columns and directions."""
    return motion[..., ::-1, :][..., [2, 1, 0, 3]]


def without_camera(motion: NDArray[np.uint8]) -> Floats:
    """The square root of the flow, less what most of the picture does, which is the camera's doing."""
    flow = (motion / np.float32(LEVELS_PER_UNIT)) ** 2
    return np.asarray(np.sqrt(np.maximum(flow - np.median(flow, axis=(1, 2), keepdims=True), 0)))


def _motion(pairs: Sequence[Picture]) -> NDArray[np.uint8]:
    # On one thread: the steps are so short that more would only wait for one another.
    flow = pooled(np.array([_flow_by_direction(pair) for pair in pairs]), CELLS)
    return np.asarray(np.minimum(np.rint(LEVELS_PER_UNIT * np.sqrt(flow)), 255), np.uint8)


def _flow_by_direction(pair: Picture) -> Floats:
    earlier, later = (cv2.cvtColor(thumbnail, cv2.COLOR_RGB2GRAY).astype(np.float32) for thumbnail in pair)
    mean, change = (earlier + later) / 2, later - earlier
    return _lucas_kanade(mean, change) + _lucas_kanade(cv2.pyrDown(mean), cv2.pyrDown(change))


def _lucas_kanade(mean: cv2.typing.MatLike, change: cv2.typing.MatLike) -> Floats:
    dx, dy = cv2.Sobel(mean, -1, 1, 0, scale=1 / 8), cv2.Sobel(mean, -1, 0, 1, scale=1 / 8)
    xx, xy, yy, xt, yt = (
        cv2.blur(a * b, _WINDOW) for a, b in ((dx, dx), (dx, dy), (dy, dy), (dx, change), (dy, change))
    )
    xx, yy = xx + _DAMPING, yy + _DAMPING
    determinant = xx * yy - xy * xy
    right, down = (xy * yt - yy * xt) / determinant, (xy * xt - xx * yt) / determinant
    directions = np.maximum(cv2.merge([right, down, -right, -down]), 0)
    return np.asarray(cv2.resize(directions, (THUMBNAIL_SIDE // 4,) * 2, interpolation=cv2.INTER_AREA), np.float32)
