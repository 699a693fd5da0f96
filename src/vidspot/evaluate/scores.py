"""Score a table of finds against a table of the truth."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean

import numpy as np

from vidspot.detect.overlap import overlaps
from vidspot.errors import InputError
from vidspot.evaluate.measures import (
    Pairs,
    average_precision_percent,
    correct_events,
    f_percent,
    match_instants,
    match_spans,
)
from vidspot.index import placed
from vidspot.moments import Box, Moment, Moments


@dataclass(frozen=True)
class LabelScore:
    label: str
    right: int
    found: int
    true: int
    f_percent: float
    """For key frames, the mean over the videos; otherwise of all videos together."""
    ranking_ap_percent: float | None = None
    """Where the truth is whole videos."""
    temporal_ap_percent: float | None = None
    """Where the truth is spans."""
    box_iou_percent: float | None = None
    """The mean over the true boxes. One that was not found counts as 0."""


@dataclass(frozen=True)
class Scores:
    """Each percentage is the mean over the labels that have it."""

    labels: list[LabelScore]
    f_percent: float
    pce_percent: float | None
    """Only where each video's truth is one golf swing: every label once, "address" and "impact" among them."""
    unscored_videos: int
    """They have finds, but the truth does not mention them."""
    ranking_map_percent: float | None
    temporal_map_percent: float | None
    box_iou_percent: float | None


@dataclass(frozen=True)
class Rule:
    """When a find is right."""

    tolerance: Moment
    """A length of time or a number of frames, written as a place."""
    least_overlap: float

    def __post_init__(self) -> None:
        if not 0 < self.least_overlap <= 1:
            raise InputError(f"the overlap must be above 0 and at most 1, not {self.least_overlap}")

    def is_in_frames(self, moments: Sequence[Moment]) -> bool:
        if moments[0].is_span:
            return all(None not in (moment.frame, moment.end_frame) for moment in moments)
        return self.tolerance.frame is not None


def comparable(found: Moments, truth: Moments) -> tuple[Moments, Moments, int]:
    """With the same names for videos and labels, and without the finds in so many videos that the truth lacks."""
    found, truth = _with_videos(found, truth), _with_videos(truth, found)
    both = Moments([*found, *truth]).with_labels_unified()
    found, truth = both[: len(found)], both[len(found) :]
    scored_videos = {moment.video for moment in truth}
    unscored_videos = len({moment.video for moment in found} - scored_videos)
    # A ranked video that is under the threshold still has its place in the order.
    found = found.filter(lambda moment: (moment.match or moment.is_whole_video) and moment.video in scored_videos)
    if not (true_labels := {moment.label for moment in truth if moment.match}):
        raise InputError("the truth table has no moments to find")
    if len({moment.label for moment in found}) == len(true_labels) == 1:
        found = Moments(replace(moment, label=min(true_labels)) for moment in found)
    return found, truth, unscored_videos


def pairs_of(found: Moments, truth: Moments, rule: Rule, in_frames: bool) -> Pairs:
    """In one video. The finds are best first."""
    places, true_places = ([[part or 0 for part in _place_of(m, in_frames)] for m in group] for group in (found, truth))
    if any(moment.is_span for moment in truth):
        return match_spans(places, true_places, rule.least_overlap)
    reach = _place_of(rule.tolerance, in_frames)[0] or 0
    return match_instants([at for at, *_ in places], [at for [at] in true_places], reach)


def _place_of(moment: Moment, in_frames: bool) -> Sequence[float | None]:
    place = (moment.frame, moment.end_frame) if in_frames else (moment.time_seconds, moment.end_time_seconds)
    return place[: 1 + moment.is_span]


