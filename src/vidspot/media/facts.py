"""What a video holds, from its timeline or, far sooner, from an MP4's own table of packets."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.index import IndexEntry

from vidspot.errors import UnreadableVideo
from vidspot.media.container import open_video, packets
from vidspot.media.demux import HEAD_BYTES, malformation_test
from vidspot.media.survey import REORDER_PACKETS, displayed_size, end_seconds_of, recorded_at
from vidspot.media.timeline import Stretch, Timeline, usual_step_seconds


@dataclass(frozen=True)
class VideoInfo:
    frames: int
    """Counted, not the header's claim."""
    duration_seconds: float
    width: int
    height: int
    """As displayed."""
    frames_per_second: float
    """The usual rate, where it varies."""
    i_frames: int
    codec: str
    recorded_at: str | None
    damage: tuple[Stretch, ...]


def facts_of(timeline: Timeline) -> VideoInfo:
    return VideoInfo(
        len(timeline),
        round(timeline.duration_seconds, 6),
        timeline.width,
        timeline.height,
        round(1 / timeline.frame_seconds, 3),
        len(timeline.i_frames),
        timeline.codec,
        timeline.recorded_at,
        timeline.damage,
    )


def facts_at_a_glance(path: Path) -> VideoInfo | None:
    """Reads only the first bytes of most packets. None unless the file is an MP4 with nothing odd about it."""
    try:
        container, stream = open_video(path, is_hasty=True)
    except UnreadableVideo:  # Some formats show their tracks only to a longer look.
        return None
    with container:
        if not container.format.name.startswith("mov"):
            return None
        entries, tick_seconds = list(stream.index_entries), float(stream.time_base or 0)
        shown = [entry for entry in entries if not entry.is_discard]
        if len(shown) <= REORDER_PACKETS or not _are_sound(path, stream, entries):
            return None
        try:
            picture = _first_picture(container, stream)
            last_ticks, last_duration_ticks = _last_frame_ticks(container, stream, shown[-REORDER_PACKETS].timestamp)
        except (av.FFmpegError, ValueError):
            return None
        # Each field of an interlaced frame may be a packet; and a file in fragments may list them only as it is read.
        if picture is None or picture.interlaced_frame or len(stream.index_entries) != len(entries):
            return None
        # Decoding stamps step as display stamps do, a little earlier.
        times_seconds = np.sort([entry.timestamp for entry in shown]) * tick_seconds
        times_seconds += last_ticks * tick_seconds - (container.start_time or 0) / av.time_base - times_seconds[-1]
        duration_seconds = end_seconds_of(times_seconds, last_duration_ticks * tick_seconds)
        return VideoInfo(
            len(shown),
            round(duration_seconds, 6),
            *displayed_size(picture, stream),
            round(1 / usual_step_seconds(times_seconds, duration_seconds), 3),
            sum(entry.is_keyframe for entry in shown),
            stream.codec_context.codec.canonical_name,
            recorded_at(container.metadata),
            (),
        )


def _are_sound(path: Path, stream: av.VideoStream, entries: Sequence[IndexEntry]) -> bool:
    is_malformed, file_bytes = malformation_test(stream), path.stat().st_size
    with path.open("rb", buffering=0) as file:
        for entry in entries:
            size_bytes, left_bytes = entry.size, file_bytes - file.seek(entry.pos)
            if not 0 < size_bytes <= left_bytes or is_malformed(file.read(HEAD_BYTES), size_bytes):
                return False
    return True


def _first_picture(container: InputContainer, stream: av.VideoStream) -> av.VideoFrame | None:
    """None if the file begins in the middle of a GOP, where some packets show nothing."""
    with closing(packets(container, stream)) as read:
        first, *others = islice(read, REORDER_PACKETS)
    if not first.is_keyframe or any((packet.pts or 0) < (first.pts or 0) for packet in others):
        return None
    # A copy, since the decoder would drop the picture of a packet that an edit list hides.
    copy = av.Packet(first.size)
    copy.update(bytes(first))
    return next(iter([*stream.codec_context.decode(copy), *stream.codec_context.decode(None)]), None)


def _last_frame_ticks(container: InputContainer, stream: av.VideoStream, from_ticks: int) -> tuple[int, int]:
    """Its stamp, and the last packet's duration."""
    container.seek(from_ticks, stream=stream)
    tail = [(packet.pts or 0, packet.duration or 0, packet.is_discard) for packet in packets(container, stream)]
    return max(ticks for ticks, _, is_hidden in tail if not is_hidden), tail[-1][1]
