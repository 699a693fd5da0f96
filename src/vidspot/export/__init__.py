"""Moments as pictures and as other tables."""

from collections.abc import Callable
from pathlib import Path

from vidspot.export.sheet import write_sheet
from vidspot.export.stills import write_stills
from vidspot.export.summary import write_summary
from vidspot.moments import Moments

EXPORTERS: dict[str, Callable[[Moments, Path], list[Path]]] = {
    "stills": write_stills,
    "sheet": write_sheet,
    "summary": write_summary,
}
