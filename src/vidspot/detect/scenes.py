"""The veto on scenes unlike the examples': a baseball swing moves like a golf swing, but does not look like one."""

from collections.abc import Sequence

import numpy as np

from vidspot.detect.examples import Mark, by_footage
from vidspot.detect.picking import nearest
from vidspot.detect.sampling import evenly, scan_frames, some
from vidspot.features import LOOK, Floats, look
from vidspot.index import Footage
from vidspot.media import Frames

UNLIKE, ALIKE = 0.48, 0.6
"""Cosines of scene vectors. Unrelated footage is near 0.25; the same activity at another place, near 0.7."""
SAME_CAMERA = 0.88
_LUCK = 0.1
"""How much nearer than the others the nearest of many scenes is by chance."""
_LEAST_VARIETY, _USUAL_VARIETY = 0.125, 0.2
"""Of one less the cosine between two instances. Examples that are nearer than the least may show a single one."""
_MOST_SCENES, _PROBES, _FRAMES_AT_ONCE = 200, 7, 500
LEAST_TRUST = 0.02
"""Above nothing, so that vetoed candidates still have an order."""


def scene_marks(marks: Sequence[Mark]) -> list[Mark]:
    """The examples whose scenes stand for all: an even sample, and one of each label."""
    examples = [mark for mark in marks if not mark.is_counter]
    sample = some(examples, _MOST_SCENES)
    return [*sample, *{mark.label: mark for mark in examples}.values()]


def scenes_of(marks: Sequence[Mark]) -> Floats:
    """Of all labels together: what shows where one of them happens is a place where the others may."""
    groups = by_footage(scene_marks(marks))
    looks = [footage.read(LOOK, np.unique([mark.frame for mark in group])) for footage, group in groups]
    return look.scene(np.concatenate(looks)).astype(np.float16)


def likeness(footage: Footage, frames: Frames, scenes: Floats) -> Floats:
    """Each frame's cosine to the examples' scenes: to all of them on average, or clearly to one."""
    to_each = cosines(footage, frames, scenes)
    return np.asarray(np.maximum(to_each.mean(1), to_each.max(1) - _LUCK))


def trust(likenesses: Floats) -> Floats:
    """What to multiply the evidence by."""
    return np.interp(likenesses, [UNLIKE, ALIKE], [LEAST_TRUST, 1])


def kinship(footage: Footage, frames: Frames, scenes: Floats) -> Floats:
    """Like `trust`, but stricter: is each frame about as near these scenes as they are to one another?"""
    between = scenes @ scenes.T - 2 * np.eye(len(scenes))
    usual = max(1 - float(np.median(between.max(1))), _LEAST_VARIETY) if len(scenes) > 1 else _USUAL_VARIETY
    distances = 1 - cosines(footage, frames, scenes).max(1)
    return np.asarray(np.interp(distances / usual, [1.25, 1.9], [1, LEAST_TRUST]))


def camera_of(mark: Mark) -> Floats:
    """The scenes that the mark's camera shows, at the mark and in the seconds around it."""
    timeline = mark.footage.timeline
    scan = scan_frames(timeline)
    around = scan[nearest(timeline.times_seconds[scan], mark.time_seconds + np.array([-4, -2, -1, 1, 2, 4]))]
    return look.scene(mark.footage.read(LOOK, np.union1d(around, [mark.frame]))).astype(np.float16)


def is_from_camera(footage: Footage, camera: Floats) -> bool:
    scan = scan_frames(footage.timeline)
    return bool(np.median(cosines(footage, scan[evenly(len(scan), _PROBES)], camera).max(1)) >= SAME_CAMERA)


def shows_one_of(footage: Footage, frames: Frames, scenes: Floats, least: float = SAME_CAMERA) -> bool:
    """Whether any of these frames is from the very camera of one of the scenes."""
    return bool(cosines(footage, frames, scenes).max() >= least)


def cosines(footage: Footage, frames: Frames, scenes: Floats) -> Floats:
    parts = np.array_split(frames, len(frames) // _FRAMES_AT_ONCE + 1)
    return np.concatenate([look.scene(footage.read(LOOK, part)) @ scenes.astype(np.float32).T for part in parts])
