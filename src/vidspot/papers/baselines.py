"""The first paper's baselines: what each keeps of a picture, and how far apart two such are."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from vidspot.cores import parallel_map
from vidspot.features import Floats, unit
from vidspot.media import Picture

SIDE = 224
_SMALL_SIDE = 96
_POINTS, _POINT_VALUES = 500, 64
_SIGMAS = 1.2 * 2 ** (np.arange(7) / 2)
_CELL_SIGMAS = 5


def _grey(picture: Picture, side: int = _SMALL_SIDE) -> Picture:
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    return np.asarray(cv2.resize(grey, (side, side), interpolation=cv2.INTER_AREA), np.uint8)


def _above_otsu(values: cv2.typing.MatLike) -> Picture:
    return np.asarray(cv2.threshold(values, 0, 1, cv2.THRESH_OTSU)[1], np.uint8)


def _sobel(picture: Picture) -> Picture:
    grey = _grey(picture)
    edges = cv2.magnitude(cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.Sobel(grey, cv2.CV_32F, 0, 1))
    return _above_otsu(cv2.convertScaleAbs(edges, alpha=255 / max(float(edges.max()), 1)))


def surf(picture: Picture) -> Floats:
    """Upright SURF with Gaussian derivatives for its box filters: (500, 64), strongest first, padded with zeros.

    OpenCV's wheels have no SURF, and their nearest, KAZE, is in a wheel that cannot be installed beside ours.
    """
    grey = _grey(picture, SIDE).astype(np.float32)
    blurred = [cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in _SIGMAS]
    slope = functools.partial(cv2.Sobel, ddepth=cv2.CV_32F)
    hessians = np.array(
        [
            sigma**4 * (slope(each, dx=2, dy=0) * slope(each, dx=0, dy=2) - slope(each, dx=1, dy=1) ** 2)
            for each, sigma in zip(blurred, _SIGMAS, strict=True)
        ]
    )
    highest = np.array([cv2.dilate(each, np.ones((3, 3), np.uint8)) for each in hessians])
    is_peak = (hessians[1:-1] >= np.maximum.reduce([highest[:-2], highest[1:-1], highest[2:]])) & (hessians[1:-1] > 1)
    levels, rows, columns = (each[np.argsort(-hessians[1:-1][is_peak])[:_POINTS]] for each in np.nonzero(is_peak))
    described = np.zeros((_POINTS, _POINT_VALUES), np.float32)
    for level in np.unique(levels):
        across, down = slope(blurred[level + 1], dx=1, dy=0), slope(blurred[level + 1], dx=0, dy=1)
        cell, own = round(_CELL_SIGMAS * _SIGMAS[level + 1]), np.flatnonzero(levels == level)
        sums = cv2.blur(np.dstack([across, down, np.abs(across), np.abs(down)]), (cell, cell))
        ys, xs = (
            (each[own, None] + cell * (np.arange(4) - 1.5)).astype(int).clip(0, SIDE - 1) for each in (rows, columns)
        )
        described[own] = unit(sums[ys[:, :, None], xs[:, None, :]].reshape(len(own), -1).astype(np.float32))
    return described


_DESCRIBERS: dict[str, Callable[[Picture], NDArray[Any]]] = {
    "binary": lambda picture: _above_otsu(_grey(picture)),
    "sobel": _sobel,
    "ssim": _grey,
    "surf": surf,
}
NAMES = tuple(_DESCRIBERS)


def describe(name: str, thumbnails: Sequence[Picture]) -> NDArray[Any]:
    return np.array(parallel_map(_DESCRIBERS[name], thumbnails))


def ssim(first: Picture, second: Picture) -> float:
    """The mean structural similarity of two grey pictures, away from their borders."""
    a, b = first / 255, second / 255
    mean_a, mean_b, squares, product = (
        cv2.GaussianBlur(each, (11, 11), 1.5)[5:-5, 5:-5] for each in (a, b, a * a + b * b, a * b)
    )
    both, each = mean_a * mean_b, mean_a**2 + mean_b**2
    return float(
        np.mean((2 * both + 0.01**2) * (2 * (product - both) + 0.03**2) / (each + 0.01**2) / (squares - each + 0.03**2))
    )
