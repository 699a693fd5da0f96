"""Describe an instant by its sound."""

import numpy as np

from vidspot.detect.intervals import interval_means
from vidspot.features import Floats
from vidspot.features.sound import BANDS, TICKS_PER_SECOND, decibels
from vidspot.index import Footage

NOISE = 2.0
"""The length of a change in loudness that is nothing but the flutter of steady noise."""
ONLY_BY_SOUND = 0.7
"""With this share of a mix in sound, the pictures do not tell the label. It may be in any scene, but no mute one."""
_DECIBELS_TO_DOUBLE = 15
_AROUND_TICKS, _NEAR_TICKS, _STANDS_OUT = 40, 3, 3


def loudness(footage: Footage, edges_seconds: Floats) -> Floats:
    """(instants, intervals, BANDS), between each instant's edges. A video without sound is silent.

    Neither decibels, in which faint noise counts as much as a bark, nor power, in which only the bark's peak does.
    """
    if not len(footage.sound):
        return np.zeros((len(edges_seconds), edges_seconds.shape[1] - 1, BANDS), np.float32)
    ticks = np.clip(np.array([edges_seconds.min(), edges_seconds.max()]) * TICKS_PER_SECOND, 0, len(footage.sound) - 1)
    first, stop = int(ticks[0]), int(ticks[1]) + 1
    bounds = np.arange(first, stop + 1) / TICKS_PER_SECOND
    heard = np.exp2(decibels(footage.sound[first:stop]) / _DECIBELS_TO_DOUBLE) - 1
    # An interval that lies outside the video takes the sound at its edge.
    starts = np.clip(edges_seconds[:, :-1], bounds[0], bounds[-2])
    edges = np.stack([starts, np.clip(edges_seconds[:, 1:], starts + 1e-2, bounds[-1])], axis=2).reshape(-1, 2)
    return interval_means(bounds[:-1], bounds[1:], heard, edges).reshape(len(edges_seconds), -1, BANDS)


def stands_out(footage: Footage, seconds: float) -> bool:
    """Whether the sound at this time is far from what is usual in the seconds around it."""
    [heard] = loudness(footage, seconds + np.arange(-_AROUND_TICKS, _AROUND_TICKS + 1)[None] / TICKS_PER_SECOND)
    excess = np.linalg.norm(heard - np.percentile(heard, 25, axis=0), axis=1)
    near = excess[_AROUND_TICKS - _NEAR_TICKS : _AROUND_TICKS + _NEAR_TICKS].max()
    return bool(near > _STANDS_OUT * max(NOISE, float(np.percentile(excess, 25))))
