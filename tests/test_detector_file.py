import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from footage import assert_found, assert_spans, bounces, encode, throws_at

import vidspot
from vidspot import Detector, InputError, Moment
from vidspot.demo.yard import Act, yard_pictures

STORED = Path(__file__).parent / "stored"


@pytest.fixture(scope="module")
def balls(tmp_path_factory):
    return encode(tmp_path_factory.mktemp("balls") / "balls.mp4", bounces(throws_at([1, 5, 9]), 10), 30)


@pytest.fixture(scope="module")
def saved(farm, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "cow.vidspot"
    vidspot.learn([Moment(farm[0], frame=frame) for frame in farm[1][:2]]).save(path)
    return path


def rewritten(path, target, change):
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return target


def test_a_saved_detector_gives_the_same_table_without_its_video(farm, balls, tmp_path):
    own = tmp_path / "own.mp4"
    own.write_bytes(balls.read_bytes())
    vidspot.export_moments([Moment(farm[0], "still cow", frame=farm[1][0])], to="stills", output=tmp_path / "stills")
    marks = [Moment(own, "bounce", frame=30, extra={"notes": "first"}), Moment(farm[0], "cow", frame=farm[1][0])]
    detector = vidspot.learn([*marks, tmp_path / "stills"], region=(8, 8, 240, 130))
    detector.save(tmp_path / "all")
    expected = detector.find([balls, farm[0]])
    assert {moment.label for moment in expected} == {"bounce", "cow", "still cow"}
    assert expected[0].extra == {"notes": "first"}
    own.unlink()
    vidspot.clear_cache()
    assert vidspot.find([balls, farm[0]], like=tmp_path / "all") == expected


@pytest.mark.parametrize("label", ["bounce", "cow", "still cow"])
def test_format_1_still_opens_and_finds(farm, balls, label):
    """The stored files were learned from the same generators with other seeds. They must never be made again."""
    video, frames, within = (balls, [30, 150, 270], 1) if label == "bounce" else (*farm, 5)
    assert_found(Detector.load(STORED / f"format-1 {label}.vidspot").find(video), frames, within)


def test_format_2_still_opens_and_finds(farm, tmp_path):
    acts = [Act(2, 1.2, 1), Act(6, 1.3, 2)]
    yard = encode(tmp_path / "yard.mp4", yard_pictures(acts, 9))
    for name in "spans", "clips":
        found = Detector.load(STORED / f"format-2 {name}.vidspot").find(yard)
        assert_spans(found, acts)
        assert name == "clips" or all(abs(m.box.x - act.box.x) < 25 for m, act in zip(found, acts, strict=True))
    row = [Act(1.2 * number - 0.8, 1.2, 1) for number in range(5)]
    found = Detector.load(STORED / "format-2 cycles.vidspot").find(
        encode(tmp_path / "row.mp4", yard_pictures(row, 4.4))
    )
    assert_spans(found, row[1:4])
    rows = Detector.load(STORED / "format-2 clips.vidspot").rank([farm[0], yard])
    assert {(row.video, row.label) for row in rows if row.match} == {(yard, "jump"), (farm[0], "a red tractor")}


def test_a_newer_format_asks_for_an_upgrade(saved, tmp_path):
    def newer(name, content):
        return json.dumps(json.loads(content) | {"version": 99}) if name.endswith("json") else content

    with pytest.raises(InputError, match="newer vidspot"):
        Detector.load(rewritten(saved, tmp_path / "new.vidspot", newer))


def test_a_pickle_inside_is_never_loaded(saved, tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    np.save(tmp_path / "trap.npy", np.array([Trap()]), allow_pickle=True)
    trap = (tmp_path / "trap.npy").read_bytes()
    with pytest.raises(InputError, match="damaged"):
        Detector.load(rewritten(saved, tmp_path / "x.vidspot", lambda name, old: trap if name == "0.npy" else old))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("spoil", [lambda b: b"", lambda b: b[:-200], lambda b: b[:9000] + bytes(500) + b[9500:]])
def test_a_damaged_file(saved, tmp_path, spoil):
    (tmp_path / "x.vidspot").write_bytes(spoil(saved.read_bytes()))
    with pytest.raises(InputError, match=r"x\.vidspot: is damaged"):
        Detector.load(tmp_path / "x.vidspot")
