"""Stills on disk."""

import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from vidspot.errors import InputError
from vidspot.media.picture import Picture


def read_still(path: Path) -> Picture:
    """The picture as a viewer shows it: upright, and on white where it is transparent."""
    from pillow_heif import register_heif_opener

    register_heif_opener()  # For what iPhones save.
    try:
        with Image.open(path, formats=("JPEG", "PNG", "WEBP", "TIFF", "BMP", "AVIF", "HEIF")) as stored:
            image = ImageOps.exif_transpose(stored)
            if image.mode.startswith("I;16"):
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            backdrop = Image.new("RGBA", image.size, "white")
            return np.asarray(Image.alpha_composite(backdrop, image.convert("RGBA")).convert("RGB"))
    except (EOFError, OSError, RuntimeError, SyntaxError, ValueError, Image.DecompressionBombError):
        raise InputError(f"{path}: cannot be read as a picture; save it as JPEG or PNG") from None


def jpeg_bytes(picture: Picture) -> bytes:
    encoded = io.BytesIO()
    Image.fromarray(picture).save(encoded, "JPEG", quality=95, subsampling=0)
    return encoded.getvalue()
