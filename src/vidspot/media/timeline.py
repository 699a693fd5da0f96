"""What a video holds: each frame's time, the packet that it comes from, and how it is displayed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

ROUNDING_SECONDS = 0.001 + 1e-9
"""Other tools round times to the millisecond, so a time this far before a frame names that frame."""

NO_STAMP = np.iinfo(np.int64).min
ENTRY = np.dtype([("number", "i8"), ("pts", "i8"), ("dts", "i8"), ("position", "i8"), ("size", "i4")])
"""A packet at which decoding can start: an I-frame that can be sought. Packets are numbered in decoding order."""
SAMPLE = np.dtype([("position", "i8"), ("size", "i4")])
_MOST_STEPS = 200_000

Frames = NDArray[np.int64]


class Stretch(NamedTuple):
    start_seconds: float
    end_seconds: float


class Chapter(NamedTuple):
    """One file of a recording, and where in the whole it begins."""

    timeline: "Timeline"
    first_frame: int
    start_seconds: float


@dataclass(frozen=True, eq=False)
class Timeline:
    times_seconds: NDArray[np.float64]
    """When each frame appears, on a player's clock."""
    packet_of_frame: NDArray[np.int32]
    entry_rows: NDArray[Any]
    packet_count: int
    duration_seconds: float
    width: int
    height: int
    """As displayed: upright, with square pixels."""
    orientation: tuple[bool, bool, bool]
    """What turns a decoded picture upright, in order: transpose, flip top to bottom, flip left to right."""
    codec: str
    recorded_at: str | None
    damage: tuple[Stretch, ...]
    digest: str
    """A hash of all that decides the pictures and sound. It ignores the file's name and dates."""
    samples: NDArray[Any] = field(default_factory=lambda: np.empty(0, SAMPLE))
    codec_setup: dict[str, Any] = field(default_factory=dict)
    """For an MP4: where each packet lies, and what a decoder must know, so that none needs the demuxer."""

    def __len__(self) -> int:
        return len(self.times_seconds)

    @property
    def chapters(self) -> Sequence[Chapter]:
        return [Chapter(self, 0, 0)]

    def clock_time(self, frame: int | None) -> str | None:
        """When the frame was recorded, or the video begun, if the file says."""
        if self.recorded_at is None:
            return None
        elapsed = timedelta(seconds=0 if frame is None else round(float(self.times_seconds[frame]), 3))
        return (datetime.fromisoformat(self.recorded_at) + elapsed).isoformat(timespec="milliseconds")

    @cached_property
    def frame_seconds(self) -> float:
        """How long a typical frame is shown."""
        return usual_step_seconds(self.times_seconds, self.duration_seconds)

    @cached_property
    def edges_seconds(self) -> NDArray[np.float64]:
        """When each frame appears, and then when the last one ends: the times of exclusive ends."""
        return np.append(self.times_seconds, self.duration_seconds)

    @cached_property
    def entries(self) -> Frames:
        return np.ascontiguousarray(self.entry_rows["number"])

    @cached_property
    def frame_of_packet(self) -> NDArray[np.int32]:
        """-1 for a packet that shows nothing."""
        frames = np.full(self.packet_count, -1, np.int32)
        frames[self.packet_of_frame] = np.arange(len(self), dtype=np.int32)
        return frames

    @cached_property
    def i_frames(self) -> Frames:
        """The frames that decode on their own."""
        frames = self.frame_of_packet[self.entries]
        return np.sort(frames[frames >= 0]).astype(np.int64)

    def frames_at(self, seconds: ArrayLike) -> Frames:
        """The frame on screen at each time; before the first frame, the first."""
        after = np.searchsorted(self.times_seconds, np.asarray(seconds) + ROUNDING_SECONDS, side="right")
        return np.asarray(np.maximum(after - 1, 0))

    def frames_near(self, seconds: ArrayLike) -> Frames:
        """The frame on screen half a frame later: at a steady rate, the one whose time is nearest."""
        return self.frames_at(np.asarray(seconds) + self.frame_seconds / 2 - 2 * ROUNDING_SECONDS)

    def spans_near(self, seconds: NDArray[np.floating[Any]]) -> tuple[Frames, Frames]:
        """For each (start, end), the nearest first frame and exclusive end frame. No span is empty."""
        starts, ends = self.frames_near(seconds.T)
        ends += seconds[:, 1] > self.duration_seconds - self.frame_seconds / 2
        return starts, np.maximum(ends, starts + 1)

    def entry_of(self, frames: Frames) -> Frames:
        """For each frame, the index in `entries` from which it decodes."""
        entry = np.maximum(np.searchsorted(self.entries, self.packet_of_frame[frames], side="right") - 1, 0)
        # In an open GOP, frames that are shown before their I-frame need the GOP before it.
        return np.asarray(np.maximum(entry - (self.frame_of_packet[self.entries[entry]] > frames), 0))


def usual_step_seconds(times_seconds: NDArray[np.float64], duration_seconds: float) -> float:
    if len(times_seconds) <= _MOST_STEPS:
        steps = np.diff(times_seconds, append=duration_seconds)
    else:  # At random, since even strides would fall in with the rounding's rhythm.
        some = np.random.RandomState(0).randint(len(times_seconds) - 1, size=_MOST_STEPS)
        steps = times_seconds[some + 1] - times_seconds[some]
    usual = np.median(steps)
    # The mean of the usual steps undoes the rounding of stamps: 33, 33, 34 ms is 30 frames/s.
    near = steps[np.abs(steps - usual) <= 0.5 * usual]
    return max(float(near.mean() if len(near) else usual), 1e-4)
