"""Check a table's moments against their videos."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from vidspot.errors import UnreadableVideo
from vidspot.index.timelines import open_video
from vidspot.media import Video
from vidspot.moments import Moment, Moments


def placed(moments: Iterable[Moment]) -> Iterator[tuple[Video, Moments]]:
    """Each video with its moments, which now have both frames and times. A fault names its row."""
    for path, group in Moments(moments).grouped(lambda moment: moment.video).items():
        if path is None:
            raise group[0].error("names no video; add a 'video' column")
        try:
            video = open_video(Path(path))
        except UnreadableVideo as error:
            raise group[0].error(error) from None
        yield video, Moments(video.place(moment) for moment in group)
