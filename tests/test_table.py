"""The moments table, as people save and type it."""

import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidspot import Box, InputError, Moment, Moments
from vidspot.moments import format_clock, parse_place
from vidspot.moments.folders import label_of_folder, make_label_folders
from vidspot.moments.spelling import parse_seconds

HOSTILE = [
    "=1+1",
    "+1",
    "-x",
    "@SUM(A1)",
    "'=1",
    "''",
    "../x",
    "..",
    "a/b",
    "C:\\x",
    "a;=1",
    'say "hi"',
    "50%41",
    "nul",
    "NA",
]
LABELS = st.one_of(
    st.sampled_from([*HOSTILE, "Cow", "cow", "é" * 300, "two\nlines", "time"]),
    st.text(st.characters(exclude_categories=("Cs", "Cc", "Cf")), min_size=1).map(str.strip).filter(bool),
)


@pytest.fixture
def load(tmp_path):
    (tmp_path / "day 1").mkdir()
    (tmp_path / "day 1" / "cows.mp4").touch()

    def read(content):
        (tmp_path / "marks.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return Moments.load(tmp_path / "marks.csv")

    return read


@pytest.mark.parametrize(
    "content",
    [
        "video,label,time\nday 1/cows.mp4,pâté,83.5\n",
        "VIDEO;Label;Time (s)\r\nday 1/cows.mp4;pâté;83,5\r\n",
        "time\tlabel\tvideo\r1:23.5\tpâté\tday 1/cows.mp4",
        'video,label,time\n"day 1/cows.mp4", "pâté" ,"83,5"\n',
        "video | label | time\nday 1/cows.mp4 | pâté | 00:01:23,500\n",
        'video label time\n"day 1/cows.mp4"   pâté   83.5s\n',
        "Video and frame list, Monday\n\n,,\nvideo,label,time,,\n,,\nday 1/cows.mp4,pâté,1 min 23.5 s,,\n\n",
        "sep=;\n;video;label;time\n;day 1/cows.mp4;pâté;0:01:23.5\n",
        "video,label,time\nday 1\\COWS.MP4,pâté,83.5\n# checked\nVideo,Label,Time\n",
        "```csv\nvideo,label,time\nday 1/cows.mp4,pâté,\uff18\uff13\uff0e\uff15\nTotal,,83.5\n```\n",
        "video,label,time,frame\nD:\\Farm\\day 1\\cows.mp4,pâté,83.5,NA\n",
        "video,label,time\nday 1/cows.mp4,pâté,83.5\n".encode("utf-8-sig"),
        "video\tlabel\ttime\r\nday 1/cows.mp4\tpâté\t83.5\r\n".encode("utf-16"),
    ],
)
def test_spellings_of_one_table(load, tmp_path, content):
    assert list(load(content)) == [Moment(tmp_path / "day 1/cows.mp4", "pâté", 83.5)]


@pytest.mark.parametrize(
    ("content", "seconds"),
    [
        ("time\n83,5\n", 83.5),
        ('time\n"1,234.5"\n', 1234.5),
        ("time;label\n1.234,5;a\n", 1234.5),
        ("time;label\n1,234;a\n", 1.234),
        ("time,label\n1.234,a\n", 1.234),
        ("time\n1:02:03\n", 3723),
        ("time\n90:00\n", 5400),
    ],
)
def test_times(load, content, seconds):
    assert load(content)[0].time_seconds == seconds


def test_frames_as_spreadsheets_format_them(load):
    assert [m.frame for m in load("frame\n2505\n2,505\n2.505\n2 505\n2505.0\n2505f\n")] == [2505] * 6


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header row"),
        ("a,b\n1,2\n", "no header row"),
        ("Monday\ntime\n\nsoon\n", "row 4: time 'soon' is not a time"),
        ("time\n-3\n", "row 2: time '-3' is before"),
        ("time\n1:75\n", "row 2: time '1:75' is not a time"),
        ("time\n00:01:02:03\n", "row 2: time '00:01:02:03' is not a time"),
        ("time\n1e999\n", "row 2: time"),
        ("frame\n3.5\n", "row 2: frame '3.5' is not a frame number"),
        ("frame\n2.000\n", "row 2: frame '2.000' may mean 2 or 2000"),
        ('time,label\n"1,234",a\n', "row 2: time '1,234' may mean"),
        ("time;label\n83,5;a\n1.234;a\n", "row 3: time '1.234' may mean"),
        ("label,time\na,83,5\n", "row 2: has more cells than the header"),
        ('time,label\n1,"a\n2,b\n', "row 2: a quote is opened"),
        ("time,Time\n1,2\n", "row 1: has two columns named 'time'"),
        ("time,match\n1,maybe\n", "row 2: match 'maybe' is neither"),
        ("time,end_time\n5,4\n", "row 2: its end is not after"),
        ("time,x,y\n5,4,4\n", "row 2: a box needs"),
        ("time,label\n,a\n", "row 2: has no video, time or frame"),
        ("video,time\nhttp://127.0.0.1/a.mp4,1\n", "row 2: video .* is a URL"),
        ("time,label\n1,pâté\n".encode("cp1252"), "row 2: is not UTF-8"),
    ],
)
def test_faults_name_the_file_row_and_cause(load, content, message):
    with pytest.raises(InputError, match=rf"marks\.csv.*{message}"):
        load(content)


