"""Dense trajectories (Wang, Kläser, Schmid and Liu), as rows in the layout of their extractor's text files."""

import numpy as np
from numpy.typing import NDArray

STEPS, COLUMN_COUNT = 15, 436
LAST_FRAME, PLACE = 0, slice(7, 9)
"""The place is the track's mean, in shares of the picture's width and height."""
DESCRIPTORS = {"shape": slice(10, 40), "hog": slice(40, 136), "hof": slice(136, 244), "mbh": slice(244, 436)}

Tracks = NDArray[np.float32]
"""(tracks, COLUMN_COUNT)."""
