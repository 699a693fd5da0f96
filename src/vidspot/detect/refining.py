"""From a peak in a scan to the exact frame, decoding only around the peak."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from vidspot.detect.finder import Request, score_of
from vidspot.detect.movement import followed
from vidspot.detect.picking import pick, summit_seconds
from vidspot.detect.sampling import FINE_SECONDS, fine_frames
from vidspot.features import LOOK, PIXELS, Floats
from vidspot.index import Footage
from vidspot.media import Frames, Picture

_BETWEEN_SAMPLES_GAIN = 1.5
"""How much higher than at the nearest sample of a scan the evidence can be."""
_COPY = 0.15
"""A frame is an example over again if its distance to it is below this share of its neighbours'."""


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
    times = footage.timeline.times_seconds
    stretches = []
    for curve, gap_seconds in zip(curves.T, gaps_seconds, strict=True):
        peaks = pick(times[scan], curve, gap_seconds)
        if request.top:
            peaks = np.sort(peaks[np.argsort(-curve[peaks], kind="stable")[: 2 * request.top + 2]])
        peaks = peaks[score_of(_BETWEEN_SAMPLES_GAIN * curve[peaks]) >= request.threshold]
        stretches.append([_around(footage, scan, peak) for peak in peaks])
    if everything := [stretch for of_label in stretches for stretch in of_label]:
        all_frames, all_samples = (np.concatenate(part) for part in zip(*everything, strict=True))
        # Movement comes almost free here, and a later search that marks one of these finds will ask for it.
        footage.prepare(followed(footage, all_frames) | {PIXELS: all_frames, LOOK: all_samples}, "Looking closer at")

    found = []
    for column, of_label in enumerate(stretches):
        frames, evidence = [], []
        for stretch, samples in of_label:
            curve = evidence_at(samples)[:, column]
            summit = int(footage.timeline.frames_near(summit_seconds(times[samples], curve, int(curve.argmax()))))
            copy = _copy_among(footage.read(PIXELS, stretch), example_pixels[column])
            frames.append(summit if copy is None else stretch[copy])
            evidence.append(curve.max())
        found.append(Found(np.array(frames, np.int64), np.array(evidence)))
    return found


def _around(footage: Footage, scan: Frames, peak: int) -> tuple[Frames, Frames]:
    """Every frame from the scan's sample before the peak to the one after it, and those of them to show the network."""
    first, last = scan[max(peak - 1, 0)], scan[min(peak + 1, len(scan) - 1)]
    times = footage.timeline.times_seconds
    samples = fine_frames(footage.timeline, np.arange(times[first], times[last] + FINE_SECONDS / 2, FINE_SECONDS))
    samples = np.unique(samples[(samples >= first) & (samples <= last)])
    return np.arange(first, last + 1), samples if len(samples) > 2 else np.arange(first, last + 1)


def _copy_among(pixels: Picture, examples: Picture) -> int | None:
    """The frame that shows all but exactly what an example shows, if one stands out. Pixels place it best."""
    frames, known = (array.reshape(len(array), -1).astype(np.float64) for array in (pixels, examples))
    distances = ((frames**2).sum(1)[:, None] - 2 * frames @ known.T + (known**2).sum(1)).min(1)
    best = int(distances.argmin())
    return best if distances[best] < _COPY * np.median(distances) else None
