"""Kernel ridge regression from a frame's description to a bump at each mark.

Distance to the nearest mark mostly measures the scene. Learning the marks against the frames around them
measures the moment. Leaving one mark out at a time then tells which channels to trust and where to cut.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vidspot.detect.examples import Mark
from vidspot.detect.picking import nearest
from vidspot.detect.sampling import evenly
from vidspot.features import Floats
from vidspot.index import Footage
from vidspot.media import Frames

Channels = Mapping[str, Floats]
"""Unit vectors for each frame, by the name of what they describe."""
Mix = dict[str, float]
"""Each channel's share."""

_SHARPNESS = 2
_DAMPING, _COUNTER_DAMPING = 0.5, 0.05
"""A counter-example is a correction, so it is fitted more closely than the frames that merely lie near a mark."""
_CLEARLY_BETTER = 0.15
"""With few marks the margins are noisy, so another mix must beat the usual one by this much."""
_LOW = 0.4
"""Of the usual level: a frame that scores less is no unmarked instance."""
_LABELS_THAT_JUDGE, _MARKS_THAT_ONE_MISLEADS = 8, 8
_STRAY, _LEAST_AGREEMENT = 0.25, 0.12
"""What a left-out slip scores at most, as a share of what the other marks do; and what they must score."""
_LIKE_THEIR_SURROUNDINGS = 0.5
"""As a share of the other marks' likeness to one another."""
_VIDEOS_APART_SECONDS = 1e6
_FOREIGN_ROWS, _ALL_FOREIGN_ROWS = 1000, 10_000
"""How many frames from around other labels' marks one label, and all together, learn against."""


class Place(NamedTuple):
    """Frames that are described for learning."""

    footage: Footage
    frames: Frames
    is_contrast: bool = False
    """They are described in the wrong hand: no match away from a mark, and perhaps a match at one."""


class Shape(NamedTuple):
    """Of one label's moment."""

    label: str
    width_seconds: float
    """Of the bump."""
    alone_seconds: float
    """This near a mark there is no other instance."""
    usual_level: float
    """How a new instance scores beside a known one, for when the marks are too few to tell."""
    cut_share: float = 0.5
    """Of a typical instance's score, the least that counts."""
    is_rhythm: bool = False


@dataclass(frozen=True)
class Ridge:
    mix: Mix
    rows: Floats
    weights: Floats
    """(rows, labels), scaled so that `evidence` is 1 at the cut."""

    def evidence(self, channels: Channels) -> Floats:
        """(frames, labels)."""
        return np.asarray(kernel(mixed(channels, self.mix) @ self.rows.T) @ self.weights)


class Lesson(NamedTuple):
    ridge: Ridge
    margins: list[float]
    """For each label, how far a left-out mark stands above its surroundings; 1 is as far as a known one."""
    strays: list[Mark]
    """Examples that were set aside as slips."""


def learn_ridge(
    channels: Channels,
    places: Sequence[Place],
    marks: Sequence[Mark],
    shapes: Sequence[Shape],
    mixes: Sequence[Mix],
) -> Lesson:
    """`places` says which frames the channels describe, in order. The first mix is the usual one."""
    first = _lesson(channels, places, marks, shapes, mixes)
    if not first.strays:
        return first
    others = [mark for mark in marks if mark not in first.strays]
    return _lesson(channels, places, others, shapes, mixes)._replace(strays=first.strays)


