"""The score curve of each video, with the finds on it."""

import io
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from vidspot.detect.finder import Curves
from vidspot.errors import InputError
from vidspot.files import write_bytes
from vidspot.moments import Moment, Moments, format_clock

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_VIDEOS = 12
_MOST_POINTS, _MOST_NAMED = 4000, 20
_SUFFIXES = (".png", ".jpg", ".svg", ".pdf")


def check_plot_name(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"{path}: a plot's name must end in one of {', '.join(_SUFFIXES)}")


def blank_figure(width_inches: float, height_inches: float) -> "Figure":
    from matplotlib.figure import Figure

    return Figure(figsize=(width_inches, height_inches), layout="constrained")


def legend_beside(axes: "Axes", drawn: Mapping[str, "Artist"]) -> None:
    shown = list(drawn.items())[:_MOST_NAMED]
    legend = axes.legend(
        [a for _, a in shown], [label[:30] for label, _ in shown], loc="upper left", bbox_to_anchor=(1, 1)
    )
    legend.set_frame_on(False)
    for text in legend.get_texts():
        text.set_parse_math(False)


def png_of(figure: "Figure") -> bytes:
    return _rendered(figure, "png", dots_per_inch=90)


def save_chart(figure: "Figure", path: Path) -> None:
    check_plot_name(path)
    write_bytes(path, _rendered(figure, path.suffix[1:].lower(), dots_per_inch=110))


def _rendered(figure: "Figure", kind: str, dots_per_inch: int) -> bytes:
    # A letter that the font lacks is drawn as a box.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        figure.savefig(content := io.BytesIO(), format=kind, dpi=dots_per_inch)
    return content.getvalue()


def write_plot(curves: Sequence[Curves], threshold: float, path: Path) -> None:
    save_chart(curves_chart(curves, threshold), path)


def curves_chart(curves: Sequence[Curves], threshold: float, truth: Sequence[Moment] = ()) -> "Figure":
    figure = blank_figure(11, 0.4 + 2.4 * len(curves))
    labels = list(dict.fromkeys(trace.label for _, traces, _ in curves for trace in traces))
    for axes, (video, traces, moments) in zip(figure.subplots(len(curves), squeeze=False)[:, 0], curves, strict=True):
        lines = {}
        for trace in traces:
            (frames, scores), colour = trace.thinned(_MOST_POINTS), f"C{labels.index(trace.label)}"
            [lines[trace.label]] = axes.plot(video.timeline.times_seconds[frames], scores, color=colour, lw=1)
        for label, found in Moments(moments).grouped(lambda moment: moment.label).items():
            places = np.array([(m.score, m.time_seconds, m.end_time_seconds or m.time_seconds) for m in found])
            if found[0].is_span:
                axes.hlines(*places.T, color=f"C{labels.index(label)}", linewidth=4)
            else:
                axes.plot(places[:, 1], places[:, 0], "o", color=f"C{labels.index(label)}", ms=5, mec="white")
        for true in (moment for moment in truth if moment.video == video.path.resolve()):
            colour = f"C{labels.index(true.label)}" if true.label in labels else "grey"
            start = true.time_seconds or 0
            axes.axvspan(start, true.end_time_seconds or start, color=colour, alpha=0.2, lw=2)
        axes.axhline(threshold, color="grey", lw=0.8, ls="--")
        axes.set(xlim=(0, video.timeline.duration_seconds), ylim=(0, 1.05), ylabel="score")
        axes.set_title(video.path.name, loc="left", parse_math=False)
        axes.xaxis.set_major_formatter(lambda seconds, _: format_clock(seconds).removesuffix(".0"))
        axes.spines[["top", "right"]].set_visible(False)
        legend_beside(axes, lines)
    return figure
