"""Which files in a folder are videos or stills."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from vidspot.errors import InputError
from vidspot.files import VIDEO_SUFFIXES

STILL_SUFFIXES = frozenset((".avif", ".bmp", ".heic", ".heif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"))


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """In name order, at any depth. Hidden files and folders are passed over."""
    found: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += (Path(parent, name) for name in names if not name.startswith("."))
    return sorted(path for path in found if path.suffix.lower() in suffixes)


def videos_in(paths: Iterable[Path]) -> list[Path]:
    """Each file that is named and each video in a folder that is named, once."""
    videos: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            is_url = path.parts[0].endswith(":") and len(path.parts[0]) > 2
            raise InputError(f"{path}: {'is a URL; vidspot opens local files only' if is_url else 'no such file'}")
        found = files_in(path, VIDEO_SUFFIXES) if path.is_dir() else [path]
        if not found:
            raise InputError(f"{path}: holds no videos")
        for video in found:
            videos.setdefault(video.resolve(), video)
    return list(videos.values())


def one_video(path: Path) -> Path:
    if path.is_dir():
        raise InputError(f"{path}: is a folder; name one video")
    return videos_in([path])[0]
