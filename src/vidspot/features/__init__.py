"""Pictures, sound and sentences to arrays."""

from vidspot.features.feature import THUMBNAIL_SIDE, Feature, Floats, unit
from vidspot.features.look import LOOK
from vidspot.features.meaning import MEANING
from vidspot.features.motion import motion_feature
from vidspot.features.pixels import PIXELS

__all__ = ["LOOK", "MEANING", "PIXELS", "THUMBNAIL_SIDE", "Feature", "Floats", "motion_feature", "unit"]
