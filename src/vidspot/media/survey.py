"""Work out a file's timeline from its packets, decoding only where they leave doubt."""

from contextlib import closing
from datetime import datetime
from pathlib import Path

import av
import numpy as np
import xxhash
from av.container import InputContainer
from numpy.typing import NDArray

from vidspot import progress
from vidspot.errors import UnreadableVideo
from vidspot.media.container import has_loose_clock, open_video
from vidspot.media.decoder import Decoder
from vidspot.media.demux import Demuxed, demux
from vidspot.media.picture import orientation_of
from vidspot.media.samples import samples_of
from vidspot.media.timeline import NO_STAMP, Frames, Stretch, Timeline

REORDER_PACKETS = 16
"""No codec holds a picture back for longer."""
_FEW_PACKETS = 4
"""Enough to check a plain beginning. Decoding more would be a fifth of the search of a short clip."""
_PROGRESSIVE = 1
"""As FFmpeg numbers the orders of fields. Below it is unknown, as HEVC's is."""
CLOCK_JUMP_SECONDS = 10
"""In a transport stream, FFmpeg too takes a larger step for a break in the clock."""
_FORMATS_WITH_DISPLAY_STAMPS = ("mov", "matroska", "mpegts", "flv", "mxf", "nut")


def survey(path: Path) -> Timeline:
    container, stream = open_video(path)
    with container:
        demuxed = demux(path, container, stream)
        if not len(demuxed.table):
            raise UnreadableVideo(f"{path}: holds no frames")
        stamps_seconds = _stamps_seconds(demuxed, container, stream)
        # AVI and raw streams store decoding order alone; where pictures are reordered, only a decoder knows how.
        order_is_unknown = (
            stream.codec_context.has_b_frames
            and not container.format.name.startswith(_FORMATS_WITH_DISPLAY_STAMPS)
            and (
                has_loose_clock(container)
                or container.format.name == "avi"
                or bool((np.diff(stamps_seconds) >= 0).all())
            )
            and (container.format.name != "mpeg" or NO_STAMP in demuxed.table["pts"])
        )
        head_packets = _FEW_PACKETS if _begins_plainly(demuxed, stamps_seconds, stream) else REORDER_PACKETS
        shown, first_picture = _shown_packets(path, demuxed, stamps_seconds, order_is_unknown, head_packets)
        times_seconds = np.sort(stamps_seconds[shown])
        duration_seconds = end_seconds_of(times_seconds, float(demuxed.last_duration_ticks * (stream.time_base or 0)))
        (width, height), orientation = displayed_size(first_picture, stream), orientation_of(first_picture)
        damage = _damage(demuxed, stamps_seconds, times_seconds, _median_step_seconds(times_seconds))
        if (promised := _promised_seconds(demuxed, container, stream, duration_seconds)) > duration_seconds:
            damage.append(Stretch(duration_seconds, promised))
        colours = first_picture.colorspace, first_picture.color_range, first_picture.color_trc
        digest = xxhash.xxh3_128(repr((demuxed.digest, width, height, orientation, colours)).encode())
        digest.update(times_seconds.data)
        digest.update(shown.data)
        samples, codec_setup = samples_of(demuxed, container, stream)
        return Timeline(
            times_seconds=times_seconds,
            packet_of_frame=shown.astype(np.int32),
            entry_rows=demuxed.entry_rows,
            packet_count=len(demuxed.table),
            duration_seconds=duration_seconds,
            width=width,
            height=height,
            orientation=orientation,
            codec=stream.codec_context.codec.canonical_name,
            recorded_at=recorded_at(container.metadata),
            damage=joined(damage),
            digest=digest.hexdigest(),
            samples=samples,
            codec_setup=codec_setup,
        )


def displayed_size(picture: av.VideoFrame, stream: av.VideoStream) -> tuple[int, int]:
    width, height = round(picture.width * (stream.sample_aspect_ratio or 1)), picture.height
    return (height, width) if orientation_of(picture)[0] else (width, height)


