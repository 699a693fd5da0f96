"""Describe an instant by what moves, and what changes colour, shortly before and after it."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from vidspot.detect.sampling import frames_between
from vidspot.features import PIXELS, Feature, Floats, motion, motion_feature, unit
from vidspot.index import Footage
from vidspot.media import Frames, Timeline

USUAL_STEP_SECONDS = 1 / 30
_EDGES_STEPS = np.array([0, 1, 2, 4, 6, 9, 13, 18, 24])
"""Intervals widen with distance from the instant, so that a faster or slower performance still matches."""
LONGEST_REACH_STEPS = int(_EDGES_STEPS[-1])
_MOTION_NOISE, _COLOUR_NOISE_LEVELS = 0.05, 8


def stride_frames(timeline: Timeline, step_seconds: float = USUAL_STEP_SECONDS) -> int:
    """Follow every frame up to twice the step's rate. In faster footage too little happens from one to the next."""
    return max(int(step_seconds / timeline.frame_seconds / 2 + 0.1), 1)


def followed(footage: Footage, frames: Frames, step_seconds: float = USUAL_STEP_SECONDS) -> dict[Feature, Frames]:
    """What the index must hold to describe instants among these frames."""
    stride = stride_frames(footage.timeline, step_seconds)
    frames = np.unique(frames // stride * stride)
    return {motion_feature(stride): frames, PIXELS: frames}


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
    ) -> tuple[dict[str, Floats], Floats]:
        """The named channels at each of these times, which lie close together; and the share of each window seen."""
        timeline = footage.timeline
        needed = self.frames_needed(timeline, seconds.min(), seconds.max())
        (motion_of_frames, frames), _ = followed(footage, needed, self.step_seconds).items()
        times, usual_seconds = timeline.times_seconds[frames], timeline.frame_seconds * motion_of_frames.lag_frames
        half = _EDGES_STEPS[self.reach_steps >= _EDGES_STEPS]
        edges_steps = np.concatenate([-half[:0:-1], half])
        emphasis = (np.abs(edges_steps[1:] + edges_steps[:-1]) / 2) ** -self.focus
        edges = np.clip(seconds[:, None] + edges_steps * self.step_seconds, times[0], times[-1])
        seen = np.diff(edges) / (np.diff(edges_steps) * self.step_seconds)

        channels = {}
        if "motion" in names:
            flow = footage.read(motion_of_frames, frames)
            flow = (motion.mirrored(flow) if is_mirrored else flow)[1:] / np.float32(motion.LEVELS_PER_UNIT)
            # After a pause in a variable-rate file, the movement belongs to the moment before the next frame.
            starts = np.maximum(times[:-1], times[1:] - 2 * usual_seconds)
            means = _means(starts, times[1:], flow, edges) * seen[..., None].astype(np.float32)
            # Fast intervals would otherwise drown the slow ones.
            strengths = np.sqrt(np.einsum("fic,fic->fi", means, means)) + _MOTION_NOISE
            means *= (emphasis / np.sqrt(strengths))[..., None].astype(np.float32)
            channels["motion"] = unit(means.reshape(len(seconds), -1), _MOTION_NOISE)
        if "colour" in names:
            pixels = footage.read(PIXELS, frames).astype(np.float32)
            bounds = np.concatenate([times[:1], (times[1:] + times[:-1]) / 2, times[-1:]])
            means = _means(bounds[:-1], bounds[1:], pixels[:, :, ::-1] if is_mirrored else pixels, edges)
            usual = _means(bounds[:-1], bounds[1:], pixels[:, :, ::-1] if is_mirrored else pixels, edges[:, [0, -1]])
            means = (means - usual) * (emphasis * seen)[..., None].astype(np.float32)
            channels["colour"] = unit(means.reshape(len(seconds), -1), _COLOUR_NOISE_LEVELS)
        return channels, seen @ emphasis**2 / (emphasis**2).sum()


def _means(starts_seconds: Floats, ends_seconds: Floats, values: Floats, edges_seconds: Floats) -> Floats:
    """The mean between each pair of neighbouring edges of a signal that is `values` from each start to its end."""
    flat = values.reshape(len(values), int(np.prod(values.shape[1:])))
    before, after = edges_seconds[:, :-1].reshape(-1, 1), edges_seconds[:, 1:].reshape(-1, 1)
    if not len(flat):
        return np.zeros((len(edges_seconds), edges_seconds.shape[1] - 1, flat.shape[1]), np.float32)
    lengths = ends_seconds - starts_seconds
    totals = np.cumsum(flat * lengths[:, None], axis=0) - flat * lengths[:, None]
    piece = np.maximum(np.searchsorted(starts_seconds, edges_seconds, side="right") - 1, 0)
    into = np.clip(edges_seconds - starts_seconds[piece], 0, lengths[piece])
    running = totals.astype(np.float32)[piece] + flat[piece] * into[..., None].astype(np.float32)
    spans = np.maximum(after - before, 1e-3).reshape(len(edges_seconds), -1, 1)
    return np.asarray(np.diff(running, axis=1) / spans.astype(np.float32))
