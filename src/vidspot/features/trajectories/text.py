"""Read the original extractor's text files, which run to hundreds of gigabytes, a little at a time."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from vidspot import progress
from vidspot.errors import InputError
from vidspot.features.trajectories import COLUMN_COUNT, LAST_FRAME, Tracks

_ROWS_AT_ONCE, _LONGEST_ROW_LETTERS = 2000, 100 * COLUMN_COUNT


def read_tracks(path: Path) -> Iterator[Tracks]:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    latest, done_bytes, size_bytes = 0.0, 0, path.stat().st_size
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = enumerate(iter(lambda: file.readline(_LONGEST_ROW_LETTERS), ""), 1)
        filled = ((number, line) for number, line in lines if line.strip())
        while rows := list(itertools.islice(filled, _ROWS_AT_ONCE)):
            if (tracks := _parsed([line for _, line in rows])) is None:
                number = next(number for number, line in rows if _parsed([line]) is None)
                raise InputError(f"{path}, row {number}: is not a trajectory, which is {COLUMN_COUNT} numbers")
            if (is_early := np.diff(tracks[:, LAST_FRAME], prepend=latest) < 0).any():
                raise InputError(f"{path}, row {rows[int(is_early.argmax())][0]}: its frame is before the row above's")
            latest = tracks[-1, LAST_FRAME]
            done_bytes += sum(len(line) for _, line in rows)
            progress.report(f"Reading {path.name}", done_bytes, size_bytes)
            yield tracks
    progress.report(f"Reading {path.name}", 1, 1)


def _parsed(lines: list[str]) -> Tracks | None:
    try:
        tracks = np.loadtxt(lines, np.float32, comments=None, ndmin=2)
    except ValueError:
        return None
    return tracks if tracks.shape[1] == COLUMN_COUNT and np.isfinite(tracks).all() else None
