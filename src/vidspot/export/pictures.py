"""The picture that stands for each moment."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial

from vidspot import progress
from vidspot.index import placed
from vidspot.media import Picture, Video
from vidspot.moments import Moment, Moments


def pictures_of(moments: Moments) -> Iterator[tuple[Moment, int, Picture]]:
    """(moment, frame, picture), video by video and in time order. Every row is checked before this returns."""
    videos = [(video, group.grouped(partial(_telling_frame, video))) for video, group in placed(moments)]

    def read() -> Iterator[tuple[Moment, int, Picture]]:
        done = 0
        for video, at_frame in videos:
            with video, closing(video.frames(at_frame)) as frames:
                for frame, picture in frames:
                    for moment in at_frame[frame]:
                        yield moment, frame, picture
                        done += 1
                        progress.report("Exporting", done, len(moments))

    return read()


def _telling_frame(video: Video, moment: Moment) -> int:
    if moment.frame is not None:
        return moment.frame if moment.end_frame is None else (moment.frame + moment.end_frame - 1) // 2
    if moment.best_time_seconds is not None:
        return int(video.timeline.frames_at(moment.best_time_seconds))
    return len(video) // 2
