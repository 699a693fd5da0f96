"""The clock that editors count in: whole frames at a nominal rate, from where the camera's timecode starts."""

import re
from pathlib import Path
from typing import NamedTuple

from vidspot.media.container import open_video
from vidspot.media.timeline import Timeline

_STANDARD_RATES = (24000 / 1001, 24, 25, 30000 / 1001, 30, 48, 50, 60000 / 1001, 60, 100, 120000 / 1001, 120, 240)
_NEAR_A_STANDARD = 0.02


class Timecode(NamedTuple):
    rate: float
    first_frame: int
    """The count at the video's first frame."""
    drops_frames: bool
    """It skips numbers, so as to keep up with the clock at 29.97 or 59.94 frames/s."""

    @property
    def _whole_rate(self) -> int:
        return max(round(self.rate), 1)

    @property
    def _dropped(self) -> int:
        """The numbers skipped at each minute but every tenth."""
        return self._whole_rate // 15 if self.drops_frames else 0

    def count_of(self, hours: int, minutes: int, seconds: int, frames: int) -> int:
        minutes += 60 * hours
        return (60 * minutes + seconds) * self._whole_rate + frames - self._dropped * (minutes - minutes // 10)

    def text_of(self, count: int) -> str:
        minute = 60 * self._whole_rate - self._dropped
        tens, rest = divmod(count, 10 * minute + self._dropped)
        count += self._dropped * (9 * tens + max(rest - self._dropped, 0) // minute)
        seconds, frames = divmod(count, self._whole_rate)
        clock = f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
        return f"{clock}{';' if self.drops_frames else ':'}{frames:02}"


def timecode_of(path: Path, timeline: Timeline) -> Timecode:
    container, stream = open_video(path)
    with container:
        tags = (
            each.get("timecode")
            for each in (stream.metadata, container.metadata, *(s.metadata for s in container.streams))
        )
        found = re.fullmatch(r"(\d+):(\d+):(\d+)([:;.])(\d+)", next(filter(None, tags), ""))
    rate = min(_STANDARD_RATES, key=lambda standard: abs(standard * timeline.frame_seconds - 1))
    if abs(rate * timeline.frame_seconds - 1) > _NEAR_A_STANDARD:
        rate = round(1 / timeline.frame_seconds, 3)
    if not found:
        return Timecode(rate, 0, False)
    timecode = Timecode(rate, 0, found[4] != ":" and round(rate) % 30 == 0)
    return timecode._replace(first_frame=timecode.count_of(*(int(found[group]) for group in (1, 2, 3, 5))))
