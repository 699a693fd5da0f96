"""Time exports and the storyboard beside their floors: FFmpeg's libraries doing the same and nothing else.

python benchmarks/exports.py VIDEO [STILLS [CLIPS]]
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import av
import numpy as np

_CLIP_SECONDS = 4


def frames_between(container: av.container.InputContainer, start: float, end: float) -> Iterator[av.VideoFrame]:
    container.streams.video[0].codec_context.thread_type = "AUTO"
    container.seek(round(start * av.time_base))
    for frame in container.decode(video=0):
        if frame.time >= end:
            return
        if frame.time >= start:
            yield frame


def plain_stills(video: str, starts: list[float], folder: Path) -> None:
    for number, start in enumerate(starts):
        with av.open(video) as container:
            next(frames_between(container, start, np.inf)).save(folder / f"{number}.jpg")


def plain_clips(video: str, starts: list[float], folder: Path) -> None:
    for number, start in enumerate(starts):
        with av.open(video) as container, av.open(folder / f"{number}.mp4", "w") as clip:
            source = container.streams.video[0]
            stream = clip.add_stream("libx264", source.average_rate, {"crf": "18", "preset": "veryfast"})
            codec, size = stream.codec_context, (source.codec_context.width, source.codec_context.height)
            (codec.width, codec.height), codec.thread_type = size, "AUTO"
            for frame in frames_between(container, start, start + _CLIP_SECONDS):
                frame.pict_type = 0
                clip.mux(stream.encode(frame))
            clip.mux(stream.encode())


def plain_decode(video: str) -> None:
    with av.open(video) as container:
        for _ in frames_between(container, 0, np.inf):
            pass


def seconds_of(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def main() -> None:
    video, stills, clips = (sys.argv[1:] + ["100", "5"][len(sys.argv) - 2 :])[:3]
    with av.open(video) as container:
        last_seconds = container.duration / av.time_base - _CLIP_SECONDS
    with tempfile.TemporaryDirectory() as name:
        folder, table = Path(name), Path(name, "marks.csv")

        def vidspot(*words: object) -> None:
            command = [sys.executable, "-m", "vidspot", *map(str, words)]
            subprocess.run(command, env=os.environ | {"VIDSPOT_CACHE": name}, check=True, capture_output=True)

        def show(task: str, seconds: float, floor_seconds: float) -> None:
            print(
                f"{task:14}{seconds:7.1f} s  floor {floor_seconds:6.1f} s  {seconds / floor_seconds:5.2f}", flush=True
            )

        for to, count, plain in ("stills", stills, plain_stills), ("clips", clips, plain_clips):
            starts = np.sort(np.random.default_rng(0).uniform(0, last_seconds, int(count))).round(3).tolist()
            ends = [start + _CLIP_SECONDS if to == "clips" else "" for start in starts]
            rows = (f'"{Path(video).absolute()}",{start},{end}' for start, end in zip(starts, ends, strict=True))
            table.write_text("\n".join(["video,time,end_time", *rows]))
            seconds = seconds_of(vidspot, "export", table, "--to", to, "-o", folder / to)
            show(f"{count} {to}", seconds, seconds_of(plain, video, starts, folder))
        show(
            "storyboard",
            seconds_of(vidspot, "storyboard", video, "-o", folder / "a.jpg"),
            seconds_of(plain_decode, video),
        )


if __name__ == "__main__":
    main()