def _lesson(
    channels: Channels, places: Sequence[Place], marks: Sequence[Mark], shapes: Sequence[Shape], mixes: Sequence[Mix]
) -> Lesson:
    roles = [_roles(places, marks, shape, min(_FOREIGN_ROWS, _ALL_FOREIGN_ROWS // len(shapes))) for shape in shapes]
    cosines = {name: vectors @ vectors.T for name, vectors in channels.items()}

    def fitted(mix: Mix, columns: Iterable[int]) -> list[_Fit]:
        gram = kernel(np.asarray(sum(share * cosines[name] for name, share in mix.items())))
        return [_fit(gram, roles[column], shapes[column]) for column in columns]

    judges = evenly(len(shapes), _LABELS_THAT_JUDGE)
    mix, fits = mixes[0], fitted(mixes[0], judges)
    to_beat = fmean(fit.margin for fit in fits) + _CLEARLY_BETTER
    can_compare = any(len(roles[column].marked) > 1 or roles[column].is_rival.any() for column in judges)
    for other_mix in mixes[1:] if can_compare and to_beat < 1 else ():
        other_fits = fitted(other_mix, judges)
        if (margin := fmean(fit.margin for fit in other_fits)) > to_beat:
            mix, fits, to_beat = other_mix, other_fits, margin
    if len(judges) < len(shapes):
        fits = fitted(mix, range(len(shapes)))
    weights = np.stack([fit.weights for fit in fits], axis=1).astype(np.float32)
    used = weights.any(1)
    # Rounded now as a detector file rounds them, so that a saved detector gives the very same scores.
    rows = mixed(channels, mix)[used].astype(np.float16).astype(np.float32)
    where = [(place.footage, frame) for place in places for frame in place.frames.tolist()]
    suspects = {(s.label, *where[row]) for s, (_, _, row) in zip(shapes, fits, strict=True) if row is not None}
    strays = [mark for mark in marks if (mark.label, mark.footage, mark.frame) in suspects]
    return Lesson(Ridge(mix, rows, weights[used]), [fit.margin for fit in fits], strays)


class _Roles(NamedTuple):
    """What each row is to one label."""

    targets: Floats
    mark_of: Frames
    """The number of the example that the row lies beside; -1 if none."""
    marked: Frames
    is_rival: NDArray[np.bool_]
    """At a counter-example or at another label's mark."""
    is_counter: NDArray[np.bool_]
    is_eligible: NDArray[np.bool_]


class _Fit(NamedTuple):
    weights: Floats
    margin: float
    stray_row: int | None


def _roles(places: Sequence[Place], marks: Sequence[Mark], shape: Shape, foreign_rows: int) -> _Roles:
    # One clock for all videos, on which they lie far apart.
    clock_seconds = {place.footage: _VIDEOS_APART_SECONDS * number for number, place in enumerate(places)}
    rows_seconds = np.concatenate([clock_seconds[f] + f.timeline.times_seconds[frames] for f, frames, _ in places])

    def distances(is_counter: bool, is_own: bool) -> tuple[Floats, Frames]:
        """From each row to the nearest such mark in its video, and a number for that mark."""
        such = (mark for mark in marks if mark.is_counter == is_counter and (mark.label == shape.label) == is_own)
        marks_seconds = np.unique([*(clock_seconds[mark.footage] + mark.time_seconds for mark in such), np.inf])
        closest = nearest(marks_seconds, rows_seconds)
        return np.abs(rows_seconds - marks_seconds[closest]), closest

    (to_example, mark_of), (to_counter, _) = distances(False, True), distances(True, True)
    to_other, _ = distances(False, False)
    targets = np.exp(-0.5 * (to_example / shape.width_seconds) ** 2)
    is_counter = (to_counter <= shape.width_seconds) & (to_counter < to_example)
    is_rival = is_counter | ((to_other <= shape.width_seconds) & (to_example > shape.alone_seconds))
    targets[is_counter] = 0
    is_beside = (to_example <= shape.alone_seconds) & ~is_counter
    is_eligible = is_beside | is_counter | (to_example <= to_other) | (to_other == 0)
    foreign = np.flatnonzero(~is_eligible)
    is_eligible[foreign[evenly(len(foreign), foreign_rows)]] = True
    is_contrast = np.repeat([place.is_contrast for place in places], [len(place.frames) for place in places])
    is_eligible &= ~(is_contrast & ((targets > 0.02) | is_rival))
    mark_of = np.where(is_beside, mark_of, -1)
    return _Roles(targets, mark_of, np.unique(mark_of[to_example == 0]), is_rival, is_counter, is_eligible)


def _fit(gram: Floats, roles: _Roles, shape: Shape) -> _Fit:
    usual_level = shape.usual_level
    damping = np.where(roles.is_counter, _COUNTER_DAMPING, _DAMPING)
    is_mark = roles.targets == 1

    def damped(rows: Frames) -> Floats:
        return np.asarray(gram[np.ix_(rows, rows)] + np.diag(damping[rows]), np.float32)

    # Frames far from a mark may be unmarked instances. They count against it only if a first fit scores them low.
    is_known = roles.is_eligible & ((roles.mark_of >= 0) | roles.is_rival)
    known = np.flatnonzero(is_known)
    first = gram[:, known] @ np.linalg.solve(damped(known), roles.targets[known].astype(np.float32))
    rows = np.flatnonzero(is_known | (roles.is_eligible & (first < _LOW * usual_level * first[is_mark].mean())))
    inverse, targets = np.linalg.inv(damped(rows)), roles.targets[rows]
    solution = inverse @ targets
    fitted = targets - damping[rows] * solution
    known_level = max(float(np.median(fitted[is_mark[rows]])), 0.05)

    peaks, rivals = [], []
    for mark in roles.marked:
        beside = np.flatnonzero(roles.mark_of[rows] == mark)
        scores = fitted[beside]
        if len(roles.marked) > 1:
            scores = targets[beside] - np.linalg.solve(inverse[np.ix_(beside, beside)], solution[beside])
        peaks.append(scores[targets[beside] > 0.05].max())
        rivals.append(scores[targets[beside] < 1e-3].max(initial=0))
    rival = max(float(np.median(rivals)), float(fitted[roles.is_rival[rows]].max(initial=0)))
    peak = float(np.median(peaks))
    if len(roles.marked) > 1:
        # Marks may be more alike, or less, than instances are; the usual level counts as one more mark.
        level = (len(peaks) * max(peak, 0) + usual_level * known_level) / (len(peaks) + 1)
        level = max(level, 0.6 * usual_level * known_level)
    else:
        level = usual_level * known_level
    cut = shape.cut_share * level
    if roles.is_rival.any():
        cut = float(np.clip((level + rival) / 2, cut, 0.7 * level))
    weights = np.zeros(len(gram))
    weights[rows] = solution / cut
    # A rhythm's first beat, from rest, is often unlike the others.
    stray_row = None if shape.is_rhythm else _stray_row(gram, roles, np.array(peaks) / known_level)
    return _Fit(weights, (peak - rival) / max(known_level, 0.5), stray_row)


def _stray_row(gram: Floats, roles: _Roles, left_out: Floats) -> int | None:
    """A mark that the others do not find, and that looks like the frames beside them, where there is no instance.

    One that is merely unlike them all may show another view, and stands.
    """
    if not 3 <= len(left_out) <= _MARKS_THAT_ONE_MISLEADS:
        return None
    worst, usual = int(left_out.argmin()), float(np.median(np.sort(left_out)[1:]))
    if usual < _LEAST_AGREEMENT or left_out[worst] > _STRAY * usual:
        return None
    rows = [np.argmax((roles.mark_of == mark) * roles.targets * roles.is_eligible) for mark in roles.marked]
    row = rows.pop(worst)
    is_beside_another = (roles.mark_of >= 0) & (roles.mark_of != roles.marked[worst]) & roles.is_eligible
    likeness = gram[row, is_beside_another & (roles.targets < 0.05)].max(initial=0)
    between = gram[np.ix_(rows, rows)] * (1 - np.eye(len(rows)))
    return int(row) if likeness > _LIKE_THEIR_SURROUNDINGS * np.median(between.max(1)) else None


def kernel(cosines: Floats, sharpness: float = _SHARPNESS) -> Floats:
    """Nil for frames with nothing in common, so that what is unlike all that was seen scores 0."""
    return np.asarray(np.expm1(sharpness * cosines) * np.float32(np.exp(-sharpness)))


def mixed(channels: Channels, mix: Mix) -> Floats:
    return np.concatenate([channels[name] * np.float32(share**0.5) for name, share in mix.items()], axis=1)
