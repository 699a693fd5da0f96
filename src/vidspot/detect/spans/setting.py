"""The veto on spans in the wrong setting: a gymnast's leap moves like a dunk."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from vidspot.detect import scenes
from vidspot.detect.examples import Mark, Need, by_footage, examples_of, labels_of
from vidspot.detect.picking import nearest
from vidspot.detect.sampling import scan_frames, some
from vidspot.features import LOOK, MEANING, Floats, look
from vidspot.index import Footage
from vidspot.media import Frames

SAME_PLACE, _SAME_SHOT = 0.75, 0.92
"""Cosines of scenes. Above the second, `meaning` need not be asked."""
_MOST_MARKS = 24
_FIXED_SECONDS, _PROBES = 15, 12
_LEAST_DISTANCE, _USUAL_DISTANCE = 0.1, 0.135
_ELSEWHERE = 0.5
_NEAREST = 3
_LIKE, _UNLIKE = 1.25, 1.7
"""A distance to the marks, as a multiple of theirs to one another."""
_OUTDONE = 0.04
"""In cosine: a setting that is this much nearer another label's is that label's."""


@dataclass(frozen=True)
class Setting:
    scenes: Floats
    meanings: Floats
    """Empty if the marks are from a camera that watches one place. Arenas all look alike, but these know the sport."""
    usual_distance: float

    def trust(
        self, footage: Footage, scan: Frames, starts: Frames, ends: Frames, rivals: Sequence["Setting"]
    ) -> Floats:
        """What to multiply each span's evidence by."""
        if not len(starts):
            return np.empty(0)
        frames = _telling_frames(scan, starts, ends)
        cosines = scenes.cosines(footage, frames, self.scenes)
        trusts = scenes.trust(scenes.likeness(footage, frames, self.scenes))
        if not len(self.meanings):
            # Without it, another place may only resemble this one, so a match there must be clearer.
            return np.asarray(trusts * np.interp(cosines.max(1), [scenes.ALIKE, SAME_PLACE], [_ELSEWHERE, 1]))
        is_doubtful = (cosines.max(1) > scenes.UNLIKE) & (cosines.max(1) < _SAME_SHOT)
        if is_doubtful.any():
            meanings = footage.read(MEANING, frames[is_doubtful]).astype(np.float32)
            own = _closeness(meanings @ self.meanings.T)
            others = [_closeness(meanings @ rival.meanings.T) for rival in rivals if len(rival.meanings)]
            trusts[is_doubtful] = np.interp((1 - own) / self.usual_distance, [_LIKE, _UNLIKE], [1, scenes.LEAST_TRUST])
            trusts[is_doubtful] *= np.interp(
                np.max([own, *others], axis=0) - own, [_OUTDONE / 4, _OUTDONE], [1, scenes.LEAST_TRUST]
            )
        return trusts


def setting_needs(examples: Sequence[Mark]) -> Iterator[Need]:
    for footage, group in by_footage(some(examples, _MOST_MARKS)):
        starts, ends = np.array([(mark.frame, mark.end_frame) for mark in group]).T
        yield footage, {LOOK: _telling_frames(scan_frames(footage.timeline), starts, ends)}


def settings_of(marks: Sequence[Mark]) -> dict[str, Setting]:
    return {label: _setting_of(examples_of(label, marks)) for label in labels_of(marks)}


def _setting_of(examples: Sequence[Mark]) -> Setting:
    groups = [(footage, wanted[LOOK]) for footage, wanted in setting_needs(examples)]
    own = look.scene(np.concatenate([footage.read(LOOK, frames) for footage, frames in groups]))
    is_same_camera = own @ own.T >= scenes.SAME_CAMERA
    # `meaning` is a large download, which those who watch one place are spared.
    if (own @ own.T).min() >= scenes.ALIKE and all(_shows_one_place(*group, own) for group in groups):
        return Setting(own.astype(np.float16), np.empty(0), 0)
    meanings = np.concatenate([footage.read(MEANING, frames) for footage, frames in groups]).astype(np.float32)
    left_out = [
        _closeness(row[~same][None])[0]
        for row, same in zip(meanings @ meanings.T, is_same_camera, strict=True)
        if not same.all()
    ]
    distance = 1 - float(np.median(left_out)) if left_out else _USUAL_DISTANCE
    return Setting(own.astype(np.float16), meanings, float(np.clip(distance, _LEAST_DISTANCE, _USUAL_DISTANCE)))


def _shows_one_place(footage: Footage, frames: Frames, own: Floats) -> bool:
    """Judging by the minute around the first of these frames."""
    timeline, scan = footage.timeline, scan_frames(footage.timeline)
    if timeline.duration_seconds < _FIXED_SECONDS:
        return False
    seconds = timeline.times_seconds[frames[0]] + np.linspace(-30, 30, _PROBES)
    probes = np.unique(scan[nearest(timeline.times_seconds[scan], seconds)])
    return bool(np.percentile(scenes.cosines(footage, probes, own).max(1), 25) >= scenes.UNLIKE)


def _telling_frames(scan: Frames, starts: Frames, ends: Frames) -> Frames:
    """Each span's middle, or a frame of the scan near it, which is in the index already."""
    middles = (starts + ends - 1) // 2
    scanned = scan[nearest(scan, middles)]
    return np.where(np.abs(scanned - middles) < 0.4 * (ends - starts), scanned, middles)


def _closeness(cosines: Floats) -> Floats:
    return np.asarray(np.sort(cosines, axis=1)[:, -_NEAREST:].mean(1))
