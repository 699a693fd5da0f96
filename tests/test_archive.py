"""Many videos: workers, failures, resuming, chapters, limits, and a real Dask cluster."""

import ctypes
import functools
import os
import pickle
import resource
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
import pytest
from footage import assert_found, assert_spans, backdrop, bounces, encode, numbered, ranges, rolls, throws_at

import vidspot
from vidspot import InputError, Moment, SearchWarning, UnreadableVideo, Video, progress
from vidspot.features import LOOK, MEANING, accelerated, look, unit
from vidspot.index import open_video
from vidspot.index.cache import save_arrays
from vidspot.jobs import Job, Tally, pool, run_on_each, running_on
from vidspot.jobs.journal import Journal
from vidspot.media import video as video_module
from vidspot.media.joined import joined_video, recordings_among
from vidspot.media.watch import watched

COMMAND = [sys.executable, "-m", "vidspot"]


@dataclass(frozen=True)
class Counting(Job):
    """It notes each video that it is given, and meets the fate that the video's name spells."""

    log: Path

    def index_ahead(self, video, frames):
        pass

    def run(self, video):
        with self.log.open("a") as log:
            print(video.path.stem, file=log)
        if video.path.stem == "crash":
            ctypes.string_at(0)
        if video.path.stem == "hang":
            watched(time.sleep, 600)
        if video.path.stem == "slow":
            time.sleep(7)
        if video.path.stem == "stop" and self.log.with_name("full").exists():
            time.sleep(0.5)
            raise OSError(28, "No space left on device")
        return len(video)


@pytest.fixture(scope="module")
def balls(tmp_path_factory):
    """A detector, and a folder with one video that is long enough to be split and two short ones."""
    folder, long = tmp_path_factory.mktemp("archive"), [5, 59.9, 100, 121]
    (folder / "videos").mkdir()
    for name, seconds, length in ("a", long, 125), ("b", [1, 3], 5), ("c", [2], 4):
        encode(folder / f"videos/{name}.mp4", bounces(throws_at(seconds), length, 15, 96, 54), 15, options={"g": "15"})
    vidspot.learn([Moment(folder / "videos/b.mp4", frame=frame) for frame in (15, 45)]).save(folder / "d.vidspot")
    found = vidspot.find(folder / "videos", like=folder / "d.vidspot")
    assert_found(found.filter(lambda moment: moment.video.stem == "a"), [round(15 * each) for each in long], 1)
    return ["find", str(folder / "videos"), "--like", str(folder / "d.vidspot")], found.to_csv()


def shards(cache):
    return {
        path: path.stat().st_mtime_ns for path in cache.glob("*/features/**/[0-9]*.npz") if "partial" not in path.name
    }


def test_a_crash_or_a_hang_is_reported_and_the_rest_go_on(tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "HANG_SECONDS", 6)
    for count, name in enumerate(["a", "crash", "hang", "slow", "z"], 3):
        encode(tmp_path / f"{name}.mp4", numbered(count))
    (tmp_path / "notes.txt").write_text("not a video")
    (tmp_path / "broken.mp4").write_text("not a video")
    tally, reports = Tally(), []
    with pytest.warns(SearchWarning) as caught, progress.watching(lambda *report: reports.append(report)):
        assert run_on_each(tmp_path, Counting(tmp_path / "log"), tally) == [3, 6, 7]
    assert [path.stem for path in tally.unreadable] == ["broken", "crash", "hang"]
    assert all(any(text in str(each.message) for each in caught) for text in ("crash.mp4: crashed", "hang.mp4: made"))
    shares = [done / total for _, done, total in reports]
    assert {task for task, _, _ in reports} == {"6 videos"}
    assert shares == sorted(shares)
    assert shares[-1] == 1


