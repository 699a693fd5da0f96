"""The veto on scenes unlike the examples': a baseball swing moves like a golf swing, but does not look like one."""

from collections.abc import Sequence

import numpy as np

from vidspot.detect.examples import Mark, by_footage
from vidspot.detect.picking import nearest
from vidspot.detect.sampling import evenly
from vidspot.features import LOOK, Floats, look
from vidspot.media import Frames

_UNLIKE, _ALIKE = 0.48, 0.6
"""Cosines of scene vectors. Unrelated footage is near 0.25; the same activity at another place, near 0.7."""
SAME_CAMERA = 0.88
LUCK = 0.1
"""How much nearer than the others the nearest of many scenes is by chance."""
_MOST_SCENES = 200
_LEAST_TRUST = 0.02
"""Above nothing, so that vetoed candidates still have an order."""


def scenes_of(marks: Sequence[Mark]) -> Floats:
    """Of all labels together: what shows where one of them happens is a place where the others may."""
    examples = [mark for mark in marks if not mark.is_counter]
    chosen = [examples[number] for number in evenly(len(examples), _MOST_SCENES)]
    chosen += {mark.label: mark for mark in examples}.values()
    looks = [footage.read(LOOK, np.unique([mark.frame for mark in group])) for footage, group in by_footage(chosen)]
    return look.scene(np.concatenate(looks)).astype(np.float16)


def likeness(looks: look.Looks, scenes: Floats) -> Floats:
    """Each frame's cosine to the examples' scenes: to all of them on average, or clearly to one."""
    cosines = look.scene(looks) @ scenes.astype(np.float32).T
    return np.asarray(np.maximum(cosines.mean(1), cosines.max(1) - LUCK))


def trust(likenesses: Floats) -> Floats:
    """What to multiply the evidence by."""
    return np.interp(likenesses, [_UNLIKE, _ALIKE], [_LEAST_TRUST, 1])


def spread_over(frames: Frames, checked_frames: Frames, trusts: Floats) -> Floats:
    """For drawing a curve: each frame takes the trust of the nearest frame that was checked."""
    return trusts[nearest(checked_frames, frames)] if len(checked_frames) else np.ones(len(frames))
