"""Writing files so that a reader sees the old one or the whole new one, and never loses an input."""

import itertools
import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from vidspot.errors import InputError

PathLike = str | os.PathLike[str]

VIDEO_SUFFIXES = frozenset(
    {
        *(".3g2", ".3gp", ".asf", ".avi", ".dav", ".dv", ".flv", ".h264", ".h265", ".hevc", ".m2t", ".m2ts", ".m2v"),
        *(".m4v", ".mkv", ".mod", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".tod", ".ts", ".vob"),
        *(".webm", ".wmv", ".y4m"),
    }
)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary path to write to, which takes the place of `path` if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # The suffix stays, because image and video writers choose their format by it.
    partial = path.with_name(f".{uuid.uuid4().hex}.partial{path.suffix}")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        if error.errno and error.filename is None:  # A full disk, say.
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes | memoryview) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content)


def numbered(stem: str) -> Iterator[str]:
    """Names to try until one is free: the stem itself, then stem~2, stem~3 and so on."""
    yield stem
    yield from (f"{stem}~{copy}" for copy in itertools.count(2))


def check_output(output: Path, inputs: Iterable[Path]) -> None:
    """Refuse an output file that cannot be written, or that is one of the inputs under any name."""
    # "-o *.mp4" makes the first video the output, and it is then no input.
    if output.suffix.lower() in VIDEO_SUFFIXES:
        raise InputError(f"{output}: is a video's name, and no video is written here; choose another name")
    if output.is_dir():
        raise InputError(f"{output}: is a folder; name a file to write")
    if output.exists() and not output.is_file():
        raise InputError(f"{output}: is not an ordinary file; name a file to write")
    for path in inputs:
        if output.samefile(path) if output.exists() and path.exists() else output.resolve() == path.resolve():
            raise InputError(f"{output}: this run also uses that file, which would be overwritten; choose another name")
    folder = next(parent for parent in output.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{output}: cannot be written, because {folder} is not a writable folder")
