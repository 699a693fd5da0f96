"""Moments that last one frame."""

import numpy as np
import pytest
from footage import BLUE, RED, assert_found, at_frames, backdrop, bounces, encode, numbered, throws_at

import vidspot
from vidspot import Moment

SECONDS = [2, 6.2, 9.4, 13.8, 17, 21.6]
FRAMES = [round(30 * time) for time in SECONDS]


@pytest.fixture(scope="module")
def balls(tmp_path_factory):
    return encode(tmp_path_factory.mktemp("balls") / "balls.mp4", bounces(throws_at(SECONDS), 24), 30)


@pytest.fixture(scope="module")
def detector(balls):
    return vidspot.learn([Moment(balls, "bounce", frame=frame) for frame in FRAMES[:2]])


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """Red and blue balls in turn, which move alike."""
    throws = throws_at(SECONDS[::2]) + throws_at(SECONDS[1::2], BLUE)
    return encode(tmp_path_factory.mktemp("mixed") / "mixed.mp4", bounces(throws, 24), 30)


@pytest.mark.parametrize("count", [1, 2, 4])
def test_finds_every_bounce_to_the_frame(balls, count):
    assert_found(vidspot.find(balls, at=at_frames(FRAMES[:count])), FRAMES)


@pytest.mark.parametrize(("rate", "width", "height"), [(15, 256, 144), (25, 512, 288), (60, 192, 144), (240, 128, 72)])
def test_another_rate_and_size(detector, tmp_path, rate, width, height):
    seconds = [1.2, 4, 6.6]
    video = encode(tmp_path / "other.mp4", bounces(throws_at(seconds), 8, rate, width, height), rate)
    assert_found(detector.find(video), [round(rate * time) for time in seconds], within=rate // 120)


def test_finds_nothing_where_there_is_nothing(detector, farm, tmp_path):
    empty = encode(tmp_path / "empty.mp4", bounces([], 8), 30)
    assert not detector.find([empty, farm[0]])


@pytest.mark.parametrize("period_frames", [40, 70])
@pytest.mark.parametrize("marked", [(2,), (2, 3), (1, 6)])
def test_unmarked_instances_beside_the_marks_do_no_harm(tmp_path, period_frames, marked):
    frames = [30 + period_frames * beat + beat % 3 for beat in range(9)]
    video = encode(tmp_path / "rhythm.mp4", bounces(throws_at(np.divide(frames, 30)), frames[-1] / 30 + 1), 30)
    assert_found(vidspot.find(video, at=at_frames(frames[beat] for beat in marked)), frames, within=1)


@pytest.mark.parametrize("count", [1, 2])
def test_a_counter_example_teaches_the_difference(mixed, count):
    marks = [Moment(mixed, "red", frame=frame) for frame in FRAMES[::2][:count]]
    assert_found(vidspot.find(mixed, like=[*marks, Moment(mixed, "red", frame=FRAMES[1], match=False)]), FRAMES[::2], 1)


def test_labels_that_differ_only_in_colour(mixed):
    found = vidspot.find(mixed, like=[Moment(mixed, "red", frame=FRAMES[0]), Moment(mixed, "blue", frame=FRAMES[1])])
    assert_found(found.filter(lambda moment: moment.label == "red"), FRAMES[::2], 1)
    assert_found(found.filter(lambda moment: moment.label == "blue"), FRAMES[1::2], 1)


def test_one_label_is_found_where_only_another_was_marked(balls):
    falling = [frame - 8 for frame in FRAMES]
    found = vidspot.find(
        balls, like=[Moment(balls, "bounce", frame=FRAMES[0]), Moment(balls, "fall", frame=falling[1])]
    )
    assert_found(found.filter(lambda moment: moment.label == "bounce"), FRAMES, 1)
    assert_found(found.filter(lambda moment: moment.label == "fall"), falling, 1)


@pytest.mark.parametrize("count", [1, 2])
def test_the_mirror_image_counts_only_when_asked(tmp_path, count):
    throws = throws_at(SECONDS[:3], across=0.3) + throws_at(SECONDS[3:], direction=-1, across=0.7)
    video, marks = encode(tmp_path / "hands.mp4", bounces(throws, 24), 30), at_frames(FRAMES[:count])
    assert_found(vidspot.find(video, at=marks), FRAMES[:3])
    assert_found(vidspot.find(video, at=marks, mirror=True), FRAMES)


def test_a_region_keeps_to_one_of_two_lanes(tmp_path):
    left, right = bounces(throws_at(SECONDS), 24), bounces(throws_at([*SECONDS[:2], 11.5, 19]), 24)
    video = encode(tmp_path / "lanes.mp4", map(np.hstack, zip(left, right, strict=True)), 30)
    assert_found(vidspot.find(video, at=at_frames(FRAMES[:2]), region=(0, 0, 256, 144)), FRAMES)
    assert_found(vidspot.find(video, at=at_frames(FRAMES[:2]), region=(256, 0, 256, 144)), [*FRAMES[:2], 345, 570])


@pytest.mark.parametrize("count", [1, 2])
def test_a_flash_in_which_nothing_moves(tmp_path, count):
    def pictures():
        for number in range(24 * 30):
            picture = backdrop(2)
            if number in FRAMES:
                picture[30:54, 180:204] = RED
            yield picture

    video = encode(tmp_path / "flash.mp4", pictures(), 30)
    assert_found(vidspot.find(video, at=at_frames(FRAMES[:count])), FRAMES)


def test_the_moment_may_happen_anywhere_in_the_picture(tmp_path):
    places = [0.25, 0.7, 0.48, 0.8, 0.36, 0.6]
    throws = [(time, RED, 1, across) for time, across in zip(SECONDS, places, strict=True)]
    video = encode(tmp_path / "anywhere.mp4", bounces(throws, 24), 30)
    assert_found(vidspot.find(video, at=at_frames(FRAMES[:2])), FRAMES, within=1)


def test_sloppy_marks(balls):
    """One a little late, two on the same bounce, and one on nothing."""
    marks = [FRAMES[0], FRAMES[0] + 1, FRAMES[1] + 2, FRAMES[2], 345]
    found = vidspot.find(balls, at=at_frames(marks))
    assert_found(found.filter(lambda moment: moment.frame not in marks), FRAMES[3:], within=1)


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("later_frames", [2, 8])
def test_two_marks_on_one_bounce_are_no_rhythm(balls, count, later_frames):
    found = vidspot.find(balls, at=at_frames([*FRAMES[:count], FRAMES[0] + later_frames]))
    assert_found(found.filter(lambda moment: moment.score < 1), FRAMES[count:])


def test_a_mark_on_the_wrong_phase_is_named_and_set_aside(balls):
    with pytest.warns(vidspot.SearchWarning, match="at 0:13.4 looks like a slip"):
        found = vidspot.find(balls, at=at_frames([*FRAMES[:2], FRAMES[3] - 12]))
    assert_found(found.filter(lambda moment: moment.score < 1), [FRAMES[2], *FRAMES[4:]])


@pytest.mark.filterwarnings("error")
def test_a_lone_mark_of_another_kind_is_no_slip(tmp_path):
    red, rolling = bounces(throws_at([2, 6, 10]), 12), (np.rot90(p, 2) for p in bounces(throws_at([2, 6], BLUE), 8))
    video = encode(tmp_path / "kinds.mp4", [*red, *rolling], 30)
    assert_found(vidspot.find(video, at=[2, 6, 14]), [60, 180, 300, 420, 540], within=1)


def test_a_thousand_marks(tmp_path):
    frames = [20 + 20 * beat for beat in range(1040)]
    cycle = list(bounces(throws_at([0, 20 / 30]), 20 / 30, width=96, height=54))
    video = encode(
        tmp_path / "many.mp4", (cycle[n % 20] for n in range(frames[-1] + 10)), 30, options={"preset": "ultrafast"}
    )
    found = vidspot.find(video, at=at_frames(frames[:1000]))
    assert_found(found.filter(lambda moment: moment.frame > 10), frames)


def test_a_still_finds_its_exact_frames(balls, tmp_path):
    marks = [Moment(balls, "bounce", frame=frame) for frame in FRAMES[:2]]
    vidspot.export_moments(marks, to="stills", output=tmp_path / "stills")
    assert_found(vidspot.find(balls, like=tmp_path / "stills"), FRAMES)


def test_scores_do_not_depend_on_what_is_asked(detector, balls):
    usual, everything = detector.find(balls), detector.find(balls, threshold=0)
    assert everything.filter(lambda moment: moment.score >= 0.5) == usual
    assert set(detector.find(balls, top=3)) == set(sorted(usual, key=lambda moment: -moment.score)[:3])


@pytest.mark.filterwarnings("error", "ignore:.*seems to repeat:vidspot.SearchWarning")
@pytest.mark.parametrize("count", [1, 2, 9, 150])
@pytest.mark.parametrize("is_blank", [False, True])
def test_the_shortest_and_dullest_videos(detector, tmp_path, count, is_blank):
    pictures = (picture * (not is_blank) for picture in numbered(count))
    video, ends = encode(tmp_path / "short.mp4", pictures), sorted({0, count - 1})
    assert not detector.find(video)
    for marks in ends[:1], ends:
        assert set(marks) <= {moment.frame for moment in vidspot.find(video, at=at_frames(marks), threshold=0)}
    stills = vidspot.export_moments([Moment(video, frame=0)], to="stills", output=tmp_path / "stills")
    assert all(0 <= moment.score <= 1 for moment in vidspot.find(video, like=stills, threshold=0))
