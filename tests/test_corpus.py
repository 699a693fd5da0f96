"""Real footage, where the evaluation corpus is at hand."""

import itertools

import vidspot
from vidspot import Moment, Moments


def test_cows_from_two_marks_and_none_elsewhere(corpus):
    truth = Moments.load(corpus / "parlour/truth.csv")
    detector = vidspot.learn(truth[::2][:2])
    assert vidspot.score(detector.find(truth.videos), truth, within="6f").f_percent > 90
    assert not detector.find(corpus / "absent/other.mp4")


def test_golf_impacts_of_other_players_from_three_marks(corpus):
    found = vidspot.find(corpus / "golf/reel.mp4", like=Moments.load(corpus / "golf/impact.csv")[:3])
    assert vidspot.score(found, corpus / "golf/reel.csv", within="1f").f_percent > 93


def test_lifts_back_to_back_from_two_marks(corpus):
    ends = Moments.load(corpus / "cycles/truth.csv").filter(lambda moment: moment.video.stem == "028_bar_lift")
    truth = [Moment(start.video, frame=start.frame, end_frame=end.frame) for start, end in itertools.pairwise(ends)]
    assert vidspot.score(vidspot.find(ends.videos, like=truth[:2]), truth).labels[0].right == len(truth)


def test_one_impact_marked_in_the_reel_itself_is_a_brief_moment(corpus):
    truth = Moments.load(corpus / "golf/reel.csv")
    assert vidspot.score(vidspot.find(truth.videos, like=truth[:1]), truth, within="2f").f_percent > 70