@given(
    rows=st.lists(
        st.tuples(
            LABELS, st.integers(0, 10**8), st.booleans(), st.none() | LABELS, st.sampled_from(["a.mp4", "=b c.mp4"])
        ),
        max_size=5,
    )
)
def test_a_saved_table_reads_back_unchanged_and_holds_no_formula(tmp_path_factory, rows):
    folder = tmp_path_factory.mktemp("table")
    moments = Moments(
        Moment(
            folder / name,
            label,
            frame / 1000,
            frame,
            box=Box(1, 2.5, 3, 4),
            match=match,
            extra={"=notes": note} if note else {},
        )
        for label, frame, match, note, name in rows
    )
    moments.save(folder / "t.csv")
    assert Moments.load(folder / "t.csv") == moments
    for separator in ",;":
        with (folder / "t.csv").open(encoding="utf-8-sig", newline="") as file:
            cells = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
        assert not [cell for cell in cells if cell.startswith(("=", "+", "@"))]


@given(labels=st.lists(LABELS, max_size=6))
def test_a_labels_folder_is_its_own_and_reads_back(tmp_path_factory, labels):
    parent = tmp_path_factory.mktemp("stills")
    folders = make_label_folders(parent, labels)
    assert len({folder.name.casefold() for folder in folders.values()}) == len(set(labels))
    for label, folder in folders.items():
        folder.mkdir(exist_ok=True)
        assert folder.resolve().parent == parent and not folder.name.startswith(".")
        assert label_of_folder(folder) == label
    assert make_label_folders(parent, labels[::-1]) == folders


@given(st.integers(0, 10**7))
def test_a_clock_time_reads_back(tenths):
    assert parse_seconds(format_clock(tenths / 10)) == pytest.approx(tenths / 10)


def test_places_on_the_command_line():
    assert parse_place("10") == parse_place("10.0") == parse_place("0:10") == Moment(time_seconds=10)
    assert parse_place("10f") == Moment(frame=10)
    assert parse_place("1:20-1:26") == Moment(time_seconds=80, end_time_seconds=86)
    with pytest.raises(InputError, match="--at noon"):
        parse_place("noon")


def test_a_table_and_its_videos_move_together(tmp_path):
    Moments([Moment(tmp_path / "old/videos/a.mp4", frame=1)]).save(tmp_path / "old/results/found.csv")
    (tmp_path / "old").rename(tmp_path / "new")
    assert Moments.load(tmp_path / "new/results/found.csv").videos == [tmp_path / "new/videos/a.mp4"]


def test_to_pandas(load):
    frame = load("time,frame,score,subject\n1.5,45,0.9,Daisy\n").to_pandas()
    assert frame.iloc[0][["label", "time", "frame", "score", "subject"]].tolist() == ["moment", 1.5, 45, 0.9, "Daisy"]
