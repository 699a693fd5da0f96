"""Moments that last a second or more: scan the I-frames with the network, then look closer at the peaks."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from vidspot.detect import scenes
from vidspot.detect.examples import Mark, by_footage, examples_of
from vidspot.detect.finder import Request, Trace, score_of, views
from vidspot.detect.pace import Pace
from vidspot.detect.picking import nearest
from vidspot.detect.refining import refine
from vidspot.detect.ridge import Mix, Place, Ridge, Shape, learn_ridge
from vidspot.detect.sampling import SCAN_SECONDS, among, fine_frames, neighbour_steps, scan_frames, some
from vidspot.detect.spacing import spacing_seconds, surroundings
from vidspot.features import LOOK, PIXELS, Floats, look, unit
from vidspot.index import Footage
from vidspot.media import Frames, Picture

_MIXES: list[Mix] = [
    {"layout": 1},
    {"layout": 0.3, "detail": 0.7},
    {"layout": 0.5, "colour": 0.5},
    {"layout": 0.3, "scene": 0.7},
]
_NOISE = {"layout": 0.02, "detail": 0.03, "scene": 0.05, "colour": 8}
_USUAL_LEVEL, _ONE_MARK_LEVEL = 0.45, 0.33
_FARTHEST_STEPS = 24
_MARKS_FOR_SPACING = 24


@dataclass(frozen=True)
class Outlook:
    """Describes a frame by how it, and the scan shortly before and after it, differ from the marks' usual picture."""

    context_seconds: float
    usual: dict[str, Floats]

    def describe(self, footage: Footage, scan: Frames, frames: Frames, names: Collection[str]) -> dict[str, Floats]:
        times = footage.timeline.times_seconds
        seconds = times[frames] + np.array([[-self.context_seconds], [self.context_seconds]])
        place = np.interp(seconds, times[scan], np.arange(len(scan)))
        share = (place % 1)[..., None].astype(np.float32)
        sources = np.stack([frames, *scan[np.floor(place).astype(int)], *scan[np.ceil(place).astype(int)]])
        distinct, rows = np.unique(sources, return_inverse=True)
        if footage.lacks(PIXELS, distinct):  # Both at once, since far into a GOP each decode is long.
            footage.prepare({LOOK: distinct, PIXELS: distinct})
        channels = {}
        for name, vectors in _plain(footage, distinct, names).items():
            vectors = unit(vectors - self.usual[name], _NOISE[name])[rows.reshape(sources.shape)]
            before, after = unit((1 - share) * vectors[1:3] + share * vectors[3:5], 0.1)
            channels[name] = np.concatenate([0.5 * before, 0.5**0.5 * vectors[0], 0.5 * after], axis=1)
        return channels


@dataclass(frozen=True)
class SlowFinder:
    kind: ClassVar[str] = "slow"

    labels: list[str]
    gaps_seconds: list[float]
    longest_step_seconds: float
    outlook: Outlook
    ridge: Ridge
    scenes: Floats
    example_pixels: list[Picture]

    def search(self, footage: Footage, request: Request) -> list[Trace]:
        everything = range(len(footage.timeline))
        return [trace for view in views(footage, request) for trace in self._search(view, request, everything)]

    def index_ahead(self, footage: Footage, request: Request, frames: range) -> None:
        for view in views(footage, request):
            self._search(view, request, frames)

    def _search(self, footage: Footage, request: Request, stretch: range) -> list[Trace]:
        whole_scan = scan_frames(footage.timeline, self.longest_step_seconds)
        if not len(scan := among(whole_scan, stretch)):
            return []

        def evidence_at(frames: Frames) -> Floats:
            evidence = self.ridge.evidence(self.outlook.describe(footage, whole_scan, frames, self.ridge.mix))
            return evidence * scenes.trust(scenes.likeness(footage, frames, self.scenes))[:, None]

        blocks = list(footage.sweep({LOOK: scan, PIXELS: scan}, "Searching"))
        curves = np.concatenate([evidence_at(block) for block in blocks])
        found = refine(footage, scan, curves, self.gaps_seconds, evidence_at, self.example_pixels, request)
        return [
            Trace(label, scan, score_of(curve), frames, score_of(evidence), gap_seconds)
            for label, curve, (frames, evidence), gap_seconds in zip(
                self.labels, curves.T, found, self.gaps_seconds, strict=True
            )
        ]


