"""LosslessCut's segments as CSV: start, end and name. A row with no end is a marker."""

import re
from collections.abc import Sequence
from pathlib import Path

from vidspot.errors import InputError
from vidspot.files import VIDEO_SUFFIXES
from vidspot.moments.cells import unescape
from vidspot.moments.moment import DEFAULT_LABEL, Moment
from vidspot.moments.paths import folded
from vidspot.moments.reading import COLUMNS, rows_of, rows_under, text_of
from vidspot.moments.spelling import parse_seconds

_COLUMNS = ("start", "end", "name")
_BARE_ROW = re.compile(r'\s*(?=[^\n]*\d)(?:"?[\d:.]*"?(,) *"?[\d:.]*"?,|"?[\d:.,]*"?([;\t]) *"?[\d:.,]*"?[;\t])')
"""Two times and a name. The header is optional."""


def read_losslesscut(path: Path, videos: Sequence[Path]) -> list[Moment] | None:
    """It names no video, so it belongs to the one that it is named after, if any."""
    text = text_of(path)
    if (records := rows_under({"start", "end"}, text, path)) is None:
        if not (first := _BARE_ROW.match(text)):
            return None
        rows = rows_of(text, first[1] or first[2], path)
        records = [(number, dict(zip(_COLUMNS, cells, strict=False))) for number, cells in rows if any(cells)]
    beside = [each for each in sorted(path.parent.iterdir()) if each.suffix.lower() in VIDEO_SUFFIXES]
    named = (each for each in (*videos, *beside) if folded(path.stem) in (folded(each.name), folded(each.stem)))
    video, moments = next((each.resolve() for each in named), None), []
    for number, record in records:
        (start, end, name), origin = (record.pop(column, "") for column in _COLUMNS), f"{path}, row {number}"
        try:
            start_seconds, end_seconds = parse_seconds(start or "0"), parse_seconds(end) if end else None
        except ValueError as error:
            raise InputError(f"{origin}: {error}") from None
        label = unescape(name or record.pop("label", "")) or DEFAULT_LABEL
        extra = {tag: cell for tag, cell in record.items() if tag and cell and tag not in COLUMNS}
        moments.append(Moment(video, label, start_seconds, end_time_seconds=end_seconds, extra=extra, origin=origin))
    return moments
