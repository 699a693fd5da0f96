"""The picture itself, tiny. It tells colours apart, and knows a frame that it has seen before."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from vidspot.features.feature import Feature
from vidspot.media import Picture, shrink

CELLS = 8


def tiny(thumbnails: Sequence[Picture], side: int = CELLS) -> NDArray[np.uint8]:
    return np.array([shrink(thumbnail, side) for thumbnail in thumbnails])


PIXELS = Feature("pixels-1", tiny)
