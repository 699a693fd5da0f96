"""Describe an instant by what moves, what changes colour and what is heard, shortly before and after it."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vidspot.detect import hearing
from vidspot.detect.intervals import interval_means
from vidspot.detect.sampling import frames_between
from vidspot.features import PIXELS, Feature, Floats, motion, motion_feature, unit
from vidspot.index import Footage
from vidspot.media import Frames, Timeline

USUAL_STEP_SECONDS = 1 / 30
_EDGES_STEPS = np.array([0, 1, 2, 4, 6, 9, 13, 18, 24])
"""Intervals widen with distance from the instant, so that a faster or slower performance still matches."""
LONGEST_REACH_STEPS = int(_EDGES_STEPS[-1])
_MOTION_NOISE, _COLOUR_NOISE_LEVELS, _SOUND_NOISE = 0.05, 8, 5 * hearing.NOISE


def stride_frames(timeline: Timeline, step_seconds: float = USUAL_STEP_SECONDS) -> int:
    """Follow every frame up to twice the step's rate. In faster footage too little happens from one to the next."""
    return max(int(step_seconds / timeline.frame_seconds / 2 + 0.1), 1)


def followed(footage: Footage, frames: Frames, step_seconds: float = USUAL_STEP_SECONDS) -> dict[Feature, Frames]:
    """What the index must hold to describe instants among these frames."""
    stride = stride_frames(footage.timeline, step_seconds)
    frames = np.unique(frames // stride * stride)
    return {motion_feature(stride): frames, PIXELS: frames}


class Described(NamedTuple):
    channels: dict[str, Floats]
    """Unit vectors: "motion", "roaming" (the same, wherever it is), "colour" and "sound"."""
    seen: Floats
    """The share of each window that lies inside the video."""
    vigour: Floats
    """The strongest movement in each window, which unit vectors do not keep."""


@dataclass(frozen=True)
class Window:
    """Intervals around an instant. They are in seconds, so they mean the same at any frame rate."""

    step_seconds: float
    reach_steps: int
    focus: float = 0
    """How steeply an interval counts for less, the farther it is from the instant."""

    @property
    def reach_seconds(self) -> float:
        return self.step_seconds * self.reach_steps

    def frames_needed(self, timeline: Timeline, start_seconds: float, end_seconds: float) -> Frames:
        margin_seconds = self.reach_seconds + 2 * self.step_seconds
        return frames_between(timeline, start_seconds - margin_seconds, end_seconds + margin_seconds)

    def describe(
        self, footage: Footage, seconds: Floats, names: Collection[str], *, is_mirrored: bool = False
    ) -> Described:
        """The named channels at each of these times, which must lie close together."""
        timeline = footage.timeline
        needed = self.frames_needed(timeline, seconds.min(), seconds.max())
        (motion_of_frames, frames), _ = followed(footage, needed, self.step_seconds).items()
        times, usual_seconds = timeline.times_seconds[frames], timeline.frame_seconds * motion_of_frames.lag_frames
        half = _EDGES_STEPS[self.reach_steps >= _EDGES_STEPS]
        edges_steps = np.concatenate([-half[:0:-1], half])
        emphasis = (np.abs(edges_steps[1:] + edges_steps[:-1]) / 2) ** -self.focus
        edges = np.clip(seconds[:, None] + edges_steps * self.step_seconds, times[0], times[-1])
        seen = np.diff(edges) / (np.diff(edges_steps) * self.step_seconds)

        flow = footage.read(motion_of_frames, frames)
        flow = (motion.mirrored(flow) if is_mirrored else flow)[1:] / np.float32(motion.LEVELS_PER_UNIT)
        # After a pause in a variable-rate file, the movement belongs to the moment before the next frame.
        starts = np.maximum(times[:-1], times[1:] - 2 * usual_seconds)
        moves = interval_means(starts, times[1:], flow, edges) * seen[..., None].astype(np.float32)
        vigour = moves.max((1, 2))
        # Fast intervals would otherwise drown the slow ones.
        strengths = np.sqrt(np.einsum("fic,fic->fi", moves, moves)) + _MOTION_NOISE
        moves *= (emphasis / np.sqrt(strengths))[..., None].astype(np.float32)

        channels = {}
        if "motion" in names:
            channels["motion"] = unit(moves.reshape(len(seconds), -1), _MOTION_NOISE)
        if "roaming" in names:
            channels["roaming"] = unit(centred(moves).reshape(len(seconds), -1), _MOTION_NOISE)
        if "colour" in names:
            pixels = footage.read(PIXELS, frames).astype(np.float32)[:, :, :: -1 if is_mirrored else 1]
            bounds = np.concatenate([times[:1], (times[1:] + times[:-1]) / 2, times[-1:]])
            colours, usual = (
                interval_means(bounds[:-1], bounds[1:], pixels, each) for each in (edges, edges[:, [0, -1]])
            )
            changes = (colours - usual) * (emphasis * seen)[..., None].astype(np.float32)
            channels["colour"] = unit(changes.reshape(len(seconds), -1), _COLOUR_NOISE_LEVELS)
        if "sound" in names:
            heard = hearing.loudness(footage, seconds[:, None] + edges_steps * self.step_seconds)
            heard = (heard - heard.min(1, keepdims=True)) * emphasis[:, None].astype(np.float32)
            channels["sound"] = unit(heard.reshape(len(seconds), -1), _SOUND_NOISE)
        return Described(channels, seen @ emphasis**2 / (emphasis**2).sum(), vigour)


def centred(moves: Floats) -> Floats:
    """Shifted so that what moves is in the middle: the same action then matches anywhere in the picture."""
    count, cells = len(moves), np.arange(motion.CELLS, dtype=np.float32)
    maps = moves.reshape(count, -1, motion.CELLS, motion.CELLS, 4)
    energy = np.einsum("fiyxd,fiyxd->fyx", maps, maps) ** 2 + 1e-12
    for axis in 1, 2:
        middle = energy.sum(3 - axis) @ cells / energy.sum((1, 2))
        sources = cells + (middle - cells.mean())[:, None]
        shift = np.maximum(1 - np.abs(sources[..., None] - cells), 0)
        moved = np.moveaxis(maps, 1 + axis, 1)
        maps = np.moveaxis((shift @ moved.reshape(count, motion.CELLS, -1)).reshape(moved.shape), 1, 1 + axis)
    return maps
