"""What a detector learns from."""

import itertools
import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from vidspot.index import Footage
from vidspot.media import WHOLE_PICTURE, Crop, Picture, read_still, shrink


@dataclass(frozen=True)
class Mark:
    footage: Footage
    frame: int
    label: str
    is_counter: bool = False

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


def labels_of(marks: Iterable[Mark]) -> list[str]:
    """The labels that have an example, in the order given."""
    return list(dict.fromkeys(mark.label for mark in marks if not mark.is_counter))


def examples_of(label: str, marks: Iterable[Mark]) -> list[Mark]:
    return [mark for mark in marks if mark.label == label and not mark.is_counter]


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
