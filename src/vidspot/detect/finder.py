"""What every way of searching has in common."""

from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from vidspot.features import Floats
from vidspot.index import Footage
from vidspot.media import Frames


@dataclass(frozen=True)
class Request:
    """What is asked for. A finder may use it to skip work, but never to change a score."""

    threshold: float = 0.5
    top: int | None = None
    mirror: bool = False


@dataclass(frozen=True)
class Trace:
    """One label in one video: the score curve, and the candidates on it."""

    label: str
    curve_frames: Frames
    curve: Floats
    frames: Frames
    scores: Floats
    gap_seconds: float
    """Candidates closer than this are one instance."""


class Finder(Protocol):
    """A dataclass of arrays and JSON values, which is how a detector file stores it."""

    kind: ClassVar[str]

    @property
    def labels(self) -> list[str]: ...

    def search(self, footage: Footage, request: Request) -> list[Trace]: ...


def views(footage: Footage, request: Request) -> list[Footage]:
    return [footage, footage.mirrored()] if request.mirror else [footage]


def score_of(evidence: Floats) -> Floats:
    """Evidence is scaled so that 1 is the least that counts and 2 is typical of a match: scores 0.5 and 0.8."""
    squared = np.maximum(evidence, 0) ** 2
    return np.asarray(squared / (1 + squared))
