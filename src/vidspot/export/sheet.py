"""A contact sheet: every moment's picture, with its box, label, time and score."""

import math
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

from vidspot.errors import InputError
from vidspot.export.pictures import pictures_of
from vidspot.files import replacing
from vidspot.moments import Moment, Moments, format_clock

MOST_MOMENTS = 2000
_TILE_PIXELS, _CAPTION_PIXELS, _MARGIN_PIXELS = 320, 42, 8
_BOX_COLOUR = "#ffd400"
SHEET_SUFFIXES = (".jpg", ".jpeg", ".png")


def write_sheet(moments: Moments, path: Path) -> list[Path]:
    import matplotlib

    if path.suffix.lower() not in SHEET_SUFFIXES:
        raise InputError(f"{path}: a sheet's name must end in one of {', '.join(SHEET_SUFFIXES)}")
    if not 0 < len(moments) <= MOST_MOMENTS:
        raise InputError(f"{path}: a sheet shows 1 to {MOST_MOMENTS} moments, and the table has {len(moments)}")
    # Pillow's own font has only Latin letters.
    font = ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), 14)
    columns = min(len(moments), max(4, math.ceil(len(moments) ** 0.5)))
    sheet, tile_height = None, 0
    for number, (moment, frame, picture) in enumerate(pictures_of(moments)):
        if sheet is None:
            tile_height = min(round(_TILE_PIXELS * picture.shape[0] / picture.shape[1]), _TILE_PIXELS)
            rows = math.ceil(len(moments) / columns)
            size = columns * (_TILE_PIXELS + _MARGIN_PIXELS), rows * (tile_height + _CAPTION_PIXELS + _MARGIN_PIXELS)
            sheet = Image.new("RGB", (size[0] + _MARGIN_PIXELS, size[1] + _MARGIN_PIXELS), "white")
        tile = Image.new("RGB", (_TILE_PIXELS, tile_height + _CAPTION_PIXELS), "white")
        image = Image.fromarray(picture)
        if moment.box:
            ImageDraw.Draw(image).rectangle(moment.box.corners, outline=_BOX_COLOUR, width=max(image.width // 120, 1))
        tile.paste(ImageOps.pad(image, (_TILE_PIXELS, tile_height), color="#eeeeee"))
        for line, (text, colour) in enumerate(zip(_caption(moment, frame), ("black", "#666666"), strict=True)):
            ImageDraw.Draw(tile).text((0, tile_height + 4 + 18 * line), " ".join(text.split())[:80], colour, font)
        row, column = divmod(number, columns)
        steps = column * (tile.width + _MARGIN_PIXELS), row * (tile.height + _MARGIN_PIXELS)
        sheet.paste(tile, (_MARGIN_PIXELS + steps[0], _MARGIN_PIXELS + steps[1]))
    with replacing(path) as partial:
        if sheet:
            sheet.save(partial, quality=90)
    return [path]


def _caption(moment: Moment, frame: int) -> tuple[str, str]:
    ends = [format_clock(seconds) for seconds in (moment.time_seconds, moment.end_time_seconds) if seconds is not None]
    time = f"{' to '.join(ends)}  ·  " if ends else ""
    score = "" if moment.score is None else f"{moment.score:.2f}  ·  "
    return f"{time}{score}{moment.label}", f"frame {frame} of {Path(moment.video or '').name}"
