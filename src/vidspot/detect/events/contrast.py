"""Kernel ridge regression between examples of events and of other things, and the mix of channels for it.

`answers` is (examples, labels), as in `Example`. A likeness is (examples, examples).
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidspot.detect.events.windows import with_one_motion
from vidspot.detect.hearing import ONLY_BY_SOUND
from vidspot.features import Floats

_DAMPING = 0.1
_FAVOUR, _LEAST_SHARE = 6, 0.08
_PRIORS = {"gist": 1, "change": 3, "motion": 1, "either hand": 1, "roaming": 1, "sound": 1}
"""With few examples it is luck which channel does best on them, and change is the one that holds up most often."""


@dataclass(frozen=True)
class Contrast:
    shares: dict[str, float]
    """What each channel's likeness is multiplied by."""
    weights: Floats
    """(examples, labels), scaled so that the evidence is 1 at the cut."""
    offsets: Floats
    is_only_sound: bool
    usual_likeness: float
    """Of an example to its nearest, in the close channels. Regression cannot say "none of these", but this can."""


def can_leave_out(answers: Floats) -> bool:
    return bool(np.median((answers == 1).sum(0)) >= 2 and (answers == 0).sum(0).min() >= 2)


def _spread(likeness: Floats) -> float:
    """The examples' variance in this channel."""
    return float(likeness.diagonal().mean() - likeness.mean()) + 0.01


def _regress(likeness: Floats, answers: Floats) -> tuple[Floats, Floats, Floats]:
    """Weights and offsets for each label, and each example's answer as the others predict it."""
    weights, offsets, left_out = np.zeros(answers.shape), np.zeros(answers.shape[1]), np.full(answers.shape, np.nan)
    patterns, pattern_of = np.unique(~np.isnan(answers), axis=1, return_inverse=True)
    for number, is_said in enumerate(patterns.T):
        cells, count = np.ix_(is_said, pattern_of == number), int(is_said.sum())
        # The last row and column are the offset's.
        system = np.pad(likeness[np.ix_(is_said, is_said)] + _DAMPING * np.eye(count), (0, 1), constant_values=1)
        system[-1, -1] = 0
        inverse = np.linalg.inv(system)
        solution = inverse[:, :-1] @ answers[cells]
        weights[cells], offsets[pattern_of == number] = solution[:-1], solution[-1]
        left_out[cells] = answers[cells] - solution[:-1] / inverse.diagonal()[:-1, None]
    return weights, offsets, left_out


def merit_of(likeness: Floats, answers: Floats) -> float:
    """The correlation of left-out examples' predictions with their answers."""
    left_out = _regress(likeness / _spread(likeness), answers)[2]
    predicted, true = (np.nan_to_num(each - np.nanmean(each, axis=0)) for each in (left_out, answers))
    return float((predicted * true).sum() / np.sqrt((predicted**2).sum() * (true**2).sum() + 1e-12))


def mix_of(likenesses: Mapping[str, Floats], answers: Floats, differ: NDArray[np.bool_]) -> dict[str, float]:
    if can_leave_out(answers):
        merits = {name: merit_of(likeness, answers) for name, likeness in likenesses.items()}
    else:
        # All that so few can show is where they differ, and where any two of one label agree.
        agree, merits = (np.nan_to_num(answers) @ np.nan_to_num(answers).T > 0) & ~np.eye(len(answers), dtype=bool), {}
        for name, each in likenesses.items():
            lead = float(each[agree].mean() if agree.any() else 1) - float(each[differ].mean())
            # Any two clips differ in how their meaning changes.
            merits[name] = max(lead, 0) ** 0.25 * (0.7 if name == "change" else 1)
    merits = with_one_motion(merits)
    favours = {name: _PRIORS[name] * max(merit, 1e-3) ** _FAVOUR for name, merit in merits.items()}
    favours = {name: favour for name, favour in favours.items() if favour >= _LEAST_SHARE * sum(favours.values())}
    return {name: favour / sum(favours.values()) for name, favour in favours.items()}


def contrast_of(likenesses: Mapping[str, Floats], mix: Mapping[str, float], answers: Floats) -> Contrast:
    shares = {name: share / _spread(likenesses[name]) for name, share in mix.items()}
    weights, offsets, left_out = _regress(
        np.sum([share * likenesses[name] for name, share in shares.items()], axis=0), answers
    )
    own, other = np.full(len(offsets), 1.0), np.zeros(len(offsets))
    if can_leave_out(answers):
        own, other = (np.nanmean(np.where(answers == answer, left_out, np.nan), axis=0) for answer in (1, 0))
    else:
        # A new instance scores between the known one and the mean of all.
        own, other = (0.4 * np.nanmean(answers, axis=0) + 0.6 * answer for answer in (1, 0))
    gaps = np.maximum(own - other, 0.25)
    close = sum(share * likenesses[name] for name, share in shares.items() if name != "gist") * (
        1 - np.eye(len(answers))
    )
    # Others score 0 and a typical instance 2.
    return Contrast(
        shares,
        2 * weights / gaps,
        2 * (offsets - other) / gaps,
        mix.get("sound", 0) >= ONLY_BY_SOUND,
        float(np.median(close.max(1))),
    )
