"""What a reviewer's marks say of finds, and of the rest of a stretch."""

from collections.abc import Sequence

import numpy as np

from vidspot.media import Video
from vidspot.moments import Moment

_NUDGE_SECONDS = 0.2
_MARGIN_SECONDS, _LEAST_SECONDS = 0.75, 0.3
"""Marks are a little early or late, so what lies this near one is no counter-example."""


def unanswered(video: Video, finds: Sequence[Moment], marks: Sequence[Moment]) -> list[Moment]:
    """The finds whose middle no mark of their label covers. A mark may be a find that was nudged."""
    reach = round(_NUDGE_SECONDS / video.timeline.frame_seconds)
    stretches: dict[str, list[tuple[int, int]]] = {}
    for mark in marks:
        if mark.frame is not None:
            stretch = (mark.frame, mark.end_frame) if mark.end_frame else (mark.frame - reach, mark.frame + reach + 1)
            stretches.setdefault(mark.label, []).append(stretch)
    edges = {label: np.array(own).T for label, own in stretches.items()}

    def is_answered(find: Moment) -> bool:
        middle, (starts, ends) = ((find.frame or 0) + (find.end_frame or find.frame or 0)) // 2, edges[find.label]
        return bool(((starts <= middle) & (middle < ends)).any())

    return [find for find in finds if find.label not in edges or not is_answered(find)]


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
