"""Features on disk, computed when first asked for."""

from vidspot.index.footage import Footage
from vidspot.index.placing import placed
from vidspot.index.timelines import info, open_video
from vidspot.index.trimming import CacheUsage, cache_usage, clear_cache

__all__ = ["CacheUsage", "Footage", "cache_usage", "clear_cache", "info", "open_video", "placed"]
