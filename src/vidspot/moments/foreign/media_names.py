"""Find here the video that a file from another computer names."""

import os
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from vidspot.errors import InputError
from vidspot.moments.paths import folded, locate


def media_here(names: Sequence[str], path: Path, videos: Sequence[Path]) -> Path:
    """`names` are the ways in which the file at `path` names one video."""
    file_name = PureWindowsPath(names[0]).name
    try:
        places = [locate(name, path.parent) for name in (*names, file_name)]
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    same_name = [video for video in videos if folded(video.name) == folded(file_name)]
    found = [place for place in places[:-1] if os.path.isfile(place)] or same_name  # noqa: PTH113 (it never raises)
    if found is same_name and len(found) > 1:
        raise InputError(f"{path}: its video {file_name} may be {found[0]} or {found[1]}; search one of them")
    if not found and not os.path.isfile(places[-1]):  # noqa: PTH113
        raise InputError(f"{path}: its video {file_name} is neither beside it nor among those searched")
    return (found or places[-1:])[0].resolve()
