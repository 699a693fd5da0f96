"""A picture from about some place in a video, at once, while its timeline is still being read."""

from pathlib import Path

import av
import numpy as np

from vidspot.errors import UnreadableVideo
from vidspot.media.container import open_video
from vidspot.media.picture import Picture, orientation_of, upright


def glimpse(path: Path, share: float, width: int) -> Picture:
    container, stream = open_video(path)
    with container:
        try:
            container.seek((container.start_time or 0) + round(share * (container.duration or 0)))
            frame = next(container.decode(stream))
        except (av.FFmpegError, StopIteration):
            raise UnreadableVideo(f"{path}: has no picture there") from None
        picture = frame.to_ndarray(width=width, height=max(width * frame.height // frame.width, 1), format="rgb24")
        return np.ascontiguousarray(upright(np.asarray(picture, np.uint8), orientation_of(frame)))
