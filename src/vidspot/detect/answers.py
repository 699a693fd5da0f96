"""From one video's traces to its moments."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from vidspot.detect.boxes import Boxer
from vidspot.detect.finder import Request, Trace
from vidspot.detect.picking import nearest, suppress
from vidspot.detect.spans.merging import merged
from vidspot.features import Floats
from vidspot.index import Footage
from vidspot.media import Crop, Timeline
from vidspot.moments import Box, Moment

_LEAST_REMNANT = 0.5
"""Of a mark's length: a find that sticks out from the mark by less is the marked instance itself."""


@dataclass(frozen=True)
class Known:
    """What the user said of one place. It holds wherever that video is searched, under any name."""

    digest: str
    frame: int
    label: str
    match: bool
    extra: dict[str, str]
    end_frame: int | None
    box: Box | None


class Find(NamedTuple):
    score: float
    frame: int
    end_frame: int | None = None
    best_frame: int | None = None
    mark: Known | None = None
    box: Crop | None = None


def finds_of(timeline: Timeline, traces: Sequence[Trace], known: Sequence[Known]) -> Iterator[tuple[str, list[Find]]]:
    """For each label, best first. Marks are among them with a score of 1, and nothing is found at a counter-example."""
    known = [item for item in known if item.digest == timeline.digest]
    for label in dict.fromkeys(trace.label for trace in traces):
        own, said = [trace for trace in traces if trace.label == label], [k for k in known if k.label == label]
        finds = (
            _key_frames(timeline.times_seconds, own, said)
            if own[0].end_frames is None
            else _spans(functools.reduce(merged, own), said)
        )
        marks = [Find(1.0, item.frame, item.end_frame, mark=item) for item in said if item.match]
        yield label, marks + sorted(finds, key=lambda find: -find.score)


def moments_of(footage: Footage, label: str, finds: Sequence[Find], request: Request) -> list[Moment]:
    """In time order."""
    video, timeline = footage.video, footage.timeline
    kept = [find for find in finds[: request.top] if find.score >= request.threshold]

    def box_of(find: Find) -> Box | None:
        found = find.box and footage.crop.region_of(find.box, timeline.width, timeline.height)
        return find.mark.box if find.mark else found

    moments = (
        Moment(
            video.path.absolute(),
            label,
            frame=find.frame,
            end_frame=find.end_frame,
            box=box_of(find),
            score=round(find.score, 4),
            recorded_at=timeline.clock_time(find.frame),
            extra=find.mark.extra if find.mark else {},
        )
        for find in sorted(kept, key=lambda find: find.frame)
    )
    return [video.place(moment) for moment in moments]


def with_boxes(footage: Footage, moments: Sequence[Moment], boxer: Boxer) -> list[Moment]:
    """`moments` are in time order. A mark keeps its own box."""
    bare = [moment for moment in moments if moment.box is None]
    if not bare:
        return list(moments)
    starts, ends = np.array([(moment.frame, moment.end_frame or (moment.frame or 0) + 1) for moment in bare]).T
    width, height = footage.timeline.width, footage.timeline.height
    boxes = (footage.crop.region_of(part, width, height) for part in boxer.boxes(footage, starts, ends))
    return [moment if moment.box else replace(moment, box=next(boxes)) for moment in moments]


def _key_frames(times_seconds: Floats, traces: Sequence[Trace], said: Sequence[Known]) -> list[Find]:
    gap_seconds = min(trace.gap_seconds for trace in traces)
    frames, scores = np.concatenate([t.frames for t in traces]), np.concatenate([t.scores for t in traces])
    kept = suppress(times_seconds[frames], scores, gap_seconds)
    if instants := [item.frame for item in said if item.end_frame is None]:
        said_seconds, found_seconds = np.sort(times_seconds[instants]), times_seconds[frames[kept]]
        kept = kept[np.abs(said_seconds[nearest(said_seconds, found_seconds)] - found_seconds) > gap_seconds]
    for item in said:
        kept = kept[(frames[kept] < item.frame) | (frames[kept] >= (item.end_frame or 0))]
    return [Find(*each) for each in zip(scores[kept].tolist(), frames[kept].tolist(), strict=True)]


def _spans(trace: Trace, said: Sequence[Known]) -> list[Find]:
    """What the user marked is cut out of the finds, so that marking a part of a long one does not lose the rest."""
    bests = [None] * len(trace.frames) if trace.best_frames is None else trace.best_frames.tolist()
    boxes = trace.boxes or [None] * len(trace.frames)
    columns = trace.scores.tolist(), trace.frames.tolist(), np.asarray(trace.end_frames).tolist(), bests, boxes
    finds, marked = [], np.array([(item.frame, item.end_frame or item.frame + 1) for item in said]).reshape(-1, 2)
    for score, start, end, best, box in zip(*columns, strict=True):
        pieces = [(start, end)]
        for number in np.flatnonzero((marked[:, 0] < end) & (marked[:, 1] > start)).tolist():
            first, stop = marked[number].tolist()
            least = _LEAST_REMNANT * (stop - first) if said[number].end_frame else np.inf
            pieces = [
                (low, high)
                for a, b in pieces
                for low, high in ((a, min(b, first)), (max(a, stop), b))
                if (low, high) == (a, b) or high - low >= least
            ]
        finds += [
            Find(score, low, high, best if best and low <= best < high else None, box=box) for low, high in pieces
        ]
    return finds
