"""From a stream of pictures to a stream of tracks, with the original extractor's settings."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from vidspot.cores import mapped_ahead
from vidspot.features.trajectories import COLUMN_COUNT, LAST_FRAME, PLACE, STEPS, Tracks, loops
from vidspot.features.trajectories.loops import GRID_PIXELS, PATCH_PIXELS, Array
from vidspot.media import Picture

_MOST_SCALES, _SCALE_STEP = 8, 2**0.5
_CORNER_SHARE = 0.001
_FLOW = {"winsize": 10, "iterations": 2, "poly_n": 7, "poly_sigma": 1.5}
_FLOW_FLAGS = cv2.OPTFLOW_USE_INITIAL_FLOW | cv2.OPTFLOW_FARNEBACK_GAUSSIAN


class Step(NamedTuple):
    """From one frame to the next, at one scale. Steps do not depend on one another, so all cores can make them."""

    is_textured: NDArray[np.bool_]
    """For each cell of the earlier frame's grid."""
    flow: Array
    magnitudes: Array
    angles: Array
    """In degrees, of the picture's gradient, the flow, and the gradients of its two components."""


class _Scale:
    def __init__(self, step: Step, scale: float) -> None:
        # Slots are taken lowest first, so the pages of those that are never needed are never touched.
        slots, (height, width, _) = STEPS * step.is_textured.size, step.flow.shape
        points = np.empty((slots, STEPS + 1, 2), np.float32)
        sums = np.empty((slots, loops.SLICES, loops.CELLS * loops.BINS), np.float32)
        self._tracks, self._scale = (points, sums, np.full(slots, -1, np.int8)), scale
        self._integral = np.zeros((height + 1, width + 1, loops.BINS), np.float32)

    def take(self, step: Step) -> Tracks:
        loops.plant(*self._tracks, step.is_textured)
        loops.integrate(step.magnitudes, step.angles, self._integral)
        return loops.advance(*self._tracks, step.flow, self._integral, self._scale)


def dense_trajectories(pictures: Iterable[Picture], frames: range) -> Iterator[Tracks]:
    """For each picture after the first, the tracks that end there. `frames` are the pictures' numbers."""
    scales: list[_Scale] = []
    all_steps = mapped_ahead(lambda pair: steps_between(*pair), itertools.pairwise(map(pyramid, pictures)))
    for frame, steps in enumerate(all_steps, frames.start + 1):
        scales = scales or [_Scale(step, _SCALE_STEP**level) for level, step in enumerate(steps)]
        tracks = np.concatenate([np.empty((0, COLUMN_COUNT), np.float32), *map(_Scale.take, scales, steps)])
        if len(tracks):
            tracks[:, LAST_FRAME] = frame
            tracks[:, PLACE] = tracks[:, 1:3] / steps[0].flow.shape[1::-1]
            tracks[:, 9] = (frame - STEPS / 2 - frames.start) / len(frames)
            tracks[:, 7:10] = tracks[:, 7:10].clip(0, 0.999)
        yield tracks


def pyramid(picture: Picture) -> list[Picture]:
    """Grey, and smaller by √2 each time, for as long as a patch fits."""
    grey, levels = np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.uint8), []
    sides = np.array(grey.shape[::-1])
    for level in range(_MOST_SCALES):
        if (smaller := sides / _SCALE_STEP**level).min() >= PATCH_PIXELS:
            grey = np.asarray(cv2.resize(grey, np.rint(smaller).astype(int).tolist()), np.uint8)
            levels.append(grey)
    return levels


def steps_between(earlier: list[Picture], later: list[Picture]) -> list[Step]:
    """Each scale's flow starts from the coarser one's."""
    steps, flow = [], np.zeros((1, 1, 2), np.float32)
    for before, after in zip(earlier[::-1], later[::-1], strict=True):
        start = cv2.resize(flow, before.shape[::-1]) * np.float32(_SCALE_STEP)
        flow = cv2.calcOpticalFlowFarneback(before, after, start, 0.5, 0, **_FLOW, flags=_FLOW_FLAGS)  # type: ignore[call-overload]
        across, down = (cv2.medianBlur(part, 5) for part in cv2.split(flow))
        magnitudes, angles = np.empty((2, 4, *before.shape), np.float32)
        for field, (x, y) in enumerate([_gradient(before), (across, down), _gradient(across), _gradient(down)]):
            cv2.cartToPolar(x, y, magnitudes[field], angles[field], angleInDegrees=True)
        steps.append(Step(_is_textured(before), np.dstack([across, down]), magnitudes, angles))
    return steps[::-1]


def _gradient(field: cv2.typing.MatLike) -> tuple[cv2.typing.MatLike, cv2.typing.MatLike]:
    return cv2.Sobel(field, cv2.CV_32F, 1, 0, ksize=1), cv2.Sobel(field, cv2.CV_32F, 0, 1, ksize=1)


def _is_textured(grey: Picture) -> NDArray[np.bool_]:
    corners, (rows, columns) = cv2.cornerMinEigenVal(grey, 3), np.array(grey.shape) // GRID_PIXELS
    centres = corners[GRID_PIXELS // 2 :: GRID_PIXELS, GRID_PIXELS // 2 :: GRID_PIXELS][:rows, :columns]
    return np.ascontiguousarray(centres > _CORNER_SHARE * corners.max())
