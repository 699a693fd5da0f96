"""What is learned from examples. It can be saved, and works without the videos that it came from."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

from vidspot import detector_file
from vidspot.detect.answers import Known, finds_of, moments_of, with_boxes
from vidspot.detect.boxes import Boxer
from vidspot.detect.default import DefaultFinder
from vidspot.detect.events.finder import EventFinder
from vidspot.detect.finder import Curves, Request, Trace
from vidspot.detect.ranking import Entry, entry_by_finds, entry_by_verdict, ranked
from vidspot.detect.sentences import SentenceFinder
from vidspot.files import PathLike, check_output
from vidspot.index import Footage
from vidspot.jobs import Tally, Videos, run_on_each
from vidspot.media import Crop, Video
from vidspot.moments import Box, Moment, Moments
from vidspot.papers.catalogue import PaperFinder, VideoJudge

Region = tuple[float, float, float, float]
"""x, y, width and height, in displayed pixels."""

Finder = DefaultFinder | PaperFinder
Result = TypeVar("Result")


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
    ) -> Moments:
        """The moments in these videos or folders. The options are those of `vidspot.find`."""
        return self.search(videos, threshold=threshold, top=top, region=region, mirror=mirror).moments

    def rank(
        self,
        videos: Videos,
        *,
        threshold: float = 0.5,
        top: int | None = None,
        region: Region | None = None,
        mirror: bool = False,
    ) -> Moments:
        """A row for every video and label, best first. The options are those of `vidspot.rank`."""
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
        request, tally, kept_curves = Request(threshold, top, mirror or self.mirror, is_draft), Tally(), list[Curves]()
        boxers = {boxer.label: boxer for boxer in self.boxers}

        def search_one(footage: Footage) -> list[Moment]:
            traces, moments = self._traces(footage, request, self.finders), []
            if len(kept_curves) < curves:
                kept_curves.append(Curves(footage.video, traces))
            for label, finds in finds_of(footage.timeline, traces, self.known):
                own = moments_of(footage, label, finds, request)
                moments += with_boxes(footage, own, boxers[label]) if label in boxers else own
            return sorted(moments, key=lambda moment: moment.frame or 0)

        found = Moments(moment for some in self._on_each(videos, region, search_one, tally) for moment in some)
        return Search(found, tally, kept_curves)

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
        request, tally = Request(threshold, top, mirror or self.mirror), Tally()
        events = self.events.labels if self.events else []
        judges = [finder for finder in self.finders if isinstance(finder, VideoJudge)]
        finders = [] if judges else [finder for finder in self.finders if not set(finder.labels) <= set(events)]

        def judge_one(footage: Footage) -> list[Entry]:
            video, entries = footage.video, []
            if self.events:
                verdicts = zip(events, self.events.judge(footage, request, self.sentences), strict=True)
                entries += [entry_by_verdict(video, label, verdict, self.known) for label, verdict in verdicts]
            # A counter-example may take the best away, and then the next best is needed.
            is_marked = any(item.digest == footage.timeline.digest for item in self.known)
            traces = self._traces(footage, Request(0, None if is_marked else 1, request.mirror), finders)
            traces += [trace for judge in judges for trace in judge.judge(footage, request)]
            found = finds_of(footage.timeline, [trace for trace in traces if trace.label not in events], self.known)
            return entries + [entry_by_finds(video, label, finds) for label, finds in found]

        entries = [entry for some in self._on_each(videos, region, judge_one, tally) for entry in some]
        return Search(ranked(entries, self.events, request), tally, [])

    def _traces(self, footage: Footage, request: Request, finders: Sequence[Finder]) -> list[Trace]:
        traces = [trace for finder in finders for trace in finder.search(footage, request)]
        return self.sentences.guided(traces, self.sentences.search(footage, request)) if self.sentences else traces

    def _on_each(
        self, videos: Videos, region: Region | None, job: Callable[[Footage], Result], tally: Tally
    ) -> Iterator[Result]:
        crop = None if region else self.crop

        def on_one(video: Video) -> Result:
            nonlocal crop
            # The region is in the first video's pixels; in the others it is the same part of the picture.
            crop = crop or Crop.of_region(Box(*region or ()), video.timeline.width, video.timeline.height)
            return job(Footage(video, crop))

        return run_on_each(videos, on_one, tally)
