"""Cluster-level bags of features: a segment's trajectories are grouped in (x, y, t), and each group votes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from vidspot import progress
from vidspot.cores import mapped_ahead
from vidspot.detect.examples import Mark, labels_of
from vidspot.detect.finder import Request, Trace, views
from vidspot.detect.sampling import evenly
from vidspot.features import Floats
from vidspot.features.trajectories import STEPS
from vidspot.index import Footage
from vidspot.media import Crop, Frames
from vidspot.papers import bow, svm
from vidspot.papers.chi_square import Classifier, learn_classifier
from vidspot.papers.segments import Candidate, Segment, trace_of, windows
from vidspot.papers.words import Codebook, Transcript, Words, words_of

COUNTS = (1, 2, 4, 8, 16, 32)
_MOST_POINTS, _LEAST_POINTS, _MOST_BACKGROUND = 3000, 10, 2000
_INSIDE, _OUTSIDE = 0.5, 0.1
"""Of a cluster's points in a box: from this share it has the box's label, and up to that one it is background."""
_PERCENTILES = 5, 95


@dataclass(frozen=True)
class Settings(bow.Settings):
    count: int = 0
    """Of clusters. At 0, each label gets the one that does best on held-out segments."""
    time_weight: float = 0.25
    """How far apart a second puts two points, in the picture's longer side."""

    LIMITS: ClassVar = bow.Settings.LIMITS | {"count": (0, 256), "time_weight": (0, 1000)}


@dataclass(frozen=True)
class ClustersFinder:
    kind: ClassVar[str] = "clusters"

    labels: list[str]
    codebook: Codebook
    window_seconds: float
    settings: Settings
    counts: list[int]
    accuracies: Floats
    """(counts, labels): the F of each label's clusters in held-out segments, from 0 to 1."""
    chosen_counts: list[int]
    classifiers: list[Classifier]
    """One for each distinct chosen count, the smallest first."""

    def search(self, footage: Footage, request: Request) -> list[Trace]:
        return self._traces(footage, request, windows(footage.timeline, self.window_seconds, self.settings.overlap))

    def judge(self, footage: Footage, request: Request) -> list[Trace]:
        return self._traces(footage, request, [range(len(footage.timeline))])

    def _traces(self, footage: Footage, request: Request, stretches: Sequence[range]) -> list[Trace]:
        rows: list[list[Candidate]] = []
        for view in views(footage, request):
            pairs = zip(stretches, map(Transcript(view, self.codebook).within, stretches), strict=True)
            rows += mapped_ahead(lambda pair: self._vote(view, *pair), pairs)  # noqa: B023
        return [trace_of(label, own) for label, own in zip(self.labels, zip(*rows, strict=True), strict=True)]

    def _vote(self, footage: Footage, frames: range, words: Words) -> list[Candidate]:
        """A candidate for each label. That with the largest share of the votes scores over 0.5."""
        counts = sorted(set(self.chosen_counts))
        levels = clusters_of(_points(footage, words, self.settings.time_weight), counts)
        strengths, voters = np.zeros(len(self.labels)), [words[:0]] * len(self.labels)
        for count, classifier, clusters in zip(counts, self.classifiers, levels, strict=True):
            if clusters:
                decisions = classifier.decide(self.codebook.histograms(words[each] for each in clusters))
                for column in (column for column, chosen in enumerate(self.chosen_counts) if chosen == count):
                    own = np.flatnonzero(decisions.argmax(1) == column)
                    voters[column] = np.concatenate([words[:0], *(words[clusters[number]] for number in own)])
                    # The SVMs' scores are worth less than one vote, so they only break ties.
                    strengths[column] = (len(own) + (1 + np.tanh(decisions[:, column].mean())) / 2) / (
                        len(clusters) + 1
                    )
        winner = max(range(len(strengths)), key=lambda column: (len(voters[column]) > 0, strengths[column]))
        scores = (strengths + (np.arange(len(strengths)) == winner) * (len(voters[winner]) > 0)) / 2
        return [_located(footage, frames, *each) for each in zip(voters, scores.tolist(), strict=True)]


