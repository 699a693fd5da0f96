"""Mel cepstra with their first and second differences, a hundred a second, as speech recognisers define them."""

import functools

import numpy as np

from vidspot.features.feature import Floats
from vidspot.media.sound import SAMPLES_PER_SECOND

_WINDOW_SAMPLES, _STEP_SAMPLES, _SPECTRUM_SAMPLES = 400, 160, 512
_FILTERS, _KEPT, _LIFTER, _EMPHASIS = 26, 13, 22, 0.97
_SILENCE = 1e-10
VALUES = 3 * _KEPT


def mfcc(samples: Floats) -> Floats:
    """(windows, VALUES), from samples at 16 kHz."""
    from scipy.fft import dct

    if len(samples) < _WINDOW_SAMPLES:
        return np.empty((0, VALUES), np.float32)
    emphasised = np.append(samples[0], samples[1:] - _EMPHASIS * samples[:-1])
    windows = np.lib.stride_tricks.sliding_window_view(emphasised, _WINDOW_SAMPLES)[::_STEP_SAMPLES]
    powers = np.abs(np.fft.rfft(windows, _SPECTRUM_SAMPLES)) ** 2 / _SPECTRUM_SAMPLES
    cepstra = dct(np.log(np.maximum(powers @ _filters(), _SILENCE)), norm="ortho")[:, :_KEPT]
    cepstra *= 1 + _LIFTER / 2 * np.sin(np.pi * np.arange(_KEPT) / _LIFTER)
    cepstra[:, 0] = np.log(np.maximum(powers.sum(1), _SILENCE))
    return np.hstack([cepstra, (slopes := _slopes(cepstra)), _slopes(slopes)]).astype(np.float32)


def _slopes(values: Floats) -> Floats:
    padded = np.pad(values, ((2, 2), (0, 0)), mode="edge")
    return np.asarray((padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10)


@functools.cache
def _filters() -> Floats:
    """(frequencies, filters): triangles whose corners are whole bins of the spectrum."""
    hertz = 700 * np.expm1(np.linspace(0, np.log1p(SAMPLES_PER_SECOND / 2 / 700), _FILTERS + 2))
    corners = np.floor((_SPECTRUM_SAMPLES + 1) * hertz / SAMPLES_PER_SECOND)
    bins = np.arange(_SPECTRUM_SAMPLES // 2 + 1)
    return np.stack([np.interp(bins, corners[first : first + 3], [0, 1, 0]) for first in range(_FILTERS)], axis=1)
