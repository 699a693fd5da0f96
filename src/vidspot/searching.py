"""What a detector does with one video, as jobs that can be sent to another process."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from vidspot.detect.answers import Known, finds_of, moments_of, with_boxes
from vidspot.detect.default import DefaultFinder, index_ahead
from vidspot.detect.finder import Curves, Request, Trace, views
from vidspot.detect.ranking import Entry, entry_by_finds, entry_by_verdict
from vidspot.detect.sampling import among, meaning_frames
from vidspot.features import MEANING
from vidspot.index import Footage
from vidspot.jobs import Job
from vidspot.jobs.job import Result
from vidspot.media import Crop, Video
from vidspot.media.joined import JoinedVideo
from vidspot.moments import Moment, Moments
from vidspot.papers.catalogue import PaperFinder, VideoJudge

if TYPE_CHECKING:
    from vidspot.detector import Detector

Finder = DefaultFinder | PaperFinder


@dataclass(frozen=True)
class _DetectorJob(Job[Result]):
    detector: "Detector"
    request: Request
    crop: Crop

    def _traces(self, footage: Footage, request: Request, finders: Sequence[Finder]) -> list[Trace]:
        traces, sentences = (
            [trace for each in finders for trace in each.search(footage, request)],
            self.detector.sentences,
        )
        return sentences.guided(traces, sentences.search(footage, request)) if sentences else traces

    def _index(
        self, video: Video, frames: range, request: Request, finders: Sequence[Finder], *, meaning: bool
    ) -> None:
        footage = Footage(video, self.crop)
        for finder in finders:
            if isinstance(finder, DefaultFinder):
                finder.index_ahead(footage, request, frames)
        for view in views(footage, request) if meaning or self.detector.sentences else ():
            view.prepare({MEANING: among(meaning_frames(video.timeline), frames)}, "Searching")


@dataclass(frozen=True)
class FindJob(_DetectorJob[tuple[list[Moment], Curves | None]]):
    plotted: Sequence[Path]
    """The videos whose score curves are wanted, as absolute paths."""

    @property
    def joins_chapters(self) -> bool:
        return all(isinstance(finder, DefaultFinder) for finder in self.detector.finders)

    def index_ahead(self, video: Video, frames: range) -> None:
        self._index(video, frames, self.request, self.detector.finders, meaning=False)

    def run(self, video: Video) -> tuple[list[Moment], Curves | None]:
        footage, boxers = Footage(video, self.crop), {boxer.label: boxer for boxer in self.detector.boxers}
        # The best few are counted in each file.
        request = replace(self.request, top=None) if isinstance(video, JoinedVideo) else self.request
        traces, moments = self._traces(footage, request, self.detector.finders), []
        for label, finds in finds_of(video.timeline, traces, _known_in(video, self.detector.known)):
            own = moments_of(footage, label, finds, request)
            moments += with_boxes(footage, own, boxers[label]) if label in boxers else own
        moments.sort(key=lambda moment: moment.frame or 0)
        curves = Curves(video, traces, moments) if video.path.absolute() in self.plotted else None
        if isinstance(video, JoinedVideo):
            pieces = Moments(piece for moment in moments for piece in video.in_chapters(moment))
            groups = pieces.grouped(lambda piece: (piece.video, piece.label)).values()
            best = {
                each for group in groups for each in sorted(group, key=lambda m: -(m.score or 0))[: self.request.top]
            }
            paths = [chapter.path.absolute() for chapter in video.chapters]
            moments = sorted(
                pieces.filter(best.__contains__), key=lambda m: (paths.index(Path(m.video or "")), m.frame)
            )
        return moments, curves


@dataclass(frozen=True)
class RankJob(_DetectorJob[list[Entry]]):
    @property
    def _events(self) -> list[str]:
        return self.detector.events.labels if self.detector.events else []

    @property
    def _finders(self) -> list[Finder]:
        """Those that rank a video by its best find."""
        others = (finder for finder in self.detector.finders if not isinstance(finder, VideoJudge))
        return [finder for finder in others if not set(finder.labels) <= set(self._events)]

    def index_ahead(self, video: Video, frames: range) -> None:
        self._index(video, frames, Request(0, 1, self.request.mirror), self._finders, meaning=bool(self._events))

    def run(self, video: Video) -> list[Entry]:
        footage, detector, entries = Footage(video, self.crop), self.detector, []
        if detector.events:
            verdicts = zip(self._events, detector.events.judge(footage, self.request, detector.sentences), strict=True)
            entries += [entry_by_verdict(video, label, verdict, detector.known) for label, verdict in verdicts]
        # A counter-example may take the best away, and then the next best is needed.
        is_marked = any(item.digest == video.timeline.digest for item in detector.known)
        traces = self._traces(footage, Request(0, None if is_marked else 1, self.request.mirror), self._finders)
        for judge in (finder for finder in detector.finders if isinstance(finder, VideoJudge)):
            traces += judge.judge(footage, self.request)
        found = finds_of(video.timeline, [trace for trace in traces if trace.label not in self._events], detector.known)
        return entries + [entry_by_finds(video, label, finds) for label, finds in found]


@dataclass(frozen=True)
class IndexJob(Job[None]):
    for_sentences: bool

    def index_ahead(self, video: Video, frames: range) -> None:
        index_ahead(Footage(video), frames, for_sentences=self.for_sentences)

    def run(self, video: Video) -> None:
        self.index_ahead(video, range(len(video)))
        _ = Footage(video).sound


def _known_in(video: Video, known: Sequence[Known]) -> list[Known]:
    """What was said of its chapters, in the whole recording's frames."""
    return [
        replace(
            item,
            digest=video.timeline.digest,
            frame=first + item.frame,
            end_frame=item.end_frame and first + item.end_frame,
        )
        for chapter, first, _ in video.timeline.chapters
        for item in known
        if item.digest == chapter.digest
    ]