def end_seconds_of(times_seconds: NDArray[np.float64], last_packet_seconds: float) -> float:
    return float(times_seconds[-1] + (max(last_packet_seconds, _median_step_seconds(times_seconds)) or 1 / 25))


def _median_step_seconds(times_seconds: NDArray[np.float64]) -> float:
    return float(np.median(np.diff(times_seconds))) if len(times_seconds) > 1 else 0


def joined(stretches: list[Stretch]) -> tuple[Stretch, ...]:
    """In order, with those under a second apart made one."""
    result: list[Stretch] = []
    for stretch in sorted(stretches):
        if result and stretch.start_seconds < result[-1].end_seconds + 1:
            result[-1] = Stretch(result[-1].start_seconds, max(result[-1].end_seconds, stretch.end_seconds))
        else:
            result.append(stretch)
    return tuple(result)


def _stamps_seconds(demuxed: Demuxed, container: InputContainer, stream: av.VideoStream) -> NDArray[np.float64]:
    """Each packet's time on a player's clock."""
    # FFmpeg makes up an AVI's display stamps, a frame late.
    ticks = demuxed.table["dts" if container.format.name == "avi" else "pts"]
    origin_seconds = (container.start_time or 0) / av.time_base
    if NO_STAMP not in ticks and not has_loose_clock(container):
        return np.asarray(ticks * float(stream.time_base or 0) - origin_seconds)
    known, numbers = np.flatnonzero(ticks != NO_STAMP), np.arange(len(ticks))
    step_seconds = 1 / float(stream.guessed_rate or stream.average_rate or 25)
    if not len(known):
        return np.asarray(numbers * step_seconds, np.float64)
    seconds = ticks[known] * float(stream.time_base or 0) - origin_seconds
    if has_loose_clock(container):
        steps = np.diff(seconds)
        # Reordering steps back by a few frames; recordings that were joined step back by more, at an I-frame.
        restarts = np.isin(known[1:], demuxed.entry_rows["number"]) & (steps <= 0)
        for place in np.flatnonzero(restarts | (np.abs(steps) > CLOCK_JUMP_SECONDS)) + 1:
            resumes = seconds[max(place - REORDER_PACKETS, 0) : place].max() + step_seconds
            seconds[place:] += resumes - seconds[place : place + REORDER_PACKETS].min()
    before = np.maximum(np.searchsorted(known, numbers, side="right") - 1, 0)
    return np.asarray(seconds[before] + (numbers - known[before]) * step_seconds)


def _begins_plainly(demuxed: Demuxed, stamps_seconds: NDArray[np.float64], stream: av.VideoStream) -> bool:
    """With a sound, progressive I-frame that is shown first, and stamps that own to any reordering at once."""
    head, first_steps = slice(REORDER_PACKETS), np.diff(stamps_seconds[:_FEW_PACKETS])
    is_whole = demuxed.table["is_key"][0] and not (demuxed.is_broken[head] | demuxed.is_hidden[head]).any()
    is_ordered = not stream.codec_context.has_b_frames or (first_steps < 0).any()
    is_progressive = stream.codec_context.field_order <= _PROGRESSIVE
    return bool(is_whole and is_ordered and is_progressive and stamps_seconds[head].argmin() == 0)


