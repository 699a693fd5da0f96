"""Let a label's marks say which channels tell it, and whether it is an action or a state."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from vidspot.detect.ridge import Channels, Mix
from vidspot.detect.spans.instants import CHANNELS
from vidspot.detect.spans.roles import Mask, Roles, similarity
from vidspot.features import Floats

_FAVOUR = 4
"""A channel's share goes by this power of how well it does alone."""
_LEAST_SHARE = 0.08
_PERHAPS_UNMARKED = 0.75
"""The share of the surroundings that may be unmarked instances."""
_STEADY = 0.7
"""How alike a mark's phases must be in a channel, for that channel to show a state."""
_STEADY_SOUND = 0.9
_LONG_STATE, _SHORT_STATE = 0.6, 4.0
"""The merit as a state, against the movement's merit as an action, that makes long or short marks a state."""
_LONE_TRUST = {"drift": 1, "roaming": 1, "motion": 0.6, "sound": 0.95, "colour": 0.7, "layout": 0.65}
"""One mark stands out in any channel that varies. These are less likely to stand out by chance, or to mean "here"."""
_ECHO, _ABOVE_ENCODING = (0.9, 0.97), (0.95, 0.985)
"""From no to yes: cosines; and clarities, of three and six times the noise."""


class Weighing(NamedTuple):
    mix: Mix
    is_ordered: bool


def weigh(vectors: Channels, clarity: Mapping[str, float], roles: Roles, *, is_long: bool) -> Weighing:
    """Half by telling left-out marks from their surroundings, and half by telling them from their rivals.

    `clarity` says, from 0 to 1, how far above each channel's noise the marks are.
    """
    as_action, as_state, against_rivals = dict.fromkeys(vectors, 0.0), dict[str, float](), {}
    for name, rows in vectors.items():
        # Leaving out one of few marks is a noisy test, so how the marks stand out when none is left out counts too.
        for each, share in (roles, roles.group_count - 1), (roles.as_one(), _LONE_TRUST[name]):
            if share:
                action, state = _merits(name, each.contrast(rows, rows), roles, is_long)
                as_action[name] += share * clarity[name] * action
                if state is not None:
                    as_state[name] = as_state.get(name, 0) + share * clarity[name] * state
        if roles.is_rival.any():
            against_rivals[name] = _lead_over_rivals(rows, roles)
    moving = max(merit for name, merit in as_action.items() if CHANNELS[name].sense == "motion")
    is_ordered = (
        max(as_state.values(), default=-1) < (_LONG_STATE if is_long else _SHORT_STATE) * moving or not as_state
    )
    merits = as_action if is_ordered else dict.fromkeys(vectors, 0.0) | as_state
    shares = [_shares(each) for each in (merits, against_rivals) if max(each.values(), default=0) > 0]
    mix = {name: sum(part[name] for part in shares) for name in vectors} if shares else dict.fromkeys(vectors, 1.0)
    mix = {name: share for name, share in mix.items() if share >= _LEAST_SHARE * sum(mix.values())}
    return Weighing({name: share / sum(mix.values()) for name, share in mix.items()}, bool(is_ordered))


def without_encoding(vectors: Channels, clarity: Mapping[str, float], roles: Roles) -> dict[str, float]:
    """`clarity` for clips. They were encoded apart from the video, and that alone tells them from it, if faintly.

    So where a clear channel finds their very picture in the video, a faint one that does not is not believed.
    """
    inside, echoes = roles.chosen[roles.is_inside[roles.chosen]], {}
    for name, rows in vectors.items():
        echoes[name] = np.interp(np.median((rows[inside] @ rows[roles.is_outside].T).max(1)), _ECHO, [0, 1])
    witness = max(clarity[name] * echo for name, echo in echoes.items())
    doubts = {name: (1 - echo) * np.interp(clarity[name], _ABOVE_ENCODING, [1, 0]) for name, echo in echoes.items()}
    return {name: float(clarity[name] * (1 - witness * doubt)) for name, doubt in doubts.items()}


def _merits(name: str, curves: Floats, roles: Roles, is_long: bool) -> tuple[float, float | None]:
    """How well a channel's curves tell the marks as an action; and as a state, if it is steady in them."""
    as_action = _correlation(curves[roles.is_fair], roles.targets[roles.is_fair])
    if name == "sound":  # It may be steady all through an action, and still be what tells it.
        as_action = max(as_action, _STEADY_SOUND * _correlation(curves.mean(1), roles.targets.sum(1)))
    levels = roles.levels(curves - np.percentile(curves, 5, axis=0) * (not roles.is_inside.all()))
    # Drift is measured against the seconds around it, so it fades in whatever lasts.
    is_steady = name != "drift" and (levels.sum() - levels.trace()) / 2 > _STEADY * levels.trace() > 0
    # What lasts long may well be a shot of its own.
    return as_action, _merit_as_state(curves.mean(1), roles, roles.is_fair | is_long) if is_steady else None


def _merit_as_state(curve: Floats, roles: Roles, is_fair: Mask) -> float:
    """A state may fill much of its surroundings, unmarked. So it is also judged without those that are most like it."""
    is_plain = ~roles.is_outside
    if roles.is_outside.any():
        is_plain |= curve <= np.percentile(curve[roles.is_outside], 100 * (1 - _PERHAPS_UNMARKED))
    inside = roles.is_inside.astype(np.float32)
    return sum(_correlation(curve[mask], inside[mask]) for mask in (is_fair, is_fair & is_plain)) / 2


def _correlation(curves: Floats, targets: Floats) -> float:
    found, wanted = curves - curves.mean(0), targets - targets.mean(0)
    return float((found * wanted).mean() / np.sqrt((found.var() + 1e-4) * (wanted.var() + 1e-6)))


def _lead_over_rivals(rows: Floats, roles: Roles) -> float:
    inside = roles.chosen[roles.is_inside[roles.chosen]]
    is_other = (roles.groups[:, None] != roles.groups[inside]) | roles.is_rival[:, None]
    nearest = (similarity(rows, rows[inside]) * is_other).max(1)
    own = 0.8 if roles.is_lone else float(nearest[roles.is_inside].mean())
    return float(np.sqrt(max(own - nearest[roles.is_rival].mean(), 0) / (own + 0.05)))


def _shares(merits: Mapping[str, float]) -> Mix:
    """A sense counts by its best channel, so that having three channels of motion does not treble its share."""
    favours, shares = {name: max(float(merit), 0) ** _FAVOUR + 1e-12 for name, merit in merits.items()}, {}
    for name, favour in favours.items():
        kin = [favours[other] for other in favours if CHANNELS[other].sense == CHANNELS[name].sense]
        shares[name] = max(kin) * favour / sum(kin)
    return {name: share / sum(shares.values()) for name, share in shares.items()}
