"""What each instant of a lesson is to its label, and a first rough measure of how well the label can be told."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vidspot.detect.ridge import kernel
from vidspot.detect.sampling import evenly
from vidspot.detect.spans.segmenting import PHASES, Form
from vidspot.features import Floats
from vidspot.media import Frames

_SHARPNESS = 3
_MOST_INSIDE, _MOST_RIVAL, _MOST_OUTSIDE = 400, 200, 700
"""Instants to learn from."""
_ENOUGH_ELSE = 0.5
"""Of the marks' length."""
_BLUR = 0.36
"""Of a phase's length: how uncertain its place is."""

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Lesson:
    """Passages of instants laid end to end. Places are counted in instants."""

    channels: dict[str, Floats]
    shots: Frames
    """Rises at each cut, and by much between passages."""
    groups: Frames
    """What is left out together: a mark with its surroundings, or all from one video."""
    examples: Floats
    """(start, end) of each."""
    rivals: Floats
    """Counter-examples, and other labels' marks."""


class Roles(NamedTuple):
    targets: Floats
    """(instants, PHASES)."""
    is_inside: Mask
    is_rival: Mask
    is_outside: Mask
    groups: Frames
    is_fair: Mask
    """What channels are judged on. In an edited film, that is the marks' own shots, if those hold enough else.

    Look would tell the marks from the other shots without telling the action at all.
    """

    @classmethod
    def of(cls, lesson: Lesson, form: Form, *, within_shots: bool = False) -> "Roles":
        count = len(lesson.shots)
        middles, targets = np.arange(count)[:, None] + 0.5, np.zeros((count, PHASES), np.float32)
        for start, end in lesson.examples:
            edge = form.edge(end - start)
            past = np.tanh((middles - [start, start + edge, end - edge, end]) / max(_BLUR * edge, 0.3)) / 2
            targets = np.maximum(targets, -np.diff(past).astype(np.float32))
        is_inside = covered(lesson.examples, count)
        is_rival = covered(lesson.rivals, count) & ~is_inside
        is_outside, is_fair = ~is_inside & ~is_rival, np.isin(lesson.shots, lesson.shots[is_inside]) | is_rival
        is_fair |= not within_shots or (is_fair & is_outside).sum() < _ENOUGH_ELSE * is_inside.sum()
        return cls(targets, is_inside, is_rival, is_outside, lesson.groups, is_fair)

    @property
    def group_count(self) -> int:
        """Of those that hold an example."""
        return len(set(self.groups[self.is_inside].tolist()))

    @property
    def is_lone(self) -> bool:
        """No mark can be left out."""
        return self.group_count < 2

    def as_one(self) -> "Roles":
        return self._replace(groups=np.zeros_like(self.groups))

    @property
    def chosen(self) -> Frames:
        """The instants to learn from."""
        kinds = (self.is_inside, _MOST_INSIDE), (self.is_rival, _MOST_RIVAL), (self.is_outside, _MOST_OUTSIDE)
        return np.concatenate([np.flatnonzero(mask)[evenly(int(mask.sum()), most)] for mask, most in kinds])

    def likeness(self, vectors: Floats, known: Floats) -> Floats:
        """(instants, PHASES): the mean likeness of each of `vectors` to each phase of the other groups' marks."""
        inside = self.chosen[self.is_inside[self.chosen]]
        is_other = (self.groups[:, None] != self.groups[inside]) | self.is_lone
        gram = similarity(vectors, known[inside]) * is_other
        return np.asarray(gram @ self.targets[inside] / (is_other @ self.targets[inside] + 1e-6))

    def contrast(self, vectors: Floats, known: Floats) -> Floats:
        """`likeness`, less the mean likeness to all that is not marked."""
        others = self.chosen[~self.is_inside[self.chosen]]
        usual = similarity(vectors, known[others]).sum(1, keepdims=True) / max(len(others), 1)
        return np.asarray(self.likeness(vectors, known) - usual)

    def levels(self, curves: Floats) -> Floats:
        """The curves' means in the marks: by the phase that is marked, then the phase that is scored."""
        return np.asarray(self.targets.T @ curves / self.targets.sum(0)[:, None])


def similarity(vectors: Floats, known: Floats) -> Floats:
    return kernel(vectors @ known.T, _SHARPNESS)


def covered(spans: Floats | Frames, count: int, margin: float = 0) -> Mask:
    middles = np.arange(count)[:, None] + 0.5
    return np.asarray(((middles >= spans[:, 0] - margin) & (middles < spans[:, 1] + margin)).any(1))
