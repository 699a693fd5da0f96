"""From a score curve to separate instances. Arrays in, arrays out."""

import bisect

import numpy as np

from vidspot.features import Floats
from vidspot.media import Frames

_DIP = 0.6
"""Two peaks are one instance unless the curve between them falls below this share of the lower."""
_ECHO = 0.8


def pick(times_seconds: Floats, curve: Floats, gap_seconds: float, echo_seconds: float = 0) -> Frames:
    """The index of each instance's peak, in time order. Within `echo_seconds` of one, a far lower peak is its echo."""
    padded = np.concatenate([[-np.inf], curve, [-np.inf]])
    peaks = np.flatnonzero((curve > padded[:-2]) & (curve >= padded[2:]) & (curve > 0))
    if not len(peaks):
        return peaks
    heights, valleys = curve[peaks], np.minimum.reduceat(curve, peaks)[:-1]
    saddles = np.maximum(
        _saddles(heights, valleys, equal_is_higher=True),
        _saddles(heights[::-1], valleys[::-1], equal_is_higher=False)[::-1],
    )
    peaks = peaks[saddles < _DIP * heights]
    peaks = peaks[suppress(times_seconds[peaks], curve[peaks], gap_seconds)]
    starts, stops = np.searchsorted(
        times_seconds[peaks], times_seconds[peaks] + [[-echo_seconds], [echo_seconds + 1e-9]]
    )
    loudest = np.array([curve[peaks[start:stop]].max() for start, stop in zip(starts, stops, strict=True)])
    return np.asarray(peaks[curve[peaks] >= _ECHO * loudest])


def suppress(times_seconds: Floats, scores: Floats, gap_seconds: float) -> Frames:
    """Go from the best to the worst, keeping each that is over the gap from all kept. The earlier wins a tie."""
    kept_seconds: list[float] = []
    kept: list[int] = []
    times = times_seconds.tolist()
    for index in np.lexsort((times_seconds, -scores)).tolist():
        place = bisect.bisect(kept_seconds, times[index])
        if all(abs(times[index] - near) > gap_seconds + 1e-9 for near in kept_seconds[max(place - 1, 0) : place + 1]):
            kept_seconds.insert(place, times[index])
            kept.insert(place, index)
    return np.array(kept, np.int64)


def summit_seconds(times_seconds: Floats, curve: Floats, index: int) -> float:
    """Where between its samples a peak lies: the top of a parabola through it and its neighbours."""
    if not 0 < index < len(curve) - 1:
        return float(times_seconds[index])
    before, at, after = times_seconds[index - 1 : index + 2]
    rise, fall = curve[index] - curve[index - 1], curve[index] - curve[index + 1]
    weight_before, weight_after = fall * (at - before), rise * (after - at)
    if min(rise, fall) < 0 or weight_before + weight_after <= 0:
        return float(at)
    return float(
        at + (weight_after * (after - at) - weight_before * (at - before)) / (weight_before + weight_after) / 2
    )


def nearest(sorted_values: Floats | Frames, values: Floats | Frames) -> Frames:
    """For each of `values`, the index of the nearest of `sorted_values`."""
    return np.asarray(np.searchsorted((sorted_values[1:] + sorted_values[:-1]) / 2, values), np.int64)


def _saddles(heights: Floats, valleys: Floats, *, equal_is_higher: bool) -> Floats:
    """For each peak, the lowest point on the way back to a higher one."""
    saddles = np.full(len(heights), -np.inf)
    # Peaks not yet overtopped, each with the lowest point between it and the one beneath it in the stack.
    stack: list[tuple[float, float]] = []
    for index, (height, lowest) in enumerate(zip(heights.tolist(), [np.inf, *valleys.tolist()], strict=True)):
        while stack and (stack[-1][0] < height or (stack[-1][0] == height and not equal_is_higher)):
            lowest = min(lowest, stack.pop()[1])
        if stack:
            saddles[index] = lowest
        stack.append((height, lowest))
    return saddles
