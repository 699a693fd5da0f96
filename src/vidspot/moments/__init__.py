"""The result type and its table."""

from vidspot.moments.collection import Moments
from vidspot.moments.moment import DEFAULT_LABEL, Box, Moment
from vidspot.moments.spelling import format_clock, parse_box, parse_place

__all__ = ["DEFAULT_LABEL", "Box", "Moment", "Moments", "format_clock", "parse_box", "parse_place"]
