"""Two marks on one instance. Left in, they pass for a quick rhythm, and for proof that all instances are alike."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from vidspot.detect.examples import Mark, by_footage, examples_of, labels_of, warn_of
from vidspot.detect.movement import Window, followed
from vidspot.detect.overlap import overlaps
from vidspot.detect.pace import paces_of
from vidspot.features import PIXELS

_SURE_FRAMES = 3
"""No rhythm can be followed in so few."""
_SHORT_SECONDS, _WIDEST_SECONDS = 1 / 3, 1.25
_SAME_SPAN, _BEAT_RATIO = 0.5, 2.5
_STEPS, _CONTEXT_GAPS = 8, 1.5
_RETURN = 0.9
"""In a rhythm, pictures a whole gap apart differ by less than this share of what nearer ones do."""


def without_twins(marks: Sequence[Mark]) -> list[Mark]:
    """Of each such pair the earlier is kept, since people mark late."""
    twins: set[Mark] = set()
    for label in labels_of(marks):
        examples = examples_of(label, marks)
        twins |= {b for _, group in by_footage(examples) for a, b in itertools.pairwise(group) if _coincide(a, b)}
        if len(apart := [mark for mark in examples if mark not in twins and not mark.end_frame]) > 1:
            twins |= {twin for _, group in by_footage(apart) for twin in _wider_twins(group, len(apart))}
    if repeats := [mark for mark in marks if mark in twins]:
        others = f" (as do {len(repeats) - 1} more)" if len(repeats) > 1 else ""
        warn_of(repeats[0], f"seems to repeat the one before it{others}; both stay in the table, and count as two")
    return [mark for mark in marks if mark not in twins]


def _coincide(first: Mark, second: Mark) -> bool:
    if first.end_frame:
        return bool(overlaps(*np.array([(each.frame, each.end_frame) for each in (first, second)])) > _SAME_SPAN)
    return second.frame - first.frame <= _SURE_FRAMES and second.time_seconds - first.time_seconds <= _WIDEST_SECONDS


def _wider_twins(group: Sequence[Mark], example_count: int) -> Iterator[Mark]:
    """Among one label's key frames in one video, in time order."""
    gaps_seconds = np.diff([mark.time_seconds for mark in group])
    for number, gap_seconds in enumerate(gaps_seconds.tolist()):
        ratios = gaps_seconds[max(number - 1, 0) : number + 2] / max(gap_seconds, 1e-6)
        is_beat = np.count_nonzero((ratios > 1 / _BEAT_RATIO) & (ratios < _BEAT_RATIO)) > 1
        if gap_seconds > _WIDEST_SECONDS or is_beat or _comes_round(group[number], gap_seconds):
            continue
        # A faint rhythm can hide in a camera's shake, so all but the shortest gaps need a second sign.
        if gap_seconds <= _SHORT_SECONDS or example_count > 2 or _is_passing(group[number]):
            yield group[number + 1]


def _is_passing(mark: Mark) -> bool:
    pace = paces_of([mark])[mark.label]
    return pace.is_gradual and pace.is_steady


def _comes_round(mark: Mark, gap_seconds: float) -> bool:
    """Whether the movement or the picture around the mark repeats after this gap."""
    footage, timeline = mark.footage, mark.footage.timeline
    seconds = mark.time_seconds + gap_seconds * np.arange(-_CONTEXT_GAPS, 1 + _CONTEXT_GAPS + 1e-6, 1 / _STEPS)
    seconds = seconds[(seconds > timeline.times_seconds[0] - 1e-6) & (seconds < timeline.times_seconds[-1] + 1e-6)]
    window = Window(max(gap_seconds / _STEPS, timeline.frame_seconds) / 2, 2)
    footage.prepare(followed(footage, window.frames_needed(timeline, seconds[0], seconds[-1]), window.step_seconds))
    pixels = footage.read(PIXELS, timeline.frames_near(seconds)).reshape(len(seconds), -1).astype(np.float32)
    for vectors in window.describe(footage, seconds, ["motion"]).channels["motion"], pixels:
        changes = [((vectors[lag:] - vectors[:-lag]) ** 2).sum(1).mean() for lag in range(1, _STEPS + 1)]
        if changes[-1] < _RETURN * max(changes):
            return True
    return False
