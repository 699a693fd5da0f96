"""How soon a moment can come again, judging by the marks and by the unmarked instances around them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vidspot.detect.picking import nearest
from vidspot.features import Floats, unit

_REBOUND = 0.3
"""Likeness to the mark must fall, then rise again by this much, before it counts as another instance."""
_BEAT_SHARE, _LEAST_BEAT = 0.7, 0.15
"""The period is the first lag whose likeness is this share of the best, and at least this."""


class Surroundings(NamedTuple):
    """The frames around one mark. Times are from the mark, and rise."""

    times_seconds: Floats
    likeness: Floats
    other_marks_seconds: Floats
    self_likeness: Floats


def surroundings(times_seconds: Floats, vectors: Floats, mark_seconds: float, marks_seconds: Floats) -> Surroundings:
    centred = unit(vectors - vectors.mean(0))
    times_seconds, others = times_seconds - mark_seconds, marks_seconds - mark_seconds
    return Surroundings(
        times_seconds, centred @ centred[np.abs(times_seconds).argmin()], others[others != 0], centred @ centred.T
    )


def spacing_seconds(marks: Sequence[Surroundings], least_seconds: float) -> float:
    """Infinite when there is one mark to a video and nothing like it nearby.

    Marks or likenesses closer than `least_seconds` belong to one instance.
    """
    between_marks, mutual = [np.inf], []
    for times, likeness, others, _ in marks:
        others = others[np.abs(others) >= least_seconds]
        between_marks += np.abs(others).tolist()
        mutual += likeness[nearest(times, others[(others >= times[0]) & (others <= times[-1])])].tolist()
    least_likeness = max(0.9 * float(np.median(mutual)), 0.4) if mutual else 0.5
    returns = [min(_return_seconds(mark, side, least_likeness, least_seconds) for side in (-1, 1)) for mark in marks]
    return float(min(*between_marks, sorted(returns)[(len(returns) - 1) // 2]))


def period_seconds(marks: Sequence[Surroundings], least_seconds: float) -> float:
    """The beat of evenly sampled surroundings that repeat as a whole; infinite if they do not."""
    periods = []
    for mark in marks:
        lags = np.arange(len(mark.times_seconds) // 2)
        likeness = np.array([mark.self_likeness.diagonal(lag).mean() for lag in lags])
        seconds = mark.times_seconds[lags] - mark.times_seconds[0]
        is_peak = likeness >= np.append(likeness[1:], 1)
        is_beat = is_peak & (likeness - np.minimum.accumulate(likeness) >= _REBOUND) & (seconds >= least_seconds)
        is_beat &= likeness >= max(_BEAT_SHARE * likeness[is_beat].max(initial=0), _LEAST_BEAT)
        periods.append(float(seconds[is_beat][0]) if is_beat.any() else np.inf)
    return sorted(periods)[(len(periods) - 1) // 2]


def _return_seconds(mark: Surroundings, side: int, least_likeness: float, least_seconds: float) -> float:
    here = int(np.abs(mark.times_seconds).argmin())
    seconds, likeness = np.abs(mark.times_seconds[here::side]), mark.likeness[here::side]
    is_peak = (likeness >= np.append(likeness[1:], -1)) & (seconds >= least_seconds)
    is_back = is_peak & (likeness >= least_likeness) & (likeness - np.minimum.accumulate(likeness) >= _REBOUND)
    return float(seconds[is_back][0]) if is_back.any() else np.inf