def clusters_of(points: Floats, counts: Sequence[int]) -> list[list[Frames]]:
    """One Ward tree, cut at each count: the numbers of the points in each cluster that is large enough."""
    from scipy.cluster.hierarchy import fcluster, ward
    from scipy.spatial import KDTree

    if len(points) < _LEAST_POINTS:
        return [[] for _ in counts]
    sample = points[np.random.default_rng(0).permutation(len(points))[:_MOST_POINTS]]
    tree, (_, nearest), levels = ward(sample), KDTree(sample).query(points), []
    for count in counts:
        names = fcluster(tree, count, "maxclust")[nearest]
        clusters = (np.flatnonzero(names == name) for name in np.unique(names))
        levels.append([cluster for cluster in clusters if len(cluster) >= _LEAST_POINTS])
    return levels


def learn_clusters(marks: Sequence[Mark], settings: Settings) -> ClustersFinder:
    labels, (segments, codebook, window_seconds) = labels_of(marks), settings.lessons(marks)
    counts = [settings.count] if settings.count else list(COUNTS)

    def lessons(pair: tuple[Segment, Words]) -> list[list[tuple[Words, NDArray[np.bool_]]]]:
        segment, words = pair
        levels = clusters_of(_points(segment.footage, words, settings.time_weight), counts)
        labelled = ([(words[each], _target(segment, words[each], labels)) for each in level] for level in levels)
        return [[(bag, target) for bag, target in level if target is not None] for level in labelled]

    by_segment = list(mapped_ahead(lessons, zip(segments, words_of(segments, codebook), strict=True)))
    classifiers, accuracies = [], np.zeros((len(counts), len(labels)), np.float32)
    for level in range(len(counts)):
        rows = [(group, *lesson) for group, own in enumerate(by_segment) for lesson in own[level]]
        background = [row for row in rows if not row[2].any()]
        rows = [row for row in rows if row[2].any()] + [
            background[n] for n in evenly(len(background), _MOST_BACKGROUND)
        ]
        targets = np.array([target for _, _, target in rows], bool).reshape(-1, len(labels))
        # A small box may hold no cluster of a coarse level; only at the finest is that a fault.
        if level == len(counts) - 1 or (targets.any(0) & ~targets.all(0)).all():
            targets = bow.with_background_class(targets, labels, "clusters")
            has_background = targets.shape[1] > len(labels)
            classifier, kernel = learn_classifier(
                codebook.histograms(row[1] for row in rows), targets, settings.cost, has_background
            )
            decisions = svm.held_out(kernel, targets, np.array([row[0] for row in rows]), settings.cost, has_background)
            said = decisions.argmax(1)[:, None] == np.arange(targets.shape[1])
            accuracies[level] = (2 * (said & targets).sum(0) / (said.sum(0) + targets.sum(0)))[: len(labels)]
            classifiers.append((level, classifier))
        progress.report("Learning each cluster count", level + 1, len(counts))
    usable = [level for level, _ in classifiers]
    chosen = [counts[usable[best]] for best in accuracies[usable].argmax(0)]
    kept = [classifier for level, classifier in classifiers if counts[level] in chosen]
    return ClustersFinder(labels, codebook, window_seconds, settings, counts, accuracies, chosen, kept)


def _middle_frames(words: Words) -> Frames:
    return np.maximum(words["last_frame"].astype(np.int64) - (STEPS + 1) // 2, 0)


def _points(footage: Footage, words: Words, time_weight: float) -> Floats:
    (left, top, right, bottom), timeline = footage.crop, footage.timeline
    sides = np.array([(right - left) * timeline.width, (bottom - top) * timeline.height])
    return np.column_stack(
        [words["place"] * sides / sides.max(), time_weight * timeline.times_seconds[_middle_frames(words)]]
    )


def _target(segment: Segment, words: Words, labels: Sequence[str]) -> NDArray[np.bool_] | None:
    """None for a cluster that is partly in a box, which is left out."""
    shares = np.zeros(len(labels))
    for mark in segment.examples:
        low, high = np.reshape(mark.box or (0, 0, 1, 1), (2, 2))
        shares[labels.index(mark.label)] = ((words["place"] >= low) & (words["place"] <= high)).all(1).mean()
    return None if _OUTSIDE < shares.max() < _INSIDE else (shares >= max(_INSIDE, shares.max()))


def _located(footage: Footage, frames: range, voters: Words, score: float) -> Candidate:
    if not len(voters):
        return Candidate(frames.start, frames.stop, score)
    first, last = np.percentile(_middle_frames(voters), _PERCENTILES).round().astype(int).tolist()
    (left, top), (right, bottom) = np.percentile(voters["place"].astype(float), _PERCENTILES, axis=0).tolist()
    left, right = (1 - right, 1 - left) if footage.is_mirrored else (left, right)
    return Candidate(first, last + 1, score, Crop(left, top, right, bottom))
