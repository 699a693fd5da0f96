"""Unsupervised few-shot key frame extraction (Zhang, Wieland and Basran, Data 7(5):68, 2022).

Each frame's L1 distance to the nearest example, in pixels and in a deep network, is fused; frames are
chosen greedily; a quality check drops the poor ones. docs/papers.md lists where this departs from the paper.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from vidspot import progress
from vidspot.detect.examples import Mark, Still, by_footage, examples_of, key_frames_of, labels_of
from vidspot.detect.finder import Request, Trace, views
from vidspot.detect.picking import suppress
from vidspot.errors import InputError
from vidspot.features import Feature, Floats
from vidspot.features.backbone import load_backbone, same_backbone
from vidspot.features.pixels import tiny
from vidspot.index import Footage
from vidspot.media import WHOLE_PICTURE, Crop, Frames, shrink
from vidspot.papers import baselines
from vidspot.papers.options import Options

DEFAULT_BACKBONE = "resnet101"
_FRAMES_AT_ONCE = 200


@dataclass(frozen=True)
class Settings(Options):
    """The paper's variants, then values that its available text does not state."""

    distance: Literal["fused", "deep", "pixels", "binary", "sobel", "ssim", "surf"] = "fused"
    pixel_norm: Literal["l1", "l2"] = "l1"
    scaling: Literal["max", "l2"] = "max"
    crop: str = "0/0/1/1"
    """Left, top, right and bottom, in shares of the picture. The quality check still sees all of it."""
    pixel_share: float = 0.4
    pixel_side: int = 32
    gap_share: float = 0.6
    """Of the shortest time between two marks in one video."""
    usual_gap_seconds: float = 500 / 30
    deviations: float = 3
    """How far above the examples' distances to one another a pick may lie."""

    LIMITS: ClassVar = {
        **{"pixel_share": (0, 1), "pixel_side": (1, 224), "gap_share": (0, 10)},
        **{"usual_gap_seconds": (0, 86400), "deviations": (0, 1000)},
    }

    @property
    def part(self) -> Crop:
        try:
            part = Crop(*map(float, self.crop.split("/")))
        except (TypeError, ValueError):
            part = Crop(0, 0, 0, 0)
        if not (0 <= part.left < part.right - 0.01 < 1 and 0 <= part.top < part.bottom - 0.01 < 1):
            raise InputError(f"crop must be left/top/right/bottom in shares, such as 0.2/0.3/0.8/1, not {self.crop!r}")
        return part


@dataclass(frozen=True)
class UfskfeFinder:
    kind: ClassVar[str] = "ufskfe"

    labels: list[str]
    gaps_seconds: list[float]
    backbone: str
    backbone_key: str
    settings: Settings
    example_values: dict[str, list[NDArray[Any]]]
    """By what is compared, then by label."""
    example_deep: list[NDArray[Any]]
    """Of the whole picture, for the quality check."""

    def search(self, footage: Footage, request: Request) -> list[Trace]:
        return [trace for view in views(footage, request) for trace in self._search(view)]

    def vectors(self, footage: Footage, frames: Frames, _: Frames) -> Floats:
        """What it compares of these frames; for the fused distance, the deep features."""
        name = list(self.example_values)[-1]
        values = np.concatenate([*_values(name, footage.within(self.settings.part), frames, self._deep, self.settings)])
        return values.reshape(len(frames), -1).astype(np.float32)

    @property
    def _deep(self) -> Feature:
        return same_backbone(self.backbone, self.backbone_key).feature

    def _search(self, footage: Footage) -> list[Trace]:
        settings, frames, traces = self.settings, np.arange(len(footage.timeline)), []
        is_fused = settings.distance == "fused"
        if is_fused and settings.part == WHOLE_PICTURE:
            footage.prepare({_pixels(self._deep, settings): frames, self._deep: frames}, "Searching")
        checks = self._nearest("deep", footage, self.example_deep)
        curves = [
            self._nearest(name, footage.within(settings.part), each) for name, each in self.example_values.items()
        ]
        for column, (check, *own) in enumerate(zip(checks, *curves, strict=True)):
            fused = fuse(own, [settings.pixel_share, 1 - settings.pixel_share] if is_fused else [1], settings.scaling)
            picks = suppress(footage.timeline.times_seconds, -fused, self.gaps_seconds[column])
            passes = check <= quality_limit(self.example_deep[column], check, settings.deviations)
            # The upper half of the scale is for frames that pass the check, so the default threshold applies it.
            scores = np.where(passes, 1 - fused / 2, 0.499 * (1 - fused))
            traces.append(Trace(self.labels[column], frames, scores, picks, scores[picks], self.gaps_seconds[column]))
        return traces

    def _nearest(self, name: str, footage: Footage, examples: Sequence[NDArray[Any]]) -> Floats:
        """(labels, frames): the distance to the nearest example."""
        measure = "ssim" if name == "ssim" else self.settings.pixel_norm if name == "pixels" else "l1"
        blocks = _values(name, footage, np.arange(len(footage.timeline)), self._deep, self.settings)
        return np.hstack([[distances(block, each, measure).min(1) for each in examples] for block in blocks])


