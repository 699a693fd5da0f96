"""Actions and states, with their ends and boxes."""

from dataclasses import replace

import numpy as np
import pytest
from footage import assert_found, assert_spans, encode, ranges, rolls, tones

import vidspot
from vidspot import Detector, InputError, Moment
from vidspot.demo.yard import Act, yard_pictures
from vidspot.detect.overlap import overlaps
from vidspot.detect.spans.fitting import fit
from vidspot.detect.spans.roles import Lesson

JUMPS = [Act(2, 1.2, 0), Act(7, 1.4, 2), Act(13, 1, 1), Act(19, 1.7, 0), Act(25, 0.8, 2), Act(34, 1.2, 1)]
IN_A_ROW = [Act(39 + 1.2 * number, 1.2, 2) for number in range(3)]
SHUFFLES = [
    Act(start, length, cow, "shuffle") for start, length, cow in [(4, 2, 1), (10, 2, 0), (29, 3, 2), (33.5, 2.5, 0)]
]
LYING = [Act(start, length, 1, "lie") for start, length in [(10, 12), (32, 15), (57, 4), (70, 70), (148, 8)]]
HIGH, LOW = 2000, 400


def mark(video, act, label="jump", **more):
    return Moment(video, label, act[0], end_time_seconds=act[0] + act[1], **more)


def box_overlap(first, second):
    return overlaps(np.array(first.corners), np.array(second.corners))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("spans")


@pytest.fixture(scope="module")
def yard(folder):
    return encode(folder / "yard.mp4", yard_pictures(JUMPS + IN_A_ROW + SHUFFLES, 45), options={"preset": "ultrafast"})


@pytest.fixture(scope="module")
def jump_detector(yard):
    return vidspot.learn([mark(yard, act, box=act.box) for act in JUMPS[:2]])


@pytest.fixture(scope="module")
def night(folder):
    acts = [*LYING, Act(25, 1.2, 0), Act(90, 3, 2, "shuffle")]
    return encode(
        folder / "night.mp4", (picture for n, picture in enumerate(yard_pictures(acts, 160)) if n % 5 == 0), 5
    )


