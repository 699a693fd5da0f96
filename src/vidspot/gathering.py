"""Read whatever a user gives as examples."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from vidspot.detect.examples import Still
from vidspot.detector import Detector
from vidspot.detector_file import is_detector_file
from vidspot.errors import InputError
from vidspot.files import VIDEO_SUFFIXES, PathLike
from vidspot.jobs import Videos, named_paths
from vidspot.media import STILL_SUFFIXES, files_in, videos_in
from vidspot.moments import DEFAULT_LABEL, Moment, Moments, parse_place
from vidspot.moments.folders import label_of_folder

Example = PathLike | Moment | Detector
Like = Example | Iterable[Example]
"""A moments table, moments, a detector or its file, stills, or a folder of stills; or several of these."""
At = str | float | Iterable[str | float]
"""Places in the first video. A number is seconds; text may be "83.5", "1:23.5" or "2505f"."""


@dataclass
class Examples:
    searched: list[Path]
    moments: list[Moment] = field(default_factory=list)
    stills: list[Still] = field(default_factory=list)
    detectors: list[Detector] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    """All that is read, which no output may replace."""


def gather(like: Like | None, at: At = (), videos: Videos = ()) -> Examples:
    """Read the examples, and list the videos to search. Marks that name no video are in the one that is searched."""
    named = named_paths(videos)
    searched = videos_in(named)
    examples = Examples(searched, files=[*searched])
    for example in [like] if isinstance(like, str | os.PathLike | Moment | Detector) else like or ():
        if isinstance(example, Moment):
            examples.moments.append(example)
        elif isinstance(example, Detector):
            examples.detectors.append(example)
        else:
            _read_into(examples, Path(example))
    if len(searched) == 1:
        examples.moments = [replace(moment, video=moment.video or searched[0].resolve()) for moment in examples.moments]
    for place in at if isinstance(at, Iterable) and not isinstance(at, str) else [at]:
        if not named or len(videos_in(named[:1])) > 1:
            raise InputError(f"--at {place}: name the video that it is in first, before any folder")
        examples.moments.append(replace(parse_place(str(place)), video=searched[0].resolve()))
    examples.moments = list(Moments(examples.moments).with_labels_unified())
    examples.files += Moments(examples.moments).videos
    return examples


def _read_into(examples: Examples, path: Path) -> None:
    if not path.exists():
        raise InputError(f"{path}: no such file")
    suffix = path.suffix.lower()
    if path.is_dir():
        found = files_in(path, STILL_SUFFIXES)
        if not found:
            raise InputError(f"{path}: holds no stills")
        for still in found:
            top, *below = still.relative_to(path).parts
            examples.stills.append(Still(still, label_of_folder(path / top) if below else DEFAULT_LABEL))
        examples.files += found
    elif suffix in STILL_SUFFIXES:
        examples.stills.append(Still(path, DEFAULT_LABEL))
    elif suffix in VIDEO_SUFFIXES:
        examples.moments.append(Moment(path.resolve(), origin=str(path)))
    elif is_detector_file(path):
        examples.detectors.append(Detector.load(path))
    elif moments := Moments.load(path):
        examples.moments += moments
    else:
        raise InputError(f"{path}: has no marks under its header")
    examples.files.append(path)
