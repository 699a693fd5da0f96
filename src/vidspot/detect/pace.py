"""How long a moment lasts, judging by how fast the picture leaves the marks. It decides how densely to look."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vidspot.detect.examples import Mark, by_footage, examples_of, labels_of
from vidspot.detect.movement import followed
from vidspot.detect.picking import nearest
from vidspot.detect.sampling import SCAN_SECONDS, fine_frames, frames_between, scan_frames, some
from vidspot.features import LOOK, PIXELS, Floats, look
from vidspot.media import Frames

_MARKS_MEASURED = 6
_OFFSETS_SECONDS = np.array([SCAN_SECONDS / 2, 1, 2, 3, 4, 6, *2.0 ** np.arange(3, 12)])
_IS_LOCAL = (_OFFSETS_SECONDS >= 2) & (_OFFSETS_SECONDS <= 8)
_INSTANT_SECONDS = 0.125
_STILL_NEAR = 0.55
"""A scan can miss a moment by half its step. That frame must be nearer than this share of an unrelated one."""
_SUDDEN = 0.45
"""Smooth movement makes well under this share of half a second's change in an instant."""
_STEADY = 0.5
_NOISE_LEVELS = 2
"""A cell of the tiny picture changes by less than this through noise and coding alone."""


@dataclass(frozen=True)
class Pace:
    is_gradual: bool
    """The picture comes and goes smoothly, over seconds: a cow passing."""
    is_lasting: bool
    """Half a second on, the picture is still far more like the mark than the rest of the video is."""
    is_sudden: bool
    """Much changes within an instant of the mark: a club's impact, a flash."""
    is_steady: bool
    """What moves around the mark keeps its direction."""
    half_life_seconds: float
    """How long the picture takes to become half as unlike the mark as it gets."""


def paces_of(marks: Sequence[Mark]) -> dict[str, Pace]:
    """For each label. All are measured in one pass over each video, since their marks may share their GOPs."""
    examples = {label: examples_of(label, marks) for label in labels_of(marks)}
    measured: dict[str, list[tuple[float, ...]]] = {label: [] for label in examples}
    for footage, group in by_footage(mark for own in examples.values() for mark in some(own, _MARKS_MEASURED)):
        scan = scan_frames(footage.timeline)
        places = [(mark, _look_frames(mark, scan), _pixel_frames(mark)) for mark in group]
        marked = [mark.frame for mark in group]
        wanted = followed(footage, np.concatenate([_frames_around(mark) for mark in group]))
        wanted[PIXELS] = np.concatenate([wanted[PIXELS], *(frames for _, _, frames in places)])
        footage.prepare(wanted | {LOOK: np.concatenate([marked, *(frames[frames >= 0] for _, frames, _ in places)])})
        for mark, frames, pixel_frames in places:
            measured[mark.label].append((*_drift(mark, frames), _suddenness(mark, pixel_frames), _steadiness(mark)))
    return {label: _pace(examples[label], measured[label]) for label in examples}


def _pace(marks: Sequence[Mark], measured: Sequence[tuple[float, ...]]) -> Pace:
    local_ratio, whole_ratio, half_life_local, half_life_whole, suddenness, steadiness = np.median(
        measured, axis=0
    ).tolist()
    # In a time-lapse a scan sees every frame, and there is no movement to follow.
    is_time_lapse = np.median([mark.footage.timeline.frame_seconds for mark in marks]) >= 0.4 * SCAN_SECONDS
    is_sudden = suddenness > _SUDDEN and not is_time_lapse
    is_gradual = bool(is_time_lapse or (local_ratio < _STILL_NEAR and not is_sudden))
    half_life_seconds = half_life_local if local_ratio < _STILL_NEAR else half_life_whole
    return Pace(
        is_gradual, whole_ratio < _STILL_NEAR, is_sudden, bool(is_time_lapse or steadiness > _STEADY), half_life_seconds
    )


def _look_frames(mark: Mark, scan: Frames) -> Frames:
    """(offsets, before and after); -1 outside the video. All are frames that a search would look at anyway."""
    timeline = mark.footage.timeline
    seconds = mark.time_seconds + np.outer(_OFFSETS_SECONDS, [-1, 1])
    frames = scan[nearest(timeline.times_seconds[scan], seconds)]
    frames[:2] = fine_frames(timeline, seconds[:2])
    return np.where((seconds >= 0) & (seconds <= timeline.duration_seconds), frames, -1)


def _pixel_frames(mark: Mark) -> Frames:
    """The mark, an instant either side, and half a scan step either side."""
    timeline = mark.footage.timeline
    steps = np.maximum(np.rint(np.array([_INSTANT_SECONDS, SCAN_SECONDS / 2]) / timeline.frame_seconds), 1)
    return np.clip(mark.frame + np.append(0, np.outer(steps, [-1, 1])).astype(np.int64), 0, len(timeline) - 1)


def _frames_around(mark: Mark) -> Frames:
    return frames_between(
        mark.footage.timeline, mark.time_seconds - SCAN_SECONDS / 2, mark.time_seconds + SCAN_SECONDS / 2
    )


def _steadiness(mark: Mark) -> float:
    """Net movement over all movement: 1 for a passing thing, 0 for one that goes to and fro."""
    (motion, frames), _ = followed(mark.footage, _frames_around(mark)).items()
    flow = (mark.footage.read(motion, frames).astype(np.float32) ** 2).sum(0)
    return float(np.abs(flow[..., :2] - flow[..., 2:]).sum() / (flow.sum() + 1))


def _drift(mark: Mark, frames: Frames) -> tuple[float, float, float, float]:
    """The distance half a step away, against that seconds away and that anywhere; and the half-life by each."""
    inside = frames >= 0
    if not inside[_IS_LOCAL].any():
        return 1, 1, SCAN_SECONDS / 2, SCAN_SECONDS / 2
    grids = look.grid(mark.footage.read(LOOK, np.append(frames[inside], mark.frame)), 5)
    distances = np.full(frames.shape, np.nan)
    distances[inside] = ((grids[:-1] - grids[-1]) ** 2).sum(1) + 1e-6
    # A low percentile, so that a moment which returns within seconds does not pass for a slow one.
    local = float(np.nanpercentile(distances[_IS_LOCAL], 30))
    whole = float(np.nanpercentile(distances[_OFFSETS_SECONDS >= 2], 80))
    offsets, profile = _OFFSETS_SECONDS[inside.any(1)], np.nanmean(distances[inside.any(1)], axis=1)
    rising = np.maximum.accumulate(profile)
    levelled = rising[np.argmax(np.interp(2 * offsets, offsets, rising) < 1.15 * rising)]
    half_lives = _crossing(offsets, rising, levelled / 2), _crossing(offsets, rising, whole / 2)
    return profile[0] / local, profile[0] / whole, *half_lives


def _crossing(offsets_seconds: Floats, rising: Floats, level: float) -> float:
    return float(np.interp(level, np.append(0, rising), np.append(0, offsets_seconds)))


def _suddenness(mark: Mark, frames: Frames) -> float:
    pixels = mark.footage.read(PIXELS, frames).astype(np.float32)
    change = (np.maximum(np.abs(pixels[1:] - pixels[0]) - _NOISE_LEVELS / 2, 0) ** 2).sum((1, 2, 3))
    return float(change[:2].sum() / (change[2:].sum() + 10 * _NOISE_LEVELS**2))
