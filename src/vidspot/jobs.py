"""Run one job on many videos, going on past those that cannot be read."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from vidspot import progress
from vidspot.errors import SearchWarning, UnreadableVideo
from vidspot.files import PathLike
from vidspot.index import open_video
from vidspot.media import Video, videos_in
from vidspot.moments import format_clock

Videos = PathLike | Iterable[PathLike]
"""A video, a folder of them, or several of either."""

Result = TypeVar("Result")


@dataclass
class Tally:
    """How much a run got through."""

    videos: int = 0
    seconds: float = 0
    """Without the damaged stretches."""
    unreadable: list[Path] = field(default_factory=list)


def named_paths(videos: Videos) -> list[Path]:
    return [Path(path) for path in ([videos] if isinstance(videos, str | os.PathLike) else videos)]


def run_on_each(videos: Videos, job: Callable[[Video], Result], tally: Tally) -> Iterator[Result]:
    """Warns of each video or stretch that is passed over. Raises only if no video at all can be read."""
    paths = videos_in(named_paths(videos))
    for number, path in enumerate(paths, 1):
        try:
            with open_video(path) as video:
                yield job(video)
        except UnreadableVideo as error:
            tally.unreadable.append(path)
            if len(tally.unreadable) == len(paths):
                raise
            warnings.warn(SearchWarning(str(error)), stacklevel=2)
        else:
            timeline = video.timeline
            tally.videos += 1
            tally.seconds += timeline.duration_seconds
            for start, end in timeline.damage:
                tally.seconds -= max(min(end, timeline.duration_seconds) - start, 0)
                fault = "is missing (the file is cut short)" if end > timeline.duration_seconds else "is damaged"
                message = f"{path}: {format_clock(start)} to {format_clock(end)} {fault} and was not searched"
                warnings.warn(SearchWarning(message), stacklevel=2)
        if len(paths) > 1:
            progress.report("Videos", number, len(paths))
