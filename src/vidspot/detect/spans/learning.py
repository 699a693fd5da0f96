"""Learn `SpanFinder`s from marked ranges."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from vidspot.detect.examples import Mark, Need, examples_of
from vidspot.detect.hearing import ONLY_BY_SOUND
from vidspot.detect.sampling import some
from vidspot.detect.spans.finder import Action, SpanFinder
from vidspot.detect.spans.fitting import fit
from vidspot.detect.spans.instants import FINEST_STEP_SECONDS
from vidspot.detect.spans.lessons import are_left_out_by_video, lesson_needs, lesson_of
from vidspot.detect.spans.roles import Lesson
from vidspot.detect.spans.setting import SAME_PLACE, Setting, setting_needs

_STEPS_SECONDS = FINEST_STEP_SECONDS * np.array([1, 3, 10])
_LEAST_STEPS = 15
"""In the shortest mark, unless the finest step is too long for that."""
_MOST_EXAMPLES, _MOST_RIVALS = 40, 20


def span_needs(marks: Sequence[Mark], label: str) -> Iterator[Need]:
    """But for other labels' marks, which those labels ask for themselves."""
    examples = examples_of(label, marks)
    yield from setting_needs(examples)
    yield from lesson_needs(some(examples, _MOST_EXAMPLES), _counters_of(label, marks), step_of(examples))


def learn_spans(marks: Sequence[Mark], labels: Sequence[str], settings: Mapping[str, Setting]) -> list[SpanFinder]:
    """For `labels`; other labels' marks serve as contrast."""
    actions: dict[float, list[Action]] = {}
    for label in labels:
        examples = examples_of(label, marks)
        step_seconds = step_of(examples)
        lesson = lesson_of(some(examples, _MOST_EXAMPLES), rivals_of(label, marks, settings), step_seconds)
        action = action_of(
            label, lesson, step_seconds, settings[label], within_shots=not are_left_out_by_video(examples)
        )
        actions.setdefault(step_seconds, []).append(action)
    return [SpanFinder(step_seconds, group) for step_seconds, group in actions.items()]


def step_of(examples: Sequence[Mark]) -> float:
    fits = min(mark.length_seconds for mark in examples) >= _STEPS_SECONDS * _LEAST_STEPS
    return float(_STEPS_SECONDS[fits].max(initial=_STEPS_SECONDS[0]))


def action_of(
    label: str,
    lesson: Lesson,
    step_seconds: float,
    setting: Setting,
    *,
    are_clips: bool = False,
    within_shots: bool = False,
) -> Action:
    fitted = partial(fit, step_seconds=step_seconds, are_clips=are_clips, within_shots=within_shots)
    model, mute_model = fitted(lesson), None
    if 0 < model.mix.get("sound", 0) < ONLY_BY_SOUND:
        seen = {name: values for name, values in lesson.channels.items() if name != "sound"}
        mute_model = fitted(replace(lesson, channels=seen))
    return Action(label, model, mute_model, setting)


def rivals_of(label: str, marks: Sequence[Mark], settings: Mapping[str, Setting]) -> list[Mark]:
    """Counter-examples, and other labels' marks from the same place. The setting tells the rest apart."""
    own = settings[label].scenes.astype(np.float32)
    alike = {other for other, setting in settings.items() if np.median((setting.scenes @ own.T).max(1)) >= SAME_PLACE}
    others = [mark for mark in marks if not mark.is_counter and mark.label in alike - {label}]
    return [*_counters_of(label, marks), *some(others, _MOST_RIVALS)]


def _counters_of(label: str, marks: Sequence[Mark]) -> list[Mark]:
    return some([mark for mark in marks if mark.is_counter and mark.label == label], _MOST_EXAMPLES)
