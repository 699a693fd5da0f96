"""Learn one label's spans from described instants: which channels tell them, and how much evidence counts.

Users leave most instances unmarked, so the instants around the marks are not simply background. But a left-out
mark and an unmarked instance score alike, which is how the second is known and set aside.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vidspot.detect.overlap import overlaps
from vidspot.detect.ridge import Channels, Mix, kernel, mixed
from vidspot.detect.sampling import evenly
from vidspot.detect.spans.instants import CHANNELS, mirrored
from vidspot.detect.spans.segmenting import PHASES, Form, mean_evidence, segment
from vidspot.features import Floats, unit
from vidspot.media import Frames

_SHARPNESS = 3
_DAMPING, _RIVAL_DAMPING = 0.5, 0.1
_MOST_INSIDE, _MOST_RIVAL, _MOST_OUTSIDE = 400, 200, 700
"""Instants to learn from."""
_FAINT = 0.2
"""Of the marks' usual length of vector. What is much fainter is all alike: stillness, or the usual picture."""
_FAVOUR = 4
"""A channel's share goes by this power of how well it does alone."""
_LEAST_SHARE = 0.08
_LONE_TRUST = {"motion": 1, "look": 0.85, "sound": 0.85}
"""One mark cannot show that its look or its sound is more than chance."""
_LONE_LEVEL = 0.6
"""How another instance scores beside the only known one."""
_SUSPECT, _EITHER_HAND, _ORDERED = 0.75, 0.6, 0.3
_LEAST_CUT, _MOST_CUT = 0.5, 0.7
_BLUR = 0.12
"""Of a usual span's length: how uncertain the places of its phases are."""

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


@dataclass(frozen=True)
class Scales:
    """Turns descriptions into unit vectors."""

    origins: dict[str, Floats]
    floors: dict[str, float]

    def apply(self, channels: Channels, names: Collection[str]) -> dict[str, Floats]:
        vectors = {name: channels[name].reshape(len(channels[name]), -1) - self.origins[name] for name in names}
        return {
            name: unit(np.pad(rows, ((0, 0), (0, 1)), constant_values=self.floors[name]).astype(np.float32))
            for name, rows in vectors.items()
        }


@dataclass(frozen=True)
class Model:
    scales: Scales
    mix: Mix
    rows: Floats
    weights: Floats
    offsets: Floats
    form: Form
    cut: float
    """The least mean evidence of a span that counts."""

    def curves(self, channels: Channels) -> Floats:
        """(instants, PHASES), as `segment` takes them."""
        vectors = mixed(self.scales.apply(channels, self.mix), self.mix)
        return np.asarray(kernel(vectors @ self.rows.T, _SHARPNESS) @ self.weights - self.offsets)


class _Roles(NamedTuple):
    targets: Floats
    is_inside: Mask
    is_rival: Mask
    is_outside: Mask
    is_lone: bool


def fit(lesson: Lesson, *, may_be_state: bool = True) -> Model:
    lengths = np.diff(lesson.examples).ravel()
    shots = lesson.shots[np.clip(np.rint(lesson.examples).astype(int) + np.array([1, -2]), 0, len(lesson.shots) - 1)]
    shortest, usual, longest = np.percentile(lengths, [25, 50, 75]).tolist()
    form = Form(shortest, usual, longest, True, bool(np.mean(shots[:, 0] != shots[:, 1]) > 0.25))
    roles = _roles(lesson, form)
    scales = _scales(lesson.channels, roles)
    vectors = scales.apply(lesson.channels, lesson.channels)
    mix = _weigh(vectors, lesson, roles)
    plain, turned = mixed(vectors, mix), mixed(scales.apply(mirrored(lesson.channels), mix), mix)

    chosen = _chosen(roles)
    gram = kernel(plain @ plain[chosen].T, _SHARPNESS)
    rough = _contrast(gram, chosen, lesson, roles)
    either_hand = not roles.is_lone and _is_either_hand(
        rough, _contrast(kernel(turned @ plain[chosen].T, _SHARPNESS), chosen, lesson, roles), roles
    )
    mixing, offsets, form = _calibrate(rough, lesson, roles, form, may_be_state)
    spans, evidence = segment(rough @ mixing - offsets, lesson.shots, form, _SUSPECT)
    roles = roles._replace(is_outside=roles.is_outside & ~_covered(spans[evidence > _SUSPECT], len(plain), 1))

    chosen = _chosen(roles)
    rows = np.concatenate([plain[chosen], turned[chosen]]) if either_hand else plain[chosen]
    # Rounded now as a detector file rounds them, so that a saved detector gives the very same scores.
    rows, chosen = rows.astype(np.float16).astype(np.float32), np.tile(chosen, 1 + either_hand)
    weights, left_out = _regress(plain, rows, chosen, lesson, roles)
    mixing, offsets, form = _calibrate(left_out, lesson, roles, form, may_be_state)
    cut = _cut(left_out @ mixing - offsets, lesson, roles, form)
    kept = Scales({name: scales.origins[name] for name in mix}, {name: scales.floors[name] for name in mix})
    return Model(kept, mix, rows, (weights @ mixing).astype(np.float32), offsets, form, cut)


