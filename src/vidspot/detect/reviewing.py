"""What a reviewer's word on a stretch means in marks."""

from collections.abc import Sequence

from vidspot.media import Video
from vidspot.moments import Moment

_MARGIN_SECONDS, _LEAST_SECONDS = 0.75, 0.3
"""Marks are a little early or late, so what lies this near one is no counter-example."""


def rest_as_counters(video: Video, marks: Sequence[Moment], label: str, start: int, end: int) -> list[Moment]:
    """The stretch is fully marked: all of it but this label's marks, and what is near them, is a counter-example."""
    margin, least = (
        max(round(seconds / video.timeline.frame_seconds), 1) for seconds in (_MARGIN_SECONDS, _LEAST_SECONDS)
    )
    own = [mark for mark in marks if mark.label == label and mark.match and mark.frame is not None]
    taken = sorted(((mark.frame or 0) - margin, (mark.end_frame or (mark.frame or 0) + 1) + margin) for mark in own)
    counters = []
    for low, high in [*taken, (end, end)]:
        if min(low, end) - start >= least:
            counters.append(Moment(video.path.resolve(), label, frame=start, end_frame=min(low, end), match=False))
        start = max(start, high)
    return counters
