"""From verdicts on whole videos to the ranked table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vidspot.detect.answers import Find, Known
from vidspot.detect.events.finder import EventFinder, Verdict
from vidspot.detect.finder import Request, score_of
from vidspot.media import Video
from vidspot.moments import Moment, Moments


class Entry(NamedTuple):
    """One video under one label."""

    row: Moment
    """It has a score once that is settled."""
    verdict: Verdict | None = None


def entry_by_finds(video: Video, label: str, finds: Sequence[Find]) -> Entry:
    """`finds` are best first."""
    if not finds:
        return Entry(replace(_row(video, label, None), score=0))
    score, start, end, best, *_ = finds[0]
    return Entry(replace(_row(video, label, best or (start + (end or start + 1) - 1) // 2), score=score))


def entry_by_verdict(video: Video, label: str, verdict: Verdict, known: Sequence[Known]) -> Entry:
    """What the user said of a whole video stands."""
    row, timeline = _row(video, label, int(video.timeline.frames_at(verdict.best_seconds))), video.timeline
    for item in known:
        if (item.digest, item.label, item.frame, item.end_frame) == (timeline.digest, label, 0, len(timeline)):
            row = replace(row, score=float(item.match), extra=item.extra)
    return Entry(row, verdict)


def ranked(entries: Sequence[Entry], events: EventFinder | None, request: Request) -> Moments:
    """Best first."""
    by_label: dict[str, list[Entry]] = {}
    for entry in entries:
        by_label.setdefault(entry.row.label, []).append(entry)
    kept = []
    for group in by_label.values():
        scores = [entry.row.score or 0 for entry in group]
        if events and (verdicts := [entry.verdict for entry in group if entry.verdict]):
            judged = score_of(np.array([verdict.evidence for verdict in events.reconsidered(verdicts)])).tolist()
            scores = [score if row.score is None else row.score for (row, _), score in zip(group, judged, strict=True)]
        rows = (
            replace(row, score=score, match=score >= request.threshold)
            for (row, _), score in zip(group, scores, strict=True)
        )
        kept += sorted(rows, key=_worse)[: request.top]
    return Moments(replace(row, score=round(row.score or 0, 4)) for row in sorted(kept, key=_worse))


def _worse(row: Moment) -> float:
    return -(row.score or 0)


def _row(video: Video, label: str, best_frame: int | None) -> Moment:
    timeline = video.timeline
    best_seconds = None if best_frame is None else max(float(timeline.times_seconds[best_frame]), 0)
    return Moment(video.path.absolute(), label, best_time_seconds=best_seconds, recorded_at=timeline.clock_time(None))
