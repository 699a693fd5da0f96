import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from vidspot.demo.drawing import FRAMES_PER_SECOND
from vidspot.demo.farm import Farm
from vidspot.media import Video, write_video

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def shared_cache(tmp_path_factory):
    """Models stay where the user keeps them; the index is the tests' own."""
    os.environ["VIDSPOT_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("VIDSPOT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def corpus():
    folder = Path(__file__).parents[2] / "shared" / "corpus"
    if not folder.is_dir():
        pytest.skip("the evaluation corpus is not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def farm(tmp_path_factory):
    """A video of five cows and a tractor, and the frames at which the cows are at the gate."""
    scene, path = Farm(seed=1, passers="ccTccc"), tmp_path_factory.mktemp("farm") / "cows.mp4"
    write_video(path, scene.pictures(), FRAMES_PER_SECOND)
    return path, scene.cow_frames


@pytest.fixture
def decoded(monkeypatch):
    """The frames that searches ask the real decoder for."""
    frames, thumbnails = [], Video.thumbnails

    def counting(self, numbers, *rest):
        frames.extend(numbers.tolist())
        return thumbnails(self, numbers, *rest)

    monkeypatch.setattr(Video, "thumbnails", counting)
    return frames


@pytest.fixture
def cli(tmp_path):
    def run(*words, status=0, **environment):
        command = [sys.executable, "-m", "vidspot", *map(str, words)]
        result = subprocess.run(command, cwd=tmp_path, env=os.environ | environment, capture_output=True, text=True)
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run
