"""Numbers and times as people type them. Each parser raises ValueError with the cause."""

import re
from dataclasses import replace

from vidspot.errors import InputError
from vidspot.moments.moment import Box, Moment

_DECIMAL = r"(?:\d+(?:[.,]\d*)?|[.,]\d+)"
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<mark>[.,'\u2019\s])\d{3}(?:(?P=mark)\d{3})*(?P<fraction>[.,]\d+)?")
_CLOCK = re.compile(rf"(?:(\d+):(?=[0-5]?\d:))?(\d+):(?=[0-5]?\d(?!\d))({_DECIMAL})")
_WITH_UNITS = re.compile(
    rf"(?:({_DECIMAL})\s*h(?:ours?|rs?)?\s*)?(?:({_DECIMAL})\s*m(?:in(?:ute)?s?)?\s*)?"
    rf"(?:({_DECIMAL})\s*s(?:ec(?:ond)?s?)?)?"
)
_LARGEST = 1e12


def grouping_mark(text: str) -> str | None:
    """The mark in "1,234" or "1.234", which may set off thousands or decimals; None for any other text."""
    found = re.fullmatch(r"[+-]?[1-9]\d{0,2}([.,])\d{3}", text)
    return found[1] if found else None


def parse_number(text: str) -> float:
    """A number with a decimal point or comma. A lone mark, as in "1,234", is read as decimal."""
    digits = text.replace("−", "-")
    grouped = _GROUPED.fullmatch(digits)
    if grouped and not grouping_mark(digits) and not (grouped["fraction"] or "").startswith(grouped["mark"]):
        digits = digits.replace(grouped["mark"], "")
    if not re.fullmatch(rf"[+-]?{_DECIMAL}(?:[eE][+-]?\d+)?", digits):
        raise ValueError(f"{text!r} is not a number")
    value = float(digits.replace(",", "."))
    if abs(value) > _LARGEST:
        raise ValueError(f"{text!r} is too large")
    return value


def parse_frame(text: str) -> int:
    digits = text.lower().removesuffix("f").strip()
    if mark := grouping_mark(digits):
        if digits.endswith("000"):
            whole = digits[:-4]
            raise ValueError(f"{text!r} may mean {whole} or {whole}000; write it with digits alone")
        digits = digits.replace(mark, "")
    value = parse_number(digits)
    if value < 0 or not value.is_integer():
        raise ValueError(f"{text!r} is not a frame number (a whole number from 0)")
    return int(value)


def parse_seconds(text: str) -> float:
    """Seconds from "83.5", "83,5", "1:23.5", "1:02:03" or "1 min 23 s"."""
    parts = _CLOCK.fullmatch(text) or _WITH_UNITS.fullmatch(text.lower())
    if parts and text:
        hours, minutes, seconds = (parse_number(part or "0") for part in parts.groups())
        return 3600 * hours + 60 * minutes + seconds
    try:
        seconds = parse_number(text)
    except ValueError:
        raise ValueError(f"{text!r} is not a time; write seconds (83.5), 1:23.5 or 1:02:03") from None
    if seconds < 0:
        raise ValueError(f"{text!r} is before the start of the video")
    return seconds


def parse_place(text: str, option: str = "--at") -> Moment:
    """The moment that `--at` names: a time, a frame ("2505f") or a range of either ("1:20-1:26")."""
    moment = Moment(origin=f"{option} {text}")
    start, *ends = (part.strip() for part in re.split(r"(?<=\S)\s*[-\u2013]", text.strip(), maxsplit=1))
    try:
        if start.lower().endswith("f"):
            moment = replace(moment, frame=parse_frame(start))
        else:
            moment = replace(moment, time_seconds=parse_seconds(start))
        for end in ends:
            if end.lower().endswith("f"):
                moment = replace(moment, end_frame=parse_frame(end))
            else:
                moment = replace(moment, end_time_seconds=parse_seconds(end))
    except ValueError as error:
        raise moment.error(error) from None
    return moment


def parse_box(text: str) -> Box:
    try:
        return Box(*(parse_number(part) for part in re.split(r"[,;\s]+", text.strip())))
    except (TypeError, ValueError):
        raise InputError(f"{text!r} is not a region; write X,Y,W,H in pixels, such as 100,50,640,480") from None


def format_clock(seconds: float) -> str:
    """A time as a player shows it, to a tenth of a second: "1:23.5" or "1:02:03.0"."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{tenths / 10:04.1f}" if hours else f"{minutes}:{tenths / 10:04.1f}"
