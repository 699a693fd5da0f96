"""The command, from outside."""

import json
import shutil
import subprocess
import sys

import pytest
from footage import assert_found, encode, numbered
from PIL import Image

import vidspot
from vidspot import Moments, SearchWarning


@pytest.fixture
def cows(farm, tmp_path):
    shutil.copy(farm[0], tmp_path / "cows.mp4")
    (tmp_path / "marks.csv").write_text(
        f"video,label,frame\ncows.mp4,=$cow$,{farm[1][1]}\ncows.mp4,=$cow$,{farm[1][0]}\n"
    )
    return farm[1]


def test_help_loads_nothing_heavy():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "vidspot", "find", "--help"], capture_output=True, text=True
    )
    assert "--threshold" in result.stdout
    assert not {"av", "cv2", "numpy", "onnxruntime"} & {
        line.split("|")[-1].strip() for line in result.stderr.splitlines()
    }


def test_the_demo(cli, tmp_path):
    said = cli("demo", "-o", "demo").stdout
    assert "Found 8 moments; 8 are within" in said
    assert "Found 6 spans; 6 are right" in said
    scored = cli("score", "demo/jumps/found.csv", "demo/jumps/truth.csv").stdout
    assert "Temporal mAP 100.0 at an overlap of 0.5" in scored
    assert float(scored.split("Box IoU ")[1]) > 80
    assert Image.open(tmp_path / "demo/sheet.jpg").width > 1000 < Image.open(tmp_path / "demo/scores.png").width


def test_the_whole_job(cli, cows, tmp_path):
    result = cli("find", "cows.mp4", "--like", "marks.csv", "-o", "out/found.csv", "--plot", "plot.svg")
    assert (result.stdout, result.stderr.split(" in ")[1]) == ("", "1 video and found 5 moments.\n")
    found = Moments.load(tmp_path / "out/found.csv")
    assert_found(found, cows, 5)
    assert {moment.label for moment in found} == {"=$cow$"}
    assert "=$cow$" in (tmp_path / "plot.svg").read_text()

    cli("learn", "marks.csv", "-o", "cow.vidspot")
    assert cli("find", ".", "--like", "cow.vidspot").stdout == found.to_csv()
    assert_found(vidspot.find(tmp_path / "cows.mp4", like=tmp_path / "out/found.csv"), [m.frame for m in found])
    assert "F 57.1 (2 right of 5 found and 2 true)" in cli("score", "out/found.csv", "marks.csv").stdout
    assert "5 stills" in cli("export", "out/found.csv", "--to", "stills", "-o", "stills").stderr


def test_rank_by_a_sentence(cli, cows, tmp_path):
    encode(tmp_path / "other.mp4", numbered(50))
    result = cli("rank", ".", "--text", "a red tractor", "-o", "ranked.csv")
    assert result.stderr.endswith("in 2 videos and found a match in 1.\n")
    header, first, second = (line.split(",") for line in (tmp_path / "ranked.csv").read_text().splitlines())
    assert header == ["video", "label", "time", "frame", "score", "match", "best_time"]
    assert (first[:4], first[5], second[5]) == (["cows.mp4", "a red tractor", "", ""], "", "no")
    (tmp_path / "truth.csv").write_text("video,label,match\ncows.mp4,tractor,\nother.mp4,tractor,no\n")
    assert "Ranking mAP 100.0" in cli("score", "ranked.csv", "truth.csv").stdout


def test_info_index_and_cache(cli, tmp_path, empty_cache):
    encode(tmp_path / "a.mp4", numbered(50))
    facts = json.loads(cli("info", "a.mp4", "--json").stdout)
    assert [facts[name] for name in ("frames", "duration", "width", "height")] == [50, 2, 160, 96]
    assert "0:02.0" in cli("info", "a.mp4").stdout
    assert cli("index", ".").stderr == "Indexed 0:02.0 in 1 video.\n"
    assert "for 1 video" in cli("cache").stdout
    assert "0.0 MB for 0 videos" in cli("cache", "--clear").stdout


def test_results_carry_the_clock_time(tmp_path):
    def date(stream):
        stream.container.metadata["creation_time"] = "2026-05-01T06:00:00Z"

    found = vidspot.find(encode(tmp_path / "a.mp4", numbered(50), prepare=date), at=1.2, top=1)
    assert found[0].recorded_at == "2026-05-01T06:00:01.200+00:00"


def test_no_match_is_a_header_and_no_fault(cli, cows, tmp_path):
    encode(tmp_path / "other.mp4", numbered(50))
    assert cli("find", "other.mp4", "--like", "marks.csv").stdout == "video,label,time,frame,score\n"


