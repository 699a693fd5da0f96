"""Unsupervised few-shot key frame extraction (Zhang, Wieland and Basran, Data 7(5):68, 2022).

Each frame's L1 distance to the nearest example, in pixels and in a deep network, is fused; frames are
chosen greedily; a quality check drops the poor ones. docs/method.md lists where this departs from the paper.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from vidspot.detect.examples import Mark, Still, by_footage, examples_of, labels_of
from vidspot.detect.finder import Request, Trace, views
from vidspot.detect.picking import suppress
from vidspot.errors import InputError
from vidspot.features import Feature, Floats
from vidspot.features.backbone import backbone_feature
from vidspot.features.pixels import tiny
from vidspot.index import Footage

DEFAULT_BACKBONE = "resnet101"


@dataclass(frozen=True)
class Settings:
    """Values that the available text of the paper does not state."""

    pixel_share: float = 0.4
    pixel_side: int = 32
    gap_share: float = 0.6
    """Of the shortest time between two marks in one video."""
    usual_gap_seconds: float = 500 / 30
    deviations: float = 3
    """How far above the examples' distances to one another a pick may lie."""


@dataclass(frozen=True)
class UfskfeFinder:
    kind: ClassVar[str] = "ufskfe"

    labels: list[str]
    gaps_seconds: list[float]
    backbone: str
    backbone_key: str
    settings: Settings
    example_pixels: list[NDArray[Any]]
    example_deep: list[NDArray[Any]]

    def search(self, footage: Footage, request: Request) -> list[Trace]:
        return [trace for view in views(footage, request) for trace in self._search(view)]

    def _search(self, footage: Footage) -> list[Trace]:
        pixels, deep = _features(self.backbone, self.settings)
        if deep.key != self.backbone_key:
            raise InputError(f"the detector was learned with other weights of {self.backbone}; learn it again")
        frames, blocks = np.arange(len(footage.timeline)), []
        for block in footage.sweep({pixels: frames, deep: frames}, "Searching"):
            pairs = (footage.read(pixels, block), self.example_pixels), (footage.read(deep, block), self.example_deep)
            blocks.append([[l1_distances(values, each).min(1) for each in examples] for values, examples in pairs])
        traces = []
        for column, (pixel_curve, deep_curve) in enumerate(zip(*np.concatenate(blocks, axis=2), strict=True)):
            fused = fuse(pixel_curve, deep_curve, self.settings.pixel_share)
            picks = suppress(footage.timeline.times_seconds, -fused, self.gaps_seconds[column])
            passes = deep_curve <= quality_limit(self.example_deep[column], deep_curve, self.settings.deviations)
            # The upper half of the scale is for frames that pass the check, so the default threshold applies it.
            scores = np.where(passes, 1 - fused / 2, 0.499 * (1 - fused))
            traces.append(Trace(self.labels[column], frames, scores, picks, scores[picks], self.gaps_seconds[column]))
        return traces


def learn_ufskfe(
    marks: Sequence[Mark], stills: Sequence[Still], backbone: str, settings: Settings | None = None
) -> UfskfeFinder:
    settings = settings or Settings()
    features = _features(backbone, settings)
    labels = list(dict.fromkeys([*labels_of(marks), *(still.label for still in stills)]))
    gaps_seconds, examples = [], []
    for label in labels:
        parts, apart_seconds = [], []
        for footage, group in by_footage(examples_of(label, marks)):
            frames = np.unique([mark.frame for mark in group])
            parts.append([footage.read(feature, frames) for feature in features])
            apart_seconds += np.diff(footage.timeline.times_seconds[frames]).tolist()
        for still in (still for still in stills if still.label == label):
            thumbnail = still.thumbnail(features[0].side)
            parts.append([feature.compute([thumbnail]) for feature in features])
        gaps_seconds.append(settings.gap_share * min(apart_seconds) if apart_seconds else settings.usual_gap_seconds)
        examples.append([np.concatenate(part) for part in zip(*parts, strict=True)])
    pixels, deep = (list(part) for part in zip(*examples, strict=True))
    return UfskfeFinder(labels, gaps_seconds, backbone, features[1].key, settings, pixels, deep)


def l1_distances(frames: NDArray[Any], examples: NDArray[Any]) -> Floats:
    """(frames, examples)."""
    flat = frames.reshape(len(frames), -1).astype(np.float32)
    return np.stack([np.abs(flat - example.ravel()).sum(1) for example in examples], axis=1)


def fuse(pixel_curve: Floats, deep_curve: Floats, pixel_share: float) -> Floats:
    pixels, deep = (curve / (curve.max() or 1) for curve in (pixel_curve, deep_curve))
    return np.asarray(pixel_share * pixels + (1 - pixel_share) * deep)


def quality_limit(examples: NDArray[Any], deep_curve: Floats, deviations: float) -> float:
    """The largest deep distance that passes. It stands in for the paper's trained teat detector."""
    if len(examples) < 3:
        return float(np.median(deep_curve))
    to_nearest_other = np.sort(l1_distances(examples, examples), axis=1)[:, 1]
    return float(to_nearest_other.mean() + deviations * to_nearest_other.std())


def _features(backbone: str, settings: Settings) -> tuple[Feature, Feature]:
    deep = backbone_feature(backbone)
    return Feature(
        f"pixels-1-{settings.pixel_side}of{deep.side}", partial(tiny, side=settings.pixel_side), deep.side
    ), deep
