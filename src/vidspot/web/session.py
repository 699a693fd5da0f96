"""What the page works on: its videos, their marks, and the latest search of each."""

import functools
import itertools
import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from vidspot.api import export_moments
from vidspot.detect.reviewing import unanswered
from vidspot.detect.slow import SlowFinder
from vidspot.detector import Detector, Search
from vidspot.errors import InputError
from vidspot.export import EXPORTERS
from vidspot.export.formats import Format
from vidspot.features.appearance import SQUEEZED_JPEG
from vidspot.files import numbered
from vidspot.gathering import gather
from vidspot.index import Footage, open_video
from vidspot.media import Video
from vidspot.moments import Moment
from vidspot.moments.folders import safe_name
from vidspot.storyboard.keyframes import Keyframes, keyframes_of
from vidspot.storyboard.zooming import Tile, tiles
from vidspot.teaching import teach
from vidspot.web.marks import MarksTable
from vidspot.web.pictures import Pictures
from vidspot.web.tasks import Task

LEAST_SCORE = 0.2
"""Where the threshold slider starts."""
_VIDEOS_OPEN, _JPEGS_AT_ONCE = 3, 100
_FIRST_SEARCH_NICENESS, _OUTLINE_NICENESS = 15, 19
"""Long work gives way to the pictures. The answer to a correction does not: the user is waiting for it."""
_ENDINGS = {"stills": " stills", "clips": " clips", "sheet": ".jpg", "summary": " summary.csv"}


def _learned(video: Path, marks: Sequence[Moment], sentence: str) -> Detector:
    return teach(gather(marks, videos=video, text=[sentence] if sentence.strip() else []), only_to="find")


class Session:
    def __init__(self, videos: Sequence[Path], table: Path) -> None:
        self.paths, self.table = list(videos), MarksTable(table, videos)
        self.searches: dict[int, Task[Search]] = {}
        self.results: dict[int, Search] = {}
        self.answer_count = 0
        """Rises with each new result, so that the page knows when to fetch it."""
        self._outlines: dict[int, Task[Keyframes]] = {}
        self._considering: Task[Detector] | None = None
        self._opened, self._lock = functools.lru_cache(_VIDEOS_OPEN)(self._open), threading.Lock()

    def video(self, number: int) -> Video:
        with self._lock:
            return self._opened(number)[0]

    def pictures(self, number: int) -> Pictures:
        with self._lock:
            return self._opened(number)[1]

    def _open(self, number: int) -> tuple[Video, Pictures]:
        video = open_video(self.paths[number])
        return video, Pictures(video)

    def outline(self, number: int) -> Task[Keyframes]:
        """The keyframes are worked out for one video at a time, and give way to any search."""
        if number not in self._outlines:
            for task in self._outlines.values():
                task.cancel()

            def work() -> Keyframes:
                with open_video(self.paths[number]) as video:
                    keyframes = keyframes_of(footage := Footage(video), also=[SQUEEZED_JPEG])
                    self.pictures(number).squeezed = {
                        frame: bytes(picture)
                        for frames in np.array_split(keyframes.frames, len(keyframes) // _JPEGS_AT_ONCE + 1)
                        for frame, picture in zip(frames.tolist(), footage.read(SQUEEZED_JPEG, frames), strict=True)
                    }
                return keyframes

            self._outlines = {number: Task(work, self._is_searching, _OUTLINE_NICENESS)}
        return self._outlines[number]

    def _is_searching(self) -> bool:
        return any(task and task.is_running for task in [*self.searches.values(), self._considering])

    def level(self, number: int, start: int, end: int, count: int, *, is_shown: bool) -> list[Tile]:
        """While a level is shown, the pictures of all levels under it are made ready."""
        tiles_of = functools.partial(tiles, self.video(number).timeline, self.outline(number).result, count=count)
        level = tiles_of(start, end)
        if is_shown and not self.pictures(number).squeezed:
            below = [tiles_of(tile.start_frame, tile.end_frame) for tile in level if tile.can_zoom]
            # A few of each before all of any, since no one knows which will be chosen.
            self.pictures(number).anticipate(
                tile.frame for row in itertools.zip_longest(*below) for tile in row if tile
            )
        return level

    def search(self, number: int, sentence: str) -> None:
        """From all the table's marks. An earlier search that still runs is dropped."""
        path, marks = self.paths[number], self.table.read()
        if not sentence.strip() and not any(mark.match for mark in marks):
            raise InputError("mark an example first, or describe it in a sentence")

        def work() -> Search:
            detector = _learned(path, marks, sentence)
            search = functools.partial(detector.search, path, threshold=LEAST_SCORE, curves=1)
            # Peaks that have moved a little take seconds to look at again, and the user is waiting to go on.
            if number in self.results and any(isinstance(each, SlowFinder) for each in detector.finders):
                self._keep(number, search(is_draft=True))
            return search()

        self.cancel(number)
        self.searches[number] = Task(work, niceness=0 if number in self.results else _FIRST_SEARCH_NICENESS)

    def consider(self, number: int, find: Moment, sentence: str) -> None:
        """While the user looks at a find, learn as if it were accepted: that puts what it takes into the index."""
        if self._considering:
            self._considering.cancel()
        marks = [*self.table.read(), find]
        self._considering = Task(lambda: _learned(self.paths[number], marks, sentence))

    def cancel(self, number: int) -> None:
        self.result(number)
        if task := self.searches.pop(number, None):
            task.cancel()

    def result(self, number: int) -> Search | None:
        """Of the latest search that finished."""
        if (task := self.searches.get(number)) and task.result:
            self._keep(number, task.result)
        return self.results.get(number)

    def _keep(self, number: int, result: Search) -> None:
        if self.results.get(number) is not result:
            self.results[number] = result
            self.answer_count += 1

    def finds(self, number: int) -> list[Moment]:
        """Those that the user has not yet given a word on."""
        result, video = self.result(number), self.video(number)
        return (
            unanswered(video, [find for find in result.moments if find.score != 1], self.table.of(video))
            if result
            else []
        )

    def export(self, number: int, to: str, threshold: float) -> Path:
        """The marks, and the finds above the threshold, under a new name beside the table."""
        if to not in EXPORTERS:
            raise InputError(f"cannot export to {to!r}")
        moments = [mark for mark in self.table.of(self.video(number)) if mark.match]
        moments += [find for find in self.finds(number) if (find.score or 0) >= threshold]
        if not moments:
            raise InputError("there is nothing to export yet")
        exporter, stem = EXPORTERS[to], safe_name(self.paths[number].stem)
        ending = exporter.ending if isinstance(exporter, Format) else _ENDINGS[to]
        names = (f"{name}{ending}" for name in numbered(stem))
        output = next(path for name in names if not (path := self.table.path.parent / "exports" / name).exists())
        # Under one name, or a format that describes one video would take the marks' and the finds' for two.
        video = self.paths[number].resolve()
        export_moments(
            sorted((replace(m, video=video) for m in moments), key=lambda m: m.frame or 0), to=to, output=output
        )
        return output
