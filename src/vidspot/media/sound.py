"""A video's sound, as mono samples on the clock of its pictures."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from vidspot.media.container import has_loose_clock, open_video, packets
from vidspot.media.survey import CLOCK_JUMP_SECONDS

SAMPLES_PER_SECOND = 16_000
_SLIP_SECONDS = 0.05
"""Stamps are rounded, so sound runs on from where it was unless its stamp is farther off than this."""


def read_sound(path: Path) -> Iterator[tuple[int, NDArray[np.float32]]]:
    """Pieces of the first sound track, each with the number of its first sample. Nothing if there is no track.

    What is damaged is left out, as silence.
    """
    container, pictures = open_video(path)
    with container:
        stream = next((stream for stream in container.streams.audio if stream.codec_context), None)
        if stream is None:
            return
        pictures.discard = av.stream.Discard.all
        origin_seconds, can_jump = (container.start_time or 0) / av.time_base, has_loose_clock(container)
        resampler, kind, place = None, None, None
        for packet in packets(container, stream):
            try:
                frames = stream.codec_context.decode(packet)
            except av.FFmpegError:
                continue
            for frame in frames:
                if frame.time is not None:
                    slip_seconds = frame.time - origin_seconds - (place or 0) / SAMPLES_PER_SECOND
                    if can_jump and place is not None and not -1 < slip_seconds < CLOCK_JUMP_SECONDS:
                        origin_seconds += slip_seconds  # Joined recordings: the clock runs on, as the pictures' does.
                    elif place is None or abs(slip_seconds) > _SLIP_SECONDS:
                        place = round((frame.time - origin_seconds) * SAMPLES_PER_SECOND)
                if resampler is None or kind != (frame.format.name, frame.layout.name, frame.sample_rate):
                    kind = frame.format.name, frame.layout.name, frame.sample_rate
                    resampler = av.AudioResampler("flt", "mono", SAMPLES_PER_SECOND)
                frame.pts = None
                for piece in resampler.resample(frame):
                    yield place or 0, np.asarray(piece.to_ndarray()[0], np.float32)
                    place = (place or 0) + piece.samples
