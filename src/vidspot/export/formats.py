"""Write a format that describes one video: to one file, or for several videos to a folder with one each."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from vidspot.errors import InputError
from vidspot.files import check_output, numbered, write_bytes
from vidspot.index import placed
from vidspot.media import Video
from vidspot.moments import Moment, Moments
from vidspot.moments.folders import safe_name
from vidspot.moments.paths import folded


class Entry(NamedTuple):
    """A moment as a stretch. A key frame lasts one frame."""

    frame: int
    end_frame: int
    start_seconds: float
    end_seconds: float
    moment: Moment

    @property
    def is_point(self) -> bool:
        return self.moment.shape == "a single frame"

    @property
    def line(self) -> str:
        """The label, for formats in which a line break would end it."""
        return " ".join(self.moment.label.split())


class Page(NamedTuple):
    """What one file says."""

    video: Video
    entries: list[Entry]
    """In time order."""
    labels: list[str]
    """Of all videos, sorted."""
    path: Path


@dataclass(frozen=True)
class Format:
    ending: str
    """Of a file's name in a folder, after the video's stem."""
    content: Callable[[Page], bytes]
    holds_labels: bool = False
    """People code in such files for hours, so none is ever replaced."""

    def __call__(self, moments: Moments, output: Path) -> list[Path]:
        videos, labels = list(placed(moments)), sorted({moment.label for moment in moments})
        if not videos:
            raise InputError(f"{output}: the table has no moments to export")
        paths = [output]
        if len(videos) > 1 or output.is_dir():
            if output.is_file():
                raise InputError(f"{output}: is a file, but {len(videos)} videos need a folder")
            paths = [output / f"{stem}{self.ending}" for stem in distinct_stems([video.path for video, _ in videos])]
        contents = []
        for (video, own), path in zip(videos, paths, strict=True):
            check_output(path, moments.videos if path.exists() else ())
            contents.append(
                self.content(Page(video, sorted(entries_of(video, own), key=lambda e: e[:2]), labels, path))
            )
            if self.holds_labels and path.exists() and path.read_bytes() != contents[-1]:
                raise InputError(f"{path}: exists, and may hold someone's labels; move it, or choose another name")
        for path, content in zip(paths, contents, strict=True):
            write_bytes(path, content)
        return paths


def entries_of(video: Video, moments: Moments) -> Iterator[Entry]:
    for moment in moments:
        frame = moment.frame or 0
        end_frame = len(video) if moment.is_whole_video else moment.end_frame or frame + 1
        start_seconds, end_seconds = video.timeline.edges_seconds[[frame, end_frame]].clip(0).tolist()
        yield Entry(frame, end_frame, start_seconds, end_seconds, moment)


def distinct_stems(videos: Sequence[Path]) -> list[str]:
    """Two cards hold a GH010001.MP4 each."""
    stems, taken = [], set[str]()
    for video in videos:
        stem = next(name for name in numbered(safe_name(video.stem)) if folded(name) not in taken)
        stems.append(stem)
        taken.add(folded(stem))
    return stems
