"""How time and memory grow with the archive, for docs/scale.md.

    python benchmarks/scale.py FOLDER length | clips | queries
    python benchmarks/scale.py FOLDER workers VIDEO DETECTOR

Generated footage is kept in FOLDER. It is small, since the picture's size changes none of the growth.
"""

import contextlib
import itertools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import psutil
from footage import join

import vidspot
from vidspot.demo.drawing import FRAMES_PER_SECOND
from vidspot.demo.farm import Farm
from vidspot.detect.sampling import meaning_frames
from vidspot.features import MEANING, unit
from vidspot.features.meaning import WIDTH
from vidspot.index import Footage, open_video
from vidspot.index.cache import cache_in
from vidspot.media import write_video

FOLDER = Path(sys.argv[1]).absolute()
_LOOP_SECONDS = 300
_ROUNDS = 3
"""A machine's speed drifts by more than the few percent that are asked about."""
_DECODE = "import av, itertools, sys; [0 for _ in itertools.islice(av.open(sys.argv[1]).decode(video=0), 2500)]"


def timed(name: str, *words: object, cache: Path | None = None, watches_memory: bool = True) -> tuple[float, str]:
    """Memory is the peak of all the command's processes together. Watching it takes a share of a core."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as table:
        command, start, peak_bytes = [sys.executable, "-m", "vidspot", *map(str, words)], time.perf_counter(), 0
        with psutil.Popen(command, stdout=table, env=os.environ | {"VIDSPOT_CACHE": str(cache or folder)}) as run:
            while watches_memory and run.poll() is None:
                with contextlib.suppress(psutil.Error):
                    peak_bytes = max(peak_bytes, sum(each.memory_info().rss for each in [run, *run.children()]))
                time.sleep(0.05)
        seconds = time.perf_counter() - start
        memory = f"{peak_bytes / 1e6:6.0f} MB" if watches_memory else ""
        print(f"{name:28}{seconds:8.1f} s {memory}  exit {run.returncode}", flush=True)
        table.seek(0)
        return seconds, table.read()


def scene() -> tuple[list[np.ndarray], Path, Path]:
    """Its pictures; five minutes in which three cows pass; and a detector for them."""
    farm, loop, detector = Farm(seed=1, passers="ccc"), FOLDER / "loop.mp4", FOLDER / "cow.vidspot"
    pictures = [cv2.resize(picture, (160, 90), interpolation=cv2.INTER_AREA) for picture in farm.pictures()]
    if not detector.exists():
        waiting = itertools.chain(pictures, itertools.repeat(pictures[-1]))
        write_video(loop, itertools.islice(waiting, _LOOP_SECONDS * FRAMES_PER_SECOND), FRAMES_PER_SECOND)
        vidspot.learn([vidspot.Moment(loop, frame=frame) for frame in farm.cow_frames[:2]]).save(detector)
    return pictures, loop, detector


def hours_of(loop: Path, hours: int) -> Path:
    if not (path := FOLDER / f"{hours} hours.mp4").exists():
        join(str(loop), str(hours * 3600 // _LOOP_SECONDS), str(path))
    return path


def length() -> None:
    _, loop, detector = scene()
    for hours in 1, 10:
        _, table = timed(f"{hours} hours", "find", hours_of(loop, hours), "--like", detector)
        print(f"  {len(table.splitlines()) - 1} of {3 * hours * 3600 // _LOOP_SECONDS} cows")


def clips() -> None:
    pictures, _, detector = scene()
    for number in range(2000):
        # Each is different, or the index would know it.
        first, stamp = number * 7 % (len(pictures) - 60), np.random.default_rng(number).integers(0, 256, (8, 8, 3))
        if not (path := FOLDER / "clips" / f"{number // 200}" / f"{number}.mp4").exists():
            own = np.array(pictures[first : first + 60])
            own[:, :8, :8] = stamp
            write_video(path, own, FRAMES_PER_SECOND)
    timed("200 clips", "find", FOLDER / "clips/0", "--like", detector)
    timed("2,000 clips", "find", FOLDER / "clips", "--like", detector)


def queries() -> None:
    """The footage is one hour with a hundred titles, and its features are random."""
    _, loop, _ = scene()
    hour, cache, random = hours_of(loop, 1).read_bytes(), FOLDER / "cache", np.random.default_rng(0)
    (FOLDER / "archive").mkdir(exist_ok=True)
    for number in range(100):
        if not (path := FOLDER / f"archive/{number}.mp4").exists():
            path.write_bytes(hour.replace(b"x264 - core", b"x264 %6d" % number, 1))
        with cache_in(cache):
            footage = Footage(open_video(path))
            shelf = footage._shelf(MEANING)
            for block in footage._blocks(shelf.missing(meaning_frames(footage.timeline))):
                shelf.add(block, unit(random.normal(size=(len(block), WIDTH))).astype(np.float16))
    write_video(clip := FOLDER / "example.mp4", itertools.islice(Farm(seed=time.time_ns()).pictures(), 150), 30)
    timed("find by a sentence", "find", FOLDER / "archive", "--text", "a dog on a sofa", cache=cache)
    timed("rank by a sentence", "rank", FOLDER / "archive", "--text", "a man on a ladder", cache=cache)
    timed("rank by a new clip", "rank", FOLDER / "archive", "--like", clip, cache=cache)


@contextlib.contextmanager
def on_cores(count: int, *words: object) -> Iterator[list[subprocess.Popen]]:
    commands = (
        ["taskset", "-c", str(core), sys.executable, *map(str, words)] for core in sorted(os.sched_getaffinity(0))
    )
    processes = [subprocess.Popen(each, stderr=subprocess.DEVNULL) for each in itertools.islice(commands, count)]
    try:
        yield processes
    finally:
        for process in processes:
            process.kill()


def workers(video: str, detector: str) -> None:
    from distributed import Client, LocalCluster

    decodes, searches = [], []
    vidspot.Video(video).close()  # Reads it through, so that no run waits for the disk while another does not.
    for count in (1, 2) * _ROUNDS:
        start = time.perf_counter()
        with on_cores(count, "-c", _DECODE, video) as processes:
            for process in processes:
                process.wait()
        decodes.append((time.perf_counter() - start) / count)
        with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster, Client(cluster) as client:
            worker = "-m", "distributed.cli.dask_worker", client.scheduler.address, "--nthreads", 1, "--no-nanny"
            with on_cores(count, *worker, "--host", "127.0.0.1", "--no-dashboard"):
                client.wait_for_workers(count)
                search = "find", video, "--like", detector, "--scheduler", worker[2]
                searches.append(timed(f"{count} workers", *search, watches_memory=False))
    _, table = timed("no cluster", "find", video, "--like", detector)
    gain, floor = (sum(each[::2]) / sum(each[1::2]) for each in ([seconds for seconds, _ in searches], decodes))
    print(f"Two workers gain {gain:.2f}, and two decodes {floor:.2f}: {gain / floor:.0%}.")
    print(
        f"The tables of {len(table.splitlines()) - 1} rows are",
        "equal." if all(t == table for _, t in searches) else "NOT equal.",
    )


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    {part.__name__: part for part in (length, clips, queries, workers)}[sys.argv[2]](*sys.argv[3:])
