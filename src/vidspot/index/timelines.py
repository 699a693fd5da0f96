"""Timelines kept between runs, since making one reads the whole file."""

import json
from dataclasses import fields
from pathlib import Path

import xxhash

from vidspot.errors import UnreadableVideo
from vidspot.files import PathLike
from vidspot.index.cache import index_folder, load_arrays, mark_used, save_arrays
from vidspot.media import DECODER_VERSION, Stretch, Timeline, Video, VideoInfo, one_video
from vidspot.media.facts import facts_at_a_glance, facts_of
from vidspot.media.survey import joined

_ARRAYS = ("times_seconds", "packet_of_frame", "entry_rows", "samples")


def open_video(path: Path) -> Video:
    """A file that was moved or touched in any way is read again; its features are then found by its content."""
    place = _place_of(path)
    if stored := load_arrays(place, "facts", *_ARRAYS):
        mark_used(place)
        facts = json.loads(stored[0].item()) | dict(zip(_ARRAYS, stored[1:], strict=True))
        facts["orientation"] = tuple(facts["orientation"])
        facts["damage"] = tuple(Stretch(*stretch) for stretch in facts["damage"])
        return Video(path, Timeline(**facts))
    video = Video(path)
    if _place_of(path) == place:  # Otherwise it is still being written.
        keep_timeline(video)
    return video


def info(video: PathLike) -> VideoInfo:
    """What the video holds: its counted frames, duration, displayed size and damage."""
    path = one_video(Path(video))
    # A kept timeline also knows of damage that only decoding has shown.
    glanced = None if _place_of(path).exists() else facts_at_a_glance(path)
    return glanced or facts_of(open_video(path).timeline)


def keep_timeline(video: Video) -> None:
    facts, place = (
        {field.name: getattr(video.timeline, field.name) for field in fields(Timeline)},
        _place_of(video.path),
    )
    if stored := load_arrays(place, "facts"):  # Another worker may have met damage in its own stretch.
        facts["damage"] = joined(
            [*facts["damage"], *(Stretch(*each) for each in json.loads(stored[0].item())["damage"])]
        )
    arrays = {name: facts.pop(name) for name in _ARRAYS}
    save_arrays(place, arrays | {"facts": json.dumps(facts)})


def file_identity(path: Path) -> tuple[object, ...]:
    try:
        status = path.stat()
    except OSError as error:
        raise UnreadableVideo(f"{path}: {(error.strerror or 'cannot be opened').lower()}") from None
    # The change time catches an edit that puts the modification time back. Another FFmpeg may split packets otherwise.
    return path.resolve(), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns, DECODER_VERSION


def _place_of(path: Path) -> Path:
    return index_folder() / "timelines" / f"{xxhash.xxh3_128_hexdigest(ascii(file_identity(path)).encode())}.npz"
