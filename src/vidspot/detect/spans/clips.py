"""Spans from trimmed clips, which show the action but nothing of what surrounds it.

A searched video from the clips' own camera supplies the surroundings, so the action is learned again for each.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from vidspot.detect import scenes
from vidspot.detect.examples import Mark, examples_of
from vidspot.detect.finder import Request, Trace
from vidspot.detect.sampling import evenly, scan_frames, some
from vidspot.detect.spans.finder import Action, SpanFinder, lattice_seconds
from vidspot.detect.spans.learning import action_of, rivals_of, step_of
from vidspot.detect.spans.lessons import joined, lesson_of, passage_of
from vidspot.detect.spans.roles import Lesson
from vidspot.detect.spans.setting import SAME_PLACE, Setting
from vidspot.index import Footage

_MOST_CLIPS = 12
_PASSAGES, _PASSAGE_STEPS = 10, 150
_LEAST_LENGTHS = 2.5
"""A video that is shorter than so many clips may be the action from end to end."""
_PROBES = 15


@dataclass(frozen=True)
class Clips:
    step_seconds: float
    lesson: Lesson
    action: Action
    """As learned from the clips alone."""

    def action_in(self, footage: Footage) -> Action:
        scan, seconds = scan_frames(footage.timeline), lattice_seconds(footage.timeline, self.step_seconds)
        if len(seconds) < _LEAST_LENGTHS * self.action.model.form.longest or not scenes.shows_one_of(
            footage, scan[evenly(len(scan), _PROBES)], self.action.setting.scenes, SAME_PLACE
        ):
            return self.action
        parts = np.array_split(seconds, -(-len(seconds) // _PASSAGE_STEPS))
        names = [name for name in self.lesson.channels if name != "sound" or len(footage.sound)]
        passages = [passage_of(footage, scan, part, self.step_seconds, names) for part in some(parts, _PASSAGES)]
        own = replace(self.lesson, channels={name: self.lesson.channels[name] for name in names})
        return action_of(
            self.action.label, joined([own, *passages]), self.step_seconds, self.action.setting, are_clips=True
        )


@dataclass(frozen=True)
class ClipFinder:
    kind: ClassVar[str] = "clips"

    clips: list[Clips]

    @property
    def labels(self) -> list[str]:
        return [each.action.label for each in self.clips]

    def index_ahead(self, footage: Footage, request: Request, frames: range) -> None:
        for each in self.clips:
            SpanFinder(each.step_seconds, [each.action]).index_ahead(footage, request, frames)

    def search(self, footage: Footage, request: Request) -> list[Trace]:
        actions: dict[float, list[Action]] = {}
        for each in self.clips:
            actions.setdefault(each.step_seconds, []).append(each.action_in(footage))
        return [trace for item in actions.items() for trace in SpanFinder(*item).search(footage, request)]


def learn_clips(marks: Sequence[Mark], labels: Sequence[str], settings: Mapping[str, Setting]) -> ClipFinder:
    """For `labels`; other labels' marks serve as contrast."""
    clips = []
    for label in labels:
        step_seconds, setting = step_of(examples_of(label, marks)), settings[label]
        lesson = lesson_of(
            some(examples_of(label, marks), _MOST_CLIPS), rivals_of(label, marks, settings), step_seconds
        )
        halved = {name: values.astype(np.float16).astype(np.float32) for name, values in lesson.channels.items()}
        lesson = replace(lesson, channels=halved)
        clips.append(Clips(step_seconds, lesson, action_of(label, lesson, step_seconds, setting, are_clips=True)))
    return ClipFinder(clips)
