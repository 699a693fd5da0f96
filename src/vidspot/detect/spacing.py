"""How soon a moment can come again, judging by the marks and by the unmarked instances around them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vidspot.detect.picking import nearest
from vidspot.features import Floats, unit

_REBOUND = 0.3
"""Likeness to the mark must fall, then rise again by this much, before it counts as another instance."""


class Surroundings(NamedTuple):
    """The frames around one mark. Times are from the mark, and rise."""

    times_seconds: Floats
    likeness: Floats
    other_marks_seconds: Floats


def surroundings(times_seconds: Floats, vectors: Floats, mark_seconds: float, marks_seconds: Floats) -> Surroundings:
    centred = unit(vectors - vectors.mean(0))
    times_seconds, others = times_seconds - mark_seconds, marks_seconds - mark_seconds
    return Surroundings(times_seconds, centred @ centred[np.abs(times_seconds).argmin()], others[others != 0])


def spacing_seconds(marks: Sequence[Surroundings]) -> float:
    """Infinite when there is one mark to a video and nothing like it nearby."""
    between_marks, mutual = [np.inf], []
    for times, likeness, others in marks:
        here = int(np.abs(times).argmin())
        for other, there in zip(others.tolist(), nearest(times, others).tolist(), strict=True):
            if not times[0] <= other <= times[-1]:
                between_marks.append(abs(other))
            # Two marks with no dip between them are on one instance.
            elif likeness[min(here, there) : max(here, there) + 1].min() < min(likeness[there] - _REBOUND / 3, 0.5):
                between_marks.append(abs(other))
                mutual.append(likeness[there])
    least_likeness = float(np.clip(0.9 * np.median(mutual), 0.4, 0.6)) if mutual else 0.5
    returns = [min(_return_seconds(mark, side, least_likeness) for side in (-1, 1)) for mark in marks]
    return float(min(*between_marks, sorted(returns)[(len(returns) - 1) // 2]))


def _return_seconds(mark: Surroundings, side: int, least_likeness: float) -> float:
    here = int(np.abs(mark.times_seconds).argmin())
    times, likeness = mark.times_seconds[here::side], mark.likeness[here::side]
    is_peak = likeness >= np.append(likeness[1:], -1)
    is_back = is_peak & (likeness >= least_likeness) & (likeness - np.minimum.accumulate(likeness) >= _REBOUND)
    return float(abs(times[is_back][0])) if is_back.any() else np.inf
