"""Describe evenly spaced instants of a video in each channel: look, motion and sound."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vidspot.detect import hearing
from vidspot.detect.intervals import interval_means
from vidspot.detect.movement import centred, stride_frames
from vidspot.detect.sampling import frames_between
from vidspot.features import LOOK, PIXELS, Feature, Floats, look, motion, motion_feature
from vidspot.features.feature import pooled
from vidspot.index import Footage
from vidspot.media import Frames, Timeline

FINEST_STEP_SECONDS = 0.1


class Channel(NamedTuple):
    sense: str
    noise: float
    """The length of a vector that says nothing."""
    is_dense: bool
    """It needs ten frames a second, and so a full decode."""


CHANNELS = {
    "drift": Channel("motion", 0.015, True),
    "motion": Channel("motion", 0.05, True),
    "roaming": Channel("motion", 0.08, True),
    "layout": Channel("look", 0.05, False),
    "colour": Channel("look", 12, True),
    "sound": Channel("sound", hearing.NOISE, False),
}
"""Drift is how much goes each way, beyond what usually does; motion is where; roaming is the same, wherever it is."""

_MOTION_EDGES_STEPS = np.array([-8, -5, -2.5, 0, 2.5, 5, 8])
_EMPHASIS = np.array([0.75, 0.95, 1, 1, 0.95, 0.75], np.float32)
_SHORT_SHOT = 2 / 3
"""A shot that fills less of the reach than this is too little to say what is usual, and counts for less."""
_SOUND_EDGES_STEPS = np.array([-2, -0.5, 0.5, 2])
_USUAL_REACH_STEPS = 30
_MOTION_CELLS, _LAYOUT_CELLS = 4, 3
_CUT_LEVELS, _CUT_RATIO, _CUT_REACH = 9, 2.0, 3
_INSTANTS_AT_ONCE = 600


class Instants(NamedTuple):
    channels: dict[str, Floats]
    """Motion is (instants, intervals, rows, columns, directions); look is (instants, rows, columns, values)."""
    shots: Frames
    """A number that rises at each cut."""


def needed(
    timeline: Timeline, scan: Frames, seconds: Floats, step_seconds: float, names: Collection[str]
) -> dict[Feature, Frames]:
    """What the index must hold to describe the instants from the first of these times to the last."""
    wanted = {}
    if "layout" in names:
        first, last = np.searchsorted(timeline.times_seconds[scan], seconds[[0, -1]])
        wanted[LOOK] = scan[max(first - 1, 0) : last + 1]
    if any(CHANNELS[name].is_dense for name in names):
        margin_seconds, lag = (_USUAL_REACH_STEPS + _CUT_REACH) * step_seconds, stride_frames(timeline)
        stride = lag * max(round(FINEST_STEP_SECONDS / timeline.frame_seconds / lag - 0.01), 1)
        frames = frames_between(timeline, seconds[0] - margin_seconds, seconds[-1] + margin_seconds)
        wanted[motion_feature(lag)] = wanted[PIXELS] = np.unique(frames // stride * stride)
    return wanted


def needed_for_all(
    timeline: Timeline, scan: Frames, passages: Iterable[Floats], step_seconds: float, names: Collection[str]
) -> dict[Feature, Frames]:
    wanted = [needed(timeline, scan, seconds, step_seconds, names) for seconds in passages]
    return {feature: np.concatenate([each[feature] for each in wanted]) for feature in wanted[0]}


def described(
    footage: Footage, scan: Frames, seconds: Floats, step_seconds: float, names: Collection[str]
) -> Iterator[Instants]:
    """Consecutive instants, a block at a time."""
    last_shot = 0
    for first in range(0, len(seconds), _INSTANTS_AT_ONCE):
        # With the instant before it, so that a cut between two blocks is seen.
        block = np.append(seconds[max(first - 1, 0)], seconds[first : first + _INSTANTS_AT_ONCE])
        channels, shots = _describe(footage, scan, block, step_seconds, names)
        shots = last_shot + shots[1:] - shots[0]
        yield Instants({name: values[1:] for name, values in channels.items()}, shots)
        last_shot = shots[-1]


def _describe(footage: Footage, scan: Frames, seconds: Floats, step_seconds: float, names: Collection[str]) -> Instants:
    times, wanted = footage.timeline.times_seconds, needed(footage.timeline, scan, seconds, step_seconds, names)
    channels, shots = {}, np.zeros(len(seconds), np.int64)
    if "layout" in names:
        grids = look.grid(footage.read(LOOK, wanted[LOOK]), _LAYOUT_CELLS)
        place = np.interp(seconds, times[wanted[LOOK]], np.arange(len(grids)))
        share = (place % 1)[:, None].astype(np.float32)
        grids = (1 - share) * grids[np.floor(place).astype(int)] + share * grids[np.ceil(place).astype(int)]
        channels["layout"] = grids.reshape(len(seconds), _LAYOUT_CELLS, _LAYOUT_CELLS, -1)
    if "sound" in names:
        channels["sound"] = hearing.loudness(footage, seconds[:, None] + step_seconds * _SOUND_EDGES_STEPS)
    if PIXELS in wanted:
        frames = wanted[PIXELS]
        bounds = np.concatenate([times[frames[:1]], (times[frames[1:]] + times[frames[:-1]]) / 2, times[frames[-1:]]])
        bounds[-1] += FINEST_STEP_SECONDS / 2
        pixels = footage.read(PIXELS, frames).astype(np.float32)
        cuts = _cuts(pixels)
        shot_edges = np.concatenate([bounds[:1], bounds[cuts], bounds[-1:]])
        shots = np.searchsorted(bounds[cuts], seconds)

        def means(values: Floats, edges_steps: Floats) -> tuple[Floats, Floats]:
            """Within each instant's own shot; and the share of each interval that lies in it."""
            edges = np.clip(seconds[:, None] + step_seconds * edges_steps, *shot_edges[[shots, shots + 1]][..., None])
            shape, seen = (len(seconds), -1, *values.shape[1:]), np.diff(edges) / np.diff(edges_steps) / step_seconds
            return interval_means(bounds[:-1], bounds[1:], values, edges).reshape(shape), seen[
                ..., None, None, None
            ].astype(np.float32)

        nearest = np.clip(np.searchsorted(bounds, seconds) - 1, 0, len(frames) - 1)
        # Mostly without the brightness of the whole, which changes with the light.
        channels["colour"] = pixels[nearest] * (128 / (pixels[nearest].mean((1, 2, 3), keepdims=True) + 8)) ** 0.8
        flow = motion.without_camera(footage.read(motion_feature(stride_frames(footage.timeline)), frames))
        flow[cuts] = 0
        moves, seen = means(flow, _MOTION_EDGES_STEPS)
        usual, usual_seen = means(flow.mean((1, 2), keepdims=True), np.array([-_USUAL_REACH_STEPS, _USUAL_REACH_STEPS]))
        emphasis = (seen > 0) * _EMPHASIS[:, None, None, None]
        channels["drift"] = (
            moves.mean((2, 3), keepdims=True) - usual * np.minimum(usual_seen / _SHORT_SHOT, 1)
        ) * emphasis
        moves *= emphasis
        for name in {"motion", "roaming"} & set(names):
            maps = centred(moves) if name == "roaming" else moves
            cells = pooled(maps.reshape(-1, motion.CELLS, motion.CELLS, 4), _MOTION_CELLS)
            channels[name] = cells.reshape(len(seconds), -1, _MOTION_CELLS, _MOTION_CELLS, 4)
    return Instants({name: channels[name] for name in names}, shots)


