"""A drawn yard: three cows stand about, and now and then one of them jumps, shuffles or lies down."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from vidspot import progress
from vidspot.demo.drawing import FRAMES_PER_SECOND, GROUND, Pen, draw_cow, field
from vidspot.media import Picture
from vidspot.moments import Box

_PLACES, _SCALE = (78, 232, 388), 0.52
_JUMP_PIXELS, _SHUFFLE_PIXELS, _LYING_PIXELS = 60, 14, 30
_SETTLING_SECONDS = 0.4


class Act(NamedTuple):
    start_seconds: float
    length_seconds: float
    cow: int
    kind: Literal["jump", "shuffle", "lie"] = "jump"

    @property
    def box(self) -> Box:
        """Around the whole act."""
        rise = _JUMP_PIXELS if self.kind == "jump" else 0
        return Box(_PLACES[self.cow] - 60, GROUND - 98 - rise, 138, 106 + rise)


def yard_pictures(acts: Sequence[Act], seconds: float) -> Iterator[Picture]:
    backdrop, count = field(), round(seconds * FRAMES_PER_SECOND)
    for frame in range(count):
        picture = backdrop.copy()
        for cow, place in enumerate(_PLACES):
            right, up = 0.0, 0.0
            for act in acts:
                since_seconds = frame / FRAMES_PER_SECOND - act.start_seconds
                if act.cow == cow and 0 <= (share := since_seconds / act.length_seconds) < 1:
                    if act.kind == "jump":
                        up = 4 * _JUMP_PIXELS * share * (1 - share)
                    elif act.kind == "shuffle":
                        right = _SHUFFLE_PIXELS * float(np.sin(2 * np.pi * share * round(act.length_seconds + 0.5)))
                    else:
                        to_an_end_seconds = min(since_seconds, act.length_seconds - since_seconds)
                        up = -_LYING_PIXELS * min(to_an_end_seconds / _SETTLING_SECONDS, 1)
            draw_cow(Pen(picture, place + right, _SCALE, GROUND - up), seed=cow)
        # The grass hides the legs of a cow that lies.
        picture[GROUND + 5 :] = backdrop[GROUND + 5 :]
        progress.report("Drawing the footage", frame + 1, count)
        yield picture
