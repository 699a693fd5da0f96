"""What each of MediaMill's channels makes of a stretch of video."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vidspot.features import Floats, unit
from vidspot.features.backbone import Backbone, same_backbone
from vidspot.features.mfcc import mfcc
from vidspot.features.trajectories import DESCRIPTORS
from vidspot.index import Footage
from vidspot.index.cache import digest_of
from vidspot.media import Frames, read_sound
from vidspot.media.sound import SAMPLES_PER_SECOND
from vidspot.papers.mediamill.codings import Differences, Fisher
from vidspot.papers.mediamill.story import Story
from vidspot.papers.tracking import Source

VISUAL_CHANNELS, OTHER_CHANNELS = (
    ("average", "probabilities", "differences", "windows", "story"),
    ("trajectories", "mfcc"),
)
_STEP_SECONDS, _SOUND_PIECE_SECONDS = 0.5, 30


class Sampled(NamedTuple):
    frames: Frames
    features: Floats

    @property
    def average(self) -> Floats:
        return unit(self.features.mean(0))

    def windows(self, seconds: float) -> "Sampled":
        """Each window's middle frame and mean. Each overlaps the next by half."""
        size = min(max(round(seconds / _STEP_SECONDS), 1), len(self.frames))
        last = len(self.frames) - size
        starts = np.union1d(np.arange(0, last, max(size // 2, 1)), [last])
        return Sampled(
            self.frames[starts + size // 2], unit(np.array([self.features[n : n + size].mean(0) for n in starts]))
        )


def sampled(footage: Footage, frames: range, backbone: Backbone) -> Sampled:
    """Two frames a second, at the same times whatever the stretch, so that the index serves again."""
    timeline = footage.timeline
    lattice = np.unique(timeline.frames_near(np.arange(_STEP_SECONDS / 2, timeline.duration_seconds, _STEP_SECONDS)))
    chosen = lattice[(lattice >= frames.start) & (lattice < frames.stop)]
    chosen = chosen if len(chosen) else np.array([frames[len(frames) // 2]])
    footage.prepare({backbone.feature: chosen}, "Looking at")
    return Sampled(chosen, footage.read(backbone.feature, chosen).astype(np.float32))


@dataclass(frozen=True)
class Network:
    name: str
    key: str
    differences: Differences | None
    story: Story | None

    @property
    def backbone(self) -> Backbone:
        return same_backbone(self.name, self.key)

    def describe(self, channel: str, sample: Sampled, window_seconds: float) -> Floats:
        """Unit vectors: one, or one for each window."""
        if channel == "windows":
            return sample.windows(window_seconds).features
        if channel == "probabilities":
            return unit(self.backbone.probabilities(sample.features).mean(0))[None]
        if channel == "differences" and self.differences:
            return self.differences.encode(sample.features)[None]
        return unit(self.story.embed(sample.average) if channel == "story" and self.story else sample.average)[None]


def trajectory_vector(footage: Footage, frames: range, source: Source, fishers: Sequence[Fisher]) -> Floats:
    """A Fisher vector for each descriptor, end to end."""

    def compute() -> Floats:
        totals = [fisher.moments(np.empty((0, len(fisher.centre)), np.float32)) for fisher in fishers]
        for tracks in source.tracks(footage, frames):
            for total, fisher, columns in zip(totals, fishers, DESCRIPTORS.values(), strict=True):
                total += fisher.moments(tracks[:, columns])
        parts = [fisher.encode([total]) for fisher, total in zip(fishers, totals, strict=True)]
        return unit(np.concatenate(parts)).astype(np.float16)

    key = f"fisher-{source.key_for(footage)}-{digest_of(*(fisher.means for fisher in fishers))}"
    return footage.kept(f"{key}/{frames.start}-{frames.stop}", compute).astype(np.float32)


def cepstra(footage: Footage, frames: range) -> Iterator[Floats]:
    """Half a minute at a time. Nothing if the video has no sound."""
    start_seconds, end_seconds = footage.timeline.edges_seconds[[frames.start, frames.stop]]
    first, stop = round(start_seconds * SAMPLES_PER_SECOND), round(end_seconds * SAMPLES_PER_SECOND)
    waiting, count = [], 0
    for place, samples in read_sound(footage.video.path, from_seconds=start_seconds):
        if place >= stop:
            break
        waiting.append(samples[max(first - place, 0) : stop - place])
        if (count := count + len(waiting[-1])) > _SOUND_PIECE_SECONDS * SAMPLES_PER_SECOND:
            yield mfcc(np.nan_to_num(np.concatenate(waiting)))
            waiting, count = [], 0
    if count:
        yield mfcc(np.nan_to_num(np.concatenate(waiting)))