def mirrored(channels: Mapping[str, Floats]) -> dict[str, Floats]:
    """The mirror image's description, near enough."""
    turned: dict[str, Callable[[Floats], Floats]] = {
        "motion": motion.mirrored,
        "look": lambda vectors: vectors[:, :, ::-1],
        "sound": lambda vectors: vectors,
    }
    return {name: turned[CHANNELS[name].sense](vectors) for name, vectors in channels.items()}


def _cuts(pixels: Floats) -> Frames:
    """Where the picture jumps and stays changed. A photographer's flash is no cut."""
    padded = np.pad(pixels.reshape(len(pixels), -1), ((_CUT_REACH, _CUT_REACH), (0, 0)), mode="edge")

    def change(before: int, after: int) -> Floats:
        earlier, later = (padded[_CUT_REACH + offset :][: len(pixels)] for offset in (-before, after))
        return np.asarray(np.abs(later - earlier).mean(1))

    steps = change(1, 0)
    lasting = np.min([change(before + 1, after) for before in range(_CUT_REACH) for after in range(_CUT_REACH)], axis=0)
    around = np.sort(sliding_window_view(np.pad(steps, _CUT_REACH, mode="edge"), 2 * _CUT_REACH + 1), axis=1)
    return np.flatnonzero((lasting > _CUT_LEVELS) & (steps > _CUT_RATIO * around[:, _CUT_REACH] + _CUT_LEVELS / 2))
