"""Whole videos by event."""

import itertools

import pytest
from footage import backdrop, encode, numbered, rolls, tones

import vidspot
from vidspot import Detector, Moment, Moments
from vidspot.demo.farm import Farm

HIGH, LOW = 2000, 400


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("rank")


def passing(path, passer, seed):
    """Three seconds of a cow ("c") or a tractor ("T") at the gate."""
    scene = Farm(seed, passer)
    [gate] = scene.cow_frames + scene.tractor_frames
    return encode(path, itertools.islice(scene.pictures(), gate - 35, gate + 40, 5), 5)


@pytest.fixture(scope="module")
def clips(folder):
    kinds = {"cow": "c", "tractor": "T"}
    made = {f"{kind}{n}": passing(folder / f"{kind}{n}.mp4", kinds[kind], n + 10) for kind in kinds for n in range(3)}
    return made | {"stripes": encode(folder / "stripes.mp4", numbered(10), 5)}


def matches(rows):
    return {(row.video.stem, row.label) for row in rows if row.match}


def test_a_row_for_every_video_and_label_best_first(clips, tmp_path):
    examples = [Moment(clips[f"{kind}0"], kind) for kind in ("cow", "tractor")]
    rows = vidspot.rank(clips.values(), like=examples)
    assert len(rows) == 2 * len(clips)
    assert [row.score for row in rows] == sorted((row.score for row in rows), reverse=True)
    assert matches(rows) == {(name, name[:-1]) for name in clips if name != "stripes"}
    assert all(row.is_whole_video and 0 <= row.best_time_seconds <= 3 for row in rows)
    assert {row.video.stem for row in vidspot.rank(clips.values(), like=examples, top=1)} == {"cow0", "tractor0"}

    rows.save(tmp_path / "ranked.csv")
    assert matches(vidspot.rank(clips.values(), like=tmp_path / "ranked.csv")) == matches(rows)
    vidspot.learn(examples).save(tmp_path / "farm.vidspot")
    assert Detector.load(tmp_path / "farm.vidspot").rank(clips.values()) == rows


def test_one_example_and_an_event_that_fills_seconds_of_a_long_video(clips, farm):
    others = [clips["cow1"], clips["cow2"], clips["stripes"]]
    first, *rest = vidspot.rank([*others, farm[0]], like=clips["tractor0"])
    assert (first.video, first.match) == (farm[0], True)
    assert abs(first.best_time_seconds - Farm(1, "ccTccc").tractor_frames[0] / 25) < 2
    assert first.score > max(row.score for row in rest) + 0.2
    assert (rest[-1].video, rest[-1].match) == (clips["stripes"], False)


def test_the_event_is_found_inside_long_examples(clips, farm, folder):
    only_cows = encode(folder / "cows.mp4", itertools.islice(Farm(3, "ccc").pictures(), 0, None, 5), 5)
    examples = [Moment(farm[0], "tractor"), Moment(only_cows, "tractor", match=False)]
    assert matches(vidspot.rank(clips.values(), like=examples)) == {(f"tractor{n}", "tractor") for n in range(3)}


@pytest.fixture(scope="module")
def balls(folder):
    def clip(name, direction, pitch, n):
        run = 0.4 + n / 4, 1.2 + n / 5
        sound = tones([(*run, pitch)], 3.2, seed=n) if pitch else None
        return encode(folder / f"{name}{n}.mp4", rolls([(*run, direction)], 3.2), sound=sound)

    kinds = {"right": (1, 0), "left": (-1, 0), "high": (1, HIGH), "low": (1, LOW)}
    return {name: [clip(name, *kind, n) for n in range(3)] for name, kind in kinds.items()}


@pytest.mark.parametrize(("wanted", "other"), [("right", "left"), ("high", "low")])
@pytest.mark.parametrize(("examples", "counters"), [(1, 1), (2, 2), (2, 0)])
def test_only_the_direction_or_the_sound_tells(balls, wanted, other, examples, counters):
    like = Moments([*map(Moment, balls[wanted][:examples]), *(Moment(v, match=False) for v in balls[other][:counters])])
    assert matches(vidspot.rank([balls[other][2], balls[wanted][2]], like=like)) == {(f"{wanted}2", "moment")}


def test_videos_without_sound_and_of_one_frame_are_ordinary(balls, folder):
    single = encode(folder / "single.mp4", [backdrop(1)])
    rows = vidspot.rank([single, balls["right"][2], balls["left"][2]], like=balls["high"][:2])
    assert matches(rows) == {("right2", "moment")}


def test_key_frames_rank_a_video_by_its_best_find(clips, farm):
    marks = [Moment(farm[0], "cow", frame=frame) for frame in farm[1][:2]]
    assert matches(vidspot.rank([clips["tractor1"], clips["cow1"], clips["stripes"]], like=marks)) == {("cow1", "cow")}
