"""What the papers on actions and events learn from and look at: stretches of video, each with its classes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median

import numpy as np
from numpy.typing import NDArray

from vidspot.detect.examples import Mark, span_of
from vidspot.detect.finder import Trace
from vidspot.detect.sampling import some
from vidspot.errors import InputError
from vidspot.index import Footage
from vidspot.media import Crop, Frames, Timeline

_MOST_BACKGROUND, _BACKGROUND_REACH_SECONDS = 150, 30


@dataclass
class Segment:
    footage: Footage
    frames: range
    examples: list[Mark] = field(default_factory=list)
    """None for background."""


@dataclass(frozen=True)
class Candidate:
    start_frame: int
    end_frame: int
    score: float
    box: Crop | None = None


def segments_of(marks: Sequence[Mark]) -> list[Segment]:
    """One for each marked place. A counter-example is background, unless it is also an example of something."""
    segments: dict[tuple[Footage, range], Segment] = {}
    for mark in (span_of(mark, marks) for mark in marks):
        place = mark.footage, range(mark.frame, mark.end_frame or 0)
        segments.setdefault(place, Segment(*place)).examples += [] if mark.is_counter else [mark]
    return list(segments.values())


def with_background(segments: Sequence[Segment], length_seconds: float) -> list[Segment]:
    """And the windows near the examples that overlap none. A long counter-example is cut into windows too."""
    kept, background, videos = [], [], list(dict.fromkeys(segment.footage for segment in segments))
    for footage in videos:
        own, frame_seconds = [each for each in segments if each.footage is footage], footage.timeline.frame_seconds
        long = [
            each.frames for each in own if not each.examples and len(each.frames) * frame_seconds > 2 * length_seconds
        ]
        kept += (short := [each for each in own if each.frames not in long])
        firsts, stops = np.array([(each.frames.start, each.frames.stop) for each in short]).reshape(-1, 2).T
        for window in windows(footage.timeline, length_seconds, overlap=0.5):
            apart_frames = np.maximum(firsts - window.stop, window.start - stops).astype(float).min(initial=np.inf)
            is_counter = any(window.start in frames and window.stop - 1 in frames for frames in long)
            if apart_frames >= 0 and (is_counter or apart_frames * frame_seconds <= _BACKGROUND_REACH_SECONDS):
                background.append(Segment(footage, window))
    together = [*kept, *some(background, _MOST_BACKGROUND)]
    return sorted(together, key=lambda segment: (videos.index(segment.footage), segment.frames.start))


def targets_of(segments: Sequence[Segment], labels: Sequence[str]) -> NDArray[np.bool_]:
    """(segments, labels)."""
    return np.array([[any(mark.label == label for mark in each.examples) for label in labels] for each in segments])


def check_contrast(targets: NDArray[np.bool_], labels: Sequence[str], method: str) -> None:
    for label, column in zip(labels, targets.T, strict=False):
        if column.all():
            raise InputError(f"{method} needs something to tell {label!r} from: another label, or rows with match=no")


def usual_length_seconds(segments: Sequence[Segment]) -> float:
    return median(mark.length_seconds for segment in segments for mark in segment.examples)


def windows(timeline: Timeline, length_seconds: float, overlap: float) -> list[range]:
    """The last one ends with the video."""
    last_seconds = max(timeline.duration_seconds - length_seconds, 0)
    step_seconds = max(length_seconds * (1 - overlap), timeline.frame_seconds)
    starts = np.append(np.arange(0, last_seconds, step_seconds), last_seconds)
    firsts, stops = timeline.spans_near(starts[:, None] + [0, length_seconds])
    return list(dict.fromkeys(map(range, firsts.tolist(), stops.tolist())))


def trace_of(label: str, candidates: Sequence[Candidate]) -> Trace:
    """From the best to the worst, each is kept unless it overlaps one that was."""
    ordered = sorted(candidates, key=lambda each: each.start_frame + each.end_frame)
    is_taken, kept = np.zeros(max(each.end_frame for each in ordered), bool), []
    for each in sorted(ordered, key=lambda each: -each.score):
        if each.score > 0 and not is_taken[each.start_frame : each.end_frame].any():
            is_taken[each.start_frame : each.end_frame] = True
            kept.append(each)
    kept.sort(key=lambda each: each.start_frame)

    def frames(numbers: list[int]) -> Frames:
        return np.array(numbers, np.int64)

    return Trace(
        label,
        frames([(each.start_frame + each.end_frame - 1) // 2 for each in ordered]),
        np.array([each.score for each in ordered]),
        frames([each.start_frame for each in kept]),
        np.array([each.score for each in kept]),
        gap_seconds=0,
        end_frames=frames([each.end_frame for each in kept]),
        boxes=[each.box for each in kept],
    )
