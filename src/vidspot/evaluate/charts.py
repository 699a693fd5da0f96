"""The charts of a comparison."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from vidspot.evaluate.mistakes import NOTHING
from vidspot.export.plot import blank_figure, legend_beside
from vidspot.features import Floats
from vidspot.features.trajectories import DESCRIPTORS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TSNE_DEPTH, _PERPLEXITY = 50, 30
_LETTERS = 24


def tsne_chart(vectors: Floats, labels: Sequence[str | None]) -> tuple["Figure", float]:
    """With the labelled points marked. Also returns the projection's KL loss."""
    from sklearn.decomposition import PCA
    from sklearn.manifold import TSNE

    reduced = PCA(min(_TSNE_DEPTH, *vectors.shape), random_state=0).fit_transform(vectors)
    model = TSNE(perplexity=min(_PERPLEXITY, (len(vectors) - 1) / 3), random_state=0)
    points, axes = model.fit_transform(reduced), (figure := blank_figure(6, 3.8)).subplots()
    axes.plot(*points[[label is None for label in labels]].T, ".", ms=4, color="#9db7d5")
    drawn = {}
    for number, label in enumerate(dict.fromkeys(filter(None, labels))):
        own = points[[each == label for each in labels]]
        [drawn[label]] = axes.plot(*own.T, "o", color=f"C{number + 2}", mec="black", mew=0.4)
    axes.set(xticks=[], yticks=[])
    legend_beside(axes, drawn)
    return figure, float(model.kl_divergence_)


def confusion_chart(confusion: Mapping[tuple[str, str], int]) -> "Figure":
    labels = [*sorted({label for pair in confusion for label in pair} - {NOTHING}), NOTHING]
    counts = np.array([[confusion.get((true, found), 0) for found in labels] for true in labels])
    side = min(2.8 + 0.25 * len(labels), 14)
    axes = (figure := blank_figure(side, side)).subplots()
    axes.imshow(counts, cmap="Blues")
    for row, column in zip(*np.nonzero(counts), strict=True):
        colour = "white" if counts[row, column] > counts.max() / 2 else "black"
        axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour, size=8)
    names = [label[:_LETTERS] for label in labels]
    axes.set_xticks(range(len(labels)), names, rotation=45, ha="right", parse_math=False)
    axes.set_yticks(range(len(labels)), names, parse_math=False)
    axes.set(xlabel="found as", ylabel="truth")
    return figure


def cluster_chart(counts: Sequence[int], accuracies: Floats, labels: Sequence[str]) -> "Figure":
    axes = (figure := blank_figure(6, 3.8)).subplots()
    lines = axes.plot(range(len(counts)), 100 * accuracies, marker="o")
    axes.set_xticks(range(len(counts)), map(str, counts))
    axes.set(xlabel="clusters", ylabel="F of held-out clusters", ylim=(0, 102))
    legend_beside(axes, dict(zip(labels, lines, strict=True)))
    return figure


def histogram_chart(histograms: Sequence[tuple[str, Floats]]) -> "Figure":
    """A row for each, and a column for each descriptor. All have their words in the order of the first's sizes."""
    figure = blank_figure(11, 0.7 + len(histograms))
    grid = figure.subplots(len(histograms), len(DESCRIPTORS), squeeze=False, sharex=True, sharey="col")
    orders = np.argsort(-histograms[0][1].reshape(len(DESCRIPTORS), -1), axis=1, kind="stable")
    for row, (name, histogram) in zip(grid, histograms, strict=True):
        for axes, shares, order in zip(row, histogram.reshape(orders.shape), orders, strict=True):
            axes.fill_between(np.arange(len(order)), shares[order], step="mid", lw=0.5, color="C0")
            axes.set(yticks=[], ylim=(0, None), autoscaley_on=True)
        row[0].set_ylabel(name[-_LETTERS:], rotation=0, ha="right", size=9, parse_math=False)
    for axes, descriptor in zip(grid[0], DESCRIPTORS, strict=True):
        axes.set_title(descriptor if descriptor == "shape" else descriptor.upper())
    figure.supxlabel("Words, from the first row's commonest; the height is a word's share", size=9)
    return figure
