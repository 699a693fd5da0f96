"""What a detector learns from."""

import itertools
import math
import statistics
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from vidspot.detect.sampling import evenly
from vidspot.errors import SearchWarning
from vidspot.features import Feature
from vidspot.index import Footage
from vidspot.media import WHOLE_PICTURE, Crop, Frames, Picture, read_still, shrink
from vidspot.moments import format_clock

_FRAMES_OF_A_STRETCH = 5

Need = tuple[Footage, Mapping[Feature, Frames]]
"""What the index must hold for a step of learning."""


@dataclass(frozen=True)
class Mark:
    footage: Footage
    frame: int
    label: str
    is_counter: bool = False
    end_frame: int | None = None
    """Of a span or a whole video; exclusive."""
    box: Crop | None = None
    """As a part of the picture that the footage shows."""
    description: str = ""

    @property
    def is_whole_video(self) -> bool:
        return self.frame == 0 and self.end_frame == len(self.footage.timeline)

    @property
    def end_seconds(self) -> float:
        return float(self.footage.timeline.edges_seconds[self.end_frame or self.frame + 1])

    @property
    def length_seconds(self) -> float:
        return self.end_seconds - self.time_seconds

    @property
    def time_seconds(self) -> float:
        return float(self.footage.timeline.times_seconds[self.frame])


@dataclass(frozen=True)
class Still:
    path: Path
    label: str
    crop: Crop = WHOLE_PICTURE
    video_aspect: float = 1
    """The width over the height of the picture that `crop` was drawn on."""

    def thumbnail(self, side: int) -> Picture:
        picture, (left, top, right, bottom) = read_still(self.path), self.crop
        # A still with the region's shape, not the video's, has been cut out already.
        stretch = math.log(picture.shape[1] / picture.shape[0] / self.video_aspect)
        is_cut_out = abs(stretch - math.log((right - left) / (bottom - top))) < abs(stretch) - 0.02
        return shrink(picture, side, WHOLE_PICTURE if is_cut_out else self.crop)


def warn_of(mark: Mark, what: str) -> None:
    place = f"{mark.footage.video.path}: the mark of {mark.label!r} at {format_clock(mark.time_seconds)}"
    warnings.warn(SearchWarning(f"{place} {what}"), stacklevel=3)


def labels_of(marks: Iterable[Mark]) -> list[str]:
    """The labels that have an example, in the order given."""
    return list(dict.fromkeys(mark.label for mark in marks if not mark.is_counter))


def examples_of(label: str, marks: Iterable[Mark]) -> list[Mark]:
    return [mark for mark in marks if mark.label == label and not mark.is_counter]


def key_frames_of(marks: Iterable[Mark]) -> list[Mark]:
    """A counter-example that is a stretch becomes a few frames of it."""
    return [
        replace(mark, frame=mark.frame + offset, end_frame=None)
        for mark in marks
        for offset in evenly(mark.end_frame - mark.frame if mark.end_frame else 1, _FRAMES_OF_A_STRETCH)
    ]


def span_of(mark: Mark, marks: Iterable[Mark]) -> Mark:
    """A counter-example that is one frame becomes a span around it, as long as its label's examples."""
    if mark.end_frame:
        return mark
    half_seconds = statistics.median(example.length_seconds for example in examples_of(mark.label, marks)) / 2
    [start], [end] = mark.footage.timeline.spans_near(mark.time_seconds + np.array([[-half_seconds, half_seconds]]))
    return replace(mark, frame=int(start), end_frame=int(end))


def usual_interval_seconds(marks: Iterable[Mark]) -> float:
    """The median time from one mark to the next in a video; infinite if no video has two."""
    places = sorted({(id(mark.footage), mark.time_seconds) for mark in marks})
    intervals = [after - before for (video, before), (other, after) in itertools.pairwise(places) if video == other]
    return statistics.median(intervals or [math.inf])


def by_footage(marks: Iterable[Mark]) -> Iterator[tuple[Footage, list[Mark]]]:
    """Each video with its marks in time order. A video is released once its turn is over."""
    groups = defaultdict(list)
    for mark in marks:
        groups[mark.footage].append(mark)
    for footage, group in groups.items():
        yield footage, sorted(group, key=lambda mark: mark.frame)
        footage.release()


def prepare_together(needs: Iterable[Need]) -> None:
    """In one pass over each video, since many labels' marks may share their GOPs."""
    parts: dict[Footage, dict[Feature, list[Frames]]] = defaultdict(lambda: defaultdict(list))
    for footage, wanted in needs:
        for feature, frames in wanted.items():
            parts[footage][feature].append(frames)
    for footage, own in parts.items():
        footage.prepare({feature: np.concatenate(frames) for feature, frames in own.items()}, "Learning from")
        footage.release()
