"""Stills, sheets, summaries and scores."""

import numpy as np
import pytest
from footage import encode, number_on, numbered
from PIL import Image

import vidspot
from vidspot import Box, InputError, Moment
from vidspot.gathering import gather
from vidspot.media import read_still


@pytest.fixture
def cards(tmp_path):
    """Two videos of one name."""
    for card in "ab":
        (tmp_path / card).mkdir()
    return [encode(tmp_path / card / "GH01.MP4", numbered(50, first=first)) for card, first in (("a", 0), ("b", 500))]


def test_stills_are_exact_at_full_size_and_never_replace_a_file(cards, tmp_path):
    def export(*videos):
        return vidspot.export_moments([Moment(v, "cow", frame=7) for v in videos], to="stills", output=tmp_path / "out")

    first, second = export(*cards)
    assert first == tmp_path / "out/cow/GH01_7.jpg"
    assert read_still(first).shape == (96, 160, 3)
    assert export(cards[1]) == [second]
    assert [number_on(read_still(path)) for path in sorted((tmp_path / "out/cow").iterdir())] == [7, 507]


def test_any_label_stays_inside_the_folder_and_reads_back(cards, tmp_path):
    labels = ["=1+1", "../x", "..", "/etc", "Cow", "cow", "x" * 400]
    written = vidspot.export_moments(
        [Moment(cards[0], label, frame=1) for label in labels], to="stills", output=tmp_path / "out"
    )
    assert {path.resolve().parent.parent for path in written} == {tmp_path / "out"}
    assert sorted(still.label for still in gather(tmp_path / "out").stills) == sorted(labels)


def test_a_span_gives_its_middle_and_a_counter_example_nothing(cards, tmp_path):
    moments = [Moment(cards[0], frame=10, end_frame=21), Moment(cards[0], frame=3, match=False)]
    [still] = vidspot.export_moments(moments, to="stills", output=tmp_path / "out")
    assert number_on(read_still(still)) == 15


def test_a_bad_row_writes_nothing(cards, tmp_path):
    with pytest.raises(InputError, match="frame 50 is outside"):
        vidspot.export_moments(
            [Moment(cards[0], frame=1), Moment(cards[1], frame=50)], to="stills", output=tmp_path / "out"
        )
    assert not (tmp_path / "out").exists()


def test_the_sheet_shows_each_moment_in_time_order(cards, tmp_path):
    vidspot.export_moments([Moment(cards[0], "é\n$", frame=n) for n in (30, 9)], to="sheet", output=tmp_path / "s.png")
    sheet = np.asarray(Image.open(tmp_path / "s.png"))
    assert [number_on(sheet[8:200, left : left + 320]) for left in (8, 336)] == [9, 30]


def test_summary(cards, tmp_path):
    moments = [
        Moment(cards[0], "=walk", frame=0, end_frame=25),
        Moment(cards[0], "=walk", time_seconds=1.6, end_time_seconds=2),
        Moment(cards[0], "kick", frame=3),
        Moment(cards[1], "rest"),
    ]
    vidspot.export_moments(moments, to="summary", output=tmp_path / "summary.csv")
    assert (tmp_path / "summary.csv").read_text().splitlines() == [
        "video,label,count,duration",
        "a/GH01.MP4,'=walk,2,1.4000",
        "a/GH01.MP4,kick,1,0",
        "b/GH01.MP4,rest,1,2",
    ]


def test_f_matches_one_to_one_and_averages_over_videos(cards):
    truth = [Moment(cards[0], frame=10), Moment(cards[0], frame=30), Moment(cards[1], frame=10)]
    found = [Moment(cards[0], "cow", time_seconds=frame / 25) for frame in (9, 12, 45)] + [
        Moment(cards[1], "cow", frame=12)
    ]
    for within in "2f", 0.08:
        scores = vidspot.score(found, truth, within=within)
        assert (scores.f_percent, scores.pce_percent) == ((40 + 100) / 2, None)
    assert vidspot.score(found, truth, within="1f").f_percent == 20
    assert vidspot.score([], truth).f_percent == 0


def test_pce_takes_each_events_best_find(tmp_path):
    video = tmp_path / "need not exist.mp4"
    truth = [
        Moment(video, label, frame=f) for label, f in {"address": 0, "top": 40, "impact": 60, "finish": 90}.items()
    ]
    picks = [("address", 2, 0.9), ("top", 43, 0.9), ("impact", 60, 0.8), ("impact", 20, 0.6)]
    assert vidspot.score([Moment(video, label, frame=f, score=s) for label, f, s in picks], truth).pce_percent == 50


def test_temporal_ap_and_box_overlap(tmp_path):
    def span(start, end, score=None, box=None):
        return Moment(tmp_path / "a.mp4", time_seconds=start, end_time_seconds=end, score=score, box=box)

    truth = [span(start, start + 10, box=Box(0, 0, 10, 10)) for start in (0, 20, 40, 60)]
    # Right; a repeat of it; too short; right; right.
    found = [span(0, 9, 0.9, Box(0, 0, 5, 10)), span(1, 10, 0.8), span(20, 24, 0.7), span(40, 50, 0.6, truth[2].box)]
    scores = vidspot.score([*found, span(61, 70, 0.5)], truth)
    assert scores.temporal_map_percent == pytest.approx(100 * (1 + 3 / 5 + 3 / 5) / 4)
    assert (scores.f_percent, scores.box_iou_percent) == pytest.approx((200 * 3 / 9, 100 * 1.5 / 4))
    assert vidspot.score(found, truth, overlap=0.4).labels[0].right == 3


def test_ranking_ap_gives_nothing_for_ties(tmp_path):
    truth = [Moment(tmp_path / f"{n}.mp4", label) for n, label in enumerate("abab")]

    def ranked(*scores):
        return [Moment(true.video, "a", score=s, match=s > 0.5) for true, s in zip(truth, scores, strict=True)]

    own = vidspot.score(ranked(0.9, 0.6, 0.4, 0.1), truth).labels[0]
    assert (own.ranking_ap_percent, own.f_percent) == pytest.approx((100 * (1 + 2 / 3) / 2, 50))
    assert vidspot.score(ranked(1, 1, 1, 1), truth).labels[0].ranking_ap_percent == pytest.approx(50 * (1 / 3 + 2 / 4))
