"""Learn one label's spans from described instants: which channels tell them, and how much evidence counts.

Users leave most instances unmarked, so the instants around the marks are not simply background. But a left-out
mark and an unmarked instance score alike, which is how the second is known and set aside.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from vidspot.detect.overlap import overlaps
from vidspot.detect.ridge import Channels, Mix, mixed
from vidspot.detect.spans.instants import CHANNELS, mirrored
from vidspot.detect.spans.roles import Lesson, Roles, covered, similarity
from vidspot.detect.spans.segmenting import PHASES, Form, mean_evidence, segment
from vidspot.detect.spans.weighing import weigh, without_encoding
from vidspot.features import Floats, unit
from vidspot.media import Frames

_DAMPING, _RIVAL_DAMPING = 0.5, 0.1
_NOISY = 0.2
"""Curves that waver so much around the marks cannot place an end by themselves."""
_LONG_SECONDS = 5
"""Marks this long are more likely a state than an action."""
_FAINT = 0.2
"""Of the marks' usual length of vector. What is much fainter is all alike: stillness, or the usual picture."""
_LONE_LEVEL, _CLIP_LEVEL = 0.6, 0.8
"""How another instance scores beside the only known one; and an untrimmed one, beside another trimmed clip."""
_SUSPECT, _EITHER_HAND = 0.7, 0.6
"""Of a left-out mark's evidence: what may be an unmarked instance, and what shows that a mirror image is one."""
_LEAST_CUT, _MOST_CUT = 0.5, 0.65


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
        return np.asarray(similarity(vectors, self.rows) @ self.weights - self.offsets)


def fit(lesson: Lesson, step_seconds: float, *, are_clips: bool = False, within_shots: bool = False) -> Model:
    shots = lesson.shots[np.clip(np.rint(lesson.examples).astype(int) + np.array([1, -2]), 0, len(lesson.shots) - 1)]
    shortest, usual, longest = np.percentile(np.diff(lesson.examples), [25, 50, 75]).tolist()
    form = Form(shortest, usual, longest, True, bool(np.mean(shots[:, 0] != shots[:, 1]) > 0.25))
    roles = Roles.of(lesson, form, within_shots=within_shots)
    scales, clarity = _scales(lesson.channels, roles)
    vectors = scales.apply(lesson.channels, lesson.channels)
    if are_clips and roles.is_outside.any():
        clarity = without_encoding(vectors, clarity, roles)
    mix, is_ordered = weigh(vectors, clarity, roles, is_long=usual * step_seconds >= _LONG_SECONDS)
    form = replace(form, is_ordered=is_ordered)
    plain, turned = mixed(vectors, mix), mixed(scales.apply(mirrored(lesson.channels), mix), mix)

    rough = roles.contrast(plain, plain)
    mixing, offsets = _calibration(rough, roles.as_one().contrast(plain, plain), roles, form, are_clips)
    own_level, turned_level = (
        roles.levels(each @ mixing - offsets).trace() for each in (rough, roles.contrast(turned, plain))
    )
    either_hand = not roles.is_lone and turned_level > _EITHER_HAND * own_level > 0
    spans, evidence = segment(rough @ mixing - offsets, lesson.shots, form, hush=False)
    roles = roles._replace(is_outside=roles.is_outside & ~covered(spans[evidence > _SUSPECT], len(plain), 1))

    chosen = roles.chosen
    rows = np.concatenate([plain[chosen], turned[chosen]]) if either_hand else plain[chosen]
    # Rounded now as a detector file rounds them, so that a saved detector gives the very same scores.
    rows, chosen = rows.astype(np.float16).astype(np.float32), np.tile(chosen, 1 + either_hand)
    weights, known, left_out = _regress(plain, rows, chosen, roles)
    mixing, offsets = _calibration(left_out, known, roles, form, are_clips)
    curves = left_out @ mixing - offsets
    if roles.is_outside.any():
        form = replace(form, doubt=float(np.clip(curves[roles.is_outside].std() / _NOISY, 0.3, 1)))
    cut = _cut(curves, lesson, roles, form)
    kept = Scales({name: scales.origins[name] for name in mix}, {name: scales.floors[name] for name in mix})
    return Model(kept, mix, rows, (weights @ mixing).astype(np.float32), offsets, form, cut)


