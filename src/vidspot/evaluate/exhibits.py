"""What a report shows of one method's run."""

from collections.abc import Iterator

import numpy as np

from vidspot.detect.default import DefaultFinder
from vidspot.detect.sampling import evenly, some
from vidspot.evaluate.charts import cluster_chart, histogram_chart, tsne_chart
from vidspot.evaluate.mistakes import Mistakes
from vidspot.evaluate.report import Trial
from vidspot.export.pictures import pictures_of
from vidspot.export.plot import png_of
from vidspot.features import LOOK, Floats, look
from vidspot.index import Footage, placed
from vidspot.media import Frames, jpeg_bytes
from vidspot.moments import Moments, format_clock
from vidspot.papers.bow import BowFinder
from vidspot.papers.catalogue import PaperFinder
from vidspot.papers.clusters import ClustersFinder

_MOST_PICTURES, _PICTURE_PIXELS = 12, 340
_MOST_POINTS, _LEAST_POINTS, _MOST_HISTOGRAMS = 500, 5, 24


def add_features(trial: Trial, finder: DefaultFinder | PaperFinder | None, truth: Moments) -> None:
    if isinstance(finder, ClustersFinder):
        chart = cluster_chart(finder.counts, finder.accuracies, finder.labels)
        trial.charts.append(("Accuracy against the number of clusters, in held-out examples", png_of(chart)))
        return
    if isinstance(finder, BowFinder):
        histograms = list(zip(finder.classes, finder.class_histograms, strict=True))[-_MOST_HISTOGRAMS:]
        trial.charts.append(("Each class's mean histogram", png_of(histogram_chart(histograms))))
    describe, parts, labels = getattr(finder, "vectors", _looks), [], []
    for footage, starts, ends, own_labels in _points(truth):
        parts.append(describe(footage, starts, ends))
        labels += own_labels
        footage.release()
    if len(labels) >= _LEAST_POINTS and (vectors := np.concatenate(parts)).shape[1] > 1 and vectors.std(0).any():
        chart, trial.tsne_loss = tsne_chart(vectors, labels)
        trial.charts.append(
            (f"t-SNE of its features, with the truth marked; KL loss {trial.tsne_loss:.2f}", png_of(chart))
        )


def add_mistakes(trial: Trial, mistakes: Mistakes) -> None:
    for verdict, moments in ("Missed", mistakes.missed), ("Wrong", mistakes.wrong):
        for moment, _, picture in pictures_of(moments[:_MOST_PICTURES]):
            place = "" if moment.time_seconds is None else f" at {format_clock(moment.time_seconds)}"
            caption = f"{verdict}: {moment.label}, {moment.video and moment.video.name}{place}"
            step = max(max(picture.shape) // _PICTURE_PIXELS, 1)
            trial.mistakes.append((caption, jpeg_bytes(np.ascontiguousarray(picture[::step, ::step]))))


def _points(truth: Moments) -> Iterator[tuple[Footage, Frames, Frames, list[str | None]]]:
    """The first video's frames if the truth is key frames, as in the first paper. Otherwise the true moments."""
    if truth[0].shape == "a single frame":
        video, own = next(placed(truth))
        label_at = {moment.frame or 0: moment.label for moment in some(own, _MOST_POINTS)}
        frames = np.union1d(evenly(len(video), _MOST_POINTS), list(label_at))
        yield Footage(video), frames, frames + 1, [label_at.get(frame) for frame in frames.tolist()]
    else:
        for video, own in placed(some(truth, _MOST_POINTS)):
            starts, ends = np.array([(moment.frame or 0, moment.end_frame or len(video)) for moment in own]).T
            yield Footage(video), starts, ends, [moment.label for moment in own]


def _looks(footage: Footage, starts: Frames, ends: Frames) -> Floats:
    """The default mixes channels for each label; all of them see this one."""
    return look.grid(footage.read(LOOK, (starts + ends - 1) // 2), 3)
