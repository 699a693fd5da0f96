"""Decode an MP4 straight from its packets' places.

FFmpeg's demuxer holds about 60 bytes for each frame of an MP4, which for ten hours and eight decoders is 500 MB.
And each time that it opens a file, it decodes several frames to learn what the timeline knows already.
"""

from pathlib import Path
from typing import Any

import av
import numpy as np
from av.codec.hwaccel import HWAccel
from av.container import InputContainer
from numpy.typing import NDArray

from vidspot.errors import UnreadableVideo
from vidspot.media.container import MOST_PIXELS
from vidspot.media.decoder import Decoder, Engine
from vidspot.media.demux import Demuxed
from vidspot.media.timeline import SAMPLE, Timeline
from vidspot.media.watch import watched

_FROM_THE_HEADER = ("colorspace", "color_range", "color_trc", "color_primaries", "reorder_depth")


def samples_of(
    demuxed: Demuxed, container: InputContainer, stream: av.VideoStream
) -> tuple[NDArray[Any], dict[str, Any]]:
    """`Timeline.samples` and `codec_setup`. Both are empty unless the file is an MP4 with nothing odd about it."""
    codec, table = stream.codec_context, demuxed.table
    is_plain = not (demuxed.changes_setup or demuxed.is_broken.any()) and codec.name in ("h264", "hevc")
    if not (is_plain and container.format.name.startswith("mov") and codec.extradata):
        return np.empty(0, SAMPLE), {}
    setup = {name: int(getattr(codec, name)) for name in _FROM_THE_HEADER}
    return table[["position", "size"]].astype(SAMPLE), setup | {"extradata": codec.extradata.hex()}


class SampleDecoder(Decoder):
    def __init__(self, path: Path, timeline: Timeline, engine: Engine) -> None:
        self._timeline, self._number = timeline, 0
        super().__init__(path, timeline.entry_rows, engine)

    def close(self) -> None:
        self._file.close()

    def _open(self) -> None:
        try:
            self._file = self._path.open("rb", buffering=0)
        except OSError as error:
            raise UnreadableVideo(f"{self._path}: {error.strerror}") from None
        codec = av.CodecContext.create(self._timeline.codec, "r", HWAccel("cuda") if self.engine == "gpu" else None)
        assert isinstance(codec, av.VideoCodecContext)
        for name, value in self._timeline.codec_setup.items():
            setattr(codec, name, bytes.fromhex(value) if name == "extradata" else value)
        codec.options = {"max_pixels": str(MOST_PIXELS)}
        self._use(codec)

    def _go_to(self, target: int) -> "av.Packet[Any] | None":
        self._number = target
        return self._read()

    def _read(self) -> "av.Packet[Any] | None":
        position, size = self._timeline.samples[self._number].tolist()
        self._number += 1
        # Allocated by FFmpeg, which needs padding after the data.
        packet: av.Packet[Any] = av.Packet(size)
        try:
            self._file.seek(position)
            return packet if watched(self._file.readinto, memoryview(packet)) == size else None
        except OSError:
            return None


def decoder_for(path: Path, timeline: Timeline, engine: Engine) -> Decoder:
    if len(timeline.samples):
        return SampleDecoder(path, timeline, engine)
    return Decoder(path, timeline.entry_rows, engine)