def _scales(channels: Channels, roles: Roles) -> tuple[Scales, dict[str, float]]:
    origins, floors, clarity = {}, {}, {}
    for name, values in channels.items():
        rows = values.reshape(len(values), -1)
        has_origin = CHANNELS[name].sense == "motion" or roles.is_inside.all()
        origins[name] = np.zeros(rows.shape[1], np.float32) if has_origin else rows[~roles.is_inside].mean(0)
        usual_length = np.percentile(np.linalg.norm(rows[roles.is_inside] - origins[name], axis=1), 70)
        floors[name] = max(CHANNELS[name].noise, _FAINT * float(usual_length))
        clarity[name] = float(usual_length / np.hypot(usual_length, CHANNELS[name].noise))
    return Scales(origins, floors), clarity


def _regress(plain: Floats, rows: Floats, chosen: Frames, roles: Roles) -> tuple[Floats, Floats, Floats]:
    """Kernel ridge regression's weights, its curves, and its curves with each instant's own group left out."""
    damping = np.where(roles.is_rival[chosen], _RIVAL_DAMPING, _DAMPING)
    inverse = np.linalg.inv(similarity(rows, rows) + np.diag(damping).astype(np.float32))
    weights, gram = inverse @ roles.targets[chosen], similarity(plain, rows)
    curves = gram @ weights
    for group in () if roles.is_lone else np.unique(roles.groups[chosen]):
        held, there = np.flatnonzero(roles.groups[chosen] == group), roles.groups == group
        curves[there] -= gram[there] @ (inverse[:, held] @ np.linalg.solve(inverse[np.ix_(held, held)], weights[held]))
    return weights, gram @ weights, curves


def _calibration(left_out: Floats, known: Floats, roles: Roles, form: Form, are_clips: bool) -> tuple[Floats, Floats]:
    """`curves @ mixing - offsets` is 0 around the marks, and 1 in an instance that was not learned from."""
    others = left_out[roles.is_outside | roles.is_rival]
    usual, known_levels = others.mean(0) if len(others) else np.zeros(PHASES), roles.levels(known)
    # Marks may be more alike, or less, than instances are, so the usual level counts as one more.
    levels = _LONE_LEVEL * (known_levels - usual)
    if not roles.is_lone:
        measured = np.maximum(roles.levels(left_out) - usual, 0) * (_CLIP_LEVEL if are_clips else 1)
        levels = (levels + roles.group_count * measured) / (roles.group_count + 1)
    if form.is_ordered:
        mixing = np.diag(1 / np.maximum(levels.diagonal(), max(levels.diagonal().mean() / 2, 0.02)))
    else:
        mixing = np.ones((PHASES, PHASES)) / max(levels.sum() / PHASES, 0.05)
    return mixing, usual @ mixing


def _cut(curves: Floats, lesson: Lesson, roles: Roles, form: Form) -> float:
    """Between what left-out marks score and what the strongest other things around them do."""
    spans, evidence = segment(curves, lesson.shots, form)
    is_other = (roles.is_outside | roles.is_rival)[spans.sum(1) // 2]
    is_other &= overlaps(spans[:, None], lesson.examples).max(1) < 0.1
    others = np.sort(evidence[is_other])[::-1]
    other = others[len(lesson.examples) // 4 :][:1].sum()
    rival = mean_evidence(curves, lesson.rivals, form).max(initial=0) if not roles.is_lone else 0
    return float(np.clip((1 + max(other, rival)) / 2, _LEAST_CUT, _MOST_CUT))
