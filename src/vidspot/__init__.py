"""Show it a few moments and it finds the rest, in hours of video, on a laptop."""

import importlib
from typing import TYPE_CHECKING

from vidspot.errors import InputError, ModelMissing, SearchWarning, UnreadableVideo, VidspotError

if TYPE_CHECKING:
    from vidspot.api import build_index, build_storyboard, export_moments, find, learn, rank, score
    from vidspot.detector import Detector
    from vidspot.index import cache_usage, clear_cache, info
    from vidspot.media import Video, VideoInfo
    from vidspot.moments import Box, Moment, Moments
    from vidspot.research import compare, histograms, shuffle

__all__ = [
    "Box",
    "Detector",
    "InputError",
    "ModelMissing",
    "Moment",
    "Moments",
    "SearchWarning",
    "UnreadableVideo",
    "Video",
    "VideoInfo",
    "VidspotError",
    "build_index",
    "build_storyboard",
    "cache_usage",
    "clear_cache",
    "compare",
    "export_moments",
    "find",
    "histograms",
    "info",
    "learn",
    "rank",
    "score",
    "shuffle",
]


def __getattr__(name: str) -> object:
    # Imported on first use, lightest first, so that `vidspot --help` loads no decoder and no model runtime.
    for module_name in ("moments", "media", "index", "api", "research") if name in __all__ else ():
        module = importlib.import_module(f"vidspot.{module_name}")
        if hasattr(module, name):
            return getattr(module, name)
    raise AttributeError(f"module 'vidspot' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
