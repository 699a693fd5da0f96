"""The veto on spans in the wrong setting: a gymnast's leap moves like a dunk."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vidspot.detect import scenes
from vidspot.detect.examples import Mark, by_footage
from vidspot.detect.picking import nearest
from vidspot.detect.sampling import scan_frames, some
from vidspot.features import LOOK, MEANING, Floats, look
from vidspot.index import Footage
from vidspot.media import Frames

SAME_PLACE, _SAME_SHOT = 0.75, 0.93
"""Cosines of scenes. Above the second, `meaning` need not be asked."""
_MOST_MARKS = 24
_LEAST_CAMERAS = 3
"""Marks from so many ask for the action anywhere. One arena looks like another, but `meaning` knows the sport."""
_NEAREST = 3
_LIKE, _UNLIKE = 1.3, 1.9
"""A distance to the marks, as a multiple of theirs to one another."""
_OUTDONE = 0.04
"""In cosine: a setting that is this much nearer another label's is that label's."""


@dataclass(frozen=True)
class Setting:
    scenes: Floats
    meanings: Floats
    """Empty unless the marks are from several cameras."""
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
            return trusts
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


def setting_of(examples: Sequence[Mark]) -> Setting:
    groups = []
    for footage, group in by_footage(some(examples, _MOST_MARKS)):
        starts, ends = np.array([(mark.frame, mark.end_frame) for mark in group]).T
        groups.append((footage, _telling_frames(scan_frames(footage.timeline), starts, ends)))
    own = look.scene(np.concatenate([footage.read(LOOK, frames) for footage, frames in groups]))
    is_same_camera = own @ own.T >= scenes.SAME_CAMERA
    if (1 / is_same_camera.sum(1)).sum() < _LEAST_CAMERAS - 1e-6:
        return Setting(own.astype(np.float16), np.empty(0), 0)
    meanings = np.concatenate([footage.read(MEANING, frames) for footage, frames in groups]).astype(np.float32)
    left_out = [
        _closeness(row[~same][None])
        for row, same in zip(meanings @ meanings.T, is_same_camera, strict=True)
        if not same.all()
    ]
    return Setting(own.astype(np.float16), meanings, max(1 - float(np.median(left_out)), 0.1))


def _telling_frames(scan: Frames, starts: Frames, ends: Frames) -> Frames:
    """Each span's middle, or a frame of the scan near it, which is in the index already."""
    middles = (starts + ends - 1) // 2
    scanned = scan[nearest(scan, middles)]
    return np.where(np.abs(scanned - middles) < 0.4 * (ends - starts), scanned, middles)


def _closeness(cosines: Floats) -> Floats:
    return np.asarray(np.sort(cosines, axis=1)[:, -_NEAREST:].mean(1))
