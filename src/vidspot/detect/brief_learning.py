"""Learn a `BriefFinder` from marks."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from vidspot.detect import scenes
from vidspot.detect.brief import BriefFinder
from vidspot.detect.examples import Mark, by_footage, examples_of, labels_of, usual_interval_seconds
from vidspot.detect.movement import LONGEST_REACH_STEPS, USUAL_STEP_SECONDS, Described, Window, followed
from vidspot.detect.ridge import Channels, Mix, Place, Shape, learn_ridge
from vidspot.detect.sampling import neighbour_steps, some
from vidspot.detect.spacing import period_seconds, spacing_seconds, surroundings
from vidspot.features import LOOK, Floats, unit

RHYTHM_SECONDS = 3
"""Instances closer than this are a rhythm, and their spacing says how near two can be. Wider spacing says nothing."""

_MIXES: list[Mix] = [{"motion": 1}, {"roaming": 1}, {"motion": 0.5, "colour": 0.5}, {"motion": 0.1, "colour": 0.9}]
_SOUND_MIXES: list[Mix] = [{"sound": 1}, {"motion": 0.3, "sound": 0.7}]
_STILL_VIGOUR, _CLIMAX = 0.1, 1.3
_USUAL_LEVEL = 0.5
_USUAL_GAP_SECONDS = 0.5
_WIDTH_STEPS, _LEAST_SPACING_STEPS, _ALONE_STEPS, _FARTHEST_STEPS = 1.5, 7, 30, 100
_MARKS_MEASURED, _CLIMAXES_MEASURED = 24, 7
_LEAST_VIGOUR_SHARE = 0.4
"""Of the marks'. Vigour is a square root, so this is a sixth of their movement."""
_OTHER_HAND_GAIN = 0.15
"""How much nearer to the other marks, as a cosine, the mirror must bring a mark."""


class Movement(NamedTuple):
    """What learning showed of one label."""

    margin: float
    """How well movement tells a left-out mark from its surroundings."""
    is_common: bool
    """The like of it happens again within seconds."""
    is_periodic: bool
    is_climax: bool
    """Most marks are where the seconds around them move most."""
    strays: list[Mark]


def learn_brief(marks: Sequence[Mark], *, is_audible: bool) -> tuple[BriefFinder, dict[str, Movement]]:
    step_seconds = _step_seconds(marks)
    examples = {label: examples_of(label, marks) for label in labels_of(marks)}
    scene_marks = set(scenes.scene_marks(marks))
    widest = Window(step_seconds, _FARTHEST_STEPS + LONGEST_REACH_STEPS)
    for footage, group in by_footage(marks):
        needed = [widest.frames_needed(footage.timeline, mark.time_seconds, mark.time_seconds) for mark in group]
        wanted = followed(footage, np.concatenate(needed), step_seconds)
        wanted[LOOK] = np.array([mark.frame for mark in group if mark in scene_marks], np.int64)
        footage.prepare(wanted, "Learning from")

    returns = [_returns_seconds(group, step_seconds) for group in examples.values()]
    spacings = [min(each) for each in returns]
    reach_steps = int(np.clip(min(spacings) / 2 / step_seconds, 4, LONGEST_REACH_STEPS))
    # What happens nearest the instant says most about it, except in a rhythm, whose whole cycle gives the phase.
    window = Window(step_seconds, reach_steps, focus=0 if min(spacings) < RHYTHM_SECONDS else 0.25)
    other_hand = {mark for group in examples.values() for mark in _other_handed(group, window)}
    shapes = [_shape(label, spacing, step_seconds) for label, spacing in zip(examples, spacings, strict=True)]
    vigours = [
        np.median([_at(mark, window).vigour for mark in some(group, _MARKS_MEASURED)]) for group in examples.values()
    ]
    mixes = _MIXES
    if is_audible:
        mixes = _SOUND_MIXES + _MIXES if max(vigours) < _STILL_VIGOUR else _MIXES + _SOUND_MIXES
    names = {name for mix in mixes for name in mix}
    ridge, margins, strays = learn_ridge(*_rows(marks, window, other_hand, names), marks, shapes, mixes)
    if list(ridge.mix) == ["sound"]:
        vigours = [0] * len(vigours)

    finder = BriefFinder(
        labels=list(examples),
        gaps_seconds=[0.6 * spacing if spacing < RHYTHM_SECONDS else _USUAL_GAP_SECONDS for spacing in spacings],
        least_vigours=[_LEAST_VIGOUR_SHARE * float(vigour) for vigour in vigours],
        window=window,
        ridge=ridge,
        scenes=scenes.scenes_of(marks),
        mirror=bool(other_hand),
        lone_camera=scenes.camera_of(marks[0]) if len(marks) == 1 else np.empty(0),
    )
    return finder, {
        label: Movement(
            margin,
            min(spacing, period) < RHYTHM_SECONDS,
            period < RHYTHM_SECONDS,
            _are_climaxes(examples[label], step_seconds),
            examples_of(label, strays),
        )
        for label, margin, (spacing, period) in zip(examples, margins, returns, strict=True)
    }


