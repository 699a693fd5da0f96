"""Score a table of finds against a table of the truth."""

from dataclasses import dataclass, replace
from statistics import mean

from vidspot.errors import InputError
from vidspot.evaluate.measures import correct_events, count_matches, f_percent
from vidspot.index import placed
from vidspot.moments import Moment, Moments


@dataclass(frozen=True)
class LabelScore:
    label: str
    right: int
    found: int
    true: int
    f_percent: float
    """The mean over the videos."""


@dataclass(frozen=True)
class Scores:
    labels: list[LabelScore]
    f_percent: float
    """The mean over the labels."""
    pce_percent: float | None
    """Only where each video's truth is one golf swing: every label once, "address" and "impact" among them."""
    unscored_videos: int
    """They have finds, but the truth does not mention them."""


def score_moments(found: Moments, truth: Moments, tolerance: Moment) -> Scores:
    """`tolerance` is a length of time or a number of frames, written as a place."""
    found, truth = _comparable(found, truth), _comparable(truth, found)
    both = Moments([*found, *truth]).with_labels_unified()
    found, truth = both[: len(found)], both[len(found) :]
    scored_videos = {moment.video for moment in truth}
    unscored_videos = len({moment.video for moment in found} - scored_videos)
    found = found.filter(lambda moment: moment.match and moment.video in scored_videos)
    truth = truth.filter(lambda moment: moment.match)
    if not truth:
        raise InputError("the truth table has no moments to find")
    if len({moment.label for moment in found}) == len({moment.label for moment in truth}) == 1:
        found = Moments(replace(moment, label=truth[0].label) for moment in found)

    def place_of(moment: Moment) -> float | None:
        return moment.time_seconds if tolerance.frame is None else moment.frame

    def places(moments: Moments) -> dict[tuple[str, object], list[float]]:
        if any(place_of(moment) is None for moment in moments):
            moments = _placed(moments)
        groups = moments.grouped(lambda moment: (moment.label, moment.video))
        return {key: [place_of(moment) or 0 for moment in group] for key, group in groups.items()}

    found_places, true_places = places(found), places(truth)
    counts: dict[str, list[tuple[int, int, int]]] = {}
    for key in true_places | found_places:
        picks, truths = found_places.get(key, []), true_places.get(key, [])
        right = count_matches(picks, truths, place_of(tolerance) or 0)
        counts.setdefault(key[0], []).append((right, len(picks), len(truths)))
    labels = []
    for label, of_videos in counts.items():
        right, found_count, true_count = map(sum, zip(*of_videos, strict=True))
        labels.append(LabelScore(label, right, found_count, true_count, mean(f_percent(*each) for each in of_videos)))
    return Scores(labels, mean(label.f_percent for label in labels), _pce_percent(found, truth), unscored_videos)


def _comparable(moments: Moments, others: Moments) -> Moments:
    """Rows that name no video are in the other table's only one."""
    for moment in moments:
        if moment.is_span or moment.is_whole_video:
            raise moment.error("is not a single frame, and only single frames can be scored")
        if moment.video is None and len(others.videos) > 1:
            raise moment.error("names no video, and the other table has several")
    only = others.videos[0] if len(others.videos) == 1 else None
    return Moments(replace(m, video=video.resolve() if (video := m.video or only) else None) for m in moments)


def _pce_percent(found: Moments, truth: Moments) -> float | None:
    swings = [[moment.label for moment in group] for group in truth.grouped(lambda moment: moment.video).values()]
    if not all({"address", "impact"} <= set(labels) and len(set(labels)) == len(labels) for labels in swings):
        return None

    def best_frames(moments: Moments) -> dict[object, dict[str, int]]:
        moments = _placed(moments) if any(moment.frame is None for moment in moments) else moments
        groups = Moments(sorted(moments, key=lambda moment: moment.score or 0)).grouped(lambda moment: moment.video)
        return {video: {moment.label: moment.frame or 0 for moment in group} for video, group in groups.items()}

    best = best_frames(found)
    return 100 * mean(
        ok for video, true in best_frames(truth).items() for ok in correct_events(best.get(video, {}), true)
    )


def _placed(moments: Moments) -> Moments:
    return Moments(moment for _, group in placed(moments) for moment in group)
