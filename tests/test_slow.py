"""Moments that last a second or more."""

import cv2
import numpy as np
import pillow_heif
import pytest
from footage import assert_found, at_frames, backdrop, bounces, encode, throws_at
from PIL import Image, ImageDraw, ImageOps

import vidspot
from vidspot import Moment, Video
from vidspot.demo.farm import Farm
from vidspot.detect.sampling import scan_frames
from vidspot.media import read_still

WITHIN = 5


@pytest.fixture(scope="module")
def detector(farm):
    return vidspot.learn([Moment(farm[0], "cow", frame=frame) for frame in farm[1][:2]])


@pytest.fixture(scope="module")
def next_day():
    scene = Farm(seed=2, passers="cTcc")
    return list(scene.pictures()), scene.cow_frames


@pytest.mark.parametrize("count", [1, 2, 3])
def test_finds_every_cow_and_no_tractor(farm, count):
    video, frames = farm
    assert_found(vidspot.find(video, at=at_frames(frames[:count])), frames, WITHIN)


def test_most_frames_are_never_decoded(farm, empty_cache, decoded):
    video, frames = farm
    vidspot.find(video, at=at_frames(frames[:2]))
    assert 0 < len(decoded) < len(Video(video)) / 4


def test_the_answer_does_not_depend_on_the_encoding(detector, next_day, tmp_path):
    pictures, frames = next_day
    answers = []
    for gop in 1, 37, 1000:
        options = {"g": str(gop), "sc_threshold": "0", "preset": "veryfast", "crf": "18"}
        found = detector.find(encode(tmp_path / f"{gop}.mp4", pictures, options=options))
        assert_found(found, frames, WITHIN)
        answers.append([moment.frame for moment in found])
    assert np.ptp(answers, axis=0).max() <= 2


def test_another_rate_and_size(detector, next_day, tmp_path):
    pictures, frames = next_day
    video = encode(tmp_path / "small.mp4", (cv2.resize(picture, (240, 180)) for picture in pictures[::5]), 5)
    assert_found(detector.find(video), [frame / 5 for frame in frames], 1.2)


def test_copies_of_the_marked_frames_are_found_exactly(detector, farm, tmp_path):
    video, frames = farm
    copy = encode(tmp_path / "copy.mp4", (picture for _, picture in Video(video).frames(range(13, frames[1] + 80))))
    assert_found(detector.find(copy), [frame - 13 for frame in frames[:2]])


def test_finds_nothing_in_an_empty_field_or_another_place(detector, tmp_path):
    field = encode(tmp_path / "field.mp4", Farm(seed=3, passers="TT").pictures())
    assert not detector.find([field, encode(tmp_path / "balls.mp4", bounces(throws_at([2, 5]), 8), 30)])


def test_mirror(detector, next_day, tmp_path):
    pictures, frames = next_day
    video = encode(tmp_path / "back.mp4", (picture[:, ::-1] for picture in pictures))
    assert_found(detector.find(video, mirror=True), frames, WITHIN)


def test_two_labels(tmp_path):
    scene = Farm(seed=4, passers="cTcTcT")
    video, tractors = encode(tmp_path / "both.mp4", scene.pictures()), scene.tractor_frames
    marks = [Moment(video, "cow", frame=scene.cow_frames[0]), Moment(video, "tractor", frame=tractors[0])]
    found = vidspot.find(video, like=marks).grouped(lambda moment: moment.label)
    assert_found(found["cow"], scene.cow_frames, WITHIN)
    assert_found(found["tractor"], tractors, WITHIN)


def test_the_order_of_rows_and_the_case_of_labels_change_nothing(farm):
    video, frames = farm
    clean = vidspot.find(video, like=[Moment(video, "cow", frame=frame) for frame in frames[:3]])
    typed = [Moment(video, label, frame=frames[number]) for label, number in (("Cow", 2), ("cow", 0), ("cow", 1))]
    assert vidspot.find(video, like=typed) == clean


