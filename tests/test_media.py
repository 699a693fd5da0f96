"""A frame is the picture that a player shows, however it is reached."""

import csv
import http.server
import itertools
import threading
from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
import pytest
from footage import encode, number_on, numbered
from hypothesis import given
from hypothesis import strategies as st

from vidspot import InputError, Moment, UnreadableVideo, Video, info
from vidspot.detect.sampling import scan_frames
from vidspot.media import Crop, videos_in
from vidspot.media.facts import facts_at_a_glance, facts_of

COUNT = 100
B_FRAMES = {"g": "20", "bf": "3", "b_strategy": "0", "sc_threshold": "0"}
OPEN_GOP = B_FRAMES | {"x264-params": "open-gop=1"}
FILES = {
    "plain.mp4": ("libx264", B_FRAMES),
    "plain.mkv": ("libx264", B_FRAMES),
    "plain.ts": ("libx264", B_FRAMES),
    "plain.flv": ("libx264", B_FRAMES),
    "no_stamps.avi": ("libx264", B_FRAMES),
    "raw.h264": ("libx264", B_FRAMES),
    "open_gop.mp4": ("libx264", OPEN_GOP),
    "open_gop.ts": ("libx264", OPEN_GOP),
    "open_gop.avi": ("mpeg4", {"g": "12", "bf": "2", "b": "2M"}),
    "gradual_refresh.mp4": ("libx264", {"g": "20", "bf": "0", "intra-refresh": "1"}),
    "open_gop_hevc.mp4": ("libx265", {"x265-params": "keyint=20:bframes=4:b-adapt=0:log-level=none"}),
    "dvd.mpg": ("mpeg2video", {"g": "12", "bf": "2", "b": "2M"}),
    "vp9.webm": ("libvpx-vp9", {"g": "30", "cpu-used": "8"}),
    "windows.wmv": ("wmv2", {"g": "25", "b": "2M"}),
}


def assert_frames_show(video, numbers):
    assert [number_on(picture) for _, picture in video.frames()] == list(numbers)
    for frame in np.random.default_rng(0).permutation(len(video)):
        assert number_on(video.frame(frame)) == numbers[frame]
    sparse = np.arange(3, len(video), 7)
    assert [number_on(picture) for _, picture in video.thumbnails(sparse, 140)] == [numbers[n] for n in sparse]


