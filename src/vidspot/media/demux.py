"""One pass over a file's packets, without decoding: their table, a hash of them, and signs of damage."""

import os
import struct
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
import numpy as np
import xxhash
from av.container import InputContainer
from numpy.typing import NDArray

from vidspot import progress
from vidspot.errors import UnreadableVideo
from vidspot.media.container import packets
from vidspot.media.timeline import ENTRY, NO_STAMP

_FLAGS = ("is_key", "is_hidden", "is_broken", "follows_hole")
_PACKET = np.dtype(
    [("pts", "i8"), ("dts", "i8"), ("position", "i8"), ("size", "i4"), *((name, "?") for name in _FLAGS)]
)
_PACKED = struct.Struct("=qqqi????")
MOST_PACKETS = 50_000_000
"""Nineteen days at 30 frames/s."""
HEAD_BYTES, _AVI_CHUNK_HEADER_BYTES = 8, 8
_SKIPPED_BYTES = 256
"""More than Matroska or AVI put between two packets, unless the demuxer skipped damage there."""
_PADDED_SHARE = 0.05
"""If more packets than this follow a hole, the holes are padding."""


@dataclass(frozen=True)
class Demuxed:
    table: NDArray[Any]
    entry_rows: NDArray[Any]
    is_hidden: NDArray[np.bool_]
    """Decoded for others' sake but not shown, as an edit list says."""
    is_broken: NDArray[np.bool_]
    follows_hole: NDArray[np.bool_]
    last_duration_ticks: int
    end_seconds: float
    """Where the longest track ends, on the file's own clock."""
    digest: str
    changes_setup: bool
    """The codec's header is replaced on the way."""


def demux(path: Path, container: InputContainer, stream: av.VideoStream) -> Demuxed:
    # Packed, since ten hours are a million packets.
    values, digest, file_bytes = bytearray(), xxhash.xxh3_128(), os.path.getsize(path)  # noqa: PTH202
    is_malformed = malformation_test(stream)
    counts_bytes = container.format.name.startswith(("matroska", "avi"))
    ends_ticks: dict[int, int] = {}
    read_to, hole, duration_ticks, changes_setup = 0, False, 0, False
    avi_index = {entry.pos: entry.timestamp for entry in stream.index_entries} if container.format.name == "avi" else {}
    digest.update(stream.codec_context.extradata or b"")
    for count, packet in enumerate(packets(container)):
        pts, dts, position, size = packet.pts, packet.dts, packet.pos, packet.size
        content = memoryview(packet)
        digest.update(content)
        if pts is not None:
            ends_ticks[packet.stream_index] = max(
                ends_ticks.get(packet.stream_index, pts), pts + (packet.duration or 0)
            )
        if position is not None:
            hole |= counts_bytes and read_to > 0 and position - read_to > _SKIPPED_BYTES
            read_to = max(read_to, position + size)
        if count % 1024 == 1023:
            if max(len(values) // _PACKED.size, len(stream.index_entries)) > MOST_PACKETS:
                raise UnreadableVideo(f"{path}: has over {MOST_PACKETS:,} frames, which is the limit")
            progress.report(f"Reading {path.name}", read_to, file_bytes)
        if packet.stream_index != stream.index:
            continue
        changes_setup |= packet.is_keyframe and packet.has_sidedata("new_extradata")
        stamps = NO_STAMP if pts is None else pts, NO_STAMP if dts is None else dts
        flags = packet.is_keyframe, packet.is_discard, packet.is_corrupt or is_malformed(content, size), hole
        values += _PACKED.pack(*stamps, -1 if position is None else position, size, *flags)
        hole, duration_ticks = False, packet.duration or 0
    progress.report(f"Reading {path.name}", file_bytes, file_bytes)

    table = np.frombuffer(values, _PACKET)
    is_key, is_hidden, is_broken, follows_hole = (table[name] for name in _FLAGS)
    if follows_hole.sum() > max(_PADDED_SHARE * len(table), 2):
        follows_hole[:] = 0
    if container.format.name == "avi":
        # An AVI's clock is a count of packets, which falls behind at damage. Its index still knows their places.
        table["pts"] = NO_STAMP
        indexed_ticks = [
            avi_index.get(position - _AVI_CHUNK_HEADER_BYTES, 0) for position in table["position"].tolist()
        ]
        table["dts"] += np.maximum.accumulate(np.maximum(indexed_ticks - table["dts"], 0)).astype(np.int64)
    end_seconds = max((float(end * (container.streams[n].time_base or 0)) for n, end in ends_ticks.items()), default=0)
    is_entry = is_key & (table["position"] >= 0) & ~is_broken
    is_entry[:1] = True
    entry_rows = np.empty(np.count_nonzero(is_entry), ENTRY)
    for name in ENTRY.names or ():
        entry_rows[name] = np.flatnonzero(is_entry) if name == "number" else table[name][is_entry]
    return Demuxed(
        table,
        entry_rows,
        is_hidden,
        is_broken,
        follows_hole,
        duration_ticks,
        end_seconds,
        digest.hexdigest(),
        changes_setup,
    )


def malformation_test(stream: av.VideoStream) -> Callable[[bytes | memoryview, int], bool]:
    """Of a packet's first `HEAD_BYTES` or more, and its size."""
    header, name = stream.codec_context.extradata or b"", stream.codec_context.name
    # In MP4 and Matroska, H.264 and HEVC packets start with a length, which damage nearly always spoils.
    if (place := {"h264": 4, "hevc": 21}.get(name)) and len(header) > place and header[0] == 1:
        length_bytes = (header[place] & 3) + 1
        return lambda head, size: not 0 < int.from_bytes(head[:length_bytes]) <= size - length_bytes
    return lambda head, _: head[:HEAD_BYTES] == bytes(HEAD_BYTES) and name != "rawvideo"