def _covered(spans: Floats | Frames, count: int, margin: float = 0) -> Mask:
    middles = np.arange(count)[:, None] + 0.5
    return np.asarray(((middles >= spans[:, 0] - margin) & (middles < spans[:, 1] + margin)).any(1))


def _roles(lesson: Lesson, form: Form) -> _Roles:
    count = len(lesson.shots)
    middles, targets = np.arange(count)[:, None] + 0.5, np.zeros((count, PHASES), np.float32)
    for start, end in lesson.examples:
        edge = form.edge(end - start)
        past = np.tanh((middles - [start, start + edge, end - edge, end]) / max(3 * _BLUR * edge, 0.3)) / 2
        targets = np.maximum(targets, -np.diff(past).astype(np.float32))
    is_inside = targets.sum(1) > 0.5
    is_rival = _covered(lesson.rivals, count) & ~is_inside
    return _Roles(targets, is_inside, is_rival, ~is_inside & ~is_rival, len(set(lesson.groups[is_inside])) < 2)


def _scales(channels: Channels, roles: _Roles) -> Scales:
    origins, floors = {}, {}
    for name, values in channels.items():
        rows = values.reshape(len(values), -1)
        has_origin = CHANNELS[name].sense == "motion" or roles.is_inside.all()
        origins[name] = np.zeros(rows.shape[1], np.float32) if has_origin else np.median(rows[~roles.is_inside], axis=0)
        usual_length = np.percentile(np.linalg.norm(rows[roles.is_inside] - origins[name], axis=1), 70)
        floors[name] = max(CHANNELS[name].noise, _FAINT * float(usual_length))
    return Scales(origins, floors)


def _chosen(roles: _Roles) -> Frames:
    """The instants to learn from."""
    kinds = (roles.is_inside, _MOST_INSIDE), (roles.is_rival, _MOST_RIVAL), (roles.is_outside, _MOST_OUTSIDE)
    return np.concatenate([np.flatnonzero(mask)[evenly(int(mask.sum()), most)] for mask, most in kinds])


def _contrast(gram: Floats, chosen: Frames, lesson: Lesson, roles: _Roles) -> Floats:
    """How much more like each phase of the other groups' marks each instant is than like their surroundings."""
    is_other = (lesson.groups[:, None] != lesson.groups[chosen]) | roles.is_lone
    kinds = np.column_stack([roles.targets[chosen], ~roles.is_inside[chosen]]).astype(np.float32)
    means = (gram * is_other) @ kinds / (is_other @ kinds + 1e-6)
    return np.asarray(means[:, :PHASES] - means[:, PHASES:])


def _weigh(vectors: Channels, lesson: Lesson, roles: _Roles) -> Mix:
    """Half by telling left-out marks from their surroundings, and half by telling them from their rivals."""
    chosen, against_background, against_rivals = _chosen(roles), {}, {}
    for name, rows in vectors.items():
        gram = kernel(rows @ rows[chosen].T, _SHARPNESS)
        curves = _contrast(gram, chosen, lesson, roles)
        curves, targets = curves - curves.mean(0), roles.targets - roles.targets.mean(0)
        correlation = (curves * targets).mean() / np.sqrt((curves.var() + 1e-4) * targets.var())
        against_background[name] = correlation * (_LONE_TRUST[CHANNELS[name].sense] if roles.is_lone else 1)
        if roles.is_rival.any():
            is_other = (lesson.groups[:, None] != lesson.groups[chosen]) | roles.is_lone | roles.is_rival[:, None]
            nearest = (gram * is_other)[:, roles.is_inside[chosen]].max(1)
            own = nearest[roles.is_inside].mean() * (_LONE_LEVEL**0.5 if roles.is_lone else 1)
            against_rivals[name] = max(own - nearest[roles.is_rival].mean(), 0) ** 0.5 / (own + 0.05) ** 0.5
    shares = [_shares(merits) for merits in (against_background, against_rivals) if max(merits.values(), default=0) > 0]
    mix = {name: sum(part[name] for part in shares) for name in vectors} if shares else dict.fromkeys(vectors, 1.0)
    mix = {name: share for name, share in mix.items() if share >= _LEAST_SHARE * sum(mix.values())}
    return {name: share / sum(mix.values()) for name, share in mix.items()}


