"""Describe a few seconds of video as sets of vectors, so that it does not matter when in them the event comes."""

from collections.abc import Callable, Collection, Mapping

import numpy as np

from vidspot.detect import hearing
from vidspot.detect.picking import nearest
from vidspot.detect.sampling import evenly, meaning_frames, scan_frames
from vidspot.detect.spans import instants
from vidspot.features import MEANING, Floats, unit
from vidspot.index import Footage
from vidspot.media import Timeline

Sets = Mapping[str, Floats]
"""By channel: (windows, members, values). A member's squared length is its weight."""

MOTION_CHANNELS = ("motion", "either hand", "roaming")
"""Where it is; there or in the mirror; or anywhere. Only one of them is used."""
CLOSE_CHANNELS = ("change", *MOTION_CHANNELS, "sound")
"""They tell events apart within one scene. All but sound need a full decode."""

_WHOLE_WINDOWS = 2
"""A video up to so many windows long is one window."""
_MEMBERS, _SOUND_MEMBERS = 12, 24
_CHANGE_STEP_SECONDS = 0.5
_CHANGE_NOISE, _MOTION_NOISE, _STEADY_SOUND = 0.03, 0.03, 0.1


def windows_of(timeline: Timeline, length_seconds: float) -> Floats:
    """(start, end) of each, overlapping by half."""
    duration_seconds = timeline.duration_seconds
    if duration_seconds <= _WHOLE_WINDOWS * length_seconds:
        return np.array([[0, duration_seconds]])
    count = round(2 * duration_seconds / length_seconds) - 1
    return np.asarray(np.linspace(0, duration_seconds - length_seconds, count)[:, None] + [0, length_seconds])


def gists(footage: Footage, windows: Floats, task: str = "") -> Floats:
    """What each window is about: the mean of its frames' meanings."""
    frames = meaning_frames(footage.timeline)
    seconds = footage.timeline.times_seconds[frames]
    middles = nearest(seconds, windows.mean(1))
    firsts = np.minimum(np.searchsorted(seconds, windows[:, 0]), middles)
    stops = np.maximum(np.searchsorted(seconds, windows[:, 1], side="right"), middles + 1)
    footage.prepare({MEANING: frames}, task)
    meanings = footage.read(MEANING, frames)
    return unit(np.array([meanings[first:stop].mean(0, np.float32) for first, stop in zip(firsts, stops, strict=True)]))


def describe(footage: Footage, windows: Floats, names: Collection[str]) -> dict[str, Floats]:
    """In the close channels. `windows` must rise."""
    makers: dict[str, Callable[[Footage, Floats], Floats]] = {"change": _change, "sound": _sound}
    sets = {name: makers[name](footage, windows) for name in names if name in makers}
    if set(MOTION_CHANNELS) & set(names):
        moves = _moves(footage, windows)
        moves["either hand"] = np.concatenate([moves["motion"], instants.mirrored(moves)["motion"]], axis=1)
        sets |= {name: _weighed(each.reshape(*each.shape[:2], -1), _MOTION_NOISE) for name, each in moves.items()}
    return {name: sets[name] for name in names}


def with_one_motion(merits: Mapping[str, float], lead: float = 0) -> dict[str, float]:
    """Without the motion channels but the best. Plain motion stays unless another beats it by `lead`."""
    best = max(MOTION_CHANNELS, key=lambda name: merits.get(name, -np.inf) + lead * (name == "motion"))
    return {name: merit for name, merit in merits.items() if name == best or name not in MOTION_CHANNELS}


def likeness(first: Floats, second: Floats) -> Floats:
    """(first's windows, second's), from 0 to 1: the mean squared cosine between their members, scaled."""
    flat = second.reshape(-1, second.shape[2]).astype(np.float32)
    return np.array([((members @ flat.T) ** 2).reshape(len(members), len(second), -1).sum((0, 2)) for members in first])


def _weighed(members: Floats, noise: float) -> Floats:
    """Scaled so that a set's likeness to itself is 1. One more member stands for nothing happening."""
    members = np.pad(members, ((0, 0), (0, 1), (0, 1))).astype(np.float32)
    members[:, -1, -1] = noise * members.shape[1] ** 0.25
    own = ((members @ members.mT) ** 2).sum((1, 2), keepdims=True)
    return np.asarray(members / own**0.25)


def _change(footage: Footage, windows: Floats) -> Floats:
    """How the meaning of each frame departs from the window's. The place and the people drop out; the deed remains."""
    frames = []
    for first, stop in np.rint(windows / _CHANGE_STEP_SECONDS).astype(int):
        steps = first + np.array(evenly(max(stop - first, 1), _MEMBERS))
        frames.append(footage.timeline.frames_near((steps + 0.5) * _CHANGE_STEP_SECONDS))
    footage.prepare({MEANING: np.concatenate(frames)}, "Looking closer at")
    meanings = [footage.read(MEANING, each).astype(np.float32) for each in frames]
    members = np.array([np.pad(each - each.mean(0), ((0, _MEMBERS - len(each)), (0, 0))) for each in meanings])
    return _weighed(
        unit(members, _CHANGE_NOISE) * np.linalg.norm(members, axis=2, keepdims=True) ** 0.5, _CHANGE_NOISE**0.5
    )


def _moves(footage: Footage, windows: Floats) -> dict[str, Floats]:
    timeline, scan, step = footage.timeline, scan_frames(footage.timeline), instants.FINEST_STEP_SECONDS
    seconds, names = windows[:, :1] + np.diff(windows) * (np.arange(_MEMBERS) + 0.5) / _MEMBERS, ["motion", "roaming"]
    footage.prepare(instants.needed_for_all(timeline, scan, seconds, step, names), "Looking closer at")
    described = [next(instants.described(footage, scan, each, step, names)).channels for each in seconds]
    return {name: np.array([each[name] for each in described]) for name in names}


def _sound(footage: Footage, windows: Floats) -> Floats:
    edges = windows[:, :1] + np.diff(windows) * np.arange(_SOUND_MEMBERS + 1) / _SOUND_MEMBERS
    heard = np.array([hearing.loudness(footage, each[None])[0] for each in edges])
    steady = np.percentile(heard, 20, axis=1, keepdims=True)
    return _weighed(
        np.concatenate([heard - steady, _STEADY_SOUND * _SOUND_MEMBERS**0.25 * steady], axis=1), hearing.NOISE
    )
