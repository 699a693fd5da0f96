"""One level of the hierarchy at a time, for any stretch and any number of tiles."""

import itertools
from typing import NamedTuple

import numpy as np

from vidspot.detect.picking import nearest
from vidspot.media import Frames, Timeline
from vidspot.storyboard.balanced import split_balanced_level
from vidspot.storyboard.keyframes import STEP_SECONDS, Keyframes


class Tile(NamedTuple):
    frame: int
    start_frame: int
    end_frame: int
    can_zoom: bool


def tiles(timeline: Timeline, keyframes: Keyframes | None, start: int, end: int, count: int) -> list[Tile]:
    """Split-balanced, which gives every tile a visible stretch of the timeline. Without keyframes, in equal parts."""
    first, stop = np.searchsorted(keyframes.frames, [start, end]).tolist() if keyframes else (0, 0)
    if keyframes is None or stop - first < 2:
        return _even_tiles(timeline, start, end, count)
    part = Keyframes(
        keyframes.frames[first:stop],
        keyframes.edges_seconds[first : stop + 1],
        keyframes.colours[first:stop],
        keyframes.boundaries[first:stop],
    )
    groups = [np.arange(*run) for run in itertools.pairwise(split_balanced_level(part, count))]
    edges = [start, *(int(part.frames[group[0] - 1] + part.frames[group[0]] + 1) // 2 for group in groups[1:]), end]
    return [
        Tile(part.representative(group), low, high, len(group) > 1)
        for group, low, high in zip(groups, edges, edges[1:], strict=False)
    ]


def lattice_frames(timeline: Timeline, start: int, end: int) -> Frames:
    """What stands in for the keyframes of about this stretch until they are known. No tile lacks one."""
    step_seconds = STEP_SECONDS / 2
    first, last = np.rint(timeline.edges_seconds[[start, end]] / step_seconds)
    return np.unique(timeline.frames_near(step_seconds * np.arange(first, last + 1)))


def _even_tiles(timeline: Timeline, start: int, end: int, count: int) -> list[Tile]:
    seconds = timeline.edges_seconds
    count = int(np.clip(round((seconds[end] - seconds[start]) / STEP_SECONDS), 1, min(count, end - start)))
    edges = np.linspace(start, end, count + 1).round().astype(int)
    frames = middles = (edges[1:] + edges[:-1] - 1) // 2
    # An I-frame decodes at once, and the lattice is the same at every level.
    for quick in filter(len, (lattice_frames(timeline, start, end), timeline.i_frames)):
        near = quick[nearest(quick, middles)]
        frames = np.where((near >= edges[:-1]) & (near < edges[1:]), near, frames)
    is_long = (np.diff(seconds[edges]) >= 1.5 * STEP_SECONDS) & (np.diff(edges) > 1)
    return [Tile(*each) for each in zip(*(a.tolist() for a in (frames, edges[:-1], edges[1:], is_long)), strict=True)]
