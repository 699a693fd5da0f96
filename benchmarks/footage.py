"""Footage for speed.py: `farm OUT` prints the cows' times; `join VIDEO COUNT OUT`; `clip VIDEO START-END OUT`."""

import sys
from pathlib import Path

import av
import numpy as np

from vidspot.demo.drawing import FRAMES_PER_SECOND
from vidspot.demo.farm import Farm
from vidspot.media import Video, write_video

WIDTH, HEIGHT = 1920, 1080


def farm(path: str) -> None:
    """The demo's scene as a camera would store it: 1080p, 24 Mbit/s, sensor noise, an I-frame a second."""
    scene, random = Farm(seed=5), np.random.default_rng(0)
    noise = random.normal(0, 3, (HEIGHT + 64, WIDTH + 64)).astype(np.int16)
    options = {"preset": "veryfast", "b": "24M", "g": str(FRAMES_PER_SECOND), "sc_threshold": "0"}
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", FRAMES_PER_SECOND, options, width=WIDTH, height=HEIGHT)
        for picture in scene.pictures():
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            planes = frame.to_ndarray(format="yuv420p", width=WIDTH, height=HEIGHT, dst_colorspace="ITU709")
            top, left = random.integers(64, size=2)
            planes[:HEIGHT] = (planes[:HEIGHT] + noise[top : top + HEIGHT, left : left + WIDTH]).clip(0, 255)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, format="yuv420p")))
        container.mux(stream.encode())
    print(*(frame / FRAMES_PER_SECOND for frame in scene.cow_frames))


def join(path: str, count: str, joined_path: str) -> None:
    with av.open(joined_path, "w") as joined:
        stream, offset_ticks = None, 0
        for _ in range(int(count)):
            with av.open(path) as single:
                stream, end_ticks = stream or joined.add_stream_from_template(single.streams.video[0]), 0
                for packet in (packet for packet in single.demux(video=0) if packet.size):
                    end_ticks = max(end_ticks, packet.pts + packet.duration)
                    packet.pts, packet.dts, packet.stream = packet.pts + offset_ticks, packet.dts + offset_ticks, stream
                    joined.mux(packet)
            offset_ticks += end_ticks


def clip(path: str, span: str, clip_path: str) -> None:
    with Video(path) as video:
        frames = range(*(video.number_at(seconds=float(end)) for end in span.split("-")))
        pictures = (picture for _, picture in video.frames(frames))
        write_video(Path(clip_path), pictures, round(1 / video.timeline.frame_seconds))


if __name__ == "__main__":
    {"farm": farm, "join": join, "clip": clip}[sys.argv[1]](*sys.argv[2:])
