"""Moments that last a frame or two: follow the movement in every frame, and ask the network only about candidates."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from vidspot.detect import scenes
from vidspot.detect.examples import Mark, by_footage, examples_of, labels_of, usual_interval_seconds
from vidspot.detect.finder import Request, Trace, score_of
from vidspot.detect.movement import LONGEST_REACH_STEPS, USUAL_STEP_SECONDS, Window, followed
from vidspot.detect.picking import pick, summit_seconds
from vidspot.detect.ridge import Mix, Place, Ridge, Shape, learn_ridge
from vidspot.detect.sampling import evenly, neighbour_steps
from vidspot.detect.spacing import period_seconds, spacing_seconds, surroundings
from vidspot.features import LOOK, Floats, unit
from vidspot.index import Footage
from vidspot.media import Frames

_MIXES: list[Mix] = [{"motion": 1}, {"motion": 0.5, "colour": 0.5}, {"motion": 0.1, "colour": 0.9}]
_USUAL_LEVEL = 0.5
_WIDTH_STEPS = 1.5
_FARTHEST_STEPS = 100
_MARKS_FOR_SPACING = 24
RHYTHM_SECONDS = 3
"""Instances closer than this are a rhythm, and their spacing says how near two can be. Wider spacing says nothing."""
_USUAL_GAP_SECONDS = 0.5
_ALONE_STEPS = 30
_LEAST_SPACING_STEPS = 7


class Movement(NamedTuple):
    """What learning showed of one label."""

    margin: float
    """How well movement tells a left-out mark from its surroundings."""
    is_rhythm: bool


@dataclass(frozen=True)
class BriefFinder:
    kind: ClassVar[str] = "brief"

    labels: list[str]
    gaps_seconds: list[float]
    window: Window
    ridge: Ridge
    scenes: Floats
    mirror: Literal["no", "elsewhere", "yes"]
    """Whether the mirror image counts unasked; "elsewhere" is in footage from another camera than the marks'."""

    def without(self, labels: Collection[str]) -> "BriefFinder":
        kept = [column for column, label in enumerate(self.labels) if label not in labels]
        return replace(
            self,
            labels=[self.labels[column] for column in kept],
            gaps_seconds=[self.gaps_seconds[column] for column in kept],
            ridge=replace(self.ridge, weights=self.ridge.weights[:, kept]),
        )

    def search(self, footage: Footage, request: Request) -> list[Trace]:
        timeline, mirror = footage.timeline, "yes" if request.mirror else self.mirror
        wanted = followed(footage, np.arange(len(timeline)), self.window.step_seconds)
        frames = next(iter(wanted.values()))
        times = timeline.times_seconds[frames]
        evidence = np.zeros((1 + (mirror != "no"), len(frames), len(self.labels)), np.float32)

        # Windows that overlap a match's window echo it faintly.
        echo_seconds = 2 * self.window.reach_seconds if self.window.reach_steps == LONGEST_REACH_STEPS else 0

        def candidates(start: int, stop: int) -> list[Frames]:
            curves = evidence[:, start:stop].max(0).T
            peaks = [
                pick(times[start:stop], curve, gap, echo_seconds)
                for curve, gap in zip(curves, self.gaps_seconds, strict=True)
            ]
            return [start + p[score_of(curve[p]) >= request.threshold] for p, curve in zip(peaks, curves, strict=True)]

        done = 0
        for block in footage.sweep(wanted, "Searching"):
            ready_seconds = timeline.times_seconds[block[-1]] - self.window.reach_seconds - 4 * self.window.step_seconds
            ready = len(frames) if block[-1] == frames[-1] else int(np.searchsorted(times, ready_seconds))
            if ready > done:
                for side, values in enumerate(evidence):
                    values[done:ready] = self._evidence(footage, times[done:ready], is_mirrored=bool(side))
                # Now, while their pictures are still in memory.
                footage.prepare({LOOK: frames[np.concatenate(candidates(done, ready))]})
                done = ready

        traces = []
        for column, peaks in enumerate(candidates(0, len(frames))):
            as_marked, curve = evidence[0, :, column], evidence[..., column].max(0)
            found = timeline.frames_near([summit_seconds(times, curve, peak) for peak in peaks])
            if len(peaks):
                likeness = scenes.likeness(footage.read(LOOK, frames[peaks]), self.scenes)
                if mirror == "elsewhere":
                    is_same_camera = scenes.spread_over(frames, frames[peaks], likeness) >= scenes.SAME_CAMERA
                    curve = np.where(is_same_camera, as_marked, curve)
                curve = curve * scenes.spread_over(frames, frames[peaks], scenes.trust(likeness))
            scores = score_of(curve)
            traces.append(Trace(self.labels[column], frames, scores, found, scores[peaks], self.gaps_seconds[column]))
        return traces

    def _evidence(self, footage: Footage, seconds: Floats, *, is_mirrored: bool) -> Floats:
        # At a low frame rate the moment may fall between two frames; it goes to the nearer.
        parts = int(np.clip(round(footage.timeline.frame_seconds / self.window.step_seconds), 1, 8))
        best = np.full((len(seconds), len(self.labels)), -np.inf, np.float32)
        for part in range(parts):
            shift_seconds = (part - parts // 2) / parts * footage.timeline.frame_seconds
            channels, seen = self.window.describe(
                footage, seconds + shift_seconds, self.ridge.mix, is_mirrored=is_mirrored
            )
            # At the ends of a video, judge by the part of the window that is there.
            boost = np.maximum(seen, 0.5)[:, None].astype(np.float32) ** -0.5
            best = np.maximum(best, self.ridge.evidence({name: boost * rows for name, rows in channels.items()}))
        return best


def learn_brief(marks: Sequence[Mark]) -> tuple[BriefFinder, dict[str, Movement]]:
    """The finder, and what it showed of each label."""
    labels, step_seconds = labels_of(marks), _step_seconds(marks)
    widest = Window(step_seconds, _FARTHEST_STEPS + LONGEST_REACH_STEPS)
    for footage, group in by_footage(marks):
        needed = [widest.frames_needed(footage.timeline, mark.time_seconds, mark.time_seconds) for mark in group]
        wanted = followed(footage, np.concatenate(needed), step_seconds)
        footage.prepare(wanted | {LOOK: np.array([mark.frame for mark in group])}, "Learning from")

    spacings = [_spacing_seconds(examples_of(label, marks), step_seconds) for label in labels]
    reach_steps = int(np.clip(min(spacings) / 2 / step_seconds, 4, LONGEST_REACH_STEPS))
    # What happens nearest the instant says most about it, except in a rhythm, whose whole cycle gives the phase.
    window = Window(step_seconds, reach_steps, focus=0 if min(spacings) < RHYTHM_SECONDS else 0.25)
    other_hand = {mark for label in labels for mark in _other_handed(examples_of(label, marks), window)}

    places, described, number = [], [], 0
    for footage, group in by_footage(marks):
        taken: set[int] = set()
        for mark in group:
            seconds = mark.time_seconds + step_seconds * neighbour_steps(number, len(marks), _FARTHEST_STEPS)
            frames = np.union1d(footage.timeline.frames_near(seconds), [mark.frame])
            # A frame is described once, and a marked one as its own mark's hand requires.
            others = {other.frame for other in group} - {mark.frame}
            frames = np.array([frame for frame in frames.tolist() if frame not in taken and frame not in others], int)
            taken.update(frames.tolist())
            number += 1
            # The wrong hand is for contrast: in a mirror, a backswing passes for a downswing.
            for place in Place(footage, frames), Place(footage, frames[1::2], is_contrast=True):
                if len(place.frames):
                    times, is_mirrored = (
                        footage.timeline.times_seconds[place.frames],
                        (mark in other_hand) != place.is_contrast,
                    )
                    described.append(window.describe(footage, times, _MIXES[-1], is_mirrored=is_mirrored)[0])
                    places.append(place)
    channels = {name: np.concatenate([part[name] for part in described]) for name in _MIXES[-1]}

    shapes = [_shape(label, spacing, step_seconds) for label, spacing in zip(labels, spacings, strict=True)]
    gaps_seconds = [0.6 * spacing if spacing < RHYTHM_SECONDS else _USUAL_GAP_SECONDS for spacing in spacings]
    ridge, margins = learn_ridge(channels, places, marks, shapes, _MIXES)
    # One mark cannot say that its hand matters, and another camera may well stand on the other side.
    mirror: Literal["no", "elsewhere", "yes"] = "yes" if other_hand else "elsewhere" if len(marks) == 1 else "no"
    finder = BriefFinder(labels, gaps_seconds, window, ridge, scenes.scenes_of(marks), mirror)
    movements = (Movement(margin, spacing < RHYTHM_SECONDS) for margin, spacing in zip(margins, spacings, strict=True))
    return finder, dict(zip(labels, movements, strict=True))


def _shape(label: str, spacing: float, step_seconds: float) -> Shape:
    width_seconds, alone_seconds = _WIDTH_STEPS * step_seconds, min(spacing / 2, _ALONE_STEPS * step_seconds)
    if spacing >= RHYTHM_SECONDS:
        return Shape(label, width_seconds, alone_seconds, _USUAL_LEVEL)
    # A rhythm wanders, so later beats are less like the marks than neighbouring marks are like each other.
    width_seconds = float(np.clip(spacing / 10, width_seconds, 4 * width_seconds))
    return Shape(label, width_seconds, alone_seconds, _USUAL_LEVEL, cut_share=0.4)


def _step_seconds(marks: Sequence[Mark]) -> float:
    """The unit of time: a frame of ordinary video, or less where fast footage has marks that close together."""
    frame_seconds = float(np.median([mark.footage.timeline.frame_seconds for mark in marks]))
    interval_seconds = min(usual_interval_seconds(examples_of(label, marks)) for label in labels_of(marks))
    return max(frame_seconds, min(USUAL_STEP_SECONDS, interval_seconds / 10))


def _spacing_seconds(examples: Sequence[Mark], step_seconds: float) -> float:
    # The longest window that the marks allow, since a short one takes any flicker for a rhythm.
    interval_seconds = usual_interval_seconds(examples)
    reach_steps = np.clip(
        interval_seconds / 2 / step_seconds, 6, LONGEST_REACH_STEPS if interval_seconds < RHYTHM_SECONDS else 13
    )
    around, window = [], Window(step_seconds, int(reach_steps))
    for mark in (examples[number] for number in evenly(len(examples), _MARKS_FOR_SPACING)):
        timeline = mark.footage.timeline
        seconds = mark.time_seconds + step_seconds * np.arange(-_FARTHEST_STEPS, _FARTHEST_STEPS + 1)
        seconds = seconds[(seconds >= timeline.times_seconds[0]) & (seconds <= timeline.times_seconds[-1])]
        marks_seconds = np.array([other.time_seconds for other in examples if other.footage is mark.footage])
        vectors = window.describe(mark.footage, seconds, ["motion"])[0]["motion"]
        around.append(surroundings(seconds, vectors, mark.time_seconds, marks_seconds))
    least_seconds = _LEAST_SPACING_STEPS * step_seconds
    return min(spacing_seconds(around, least_seconds), period_seconds(around, least_seconds))


def _other_handed(examples: Sequence[Mark], window: Window) -> list[Mark]:
    """The minority of one label's marks that agree with the rest far better in a mirror: the left-handers."""

    def signature(mark: Mark, is_mirrored: bool) -> Floats:
        seconds = mark.time_seconds + window.reach_seconds * np.linspace(-1, 1, 9)
        vectors = window.describe(mark.footage, seconds, ["motion"], is_mirrored=is_mirrored)[0]["motion"]
        return unit(vectors[4] - vectors.mean(0))

    if len(examples) < 2:
        return []
    plain, mirrored = (np.array([signature(mark, side) for mark in examples]) for side in (False, True))
    preference = plain @ (plain - mirrored).T
    np.fill_diagonal(preference, 0)
    hand = np.linalg.eigh(preference + preference.T)[1][:, -1]
    hand = np.where(hand * (np.sign(hand).sum() or hand[0]) < 0, -1, 1)
    gains = -(preference @ hand) / (len(examples) - 1)
    return [mark for mark, side, gain in zip(examples, hand, gains, strict=True) if side < 0 and gain > 0.15]
