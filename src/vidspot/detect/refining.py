"""From a peak in a scan to the exact frame, decoding only around the peak."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from vidspot.detect.finder import Request, score_of
from vidspot.detect.picking import nearest, pick, summit_seconds
from vidspot.detect.sampling import FINE_SECONDS, fine_frames
from vidspot.features import LOOK, PIXELS, Floats
from vidspot.index import Footage
from vidspot.media import Frames, Picture, Timeline

_BETWEEN_SAMPLES_GAIN = 1.5
"""How much higher than at the nearest sample of a scan the evidence can be."""
_REACH_STEPS, _WIDENINGS = 2, 3
_COPY = 0.25
"""A frame is an example over again if its distance to it is below this share of its neighbours'."""


class _Window(NamedTuple):
    """A stretch of the fine lattice around one label's candidate."""

    column: int
    first_step: int
    last_step: int

    def samples(self, timeline: Timeline) -> Frames:
        return fine_frames(timeline, FINE_SECONDS * np.arange(self.first_step, self.last_step + 1))


class Found(NamedTuple):
    frames: Frames
    evidence: Floats


def refine(
    footage: Footage,
    scan: Frames,
    curves: Floats,
    gaps_seconds: Sequence[float],
    evidence_at: Callable[[Frames], Floats],
    example_pixels: Sequence[Picture],
    request: Request,
) -> list[Found]:
    """For each label: a column of `curves` and of `evidence_at`, a gap, and its examples' tiny pictures."""
    timeline, times = footage.timeline, footage.timeline.times_seconds
    windows = []
    for column, (curve, gap_seconds) in enumerate(zip(curves.T, gaps_seconds, strict=True)):
        peaks = pick(times[scan], curve, gap_seconds)
        if request.top:
            peaks = np.sort(peaks[np.argsort(-curve[peaks], kind="stable")[: 2 * request.top + 2]])
        for peak in peaks[score_of(_BETWEEN_SAMPLES_GAIN * curve[peaks]) >= request.threshold]:
            middle = round(summit_seconds(times[scan], curve, peak) / FINE_SECONDS)
            windows.append(_Window(column, middle - _REACH_STEPS, middle + _REACH_STEPS))

    found: list[list[tuple[int, float]]] = [[] for _ in gaps_seconds]
    for rounds_left in range(_WIDENINGS, -1, -1):
        if request.is_draft:
            unseen = [window for window in windows if _is_unseen(footage, window)]
            for column, first_step, last_step in unseen:
                seconds = FINE_SECONDS * (first_step + last_step) / 2
                near = nearest(times[scan], seconds + FINE_SECONDS * np.array([-_REACH_STEPS, _REACH_STEPS]))
                found[column].append((int(timeline.frames_near(seconds)), curves[near, column].max()))
            windows = [window for window in windows if window not in unseen]
        if not windows:
            break
        all_samples = [window.samples(timeline) for window in windows]
        stretches = [np.arange(samples[0], samples[-1] + 1) for samples in all_samples]
        footage.prepare({PIXELS: np.concatenate(stretches), LOOK: np.concatenate(all_samples)}, "Looking closer at")
        unsettled = []
        for (column, first_step, last_step), samples, stretch in zip(windows, all_samples, stretches, strict=True):
            samples = np.unique(samples)
            curve = evidence_at(samples)[:, column]
            frame = int(timeline.frames_near(summit_seconds(times[samples], curve, int(curve.argmax()))))
            if (copy := _copy_among(footage.read(PIXELS, stretch), example_pixels[column])) is not None:
                frame = int(stretch[copy])
            # A best frame at the window's edge may have a better one beyond it.
            if rounds_left and frame == stretch[0] > 0:
                unsettled.append(_Window(column, first_step - _REACH_STEPS, last_step))
            elif rounds_left and frame == stretch[-1] < len(timeline) - 1:
                unsettled.append(_Window(column, first_step, last_step + _REACH_STEPS))
            else:
                found[column].append((frame, curve.max()))
        windows = unsettled
    return [Found(np.array([f for f, _ in pairs], np.int64), np.array([e for _, e in pairs])) for pairs in found]


def _is_unseen(footage: Footage, window: _Window) -> bool:
    samples = np.unique(window.samples(footage.timeline))
    return footage.lacks(LOOK, samples) or footage.lacks(PIXELS, np.arange(samples[0], samples[-1] + 1))


def _copy_among(pixels: Picture, examples: Picture) -> int | None:
    """The frame that shows all but exactly what an example shows, if one stands out. Pixels place it best."""
    frames, known = (array.reshape(len(array), -1).astype(np.float64) for array in (pixels, examples))
    distances = ((frames**2).sum(1)[:, None] - 2 * frames @ known.T + (known**2).sum(1)).min(1)
    best = int(distances.argmin())
    return best if distances[best] < _COPY * np.median(distances) else None