def _shares(merits: Mapping[str, float]) -> Mix:
    """A sense counts by its best channel, so that having three channels of motion does not treble its share."""
    favours, shares = {name: max(float(merit), 0) ** _FAVOUR + 1e-12 for name, merit in merits.items()}, {}
    for name, favour in favours.items():
        kin = [favours[other] for other in favours if CHANNELS[other].sense == CHANNELS[name].sense]
        shares[name] = max(kin) * favour / sum(kin)
    return {name: share / sum(shares.values()) for name, share in shares.items()}


def _is_either_hand(plain: Floats, turned: Floats, roles: _Roles) -> bool:
    """Whether the marks' mirror images match the other marks nearly as well as the marks themselves do."""
    levels = [
        float(((curves - plain[~roles.is_inside].sum(0) / max((~roles.is_inside).sum(), 1)) * roles.targets).sum())
        for curves in (plain, turned)
    ]
    return levels[1] > _EITHER_HAND * levels[0]


def _regress(plain: Floats, rows: Floats, chosen: Frames, lesson: Lesson, roles: _Roles) -> tuple[Floats, Floats]:
    """Kernel ridge regression's weights, and its curves for each instant with that instant's group left out."""
    damping = np.where(roles.is_rival[chosen], _RIVAL_DAMPING, _DAMPING)
    inverse = np.linalg.inv(kernel(rows @ rows.T, _SHARPNESS) + np.diag(damping).astype(np.float32))
    weights, gram = inverse @ roles.targets[chosen], kernel(plain @ rows.T, _SHARPNESS)
    curves = gram @ weights
    for group in () if roles.is_lone else np.unique(lesson.groups[chosen]):
        held, there = np.flatnonzero(lesson.groups[chosen] == group), lesson.groups == group
        curves[there] -= gram[there] @ (inverse[:, held] @ np.linalg.solve(inverse[np.ix_(held, held)], weights[held]))
    return weights, curves


def _calibrate(
    curves: Floats, lesson: Lesson, roles: _Roles, form: Form, may_be_state: bool
) -> tuple[Floats, Floats, Form]:
    """`curves @ mixing - offsets` is 1 in a left-out mark and 0 around it. Also whether the phases have an order."""
    outside = curves[~roles.is_inside].mean(0) if not roles.is_inside.all() else np.zeros(PHASES)
    # By the phase that is marked, then the phase that is scored.
    levels = roles.targets.T @ (curves - outside) / roles.targets.sum(0)[:, None]
    is_ordered = (
        not may_be_state if roles.is_lone else np.trace(levels) - levels.sum() / PHASES > _ORDERED * np.trace(levels)
    )
    if is_ordered:
        mixing = np.diag(1 / np.maximum(levels.diagonal(), max(levels.diagonal().mean() / 2, 0.02)))
    else:
        mixing = np.ones((PHASES, PHASES)) / max(levels.sum() / PHASES, 0.05)
    mixing /= _LONE_LEVEL if roles.is_lone else 1
    return mixing, outside @ mixing, replace(form, is_ordered=bool(is_ordered))


def _cut(curves: Floats, lesson: Lesson, roles: _Roles, form: Form) -> float:
    """Between what left-out marks score and what the strongest other things around them do."""
    spans, evidence = segment(curves, lesson.shots, form)
    is_other = (roles.is_outside | roles.is_rival)[spans.sum(1) // 2]
    is_other &= overlaps(spans[:, None], lesson.examples).max(1) < 0.1
    others = np.sort(evidence[is_other])[::-1]
    other = others[len(lesson.examples) // 4 :][:1].sum()
    rival = mean_evidence(curves, lesson.rivals, form).max(initial=0) if not roles.is_lone else 0
    return float(np.clip((1 + max(other, rival)) / 2, _LEAST_CUT, _MOST_CUT))
