"""An MP4 for each moment, as <label>/<video>_<frame>-<end frame>.mp4."""

import filecmp
import tempfile
from pathlib import Path

from vidspot import progress
from vidspot.errors import InputError
from vidspot.export.formats import distinct_stems, entries_of
from vidspot.files import numbered
from vidspot.index import placed
from vidspot.media.clips import write_clip
from vidspot.moments import Moments
from vidspot.moments.folders import make_label_folders

AROUND_SECONDS = 1
"""A key frame's clip reaches so far each way."""


def write_clips(moments: Moments, folder: Path) -> list[Path]:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file; clips need a folder")
    videos, written = list(placed(moments)), list[Path]()
    folder.mkdir(parents=True, exist_ok=True)
    label_folders = make_label_folders(folder, (moment.label for moment in moments))
    for (video, own), stem in zip(videos, distinct_stems([video.path for video, _ in videos]), strict=True):
        with video, tempfile.TemporaryDirectory(prefix=".", dir=folder) as scratch:
            for entry in entries_of(video, own):
                start, end, new = entry.frame, entry.end_frame, Path(scratch, "clip.mp4")
                if entry.is_point:
                    start, last = video.timeline.frames_at(
                        [entry.start_seconds + side * AROUND_SECONDS for side in (-1, 1)]
                    )
                    end = last + 1
                label_folders[entry.moment.label].mkdir(exist_ok=True)
                write_clip(video, range(start, end), new)
                # A name that holds another video is left alone.
                names = (f"{name}_{start}-{end}.mp4" for name in numbered(stem))
                paths = (label_folders[entry.moment.label] / name for name in names)
                written.append(
                    new.replace(next(p for p in paths if not p.exists() or filecmp.cmp(p, new, shallow=False)))
                )
                progress.report("Exporting", len(written), len(moments))
    return list(dict.fromkeys(written))
