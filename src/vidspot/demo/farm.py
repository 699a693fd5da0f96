"""A drawn farm: cows of all colours, sizes and speeds pass a gate, and now and then a tractor."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from vidspot import progress
from vidspot.demo.drawing import FRAMES_PER_SECOND, GROUND, WIDTH, Pen, draw_cow, draw_tractor, field
from vidspot.media import Picture


@dataclass(frozen=True)
class _Passer:
    is_cow: bool
    gate_frame: int
    pixels_per_frame: float
    scale: float
    seed: int


class Farm:
    def __init__(self, seed: int, passers: str = "cccTccccTc") -> None:
        """`passers` gives their order: c for a cow and T for a tractor."""
        random = np.random.default_rng(seed)
        self._passers, frame = [], 0
        for kind in passers:
            frame += int(random.uniform(6, 8) * FRAMES_PER_SECOND)
            speed, scale = random.uniform(3.6, 4.6), random.uniform(0.92, 1.08)
            self._passers.append(_Passer(kind == "c", frame - 60, speed, scale, int(random.integers(2**31))))
        self.frame_count = frame + 60
        self.cow_frames = [passer.gate_frame for passer in self._passers if passer.is_cow]
        """When each cow is in the middle of the gate."""
        self.tractor_frames = [passer.gate_frame for passer in self._passers if not passer.is_cow]

    def pictures(self) -> Iterator[Picture]:
        backdrop = field()
        for frame in range(self.frame_count):
            picture = backdrop.copy()
            for passer in self._passers:
                x = WIDTH / 2 + (frame - passer.gate_frame) * passer.pixels_per_frame
                if -200 < x < WIDTH + 200:
                    pen = Pen(picture, x, passer.scale)
                    if passer.is_cow:
                        draw_cow(pen, passer.seed)
                    else:
                        draw_tractor(pen)
            for left in (78, WIDTH - 88):
                cv2.rectangle(picture, (left, 30), (left + 10, GROUND + 14), (112, 78, 48), -1)
            cv2.rectangle(picture, (70, 26), (WIDTH - 70, 36), (128, 90, 56), -1)
            progress.report("Drawing the footage", frame + 1, self.frame_count)
            yield picture
