"""What every way of searching has in common.

A finder is a dataclass of arrays and JSON values, which is how a detector file stores it. It has a `kind`
that names it there, its `labels`, and `search(footage, request)`, which gives one or more traces for each label.
The default method's also have `index_ahead(footage, request, frames)`, which does most of a search's decoding
for one stretch and keeps only the features.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vidspot.errors import InputError
from vidspot.features import Floats
from vidspot.index import Footage
from vidspot.media import Crop, Frames, Video
from vidspot.moments import Moment


@dataclass(frozen=True)
class Request:
    """What is asked for. A finder may use it to skip work, but never to change a score."""

    threshold: float = 0.5
    top: int | None = None
    mirror: bool = False
    is_draft: bool = False
    """For an answer at once, a finder may place its finds roughly where the index lacks their frames."""

    def __post_init__(self) -> None:
        if not 0 <= self.threshold <= 1:
            raise InputError(f"the threshold must be from 0 to 1, not {self.threshold}")
        if self.top is not None and self.top < 1:
            raise InputError(f"top must be 1 or more, not {self.top}")


@dataclass(frozen=True)
class Trace:
    """One label in one video: the score curve, and the candidates on it."""

    label: str
    curve_frames: Frames
    curve: Floats
    frames: Frames
    scores: Floats
    gap_seconds: float
    """Key frames closer than this are one instance."""
    end_frames: Frames | None = None
    """Where the candidates are spans, which do not overlap."""
    best_frames: Frames | None = None
    """Where in each span its evidence peaks, if that is known."""
    boxes: list[Crop | None] | None = None
    """Where a method finds each span and its box together."""

    def thinned(self, most: int) -> tuple[Frames, Floats]:
        """The curve, as the highest of each group of points, so that it loses no peak."""
        starts = np.arange(0, len(self.curve), len(self.curve) // most + 1)
        return self.curve_frames[starts], np.maximum.reduceat(self.curve, starts)


class Curves(NamedTuple):
    """How the scores ran through one video."""

    video: Video
    traces: list[Trace]
    moments: list[Moment]


def views(footage: Footage, request: Request) -> list[Footage]:
    return [footage, footage.mirrored()] if request.mirror else [footage]


def evidence_of(scores: Floats) -> Floats:
    """Undoes `score_of`."""
    return np.asarray(np.sqrt(scores / np.maximum(1 - scores, 1e-6)))


def score_of(evidence: Floats) -> Floats:
    """Evidence is scaled so that 1 is the least that counts and 2 is typical of a match: scores 0.5 and 0.8."""
    squared = np.maximum(evidence, 0) ** 2
    return np.asarray(squared / (1 + squared))
