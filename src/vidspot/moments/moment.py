"""One labelled place in a video."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from vidspot.errors import InputError

DEFAULT_LABEL = "moment"


class Box(NamedTuple):
    """A rectangle in displayed pixels, from the top left."""

    x: float
    y: float
    w: float
    h: float

    @property
    def corners(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom."""
        return self.x, self.y, self.x + self.w, self.y + self.h


@dataclass(frozen=True, slots=True)
class Moment:
    """A frame, a span (it has an end, which is exclusive) or, with no time and no frame, a whole video."""

    video: Path | None = None
    label: str = DEFAULT_LABEL
    time_seconds: float | None = None
    frame: int | None = None
    end_time_seconds: float | None = None
    end_frame: int | None = None
    box: Box | None = None
    score: float | None = None
    match: bool = True
    """False for a counter-example."""
    best_time_seconds: float | None = None
    recorded_at: str | None = None
    extra: Mapping[str, str] = field(default_factory=dict, hash=False)
    """The table's other columns, as they were."""
    origin: str = field(default="", compare=False, repr=False)
    """Where it was read from, such as "marks.csv, row 3", for messages."""

    @property
    def is_whole_video(self) -> bool:
        return self.time_seconds is None and self.frame is None

    @property
    def is_span(self) -> bool:
        return self.end_time_seconds is not None or self.end_frame is not None

    @property
    def shape(self) -> Literal["a single frame", "a span", "a whole video"]:
        return "a whole video" if self.is_whole_video else "a span" if self.is_span else "a single frame"

    def error(self, cause: object) -> InputError:
        """An error that says where this moment came from."""
        return InputError(f"{self.origin or f'the moment {self.label!r}'}: {cause}")
