"""How many moments, and how long in all, for each video and label."""

from pathlib import Path

from vidspot.index import placed
from vidspot.moments import Moment, Moments
from vidspot.moments.cells import csv_text, save_csv
from vidspot.moments.paths import name_from


def write_summary(moments: Moments, path: Path) -> list[Path]:
    rows: list[tuple[object, ...]] = [("video", "label", "count", "duration")]
    for video, of_video in placed(moments):
        for label, group in of_video.grouped(lambda moment: moment.label).items():
            seconds = sum(_duration_seconds(moment, video.timeline.duration_seconds) for moment in group)
            rows.append((name_from(path.parent, video.path), label, len(group), float(seconds)))
    save_csv(path, csv_text(rows))
    return [path]


def _duration_seconds(moment: Moment, video_seconds: float) -> float:
    """A single frame is an instant, and lasts no time."""
    if moment.time_seconds is None:
        return video_seconds
    return 0 if moment.end_time_seconds is None else moment.end_time_seconds - moment.time_seconds
