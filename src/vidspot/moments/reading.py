"""Read a moments table as people save it from a spreadsheet or type it."""

import csv
import functools
import io
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import webencodings

from vidspot.errors import InputError
from vidspot.moments.cells import unescape
from vidspot.moments.moment import DEFAULT_LABEL, Box, Moment
from vidspot.moments.paths import locate
from vidspot.moments.spelling import grouping_mark, parse_frame, parse_number, parse_seconds

COLUMNS = (
    *("video", "label", "time", "frame", "end_time", "end_frame"),
    *(*Box._fields, "score", "match", "best_time", "recorded_at"),
)
LARGEST_TABLE_BYTES, MOST_ROWS = 256 * 2**20, 5_000_000

_DECIMAL_COLUMNS = ("time", "end_time", "best_time", "score", *Box._fields)
_COLUMN_OF_LETTERS = {name.replace("_", ""): name for name in COLUMNS}
# The comma is not first, so that under a one-column header "83,5" stays one cell.
_SEPARATORS = ";,\t| "
_TITLE_ROWS = 50
_EMPTY = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
_ANSWERS = dict.fromkeys(("yes", "y", "true", "1", "1.0"), True) | dict.fromkeys(
    ("no", "n", "false", "0", "0.0"), False
)

T = TypeVar("T")


def read_table(path: Path) -> list[Moment]:
    text = text_of(path)
    if not (header := find_header(text, path)):
        raise InputError(f"{path}: no header row with a 'video', 'time' or 'frame' column")
    separator, header_row = header
    rows = itertools.islice(rows_of(text, separator, path), header_row - 1, None)
    names = _column_names(next(rows)[1], f"{path}, row {header_row}")
    records = []
    for number, cells in rows:
        origin = f"{path}, row {number}"
        if any(cell for cell, name in itertools.zip_longest(cells, names) if name is None):
            raise InputError(
                f"{origin}: has more cells than the header; put quotes around any cell that holds {separator!r}"
            )
        is_comment = bool(cells) and cells[0].startswith(("# ", "```")) and not any(cells[1:])
        if any(cells) and not is_comment and [_known(cell) or cell for cell in cells] != names:
            records.append((origin, {name: cell for name, cell in zip(names, cells, strict=False) if name and cell}))
    if len(records) > 1 and "video" in names and _is_total(records[-1][1]):
        records.pop()
    decimal_marks = _decimal_marks([record for _, record in records], separator)
    find_video = functools.cache(lambda cell: locate(unescape(cell), path.parent))
    return [_moment(record, origin, decimal_marks, find_video) for origin, record in records]


def check_size(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"{path}: {'is not a file' if path.exists() else 'no such file'}")
    if path.stat().st_size > LARGEST_TABLE_BYTES:
        raise InputError(f"{path}: is over {LARGEST_TABLE_BYTES // 2**20} MB, too large for a moments table")


def text_of(path: Path) -> str:
    try:
        check_size(path)
        text: str = webencodings.decode(path.read_bytes(), "utf-8", errors="strict")[0]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        row = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, row {row}: is not UTF-8 text; save the table as 'CSV UTF-8'") from None
    if max(text.count("\n"), text.count("\r")) > MOST_ROWS + _TITLE_ROWS:
        raise InputError(f"{path}: has over {MOST_ROWS:,} rows, which is the limit")
    return text


