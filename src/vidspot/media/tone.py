"""Tone-map HDR video (ITU-R BT.2100) to ordinary sRGB."""

import functools

import cv2
import numpy as np
from numpy.typing import NDArray

PQ, HLG = 16, 18
"""Transfer characteristics, as ITU-T H.273 numbers them."""

_WHITE_NITS = 203
"""The brightness of a white sheet in HDR (ITU-R BT.2408)."""
_KNEE = 0.5
"""Light below this share of white is kept as it is; all above is bent into what remains."""
_BAND_VALUES = 100_000
_BT2020_LUMA = np.array([[0.2627, 0.6780, 0.0593]], np.float32)
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)


def tone_mapped(signal: NDArray[np.uint16], transfer: int) -> NDArray[np.uint8]:
    """From (height, width, 3) BT.2020 RGB."""
    # A band at a time, since one fits in the processor's cache.
    bands = np.array_split(signal, min(signal.size // _BAND_VALUES + 1, len(signal)))
    return np.concatenate([_tone_mapped_band(band, transfer) for band in bands])


def _tone_mapped_band(signal: NDArray[np.uint16], transfer: int) -> NDArray[np.uint8]:
    light = _light_of_signal(transfer)[signal]
    if transfer == HLG:
        # HLG codes the scene's light; a 1,000-nit display raises its luminance to the power 1.2.
        light *= cv2.transform(light, _BT2020_LUMA)[..., None] ** 0.2
    light = np.maximum(cv2.transform(light * (1000 / _WHITE_NITS), _BT2020_TO_BT709), 0)
    # All three colours are scaled by what the brightest needs, which keeps the hue.
    peak = np.maximum(functools.reduce(np.maximum, np.moveaxis(light, -1, 0)), _KNEE)
    bent = _KNEE + (1 - _KNEE) * (peak - _KNEE) / (peak - _KNEE + 1 - _KNEE)
    return np.asarray(_srgb_of_light()[(light * (65535 * bent / peak)[..., None]).astype(np.uint16)])


@functools.cache
def _light_of_signal(transfer: int) -> NDArray[np.float32]:
    """For each 16-bit value, linear light in thousands of nits."""
    signal = np.linspace(0, 1, 2**16)
    if transfer == HLG:
        light = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    else:
        power = signal ** (1 / 78.84375)
        light = 10 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)
    return np.asarray(light, np.float32)


@functools.cache
def _srgb_of_light() -> NDArray[np.uint8]:
    light = np.linspace(0, 1, 2**16)
    signal = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.asarray(np.rint(255 * signal), np.uint8)
