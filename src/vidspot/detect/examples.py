"""What a detector learns from."""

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

    def thumbnail(self, side: int) -> Picture:
        return shrink(read_still(self.path), side, self.crop)


def labels_of(marks: Iterable[Mark]) -> list[str]:
    """The labels that have an example, in the order given."""
    return list(dict.fromkeys(mark.label for mark in marks if not mark.is_counter))


def examples_of(label: str, marks: Iterable[Mark]) -> list[Mark]:
    return [mark for mark in marks if mark.label == label and not mark.is_counter]


def by_footage(marks: Iterable[Mark]) -> Iterator[tuple[Footage, list[Mark]]]:
    """Each video with its marks in time order. A video is released once its turn is over."""
    groups = defaultdict(list)
    for mark in marks:
        groups[mark.footage].append(mark)
    for footage, group in groups.items():
        yield footage, sorted(group, key=lambda mark: mark.frame)
        if len(groups) > 1:
            footage.release()