def learn_slow(marks: Sequence[Mark], paces: Mapping[str, Pace]) -> tuple[SlowFinder, list[Mark]]:
    """For the labels in `paces`; other labels' marks serve as contrast. Also gives the marks that it took for slips."""
    half_lives = {label: max(pace.half_life_seconds, SCAN_SECONDS / 2) for label, pace in paces.items()}
    longest_step_seconds = max(SCAN_SECONDS, min(half_lives.values()))
    places, scans, number = [], {}, 0
    for footage, group in by_footage(marks):
        timeline = footage.timeline
        scan = scans[footage] = scan_frames(timeline, longest_step_seconds)
        frames = []
        for mark in group:
            step_seconds = max(SCAN_SECONDS, half_lives.get(mark.label, 0) / 1.5)
            steps = neighbour_steps(number, len(marks), _FARTHEST_STEPS)
            frames += [
                mark.frame,
                *scan[nearest(timeline.times_seconds[scan], mark.time_seconds + step_seconds * steps)],
            ]
            if len(steps) > 8:  # These sharpen the peak between the scan's samples.
                frames += [*fine_frames(timeline, mark.time_seconds + SCAN_SECONDS * np.array([-0.5, 0.5]))]
            number += 1
        places.append((footage, np.unique(frames)))
        footage.prepare({LOOK: places[-1][1], PIXELS: places[-1][1]}, "Learning from")

    shapes, gaps_seconds = [], []
    for label, half_life in half_lives.items():
        spacing = _spacing_seconds(examples_of(label, marks), dict(places), half_life)
        half_life = max(min(half_life, spacing / 6), SCAN_SECONDS / 2)
        level = _USUAL_LEVEL if len(examples_of(label, marks)) > 1 else _ONE_MARK_LEVEL
        shapes.append(Shape(label, 0.7 * half_life, min(0.45 * spacing, 5 * half_life), level))
        gaps_seconds.append(min(0.6 * spacing, 4 * half_life))

    plain = [_plain(footage, frames, _NOISE) for footage, frames in places]
    usual = {name: np.concatenate([part[name] for part in plain]).mean(0) for name in _NOISE}
    outlook = Outlook(float(np.clip(2 * min(shape.width_seconds for shape in shapes), SCAN_SECONDS, 4)), usual)
    described = [outlook.describe(footage, scans[footage], frames, _NOISE) for footage, frames in places]
    channels = {name: np.concatenate([part[name] for part in described]) for name in _NOISE}
    ridge, _, strays = learn_ridge(channels, [Place(*place) for place in places], marks, shapes, _MIXES)
    pixels = [
        np.concatenate([mark.footage.read(PIXELS, np.array([mark.frame])) for mark in examples_of(label, marks)])
        for label in paces
    ]
    own_scenes = scenes.scenes_of([mark for mark in marks if mark.label in paces])
    return SlowFinder(list(paces), gaps_seconds, longest_step_seconds, outlook, ridge, own_scenes, pixels), strays


def _plain(footage: Footage, frames: Frames, names: Collection[str]) -> dict[str, Floats]:
    looks = footage.read(LOOK, frames)
    makers: dict[str, Callable[[], Floats]] = {
        "layout": lambda: look.grid(looks, 3),
        "detail": lambda: look.grid(looks, 6),
        "scene": lambda: look.scene(looks),
        "colour": lambda: footage.read(PIXELS, frames).reshape(len(frames), -1).astype(np.float32),
    }
    return {name: makers[name]() for name in names}


def _spacing_seconds(examples: Sequence[Mark], looked_at: Mapping[Footage, Frames], half_life_seconds: float) -> float:
    around = []
    for mark in some(examples, _MARKS_FOR_SPACING):
        frames, times = looked_at[mark.footage], mark.footage.timeline.times_seconds
        frames = np.sort(frames[np.argsort(np.abs(frames - mark.frame))[: 4 * _FARTHEST_STEPS]])
        marks_seconds = np.array([other.time_seconds for other in examples if other.footage is mark.footage])
        vectors = _plain(mark.footage, frames, ["layout"])["layout"]
        around.append(surroundings(times[frames], vectors, mark.time_seconds, marks_seconds))
    return spacing_seconds(around, 3 * half_life_seconds)
