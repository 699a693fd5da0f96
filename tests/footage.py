"""Generated video with known answers."""

from fractions import Fraction

import av
import cv2
import numpy as np

BITS = 10
RED, BLUE = (225, 40, 40), (40, 70, 235)


def encode(path, pictures, rate=25, codec="libx264", options=None, ticks=None, prepare=None, pix_fmt="yuv420p", **mux):
    """`ticks` gives each frame's stamp in frames; `prepare` may change the stream before it is written."""
    with av.open(str(path), "w", options=mux) as container:
        stream = container.add_stream(codec, rate, options or {}, pix_fmt=pix_fmt)
        for number, picture in enumerate(pictures):
            if number == 0:
                stream.height, stream.width = picture.shape[:2]
                if prepare:
                    prepare(stream)
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")
            frame.pts, frame.time_base = number if ticks is None else ticks[number], 1 / Fraction(rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def numbered(count, width=160, height=96, first=0):
    """Each frame shows its number as stripes, over drifting texture that gives the encoder something to predict."""
    texture = backdrop(0, width, height)
    for number in range(first, first + count):
        picture = np.roll(texture, number, axis=1)
        bits = (number >> np.arange(BITS)) & 1
        picture[: height // 2] = 255 * bits[np.arange(width) * BITS // width, None]
        yield picture


def number_on(picture):
    height, width = picture.shape[:2]
    stripes = picture[height // 4, ((np.arange(BITS) + 0.5) * width / BITS).astype(int), 1]
    return int(((stripes > 127) << np.arange(BITS)).sum())


def backdrop(seed, width=256, height=144):
    blotches = np.random.default_rng(seed).integers(90, 190, (9, 16, 3)).astype(np.uint8)
    picture = cv2.resize(blotches, (width, height), interpolation=cv2.INTER_CUBIC)
    cv2.line(picture, (0, height * 7 // 8), (width, height * 7 // 8), (60, 60, 60), 2)
    return picture


def bounces(throws, seconds, rate=30, width=256, height=144):
    """Balls that fly in, bounce once and fly out. A throw is (time of the bounce, colour, direction, place across)."""
    random, scene = np.random.default_rng(0), backdrop(1, width, height)
    speeds = random.uniform(0.9, 1.1, len(throws))
    noise = random.integers(-2, 3, (height + 16, width, 1))
    for number in range(round(seconds * rate)):
        picture = scene.copy()
        for (bounce_seconds, colour, direction, across), speed in zip(throws, speeds, strict=True):
            if abs(since := (number / rate - bounce_seconds) * speed) < 0.6:
                centre = (
                    round(16 * width * (across + 0.3 * direction * since)),
                    round(16 * height * (0.79 - 1.7 * abs(since))),
                )
                cv2.circle(picture, centre, round(16 * height / 12), colour, -1, cv2.LINE_AA, shift=4)
        yield (picture + noise[random.integers(16) :][:height]).astype(np.uint8)


def throws_at(seconds, colour=RED, direction=1, across=0.5):
    return [(time, colour, direction, across) for time in seconds]


def assert_found(moments, frames, within=0):
    found = sorted(moment.frame for moment in moments)
    assert len(found) == len(frames), (found, frames)
    assert np.abs(np.subtract(found, sorted(frames))).max(initial=0) <= within, (found, frames)


def at_frames(frames):
    return [f"{frame}f" for frame in frames]