def test_in_an_edited_film_look_gets_no_credit_for_telling_the_marks_shots_from_the_others():
    random, shots = np.random.default_rng(0), np.repeat(np.arange(20), 40)
    looks, examples = random.normal(size=(20, 3, 3, 8)), np.array([[210.0, 228], [570, 588]])
    looks[14] = looks[5]
    drift = random.normal(0, 0.03, (800, 6, 1, 1, 4))
    for start in 210, 570:
        drift[start : start + 18] += np.repeat(0.04 * np.eye(4)[:3], 6, axis=0)[:, None, None, None]
    channels = {"layout": looks[shots].astype(np.float32), "drift": drift.astype(np.float32)}
    lesson = Lesson(channels, shots, np.arange(800) // 400, examples, np.empty((0, 2)))
    assert fit(lesson, 0.1, within_shots=True).mix == {"drift": 1}
    assert "layout" in fit(lesson, 0.1).mix


def test_a_span_that_is_marked_twice_teaches_once(yard):
    marks, again = [mark(yard, act) for act in JUMPS[:2]], mark(yard, Act(2.1, 1.2, 0))
    once, twice = (vidspot.find(yard, like=like).filter(lambda m: m.score < 1) for like in (marks, [*marks, again]))
    assert once and once == twice


def test_jumps_of_any_length_are_found_even_back_to_back_with_boxes_on_the_jumper(yard, jump_detector):
    found = jump_detector.find(yard)
    assert_spans(found, JUMPS + IN_A_ROW, 0.7)
    # During the sixth, another cow shuffles; and the middle cow was never marked.
    assert min(box_overlap(moment.box, act.box) for moment, act in zip(found, JUMPS + IN_A_ROW, strict=True)) > 0.6
    assert [(moment.score, moment.box) for moment in found[:2]] == [(1, act.box) for act in JUMPS[:2]]


def test_one_mark_is_enough(yard):
    assert_spans(vidspot.find(yard, at=ranges(JUMPS[:1])).filter(lambda moment: moment.time_seconds < 38), JUMPS)


@pytest.mark.parametrize("marked", [[1], [0, 1], [1, 4]])
def test_repetitions_with_nothing_between_them(folder, marked):
    lengths = [1.2, 1.12, 1.28, 1.2, 1.04, 1.36, 1.2, 1.12]
    acts = [Act(round(sum(lengths[:number]) + 0.4, 2), length, 1) for number, length in enumerate(lengths)]
    video = encode(folder / "row.mp4", yard_pictures([Act(-0.8, 1.2, 1), *acts, Act(9.92, 1.2, 1)], 10.4))
    assert_spans(vidspot.find(video, at=ranges(acts[number] for number in marked)), acts, 0.85)


def test_two_labels(yard):
    found = vidspot.find(
        yard, like=[*(mark(yard, act) for act in JUMPS[:2]), *(mark(yard, act, "shuffle") for act in SHUFFLES[:2])]
    )
    assert_spans(found.filter(lambda moment: moment.label == "jump"), JUMPS + IN_A_ROW)
    # The last shuffle is drowned by a jump at the same time.
    assert_spans(found.filter(lambda moment: moment.label == "shuffle" and moment.time_seconds < 33), SHUFFLES[:3])


def test_background_is_an_answer(folder, farm, jump_detector):
    idle = encode(folder / "idle.mp4", yard_pictures(SHUFFLES[:2], 14), options={"preset": "ultrafast"})
    assert not jump_detector.find([idle, farm[0]])
    assert jump_detector.find(idle, threshold=0, top=1)[0].score < 0.5


@pytest.mark.parametrize("count", [1, 2])
def test_a_state_lasts_seconds_or_minutes(night, count):
    assert_spans(vidspot.find(night, at=ranges(LYING[:count])), LYING, 0.7)


def test_marking_part_of_a_long_state_does_not_lose_the_rest(night):
    found = vidspot.find(night, at=[*ranges(LYING[:1]), "70-85"])
    assert_spans(found, [*LYING[:3], (70, 15), (85, 55), LYING[4]], 0.7)


def test_from_trimmed_clips(folder, yard):
    (folder / "clips/jump").mkdir(parents=True)
    for cow, length in (0, 1.1), (2, 1.3):
        encode(folder / f"clips/jump/{cow}.mp4", yard_pictures([Act(0, length, cow)], length))
    found = vidspot.find(yard, like=folder / "clips")
    assert {moment.label for moment in found} == {"jump"}
    assert_spans(found, JUMPS + IN_A_ROW)


@pytest.mark.parametrize("crf", ["21", "23", "38"])
def test_a_state_from_a_trimmed_clip_however_it_was_compressed(folder, night, crf):
    clip = encode(folder / f"lying{crf}.mp4", yard_pictures([Act(-2, 20, 1, "lie")], 6), options={"crf": crf})
    assert_spans(vidspot.find(night, like=clip), LYING, 0.8)


@pytest.mark.parametrize("counter", [{"time_seconds": 13.5}, {"time_seconds": 13, "end_time_seconds": 14}])
def test_nothing_is_found_at_a_counter_example(yard, counter):
    found = vidspot.find(yard, like=[*(mark(yard, act) for act in JUMPS[:2]), Moment(yard, match=False, **counter)])
    assert not found.filter(lambda moment: 12.5 < moment.time_seconds < 14)
    assert_spans(found.filter(lambda moment: 18 < moment.time_seconds < 21), JUMPS[3:4])


def test_only_the_direction_tells(folder):
    runs = [
        (2 + 4 * number, 1.5 + number % 3 / 5, direction) for number, direction in enumerate([1, 1, -1, 1, -1, -1, 1])
    ]
    video = encode(folder / "rolls.mp4", rolls(runs, 31))
    rightward = [run for run in runs if run[2] == 1]
    for count in 1, 2:
        assert_spans(vidspot.find(video, at=ranges(runs[:count])), rightward)
    assert_spans(vidspot.find(video, at=ranges(runs[:2]), mirror=True), runs)


@pytest.fixture(scope="module")
def beeping(folder):
    """The same ball rolls seven times: with a high tone, a low one, or none."""
    runs = [(2 + 4 * number, 1.5, 1) for number in range(7)]
    beeps = [
        (start, 1.5, pitch) for (start, *_), pitch in zip(runs, [HIGH, HIGH, LOW, HIGH, 0, LOW, HIGH], strict=True)
    ]
    return encode(folder / "beeps.mp4", rolls(runs, 31), sound=tones(beeps, 31)), [b for b in beeps if b[2] == HIGH]


@pytest.mark.parametrize("count", [1, 2])
def test_only_the_sound_tells_a_span(beeping, count):
    video, high = beeping
    assert_spans(vidspot.find(video, at=ranges(high[:count])), high)


def test_a_sound_over_a_still_picture_of_any_length(folder):
    beeps = [(2, 2, HIGH), (7, 3, HIGH), (12, 2, LOW), (16, 0.6, HIGH), (19, 14, HIGH), (35, 2, LOW)]
    video = encode(folder / "still.mp4", rolls([], 38, rate=5), 5, sound=tones(beeps, 38))
    detector = vidspot.learn([mark(video, beep) for beep in beeps[:2]])
    assert_spans(detector.find(video), [beep for beep in beeps if beep[2] == HIGH])
    assert not detector.find(encode(folder / "mute.mp4", rolls([], 8, rate=5), 5))


def test_a_video_without_sound_is_searched_by_its_pictures(folder):
    runs = [(2 + 4 * number, 1.5, 1) for number in range(4)]
    video = encode(folder / "noisy.mp4", rolls(runs, 18), sound=tones([(*run[:2], HIGH) for run in runs], 18))
    detector = vidspot.learn([mark(video, run) for run in runs[:2]])
    assert_spans(detector.find(encode(folder / "silent.mp4", rolls(runs[1:3], 14))), runs[1:3])


def test_only_the_sound_tells_a_key_frame(beeping, folder):
    video, high = beeping
    found = vidspot.find(video, at=[start for start, *_ in high[:2]], like=Moment(video, time_seconds=10, match=False))
    assert_found(found, [25 * start for start, *_ in high], 2)
    clicks = [(2, 0.1, HIGH), (6.4, 0.1, HIGH), (9, 0.1, LOW), (13.2, 0.1, HIGH)]
    still = encode(folder / "clicks.mp4", rolls([], 16), sound=tones(clicks, 16))
    for marks in [2], [2, 6.4]:
        assert_found(vidspot.find(still, at=marks), [50, 160, 330], 2)


def test_key_frames_get_boxes_too(yard):
    def at_the_top(act):
        return replace(Moment(yard, time_seconds=act[0] + act[1] / 2), box=act.box._replace(h=106))

    marks = [at_the_top(act) for act in JUMPS[:3]]
    found = vidspot.find(yard, like=marks, threshold=0.2)
    for act in JUMPS[3], JUMPS[5]:
        [moment] = found.filter(lambda moment, act=act: 0 < moment.time_seconds - act[0] < act[1])
        assert not moment.is_span
        assert box_overlap(moment.box, at_the_top(act).box) > 0.6


def test_boxes_in_a_region_are_in_the_whole_pictures_pixels(yard):
    found = vidspot.find(yard, like=[mark(yard, act, box=act.box) for act in JUMPS[1:3]], region=(160, 40, 320, 230))
    [moment] = found.filter(lambda moment: 24 < moment.time_seconds < 26)
    assert box_overlap(moment.box, JUMPS[4].box) > 0.6
    assert not found.filter(lambda moment: moment.time_seconds < 4)


def test_a_saved_detector_gives_the_same_spans_and_ranks_by_them(yard, farm, jump_detector, tmp_path):
    jump_detector.save(tmp_path / "jump.vidspot")
    loaded = Detector.load(tmp_path / "jump.vidspot")
    assert loaded.find(yard, top=4) == jump_detector.find(yard, top=4)
    first, second = loaded.rank([farm[0], yard])
    assert (first.video, first.match, second.match) == (yard, True, False)
    assert 2 <= first.best_time_seconds <= 3.2


def test_faults_name_the_row(yard, tmp_path):
    table = tmp_path / "marks.csv"
    for rows, cause in (
        ("2,3,,,,\n7,,,,,", r"row 3: is a single frame, but .*row 2 is a span"),
        ("2,3,500,10,50,50", r"row 2: its box lies outside the 480x270 picture"),
    ):
        table.write_text(f"time,end_time,x,y,w,h\n{rows}\n")
        with pytest.raises(InputError, match=cause):
            vidspot.find(yard, like=table)
