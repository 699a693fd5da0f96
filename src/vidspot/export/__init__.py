"""Moments as pictures, clips, tables and other tools' formats."""

from collections.abc import Callable
from pathlib import Path

from vidspot.export import coding, editors, players
from vidspot.export.clips import write_clips
from vidspot.export.formats import Format
from vidspot.export.sheet import write_sheet
from vidspot.export.stills import write_stills
from vidspot.export.summary import write_summary
from vidspot.moments import Moments

EXPORTERS: dict[str, Callable[[Moments, Path], list[Path]]] = {
    "stills": write_stills,
    "clips": write_clips,
    "sheet": write_sheet,
    "summary": write_summary,
    "srt": Format(".srt", players.srt),
    "chapters": Format(".chapters.txt", players.chapters),
    "losslesscut": Format(".csv", editors.losslesscut, holds_labels=True),
    "edl": Format(".edl", editors.edl),
    "otio": Format(".otio", editors.otio),
    "elan": Format(".eaf", coding.elan, holds_labels=True),
    "boris": Format(".xlsx", coding.boris, holds_labels=True),
    "deepethogram": Format("_labels.csv", coding.deepethogram, holds_labels=True),
}