def test_a_stopped_run_repeats_no_finished_video_but_one_that_changed(tmp_path, empty_cache):
    for name in "a", "b", "stop":
        encode(tmp_path / f"{name}.mp4", numbered(3))
    (tmp_path / "full").touch()
    job = Counting(tmp_path / "log")
    with pytest.raises(OSError, match="No space"):
        run_on_each(tmp_path, job, Tally())
    (tmp_path / "full").unlink()
    job.log.unlink()
    encode(tmp_path / "b.mp4", numbered(4))
    assert run_on_each(tmp_path, job, Tally()) == [3, 4, 3]
    assert sorted(job.log.read_text().split()) == ["b", "stop"]
    assert not list(empty_cache.glob("*/runs/*"))


def test_real_results_can_be_recalled_but_code_cannot(balls, tmp_path, empty_cache, monkeypatch):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    videos, recalled, recall = [Path(balls[0][1], name) for name in ("b.mp4", "c.mp4")], [], Journal.recall
    monkeypatch.setattr(Journal, "close", lambda _: None)
    monkeypatch.setattr(Journal, "recall", lambda *both: recalled.append(recall(*both)) or recalled[-1])
    for search, like in (vidspot.find, balls[0][3]), (vidspot.rank, videos[1]):
        assert search(videos, like=like) == search(videos, like=like)
    assert [bool(done) for done in recalled] == [False, False, True, True] * 2
    for path in list(empty_cache.glob("*/runs/*/*.npz")):
        save_arrays(path, {"done": np.frombuffer(pickle.dumps(Trap()), np.uint8)})
    assert vidspot.find(videos, like=balls[0][3])
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_the_same_command_carries_on(balls, cli, empty_cache, stop):
    words, table = balls
    # A shell's background job ignores Ctrl-C, and so would its children.
    heeding = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen([*COMMAND, *words], stderr=subprocess.PIPE, text=True, preexec_fn=heeding) as doomed:
        while doomed.poll() is None and len(shards(empty_cache)) < 8:
            time.sleep(0.01)
        workers = psutil.Process(doomed.pid).children()
        doomed.send_signal(stop)
        assert "Traceback" not in doomed.stderr.read()  # This ends only when the workers have ended too.
    assert workers
    assert doomed.returncode != 0
    before = shards(empty_cache)
    assert cli(*words).stdout == table
    assert before.items() < shards(empty_cache).items()


def test_a_full_disk_is_one_line_and_loses_nothing(balls, cli, empty_cache, tmp_path):
    words, table = balls
    full = subprocess.run(
        [*COMMAND, *words, "-o", tmp_path / "out.csv"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000)),
        capture_output=True,
        text=True,
    )
    [line] = full.stderr.splitlines()
    assert full.returncode == 2
    assert str(empty_cache) in line
    assert not [*tmp_path.glob("*.csv"), *tmp_path.rglob("*partial*")]
    assert cli(*words).stdout == table


def test_the_cache_keeps_its_limit_and_others_files(tmp_path, empty_cache, monkeypatch):
    old, new = (encode(tmp_path / f"{n}.mp4", numbered(25, first=50 * n)) for n in range(2))
    vidspot.find(old, at="5f")
    [folder] = empty_cache.glob("*/features/*")
    (folder / "mine.txt").write_text("keep")
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs/a.npz").write_text("keep")
    (folder / "link").symlink_to(tmp_path / "theirs")
    limit_bytes = 1.5 * vidspot.cache_usage().size_bytes
    monkeypatch.setenv("VIDSPOT_CACHE_GB", str(limit_bytes / 1e9))
    vidspot.find(new, at="5f")
    assert {path.parts[-3] for path in shards(empty_cache)} == {open_video(new).timeline.digest}
    assert vidspot.cache_usage().size_bytes <= limit_bytes
    assert (folder / "mine.txt").exists()
    assert (tmp_path / "theirs/a.npz").exists()


