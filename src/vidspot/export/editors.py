"""For video editors: LosslessCut's segments, and cuts of the moments end to end as EDL and OpenTimelineIO."""

from vidspot.errors import InputError
from vidspot.export.formats import Entry, Page
from vidspot.media.timecode import Timecode, timecode_of
from vidspot.moments.cells import csv_text

_MOST_EVENTS = 999


def losslesscut(page: Page) -> bytes:
    """It reads three decimals, and takes a row with no end for a marker."""
    rows = (
        (f"{entry.start_seconds:.3f}", "" if entry.is_point else f"{entry.end_seconds:.3f}", entry.moment.label)
        for entry in page.entries
    )
    return csv_text(rows).encode(errors="replace")


def edl(page: Page) -> bytes:
    """CMX 3600."""
    if len(page.entries) > _MOST_EVENTS:
        raise InputError(
            f"{page.path}: an EDL holds {_MOST_EVENTS} events, not {len(page.entries)}; export otio instead"
        )
    timecode, name = timecode_of(page.video.path, page.video.timeline), " ".join(page.video.path.name.split())
    lines, recorded = [f"TITLE: {name}", f"FCM: {'DROP' if timecode.drops_frames else 'NON-DROP'} FRAME"], 0
    for number, entry in enumerate(page.entries, 1):
        first, length = _counts(entry, page, timecode)
        times = " ".join(map(timecode.text_of, (first, first + length, recorded, recorded + length)))
        lines += [
            "",
            f"{number:03}  AX       V     C        {times}",
            f"* FROM CLIP NAME:  {name}",
            f"* COMMENT: {entry.line}",
        ]
        recorded += length
    return "\n".join([*lines, ""]).encode(errors="replace")


def otio(page: Page) -> bytes:
    from opentimelineio import adapters, opentime, schema

    timeline, timecode = page.video.timeline, timecode_of(page.video.path, page.video.timeline)

    def counted(first: int, length: int) -> opentime.TimeRange:
        return opentime.TimeRange(*(opentime.RationalTime(count, timecode.rate) for count in (first, length)))

    length = max(round((timeline.duration_seconds - timeline.times_seconds[0]) * timecode.rate), 1)
    track = schema.Track(kind=schema.TrackKind.Video)
    for entry in page.entries:
        media = schema.ExternalReference(page.video.path.absolute().as_uri(), counted(timecode.first_frame, length))
        track.append(schema.Clip(entry.moment.label, media, counted(*_counts(entry, page, timecode))))
    cut = schema.Timeline(page.video.path.stem, [track], global_start_time=opentime.RationalTime(0, timecode.rate))
    return str(adapters.write_to_string(cut, "otio_json")).encode()


def _counts(entry: Entry, page: Page, timecode: Timecode) -> tuple[int, int]:
    """The first frame's count, and the length. Editors lay a variable rate on a steady one, so this goes by time."""
    origin_seconds = float(page.video.timeline.times_seconds[0])
    first, stop = (
        round((seconds - origin_seconds) * timecode.rate) for seconds in (entry.start_seconds, entry.end_seconds)
    )
    return timecode.first_frame + first, max(stop - first, 1)
