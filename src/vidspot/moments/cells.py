"""CSV text that is safe to open in a spreadsheet, and that reads back unchanged."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from vidspot.files import write_bytes

# Apostrophes before the sign are matched too, so that text which already looks escaped survives the round trip.
_FORMULA = re.compile(r"'*\s*(?!-\d+(?:\.\d+)?\Z)[=+\-@]")


def escape(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    plain, quoted = csv.writer(text, lineterminator="\n"), csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL)
    for row in rows:
        cells = [_text(cell) for cell in row]
        # Where the list separator is a semicolon, an unquoted "a;=1+1" would be split into a formula.
        (quoted if any(re.search(r"[;\t\r]", cell) for cell in cells) else plain).writerow(cells)
    return text.getvalue()


def _text(cell: object) -> str:
    if isinstance(cell, float):
        # Four decimals: with three, a spreadsheet in a decimal-comma country reads 1.234 as 1234.
        return f"{cell:.4f}".removesuffix(".0000")
    return "" if cell is None else escape(str(cell))


def save_csv(path: Path, text: str) -> None:
    # Excel reads UTF-8 only after a byte-order mark, which plain ASCII does not need.
    write_bytes(path, text.encode("ascii" if text.isascii() else "utf-8-sig", errors="surrogateescape"))
