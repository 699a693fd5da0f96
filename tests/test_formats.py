"""Other tools' formats, read back by those tools' own libraries where they have one."""

import csv
from fractions import Fraction

import av
import numpy as np
import openpyxl
import opentimelineio as otio
import pympi
import pytest
import srt
from footage import encode, number_on, numbered, tones
from hypothesis import given
from hypothesis import strategies as st

import vidspot
from vidspot import InputError, Moment, Video
from vidspot.gathering import gather
from vidspot.index import Footage, open_video
from vidspot.media.timecode import Timecode

NTSC = Fraction(30000, 1001)
ODD = '=a; "b" <i>& 牛'
PLACES = [("kick", 7, None), (ODD, 20, 41), ("walk", 50, 60), ("walk", 60, 71), ("kick", 88, None), ("walk", 80, 90)]


@pytest.fixture(scope="module", params=["29.97", "variable"])
def video(request, tmp_path_factory):
    ticks = (
        None
        if request.param == "29.97"
        else np.cumsum([0, *np.random.default_rng(0).choice([1, 1, 1, 2, 5], 89)]).tolist()
    )
    return encode(tmp_path_factory.mktemp("formats") / "my cows.mp4", numbered(90), NTSC, ticks=ticks)


def export(video, to, path, places=PLACES):
    moments = [Moment(video, label, frame=frame, end_frame=end) for label, frame, end in places]
    return vidspot.export_moments(moments, to=to, output=path)[0]


def frame_at(video, seconds):
    timeline = open_video(video).timeline
    return len(timeline) if seconds > timeline.duration_seconds - 0.001 else int(timeline.frames_at(seconds))


def read_back(path, videos=()):
    return {(moment.label, moment.frame, moment.end_frame) for moment in gather(path, videos=videos).moments}


@pytest.mark.parametrize(("to", "name"), [("elan", "a.eaf"), ("losslesscut", "a.csv")])
def test_what_is_read_back_has_the_same_frames(video, tmp_path, to, name):
    assert read_back(export(video, to, tmp_path / name), video) == set(PLACES)


def test_srt(video, tmp_path):
    cues = list(srt.parse(export(video, "srt", tmp_path / "a.srt").read_text()))
    assert [frame_at(video, cue.start.total_seconds()) for cue in cues] == [7, 20, 50, 60, 80, 88]
    assert (frame_at(video, cues[1].end.total_seconds()), cues[1].content.replace("\u200b", "")) == (41, ODD)
    assert "<i>" not in cues[1].content


def test_chapters(video, tmp_path):
    with av.open(str(export(video, "chapters", tmp_path / "a.txt"))) as file:
        found = [
            (c["metadata"]["title"], *(frame_at(video, c[k] / 1000) for k in ("start", "end"))) for c in file.chapters()
        ]
    assert found == [
        ("kick", 7, 20),
        (ODD, 20, 41),
        ("walk", 50, 60),
        ("walk", 60, 71),
        ("walk", 80, 88),
        ("kick", 88, 90),
    ]


def test_elan(video, tmp_path):
    document = pympi.Eaf(str(export(video, "elan", tmp_path / "a.eaf", [*PLACES, ("walk", 55, 65)])))
    found = {
        (tier, value, frame_at(video, start / 1000), frame_at(video, end / 1000))
        for tier in document.get_tier_names()
        for start, end, value in document.get_annotation_data_for_tier(tier)
    }
    assert found == {(label, label, a, b or a + 1) for label, a, b in PLACES} | {("walk (2)", "walk", 55, 65)}


def test_boris(video, tmp_path):
    sheet = openpyxl.load_workbook(export(video, "boris", tmp_path / "a.xlsx", [*PLACES, ("walk", 65, 75)])).active
    header, *rows = sheet.values
    assert header == ("time", "subject", "code", "modifier", "comment")
    assert [frame_at(video, row[0]) for row in rows if row[2] == "kick"] == [7, 88]
    walks = [row[0] for row in rows if row[2] == "walk"]
    assert len(set(walks)) == 6
    assert [frame_at(video, seconds + 0.001) for seconds in walks] == [50, 60, 60, 75, 80, 90]
    assert {cell.data_type for cell in sheet["C"]} == {"s"}


