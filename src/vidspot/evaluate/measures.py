"""The papers' measures, on plain numbers."""

import bisect
from collections.abc import Mapping, Sequence

import numpy as np

from vidspot.detect.overlap import overlaps

Pairs = list[tuple[int, int]]
"""Each is the number of a find and of the truth that it matches."""


def match_instants(found: Sequence[float], truth: Sequence[float], tolerance: float) -> Pairs:
    """One to one, closest pairs first."""
    order, reach = sorted(range(len(truth)), key=truth.__getitem__), tolerance + 1e-6
    places = [truth[number] for number in order]
    near = sorted(
        (abs(place - places[true]), place, true, number)
        for number, place in enumerate(found)
        for true in range(bisect.bisect_left(places, place - reach), bisect.bisect_right(places, place + reach))
    )
    truth_of: dict[int, int] = {}
    used = set()
    for _, _, true, number in near:
        if number not in truth_of and true not in used:
            truth_of[number] = order[true]
            used.add(true)
    return list(truth_of.items())


def match_spans(found: Sequence[Sequence[float]], truth: Sequence[Sequence[float]], least_overlap: float) -> Pairs:
    """Each find, in the order given, takes the free truth that it overlaps most."""
    spans, is_free, pairs = np.array(truth, float).reshape(-1, 2), np.ones(len(truth), bool), []
    for number, span in enumerate(found if len(truth) else ()):
        shares = overlaps(np.array(span, float), spans) * is_free
        if shares.max() >= least_overlap - 1e-9:
            pairs.append((number, int(shares.argmax())))
            is_free[pairs[-1][1]] = False
    return pairs


def f_percent(right: int, found: int, true: int) -> float:
    return 200 * right / (found + true) if right else 0


def average_precision_percent(scored_hits: Sequence[tuple[float, bool]], true: int, *, interpolate: bool) -> float:
    """Among equal scores the wrong ones rank first, so that a constant score earns nothing."""
    hits = np.array([hit for _, hit in sorted(scored_hits, key=lambda pair: (-pair[0], pair[1]))], bool)
    precision = np.cumsum(hits) / np.arange(1, len(hits) + 1)
    if interpolate:
        precision = np.maximum.accumulate(precision[::-1])[::-1]
    return float(100 * precision[hits].sum() / true)


def correct_events(best_frames: Mapping[str, int], true_frames: Mapping[str, int]) -> list[bool]:
    """GolfDB's test of each event in one swing: within a thirtieth of the time from address to impact."""
    tolerance = max(round((true_frames["impact"] - true_frames["address"]) / 30), 1)
    return [
        label in best_frames and abs(best_frames[label] - frame) <= tolerance for label, frame in true_frames.items()
    ]
