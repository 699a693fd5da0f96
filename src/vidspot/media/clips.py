"""Write a stretch of a video as an MP4 that holds exactly its frames, upright and with their sound."""

import itertools
from collections.abc import Iterator
from contextlib import closing
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from vidspot.files import replacing
from vidspot.media.encode import X264_OPTIONS
from vidspot.media.picture import BT709
from vidspot.media.sound import read_sound
from vidspot.media.video import Video

_TICKS_PER_SECOND, _SAMPLES_PER_SECOND = 90_000, 48_000
_OPTIONS = X264_OPTIONS | {"crf": "18"}


def write_clip(video: Video, frames: range, path: Path) -> None:
    """Encoded anew, since a copy could only start at an I-frame. A variable rate is kept."""
    timeline = video.timeline
    edges_seconds = timeline.edges_seconds[frames.start : frames.stop + 1]
    ticks = np.rint((edges_seconds - edges_seconds[0]) * _TICKS_PER_SECOND).astype(int)
    # Frames that share a stamp must not share one here.
    ticks = (np.maximum.accumulate(ticks - np.arange(len(ticks))) + np.arange(len(ticks))).tolist()
    lengths = {start: end - start for start, end in itertools.pairwise(ticks)}
    sound = _sound_between(video.path, float(edges_seconds[0]), float(edges_seconds[-1]))
    with (
        replacing(path) as partial,
        av.open(f"file:{partial.absolute()}", "w", options={"movflags": "+faststart"}) as container,
        closing(video.for_encoding(frames)) as pictures,
    ):
        stream = container.add_stream("libx264", Fraction(1 / timeline.frame_seconds).limit_denominator(1001), _OPTIONS)
        codec = stream.codec_context
        # Players take only even sizes.
        codec.width, codec.height = (max(side // 2 * 2, 2) for side in (timeline.width, timeline.height))
        codec.thread_type = "AUTO"
        codec.time_base = stream.time_base = Fraction(1, _TICKS_PER_SECOND)
        codec.colorspace = codec.color_primaries = codec.color_trc = BT709
        piece = next(sound, None)
        track = container.add_stream("aac", _SAMPLES_PER_SECOND, layout="stereo") if piece else None

        def put(frame: av.VideoFrame | None) -> None:
            for packet in stream.encode(frame):
                packet.duration = lengths[packet.pts or 0]
                container.mux(packet)

        for (_, frame), start, end in zip(pictures, ticks, ticks[1:], strict=False):
            frame.pts, frame.time_base = start, codec.time_base
            put(frame)
            while track and piece and (piece.time or 0) <= end / _TICKS_PER_SECOND:
                container.mux(track.encode(piece))
                piece = next(sound, None)
        put(None)
        if track:
            container.mux(track.encode())


def _sound_between(path: Path, start_seconds: float, end_seconds: float) -> Iterator[av.AudioFrame]:
    """With no holes, and stamped from 0."""
    first, stop = (round(seconds * _SAMPLES_PER_SECOND) for seconds in (start_seconds, end_seconds))
    done = first
    for place, samples in read_sound(path, _SAMPLES_PER_SECOND, "stereo", start_seconds):
        if place >= stop:
            return
        pairs = np.pad(samples.reshape(-1, 2), ((max(place - done, 0), 0), (0, 0)))[max(done - place, 0) :][
            : stop - done
        ]
        if len(pairs):
            frame = av.AudioFrame.from_ndarray(pairs.reshape(1, -1), format="flt", layout="stereo")
            frame.sample_rate, frame.pts, frame.time_base = (
                _SAMPLES_PER_SECOND,
                done - first,
                Fraction(1, _SAMPLES_PER_SECOND),
            )
            done += len(pairs)
            yield frame
