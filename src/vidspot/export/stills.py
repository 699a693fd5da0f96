"""A full-size JPEG for each moment, as <label>/<video>_<frame>.jpg."""

from pathlib import Path

from vidspot.errors import InputError
from vidspot.export.pictures import pictures_of
from vidspot.files import numbered, write_bytes
from vidspot.media import jpeg_bytes
from vidspot.moments import Moments
from vidspot.moments.folders import make_label_folders, safe_name


def write_stills(moments: Moments, folder: Path) -> list[Path]:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file; stills need a folder")
    pictures = pictures_of(moments)
    folder.mkdir(parents=True, exist_ok=True)
    label_folders = make_label_folders(folder, (moment.label for moment in moments))
    video_of_still: dict[Path, Path | None] = {}
    for moment, frame, picture in pictures:
        content, stem = jpeg_bytes(picture), safe_name(Path(moment.video or "").stem)
        # Two cards hold a GH010001.MP4 each. A name that is taken, in this run or an earlier one, is left alone.
        for name in numbered(stem):
            path = label_folders[moment.label] / f"{name}_{frame}.jpg"
            if not path.exists():
                write_bytes(path, content)
            elif video_of_still.get(path, moment.video) != moment.video or path.read_bytes() != content:
                continue
            video_of_still[path] = moment.video
            break
    return list(video_of_still)
