"""The papers' methods, from marks to moments."""

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from footage import BLUE, RED, assert_found, assert_spans, at_frames, backdrop, encode, ranges, tones

import vidspot
from vidspot import Box, Detector, InputError, Moment, Moments, Video
from vidspot.features.trajectories.extraction import dense_trajectories
from vidspot.index import Footage
from vidspot.papers import words

STORED = Path(__file__).parent / "stored"
BOW, CLUSTERS = "bow:words=40", "clusters:words=40"
WAYS = {"across": (1, 0), "down": (0, 1), "aslant": (-0.7, -0.7)}
ACTS = [(1, 1.6, "across"), (4.2, 1.6, "down"), (7.4, 1.6, "across"), (10.6, 1.6, "down"), (13.8, 1.6, "across")]


def slides(acts, seconds, seed=0):
    """A patch on the left slides one way or another. One on the right drifts all the time, and means nothing."""
    patch = np.random.default_rng(seed).integers(0, 256, (8, 8, 3), np.uint8).repeat(4, 0).repeat(4, 1)
    for frame in range(round(25 * seconds)):
        picture, done = np.full((64, 128, 3), 120, np.uint8), np.zeros(2)
        for start, length, way in acts:
            done += np.multiply(WAYS[way], np.clip(frame - 25 * start, 0, 25 * length))
        picture[16:48, 8:40] = np.roll(patch, done.round().astype(int), (1, 0))
        picture[16:48, 88:120] = np.roll(patch, -frame // 2, (0, 1))
        yield picture


@pytest.fixture(scope="module")
def acted(tmp_path_factory):
    """The marks in one video, and another video."""
    folder = tmp_path_factory.mktemp("slides")
    video = encode(folder / "marked.mp4", slides(ACTS, 17))
    marks = [Moment(video, way, start, None, start + length, box=Box(4, 10, 42, 44)) for start, length, way in ACTS]
    return Moments(marks), encode(folder / "other.mp4", slides(ACTS[1:3], 11, seed=1))


@pytest.fixture(scope="module")
def thin(farm, tmp_path_factory):
    pictures = (picture for _, picture in Video(farm[0]).frames(range(0, 1050, 10)))
    return encode(tmp_path_factory.mktemp("thin") / "thin.mp4", pictures, 3), [round(frame / 10) for frame in farm[1]]


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    """Videos of a red ball with a low tone, and of blue bars with a high one: two examples and a third of each."""
    folder, rows = tmp_path_factory.mktemp("events"), []
    for number in range(6):
        picture, is_ball = backdrop(number, 96, 96), number % 2
        y, x = np.mgrid[:96, :96]
        picture[np.hypot(x - 40 - 3 * number, y - 48) < 28 if is_ball else (x + 2 * number) % 24 < 10] = (
            RED if is_ball else BLUE
        )
        sound = tones([(0.1, 0.6, 300 if is_ball else 3000)], 1, seed=number)
        pictures = (np.roll(picture, frame, is_ball) for frame in range(25))
        video = encode(folder / f"{number}.mp4", pictures, sound=sound)
        rows.append(
            Moment(
                video, "ball" if is_ball else "bars", extra={"description": "A red ball" if is_ball else "Blue bars"}
            )
        )
    return Moments(rows[:4]), Moments(rows[4:])


def assert_cows(found, frames):
    """The paper's rule has no way to refuse a tractor, so only its misses are counted."""
    assert_found(found.filter(lambda moment: min(abs(moment.frame - frame) for frame in frames) <= 2), frames, 2)
    assert len(found) <= len(frames) + 1


def test_ufskfe_finds_the_cows_and_can_be_saved(thin, tmp_path):
    video, frames = thin
    assert_cows(found := vidspot.find(video, at=at_frames(frames[:2]), method="ufskfe", backbone="resnet50"), frames)
    marks = [Moment(video, frame=frame) for frame in frames[:2]]
    vidspot.learn(marks, method="ufskfe", backbone="timm/resnet50.a1_in1k").save(tmp_path / "paper.vidspot")
    assert Detector.load(tmp_path / "paper.vidspot").find(video) == found
    assert_cows(Detector.load(STORED / "format-2 ufskfe.vidspot").find(video), frames)


def test_ufskfe_variants_differ_and_each_is_nearest_at_an_example(thin):
    video, frames = thin
    variants = [f"distance={name}" for name in ("fused", "deep", "pixels", "binary", "sobel", "ssim", "surf")]
    curves = set()
    for variant in [*variants, "scaling=l2", "distance=pixels,pixel_norm=l2", "distance=pixels,crop=0.2/0.2/0.8/1"]:
        detector = vidspot.learn(Moment(video, frame=frames[0]), method=f"ufskfe:{variant}", backbone="resnet50")
        [trace] = detector.search(video, curves=1).curves[0].traces
        assert trace.curve.argmax() == frames[0], variant
        curves.add(trace.curve.tobytes())
    assert len(curves) == 10


def test_an_unknown_backbone(farm):
    with pytest.raises(InputError, match="not a timm model"):
        vidspot.find(farm[0], at=5, method="ufskfe", backbone="resnet9000")


@pytest.mark.parametrize(
    "channels", ["average", "probabilities", "differences", "windows", "story", "trajectories", "mfcc"]
)
def test_each_channel_of_mediamill_ranks_alone(events, channels):
    examples, truth = events
    method = f"mediamill:channels={channels},window_seconds=0.5,gaussians=1,centres=1"
    rows = vidspot.rank(truth.videos, like=examples, method=method, backbone="resnet50")
    assert vidspot.score(rows, truth).ranking_map_percent == 100


def test_mediamill_fuses_is_saved_and_searches_with_no_example(events, tmp_path):
    examples, truth = events
    detector = vidspot.learn(examples, text="some blue things", method="mediamill")
    detector.save(tmp_path / "m.vidspot")
    rows = Detector.load(tmp_path / "m.vidspot").rank(truth.videos)
    assert rows == detector.rank(truth.videos)
    matches = {(row.video, row.label) for row in rows if row.match}
    assert matches == {(truth[0].video, "some blue things"), *((row.video, row.label) for row in truth)}
    unlabelled = [replace(mark, label="moment") for mark in examples]
    rows = vidspot.rank(examples[0].video.parent, like=unlabelled, text="balls", method="mediamill")
    assert {row.video.stem for row in rows if row.match} == {"1", "3", "5"}
    with pytest.raises(InputError, match="use rank"):
        detector.find(truth.videos)
    with pytest.raises(InputError, match="no word of 'a cow'"):
        vidspot.learn(examples, text="a cow", method="mediamill")
    with pytest.raises(InputError, match="something to tell 'bars' from"):
        vidspot.learn(examples[:1], method="mediamill")


def test_bow_without_a_background_class_labels_every_window_and_with_one_does_not(acted, tmp_path):
    marks, other = acted
    found = vidspot.find(other, like=marks, method=f"{BOW},background=no,overlap=0")
    assert sum(find.end_frame - find.frame for find in found) > 0.85 * len(Video(other))
    vidspot.learn(marks, method=BOW).save(tmp_path / "bow.vidspot")
    for path in tmp_path / "bow.vidspot", STORED / "format-3 bow.vidspot":
        found = vidspot.find(other, like=path)
        assert_spans(found, ACTS[1:3], least_overlap=0.5)
        assert [find.label for find in found] == ["down", "across"]


def test_clusters_find_the_box_and_choose_their_counts(acted, tmp_path):
    marks, other = acted
    vidspot.learn(marks, method=CLUSTERS).save(tmp_path / "c.vidspot")
    for detector in map(Detector.load, (tmp_path / "c.vidspot", STORED / "format-3 clusters.vidspot")):
        found = detector.find(other, top=1)
        assert_spans(found, ACTS[1:3], least_overlap=0.4)
        assert all(find.box.x < 20 and 28 < find.box.x + find.box.w < 56 for find in found)
        # One cluster holds both patches, so it cannot be the best.
        assert min(detector.finders[0].chosen_counts) > 1


def test_the_stored_mediamill_detector_still_ranks(events):
    rows = Detector.load(STORED / "format-3 mediamill.vidspot").rank(events[1].videos)
    assert vidspot.score(rows, events[1]).ranking_map_percent == 100


@pytest.mark.parametrize("method", [BOW, CLUSTERS])
def test_whole_videos_are_ranked_by_their_motion(events, method):
    examples, truth = events
    rows = vidspot.rank(truth.videos, like=examples, method=method)
    assert {(row.video, row.label) for row in rows if row.match} == {(row.video, row.label) for row in truth}


def test_histograms_of_classes_windows_and_text_files(acted, cli, tmp_path, monkeypatch):
    marks, other = acted
    for video in marks[0].video, other:
        pictures = list(Footage(opened := Video(video)).pictures(np.arange(len(opened)), 320))
        np.savetxt(
            video.with_suffix(".dt"),
            np.concatenate(list(dense_trajectories(pictures, range(len(pictures))))),
            "%f",
            "\t",
        )
    vidspot.learn(marks, method=BOW).save(tmp_path / "bow.vidspot")
    cli("histograms", "bow.vidspot", other, "--at", "4.2-5.8", "--tracks", other.with_suffix(".dt"), "-o", "h.csv")
    header, *rows = csv.reader((tmp_path / "h.csv").read_text().splitlines())
    assert header[2:] == ["across", "down", "(background)", "other.mp4 0:04.2-0:05.8", "other.dt"]
    across, down, _, window, text = np.array([row[2:] for row in rows], float).T / 100
    assert np.minimum(window, down).sum() > np.minimum(window, across).sum()
    *_, (_, whole) = vidspot.histograms(tmp_path / "bow.vidspot", other, output=tmp_path / "h.png")
    assert whole.sum() == pytest.approx(4)
    assert np.abs(whole - text).max() < 0.002
    assert (tmp_path / "h.png").read_bytes().startswith(b"\x89PNG")

    monkeypatch.setattr(words, "_BLOCK_FRAMES", 100)
    detector = vidspot.learn(marks, method=f"{BOW},tracks=.dt")
    assert_spans(detector.find(other), ACTS[1:3], least_overlap=0.5)
    *_, (_, blocks), (_, streamed) = vidspot.histograms(detector, other, tracks=other.with_suffix(".dt"))
    assert blocks == pytest.approx(streamed, abs=1e-6)


def test_methods_say_what_they_do_not_answer(acted):
    for method, examples, cause in [
        ("bow", {"at": 2}, "from spans or clips"),
        ("clusters", {"text": "a cow"}, "from spans or clips"),
        ("mediamill", {"at": ranges(ACTS[:1])}, "but not where"),
    ]:
        with pytest.raises(InputError, match=cause):
            vidspot.find(acted[1], method=method, **examples)


def test_compare_writes_a_report_and_goes_on_past_a_method_that_cannot_run(acted, cli, tmp_path):
    marks, other = acted
    hostile = {"across": "<script>$\\x$", "down": "=down"}
    Moments(replace(mark, label=hostile[mark.label]) for mark in marks).save(tmp_path / "marks.csv")
    # The last is not there, so it must be among the misses.
    true = [*ACTS[1:3], (0.5, 1.6, "down")]
    Moments(Moment(other, hostile[way], start, None, start + length) for start, length, way in true).save(
        tmp_path / "t.csv"
    )
    words = ["compare", "--like", "marks.csv", "--truth", "t.csv", "--share-index"]
    assert "overwritten" in cli(*words, "-o", "t.html", status=2).stderr
    cli(
        *words,
        "-o",
        "r.html",
        "--method",
        BOW,
        "--method",
        CLUSTERS,
        "--method",
        "mediamill",
        "--backbone",
        "nonet",
        status=1,
    )
    bow, _, mediamill = csv.DictReader((tmp_path / "r.csv").read_text().splitlines())
    assert float(bow["f"]) == pytest.approx((100 + 200 / 3) / 2, abs=0.01)
    assert "not a timm model" in mediamill["failure"]
    page = (tmp_path / "r.html").read_text()
    assert all(text in page for text in ("Missed: =down, other.mp4 at 0:00.5", "number of clusters", "mean histogram"))
    assert "<script" not in page
    assert page.count("src=") == page.count('src="data:image/')


def test_compare_leaves_the_marks_out_and_measures_t_sne(thin):
    video, frames = thin
    truth = [Moment(video, frame=frame) for frame in frames]
    default, paper = vidspot.compare(truth, like=truth[:2], backbones=["resnet50"], within="2f", shares_index=True)
    assert (default.method, paper.method) == ("default", "ufskfe:backbone=resnet50")
    assert [(trial.scores.labels[0].right, trial.scores.labels[0].true) for trial in (default, paper)] == [(3, 3)] * 2
    assert 0 < paper.tsne_loss != default.tsne_loss
