"""Decode chosen packets of a file, telling which packet each picture came from.

Stamps cannot be trusted to name a picture (they may be absent, repeat or jump), so packets are
known by their place in decoding order, and that number rides through the decoder in place of the stamp.
"""

from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any, Literal

import av
import numpy as np
from numpy.typing import NDArray

from vidspot.cores import thread_count
from vidspot.media.container import has_loose_clock, open_video, packets
from vidspot.media.timeline import NO_STAMP
from vidspot.media.watch import watched

_READ_ON_PACKETS = 8
"""Reading past this many packets is cheaper than a seek."""
# In HEVC a "non-reference" picture may still be needed by a higher temporal layer.
_CODECS_THAT_CAN_SKIP = ("h264", "mpeg2video")

Engine = Literal["one core", "all cores", "gpu"]


class Decoder:
    """One open file. Not for several threads at once: each takes its own."""

    def __init__(self, path: Path, entry_rows: NDArray[Any], engine: Engine = "one core") -> None:
        self._path, self._rows, self.engine = path, entry_rows, engine
        self._open()

    def close(self) -> None:
        self._container.close()

    def run(self, first: int, stop: int, needed: Container[int] | None = None) -> Iterator[tuple[int, av.VideoFrame]]:
        """Decode packets `first` (an entry) to `stop`; yield (packet, picture) in display order.

        Packets that are not `needed` are passed over when no other picture depends on them.
        """
        packet = self._go_to(first)
        codec = self._codec
        codec.flush_buffers()
        can_skip = needed is not None and codec.name in _CODECS_THAT_CAN_SKIP
        for number in range(first, stop):
            if number > first:
                packet = self._read()
            if packet is None:
                break
            packet.pts, packet.dts = number, None
            codec.skip_frame = "NONREF" if can_skip and number not in (needed or ()) else "DEFAULT"
            yield from self._decode(packet)
        yield from self._decode(None)

    def _decode(self, packet: "av.Packet[Any] | None") -> list[tuple[int, av.VideoFrame]]:
        try:
            frames = watched(self._codec.decode, packet)
            return [(frame.pts, frame) for frame in frames if frame.pts is not None]
        except av.FFmpegError:
            return []

    def _open(self) -> None:
        self._container, self._stream = open_video(self._path, on_gpu=self.engine == "gpu")
        self._use(self._stream.codec_context)
        self._packets = packets(self._container, self._stream)
        self._next: int | None = 0

    def _use(self, codec: av.VideoCodecContext) -> None:
        # One more than the cores, since each thread at times waits for another's picture.
        codec.thread_type, codec.thread_count = "AUTO", thread_count() + 1 if self.engine == "all cores" else 1
        self._codec = codec

    def _read(self) -> "av.Packet[Any] | None":
        if self._next is not None:
            self._next += 1
        return next(self._packets, None)

    def _go_to(self, target: int) -> "av.Packet[Any] | None":
        if self._next is None or not 0 <= target - self._next <= _READ_ON_PACKETS:
            place = int(np.searchsorted(self._rows["number"], target))
            # Some demuxers land after the place asked for; then ask for an earlier one.
            for earlier in dict.fromkeys(max(place - back, 0) for back in (0, 1, 4)):
                if packet := self._seek(self._rows[earlier], self._rows[place]):
                    return packet
            self.close()
            self._open()
        while self._next is not None and self._next < target:
            self._read()
        return self._read()

    def _seek(self, origin: np.void, wanted: np.void) -> "av.Packet[Any] | None":
        """Seek to one entry and read on to another; None if it was missed."""
        by_bytes = has_loose_clock(self._container)
        self._next = None
        place = origin["position"] if by_bytes else origin["pts"] if origin["pts"] != NO_STAMP else origin["dts"]
        if place == NO_STAMP or wanted["position"] < 0:
            return None
        try:
            watched(self._container.seek, int(place), stream=self._stream, unsupported_byte_offset=by_bytes)
        except av.FFmpegError:
            return None
        self._packets = packets(self._container, self._stream)
        # An edit list can show the same bytes twice, and then only the stamp tells the two apart.
        repeats = np.count_nonzero(self._rows["position"] == wanted["position"]) > 1
        for packet in self._packets:
            if (packet.pos, packet.size) == (wanted["position"], wanted["size"]):
                if not repeats or packet.pts == wanted["pts"]:
                    self._next = int(wanted["number"]) + 1
                    return packet
            elif (packet.pos or 0) > wanted["position"]:
                break
        return None
