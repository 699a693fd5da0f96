"""The frames that a storyboard is made of, and how strong a boundary lies between each two."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vidspot.detect.sampling import evenly
from vidspot.features import Feature, Floats
from vidspot.features.appearance import CLARITY, COLOURS
from vidspot.index import Footage
from vidspot.media import Frames

STEP_SECONDS, MOST_KEYFRAMES = 0.5, 7200
"""A video of over an hour gets a longer step, since the visual tree compares every keyframe with every other."""
_DARK_LUMA = 20
_MOST_COMPARED = 300
"""Of more keyframes than this, an even sample stands for the rest."""
_SAMPLES_PER_SECOND, _KERNEL_SAMPLES = 5, 25
"""The kernel reaches so many samples each way: 10 s in all."""


@dataclass(frozen=True)
class Keyframes:
    frames: Frames
    edges_seconds: Floats
    """Midway between neighbours, and the video's two ends."""
    colours: Floats
    boundaries: Floats
    """The strength of that before each keyframe; 0 for the first."""

    def __len__(self) -> int:
        return len(self.frames)

    def distances(self, first: Frames | slice, second: Frames | slice) -> Floats:
        """One less the intersection of their histograms, which is half the L1 distance."""
        from scipy.spatial.distance import cdist

        return np.asarray(cdist(self.colours[first], self.colours[second], "cityblock") / 2)

    def representative(self, members: Frames) -> int:
        """The frame of the member that is most like the others."""
        members = sample(members)
        return int(self.frames[members[self.distances(members, members).sum(1).argmin()]])


def sample(members: Frames) -> Frames:
    return members if len(members) <= _MOST_COMPARED else members[evenly(len(members), _MOST_COMPARED)]


def keyframes_of(footage: Footage, step_seconds: float = STEP_SECONDS, also: Sequence[Feature] = ()) -> Keyframes:
    """The features in `also` are indexed for each keyframe on the way."""
    timeline = footage.timeline
    times, step_seconds = timeline.times_seconds, max(step_seconds, timeline.duration_seconds / MOST_KEYFRAMES)
    samples_seconds = np.arange(0, timeline.duration_seconds, 1 / _SAMPLES_PER_SECOND)
    everything, samples = np.arange(len(timeline)), timeline.frames_at(samples_seconds)

    def chosen(frames: Frames) -> Frames:
        return frames[sharpest(np.maximum(times[frames], 0) // step_seconds, footage.read(CLARITY, frames))]

    for block in footage.sweep({CLARITY: everything, COLOURS: samples}, "Reading"):
        footage.prepare(
            dict.fromkeys([COLOURS, *also], chosen(block))
        )  # Now, while their pictures are still in memory.
    frames = chosen(everything)
    seconds = times[frames]
    return Keyframes(
        frames,
        np.concatenate([[0], (seconds[1:] + seconds[:-1]) / 2, [timeline.duration_seconds]]),
        footage.read(COLOURS, frames).astype(np.float32),
        boundary_strengths(seconds, samples_seconds, novelty(footage.read(COLOURS, samples).astype(np.float32))),
    )


def sharpest(periods: Floats, clarities: Floats) -> Frames:
    """The index of the sharpest frame in each period. Dark ones are skipped, unless all are dark."""
    sharpness, luma = clarities.T
    lit = np.flatnonzero((luma >= _DARK_LUMA) | (luma.max() < _DARK_LUMA))
    order = lit[np.lexsort((-sharpness[lit], periods[lit]))]
    return np.asarray(order[np.diff(periods[order], prepend=-1) > 0])


def novelty(colours: Floats, reach: int = _KERNEL_SAMPLES) -> Floats:
    """The self-similarity matrix's correlation with a Gaussian checkerboard, computed one diagonal at a time."""
    offsets = np.arange(-reach, reach + 1)
    taper = np.sign(offsets) * np.exp(-(offsets**2) / 2 / (reach / 2) ** 2)
    # Zeros beyond the ends would be boundaries themselves.
    padded, total = np.pad(colours, ((reach, reach), (0, 0)), mode="edge"), np.zeros(len(colours))
    for lag in range(len(offsets)):
        diagonal = np.minimum(padded[lag:], padded[: len(padded) - lag]).sum(1, dtype=float)
        total += (2 if lag else 1) * np.correlate(diagonal, taper[lag:] * taper[: len(taper) - lag])
    return np.asarray(total / np.abs(taper).sum() ** 2)


def boundary_strengths(seconds: Floats, samples_seconds: Floats, novelties: Floats) -> Floats:
    """The greatest novelty between each keyframe and the one before; interpolated where no sample lies between."""
    strengths = np.interp((seconds[1:] + seconds[:-1]) / 2, samples_seconds, novelties)
    firsts = np.searchsorted(samples_seconds, seconds, side="right")
    for number in np.flatnonzero(np.diff(firsts)):
        strengths[number] = novelties[firsts[number] : firsts[number + 1]].max()
    return np.append(0, strengths)
