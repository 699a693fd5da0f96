"""A comparison as one HTML file that needs no other, and as a table."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

from vidspot.evaluate.scores import Scores
from vidspot.files import write_bytes
from vidspot.moments.cells import csv_text, save_csv

_MEASURES = {
    "f": ("F", "f_percent"),
    "pce": ("PCE", "pce_percent"),
    "ranking_map": ("Ranking mAP", "ranking_map_percent"),
    "temporal_map": ("Temporal mAP", "temporal_map_percent"),
    "box_iou": ("Box IoU", "box_iou_percent"),
}
_STYLE = """
body { font: 15px system-ui, sans-serif; margin: 2em auto; max-width: 1150px; padding: 0 1em; color: #1c2129 }
table { border-collapse: collapse } th, td { padding: .35em .9em; border-bottom: 1px solid #d8dde4; text-align: right }
th:first-child, td:first-child, td[colspan] { text-align: left } .best { font-weight: 700; color: #0a6b3d }
figure { display: inline-block; margin: 0 .8em .8em 0; vertical-align: top; max-width: 100% } img { max-width: 100% }
figcaption { color: #56606e; font-size: 13px } .mistakes figure { width: 170px; overflow-wrap: anywhere }
h2 { margin-top: 2em; border-top: 1px solid #d8dde4; padding-top: 1em; overflow-wrap: anywhere }
"""


@dataclass
class Trial:
    """One method's run. It has scores, or else says why not."""

    method: str
    scores: Scores | None = None
    failure: str = ""
    seconds: float | None = None
    """To learn and to search."""
    tsne_loss: float | None = None
    charts: list[tuple[str, bytes]] = field(default_factory=list, repr=False)
    """Captions and PNGs."""
    mistakes: list[tuple[str, bytes]] = field(default_factory=list, repr=False)
    """Captions and JPEGs."""

    @property
    def figures(self) -> dict[str, float | None]:
        measures = {name: getattr(self.scores, attribute, None) for name, (_, attribute) in _MEASURES.items()}
        return measures | {"seconds": self.seconds, "tsne_loss": self.tsne_loss}


def write_table(trials: Sequence[Trial], path: Path) -> None:
    rows = [(trial.method, *(f and float(f) for f in trial.figures.values()), trial.failure) for trial in trials]
    save_csv(path, csv_text([("method", *trials[0].figures, "failure"), *rows]))


def write_report(trials: Sequence[Trial], about: str, path: Path) -> None:
    titles = {name: title for name, (title, _) in _MEASURES.items()} | {"seconds": "Seconds", "tsne_loss": "t-SNE loss"}
    values = {name: [value for trial in trials if (value := trial.figures[name]) is not None] for name in titles}
    bests = {name: (max if name in _MEASURES else min)(own) for name, own in values.items() if own}

    def cell(name: str, value: float | None) -> str:
        text = "" if value is None else f"{value:.2f}" if name == "tsne_loss" else f"{value:.1f}"
        return f'<td class="best">{text}' if value == bests[name] else f"<td>{text}"

    rows, sections = [f"<tr><th>Method{''.join(f'<th>{titles[name]}' for name in bests)}"], []
    for number, trial in enumerate(trials):
        name = escape(trial.method)
        if trial.failure:
            rows.append(f'<tr><td>{name}<td colspan="{len(bests)}">{escape(trial.failure)}')
            continue
        rows.append(f'<tr><td><a href="#{number}">{name}</a>{"".join(cell(n, trial.figures[n]) for n in bests)}')
        mistakes = _figures(trial.mistakes, "jpeg") or "None."
        sections.append(f'<h2 id="{number}">{name}</h2>{_figures(trial.charts, "png")}')
        sections.append(f'<h3>Mistakes</h3><div class="mistakes">{mistakes}</div>')
    page = f"""<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>vidspot: methods compared</title><style>{_STYLE}</style>
<h1>Methods compared</h1><p>{escape(about)}</p><table>{"".join(rows)}</table>{"".join(sections)}</html>
"""
    write_bytes(path, page.encode(errors="replace"))


def _figures(pictures: Sequence[tuple[str, bytes]], kind: str) -> str:
    return "".join(
        f'<figure><img alt="" src="data:image/{kind};base64,{base64.b64encode(content).decode()}">'
        f"<figcaption>{escape(caption)}</figcaption></figure>"
        for caption, content in pictures
    )
