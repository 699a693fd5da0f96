"""A video's sound, as samples on the clock of its pictures."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from vidspot.media.container import has_loose_clock, open_video, packets
from vidspot.media.survey import CLOCK_JUMP_SECONDS
from vidspot.media.watch import watched

SAMPLES_PER_SECOND = 16_000
_RUN_UP_SECONDS = 1
_SLIP_SECONDS = 0.05
"""Stamps are rounded, so sound runs on from where it was unless its stamp is farther off than this."""


def read_sound(
    path: Path, rate: int = SAMPLES_PER_SECOND, layout: str = "mono", from_seconds: float = 0
) -> Iterator[tuple[int, NDArray[np.float32]]]:
    """Pieces of the first sound track, each with the number of its first sample. Nothing if there is no track.

    Channels are interleaved. What is damaged is left out, as silence. They may begin before `from_seconds`.
    """
    container, pictures = open_video(path)
    with container:
        stream = next((stream for stream in container.streams.audio if stream.codec_context), None)
        if stream is None:
            return
        origin_seconds, can_jump = (container.start_time or 0) / av.time_base, has_loose_clock(container)
        if from_seconds > _RUN_UP_SECONDS and not can_jump:
            container.seek(round((origin_seconds + from_seconds - _RUN_UP_SECONDS) * av.time_base))
        resampler, kind, place = None, None, None
        pictures.discard = av.stream.Discard.all
        for packet in packets(container, stream):
            try:
                frames = watched(stream.codec_context.decode, packet)
            except av.FFmpegError:
                continue
            for frame in frames:
                if frame.time is not None:
                    slip_seconds = frame.time - origin_seconds - (place or 0) / rate
                    if can_jump and place is not None and not -1 < slip_seconds < CLOCK_JUMP_SECONDS:
                        origin_seconds += slip_seconds  # Joined recordings: the clock runs on, as the pictures' does.
                    elif place is None or abs(slip_seconds) > _SLIP_SECONDS:
                        place = round((frame.time - origin_seconds) * rate)
                if resampler is None or kind != (frame.format.name, frame.layout.name, frame.sample_rate):
                    kind = frame.format.name, frame.layout.name, frame.sample_rate
                    resampler = av.AudioResampler("flt", layout, rate)
                frame.pts = None
                for piece in resampler.resample(frame):
                    yield place or 0, np.asarray(piece.to_ndarray()[0], np.float32)
                    place = (place or 0) + piece.samples