def _shown_packets(
    path: Path, demuxed: Demuxed, stamps_seconds: NDArray[np.float64], order_is_unknown: bool, head_packets: int
) -> tuple[Frames, av.VideoFrame]:
    """The packets that give a picture, in display order, and the first picture."""
    table, is_shown = demuxed.table, ~demuxed.is_hidden
    entries = demuxed.entry_rows["number"]

    def next_entry(packet: int) -> int:
        return int(np.append(entries, len(table))[np.searchsorted(entries, packet, side="right")])

    with closing(Decoder(path, demuxed.entry_rows)) as decoder:
        # A recording may start in the middle of a GOP, so its first packets may give nothing.
        first_picture, head, stop = None, [], int(np.argmax(is_shown))
        while first_picture is None and stop < len(table):
            stop = min((next_entry(2 * stop) if stop > np.argmax(is_shown) else stop) + head_packets, len(table))
            for packet, picture in decoder.run(0, stop):
                first_picture = first_picture or picture
                head.append(packet)
        if first_picture is None:
            raise UnreadableVideo(f"{path}: none of its frames can be decoded")
        is_shown[:stop] &= stamps_seconds[:stop] >= stamps_seconds[head].min()
        expected = np.flatnonzero(is_shown[:stop])
        # They disagree when stamps are wrong, or when each field of an interlaced frame is a packet.
        if not order_is_unknown and head == expected[np.argsort(stamps_seconds[expected], kind="stable")].tolist():
            checked_to = 0
            for suspect in np.flatnonzero(demuxed.is_broken | demuxed.follows_hole).tolist():
                if suspect >= checked_to - REORDER_PACKETS:
                    start = int(entries[max(int(np.searchsorted(entries, suspect)) - 2, 0)])
                    checked_to = min(next_entry(suspect) + REORDER_PACKETS, len(table))
                    decoded = [packet for packet, _ in decoder.run(start, checked_to)]
                    is_shown[suspect:checked_to] &= np.isin(np.arange(suspect, checked_to), decoded)
                    if checked_to == len(table):
                        break
            shown = np.flatnonzero(is_shown)
            return shown[np.argsort(stamps_seconds[shown], kind="stable")], first_picture

    order = []
    with closing(Decoder(path, demuxed.entry_rows, "all cores")) as decoder:
        for packet, _ in decoder.run(0, len(table)):
            order.append(packet)
            progress.report(f"Counting the frames of {path.name}", packet, len(table))
    progress.report(f"Counting the frames of {path.name}", len(table), len(table))
    return np.array(list(dict.fromkeys(order or head))), first_picture


def _damage(
    demuxed: Demuxed, stamps_seconds: NDArray[np.float64], times_seconds: NDArray[np.float64], step_seconds: float
) -> list[Stretch]:
    """Broken packets, and the time that is missing where the demuxer lost its way."""
    damage = [Stretch(seconds, seconds + step_seconds) for seconds in stamps_seconds[demuxed.is_broken].tolist()]
    for suspect in np.flatnonzero(demuxed.is_broken | demuxed.follows_hole):
        near = stamps_seconds[max(suspect - REORDER_PACKETS, 0) : suspect + REORDER_PACKETS]
        first, last = np.searchsorted(times_seconds, [near.min(), near.max()])
        times = times_seconds[max(first - 1, 0) : last + 1]
        for gap in np.flatnonzero(np.diff(times) > 1.5 * step_seconds):
            damage.append(Stretch(float(times[gap] + step_seconds), float(times[gap + 1])))
    return damage


def _promised_seconds(
    demuxed: Demuxed, container: InputContainer, stream: av.VideoStream, duration_seconds: float
) -> float:
    """The length that the header gives, if the file ends well before it; otherwise 0."""
    if container.format.name == "avi":
        # FFmpeg scales an AVI's duration to the bytes that are there, but keeps its count of frames.
        promised_seconds = float(stream.frames * (stream.time_base or 0))
    else:
        promised_seconds = (container.duration or 0) / av.time_base
    lacks_packets = container.format.name.startswith("mov") and len(stream.index_entries) > len(demuxed.table)
    ends_early = not has_loose_clock(container) and promised_seconds > max(demuxed.end_seconds, duration_seconds) + 1
    return promised_seconds if lacks_packets or (ends_early and not container.format.name.startswith("mov")) else 0


def recorded_at(metadata: dict[str, str]) -> str | None:
    # Apple's tag keeps the local time zone; the standard one is in UTC.
    for tag in ("com.apple.quicktime.creationdate", "creation_time"):
        try:
            start = datetime.fromisoformat(metadata.get(tag, ""))
        except ValueError:
            continue
        if 1980 < start.year < 9000:  # A camera whose clock was never set says 1904, 1970 or 1980.
            return start.isoformat()
    return None
