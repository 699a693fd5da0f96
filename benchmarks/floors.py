"""Time searches of unusual footage beside a bare decode, and the commands that should answer at once.

    python benchmarks/floors.py FOLDER [KIND...] [SEARCH...]

KINDS and `searches` below list them. The footage is the demo's farm, stored as each kind of device would. It is
generated into FOLDER once. Each search starts from an empty index; the rows that it prints are in brackets.
"""

import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from exports import plain_decode, seconds_of
from footage import join

import vidspot
from vidspot.demo.drawing import FRAMES_PER_SECOND
from vidspot.demo.farm import Farm
from vidspot.demo.yard import Act, yard_pictures
from vidspot.index.cache import cache_in
from vidspot.media import write_video


@dataclass(frozen=True)
class Kind:
    height: int
    rate: int
    codec: str
    options: dict[str, str]
    passers: str
    noise_levels: int = 3
    pixels: str = "yuv420p"
    light: float = 1
    seconds: int = 0
    """Cut to this around the first cow, or drawn out to it with an empty gate."""
    copies: int = 1


_FAST = {"preset": "superfast", "sc_threshold": "0"}
_SCREEN = _FAST | {"crf": "23", "g": "1800"}
_HEVC = {"preset": "ultrafast", "b": "45M", "x265-params": "keyint=30:log-level=none"}
KINDS = {
    "camera": Kind(1080, 30, "libx264", _FAST | {"b": "24M", "g": "30"}, "ccTcc", copies=6),
    "phone": Kind(2160, 30, "libx265", _HEVC, "c", pixels="yuv420p10le", copies=8),
    "screen": Kind(1080, 30, "libx264", _SCREEN, "ccTcc", noise_levels=0, seconds=240),
    "mjpeg": Kind(1080, 30, "mjpeg", {"b": "80M"}, "ccTc", pixels="yuvj420p", copies=4),
    "240fps": Kind(1080, 240, "libx264", _FAST | {"b": "50M", "g": "240"}, "c", copies=6),
    "night": Kind(1080, 15, "libx264", _FAST | {"b": "3M", "g": "60"}, "ccTcc", light=0.3, seconds=240),
    "short": Kind(1080, 30, "libx264", _FAST | {"b": "24M", "g": "30"}, "c", seconds=10),
    "tiny": Kind(1080, 30, "libx264", _FAST | {"b": "24M", "g": "30"}, "c", seconds=2),
}


