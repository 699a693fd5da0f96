"""What is learned from examples. It can be saved, and works without the videos that it came from."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from vidspot import detector_file
from vidspot.detect.answers import Known
from vidspot.detect.boxes import Boxer
from vidspot.detect.events.finder import EventFinder
from vidspot.detect.finder import Curves, Request
from vidspot.detect.ranking import ranked
from vidspot.detect.sentences import SentenceFinder
from vidspot.errors import UnreadableVideo
from vidspot.files import PathLike, check_output
from vidspot.index import open_video
from vidspot.jobs import Tally, Videos, named_paths, run_on_each, running_on
from vidspot.media import Crop, videos_in
from vidspot.moments import Box, Moments
from vidspot.searching import Finder, FindJob, RankJob

Region = tuple[float, float, float, float]
"""x, y, width and height, in displayed pixels."""


class Search(NamedTuple):
    moments: Moments
    tally: Tally
    curves: list[Curves]


@dataclass(frozen=True, eq=False, repr=False)
class Detector:
    finders: list[Finder]
    known: list[Known]
    crop: Crop
    mirror: bool
    boxers: list[Boxer]
    sentences: SentenceFinder | None
    events: EventFinder | None
    """Ranks the labels whose examples are whole videos. The others rank a video by its best find."""

    @classmethod
    def load(cls, path: PathLike) -> "Detector":
        return detector_file.read(Path(path), cls)

    def save(self, path: PathLike) -> None:
        check_output(Path(path), [])
        detector_file.write(Path(path), self)

    @property
    def labels(self) -> list[str]:
        parts = [*self.finders, self.events, self.sentences]
        return list(dict.fromkeys(label for part in parts if part for label in part.labels))

    def __repr__(self) -> str:
        return f"<Detector for {', '.join(map(repr, self.labels))}>"

    def find(
        self,
        videos: Videos,
        *,
        threshold: float = 0.5,
        top: int | None = None,
        region: Region | None = None,
        mirror: bool = False,
        device: str | None = None,
        scheduler: str | None = None,
    ) -> Moments:
        """The moments in these videos or folders. The options are those of `vidspot.find`."""
        with running_on(device, scheduler):
            return self.search(videos, threshold=threshold, top=top, region=region, mirror=mirror).moments

    def rank(
        self,
        videos: Videos,
        *,
        threshold: float = 0.5,
        top: int | None = None,
        region: Region | None = None,
        mirror: bool = False,
        device: str | None = None,
        scheduler: str | None = None,
    ) -> Moments:
        """A row for every video and label, best first. The options are those of `vidspot.rank`."""
        with running_on(device, scheduler):
            return self.ranking(videos, threshold=threshold, top=top, region=region, mirror=mirror).moments

    def search(
        self,
        videos: Videos,
        *,
        threshold: float = 0.5,
        top: int | None = None,
        region: Region | None = None,
        mirror: bool = False,
        curves: int = 0,
        is_draft: bool = False,
    ) -> Search:
        """`find`, with a tally of what was searched and the score curves of the first `curves` videos."""
        paths, tally = videos_in(named_paths(videos)), Tally()
        request, plotted = (
            Request(threshold, top, mirror or self.mirror, is_draft),
            [p.absolute() for p in paths[:curves]],
        )
        results = run_on_each(paths, FindJob(self, request, self._crop_for(region, paths), plotted), tally)
        found = Moments(moment for moments, _ in results for moment in moments)
        return Search(found, tally, [own for _, own in results if own])

    def ranking(
        self,
        videos: Videos,
        *,
        threshold: float = 0.5,
        top: int | None = None,
        region: Region | None = None,
        mirror: bool = False,
    ) -> Search:
        """`rank`, with a tally of what was searched."""
        paths, request, tally = videos_in(named_paths(videos)), Request(threshold, top, mirror or self.mirror), Tally()
        results = run_on_each(paths, RankJob(self, request, self._crop_for(region, paths)), tally)
        return Search(ranked([entry for entries in results for entry in entries], self.events, request), tally, [])

    def _crop_for(self, region: Region | None, paths: Sequence[Path]) -> Crop:
        """The region is in the first readable video's pixels; in the others it is the same part of the picture."""
        for path in paths if region else ():
            with contextlib.suppress(UnreadableVideo):
                timeline = open_video(path).timeline
                return Crop.of_region(Box(*region or ()), timeline.width, timeline.height)
        return self.crop