def test_deepethogram(video, tmp_path):
    path = export(video, "deepethogram", tmp_path, [place for place in PLACES if place[0] != ODD])
    header, *rows = csv.reader(path.read_text().splitlines())
    frames, background, kick, walk = np.array(rows, int).T
    assert (path.name, header, frames.tolist()) == (
        "my cows_labels.csv",
        ["", "background", "kick", "walk"],
        [*range(90)],
    )
    assert (np.flatnonzero(kick).tolist(), walk.sum(), background.sum()) == ([7, 88], 31, 58)


@pytest.mark.parametrize("to", ["edl", "otio"])
def test_cuts_go_by_time(video, tmp_path, to):
    options = {"rate": float(NTSC)} if to == "edl" else {}
    clips = list(otio.adapters.read_from_file(str(export(video, to, tmp_path / f"a.{to}")), **options).find_clips())
    assert [frame_at(video, clip.source_range.start_time.to_seconds()) for clip in clips] == [7, 20, 50, 60, 80, 88]
    assert frame_at(video, clips[1].source_range.end_time_exclusive().to_seconds()) == 41


@pytest.mark.parametrize(("start", "seventh"), [("01:00:59;28", "01:01:00;07"), ("10:00:00:00", "10:00:00:07")])
def test_cuts_honour_the_cameras_timecode(tmp_path, start, seventh):
    video = encode(
        tmp_path / "a.mov", numbered(90), NTSC, prepare=lambda stream: stream.metadata.update(timecode=start)
    )
    assert f"001  AX       V     C        {seventh} " in export(video, "edl", tmp_path / "a.edl").read_text()
    clip, *_ = otio.adapters.read_from_file(str(export(video, "otio", tmp_path / "a.otio"))).find_clips()
    first = otio.opentime.from_timecode(start, float(NTSC)).value
    assert (clip.available_range().start_time.value, clip.available_range().duration.value) == (first, 90)
    assert clip.source_range.start_time.value == first + 7


@given(st.integers(0, 2_500_000), st.sampled_from([30000 / 1001, 60000 / 1001]), st.booleans())
def test_timecode_agrees_with_opentime(count, rate, drops):
    text = otio.opentime.RationalTime(count, rate).to_timecode(rate, drops)
    assert Timecode(rate, 0, drops).text_of(count) == text
    assert Timecode(rate, 0, drops).count_of(*map(int, text.replace(";", ":").split(":"))) == count


def test_clips_hold_exactly_their_frames_at_their_times(video, tmp_path):
    clip, source = Video(export(video, "clips", tmp_path, [("walk", 23, 58)])), open_video(video).timeline
    assert clip.path == tmp_path / "walk/my cows_23-58.mp4"
    assert [number_on(picture) for _, picture in clip.frames()] == list(range(23, 58))
    assert clip.timeline.times_seconds == pytest.approx(
        source.times_seconds[23:58] - source.times_seconds[23], abs=1e-4
    )
    assert export(video, "clips", tmp_path, [("walk", 23, 58)]) == clip.path


def test_clips_are_upright_and_keep_their_sound_and_colours(tmp_path):
    video = encode(
        tmp_path / "a.mp4", numbered(150), sound=tones([(3, 0.5, 900)], 6), prepare=lambda s: s.set_display_rotation(90)
    )
    clip = open_video(export(video, "clips", tmp_path / "out", [("beep", 60, 110)]))
    assert np.abs(clip.frame(5).astype(int) - Video(video).frame(65)).mean() < 4
    loudest = Footage(clip).sound.max(1)
    assert np.flatnonzero(loudest > loudest.max() - 12)[[0, -1]].tolist() == pytest.approx([12, 21], abs=1)


def test_several_videos_get_a_file_each_and_labels_are_never_replaced(video, tmp_path):
    (tmp_path / "card").mkdir()
    twin = encode(tmp_path / "card" / video.name, numbered(9))
    paths = vidspot.export_moments([Moment(video, frame=1), Moment(twin, frame=2)], to="elan", output=tmp_path / "out")
    assert [path.name for path in paths] == ["my cows.eaf", "my cows~2.eaf"]
    for to in "elan", "boris", "losslesscut", "deepethogram":
        (tmp_path / "mine").write_text("hours of work")
        with pytest.raises(InputError, match="may hold someone's labels"):
            export(video, to, tmp_path / "mine")
        assert (tmp_path / "mine").read_text() == "hours of work"


