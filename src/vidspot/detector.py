"""What is learned from examples. It can be saved, and works without the videos that it came from."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from vidspot import detector_file
from vidspot.detect.answers import Known, moments_of
from vidspot.detect.default import DefaultFinder
from vidspot.detect.finder import Curves, Request
from vidspot.files import PathLike, check_output
from vidspot.index import Footage
from vidspot.jobs import Tally, Videos, run_on_each
from vidspot.media import Crop, Video
from vidspot.moments import Box, Moment, Moments
from vidspot.papers.ufskfe import UfskfeFinder

Region = tuple[float, float, float, float]
"""x, y, width and height, in displayed pixels."""


class Search(NamedTuple):
    moments: Moments
    tally: Tally
    curves: list[Curves]


@dataclass(frozen=True, eq=False, repr=False)
class Detector:
    finders: list[DefaultFinder | UfskfeFinder]
    known: list[Known]
    crop: Crop
    mirror: bool

    @classmethod
    def load(cls, path: PathLike) -> "Detector":
        return detector_file.read(Path(path), cls)

    def save(self, path: PathLike) -> None:
        check_output(Path(path), [])
        detector_file.write(Path(path), self)

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(label for finder in self.finders for label in finder.labels))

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
    ) -> Moments:
        """The moments in these videos or folders. The options are those of `vidspot.find`."""
        return self.search(videos, threshold=threshold, top=top, region=region, mirror=mirror).moments

    def search(
        self,
        videos: Videos,
        *,
        threshold: float = 0.5,
        top: int | None = None,
        region: Region | None = None,
        mirror: bool = False,
        curves: int = 0,
    ) -> Search:
        """`find`, with a tally of what was searched and the score curves of the first `curves` videos."""
        request = Request(threshold, top, mirror or self.mirror)
        crop, tally, kept_curves = None if region else self.crop, Tally(), list[Curves]()

        def search_one(video: Video) -> list[Moment]:
            nonlocal crop
            # The region is in the first video's pixels; in the others it is the same part of the picture.
            crop = crop or Crop.of_region(Box(*region or ()), video.timeline.width, video.timeline.height)
            footage = Footage(video, crop)
            traces = [trace for finder in self.finders for trace in finder.search(footage, request)]
            if len(kept_curves) < curves:
                kept_curves.append(Curves(video, traces))
            return moments_of(video, traces, self.known, request)

        found = Moments(moment for some in run_on_each(videos, search_one, tally) for moment in some)
        return Search(found, tally, kept_curves)
