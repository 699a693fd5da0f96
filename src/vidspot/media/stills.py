"""Stills on disk."""

import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from vidspot.errors import InputError
from vidspot.media.picture import Picture

_VIDEO_ASPECTS = (16 / 9, 4 / 3, 1, 3 / 4, 9 / 16)
_BLACK_LEVEL, _MOSTLY = 12, 0.9


def read_still(path: Path) -> Picture:
    """The picture as a viewer shows it: upright, on white where it is transparent, and without a frame around it."""
    from pillow_heif import register_heif_opener

    register_heif_opener()  # For what iPhones save.
    try:
        with Image.open(path, formats=("JPEG", "PNG", "WEBP", "TIFF", "BMP", "AVIF", "HEIF")) as stored:
            image = ImageOps.exif_transpose(stored)
            if image.mode.startswith("I;16"):
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            image = _without_clear_margin(image.convert("RGBA"))
            backdrop = Image.new("RGBA", image.size, "white")
            return _without_bars(np.asarray(Image.alpha_composite(backdrop, image).convert("RGB")))
    except (EOFError, OSError, RuntimeError, SyntaxError, ValueError, Image.DecompressionBombError):
        raise InputError(f"{path}: cannot be read as a picture; save it as JPEG or PNG") from None


def _without_clear_margin(image: Image.Image) -> Image.Image:
    """As a window's screenshot has, for its shadow. A thing that was cut out of its picture keeps its place."""
    opaque = image.getchannel("A").point(lambda alpha: int(alpha == 255))
    box = opaque.getbbox()
    return image.crop(box) if box and np.asarray(opaque.crop(box)).mean() > _MOSTLY else image


def _without_bars(picture: Picture) -> Picture:
    """As a player's screenshot has, with its clock and buttons. In a video's own shape, they may be the video's."""
    height, width, _ = picture.shape
    if any(abs(width / height / aspect - 1) < 0.02 for aspect in _VIDEO_ASPECTS):
        return picture
    is_black = np.asarray(Image.fromarray(picture).convert("L")) <= _BLACK_LEVEL
    for aspect in _VIDEO_ASPECTS:
        is_tall = width / height < aspect
        black_shares = is_black.mean(int(is_tall))
        bar = round((height - width / aspect if is_tall else width - height * aspect) / 2)
        edge = max(len(black_shares) // 50, 1)
        if bar > edge and all(
            min(side[:bar].mean(), side[bar - edge : bar].mean()) > _MOSTLY and side[bar : bar + edge].mean() < 0.5
            for side in (black_shares, black_shares[::-1])
        ):
            return picture[bar:-bar] if is_tall else picture[:, bar:-bar]
    return picture


def jpeg_bytes(picture: Picture) -> bytes:
    encoded = io.BytesIO()
    Image.fromarray(picture).save(encoded, "JPEG", quality=95, subsampling=0)
    return encoded.getvalue()