def rows_of(text: str, separator: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    """Rows, numbered as a spreadsheet numbers them, with their cells trimmed."""
    # A sentinel row shows a quote that is never closed, which would silently swallow every row after it.
    reader = csv.reader(io.StringIO(f"{text}\n\0", newline=""), delimiter=separator, skipinitialspace=True)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            if cells == ["\0"]:
                return
            if cells and cells[-1].endswith("\n\0"):
                raise InputError(f"{path}, row {number}: a quote is opened and never closed")
            yield number, [cell.strip().strip("\ufeff\u200b\x1a") for cell in cells]
    except csv.Error as error:
        raise InputError(f"{path}, row {number + 1}: {error}") from None


def _known(cell: str) -> str | None:
    return _COLUMN_OF_LETTERS.get(re.sub(r"\((?:s|sec|seconds|px)\)$|^#|[\s_-]", "", cell.casefold()))


def find_header(text: str, path: Path) -> tuple[str, int] | None:
    """The separator and row that give the most known column names."""
    best: tuple[int, str, int] | None = None
    for separator in _SEPARATORS:
        try:
            for number, cells in itertools.islice(rows_of(text[:200_000], separator, path), _TITLE_ROWS):
                known = [_known(cell) for cell in cells if cell]
                if separator == " " and None in known:
                    continue  # A title such as "Video and frame list" is not a header.
                count = len(set(known) - {None})
                if {"video", "time", "frame"} & set(known) and (best is None or count > best[0]):
                    best = count, separator, number
        except InputError:
            continue  # Under the wrong separator quotes do not pair up; the real reading reports a real fault.
    return best[1:] if best else None


def rows_under(header: set[str], text: str, path: Path) -> list[tuple[int, dict[str, str]]] | None:
    """For other tools' tables: the numbered rows under a header with these names, if there is one."""
    for separator in _SEPARATORS.strip():
        try:
            head = list(itertools.islice(rows_of(text[:200_000], separator, path), _TITLE_ROWS))
        except InputError:
            continue
        if records_under(header, iter(head)) is not None:
            return records_under(header, rows_of(text, separator, path))
    return None


def records_under(header: set[str], rows: Iterator[tuple[int, list[str]]]) -> list[tuple[int, dict[str, str]]] | None:
    """By their columns' names in lower case."""
    for _, first in itertools.islice(rows, _TITLE_ROWS):
        if set(names := [cell.casefold() for cell in first]) >= header:
            return [(n, dict(zip(names, cells, strict=False))) for n, cells in rows if any(cells) and cells != first]
    return None


def _column_names(header: list[str], origin: str) -> list[str | None]:
    last = max(position for position, cell in enumerate(header) if cell)
    names: list[str | None] = []
    for position, cell in enumerate(header[: last + 1], 1):
        name = _known(cell) or cell or f"column {position}"
        if name in names and name in COLUMNS:
            raise InputError(f"{origin}: has two columns named {name!r}")
        names.append(f"{name} (column {position})" if name in names else name)
    return names


def _is_total(record: dict[str, str]) -> bool:
    """A spreadsheet's closing row of sums, which names no video."""
    first = next(iter(record.values()))
    return is_total_word(first) and record.get("video", first) == first


def is_total_word(cell: str) -> bool:
    return cell.casefold().rstrip(":") in ("total", "totals", "sum")


def _decimal_marks(records: list[dict[str, str]], separator: str) -> set[str]:
    """The marks that are surely decimal in this table, which settle what "1,234" means."""
    cells = (record.get(name, "") for record in records for name in _DECIMAL_COLUMNS)
    seen = {found[1] for cell in cells if not grouping_mark(cell) and (found := re.search(r"([.,])\d+$", cell))}
    return seen or ({".", ","} if separator == ";" else {"."})


def _moment(record: dict[str, str], origin: str, decimal_marks: set[str], find_video: Callable[[str], Path]) -> Moment:
    def read(column: str, parse: Callable[[str], T]) -> T | None:
        cell = record.get(column, "")
        if cell.casefold() in _EMPTY:
            return None
        try:
            if column in _DECIMAL_COLUMNS and (mark := grouping_mark(cell)) and mark not in decimal_marks:
                raise ValueError(f"{cell!r} may mean {cell.replace(mark, '')} or {cell[:-4]} and a bit; write which")
            return parse(cell if column == "video" else unicodedata.normalize("NFKC", cell).removeprefix("'"))
        except ValueError as error:
            raise InputError(f"{origin}: {column} {error}") from None

    sides = [side for name in Box._fields if (side := read(name, parse_number)) is not None]
    moment = Moment(
        video=read("video", find_video),
        label=unescape(record.get("label", DEFAULT_LABEL)),
        time_seconds=read("time", parse_seconds),
        frame=read("frame", parse_frame),
        end_time_seconds=read("end_time", parse_seconds),
        end_frame=read("end_frame", parse_frame),
        box=Box(*sides) if len(sides) == 4 else None,
        score=read("score", _parse_score),
        match=read("match", _parse_answer) is not False,
        best_time_seconds=read("best_time", parse_seconds),
        recorded_at=read("recorded_at", unescape),
        extra={unescape(name): unescape(cell) for name, cell in record.items() if name not in COLUMNS},
        origin=origin,
    )
    if sides and (moment.box is None or min(moment.box.w, moment.box.h) <= 0):
        raise moment.error("a box needs x, y, w and h, with w and h above 0")
    if moment.is_span and moment.is_whole_video:
        raise moment.error("has an end but no start")
    if moment.is_whole_video and moment.video is None:
        raise moment.error("has no video, time or frame")
    for start, end in (moment.time_seconds, moment.end_time_seconds), (moment.frame, moment.end_frame):
        if start is not None and end is not None and end <= start:
            raise moment.error("its end is not after its start")
    return moment


def _parse_score(text: str) -> float:
    return parse_number(text[:-1].strip()) / 100 if text.endswith("%") else parse_number(text)


def _parse_answer(text: str) -> bool:
    if text.casefold() not in _ANSWERS:
        raise ValueError(f"{text!r} is neither yes nor no")
    return _ANSWERS[text.casefold()]
