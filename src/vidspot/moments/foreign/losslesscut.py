"""LosslessCut's segments as CSV: start, end and name. A row with no end is a marker."""

import re
from collections.abc import Sequence
from pathlib import Path

from vidspot.errors import InputError
from vidspot.files import VIDEO_SUFFIXES
from vidspot.moments.cells import unescape
from vidspot.moments.moment import DEFAULT_LABEL, Moment
from vidspot.moments.paths import folded
from vidspot.moments.reading import rows_of, text_of
from vidspot.moments.spelling import parse_seconds

_HEADER = ["start", "end", "name"]
_FIRST_ROW = re.compile(
    r'\s*(?:"?start"?([,;\t])|"?[\d:.]*"?(,)"?[\d:.]*"?,(?<!,,,)|"?[\d:.,]*"?([;\t])"?[\d:.,]*"?[;\t])', re.I
)


def read_losslesscut(path: Path, videos: Sequence[Path]) -> list[Moment] | None:
    """It names no video, so it belongs to the one whose name its own begins with, if any."""
    text = text_of(path)
    if not (first := _FIRST_ROW.match(text)) or not re.search(r"\w", first[0]):
        return None
    rows = [(number, cells) for number, cells in rows_of(text, first[first.lastindex or 1], path) if any(cells)]
    tags = []
    if first[1]:
        if [cell.casefold() for cell in rows[0][1][:3]] != _HEADER:
            return None
        tags = rows.pop(0)[1][3:]
    beside = [each for each in sorted(path.parent.iterdir()) if each.suffix.lower() in VIDEO_SUFFIXES]
    named = (each for each in (*videos, *beside) if folded(path.stem) in (folded(each.name), folded(each.stem)))
    video, moments = next((each.resolve() for each in named), None), []
    for number, cells in rows:
        (start, end, name, *others), origin = [*cells, "", ""], f"{path}, row {number}"
        try:
            start_seconds, end_seconds = parse_seconds(start or "0"), parse_seconds(end) if end else None
        except ValueError as error:
            raise InputError(f"{origin}: {error}") from None
        label, extra = (
            unescape(name) or DEFAULT_LABEL,
            {tag: cell for tag, cell in zip(tags, others, strict=False) if cell},
        )
        moments.append(Moment(video, label, start_seconds, end_time_seconds=end_seconds, extra=extra, origin=origin))
    return moments
