"""What a storyboard needs of a frame: how sharp and bright it is, its colours, and a small picture."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from vidspot.cores import parallel_map
from vidspot.features.feature import Feature
from vidspot.media import Picture

_SIDE = 256
_STRONGEST_SHARE, _EDGE_BINS, _STRONGEST_EDGE = 0.1, 64, 1024
_HSV_BINS, _HSV_RANGES = [8, 4, 4], [0, 180, 0, 256, 0, 256]


def _clarity(thumbnail: Picture) -> tuple[float, float]:
    """Sharpness: the mean of the strongest tenth of the edges, times the entropy of all edges. Then the mean luma."""
    grey = cv2.cvtColor(thumbnail, cv2.COLOR_RGB2GRAY)
    edges = cv2.magnitude(cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.Sobel(grey, cv2.CV_32F, 0, 1))
    # A fine histogram gives the strongest tenth several times faster than sorting does.
    shares = cv2.calcHist([np.minimum(edges, _STRONGEST_EDGE - 1)], [0], None, [_STRONGEST_EDGE], [0, _STRONGEST_EDGE])
    shares = shares.ravel() / edges.size
    strongest = np.diff(np.minimum(np.cumsum(shares[::-1]), _STRONGEST_SHARE), prepend=0)[::-1]
    coarse = shares.reshape(_EDGE_BINS, -1).sum(1)
    entropy = -coarse[coarse > 0] @ np.log2(coarse[coarse > 0])
    return float(strongest @ np.arange(_STRONGEST_EDGE) / _STRONGEST_SHARE * entropy), float(cv2.mean(grey)[0])


def _clarities(thumbnails: Sequence[Picture]) -> NDArray[np.float32]:
    return np.array(parallel_map(_clarity, thumbnails), np.float32)


def _colours(thumbnails: Sequence[Picture]) -> NDArray[np.float16]:
    """HSV histograms that sum to 1."""
    pictures = (cv2.cvtColor(thumbnail, cv2.COLOR_RGB2HSV) for thumbnail in thumbnails)
    counts = np.array([cv2.calcHist([each], [0, 1, 2], None, _HSV_BINS, _HSV_RANGES).ravel() for each in pictures])
    return (counts / _SIDE**2).astype(np.float16)


def _jpegs(thumbnails: Sequence[Picture]) -> NDArray[np.bytes_]:
    """The index holds rows of one size, and compresses the padding away. Not even noise fills a byte a pixel."""
    encoded = (cv2.imencode(".jpg", each[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 70])[1] for each in thumbnails)
    return np.array([each.tobytes() for each in encoded], f"S{_SIDE**2}")


SQUEEZED_JPEG = Feature("jpeg-1", _jpegs, side=_SIDE)
CLARITY = Feature("clarity-1", _clarities, side=_SIDE)
COLOURS = Feature("colours-1", _colours, side=_SIDE)