def test_a_mark_needs_its_video_named(cli, cows, tmp_path):
    encode(tmp_path / "another.mp4", numbered(50))
    assert "name the video that it is in" in cli("find", ".", "--at", "1", status=2).stderr
    assert "found 5 moments" in cli("find", "cows.mp4", ".", "--at", f"{cows[0]}f").stderr


def test_an_unreadable_video_costs_only_itself(cli, cows, tmp_path):
    (tmp_path / "broken.mp4").write_text("?")
    result = cli("find", ".", "--like", "marks.csv", "-o", "found.csv", status=1)
    assert "broken.mp4: is not a video" in result.stderr
    assert len(Moments.load(tmp_path / "found.csv")) == 5
    with pytest.warns(SearchWarning, match="broken"):
        assert len(vidspot.find(tmp_path, like=tmp_path / "marks.csv")) == 5


def test_a_damaged_stretch_is_named_every_time(cli, cows, tmp_path):
    content = bytearray((tmp_path / "cows.mp4").read_bytes())
    content[len(content) * 45 // 100 : len(content) // 2] = bytes(len(content) // 2 - len(content) * 45 // 100)
    (tmp_path / "hole.mp4").write_bytes(content)
    for _ in range(2):
        result = cli("find", "hole.mp4", "--like", "marks.csv")
        assert "is damaged and was not searched" in result.stderr
        assert "found 5 moments" in result.stderr


@pytest.mark.parametrize(
    ("words", "table", "message"),
    [
        ("find cows.mp4", "", "nothing to look for"),
        ("find gone.mp4 --at 1", "", "gone.mp4: no such file"),
        ("find http://127.0.0.1/a.mp4 --at 1", "", "is a URL"),
        ("find cows.mp4 --at 5:00", "", "--at 5:00: time 300 s is outside cows.mp4"),
        ("find cows.mp4 --at 1-2 --at 5", "", "--at 5: is a single frame, but --at 1-2 is a span"),
        ("rank cows.mp4 --at 1-2 --method ufskfe", "", "ufskfe finds key frames"),
        ("rank cows.mp4 --like marks.csv -o marks.csv", "", "would be overwritten"),
        ("learn --text cow --region 0,0,99,99 -o d.vidspot", "", "sentences alone name no video"),
        ("score marks.csv t.csv", "video,frame,end_frame\ncows.mp4,1,5\n", "marks.csv, row 2: is a single frame, but"),
        ("find cows.mp4 --at 1 --threshold 50", "", "from 0 to 1"),
        ("find cows.mp4 --at 1 --region 0,0,999,99", "", "inside the 480x270 picture"),
        ("find cows.mp4 --at 1 --region left", "", "write X,Y,W,H"),
        ("find cows.mp4 --at 1 --method magic", "", "no method 'magic'"),
        ("find cows.mp4 --at 1 --plot x.doc", "", "x.doc: a plot's name"),
        ("find cows.mp4 --like t.csv", "frame\n1\n\n99999\n", "t.csv, row 4: frame 99999 is outside"),
        ("find cows.mp4 --like t.csv", "video,frame\ngone.mp4,1\n", "t.csv, row 2: "),
        ("find cows.mp4 --like t.csv", "time,frame\n2,10\n", "row 2: time 2 s is frame 50, not frame 10"),
        ("find cows.mp4 --like t.csv", "frame,match\n2,no\n", "mark at least one match"),
        ("find cows.mp4 --like t.csv", "frame,match\n2,no\n2,yes\n", "row 3: frame 2 is both"),
        ("find cows.mp4 --like t.csv", "frame,label\n" + "".join(f"1,{n}\n" for n in range(201)), "the limit is 200"),
        ("learn t.csv -o d.vidspot", "frame\n2\n", "row 2: names no video"),
        ("find cows.mp4 --like marks.csv -o marks.csv", "", "would be overwritten"),
        ("find cows.mp4 --like marks.csv -o cows.mp4", "", "cows.mp4: "),
        ("find cows.mp4 --like marks.csv -o next.MP4", "", "next.MP4: is a video's name"),
        ("learn marks.csv -o cows.mp4", "", "cows.mp4: "),
        ("export marks.csv --to summary -o marks.csv", "", "would be overwritten"),
        ("export marks.csv --to gif -o x", "", "cannot export to 'gif'"),
        ("demo -o .", "", "is not empty"),
    ],
)
def test_a_wrong_call_gets_one_line_and_loses_nothing(cli, cows, tmp_path, words, table, message):
    (tmp_path / "t.csv").write_text(table)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    [line] = cli(*words.split(), status=2).stderr.splitlines()
    assert message in line
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
