"""How a table names its videos."""

import os
import re
import unicodedata
from pathlib import Path, PureWindowsPath


def locate(cell: str, folder: Path) -> Path:
    """The local file that a table in `folder` means. It need not exist: only some commands open it."""
    if re.match(r"[a-zA-Z][\w+.-]+://", cell):
        raise ValueError(f"{cell!r} is a URL; vidspot opens local files only")
    if "\0" in cell:
        raise ValueError(f"{cell!r} is not a file name")
    as_written = folder / os.path.expanduser(cell)  # noqa: PTH111 (Path.expanduser raises for "~draft.mp4")
    if os.path.exists(as_written):  # noqa: PTH110 (Path.exists raises for a name that is too long)
        return as_written.resolve()
    windows = PureWindowsPath(cell)
    if windows.drive and os.name != "nt":
        # Written on another computer: the table and its videos have moved together, so try ever shorter tails.
        guesses = [(folder, windows.parts[start:]) for start in range(1, len(windows.parts))]
    elif windows.anchor:
        guesses = [(Path(windows.anchor.replace("\\", "/")), windows.parts[1:])]
    else:
        guesses = [(folder, windows.parts)]
    found = (path for start, parts in guesses if (path := _ignoring_case(start, parts)))
    return Path(os.path.realpath(next(found, as_written)))


def _ignoring_case(folder: Path, parts: tuple[str, ...]) -> Path | None:
    """Follow `parts` as Windows and macOS would; None unless exactly one file fits."""
    for part in parts:
        try:
            fits = (
                [folder / part]
                if (folder / part).exists()
                else [p for p in folder.iterdir() if folded(p.name) == folded(part)]
            )
        except OSError:
            return None
        if len(fits) != 1:
            return None
        folder = fits[0]
    return folder


def folded(name: str) -> str:
    """The same for all names that Windows or macOS take for one."""
    return unicodedata.normalize("NFC", name).casefold()


def name_from(folder: Path, video: Path) -> str:
    """Relative where the video lies in or beside the table's folder, so that both can move together."""
    folder, video = folder.resolve(), video.resolve()
    if not video.is_relative_to(folder) and (len(folder.parts) < 3 or not video.is_relative_to(folder.parent)):
        return video.as_posix()
    name = Path(os.path.relpath(video, folder)).as_posix()
    # "./" keeps a name like "=a.mp4" from being a formula, and leaves it a path that other programs can open.
    return name if name[0].isalnum() or name[0] in "._" else f"./{name}"
