"""A job, and one step of it on one recording, wherever that runs."""

import math
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from vidspot.errors import UnreadableVideo
from vidspot.index import open_video
from vidspot.media import Stretch, Timeline, Video
from vidspot.media.joined import joined_video

Result = TypeVar("Result")

_MOST_STRETCHES, _LONGEST_STRETCH_MINUTES = 64, 10
"""Many short ones, so that no worker waits long for the last."""
_LEAST_SPLIT_SECONDS = 120


class Job(ABC, Generic[Result]):
    """It is pickled, and so is its result."""

    @property
    def joins_chapters(self) -> bool:
        return False

    @abstractmethod
    def run(self, video: Video) -> Result: ...

    @abstractmethod
    def index_ahead(self, video: Video, frames: range) -> None:
        """Put in the index what `run` will want of these frames. That is how several workers share one video."""


class Step(NamedTuple):
    paths: tuple[Path, ...]
    """The chapters of one recording."""
    may_split: bool = False
    stretch: range | None = None
    """If only this is to be indexed."""


class Done(NamedTuple):
    result: Any
    durations_seconds: list[float]
    damage: list[tuple[Stretch, ...]]
    """Both for each chapter."""


class Split(NamedTuple):
    stretches: list[range]


class Failed(NamedTuple):
    message: str


Outcome = Done | Split | Failed | None


def take(job: Job[Any], step: Step) -> Outcome:
    try:
        with joined_video([open_video(path) for path in step.paths]) as video:
            if step.stretch:
                job.index_ahead(video, step.stretch)
                return None
            if step.may_split and video.timeline.duration_seconds >= _LEAST_SPLIT_SECONDS:
                return Split(_stretches(video.timeline))
            result, timelines = job.run(video), (chapter.timeline for chapter in video.chapters)
            seconds, damage = zip(*((each.duration_seconds, each.damage) for each in timelines), strict=True)
            return Done(result, list(seconds), list(damage))
    except UnreadableVideo as error:
        return Failed(str(error))


def _stretches(timeline: Timeline) -> list[range]:
    """Whole minutes, as the index's shards are. What is left over comes last, and fills the wait for the others."""
    minutes = timeline.duration_seconds / 60
    length_minutes = int(np.clip(math.ceil(minutes / _MOST_STRETCHES), 1, _LONGEST_STRETCH_MINUTES))
    starts = np.searchsorted(timeline.times_seconds, 60 * np.arange(length_minutes, minutes, length_minutes))
    edges = sorted({0, *starts.tolist(), len(timeline)})
    return list(map(range, edges, edges[1:]))
