"""Repetitions: lifts, strokes, turns of a rope. There is no background between them to learn against.

But one's end is the next one's start, so the ends are key frames in a rhythm, which a brief search finds.
"""

import itertools
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from vidspot.detect.brief import BriefFinder
from vidspot.detect.brief_learning import learn_brief
from vidspot.detect.examples import Mark, Need, by_footage
from vidspot.detect.finder import Request, Trace, evidence_of, score_of
from vidspot.detect.movement import USUAL_STEP_SECONDS, Window, followed
from vidspot.detect.sampling import some
from vidspot.features import Floats, unit
from vidspot.index import Footage

_LONGEST_SECONDS, _MARKS_MEASURED, _MOST_MARKS = 8, 6, 40
_REPEATS, _TOUCHING = 0.3, 0.15
"""A cosine, of which marks that touch need only a third; and a gap between two marks, as a share of their length."""
_INSTANTS, _PACES = 10, (0.75, 0.87, 1, 1.15, 1.3)
_LEAST_SCORE, _SHORTEST, _LONGEST = 0.3, 0.55, 1.7
_WINDOW = Window(USUAL_STEP_SECONDS, 4)


@dataclass(frozen=True)
class CycleFinder:
    kind: ClassVar[str] = "cycles"

    ends: BriefFinder
    usual_seconds: float

    @property
    def labels(self) -> list[str]:
        return self.ends.labels

    def index_ahead(self, footage: Footage, request: Request, frames: range) -> None:
        self.ends.index_ahead(footage, request, frames)

    def search(self, footage: Footage, request: Request) -> list[Trace]:
        [trace] = self.ends.search(footage, Request(_LEAST_SCORE, None, request.mirror))
        frames, evidence = (
            trace.frames[trace.scores >= _LEAST_SCORE],
            evidence_of(trace.scores[trace.scores >= _LEAST_SCORE]),
        )
        lengths = np.diff(footage.timeline.times_seconds[frames]) / self.usual_seconds
        firsts = np.flatnonzero((lengths > _SHORTEST) & (lengths < _LONGEST))
        scores = score_of(np.sqrt(evidence[firsts] * evidence[firsts + 1]))
        return [replace(trace, frames=frames[firsts], scores=scores, end_frames=frames[firsts + 1])]


def cycle_needs(examples: Sequence[Mark]) -> Iterator[Need]:
    for mark in _measured(examples):
        seconds = _instants_seconds(mark)
        frames = _WINDOW.frames_needed(mark.footage.timeline, seconds.min(), seconds.max())
        yield mark.footage, followed(mark.footage, frames)


def learn_cycles(examples: Sequence[Mark]) -> CycleFinder | None:
    """None unless one label's examples are repetitions."""
    if not (measured := _measured(examples)):
        return None
    ends, touches, usual_seconds = [], 0, _usual_seconds(examples)
    for footage, group in by_footage(some(examples, _MOST_MARKS)):
        ends += [Mark(footage, mark.frame, mark.label) for mark in group]
        for mark, following in itertools.zip_longest(group, group[1:]):
            if following and following.time_seconds - mark.end_seconds < _TOUCHING * usual_seconds:
                touches += 1
            elif mark.end_frame and mark.end_frame < len(footage.timeline):
                ends.append(Mark(footage, mark.end_frame, mark.label))
    repetition = statistics.median(map(_repetition, measured))
    if repetition < (_REPEATS / 3 if 3 * touches >= min(len(examples), _MOST_MARKS) else _REPEATS):
        return None
    return CycleFinder(learn_brief(ends, is_audible=False)[0], usual_seconds)


def _usual_seconds(examples: Sequence[Mark]) -> float:
    return statistics.median(mark.length_seconds for mark in examples)


def _measured(examples: Sequence[Mark]) -> list[Mark]:
    return some(examples, _MARKS_MEASURED) if _usual_seconds(examples) <= _LONGEST_SECONDS else []


def _instants_seconds(mark: Mark) -> Floats:
    """Through the mark; then, at each pace, through what follows it and what precedes it."""
    shares = (np.arange(_INSTANTS) + 0.5) / _INSTANTS
    neighbours = [each for pace in _PACES for each in (1 + pace * shares, pace * (shares - 1))]
    return mark.time_seconds + mark.length_seconds * np.concatenate([shares, *neighbours])


def _repetition(mark: Mark) -> float:
    """How well the movement just before it, or just after it, follows its own course."""
    channels, seen, _ = _WINDOW.describe(mark.footage, _instants_seconds(mark), ["motion"])
    courses = channels["motion"].reshape(-1, _INSTANTS, channels["motion"].shape[1])
    own, *others = unit((courses - courses.mean(1, keepdims=True)).reshape(len(courses), -1), 0.1)
    return float((others @ own * (seen.reshape(-1, _INSTANTS)[1:].mean(1) > 0.7)).max())
