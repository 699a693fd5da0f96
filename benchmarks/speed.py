"""Time vidspot beside a bare decode, the first paper's method and PySceneDetect, on one file in one run.

    python benchmarks/speed.py                          on generated 1080p footage
    python benchmarks/speed.py cows.mp4 --at 12 --at 50 --again-at 30 --again-at 68
    python benchmarks/speed.py cows.mp4 --span 11-14 --span 49-52 --only decode spans sentence rank
    python benchmarks/speed.py cows.mp4 --span 11-14 --span 49-52 --repeat 12 --only index new-sentence new-rank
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
ACTIONS = ("spans", "sentence", "rank", "index", "new-sentence", "new-rank")
_SHARED_CACHES = {"again": "first", "new-sentence": "index", "new-rank": "index"}
"""The others start with an empty one."""
_GENERATED_REPEATS = 4
_DECODE = """
import av, sys
with av.open(sys.argv[1]) as file:
    file.streams.video[0].codec_context.thread_type = "AUTO"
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
    parser.add_argument("--span", action="append", default=[], help="START-END in seconds; rank gets them as clips")
    parser.add_argument("--text", default="a cow", help="the sentence")
    parser.add_argument("--backbone", default="resnet50", help="the paper's own, resnet101, is slower still")
    parser.add_argument("--repeat", type=int, default=1, help="join this many copies of the video first")
    parser.add_argument("--only", nargs="+", choices=CONTESTANTS + ACTIONS, help="default: all that have marks")
    arguments = parser.parse_args()
    if arguments.video and not arguments.at + arguments.span:
        parser.error("a video needs marks: --at or --span")

    with tempfile.TemporaryDirectory(prefix="vidspot-benchmark-") as folder:
        scratch, video, repeats = Path(folder), arguments.video, arguments.repeat
        if video is None:
            video, repeats = str(scratch / "farm.mp4"), repeats * _GENERATED_REPEATS
            cows = subprocess.check_output([sys.executable, _FOOTAGE, "farm", video], text=True).split()
            arguments.at, arguments.again_at = cows[:2], cows[2:4]
            arguments.span = [f"{float(cow) - 1.5:.2f}-{float(cow) + 1.5:.2f}" for cow in cows[:2]]
        only = arguments.only or (CONTESTANTS if arguments.at else ("decode",)) + (ACTIONS if arguments.span else ())
        clips = [str(scratch / f"clip{number}.mp4") for number in range(len(arguments.span))]
        for span, clip in zip(arguments.span, clips, strict=True):
            subprocess.check_call([sys.executable, _FOOTAGE, "clip", video, span, clip])
        if repeats > 1:
            joined = str(scratch / "joined.mp4")
            subprocess.check_call([sys.executable, _FOOTAGE, "join", video, str(repeats), joined])
            video = joined

        def find(marks: list[str], *options: str) -> list[str]:
            places = [word for mark in marks for word in ("--at", mark)]
            return ["-m", "vidspot", "find", video, *places, *options, "-o", str(scratch / "found.csv")]

        def rank(examples: list[str]) -> list[str]:
            likes = [word for clip in examples for word in ("--like", clip)]
            return ["-m", "vidspot", "rank", video, *likes, "-o", str(scratch / "found.csv")]

        commands = {
            "decode": ["-c", _DECODE, video],
            "first": find(arguments.at),
            "again": find(arguments.again_at or arguments.at),
            "scenedetect": ["-c", _SCENEDETECT, video],
            "ufskfe": find(arguments.at, "--method", "ufskfe", "--backbone", arguments.backbone),
            "spans": find(arguments.span),
            "sentence": find([], "--text", arguments.text),
            "rank": rank(clips[:1]),
            "index": ["-m", "vidspot", "index", video],
            "new-sentence": find([], "--text", arguments.text),
            "new-rank": rank(clips[-1:]),
        }
        # Downloads happen once in a user's life, so they are not timed.
        fetch = "from vidspot.features import *; import numpy; LOOK.compute(numpy.zeros((1, 140, 140, 3), 'u1'))"
        if "ufskfe" in only:
            fetch += f"; from vidspot.features.backbone import *; load_backbone({arguments.backbone!r})"
        if set(only) & set(ACTIONS):
            fetch += "; MEANING.compute(numpy.zeros((1, 224, 224, 3), 'u1')); import vidspot; vidspot.learn(text='a')"
        run(["-c", fetch], scratch)
        results = {}
        for name in (name for name in commands if name in only):
            cache = scratch / _SHARED_CACHES.get(name, name)
            results[name] = (*run(commands[name], cache), sum(path.stat().st_size for path in cache.rglob("*.npz")))

    print(f"\n{'':13}{'seconds':>9}{'peak MB':>9}{'index MB':>10}{'x decode':>10}{'x first':>9}")
    for name, (seconds, megabytes, index_bytes) in results.items():
        ratios = [f"{seconds / results[base][0]:.2f}" if base in results else "" for base in ("decode", "first")]
        print(f"{name:13}{seconds:9.1f}{megabytes:9.0f}{index_bytes / 1e6:10.1f}{ratios[0]:>10}{ratios[1]:>9}")


if __name__ == "__main__":
    main()
