"""Which frames to look at."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from vidspot.features import Floats
from vidspot.media import Frames, Timeline

SCAN_SECONDS = 1.0
FINE_SECONDS = 0.25
_MEANING_SECONDS = 2.0
_SLACK = 1.15
"""Cameras put an I-frame every 1.001 or 1.067 s and mean a second."""

MOST_ROWS = 3000
"""Learning takes time as the cube of the frames that it learns from, so many marks each get fewer neighbours."""
_MOST_ROWS_A_MARK = 80

Item = TypeVar("Item")


def scan_frames(timeline: Timeline, longest_step_seconds: float = SCAN_SECONDS) -> Frames:
    """About a frame a second, or fewer if allowed: I-frames where they are close enough, others where not."""
    if len(timeline.chapters) > 1:  # The same frames as in each alone, which the index may hold.
        return np.concatenate([first + scan_frames(each, longest_step_seconds) for each, first, _ in timeline.chapters])
    times = timeline.times_seconds
    chosen, candidates = [0], [*timeline.i_frames[timeline.i_frames > 0].tolist(), len(times) - 1]
    for frame, following in zip(candidates, [*candidates[1:], None], strict=True):
        if following is None or times[following] - times[chosen[-1]] > SCAN_SECONDS * 1.01 + 1e-6:
            chosen.append(frame)
    filled = []
    for start, end in zip(times[chosen[:-1]], times[chosen[1:]], strict=True):
        if end - start > _SLACK * longest_step_seconds:
            filled += np.linspace(start, end, int(np.ceil((end - start) / SCAN_SECONDS / _SLACK)) + 1).tolist()
    return np.union1d(chosen, timeline.frames_near(filled))


def meaning_frames(timeline: Timeline) -> Frames:
    """About a frame every two seconds, which is all that `meaning` has time for: I-frames where they allow it."""
    if len(timeline.chapters) > 1:
        return np.concatenate([first + meaning_frames(each) for each, first, _ in timeline.chapters])
    times, chosen = timeline.times_seconds, [0]
    scan = scan_frames(timeline, _MEANING_SECONDS).tolist()
    for frame, following in zip(scan[1:], [*scan[2:], None], strict=False):
        ahead_seconds = (times[frame] + SCAN_SECONDS if following is None else times[following]) - times[chosen[-1]]
        if ahead_seconds > _SLACK * _MEANING_SECONDS or (len(chosen) == 1 and following is None):
            chosen.append(frame)
    return np.array(chosen)


def among(frames: Frames, stretch: range) -> Frames:
    return frames[(frames >= stretch.start) & (frames < stretch.stop)]


def fine_frames(timeline: Timeline, seconds: Floats) -> Frames:
    """The frames nearest these times on a lattice that is the same for every search, so the index serves again."""
    return timeline.frames_near(np.rint(seconds / FINE_SECONDS) * FINE_SECONDS)


def frames_between(timeline: Timeline, start_seconds: float, end_seconds: float) -> Frames:
    first, last = timeline.frames_at([start_seconds, end_seconds])
    return np.arange(first, min(last + 2, len(timeline)))


def neighbour_steps(mark_number: int, mark_count: int, farthest_steps: float) -> Floats:
    """Where around a mark to take frames to learn from: itself, the steps beside it, and ever sparser ones beyond.

    Each mark takes other steps, so that even with few each, together they cover every distance.
    """
    count = int(np.clip(MOST_ROWS // mark_count, 3, _MOST_ROWS_A_MARK))
    beside = np.roll([1, -2, 3, -4, -1, 2, -3, 4], mark_number)[: (count - 1) // 2]
    far_count = count - 1 - len(beside)
    spread = 2 * ((np.arange(far_count) + mark_number * 0.618034 % 1) / far_count) - 1
    return np.concatenate([[0], beside, np.sign(spread) * (5 + np.abs(spread) ** 1.5 * (farthest_steps - 5))])


def evenly(count: int, most: int) -> list[int]:
    """At most `most` of the numbers below `count`, spread over all of them."""
    return [int(number) for number in np.linspace(0, count - 1, min(count, most)).round()]


def some(items: Sequence[Item], most: int) -> list[Item]:
    """At most `most` of them, spread over all."""
    return [items[number] for number in evenly(len(items), most)]
