"""Run one job on many videos, going on past those that cannot be read."""

import os
import warnings
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vidspot import progress
from vidspot.cores import core_count, thread_count
from vidspot.devices import using_device
from vidspot.errors import SearchWarning, UnreadableVideo
from vidspot.files import PathLike
from vidspot.index.trimming import trim_cache
from vidspot.jobs import places
from vidspot.jobs.job import Done, Failed, Job, Outcome, Result, Split, Step
from vidspot.jobs.journal import Journal
from vidspot.jobs.worker import BEAT_SECONDS
from vidspot.media import videos_in
from vidspot.media.joined import recordings_among
from vidspot.moments import format_clock

Videos = PathLike | Iterable[PathLike]
"""A video, a folder of them, or several of either."""
Recording = tuple[Path, ...]

_scheduler: ContextVar[str | None] = ContextVar("scheduler", default=None)


@dataclass
class Tally:
    """How much a run got through."""

    videos: int = 0
    seconds: float = 0
    """Without the damaged stretches."""
    unreadable: list[Path] = field(default_factory=list)


@contextmanager
def running_on(device: str | None = None, scheduler: str | None = None) -> Iterator[None]:
    """For all runs in this block. None leaves things as they are."""
    token = _scheduler.set(scheduler or _scheduler.get())
    try:
        with using_device(device, is_here=not scheduler):
            yield
    finally:
        _scheduler.reset(token)


def named_paths(videos: Videos) -> list[Path]:
    return [Path(path) for path in ([videos] if isinstance(videos, str | os.PathLike) else videos)]


def run_on_each(videos: Videos, job: Job[Result], tally: Tally) -> list[Result]:
    """In the videos' order. Warns of each video or stretch that is passed over, and raises only if none can be read."""
    paths, address = videos_in(named_paths(videos)), _scheduler.get()
    recordings = recordings_among(paths) if job.joins_chapters else [(path,) for path in paths]
    is_lone = len(paths) <= 1 and core_count() <= thread_count() and not address
    where = places.on_cluster(job, address) if address else places.here(job) if is_lone else places.in_workers(job)
    journal = Journal(job) if len(paths) > 1 else None
    with where as place:
        run = _Run(paths, place, journal, tally, is_watched=not is_lone)
        run.complete(recordings)
    if journal:
        journal.close()
    trim_cache()
    order = {path: number for number, path in enumerate(paths)}
    tally.unreadable.sort(key=order.__getitem__)
    return [run.results[path] for path in sorted(run.results, key=order.__getitem__)]


class _Run:
    def __init__(
        self, paths: Sequence[Path], place: places.Place, journal: Journal | None, tally: Tally, *, is_watched: bool
    ) -> None:
        self.results: dict[Path, Any] = {}
        self._place, self._journal, self._tally, self._is_watched = place, journal, tally, is_watched
        self._waiting: deque[Step] = deque()
        self._stretches_left: Counter[Recording] = Counter()
        self._stretch_counts: dict[Recording, int] = {}
        self._ended: set[Recording] = set()
        self._was_downloading = False
        # Work goes roughly by a file's size.
        self._bytes = {path: max(path.stat().st_size, 1) for path in paths}
        self._total_bytes, self._done_bytes, self._shown_bytes = float(sum(self._bytes.values())), 0.0, 0.0
        self._task = f"{len(paths):,} videos" if len(paths) != 1 else paths[0].name

    def complete(self, recordings: Sequence[Recording]) -> None:
        self._begin(recordings)
        running: dict[Future[Outcome], Step] = {}
        while self._waiting or running:
            while self._waiting and len(running) < self._place.most_steps:
                step = self._waiting.popleft()
                running[self._place.submit(step)] = step
            for future in wait(running, BEAT_SECONDS, FIRST_COMPLETED).done:
                self._note(running.pop(future), future.result())
            if self._is_watched:
                self._report(is_over=not (self._waiting or running))

    def _begin(self, recordings: Iterable[Recording]) -> None:
        for paths in recordings:
            if done := self._journal and self._journal.recall(paths):
                self._finish(paths, done)
                self._total_bytes -= self._bytes_of(Step(paths))  # Or the time left would be guessed too short.
            else:
                self._waiting.append(Step(paths, may_split=self._place.splits))

    def _note(self, step: Step, outcome: Outcome) -> None:
        paths = step.paths
        if paths in self._ended:
            return
        if isinstance(outcome, Split):
            self._stretches_left[paths] = self._stretch_counts[paths] = len(outcome.stretches)
            self._waiting.extendleft(Step(paths, stretch=stretch) for stretch in reversed(outcome.stretches))
            return
        self._done_bytes += self._bytes_of(step)
        if isinstance(outcome, Failed):
            self._fail(paths, outcome.message)
        elif isinstance(outcome, Done):
            if self._journal:
                self._journal.record(paths, outcome)
            self._finish(paths, outcome)
        else:
            self._stretches_left[paths] -= 1
            if not self._stretches_left[paths]:
                self._waiting.appendleft(Step(paths))

    def _fail(self, paths: Recording, message: str) -> None:
        self._ended.add(paths)
        self._waiting = deque(step for step in self._waiting if step.paths != paths)
        if len(paths) > 1:  # One bad chapter must not take the others with it.
            self._total_bytes += sum(self._bytes[path] for path in paths)
            self._begin((path,) for path in paths)
            return
        self._tally.unreadable += paths
        if len(self._tally.unreadable) == len(self._bytes):
            raise UnreadableVideo(message)
        warnings.warn(SearchWarning(message), stacklevel=2)

    def _finish(self, paths: Recording, done: Done) -> None:
        self.results[paths[0]] = done.result
        for path, seconds, damage in zip(paths, done.durations_seconds, done.damage, strict=True):
            self._tally.videos += 1
            self._tally.seconds += seconds
            for start, end in damage:
                self._tally.seconds -= max(min(end, seconds) - start, 0)
                fault = "is missing (the file is cut short)" if end > seconds else "is damaged"
                message = f"{path}: {format_clock(start)} to {format_clock(end)} {fault} and was not searched"
                warnings.warn(SearchWarning(message), stacklevel=2)

    def _bytes_of(self, step: Step) -> float:
        """The last step of a recording that was split has next to nothing left to do."""
        size = sum(self._bytes[path] for path in step.paths)
        count = self._stretch_counts.get(step.paths)
        return size if not count else size / count if step.stretch else 0

    def _report(self, *, is_over: bool) -> None:
        beats = self._place.beats.copy()
        partly = sum(self._bytes_of(step) * _share_of_step(*beat) for step, beat in beats.items())
        self._shown_bytes = max(self._shown_bytes, min(self._done_bytes + partly, 0.999 * self._total_bytes))
        progress.report(self._task, self._total_bytes if is_over else self._shown_bytes, self._total_bytes)
        is_downloading = any(beat.task.startswith("Downloading") and beat.share < 1 for beat in beats.values())
        if is_downloading != self._was_downloading:
            progress.report("Downloading a model, once", not is_downloading, 1)
        self._was_downloading = is_downloading


def _share_of_step(task: str, share: float) -> float:
    """A file is read through once before the real work begins."""
    return 0.05 * share if task.startswith("Reading") else 0.9 * share
