"""Generated video with known answers."""

from fractions import Fraction

import av
import cv2
import numpy as np

BITS, SAMPLE_RATE = 10, 44100
RED, BLUE = (225, 40, 40), (40, 70, 235)


def encode(
    path,
    pictures,
    rate=25,
    codec="libx264",
    options=None,
    ticks=None,
    prepare=None,
    pix_fmt="yuv420p",
    sound=None,
    **mux,
):
    """`ticks` gives each frame's stamp in frames; `prepare` may change the stream before it is written."""
    options = dict(options or {})
    if codec == "libx264":  # Or the same pictures give other footage each time, on processors with AVX-512.
        options["x264-params"] = f"cpu-independent=1:{options.get('x264-params', '')}".rstrip(":")
    with av.open(str(path), "w", options=mux) as container:
        stream = container.add_stream(codec, rate, options, pix_fmt=pix_fmt)
        track = None if sound is None else container.add_stream("aac", SAMPLE_RATE, layout="mono")
        for number, picture in enumerate(pictures):
            if number == 0:
                stream.codec_context.height, stream.codec_context.width = picture.shape[:2]
                if prepare:
                    prepare(stream)
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")
            frame.pts, frame.time_base = number if ticks is None else ticks[number], 1 / Fraction(rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if track:
            samples = av.AudioFrame.from_ndarray(sound[None].astype(np.float32), format="flt", layout="mono")
            samples.sample_rate, samples.pts = SAMPLE_RATE, 0
            container.mux([*track.encode(samples), *track.encode()])
    return path


def tones(beeps, seconds, seed=0):
    """Hiss, with each (start, length, pitch) over it."""
    times = np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE
    random = np.random.default_rng(seed)
    sound = random.normal(0, 0.01, len(times))
    for start, length, hertz in beeps:
        pitch, volume = hertz * random.uniform(0.98, 1.02), random.uniform(0.15, 0.3)
        sound += volume * np.sin(2 * np.pi * pitch * times) * ((times >= start) & (times < start + length))
    return sound


def rolls(runs, seconds, rate=25, width=256, height=144):
    """A ball appears, crosses the picture and is gone. A run is (start, length, direction)."""
    scene = backdrop(1, width, height)
    for number in range(round(seconds * rate)):
        picture = scene.copy()
        for start, length, direction in runs:
            if 0 <= (share := (number / rate - start) / length) < 1:
                centre = round(16 * width * (0.5 + 0.8 * direction * (share - 0.5))), 16 * height // 2
                cv2.circle(picture, centre, 16 * height // 8, RED, -1, cv2.LINE_AA, shift=4)
        yield picture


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


def assert_spans(moments, spans, least_overlap=0.6):
    """`spans` are (start, length, ...) in seconds."""
    found = sorted((round(moment.time_seconds, 2), round(moment.end_time_seconds, 2)) for moment in moments)
    true = sorted((start, start + length) for start, length, *_ in spans)
    assert len(found) == len(true), (found, true, [moment.score for moment in moments])
    for (a, b), (c, d) in zip(found, true, strict=True):
        assert (min(b, d) - max(a, c)) / (max(b, d) - min(a, c)) >= least_overlap, (found, true)


def ranges(spans):
    return [f"{start}-{start + length}" for start, length, *_ in spans]


def at_frames(frames):
    return [f"{frame}f" for frame in frames]
