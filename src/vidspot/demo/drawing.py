"""A field, cows and tractors."""

from dataclasses import dataclass

import cv2
import numpy as np

from vidspot.media import Picture

FRAMES_PER_SECOND = 25
WIDTH, HEIGHT, GROUND = 480, 270, 235
_COATS = (
    ((240, 238, 232), (35, 33, 36)),
    ((232, 222, 205), (125, 72, 40)),
    ((165, 105, 62), (238, 230, 215)),
    ((205, 200, 198), (85, 82, 88)),
)

Colour = tuple[int, int, int]


def field() -> Picture:
    random = np.random.default_rng(0)
    picture = np.linspace((130, 180, 235), (225, 236, 245), HEIGHT)[:, None].repeat(WIDTH, 1).astype(np.uint8)
    for x, radius, green in (60, 220, (120, 165, 110)), (380, 260, (100, 152, 92)):
        cv2.ellipse(picture, (x, 175), (radius, 70), 0, 0, 360, green, -1, cv2.LINE_AA)
    grass = random.normal((98, 150, 70), 22, (HEIGHT - 165, WIDTH, 3)).clip(0, 255).astype(np.uint8)
    picture[165:] = cv2.GaussianBlur(grass, (0, 0), 1.2)
    return picture


@dataclass(frozen=True)
class Pen:
    """Draws in a figure's own units: to the right of its middle, and up from the ground."""

    picture: Picture
    x: float
    scale: float
    ground: float = GROUND

    def oval(self, right: float, up: float, width: float, height: float, colour: Colour) -> None:
        axes = round(16 * self.scale * width), round(16 * self.scale * height)
        cv2.ellipse(self.picture, self._point(right, up), axes, 0, 0, 360, colour, -1, cv2.LINE_AA, shift=4)

    def line(self, start: tuple[float, float], end: tuple[float, float], thickness: float, colour: Colour) -> None:
        pixels = round(self.scale * thickness)
        cv2.line(self.picture, self._point(*start), self._point(*end), colour, pixels, cv2.LINE_AA, shift=4)

    def box(self, corner: tuple[float, float], opposite: tuple[float, float], colour: Colour) -> None:
        cv2.rectangle(self.picture, self._point(*corner), self._point(*opposite), colour, -1, cv2.LINE_AA, shift=4)

    def _point(self, right: float, up: float) -> tuple[int, int]:
        return round(16 * (self.x + self.scale * right)), round(16 * (self.ground - self.scale * up))


def draw_cow(pen: Pen, seed: int) -> None:
    random = np.random.default_rng(seed)
    coat, spots = _COATS[random.integers(len(_COATS))]
    stride = pen.x / 22 + random.uniform(0, 6)
    for hip, phase in (-62, 0), (-44, 3.1), (42, 3.1), (60, 0):
        foot = hip + 13 * float(np.sin(stride + phase))
        pen.line((hip, 80), (foot, 6), 14, coat)
        pen.oval(foot, 2, 9, 6, (50, 42, 40))
    pen.line((-84, 122), (-102, 66), 4, spots)
    pen.oval(-28, 58, 19, 13, (240, 170, 170))
    pen.oval(0, 106, 90, 47, coat)
    for _ in range(4):
        pen.oval(random.uniform(-52, 52), random.uniform(94, 122), random.uniform(12, 23), random.uniform(9, 16), spots)
    pen.line((92, 160), (86, 178), 5, (225, 210, 170))
    pen.oval(100, 138, 31, 26, coat)
    pen.oval(78, 158, 13, 7, spots)
    pen.oval(122, 127, 16, 14, (240, 170, 170))
    pen.oval(106, 147, 4, 4, (20, 20, 20))


def draw_tractor(pen: Pen) -> None:
    pen.box((-80, 45), (110, 100), (200, 40, 36))
    pen.box((-80, 100), (0, 170), (200, 40, 36))
    pen.box((-70, 108), (-10, 160), (190, 222, 238))
    pen.box((66, 100), (74, 140), (60, 60, 64))
    for right, radius in (-52, 50), (80, 30):
        pen.oval(right, radius, radius, radius, (30, 30, 32))
        pen.oval(right, radius, radius / 2, radius / 2, (235, 200, 60))
