"""Bags of dense-trajectory words with χ² SVMs, on whole videos and sliding windows (Yazdiananari's THUMOS'14 study)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from vidspot.detect.examples import Mark, labels_of
from vidspot.detect.finder import Request, Trace, views
from vidspot.errors import InputError
from vidspot.features import Floats
from vidspot.index import Footage
from vidspot.media import Frames
from vidspot.papers.chi_square import Classifier, learn_classifier
from vidspot.papers.options import Options
from vidspot.papers.segments import (
    Candidate,
    Segment,
    check_contrast,
    segments_of,
    targets_of,
    trace_of,
    usual_length_seconds,
    windows,
    with_background,
)
from vidspot.papers.svm import Targets
from vidspot.papers.tracking import Source
from vidspot.papers.words import Codebook, Transcript, learn_codebook, words_of

BACKGROUND = "(background)"
_WINDOWS_AT_ONCE = 200


@dataclass(frozen=True)
class Settings(Options):
    background: bool = True
    """Learn a class from the unmarked windows near the marks. The study had none."""
    window_seconds: float = 0
    """At 0, the examples' median length. The study's were 10 s, with no overlap."""
    overlap: float = 0.5
    words: int = 4000
    samples: int = 100_000
    cost: float = 100
    longest_side: int = 320
    tracks: str = ""
    """Read the original extractor's files, which have this suffix and lie beside the videos."""

    LIMITS: ClassVar = {
        **{"window_seconds": (0, 86400), "overlap": (0, 0.95), "words": (1, 30_000)},
        **{"samples": (100, 1_000_000), "cost": (1e-6, 1e6), "longest_side": (32, 1920)},
    }

    def lessons(self, marks: Sequence[Mark]) -> tuple[list[Segment], Codebook, float]:
        """The segments to learn from, their codebook, and the windows' length."""
        marked = segments_of(marks)
        seconds = self.window_seconds or usual_length_seconds(marked)
        segments = with_background(marked, seconds) if self.background else marked
        examples = [segment for segment in marked if segment.examples]
        codebook = learn_codebook(examples, Source(self.longest_side, self.tracks), self.words, self.samples)
        return segments, codebook, seconds


@dataclass(frozen=True)
class BowFinder:
    kind: ClassVar[str] = "bow"

    labels: list[str]
    codebook: Codebook
    window_seconds: float
    overlap: float
    classifier: Classifier
    """Its classes are the labels, and then the background if there was any."""
    class_histograms: Floats

    @property
    def classes(self) -> list[str]:
        return [*self.labels, BACKGROUND][: len(self.class_histograms)]

    def search(self, footage: Footage, request: Request) -> list[Trace]:
        return self._traces(footage, request, windows(footage.timeline, self.window_seconds, self.overlap))

    def judge(self, footage: Footage, request: Request) -> list[Trace]:
        return self._traces(footage, request, [range(len(footage.timeline))])

    def vectors(self, footage: Footage, starts: Frames, ends: Frames) -> Floats:
        bags = map(Transcript(footage, self.codebook).within, map(range, starts, ends))
        return np.asarray(self.codebook.histograms(bags).toarray())

    def scores(self, footage: Footage, stretches: Sequence[range]) -> Floats:
        """(stretches, classes): above 0.5 for the class that wins. Where nothing moves, all are 0."""
        from scipy.special import expit

        transcript, parts = Transcript(footage, self.codebook), []
        for first in range(0, len(stretches), _WINDOWS_AT_ONCE):
            histograms = self.codebook.histograms(map(transcript.within, stretches[first : first + _WINDOWS_AT_ONCE]))
            decisions = self.classifier.decide(histograms)
            second, best = np.sort(decisions, axis=1)[:, -2:].T[..., None]
            parts.append(
                expit(2 * (decisions - np.where(decisions == best, second, best))) * (histograms.sum(1) > 0)[:, None]
            )
        return np.concatenate(parts)

    def _traces(self, footage: Footage, request: Request, stretches: Sequence[range]) -> list[Trace]:
        scores = np.max([self.scores(view, stretches) for view in views(footage, request)], axis=0)
        return [
            trace_of(
                label, [Candidate(each.start, each.stop, score) for each, score in zip(stretches, own, strict=True)]
            )
            for label, own in zip(self.labels, scores.T.tolist(), strict=False)
        ]


def learn_bow(marks: Sequence[Mark], settings: Settings) -> BowFinder:
    labels, (segments, codebook, window_seconds) = labels_of(marks), settings.lessons(marks)
    histograms = codebook.histograms(words_of(segments, codebook))
    moving = np.flatnonzero(histograms.sum(1))
    histograms, targets = histograms[moving], with_background_class(targets_of(segments, labels)[moving], labels, "bow")
    classifier, _ = learn_classifier(histograms, targets, settings.cost, targets.shape[1] > len(labels))
    means = np.asarray((targets / targets.sum(0)).T @ histograms, np.float32)
    return BowFinder(labels, codebook, window_seconds, settings.overlap, classifier, means)


def with_background_class(targets: Targets, labels: Sequence[str], method: str) -> Targets:
    for label, column in zip(labels, targets.T, strict=True):
        if not column.any():
            where = ", or no cluster that lies mostly in their boxes," if method == "clusters" else ""
            raise InputError(f"{method} finds too little motion in the examples of {label!r}{where} to learn from")
    check_contrast(targets, labels, method)
    return targets if targets.any(1).all() else np.column_stack([targets, ~targets.any(1)])