def test_a_counter_example_is_never_in_the_answer(farm):
    video, frames = farm
    marks = [Moment(video, "cow", frame=frame) for frame in frames[:2]]
    found = vidspot.find(video, like=[*marks, Moment(video, frame=frames[2], match=False)], threshold=0)
    assert min(abs(moment.frame - frames[2]) for moment in found) > 25


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("fidget_pixels", [0, 3])
def test_one_find_for_each_long_stay(tmp_path, count, fidget_pixels):
    stays_seconds, random = [(15, 40), (70, 85), (110, 150), (175, 195)], np.random.default_rng(0)

    def pictures():
        for number in range(220 * 10):
            picture = backdrop(3)
            if any(start <= number / 10 < end for start, end in stays_seconds):
                x, y = np.add((120, 80), random.integers(-fidget_pixels, fidget_pixels + 1, 2)).tolist()
                cv2.ellipse(picture, (x, y), (45, 28), 0, 0, 360, (70, 45, 30), -1)
                cv2.circle(picture, (x + 45, y - 22), 16, (240, 230, 220), -1)
            yield picture

    found = vidspot.find(encode(tmp_path / "stays.mp4", pictures(), 10), at=[28, 77][:count])
    assert [sum(start <= moment.time_seconds < end for moment in found) for start, end in stays_seconds] == [1] * 4
    assert len(found) == 4


def test_exported_stills_teach_their_label(farm, next_day, tmp_path):
    video, frames = farm
    vidspot.export_moments([Moment(video, "a/b", frame=f) for f in frames[:2]], to="stills", output=tmp_path / "stills")
    found = vidspot.find(encode(tmp_path / "next.mp4", next_day[0]), like=tmp_path / "stills")
    assert_found(found, next_day[1], WITHIN)
    assert {moment.label for moment in found} == {"a/b"}


@pytest.mark.parametrize("count", [1, 2])
def test_stills_find_nothing_where_only_tractors_pass(farm, tmp_path, count):
    marks = [Moment(farm[0], frame=frame) for frame in farm[1][:count]]
    stills = vidspot.export_moments(marks, to="stills", output=tmp_path / "stills")
    assert not vidspot.find(encode(tmp_path / "field.mp4", Farm(seed=3, passers="TT").pictures()), like=stills)


@pytest.mark.parametrize("name", ["IMG.JPG", "IMG.HEIC", "upright screen.png", "wide screen.jpg", "window.png"])
def test_a_still_as_phones_and_laptops_save_it(farm, tmp_path, name):
    video, frames = farm
    image, exif = Image.fromarray(Video(video).frame(frames[0])).resize((960, 540)), Image.Exif()
    if name.startswith("IMG"):
        pillow_heif.register_heif_opener()
        image, exif[0x0112] = image.rotate(90, expand=True), 6
    elif "screen" in name:
        image = ImageOps.pad(image, (590, 1278) if "upright" in name else (1278, 590))
        ImageDraw.Draw(image).text((10, 10), "9:41", "white", font_size=30)
    else:
        image = ImageOps.expand(image.convert("RGBA"), 150, (0, 0, 0, 30))
    image.save(tmp_path / name, exif=exif.tobytes())
    assert_found(vidspot.find(video, like=tmp_path / name), frames, WITHIN)


@pytest.mark.parametrize("size", [(640, 360), (640, 480), (640, 640)])
def test_a_screenshot_loses_its_bars_and_no_more(tmp_path, size):
    picture = backdrop(0, *size)
    ImageOps.pad(Image.fromarray(picture), (640, 2000)).save(tmp_path / "a.png")
    assert np.array_equal(read_still(tmp_path / "a.png"), picture)


def test_a_still_keeps_its_videos_own_bars_and_its_darkness(tmp_path):
    boxed = ImageOps.pad(Image.fromarray(backdrop(0, 120, 90)), (160, 90))
    lamp = ImageOps.expand(Image.fromarray(backdrop(0, 20, 30)), (90, 30))
    for image in boxed, lamp:
        image.save(tmp_path / "a.png")
        assert np.array_equal(read_still(tmp_path / "a.png"), image)


@pytest.mark.parametrize(("count", "later_frames"), [(1, 1), (1, 7), (1, 20), (2, 20)])
def test_two_marks_on_one_cow(farm, count, later_frames):
    video, frames = farm
    with pytest.warns(vidspot.SearchWarning, match="seems to repeat the one before it; both stay"):
        found = vidspot.find(video, at=at_frames([*frames[:count], frames[0] + later_frames]))
    assert_found(found.filter(lambda moment: moment.score < 1), frames[count:], WITHIN)


def test_a_draft_decodes_only_the_scan_and_is_near(farm, empty_cache, decoded):
    video, frames = farm
    detector = vidspot.learn([vidspot.Moment(video, frame=frame) for frame in frames[:2]])
    decoded.clear()
    assert_found(detector.search(video, is_draft=True).moments, frames, within=8)
    assert set(decoded) <= set(scan_frames(vidspot.Video(video).timeline).tolist())
    assert detector.find(video) == detector.search(video, is_draft=True).moments
