"""Write pictures as a video."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av

from vidspot.files import replacing
from vidspot.media.picture import Picture

X264_OPTIONS = {"preset": "veryfast", "x264-params": "cpu-independent=1"}
"""Without the second, the same pictures give other bytes each time on some processors."""


def write_video(path: Path, pictures: Iterable[Picture], frames_per_second: int | Fraction) -> None:
    """H.264 with an I-frame a second, as cameras write it."""
    options = X264_OPTIONS | {"crf": "20", "g": str(round(frames_per_second))}
    with replacing(path) as partial, av.open(f"file:{partial.absolute()}", "w") as container:
        stream = container.add_stream("libx264", frames_per_second, options)
        for number, picture in enumerate(pictures):
            if number == 0:
                stream.codec_context.height, stream.codec_context.width = picture.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(stream.encode())