def learn_ufskfe(marks: Sequence[Mark], stills: Sequence[Still], backbone: str, settings: Settings) -> UfskfeFinder:
    marks, part, deep = key_frames_of(marks), settings.part, load_backbone(backbone).feature
    labels = list(dict.fromkeys([*labels_of(marks), *(still.label for still in stills)]))
    marked = [
        [
            (footage, np.unique([mark.frame for mark in group]))
            for footage, group in by_footage(examples_of(label, marks))
        ]
        for label in labels
    ]

    def examples(name: str, part: Crop) -> list[NDArray[Any]]:
        feature, values = _feature(name, deep, settings), []
        for label, places in zip(labels, marked, strict=True):
            own = [block for at, frames in places for block in _values(name, at.within(part), frames, deep, settings)]
            for still in (still for still in stills if still.label == label):
                side = round(feature.side / min(part.right - part.left, part.bottom - part.top))
                own.append(feature.compute([shrink(still.thumbnail(side), feature.side, part)]))
            values.append(np.concatenate(own))
        return values

    gaps_seconds = []
    for places in marked:
        apart = [gap for footage, frames in places for gap in np.diff(footage.timeline.times_seconds[frames]).tolist()]
        gaps_seconds.append(settings.gap_share * min(apart) if apart else settings.usual_gap_seconds)
    names = ["pixels", "deep"] if settings.distance == "fused" else [settings.distance]
    values = {name: examples(name, part) for name in names}
    return UfskfeFinder(labels, gaps_seconds, backbone, deep.key, settings, values, examples("deep", WHOLE_PICTURE))


def distances(frames: NDArray[Any], examples: NDArray[Any], measure: str = "l1") -> Floats:
    """(frames, examples)."""
    if measure == "ssim":
        return np.array([[1 - baselines.ssim(frame, example) for example in examples] for frame in frames]).clip(0)
    flat, order = frames.reshape(len(frames), -1).astype(np.float32), 2 if measure == "l2" else 1
    return np.stack([np.linalg.norm(flat - example.ravel(), order, axis=1) for example in examples], axis=1)


def fuse(curves: Sequence[Floats], shares: Sequence[float], scaling: str = "max") -> Floats:
    """At most 1."""
    sizes = [(curve.max() if scaling == "max" else np.linalg.norm(curve)) or 1 for curve in curves]
    fused = np.sum([share * curve / size for curve, share, size in zip(curves, shares, sizes, strict=True)], axis=0)
    return np.asarray(fused if scaling == "max" else fused / (fused.max() or 1))


def quality_limit(examples: NDArray[Any], deep_curve: Floats, deviations: float) -> float:
    """The largest deep distance that passes. It stands in for the paper's trained teat detector."""
    if len(examples) < 3:
        return float(np.median(deep_curve))
    to_nearest_other = np.sort(distances(examples, examples), axis=1)[:, 1]
    return float(to_nearest_other.mean() + deviations * to_nearest_other.std())


def _values(name: str, footage: Footage, frames: Frames, deep: Feature, settings: Settings) -> Iterator[NDArray[Any]]:
    feature = _feature(name, deep, settings)
    if name not in baselines.NAMES:
        yield from (footage.read(feature, block) for block in footage.sweep({feature: frames}, "Searching"))
        return
    # These would fill the index with gigabytes an hour.
    thumbnails, done = footage.thumbnails(frames, feature.side), 0
    while block := list(itertools.islice(thumbnails, _FRAMES_AT_ONCE)):
        yield feature.compute(block)
        progress.report(f"Comparing {footage.video.path.name}", done := done + len(block), len(frames))


def _feature(name: str, deep: Feature, settings: Settings) -> Feature:
    if name in baselines.NAMES:
        return Feature(name, partial(baselines.describe, name), baselines.SIDE)
    return deep if name == "deep" else _pixels(deep, settings)


def _pixels(deep: Feature, settings: Settings) -> Feature:
    side = settings.pixel_side
    return Feature(f"pixels-1-{side}of{deep.side}", partial(tiny, side=side), deep.side)
