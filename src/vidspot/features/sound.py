"""How loud each band of pitch is, twenty times a second."""

import functools
import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from vidspot.features.feature import Floats
from vidspot.media.sound import SAMPLES_PER_SECOND

SOUND_KEY = "sound-1"
TICKS_PER_SECOND, BANDS = 20, 32
_TICK_SAMPLES = SAMPLES_PER_SECOND // TICKS_PER_SECOND
_QUIETEST_DECIBELS, _LEVELS_PER_DECIBEL = -80, 2
_BLOCK_TICKS = 600

Levels = NDArray[np.uint8]
"""(ticks, BANDS), as the index stores them. Tick n starts at n / TICKS_PER_SECOND; 0 is silence."""


def band_levels(pieces: Iterable[tuple[int, NDArray[np.float32]]], duration_seconds: float) -> Levels:
    """From `read_sound`'s pieces. With no piece there is no tick."""
    ticks = math.ceil(duration_seconds * TICKS_PER_SECOND)
    levels = np.zeros((ticks, BANDS), np.uint8)
    block, number, is_heard = np.zeros(_BLOCK_TICKS * _TICK_SAMPLES, np.float32), 0, False

    def flush() -> None:
        part = levels[number * _BLOCK_TICKS :][:_BLOCK_TICKS]
        part[:] = np.maximum(part, _levels_of(block[: len(part) * _TICK_SAMPLES]))
        block[:] = 0

    for place, samples in pieces:
        place, samples, is_heard = max(place, 0), samples[max(-place, 0) :], True
        while len(samples):
            if place // len(block) != number:
                flush()
                number = place // len(block)
            room = block[place % len(block) :][: len(samples)]
            room[:] = samples[: len(room)]
            place, samples = place + len(room), samples[len(room) :]
    flush()
    return levels if is_heard else levels[:0]


def joined_levels(chapters: Sequence[tuple[Levels, float]], duration_seconds: float) -> Levels:
    """From each chapter's, and the time at which it begins."""
    levels = np.zeros((math.ceil(duration_seconds * TICKS_PER_SECOND), BANDS), np.uint8)
    for own, start_seconds in chapters:
        room = levels[max(round(start_seconds * TICKS_PER_SECOND), 0) :][: len(own)]
        room[:] = own[: len(room)]
    return levels if any(len(own) for own, _ in chapters) else levels[:0]


def decibels(levels: Levels) -> Floats:
    """Above the quietest that is kept."""
    return levels / np.float32(_LEVELS_PER_DECIBEL)


def _levels_of(samples: NDArray[np.float32]) -> Levels:
    # Tapered at the very ends only, so that a click is heard wherever in its tick it falls.
    taper = np.minimum(4 * np.hanning(_TICK_SAMPLES), 1).astype(np.float32)
    spectra = np.fft.rfft(np.nan_to_num(samples).reshape(-1, _TICK_SAMPLES) * taper) / _TICK_SAMPLES
    power_decibels = 10 * np.log10(np.abs(spectra) ** 2 @ _mel_bands() + 1e-12)
    return np.asarray(np.clip(np.rint((power_decibels - _QUIETEST_DECIBELS) * _LEVELS_PER_DECIBEL), 0, 255), np.uint8)


@functools.cache
def _mel_bands() -> Floats:
    """(frequencies, BANDS): triangles, evenly spaced in pitch as it is heard."""
    pitches = np.log1p(np.fft.rfftfreq(_TICK_SAMPLES, 1 / SAMPLES_PER_SECOND) / 700)
    places = np.interp(pitches, [np.log1p(40 / 700), pitches[-1]], [-1, BANDS])
    return np.asarray(np.maximum(1 - np.abs(places[:, None] - np.arange(BANDS)), 0), np.float32)
