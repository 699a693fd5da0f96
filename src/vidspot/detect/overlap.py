"""How much spans, or boxes, have in common."""

import numpy as np

from vidspot.features import Floats
from vidspot.media import Frames


def overlaps(first: Floats | Frames, second: Floats | Frames) -> Floats:
    """Intersection over union. The last axis is (start, end) or (left, top, right, bottom); the others broadcast."""
    (low, high), (other_low, other_high) = np.split(first, 2, axis=-1), np.split(second, 2, axis=-1)
    shared = np.maximum(np.minimum(high, other_high) - np.maximum(low, other_low), 0).prod(-1)
    return np.asarray(shared / np.maximum((high - low).prod(-1) + (other_high - other_low).prod(-1) - shared, 1e-12))
