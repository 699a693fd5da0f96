"""Learn a `StillsFinder` from pictures."""

from collections.abc import Sequence

import cv2
import numpy as np

from vidspot import progress
from vidspot.detect.examples import Mark, Still, by_footage
from vidspot.detect.stills import StillsFinder
from vidspot.features import LOOK, PIXELS, THUMBNAIL_SIDE, Floats, look, unit
from vidspot.media import Picture

_NUDGES = ((1, 0, 0), (1.15, 0, 0), (0.87, 0, 0), (1, 0.05, 0), (1, -0.05, 0), (1, 0, 0.05), (1, 0, -0.05))
"""Zoom and shifts, as shares of the picture: the next instance will not stand just where this one does."""
_MOST_ROWS = 1000


def learn_stills(stills: Sequence[Still], counters: Sequence[Mark]) -> StillsFinder:
    labels = list(dict.fromkeys(still.label for still in stills))
    nudges = _NUDGES[: max(_MOST_ROWS // len(stills), 1)]
    looks, mirrored_looks, pixels = [], [], []
    for start in range(0, len(stills), 8):
        thumbnails = [still.thumbnail(THUMBNAIL_SIDE) for still in stills[start : start + 8]]
        nudged = [_nudged(thumbnail, *nudge) for thumbnail in thumbnails for nudge in nudges]
        looks.append(LOOK.compute(nudged))
        if len(labels) == 1:
            mirrored_looks.append(LOOK.compute([np.ascontiguousarray(picture[:, ::-1]) for picture in nudged]))
        pixels.append(PIXELS.compute(thumbnails))
        progress.report("Learning from stills", start + len(thumbnails), len(stills))
    outline = _outline(np.concatenate(looks), np.concatenate(mirrored_looks)) if mirrored_looks else np.empty(0)
    looks += [footage.read(LOOK, np.array([mark.frame for mark in group])) for footage, group in by_footage(counters)]
    label_of_still = np.array([labels.index(still.label) for still in stills] + [-1] * len(counters))
    still_of_row = np.repeat(np.arange(len(label_of_still)), [len(nudges)] * len(stills) + [1] * len(counters))
    example_pixels = [np.concatenate(pixels)[label_of_still[: len(stills)] == number] for number in range(len(labels))]
    return StillsFinder(
        labels, np.concatenate(looks), label_of_still[still_of_row], still_of_row, example_pixels, outline
    )


def _nudged(thumbnail: Picture, zoom: float, right: float, down: float) -> Picture:
    side = len(thumbnail)
    matrix = np.array([[zoom, 0, side * ((1 - zoom) / 2 + right)], [0, zoom, side * ((1 - zoom) / 2 + down)]], float)
    return np.asarray(cv2.warpAffine(thumbnail, matrix, (side, side), borderMode=cv2.BORDER_REPLICATE), np.uint8)


def _outline(looks: look.Looks, mirrored_looks: look.Looks) -> Floats:
    shape = look.CELLS, look.CELLS, look.DEPTH
    still, mirrored = (look.grid(each).mean(0).reshape(shape) for each in (looks, mirrored_looks))
    return unit((still - (cv2.GaussianBlur(still, (0, 0), 1.5) + mirrored) / 2).ravel())