def remux(source, target, shift_frames=0, skip_packets=0):
    with av.open(str(source)) as old, av.open(str(target), "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for packet in itertools.islice((packet for packet in old.demux(video=0) if packet.size), skip_packets, None):
            shift = round(shift_frames / 25 / packet.time_base)
            packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
            new.mux(packet)
    return target


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return encode(tmp_path_factory.mktemp("media") / "plain.mp4", numbered(COUNT), options=B_FRAMES)


@pytest.mark.parametrize("name", FILES)
def test_seeking_and_reading_through_agree(tmp_path, name):
    codec, options = FILES[name]
    video = Video(encode(tmp_path / name, numbered(COUNT), codec=codec, options=options))
    assert info(video.path) == facts_of(video.timeline)
    assert_frames_show(video, range(COUNT))
    assert video.timeline.times_seconds == pytest.approx(np.arange(COUNT) / 25, abs=0.001)
    assert not video.timeline.damage


@pytest.mark.parametrize("suffix", [".mp4", ".ts"])
def test_a_gop_too_long_to_share_out(tmp_path, suffix):
    video = Video(encode(tmp_path / f"long{suffix}", numbered(900), options=B_FRAMES | {"g": "450"}))
    for frames in np.arange(900), np.arange(3, 440, 37), np.array([889]):
        assert [number_on(picture) for _, picture in video.thumbnails(frames, 140)] == frames.tolist()
    assert [decoder.engine for decoder, _ in video._idle] == ["all cores"]


def test_an_edit_list_hides_frames(plain, tmp_path):
    video = Video(remux(plain, tmp_path / "trimmed.mp4", shift_frames=-27))
    assert_frames_show(video, range(27, COUNT))
    assert number_on(video.frame_at(seconds=0)) == 27


def test_a_glance_at_an_mp4_tells_what_reading_it_all_does(plain, tmp_path):
    def made(name, **options):
        return encode(tmp_path / f"{name}.mp4", numbered(COUNT), **{"options": B_FRAMES} | options)

    for path in (
        plain,
        remux(plain, tmp_path / "trimmed.mp4", shift_frames=-27),
        remux(plain, tmp_path / "late.mp4", shift_frames=1500),
        made("open", options=OPEN_GOP),
        made("turned", prepare=lambda stream: stream.set_display_rotation(90)),
        made("variable", ticks=np.cumsum([1, 1, 1, 3] * 25).tolist()),
        made("fragments", movflags="frag_keyframe+empty_moov"),
    ):
        assert facts_at_a_glance(path) == facts_of(Video(path).timeline), path.name

    whole = made("whole", movflags="faststart").read_bytes()
    (cut := tmp_path / "cut.mp4").write_bytes(whole[:-2000])
    (spoiled := tmp_path / "spoiled.mp4").write_bytes(whole[:-6000] + bytes(3000) + whole[-3000:])
    midway = remux(plain, tmp_path / "midway.mp4", skip_packets=5)
    for path in cut, spoiled, midway, made("indexed", movflags="frag_keyframe+dash+global_sidx"):
        assert info(path) == facts_of(Video(path).timeline), path.name
    assert info(cut).damage and info(spoiled).damage


@pytest.mark.parametrize("suffix", [".ts", ".mkv", ".mp4"])
def test_a_late_start(plain, tmp_path, suffix):
    video = Video(remux(plain, tmp_path / f"late{suffix}", shift_frames=15000))
    assert number_on(video.frame_at(seconds=2)) == 50
    assert not video.timeline.damage


def test_a_recording_that_starts_in_the_middle_of_a_gop(tmp_path):
    whole = encode(tmp_path / "whole.ts", numbered(COUNT), options=B_FRAMES)
    assert_frames_show(Video(remux(whole, tmp_path / "joined_late.ts", skip_packets=5)), range(20, COUNT))


def test_joined_recordings_whose_clock_and_size_start_again(tmp_path):
    first = encode(tmp_path / "a.ts", numbered(50), options=B_FRAMES)
    second = encode(tmp_path / "b.ts", numbered(50, 320, 192, first=50), options=B_FRAMES)
    (tmp_path / "both.ts").write_bytes(first.read_bytes() + second.read_bytes())
    video = Video(tmp_path / "both.ts")
    assert_frames_show(video, range(COUNT))
    assert number_on(video.frame_at(seconds=3)) == 75
    assert video.frame(75).shape == (96, 160, 3)


@given(steps=st.lists(st.sampled_from([1, 1, 1, 2, 3, 40]), min_size=1, max_size=40), share=st.floats(0, 0.9))
def test_a_time_names_the_frame_on_screen_at_a_variable_rate(tmp_path_factory, steps, share):
    ticks, rate = np.cumsum([0, *steps]).tolist(), Fraction(30000, 1001)
    path = tmp_path_factory.mktemp("variable") / "variable.mkv"
    video = Video(encode(path, numbered(len(ticks)), rate, options=B_FRAMES, ticks=ticks))
    assert len(video) == len(ticks)
    for frame, step in enumerate(steps):
        assert video.number_at(seconds=round(float((ticks[frame] + share * step) / rate), 3)) == frame
        placed = video.place(Moment(frame=frame))
        assert video.place(Moment(time_seconds=round(placed.time_seconds, 3))) == placed
    assert number_on(video.frame(len(ticks) // 2)) == len(ticks) // 2
    scan = scan_frames(video.timeline)
    assert (np.diff(video.timeline.times_seconds[scan]) <= 1.2 + max(steps) / rate).all()
    assert (scan[0], scan[-1]) == (0, len(ticks) - 1)


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("is_mirrored", [False, True])
def test_rotation_and_mirroring(tmp_path, turns, is_mirrored):
    [stored] = numbered(1, first=37)
    path = encode(
        tmp_path / "turned.mp4", [stored], prepare=lambda s: s.set_display_rotation(90 * turns, hflip=is_mirrored)
    )
    shown = np.rot90(stored, turns)[:, :: -1 if is_mirrored else 1]
    assert np.abs(Video(path).frame(0).astype(int) - shown).mean() < 4
    [(_, corner)] = Video(path).thumbnails(np.array([0]), 16, Crop(0, 0, 0.25, 0.25))
    assert corner.mean() == pytest.approx(Crop(0, 0, 0.25, 0.25).of(shown).mean(), abs=4)


def test_pixels_that_are_not_square(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    assert Video(encode(tmp_path / "wide.mp4", numbered(2), prepare=widen)).frame(0).shape == (96, 240, 3)


def test_an_interlaced_frame_has_no_comb(tmp_path):
    woven = np.zeros((96, 160, 3), np.uint8)
    woven[0::2, 20:60] = woven[1::2, 100:140] = 255
    options = {"flags": "+ildct+ilme", "crf": "5", "x264-params": "tff=1"}
    picture = Video(encode(tmp_path / "fields.mts", [woven] * 50, options=options)).frame(1)
    assert np.abs(np.diff(picture[8:-8].astype(int), axis=0)).mean() < 2
    assert sorted([picture[8:-8, 30:50].mean() > 200, picture[8:-8, 110:130].mean() > 200]) == [False, True]


@pytest.mark.parametrize(("transfer", "grey_card", "white_sheet"), [(16, 0.38, 0.58), (18, 0.38, 0.75)])
def test_hdr_is_tone_mapped(tmp_path, transfer, grey_card, white_sheet):
    """The signal levels are those of ITU-R BT.2408. Taken as ordinary video, PQ's white would be a dull 148."""

    def tag(stream):
        codec = stream.codec_context
        codec.color_trc, codec.color_primaries, codec.colorspace = transfer, 9, 9

    signal = np.repeat(np.rint(255 * np.array([0, grey_card, white_sheet, 1])), 40).astype(np.uint8)
    path = encode(tmp_path / "hdr.mp4", [np.tile(signal[:, None], (96, 1, 3))], prepare=tag, pix_fmt="yuv420p10le")
    black, grey, white, glint = Video(path).frame(0)[48, 20::40, 1]
    assert black < 3 and 92 < grey < 120 and 215 < white < 240 and glint > white + 15


def test_cover_art_and_sound_before_the_video_track(tmp_path):
    with av.open(str(tmp_path / "tracks.mp4"), "w") as container:
        sound = container.add_stream("aac", 8000, layout="mono")
        cover = container.add_stream("png", width=32, height=32, pix_fmt="rgb24")
        cover.disposition = av.stream.Disposition.attached_pic
        track = container.add_stream("libx264", 25, width=160, height=96)
        container.mux(cover.encode(av.VideoFrame(32, 32, "rgb24")) + cover.encode())
        for picture in numbered(30):
            container.mux(track.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 40000), np.float32), format="fltp", layout="mono")
        silence.sample_rate, silence.pts = 8000, 0
        container.mux(track.encode() + sound.encode(silence) + sound.encode())
    video = Video(tmp_path / "tracks.mp4")
    assert_frames_show(video, range(30))
    assert not video.timeline.damage


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi"])
def test_a_file_cut_short_says_what_is_missing(tmp_path, suffix):
    mux = {"movflags": "faststart"} if suffix == ".mp4" else {}
    path = encode(tmp_path / f"cut{suffix}", numbered(250), options={"g": "20", "bf": "0"}, **mux)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    video = Video(path)
    assert 120 < len(video) < 180
    assert number_on(video.frame(len(video) - 2)) == len(video) - 2
    [(start, end)] = video.timeline.damage
    assert (start, end) == pytest.approx((len(video) / 25, 10), abs=0.1)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts", ".avi"])
@pytest.mark.parametrize("filling", ["zeros", "noise"])
def test_damage_in_the_middle_is_named_and_the_rest_keeps_its_times(tmp_path, suffix, filling):
    path = encode(tmp_path / f"hole{suffix}", numbered(500), options={"g": "20", "bf": "0"})
    content = bytearray(path.read_bytes())
    start, size = len(content) * 45 // 100, len(content) // 10
    content[start : start + size] = bytes(size) if filling == "zeros" else np.random.default_rng(0).bytes(size)
    path.write_bytes(content)
    video = Video(path)
    [(start_seconds, end_seconds)] = video.timeline.damage
    assert 8 < start_seconds < 10 < end_seconds < 13
    assert [number_on(video.frame_at(seconds=seconds)) for seconds in (4, 16, 19.96)] == [100, 400, 499]
    assert 380 < len(list(video.frames())) == len(video) < 480


@pytest.mark.parametrize("content", [b"", b"not a video", bytes(5000)])
def test_what_is_not_a_video(tmp_path, content):
    (tmp_path / "x.mp4").write_bytes(content)
    with pytest.raises(UnreadableVideo, match=r"x\.mp4"):
        Video(tmp_path / "x.mp4")


@pytest.mark.parametrize("name", ["list.mp4", "list.m3u8"])
def test_a_playlist_opens_nothing_else(tmp_path, name):
    requests = []

    class Recorder(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    encode(tmp_path / "other.ts", numbered(10))
    with http.server.HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        hls = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"
        url = f"http://127.0.0.1:{server.server_port}/other.ts"
        for text in hls.format(url), hls.format("other.ts"), "ffconcat version 1.0\nfile other.ts\n":
            (tmp_path / name).write_text(text)
            with pytest.raises(UnreadableVideo):
                Video(tmp_path / name)
        server.shutdown()
    assert not requests


@pytest.mark.parametrize("name", ["concat:a.mp4", "100%d é #1?.mp4"])
def test_a_name_is_only_a_name(plain, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(plain.read_bytes())
    assert number_on(Video(name).frame(9)) == 9


def test_places_outside_the_video(plain):
    video = Video(plain)
    for outside in lambda: video.frame(100), lambda: video.frame(-1), lambda: video.frame_at(seconds=4.1):
        with pytest.raises(InputError, match=r"outside plain\.mp4"):
            outside()


def test_what_counts_as_a_video_in_a_folder(tmp_path):
    for name in "a.MP4", "day/b.mts", "._a.MP4", "a.LRV", "notes.txt", ".Trash/c.mp4":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    named = [tmp_path, tmp_path / "a.LRV", tmp_path / "a.MP4"]
    assert videos_in(named) == [tmp_path / "a.MP4", tmp_path / "day/b.mts", tmp_path / "a.LRV"]


def test_files_as_cameras_and_editors_write_them(corpus):
    for row in csv.DictReader((corpus / "awkward/expected.csv").read_text().splitlines()):
        video, frame = Video(corpus / "awkward" / row["file"]), int(row["frame"])
        assert int(row["least_frames"]) <= len(video) <= int(row["most_frames"]), row
        assert video.frame(frame).shape == (int(row["height"]), int(row["width"]), 3), row
        assert video.number_at(seconds=float(row["time"])) == frame, row
        [(_, sought)] = video.thumbnails(np.array([frame]), 32)
        assert np.array_equal(sought, dict(video.thumbnails(np.arange(len(video)), 32))[frame]), row


def test_an_mp4_decodes_the_same_without_the_demuxer(corpus, tmp_path):
    paths, direct = [*sorted((corpus / "awkward").glob("*.m[po][4v]")), encode(tmp_path / "a.mp4", numbered(40))], 0
    for path in paths:
        usual = Video(path)
        demuxed = Video(path, replace(usual.timeline, samples=usual.timeline.samples[:0]))
        direct += len(usual.timeline.samples) > 0
        for numbers in range(min(len(usual), 12)), [len(usual) - 1], [len(usual) // 2]:
            pairs = zip(usual.frames(numbers), demuxed.frames(numbers), strict=True)
            assert all(np.array_equal(a, b) for (_, a), (_, b) in pairs), path
        assert demuxed.timeline.damage == usual.timeline.damage
    assert direct > len(paths) / 2


def test_generated_footage_is_the_same_each_time(tmp_path):
    assert len({encode(tmp_path / f"{number}.mp4", numbered(60)).read_bytes() for number in range(12)}) == 1
