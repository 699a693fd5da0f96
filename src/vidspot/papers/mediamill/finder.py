"""A linear SVM for each channel and network, and the mean of their standard scores."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from vidspot.detect.finder import Request, Trace, views
from vidspot.errors import InputError
from vidspot.features import Floats
from vidspot.index import Footage
from vidspot.media import Frames
from vidspot.papers.mediamill.codings import Fisher
from vidspot.papers.mediamill.describing import VISUAL_CHANNELS, Network, cepstra, sampled, trajectory_vector
from vidspot.papers.segments import Candidate, trace_of
from vidspot.papers.tracking import Source

ONLY_RANKS = "mediamill says which videos show an event, but not where; use rank, or another method"


@dataclass(frozen=True)
class Describer:
    channels: list[str]
    networks: list[Network]
    window_seconds: float
    source: Source
    trajectory_fishers: list[Fisher]
    sound_fisher: Fisher | None

    def describe(self, footage: Footage, frames: range) -> Iterator[tuple[str, Floats]]:
        """Each machine's channel and rows. A row of zeros says that there was no sound, or no motion."""
        for network in self.networks:
            sample = sampled(footage, frames, network.backbone)
            for channel in (channel for channel in self.channels if channel in VISUAL_CHANNELS):
                yield channel, network.describe(channel, sample, self.window_seconds)
        if self.trajectory_fishers:
            yield "trajectories", trajectory_vector(footage, frames, self.source, self.trajectory_fishers)[None]
        if self.sound_fisher:
            yield "mfcc", self.sound_fisher.encode(map(self.sound_fisher.moments, cepstra(footage, frames)))[None]


@dataclass(frozen=True)
class Machine:
    weights: Floats
    """(values, labels). With the biases they give standard scores: held-out background has mean 0 and deviation 1."""
    biases: Floats


@dataclass(frozen=True)
class MediaMillFinder:
    kind: ClassVar[str] = "mediamill"

    trained_labels: list[str]
    sentences: list[str]
    """They have no example, and are matched to the terms that VideoStory predicts."""
    describer: Describer
    machines: list[Machine]
    cuts: Floats
    """For each trained label, the fused score that lies midway between its held-out examples' and the background's."""

    @property
    def labels(self) -> list[str]:
        return [*self.trained_labels, *self.sentences]

    def search(self, footage: Footage, request: Request) -> list[Trace]:
        raise InputError(ONLY_RANKS)

    def judge(self, footage: Footage, request: Request) -> list[Trace]:
        frames = range(len(footage.timeline))
        scores = np.max([self._scores(view, frames) for view in views(footage, request)], axis=0).tolist()
        return [
            trace_of(label, [Candidate(0, frames.stop, score)])
            for label, score in zip(self.labels, scores, strict=True)
        ]

    def vectors(self, footage: Footage, starts: Frames, ends: Frames) -> Floats:
        described = (self.describer.describe(footage, frames) for frames in map(range, starts, ends))
        return np.array([np.concatenate([[], *(rows.mean(0) for _, rows in each)]) for each in described])

    def _scores(self, footage: Footage, frames: range) -> Floats:
        scores: list[float] = []
        if self.machines:
            pairs = zip(self.machines, self.describer.describe(footage, frames), strict=True)
            standard = [(rows @ each.weights + each.biases).max(0) for each, (_, rows) in pairs if rows.any()]
            margins = np.mean(standard or [np.zeros(len(self.cuts))], axis=0) / self.cuts - 1
            # Unlike a logistic curve, this keeps far scores apart in a table's four decimals.
            scores += (0.5 + margins / (1 + np.abs(margins)) / 2).tolist()
        if self.sentences:
            pairs_seen = [
                (n.story, sampled(footage, frames, n.backbone).average) for n in self.describer.networks if n.story
            ]
            cosines = np.mean(
                [[story.cosines(seen, text) for text in self.sentences] for story, seen in pairs_seen], axis=0
            )
            scores += cosines.clip(0, 1).tolist()
        return np.array(scores)
