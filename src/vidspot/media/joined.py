"""A recording that the camera split into chapters, as one video."""

import itertools
import re
from collections.abc import Generator, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from vidspot.errors import UnreadableVideo
from vidspot.media.decoder import Engine
from vidspot.media.timeline import Chapter, Frames, Timeline
from vidspot.media.video import Render, Rendered, Video
from vidspot.moments import Moment

_GOPRO = re.compile(r"(?:GOPR|G(?P<codec>[HXP])(?P<chapter>\d\d))(?P<recording>\d{4})\.MP4", re.IGNORECASE)
_SHORT_SECONDS = 10


def recordings_among(paths: Sequence[Path]) -> list[tuple[Path, ...]]:
    """GH010042, GH020042… are one; so are GX…, and the older GOPR0042, GP010042…. A missing chapter ends it."""
    chapters: dict[object, dict[int, Path]] = {}
    for path in paths:
        name = _GOPRO.fullmatch(path.name)
        key = (path.absolute().parent, (name["codec"] or "P").upper(), name["recording"]) if name else path
        number = int(name["chapter"] or 0) if name else 0
        chapters.setdefault(path if number in chapters.get(key, ()) else key, {})[number] = path
    return [
        tuple(own[number] for _, number in run)
        for own in chapters.values()
        for _, run in itertools.groupby(enumerate(sorted(own)), lambda pair: pair[1] - pair[0])
    ]


@dataclass(frozen=True, eq=False)
class _JoinedTimeline(Timeline):
    parts: tuple[Chapter, ...] = ()

    @property
    def chapters(self) -> Sequence[Chapter]:
        return self.parts


class JoinedVideo(Video):
    def __init__(self, videos: Sequence[Video]) -> None:
        timelines, first = [video.timeline for video in videos], videos[0].timeline
        if len({(each.width, each.height) for each in timelines}) > 1:
            raise UnreadableVideo(f"{videos[0].path}: its chapters differ in size")
        frames = np.cumsum([0, *map(len, timelines)]).tolist()
        packets = np.cumsum([0, *(each.packet_count for each in timelines)]).tolist()
        entry_rows = np.concatenate([each.entry_rows for each in timelines])
        entry_rows["number"] += np.repeat(packets[:-1], [len(each.entry_rows) for each in timelines])
        # A file's last frame lasts until the next file's first.
        seconds = np.cumsum(
            [0, *(a.duration_seconds - b.times_seconds[0] for a, b in itertools.pairwise(timelines))]
        ).tolist()
        facts: dict[str, Any] = {field.name: getattr(first, field.name) for field in fields(Timeline)} | {
            "times_seconds": np.concatenate(
                [each.times_seconds + n for each, n in zip(timelines, seconds, strict=True)]
            ),
            "packet_of_frame": np.concatenate(
                [each.packet_of_frame + n for each, n in zip(timelines, packets, strict=False)]
            ),
            "entry_rows": entry_rows,
            "packet_count": packets[-1],
            "duration_seconds": seconds[-1] + timelines[-1].duration_seconds,
            "digest": xxhash.xxh3_128_hexdigest(" ".join(each.digest for each in timelines).encode()),
        }
        super().__init__(
            videos[0].path, _JoinedTimeline(**facts, parts=tuple(map(Chapter, timelines, frames, seconds)))
        )
        self._videos = videos

    def __reduce__(self) -> tuple[object, ...]:
        return JoinedVideo, (self._videos,)

    @property
    def chapters(self) -> Sequence[Video]:
        return self._videos

    def close(self) -> None:
        for video in self._videos:
            video.close()

    def in_chapters(self, moment: Moment) -> list[Moment]:
        """In its own file. Across a join, a short span keeps its larger piece, and a long one has a row in each."""
        start, pieces = moment.frame or 0, list[Moment]()
        for video, (_, first, _) in zip(self._videos, self.timeline.chapters, strict=True):
            low, high = max(start - first, 0), min((moment.end_frame or start + 1) - first, len(video))
            if low < high:
                bare = replace(moment, video=video.path.absolute(), time_seconds=None, end_time_seconds=None)
                piece = video.place(replace(bare, frame=low, end_frame=moment.end_frame and high))
                pieces.append(
                    replace(piece, recorded_at=self.timeline.clock_time(first + low)) if low + first > start else piece
                )
        if (moment.end_time_seconds or 0) - (moment.time_seconds or 0) < _SHORT_SECONDS:
            return [max(pieces, key=lambda piece: (piece.end_frame or 0) - (piece.frame or 0))]
        later = (
            replace(piece, extra={"continues": Path(before.video or "").name})
            for before, piece in itertools.pairwise(pieces)
        )
        return [pieces[0], *later]

    def _rendered(
        self, numbers: Frames, render: Render[Rendered], engine: Engine = "one core"
    ) -> Generator[tuple[int, Rendered], None, None]:
        for video, (_, first, _) in zip(self._videos, self.timeline.chapters, strict=True):
            if len(own := numbers[(numbers >= first) & (numbers < first + len(video))] - first):
                yield from ((first + number, picture) for number, picture in video._rendered(own, render, engine))


def joined_video(chapters: Sequence[Video]) -> Video:
    return chapters[0] if len(chapters) == 1 else JoinedVideo(chapters)
