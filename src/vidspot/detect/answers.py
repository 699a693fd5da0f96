"""From one video's traces to its moments."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from vidspot.detect.finder import Request, Trace
from vidspot.detect.picking import nearest, suppress
from vidspot.media import Video
from vidspot.moments import Moment


@dataclass(frozen=True)
class Known:
    """What the user said of one frame. It holds wherever that video is searched, under any name."""

    digest: str
    frame: int
    label: str
    match: bool
    extra: dict[str, str]


def moments_of(video: Video, traces: Sequence[Trace], known: Sequence[Known], request: Request) -> list[Moment]:
    """In time order. Marks are in the answer with a score of 1, and nothing is found at a counter-example."""
    timeline, moments = video.timeline, []
    times, known = timeline.times_seconds, [item for item in known if item.digest == timeline.digest]
    for label in dict.fromkeys(trace.label for trace in traces):
        own, said = [trace for trace in traces if trace.label == label], [k for k in known if k.label == label]
        gap_seconds = min(trace.gap_seconds for trace in own)
        frames, scores = np.concatenate([t.frames for t in own]), np.concatenate([t.scores for t in own])
        kept = suppress(times[frames], scores, gap_seconds)
        if said:
            said_seconds, found_seconds = np.sort(times[[item.frame for item in said]]), times[frames[kept]]
            kept = kept[np.abs(said_seconds[nearest(said_seconds, found_seconds)] - found_seconds) > gap_seconds]
        extras = {item.frame: item.extra for item in said if item.match}
        ranked = [(1.0, frame) for frame in sorted(extras)]
        ranked += sorted(zip(scores[kept].tolist(), frames[kept].tolist(), strict=True), key=lambda pair: -pair[0])
        for score, frame in ranked[: request.top]:
            if score >= request.threshold:
                moment = Moment(
                    video.path.absolute(),
                    label,
                    frame=frame,
                    score=round(score, 4),
                    recorded_at=_clock_time(timeline.recorded_at, times[frame]),
                    extra=extras.get(frame, {}),
                )
                moments.append(video.place(moment))
    return sorted(moments, key=lambda moment: moment.frame or 0)


def _clock_time(start: str | None, seconds: float) -> str | None:
    if start is None:
        return None
    return (datetime.fromisoformat(start) + timedelta(seconds=round(seconds, 3))).isoformat(timespec="milliseconds")
