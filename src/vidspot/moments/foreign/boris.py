"""BORIS's aggregated events, as CSV, TSV or XLSX. Its times run through an observation's files, from its offset."""

import functools
import itertools
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from vidspot.errors import InputError
from vidspot.moments.foreign.media_names import media_here
from vidspot.moments.moment import Moment
from vidspot.moments.reading import check_size, records_under, rows_under, text_of
from vidspot.moments.spelling import parse_number

_NEEDED = {"behavior", "start (s)", "stop (s)"}
_NO_VALUE = ("", "na", "no focal subject", "none")


def read_boris(path: Path, videos: Sequence[Path]) -> list[Moment] | None:
    if path.suffix.lower() != ".xlsx":
        records = rows_under(_NEEDED, text_of(path), path)
    elif (records := records_under(_NEEDED, _sheet_rows(path))) is None:
        raise InputError(f"{path}: is not BORIS's aggregated events; save any other table as 'CSV UTF-8'")
    if records is None:
        return None
    find_video = functools.cache(lambda name: media_here([name], path, videos))
    return [moment for number, record in records for moment in _moments(record, f"{path}, row {number}", find_video)]


def _sheet_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    from openpyxl import load_workbook

    check_size(path)
    try:
        with path.open("rb") as file:
            rows = list(load_workbook(file, read_only=True, data_only=True).worksheets[0].values)
    except (KeyError, OSError, SyntaxError, ValueError, zipfile.BadZipFile):
        raise InputError(f"{path}: is damaged, or is not a workbook") from None
    return ((n, ["" if cell is None else str(cell).strip() for cell in row]) for n, row in enumerate(rows, 1))


def _moments(record: dict[str, str], origin: str, find_video: Callable[[str], Path]) -> Iterator[Moment]:
    """A state that runs on into the next file is a span in each."""
    record = {name: cell for name, cell in record.items() if cell.casefold() not in _NO_VALUE or name == "behavior"}

    def numbers(name: str, default: str) -> list[float]:
        try:  # Only the first player's.
            return [parse_number(part.strip()) for part in record.get(name, default).split("|")[0].split(";")]
        except ValueError as error:
            raise InputError(f"{origin}: {name} {error}") from None

    if not record.get("behavior"):
        raise InputError(f"{origin}: names no behavior")
    offset_seconds = numbers("time offset (s)", "0")[0]
    start = numbers("start (s)", "")[0] - offset_seconds
    stop = numbers("stop (s)", record["start (s)"])[0] - offset_seconds
    source = record.get("source") or record.get("media file name") or record.get("media file", "")
    files = re.sub(r"^player #\d+:\s*", "", source.split("|")[0], flags=re.I).split(";")
    lengths = numbers("media duration (s)", "") if len(files) > 1 else [0.0]
    if len(lengths) != len(files):
        raise InputError(f"{origin}: has {len(files)} media files, but {len(lengths)} durations")
    if start < 0 or stop < start:
        raise InputError(f"{origin}: {'starts before the time offset' if start < 0 else 'its end is before its start'}")
    modifiers = "|".join(cell for name, cell in record.items() if name.startswith("modifier"))
    extra = {"subject": record.get("subject"), "modifier": modifiers, "comment": record.get("comment start")}
    firsts = [0.0, *itertools.accumulate(lengths[:-1])]
    for name, first, following in zip(files, firsts, [*firsts[1:], float("inf")], strict=True):
        if start < following and (stop > first or start == stop == first):
            yield Moment(
                find_video(name.strip()) if name else None,
                record["behavior"],
                round(max(start - first, 0), 6),
                end_time_seconds=round(min(stop, following) - first, 6) if stop > start else None,
                extra={column: text for column, text in extra.items() if text},
                origin=origin,
            )
