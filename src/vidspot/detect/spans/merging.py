"""One label's spans from two finders."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from vidspot.detect.finder import Trace
from vidspot.media import Frames

_SURE = 0.5
_GRAZE = 0.2
"""Of a span's length. One that overlaps by no more is trimmed, not dropped."""


def merged(first: Trace, second: Trace) -> Trace:
    """None overlap. Sure spans go before doubtful ones, and the first trace's before the second's."""
    spans = np.concatenate([np.column_stack([each.frames, np.asarray(each.end_frames)]) for each in (first, second)])
    scores, is_second = np.concatenate([first.scores, second.scores]), np.arange(len(spans)) >= len(first.frames)
    is_taken, kept = np.zeros(spans.max(initial=0), bool), []
    for number in np.lexsort((is_second, scores < _SURE)).tolist():
        start, end = spans[number]
        free = start + _longest_run(~is_taken[start:end])
        if free[1] - free[0] >= (1 - _GRAZE) * (end - start):
            spans[number], is_taken[free[0] : free[1]] = free, True
            kept.append(number)
    kept.sort(key=lambda number: spans[number, 0])
    return replace(first, frames=spans[kept, 0], end_frames=spans[kept, 1], scores=scores[kept], best_frames=None)


def _longest_run(is_free: NDArray[np.bool_]) -> Frames:
    runs = np.flatnonzero(np.diff(is_free, prepend=False, append=False)).reshape(-1, 2)
    return runs[np.diff(runs).argmax()] if len(runs) else np.zeros(2, np.int64)
