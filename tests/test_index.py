"""The index serves again, and never serves the wrong thing."""

import os
import shutil
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
from footage import at_frames, encode, numbered

import vidspot
from vidspot.features import PIXELS, motion_feature
from vidspot.index import Footage, open_video
from vidspot.media import Crop

pytestmark = pytest.mark.usefixtures("empty_cache")
ALL = np.arange(60)


@pytest.fixture
def path(tmp_path):
    return encode(tmp_path / "a.mp4", numbered(60))


def pixels(path, *view, feature=PIXELS):
    return Footage(open_video(path), *view).read(feature, ALL)


def test_a_second_search_decodes_nothing_even_after_a_move(farm, tmp_path, decoded):
    video, marks = shutil.copy(farm[0], tmp_path / "here.mp4"), at_frames(farm[1][:2])
    first = vidspot.find(video, at=marks)
    decoded.clear()
    moved = shutil.copy(video, tmp_path / "elsewhere.mov")
    assert [(m.frame, m.score) for m in vidspot.find(moved, at=marks)] == [(m.frame, m.score) for m in first]
    assert not decoded


def test_the_answer_does_not_depend_on_what_the_index_holds(farm):
    video, frames = farm
    cold = vidspot.find(video, at=at_frames(frames[:2]))
    vidspot.clear_cache()
    vidspot.build_index(video)
    vidspot.find(video, at=at_frames(frames[2:]), threshold=0)
    assert vidspot.find(video, at=at_frames(frames[:2])) == cold


def test_a_change_that_keeps_the_size_and_date_is_seen(tmp_path):
    path = encode(tmp_path / "a.y4m", numbered(60), codec="wrapped_avframe")
    before, status = pixels(path), path.stat()
    with path.open("r+b") as file:
        file.seek(path.read_bytes().index(b"FRAME\n", status.st_size // 2) + 6)
        file.write(bytes([128]) * 5000)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert (pixels(path) != before).any((1, 2, 3)).sum() == 1


def test_a_video_turned_without_encoding_again_is_another_video(path, tmp_path):
    turned = encode(tmp_path / "b.mp4", numbered(60), prepare=lambda stream: stream.set_display_rotation(180))
    assert np.abs(pixels(path)[:, ::-1, ::-1].astype(int) - pixels(turned)).max() <= 1


def test_each_model_and_region_has_its_own_features(path):
    other = replace(PIXELS, key="other-model", compute=lambda pictures: 255 - PIXELS.compute(pictures))
    whole = pixels(path)
    assert np.array_equal(pixels(path, feature=other), 255 - whole)
    assert not np.array_equal(pixels(path, Crop(0, 0.5, 1, 1)), whole)


def test_features_are_the_same_however_they_are_asked_for(path):
    whole = pixels(path, feature=motion_feature(2))
    vidspot.clear_cache()
    for frames in [41, 7, 7], [0], [8, 59, 40]:
        assert np.array_equal(Footage(open_video(path)).read(motion_feature(2), np.array(frames)), whole[frames])


@pytest.mark.parametrize(
    "spoil", [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:-900] + bytes(99) + b[-801:]]
)
def test_a_spoiled_cache_is_made_again(path, empty_cache, spoil):
    before = pixels(path)
    for file in empty_cache.rglob("*.npz"):
        file.write_bytes(spoil(file.read_bytes()))
    assert np.array_equal(pixels(path), before)


def test_killed_runs_and_two_at_once(farm, empty_cache, tmp_path, cli):
    video, frames = farm
    words = ["find", str(video), "--at", f"{frames[0]}f", "--at", f"{frames[1]}f"]
    expected = cli(*words, VIDSPOT_CACHE=str(tmp_path / "undisturbed")).stdout

    def start():
        return subprocess.Popen([sys.executable, "-m", "vidspot", *words], stdout=subprocess.PIPE, text=True)

    with start() as doomed:
        while doomed.poll() is None and not list(empty_cache.glob("*/features/**/*.npz")):
            time.sleep(0.01)
        doomed.kill()
    assert doomed.returncode != 0
    assert [run.communicate()[0] for run in [start(), start()]] == [expected] * 2


def test_clearing_removes_only_what_is_ours(path, empty_cache):
    pixels(path)
    (empty_cache / "mine.npz").write_text("keep")
    assert vidspot.cache_usage().videos == 1 and vidspot.cache_usage().size_bytes > 1000
    vidspot.clear_cache()
    assert [file.name for file in empty_cache.iterdir()] == ["mine.npz"]


def test_a_cache_that_cannot_be_written_names_the_way_out(cli, farm, tmp_path):
    (tmp_path / "file").touch()
    [line] = cli("find", farm[0], "--at", 5, status=2, VIDSPOT_CACHE=str(tmp_path / "file/cache")).stderr.splitlines()
    assert "set VIDSPOT_CACHE" in line
