"""The score curve of each video, with the finds on it."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from vidspot.detect.finder import Curves
from vidspot.errors import InputError
from vidspot.files import replacing
from vidspot.moments import Moments, format_clock

MOST_VIDEOS = 12
_MOST_POINTS = 4000
_SUFFIXES = (".png", ".jpg", ".svg", ".pdf")


def check_plot_name(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"{path}: a plot's name must end in one of {', '.join(_SUFFIXES)}")


def write_plot(curves: Sequence[Curves], moments: Moments, threshold: float, path: Path) -> None:
    from matplotlib.figure import Figure

    check_plot_name(path)
    figure = Figure(figsize=(11, 0.4 + 2.4 * len(curves)), layout="constrained")
    labels = list(dict.fromkeys(trace.label for _, traces in curves for trace in traces))
    for axes, (video, traces) in zip(figure.subplots(len(curves), squeeze=False)[:, 0], curves, strict=True):
        lines = {}
        for trace in traces:
            (frames, scores), colour = trace.thinned(_MOST_POINTS), f"C{labels.index(trace.label)}"
            [lines[trace.label]] = axes.plot(video.timeline.times_seconds[frames], scores, color=colour, lw=1)
        for (path_found, label), found in moments.grouped(lambda moment: (moment.video, moment.label)).items():
            if path_found == video.path.absolute():
                places = np.array([(m.score, m.time_seconds, m.end_time_seconds or m.time_seconds) for m in found])
                if found[0].is_span:
                    axes.hlines(*places.T, color=f"C{labels.index(label)}", linewidth=4)
                else:
                    axes.plot(places[:, 1], places[:, 0], "o", color=f"C{labels.index(label)}", ms=5, mec="white")
        axes.axhline(threshold, color="grey", lw=0.8, ls="--")
        axes.set(xlim=(0, video.timeline.duration_seconds), ylim=(0, 1.05), ylabel="score")
        axes.set_title(video.path.name, loc="left", parse_math=False)
        axes.xaxis.set_major_formatter(lambda seconds, _: format_clock(seconds).removesuffix(".0"))
        axes.spines[["top", "right"]].set_visible(False)
        legend = axes.legend(lines.values(), [label[:30] for label in lines], loc="upper left", bbox_to_anchor=(1, 1))
        legend.set_frame_on(False)
        for text in legend.get_texts():
            text.set_parse_math(False)
    with replacing(path) as partial, warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # A letter that the font lacks is drawn as a box.
        figure.savefig(partial, dpi=110)