def _rows(
    marks: Sequence[Mark], window: Window, other_hand: Collection[Mark], names: Collection[str]
) -> tuple[Channels, list[Place]]:
    """The frames to learn from, all turned to the hand that most marks have."""
    places, described, number = [], [], 0
    for footage, group in by_footage(marks):
        # A frame is described once, and a marked one in its own mark's turn.
        unvisited, taken = {mark.frame for mark in group}, set[int]()
        for mark in group:
            seconds = mark.time_seconds + window.step_seconds * neighbour_steps(number, len(marks), _FARTHEST_STEPS)
            number += 1
            unvisited.discard(mark.frame)
            fresh = {mark.frame, *footage.timeline.frames_near(seconds).tolist()} - taken - unvisited
            taken |= fresh
            frames = np.array(sorted(fresh), np.int64)
            # The wrong hand is for contrast: in a mirror, a backswing passes for a downswing.
            for place in Place(footage, frames), Place(footage, frames[1::2], is_contrast=True):
                if len(place.frames):
                    times, is_mirrored = footage.timeline.times_seconds[place.frames], place.is_contrast
                    is_mirrored ^= mark in other_hand
                    described.append(window.describe(footage, times, names, is_mirrored=is_mirrored).channels)
                    places.append(place)
    return {name: np.concatenate([part[name] for part in described]) for name in names}, places


def _shape(label: str, spacing: float, step_seconds: float) -> Shape:
    width_seconds, alone_seconds = _WIDTH_STEPS * step_seconds, min(spacing / 2, _ALONE_STEPS * step_seconds)
    if spacing >= RHYTHM_SECONDS:
        return Shape(label, width_seconds, alone_seconds, _USUAL_LEVEL)
    # A rhythm wanders, so later beats are less like the marks than neighbouring marks are like each other.
    width_seconds = float(np.clip(spacing / 10, width_seconds, 4 * width_seconds))
    return Shape(label, width_seconds, alone_seconds, _USUAL_LEVEL, cut_share=0.4, is_rhythm=True)


def _step_seconds(marks: Sequence[Mark]) -> float:
    """The unit of time: a frame of ordinary video, or less where fast footage has marks that close together."""
    frame_seconds = float(np.median([mark.footage.timeline.frame_seconds for mark in marks]))
    interval_seconds = min(usual_interval_seconds(examples_of(label, marks)) for label in labels_of(marks))
    return max(frame_seconds, min(USUAL_STEP_SECONDS, interval_seconds / 10))


def _returns_seconds(examples: Sequence[Mark], step_seconds: float) -> tuple[float, float]:
    """How soon the marked movement comes again, and the period of all that goes on around it."""
    # The longest window that the marks allow, since a short one takes any flicker for a rhythm.
    interval_seconds = usual_interval_seconds(examples)
    longest_steps = LONGEST_REACH_STEPS if interval_seconds < RHYTHM_SECONDS else 13
    around, window = [], Window(step_seconds, int(np.clip(interval_seconds / 2 / step_seconds, 6, longest_steps)))
    for mark in some(examples, _MARKS_MEASURED):
        timeline = mark.footage.timeline
        seconds = mark.time_seconds + step_seconds * np.arange(-_FARTHEST_STEPS, _FARTHEST_STEPS + 1)
        seconds = seconds[(seconds >= timeline.times_seconds[0]) & (seconds <= timeline.times_seconds[-1])]
        marks_seconds = np.array([other.time_seconds for other in examples if other.footage is mark.footage])
        vectors = window.describe(mark.footage, seconds, ["motion"]).channels["motion"]
        around.append(surroundings(seconds, vectors, mark.time_seconds, marks_seconds))
    least_seconds = _LEAST_SPACING_STEPS * step_seconds
    return spacing_seconds(around, least_seconds), period_seconds(around, least_seconds)


def _are_climaxes(examples: Sequence[Mark], step_seconds: float) -> bool:
    return bool(np.mean([_is_climax(mark, step_seconds) for mark in some(examples, _CLIMAXES_MEASURED)]) > 0.5)


def _is_climax(mark: Mark, step_seconds: float) -> bool:
    steps = np.arange(-_FARTHEST_STEPS, _FARTHEST_STEPS + 1, 2)
    vigour = Window(step_seconds, 2).describe(mark.footage, mark.time_seconds + step_seconds * steps, ()).vigour
    at_mark = vigour[np.abs(steps) <= 2].max()
    return bool(at_mark > max(np.percentile(vigour, 70), _CLIMAX * np.median(vigour), _STILL_VIGOUR))


def _at(mark: Mark, window: Window) -> Described:
    return window.describe(mark.footage, np.array([mark.time_seconds]), ())


def _other_handed(examples: Sequence[Mark], window: Window) -> list[Mark]:
    """The minority of one label's marks that agree with the rest far better in a mirror: the left-handers."""

    def signatures(mark: Mark, is_mirrored: bool) -> Floats:
        seconds = mark.time_seconds + window.reach_seconds * np.linspace(-1, 1, 9)
        channels = window.describe(mark.footage, seconds, ["motion", "roaming"], is_mirrored=is_mirrored).channels
        return np.array([unit(vectors[4] - vectors.mean(0)) for vectors in channels.values()])

    if len(examples) < 2:
        return []
    plain, mirrored = (np.stack([signatures(mark, side) for mark in examples], axis=1) for side in (False, True))
    # By the better channel, or an action on the other side of the picture would pass for the other hand.
    preference = (plain @ plain.mT).max(0) - (plain @ mirrored.mT).max(0)
    np.fill_diagonal(preference, 0)
    hand = np.linalg.eigh(preference + preference.T)[1][:, -1]
    hand = np.where(hand * (np.sign(hand).sum() or hand[0]) < 0, -1, 1)
    gains = -(preference @ hand) / (len(examples) - 1)
    return [
        mark for mark, side, gain in zip(examples, hand, gains, strict=True) if side < 0 and gain > _OTHER_HAND_GAIN
    ]
