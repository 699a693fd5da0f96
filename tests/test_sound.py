"""Sound is read on the pictures' clock."""

import numpy as np
import pytest
from footage import encode, numbered, tones

from vidspot.features.sound import TICKS_PER_SECOND
from vidspot.index import Footage, open_video


def loud_seconds(path):
    loudest = Footage(open_video(path)).sound.max(1).astype(int)
    is_loud = loudest > (np.median(loudest) + loudest.max()) / 2 + 10
    return np.flatnonzero(np.diff(is_loud)) / TICKS_PER_SECOND + 1 / TICKS_PER_SECOND


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_a_beep_is_where_it_was_put(tmp_path, suffix):
    path = encode(tmp_path / f"a.{suffix}", numbered(175), 5, sound=tones([(1, 0.5, 900), (29.5, 1, 900)], 35))
    start_seconds = open_video(path).timeline.times_seconds[0]
    assert loud_seconds(path) - start_seconds == pytest.approx([1, 1.5, 29.5, 30.5], abs=0.06)


def test_joined_recordings_keep_one_clock(tmp_path):
    part = encode(tmp_path / "part.ts", numbered(100), sound=tones([(1, 0.5, 900)], 4))
    (tmp_path / "joined.ts").write_bytes(2 * part.read_bytes())
    assert loud_seconds(tmp_path / "joined.ts") == pytest.approx([1, 1.5, 5, 5.5], abs=0.15)


def test_no_track_is_no_sound(tmp_path):
    assert not len(Footage(open_video(encode(tmp_path / "a.mp4", numbered(5)))).sound)
