"""Exact frames of a video, by number or by time."""

import operator
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Self, TypeVar

import av
import numpy as np

from vidspot.devices import device
from vidspot.errors import InputError, UnreadableVideo
from vidspot.files import PathLike
from vidspot.media.decoder import Decoder, Engine
from vidspot.media.picture import WHOLE_PICTURE, Crop, Picture, Renderer
from vidspot.media.samples import decoder_for
from vidspot.media.scan import pieces_of, read_ahead, would_idle
from vidspot.media.survey import joined, survey
from vidspot.media.timeline import ROUNDING_SECONDS, Frames, Stretch, Timeline
from vidspot.moments import Moment, format_clock

_HELD_FRAMES = 4
"""A frame is given up for lost once this many later ones have come."""
_AHEAD_THUMBNAILS = 300
"""The longest usual GOP, so that threads do not wait for one another."""
_LEAST_GPU_PIXELS, _GPU_TRIAL_FRAMES = 1280 * 720, 8

Pictures = Generator[tuple[int, Picture], None, None]
Rendered = TypeVar("Rendered")
Render = Callable[[Renderer, av.VideoFrame], Rendered]


class Video:
    """A local video file. Frames are the pictures that a player shows, counted from 0.

    Several threads may read from one `Video` at once. Use it in a `with` block to release the file promptly.
    """

    def __init__(self, path: PathLike, timeline: Timeline | None = None) -> None:
        self.path = Path(path)
        self.timeline = timeline or survey(self.path)
        self._idle: list[tuple[Decoder, Renderer]] = []
        self._lock = threading.Lock()
        self.has_new_damage = False
        """Decoding has met some that the packets did not show."""

    def __len__(self) -> int:
        return len(self.timeline)

    def __reduce__(self) -> tuple[object, ...]:
        return Video, (self.path, self.timeline)

    @property
    def chapters(self) -> Sequence["Video"]:
        return [self]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Video {self.path}: {len(self)} frames of {self.timeline.width}x{self.timeline.height}>"

    def close(self) -> None:
        """Release the file and the decoders' memory. A later read opens it again."""
        while self._idle:
            self._idle.pop()[0].close()

    def frame(self, number: int) -> Picture:
        """The picture, as RGB (height, width, 3): upright, with square pixels, deinterlaced and tone-mapped."""
        [(_, picture)] = self._rendered(np.array([self._checked(number)]), Renderer.full_size)
        return picture

    def frame_at(self, *, seconds: float) -> Picture:
        return self.frame(self.number_at(seconds=seconds))

    def frames(self, numbers: Iterable[int] | None = None) -> Pictures:
        """(number, picture) for all frames, or for these, in order and once each."""
        wanted = range(len(self)) if numbers is None else [self._checked(number) for number in numbers]
        return self._read_ahead(np.unique(np.array(wanted, np.int64)), Renderer.full_size, ahead_frames=2)

    def thumbnails(self, numbers: Frames, side: int, crop: Crop = WHOLE_PICTURE) -> Pictures:
        """Like `frames`, but squeezed into squares. `numbers` must rise."""
        is_large = self.timeline.width * self.timeline.height >= _LEAST_GPU_PIXELS
        on_gpu = is_large and len(numbers) > 0 and device() == "cuda" and self._decodes_on_gpu
        render = partial(Renderer.thumbnail, side=side, crop=crop)
        return self._read_ahead(numbers, render, ahead_frames=_AHEAD_THUMBNAILS, on_gpu=on_gpu)

    def previews(self, numbers: Frames, longest_side: int) -> Pictures:
        """Like `frames`, but no larger than this, and on the caller's own thread. `numbers` must rise."""
        return self._rendered(numbers, partial(Renderer.preview, longest_side=longest_side))

    def for_encoding(self, numbers: range) -> Generator[tuple[int, av.VideoFrame], None, None]:
        return self._read_ahead(np.array(numbers), Renderer.for_encoding, ahead_frames=2)

    def number_at(self, *, seconds: float) -> int:
        """The frame that is on screen at this time."""
        if not 0 <= seconds <= self.timeline.duration_seconds + ROUNDING_SECONDS:
            length = format_clock(self.timeline.duration_seconds)
            raise InputError(f"time {seconds:g} s is outside {self.path.name}, which lasts {length}")
        return int(self.timeline.frames_at(seconds))

    def place(self, moment: Moment) -> Moment:
        """The moment with both its frames and its times, checked against this video and against each other."""
        try:
            frame, seconds = self._agreed(moment.frame, moment.time_seconds, is_end=False)
            end_frame, end_seconds = self._agreed(moment.end_frame, moment.end_time_seconds, is_end=True)
        except InputError as error:
            raise moment.error(error) from None
        if frame is not None and end_frame is not None and end_frame <= frame:
            raise moment.error("its end is not after its first frame")
        return replace(moment, frame=frame, time_seconds=seconds, end_frame=end_frame, end_time_seconds=end_seconds)

    def _agreed(self, frame: int | None, seconds: float | None, *, is_end: bool) -> tuple[int | None, float | None]:
        def time_of(number: int) -> float:
            if is_end and number == len(self):
                return self.timeline.duration_seconds
            return max(float(self.timeline.times_seconds[self._checked(number)]), 0)

        if seconds is not None:
            named = self.number_at(seconds=seconds)
            if is_end and seconds >= self.timeline.duration_seconds - ROUNDING_SECONDS:
                named = len(self)
            if frame is None:
                frame = named
            elif abs(time_of(frame) - seconds) > ROUNDING_SECONDS and frame != named:
                raise InputError(f"time {seconds:g} s is frame {named}, not frame {frame}; empty the one that is wrong")
        return frame, None if frame is None else time_of(frame)

    def _checked(self, number: int) -> int:
        if not 0 <= operator.index(number) < len(self):
            raise InputError(f"frame {number} is outside {self.path.name}, which has frames 0 to {len(self) - 1}")
        return number

    @cached_property
    def _decodes_on_gpu(self) -> bool:
        """Only if the driver gives this file's first frames exactly as the CPU does."""
        render, numbers = (
            partial(Renderer.preview, longest_side=200),
            np.arange(min(len(self.chapters[0]), _GPU_TRIAL_FRAMES)),
        )
        # On a copy, so that what the trial fails to decode is not taken for damage.
        with Video(self.chapters[0].path, self.chapters[0].timeline) as trial:
            try:
                tried, true = [*trial._rendered(numbers, render, "gpu")], [*trial._rendered(numbers, render)]
            except (av.FFmpegError, RuntimeError, ValueError, UnreadableVideo):
                return False
        return not trial.has_new_damage and all(
            np.array_equal(a, b) for (_, a), (_, b) in zip(tried, true, strict=True)
        )

    @contextmanager
    def _tools(self, engine: Engine = "one core") -> Iterator[tuple[Decoder, Renderer]]:
        with self._lock:
            fitting = [number for number, (decoder, _) in enumerate(self._idle) if decoder.engine == engine]
            tools = self._idle.pop(fitting[-1]) if fitting else None
        tools = tools or (decoder_for(self.path, self.timeline, engine), Renderer(self.timeline))
        try:
            yield tools
        finally:
            self._idle.append(tools)

    def _read_ahead(
        self, numbers: Frames, render: Render[Rendered], *, ahead_frames: int, on_gpu: bool = False
    ) -> Generator[tuple[int, Rendered], None, None]:
        pieces = pieces_of(self.timeline, numbers)
        engine: Engine = "gpu" if on_gpu else "one core"
        # FFmpeg's threads hide damage differently from one run to the next.
        if not (on_gpu or self.timeline.damage) and would_idle(self.timeline, pieces, ahead_frames):
            pieces, engine = [numbers], "all cores"
        return read_ahead(pieces, partial(self._rendered, render=render, engine=engine), ahead_frames)

    def _rendered(
        self, numbers: Frames, render: Render[Rendered], engine: Engine = "one core"
    ) -> Generator[tuple[int, Rendered], None, None]:
        with self._tools(engine) as (decoder, renderer):
            for number, frame in self._decoded(decoder, numbers):
                try:
                    yield number, render(renderer, frame)
                except av.FFmpegError as error:
                    raise UnreadableVideo(f"{self.path}: frame {number} cannot be shown: {error.strerror}") from None

    def _decoded(self, decoder: Decoder, wanted: Frames) -> Iterator[tuple[int, av.VideoFrame]]:
        """Decode in runs, each from an I-frame, and seek over what lies between them."""
        timeline = self.timeline
        firsts = timeline.entries[timeline.entry_of(wanted)]
        reached = np.maximum.accumulate(timeline.packet_of_frame[wanted])
        for run in np.split(wanted, np.flatnonzero(firsts[1:] > reached[:-1] + 1) + 1):
            stand_in = None
            for number, frame in self._run(decoder, run, entries_back=0):
                if frame is None:
                    frame, stand_in = self._rescued(number, stand_in)
                yield number, frame

    def _run(self, decoder: Decoder, run: Frames, entries_back: int) -> Iterator[tuple[int, av.VideoFrame | None]]:
        timeline = self.timeline
        first = int(timeline.entries[max(timeline.entry_of(run).min() - entries_back, 0)])
        stop = int(timeline.packet_of_frame[run].max()) + 1
        # A packet that shows nothing may be the second field of the frame before it.
        stop += stop < timeline.packet_count and int(timeline.frame_of_packet[stop] < 0)
        order = timeline.packet_of_frame[run].tolist()
        waiting = set(order)
        unshown = first + np.flatnonzero(timeline.frame_of_packet[first:stop] < 0)
        held: dict[int, av.VideoFrame] = {}
        done = 0
        for packet, frame in decoder.run(first, stop, waiting | set(unshown.tolist())):
            if packet in waiting:
                held[packet] = frame
            while done < len(run) and (order[done] in held or len(held) > _HELD_FRAMES):
                waiting.remove(order[done])
                yield int(run[done]), held.pop(order[done], None)
                done += 1
        for number, packet in zip(run[done:].tolist(), order[done:], strict=True):
            yield number, held.get(packet)

    def _rescued(self, number: int, stand_in: av.VideoFrame | None) -> tuple[av.VideoFrame, av.VideoFrame | None]:
        """A frame that did not come from its own I-frame, and what stands in for the lost frames of this run.

        Some I-frames only begin a gradual refresh, so start earlier. Failing that it is damaged, and as in a
        player an earlier picture stays on screen.
        """
        timeline = self.timeline
        with self._tools() as (decoder, _):
            if stand_in is None:
                [(_, frame)] = self._run(decoder, np.array([number]), entries_back=2)
                if frame is not None:
                    return frame, None
            earlier = [0, *timeline.i_frames[timeline.i_frames < number].tolist()]
            while stand_in is None and earlier:
                [(_, stand_in)] = self._run(decoder, np.array([earlier.pop()]), entries_back=0)
        if stand_in is None:
            raise UnreadableVideo(f"{self.path}: frame {number} cannot be decoded")
        start_seconds = float(timeline.times_seconds[number])
        with self._lock:
            lost = Stretch(start_seconds, start_seconds + timeline.frame_seconds)
            self.timeline = replace(self.timeline, damage=joined([*self.timeline.damage, lost]))
            self.has_new_damage = True
        return stand_in, stand_in