@contextmanager
def dask(*words):
    command = [
        sys.executable,
        "-m",
        "distributed.cli." + words[0],
        *map(str, words[1:]),
        "--host",
        "127.0.0.1",
        "--no-dashboard",
    ]
    with subprocess.Popen(
        command, stderr=subprocess.DEVNULL, env=os.environ | {"VIDSPOT_CACHE": "/nowhere"}
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_cluster_gives_the_same_table_though_a_worker_is_killed(balls, empty_cache, tmp_path):
    from distributed import Client

    words, table = balls
    file, options = tmp_path / "scheduler.json", ["--no-nanny", "--nthreads", 1]
    with (
        dask("dask_scheduler", "--port", 0, "--dashboard-address", "127.0.0.1:0", "--scheduler-file", file),
        dask("dask_worker", "--scheduler-file", file, *options, "--dashboard-address", "127.0.0.1:0") as first,
        dask("dask_worker", "--scheduler-file", file, *options, "--dashboard-address", "127.0.0.1:0"),
        Client(scheduler_file=str(file)) as client,
    ):
        client.wait_for_workers(2, timeout=60)
        command = [*COMMAND, *words, "--scheduler", client.scheduler.address]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as run:
            # Until each is at work on a stretch of the long video.
            while run.poll() is None and not (len(shards(empty_cache)) > 6 and all(client.processing().values())):
                time.sleep(0.01)
            assert run.poll() is None
            assert not psutil.Process(run.pid).children()
            first.kill()
            assert (run.communicate()[0], run.returncode) == (table, 0)


def test_which_files_are_one_recording():
    names = "GH010001.MP4 GH010002.MP4 GH020001.MP4 GH040001.MP4 GOPR0003.mp4 gp010003.mp4 b/GH030001.MP4 x.mp4"
    groups = [" ".join(path.stem for path in group) for group in recordings_among([*map(Path, names.split())])]
    assert groups == ["GH010001 GH020001", "GH040001", "GH010002", "GOPR0003 gp010003", "GH030001", "x"]


def chapters(folder, pictures, *cuts, rate=30):
    edges = zip([0, *cuts], [*cuts, None], strict=True)
    return [
        encode(folder / f"GH0{n}0007.MP4", pictures[a:b], rate, options={"g": str(rate)})
        for n, (a, b) in enumerate(edges, 1)
    ]


def test_a_cow_at_the_join_is_found_once_and_rows_name_their_own_file(farm, tmp_path):
    frames, cut = farm[1], farm[1][3] - 2
    first, second = chapters(tmp_path, [picture for _, picture in Video(farm[0]).frames()], cut)
    marks = [Moment(first, frame=frames[0]), Moment(second, frame=frames[4] - cut)]
    found = vidspot.find(tmp_path, like=marks)
    assert_found([Moment(frame=m.frame + cut * (m.video == second)) for m in found], frames, within=4)
    assert all(moment.time_seconds == pytest.approx(moment.frame / 30) for moment in found)
    assert [(m.video, m.frame) for m in vidspot.find(tmp_path, like=marks, top=1)] == [
        (m.video, m.frame) for m in marks
    ]
    detector = vidspot.learn(marks)
    second.write_text("spoiled")
    with pytest.warns(SearchWarning, match="GH020007"):
        assert_found(detector.find(tmp_path)[:3], frames[:3], within=4)


def test_a_span_across_the_join(tmp_path):
    runs = [(1, 2, 1), (6, 2, 1), (11.5, 2, 1), (17, 2, 1)]
    first, second = chapters(tmp_path, list(rolls(runs, 21)), 300, rate=25)
    found = vidspot.find([first, second], at=ranges(runs[:2]))
    assert_spans(found.filter(lambda moment: moment.video == first), runs[:2])
    assert_spans(found.filter(lambda moment: moment.video == second), [(0, 1.5), (5, 2)])
    whole = joined_video([Video(first), Video(second)])
    pieces = whole.in_chapters(whole.place(Moment(frame=100, end_frame=500)))
    assert [(m.video, m.frame, m.end_frame, m.extra) for m in pieces] == [
        (first, 100, 300, {}),
        (second, 0, 200, {"continues": first.name}),
    ]


def test_the_gpus_code_on_the_cpu_finds_the_same_moments(farm, monkeypatch):
    import torch

    video, frames = farm
    marks = [f"{frame}f" for frame in frames[:2]]
    on_cpu, in_torch = (vidspot.find(video, at=marks, device=device) for device in ("cpu", "torch-cpu"))
    assert_found(in_torch, [moment.frame for moment in on_cpu], within=2)
    assert in_torch != on_cpu  # Each has features of its own.
    picture = Video(video).frame(frames[0])
    for feature, vector in (LOOK, look.grid), (MEANING, lambda rows: rows.astype(float)):
        thumbnails = [vidspot.media.shrink(picture, feature.side)]
        expected = unit(vector(feature.compute(thumbnails)))[0]
        with running_on("torch-cpu"):
            assert unit(vector(feature.compute(thumbnails)))[0] @ expected > 0.97
    monkeypatch.setattr(accelerated, "placement", lambda: {"device": "cpu", "dtype": torch.float16})
    monkeypatch.setattr(accelerated, "_dinov2", accelerated._dinov2.__wrapped__)
    thumbnails = [vidspot.media.shrink(picture, LOOK.side)]
    with running_on("torch-cpu"):
        halved = LOOK.compute(thumbnails)
    assert unit(look.grid(halved))[0] @ unit(look.grid(LOOK.compute(thumbnails)))[0] > 0.97


def test_without_a_driver_cuda_is_refused_and_decoding_stays_on_the_cpu(tmp_path, monkeypatch):
    if shutil.which("nvidia-smi"):
        pytest.skip("there is a driver")
    path = encode(tmp_path / "a.mp4", [backdrop(0, 1280, 720)] * 2)
    with pytest.raises(InputError, match="no NVIDIA driver"):
        vidspot.find(path, at=0, device="cuda")
    expected = next(Video(path).thumbnails(np.array([1]), 32))[1]
    monkeypatch.setattr(video_module, "device", lambda: "cuda")
    assert np.array_equal(next((video := Video(path)).thumbnails(np.array([1]), 32))[1], expected)
    assert not video.timeline.damage


def test_what_is_past_a_limit_is_refused_within_little_time_and_memory(tmp_path):
    def refusal(*words):
        def cap():
            resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
            resource.setrlimit(resource.RLIMIT_CPU, (15, 15))

        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        result = subprocess.run(
            [*COMMAND, *words], cwd=tmp_path, env=environment, preexec_fn=cap, capture_output=True, text=True
        )
        [line] = result.stderr.splitlines()
        return line

    encode(tmp_path / "a.mp4", numbered(3))
    (tmp_path / "wide.y4m").write_bytes(b"YUV4MPEG2 W12000 H12000 F25:1 C420\nFRAME\n" + bytes(1000))
    assert "12000x12000; the limit" in refusal("info", "wide.y4m")
    (tmp_path / "marks.csv").write_text("frame\n" + "1\n" * 1_000_001)
    assert "1,000,000 marks" in refusal("find", "a.mp4", "--like", "marks.csv")
    (tmp_path / "rows.csv").write_text("frame\n" + "1\n" * 5_000_100)
    assert "5,000,000 rows" in refusal("export", "rows.csv", "--to", "srt", "-o", "a.srt")
    with zipfile.ZipFile(tmp_path / "big.vidspot", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("detector.json", "{}")
        archive.filelist[0].file_size = 2**31
    assert "too large for a detector" in refusal("find", "a.mp4", "--like", "big.vidspot")
    with zipfile.ZipFile(tmp_path / "other.vidspot", "w") as archive:
        archive.writestr("detector.json", "[" * 100_000)
    assert "is not a vidspot detector" in refusal("find", "a.mp4", "--like", "other.vidspot")


def test_when_no_video_can_be_read(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.mp4").write_text("no")
    with pytest.warns(SearchWarning), pytest.raises(UnreadableVideo):
        run_on_each(tmp_path, Counting(tmp_path / "log"), Tally())