def score_moments(found: Moments, truth: Moments, rule: Rule) -> Scores:
    found, truth, unscored_videos = comparable(found, truth)
    scored_videos, truth = {moment.video for moment in truth}, truth.filter(lambda moment: moment.match)
    found_of, truth_of, labels = found.grouped(lambda m: m.label), truth.grouped(lambda m: m.label), []
    for label in truth_of | found_of:
        picks, truths = found_of.get(label, Moments()), truth_of.get(label, Moments())
        if _common_shape(picks, truths) == "a whole video":
            labels.append(_score_videos(label, picks, truths, scored_videos))
        else:
            labels.append(_score_places(label, picks, truths, rule))
    return Scores(
        labels,
        mean(label.f_percent for label in labels),
        _pce_percent(found, truth) if all(moment.shape == "a single frame" for moment in truth) else None,
        unscored_videos,
        _mean(label.ranking_ap_percent for label in labels),
        _mean(label.temporal_ap_percent for label in labels),
        _mean(label.box_iou_percent for label in labels),
    )


def _common_shape(found: Moments, truth: Moments) -> str:
    """Any find can say that a video shows an event. Otherwise only like is compared with like."""
    first = (truth or found)[0]
    for moment in [*truth, *(() if first.is_whole_video else found)]:
        if moment.shape != first.shape:
            raise moment.error(f"is {moment.shape}, but {first.origin or 'another of its label'} is {first.shape}")
    return first.shape


def _score_videos(label: str, found: Moments, truth: Moments, videos: Collection[Path | None]) -> LabelScore:
    true_videos, matched = {moment.video for moment in truth}, {moment.video for moment in found if moment.match}
    best = {moment.video: _score_of(moment) for moment in sorted(found, key=_score_of)}
    ranked = [(best.get(video, -math.inf), video in true_videos) for video in videos]
    counts = len(matched & true_videos), len(matched), len(true_videos)
    precision = average_precision_percent(ranked, len(true_videos), interpolate=False) if truth else None
    return LabelScore(label, *counts, f_percent(*counts), ranking_ap_percent=precision)


def _score_places(label: str, found: Moments, truth: Moments, rule: Rule) -> LabelScore:
    is_span, in_frames = (truth or found)[0].is_span, rule.is_in_frames([*truth, *found])

    def by_video(moments: Moments) -> dict[Path | None, Moments]:
        moments = _placed(moments) if any(None in _place_of(moment, in_frames) for moment in moments) else moments
        return Moments(sorted(moments, key=_score_of, reverse=True)).grouped(lambda moment: moment.video)

    found_in, truth_in = by_video(found), by_video(truth)
    counts, scored_hits, box_overlaps = [], [], []
    for video in truth_in | found_in:
        picks, truths = found_in.get(video, Moments()), truth_in.get(video, Moments())
        pairs = dict(pairs_of(picks, truths, rule, in_frames))
        counts.append((len(pairs), len(picks), len(truths)))
        scored_hits += [(_score_of(moment), number in pairs) for number, moment in enumerate(picks)]
        box_overlaps += [_box_overlap(picks[number].box, truths[true].box) for number, true in pairs.items()]
    right, true_boxes = sum(count[0] for count in counts), sum(moment.box is not None for moment in truth)
    return LabelScore(
        label,
        right,
        len(found),
        len(truth),
        f_percent(right, len(found), len(truth)) if is_span else mean(f_percent(*count) for count in counts),
        None,
        average_precision_percent(scored_hits, len(truth), interpolate=True) if is_span and truth else None,
        100 * sum(box_overlaps) / true_boxes if true_boxes else None,
    )


def _score_of(moment: Moment) -> float:
    return float(moment.match) if moment.score is None else moment.score


def _box_overlap(found: Box | None, true: Box | None) -> float:
    return float(overlaps(np.array(found.corners), np.array(true.corners))) if found and true else 0


def _mean(percentages: Iterable[float | None]) -> float | None:
    known = [percent for percent in percentages if percent is not None]
    return mean(known) if known else None


def _with_videos(moments: Moments, others: Moments) -> Moments:
    """Rows that name no video are in the other table's only one."""
    videos = others.videos
    for moment in moments:
        if moment.video is None and len(videos) > 1:
            raise moment.error("names no video, and the other table has several")
    only = videos[0] if len(videos) == 1 else None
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
