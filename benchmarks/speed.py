"""Time vidspot beside a bare decode, the first paper's method and PySceneDetect, on one file in one run.

    python benchmarks/speed.py                          on generated 1080p footage
    python benchmarks/speed.py cows.mp4 --at 12 --at 50 --again-at 30 --again-at 68
    python benchmarks/speed.py --repeat 10 --only first     memory on a video ten times as long

Every contestant is a process of its own, with its start-up included. Needs Linux or macOS.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CONTESTANTS = ("decode", "first", "again", "scenedetect", "ufskfe")
_GENERATED_REPEATS = 4
_DECODE = """
import av, sys
with av.open(sys.argv[1]) as file:
    file.streams.video[0].thread_type = "AUTO"
    for _ in file.decode(video=0):
        pass
"""
_SCENEDETECT = "import scenedetect, sys; scenedetect.detect(sys.argv[1], scenedetect.ContentDetector())"
_FOOTAGE = str(Path(__file__).with_name("footage.py"))


def run(words: list[str], cache: Path) -> tuple[float, float]:
    """Seconds, and peak memory in MB. This process imports nothing large, since a child's peak starts at its own."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *words], env=os.environ | {"VIDSPOT_CACHE": str(cache)})
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(words)}")
    return time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video", nargs="?")
    parser.add_argument("--at", action="append", default=[], help="a mark, for the first search and the paper's method")
    parser.add_argument("--again-at", action="append", help="a mark for the second search (default: the same ones)")
    parser.add_argument("--backbone", default="resnet50", help="the paper's own, resnet101, is slower still")
    parser.add_argument("--repeat", type=int, default=1, help="join this many copies of the video first")
    parser.add_argument("--only", nargs="+", choices=CONTESTANTS, default=CONTESTANTS)
    arguments = parser.parse_args()
    if arguments.video and not arguments.at:
        parser.error("a video needs marks: --at")

    with tempfile.TemporaryDirectory(prefix="vidspot-benchmark-") as folder:
        scratch, video, repeats = Path(folder), arguments.video, arguments.repeat
        if video is None:
            video, repeats = str(scratch / "farm.mp4"), repeats * _GENERATED_REPEATS
            cows = subprocess.check_output([sys.executable, _FOOTAGE, "farm", video], text=True).split()
            arguments.at, arguments.again_at = cows[:2], cows[2:4]
        if repeats > 1:
            joined = str(scratch / "joined.mp4")
            subprocess.check_call([sys.executable, _FOOTAGE, "join", video, str(repeats), joined])
            video = joined

        def find(marks: list[str], *options: str) -> list[str]:
            places = [word for mark in marks for word in ("--at", mark)]
            return ["-m", "vidspot", "find", video, *places, *options, "-o", str(scratch / "found.csv")]

        commands = {
            "decode": ["-c", _DECODE, video],
            "first": find(arguments.at),
            "again": find(arguments.again_at or arguments.at),
            "scenedetect": ["-c", _SCENEDETECT, video],
            "ufskfe": find(arguments.at, "--method", "ufskfe", "--backbone", arguments.backbone),
        }
        # Downloads happen once in a user's life, so they are not timed.
        fetch = "from vidspot.features import *; import numpy; LOOK.compute(numpy.zeros((1, 140, 140, 3), 'u1'))"
        if "ufskfe" in arguments.only:
            fetch += f"; from vidspot.features.backbone import *; backbone_feature({arguments.backbone!r})"
        run(["-c", fetch], scratch)
        results = {
            name: run(words, scratch / ("paper" if name == "ufskfe" else "default"))
            for name, words in commands.items()
            if name in arguments.only
        }

    print(f"\n{'':12}{'seconds':>9}{'peak MB':>9}{'x decode':>10}{'x first':>9}")
    for name, (seconds, megabytes) in results.items():
        ratios = [f"{seconds / results[base][0]:.2f}" if base in results else "" for base in ("decode", "first")]
        print(f"{name:12}{seconds:9.1f}{megabytes:9.0f}{ratios[0]:>10}{ratios[1]:>9}")


if __name__ == "__main__":
    main()
