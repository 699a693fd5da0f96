"""Describe marks and their surroundings, as passages laid end to end."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vidspot.detect.examples import Mark, Need, by_footage, prepare_together
from vidspot.detect.picking import nearest
from vidspot.detect.sampling import scan_frames
from vidspot.detect.spans import instants
from vidspot.detect.spans.finder import lattice_seconds
from vidspot.detect.spans.roles import Lesson
from vidspot.features import Floats
from vidspot.index import Footage
from vidspot.media import Frames

_ALL_SURROUNDINGS_STEPS, _LEAST_REACH_STEPS, _MOST_REACH_STEPS = 3000, 30, 300
_END_STEPS = 150
"""Of a very long mark, only so much of each end is learned from."""
_SHOTS_APART = 100
_NO_SPANS = np.empty((0, 2))


def are_left_out_by_video(examples: Sequence[Mark]) -> bool:
    """Marks in one video are more alike than a new instance will be, so if they can be, they go together."""
    return len({mark.footage for mark in examples}) > 2


class _Plan(NamedTuple):
    """What is taken from one video."""

    footage: Footage
    passages: list[Floats]
    groups: Frames
    examples: Floats
    rivals: Floats


def lesson_needs(examples: Sequence[Mark], rivals: Sequence[Mark], step_seconds: float) -> Iterator[Need]:
    names = _channels_of(examples)
    for plan in _plans(examples, rivals, step_seconds):
        timeline = plan.footage.timeline
        yield plan.footage, instants.needed_for_all(timeline, scan_frames(timeline), plan.passages, step_seconds, names)


def lesson_of(examples: Sequence[Mark], rivals: Sequence[Mark], step_seconds: float) -> Lesson:
    """With as much of the examples' surroundings as there is room for."""
    prepare_together(lesson_needs(examples, rivals, step_seconds))
    names, parts = _channels_of(examples), []
    for plan in _plans(examples, rivals, step_seconds):
        scan = scan_frames(plan.footage.timeline)
        whole = joined([passage_of(plan.footage, scan, passage, step_seconds, names) for passage in plan.passages])
        parts.append(replace(whole, groups=plan.groups, examples=plan.examples, rivals=plan.rivals))
    return joined(parts)


def _channels_of(examples: Sequence[Mark]) -> list[str]:
    can_hear = all(len(mark.footage.sound) for mark in examples)
    return [name for name in instants.CHANNELS if can_hear or name != "sound"]


def _plans(examples: Sequence[Mark], rivals: Sequence[Mark], step_seconds: float) -> Iterator[_Plan]:
    reach = int(np.clip(_ALL_SURROUNDINGS_STEPS / 2 / len(examples), _LEAST_REACH_STEPS, _MOST_REACH_STEPS))
    by_video = are_left_out_by_video(examples)
    for footage, group in by_footage([*examples, *rivals]):
        seconds = lattice_seconds(footage.timeline, step_seconds)
        is_example = np.array([mark in examples for mark in group])
        spans = np.array([(mark.time_seconds, mark.end_seconds) for mark in group]) / step_seconds
        spans[:, 0] = np.minimum(spans[:, 0], len(seconds) - 1)
        is_taken = np.zeros(len(seconds), bool)
        for (start, end), margin in zip(np.rint(spans).astype(int), reach * is_example, strict=True):
            is_taken[max(start - margin, 0) : min(max(end, start + 1), start + _END_STEPS)] = True
            is_taken[max(end - _END_STEPS, start) : end + margin] = True
        taken = np.flatnonzero(is_taken)
        passages = [seconds[part] for part in np.split(taken, np.flatnonzero(np.diff(taken) > 1) + 1)]
        places = np.interp(spans, np.arange(len(seconds) + 1), np.append(0, np.cumsum(is_taken)))
        places[:, 1] = np.maximum(places[:, 1], places[:, 0] + 1)
        middles = np.sort(spans[is_example].mean(1)) if is_example.any() and not by_video else np.zeros(1)
        yield _Plan(footage, passages, nearest(middles, taken), places[is_example], places[~is_example])


def passage_of(footage: Footage, scan: Frames, seconds: Floats, step_seconds: float, names: Collection[str]) -> Lesson:
    """Consecutive instants, with nothing marked."""
    blocks = list(instants.described(footage, scan, seconds, step_seconds, names))
    channels = {name: np.concatenate([block.channels[name] for block in blocks]) for name in names}
    shots = np.concatenate([block.shots for block in blocks])
    return Lesson(channels, shots, np.zeros_like(shots), _NO_SPANS, _NO_SPANS)


def joined(parts: Sequence[Lesson]) -> Lesson:
    rows = np.cumsum([0, *(len(part.shots) for part in parts[:-1])])
    shots = np.cumsum([0, *(part.shots[-1] + _SHOTS_APART for part in parts[:-1])])
    groups = np.cumsum([0, *(part.groups.max() + 1 for part in parts[:-1])])
    return Lesson(
        {name: np.concatenate([part.channels[name] for part in parts]) for name in parts[0].channels},
        np.concatenate([part.shots + first for part, first in zip(parts, shots, strict=True)]),
        np.concatenate([part.groups + first for part, first in zip(parts, groups, strict=True)]),
        np.concatenate([part.examples + first for part, first in zip(parts, rows, strict=True)]),
        np.concatenate([part.rivals + first for part, first in zip(parts, rows, strict=True)]),
    )