def test_elan_from_another_computer(tmp_path):
    (tmp_path / "videos").mkdir()
    video, document = encode(tmp_path / "videos/Day 1.mp4", numbered(100)), pympi.Eaf()
    document.add_linked_file("file:///D:/Farm/day%201.MP4", mimetype="video/mp4", time_origin=400)
    document.add_tier("walk", part="Daisy")
    for start_ms, end_ms, value in (0, 800, ""), (2000, 9000, "run"):
        document.add_annotation("walk", start_ms, end_ms, value)
    document.to_file(str(tmp_path / "a.eaf"))
    assert read_back(tmp_path / "a.eaf", video) == {("walk", 10, 30), ("run", 60, 100)}
    with pytest.raises(InputError, match=r"day 1\.MP4 is neither beside it"):
        gather(tmp_path / "a.eaf")


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx"])
def test_boris_over_two_files_with_an_offset(tmp_path, suffix):
    first, second = (encode(tmp_path / f"{name}.mp4", numbered(100, first=n)) for n, name in enumerate("ab"))
    shared = ["player #1:C:/obs/a.mp4;C:/obs/b.mp4|player #2:C:/obs/c.mp4", "10.0", "4.000;4.000|9.000"]
    rows = [
        [
            "Source",
            "Time offset (s)",
            "Media duration (s)",
            "Subject",
            "Behavior",
            "Modifier #1",
            "Start (s)",
            "Stop (s)",
        ],
        [*shared, "Daisy", "walk", "fast", "13.000", "15.000"],
        [*shared, "No focal subject", "kick", "", "16.000", "16.000"],
    ]
    path = tmp_path / f"events.{suffix}"
    if suffix == "xlsx":
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append(row)
        workbook.save(path)
    else:
        with path.open("w", newline="") as file:
            csv.writer(file, delimiter="," if suffix == "csv" else "\t").writerows(rows)
    daisy = {"subject": "Daisy", "modifier": "fast"}
    assert [(m.video, m.label, m.frame, m.end_frame, m.extra) for m in gather(path).moments] == [
        (first, "walk", 75, 100, daisy),
        (second, "walk", 0, 25, daisy),
        (second, "kick", 50, None, {}),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Start,End,Name\n,1,a\n2.4,,b\n",
        "My cuts\n\nName , End , Start\na,1,0\nb,,2.4",
        "0, 1, a\n2.4, , b",
        "0;1;a\r\n\r\n2,4;;b\r\n",
        ",00:00:01.000,a\n2.4,,b",
    ],
)
def test_losslesscut_as_it_is_saved(tmp_path, text):
    encode(tmp_path / "cut.mp4", numbered(100))
    (tmp_path / "cut.mp4.csv").write_text(text)
    assert read_back(tmp_path / "cut.mp4.csv") == {("a", 0, 25), ("b", 60, None)}


def test_a_moments_table_is_never_taken_for_another_tools(tmp_path):
    video = encode(tmp_path / "a.mp4", numbered(100))
    (tmp_path / "a.csv").write_text("2026,5,1\nframe,start,end\n7,1,2\n")
    assert read_back(tmp_path / "a.csv", video) == {("moment", 7, None)}


@pytest.mark.parametrize(
    ("size", "codec", "pix_fmt", "degrees"),
    [
        ((1280, 712), "libx264", "yuv420p", 0),
        ((1280, 712), "libx264", "yuv420p10le", 90),
        ((1280, 712), "mjpeg", "yuvj420p", 0),
        ((162, 94), "libx264", "yuv420p", 270),
        ((162, 94), "libx264", "yuv422p", 180),
        ((161, 95), "libx264", "yuv444p", 90),
        ((160, 96), "png", "rgb24", 0),
        ((160, 96), "png", "gray", 0),
    ],
)
def test_a_clip_shows_what_its_video_does(tmp_path, size, codec, pix_fmt, degrees):
    pictures = (np.vstack([each, np.full((32, size[0], 3), (200, 60, 30), np.uint8)]) for each in numbered(12, *size))
    path = encode(
        tmp_path / "a.mov", pictures, codec=codec, pix_fmt=pix_fmt, prepare=lambda s: s.set_display_rotation(degrees)
    )
    [clip] = vidspot.export_moments([Moment(path, frame=3, end_frame=9)], to="clips", output=tmp_path / "clips")
    for (_, cut), (number, whole) in zip(Video(clip).frames(), Video(path).frames(range(3, 9)), strict=True):
        assert cut.shape[:2] == tuple(side // 2 * 2 for side in whole.shape[:2])
        cut, whole = np.rot90(cut, -degrees // 90), np.rot90(whole, -degrees // 90)
        assert number_on(cut[:-32]) == number
        assert cut[-16, 80].tolist() == pytest.approx(whole[-16, 80].tolist(), abs=4)