def skipped_frames(kind: Kind, scene: Farm) -> int:
    return max(scene.cow_frames[0] - kind.seconds * FRAMES_PER_SECOND // 2, 0) if kind.seconds else 0


def generate(kind: Kind, scene: Farm, path: Path) -> None:
    width, random, once = kind.height * 16 // 9, np.random.default_rng(0), path.with_stem("once")
    noise = random.normal(0, kind.noise_levels, (kind.height + 64, width + 64)).astype(np.int16)
    pictures = list(scene.pictures())[skipped_frames(kind, scene) :]
    with av.open(once, "w") as container:
        stream = container.add_stream(kind.codec, kind.rate, kind.options, width=width, height=kind.height)
        stream.codec_context.pix_fmt, stream.codec_context.thread_type, shown = kind.pixels, "AUTO", None
        for number in range((kind.seconds or len(pictures) // FRAMES_PER_SECOND) * kind.rate):
            if shown != (shown := min(number * FRAMES_PER_SECOND // kind.rate, len(pictures) - 1)):
                frame = av.VideoFrame.from_ndarray((pictures[shown] * kind.light).astype(np.uint8), format="rgb24")
                clean = frame.to_ndarray(format="yuv420p", width=width, height=kind.height, dst_colorspace="ITU709")
            planes, (top, left) = clean.copy(), random.integers(64, size=2)
            if kind.noise_levels:
                planes[: kind.height] = (clean[: kind.height] + noise[top:, left:][: kind.height, :width]).clip(0, 255)
            else:  # A pointer that never rests.
                planes[400 + number % 200 :, 300 + 3 * number % 900 :][:24, :16] = 235
            container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, format="yuv420p")))
        container.mux(stream.encode())
    join(str(once), str(kind.copies), str(path))


def timed(*words: object) -> tuple[float, int]:
    """From an empty index: the seconds, and the rows printed."""
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryFile("w+") as table:
        command, environment = (
            [sys.executable, "-m", "vidspot", *map(str, words)],
            os.environ | {"VIDSPOT_CACHE": cache},
        )
        seconds = seconds_of(
            lambda: subprocess.run(command, env=environment, stdout=table, stderr=subprocess.DEVNULL, check=True)
        )
        table.seek(0)
        return seconds, len(table.readlines()) - 1


def brief_detector(folder: Path) -> Path:
    """For the top of a cow's jump. It finds nothing at the gate, but must follow every frame to know."""
    if not (path := folder / "jump.vidspot").exists():
        write_video(yard := folder / "yard.mp4", yard_pictures([Act(2, 0.6, 1), Act(4, 0.6, 1)], 6), 30)
        vidspot.learn([vidspot.Moment(yard, time_seconds=seconds) for seconds in (2.3, 4.3)]).save(path)
    return path


def searches(path: Path, cows_seconds: list[float]) -> dict[str, list[object]]:
    marks = [vidspot.Moment(path, time_seconds=seconds) for seconds in cows_seconds[:2]]
    vidspot.export_moments(marks, to="stills", output=path.with_suffix(""))
    return {
        "frames": ["find", *(f"--at={seconds}" for seconds in cows_seconds[:2])],
        "stills": ["find", "--like", path.with_suffix("")],
        "brief": ["find", "--like", brief_detector(path.parent)],
        "spans": ["find", *(f"--at={seconds - 0.9:.2f}-{seconds + 0.9:.2f}" for seconds in cows_seconds[:2])],
        "sentence": ["find", "--text", "a cow"],
        "rank": ["rank", "--like", path.with_name("yard.mp4")],
        "index": ["index"],
    }


def in_the_library(path: Path, cows_seconds: list[float]) -> str:
    with tempfile.TemporaryDirectory() as cache, cache_in(Path(cache)), vidspot.Video(path) as video:
        find_seconds = seconds_of(lambda: vidspot.find(path, at=cows_seconds[:2]))
        frame_seconds = np.median([seconds_of(video.frame, n) for n in range(7, len(video), len(video) // 9)])
        return f"  library: find {find_seconds:.1f} s, a frame {frame_seconds:.2f} s"


def by_many_marks(path: Path, cows_seconds: list[float]) -> dict[str, list[object]]:
    """The labels are 50 phases of a cow's passing."""
    searches: dict[str, list[object]] = {"1-mark": ["find", "--at", cows_seconds[0]]}
    for name, cows in ("50-labels", 2), ("1000-marks", 20):
        marks = (vidspot.Moment(path, str(n), at + (n - 25) / 12) for n in range(50) for at in cows_seconds[:cows])
        vidspot.Moments(marks).save(table := path.with_name(f"{name}.csv"))
        searches[name] = ["find", "--like", table]
    starts_seconds = ((str(n), at + (n - 25) / 12) for n in range(50) for at in cows_seconds[:2])
    marks = (vidspot.Moment(path, label, start, end_time_seconds=start + 1.2) for label, start in starts_seconds)
    vidspot.Moments(marks).save(table := path.with_name("50-span-labels.csv"))
    searches["50-span-labels"] = ["find", "--like", table]
    return searches


def main() -> None:
    (folder := Path(sys.argv[1]).absolute()).mkdir(parents=True, exist_ok=True)
    print(f"--help {timed('--help')[0]:.2f} s")
    for name in [word for word in sys.argv[2:] if word in KINDS] or KINDS:
        kind, path = KINDS[name], folder / f"{name}.mov"
        scene = Farm(seed=7, passers=kind.passers)
        if not path.exists():
            generate(kind, scene, path)
        cows_seconds = [(frame - skipped_frames(kind, scene)) / FRAMES_PER_SECOND for frame in scene.cow_frames]
        every, floor_seconds = searches(path, cows_seconds), seconds_of(plain_decode, str(path))
        length_seconds = vidspot.info(path).duration_seconds
        if name == "camera":
            firsts_seconds = np.arange(kind.copies) * length_seconds / kind.copies
            every |= by_many_marks(path, np.add.outer(firsts_seconds, cows_seconds).ravel().tolist())
        line = f"{name:8}{length_seconds:4.0f} s,{len(cows_seconds) * kind.copies:3} cows"
        line += f"  decode {floor_seconds:.1f} s"
        line += f"  info {timed('info', path)[0]:.2f} s"
        for search in [word for word in sys.argv[2:] if word in every] or every:
            seconds, rows = timed(*every[search], path)
            line += f"  {search} {seconds:.1f} s {seconds / floor_seconds:.2f}x ({rows})"
        print(line + in_the_library(path, cows_seconds), flush=True)


if __name__ == "__main__":
    main()
