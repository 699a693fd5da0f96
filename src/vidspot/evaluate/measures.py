"""The papers' measures, on plain numbers."""

import bisect
from collections.abc import Mapping, Sequence


def count_matches(found: Sequence[float], truth: Sequence[float], tolerance: float) -> int:
    """One to one, closest pairs first."""
    truth, reach = sorted(truth), tolerance + 1e-6
    pairs = sorted(
        (abs(place - truth[true]), number, true)
        for number, place in enumerate(sorted(found))
        for true in range(bisect.bisect_left(truth, place - reach), bisect.bisect_right(truth, place + reach))
    )
    used_finds, used_truths = set(), set()
    for _, number, true in pairs:
        if number not in used_finds and true not in used_truths:
            used_finds.add(number)
            used_truths.add(true)
    return len(used_finds)


def f_percent(right: int, found: int, true: int) -> float:
    return 200 * right / (found + true) if right else 0


def correct_events(best_frames: Mapping[str, int], true_frames: Mapping[str, int]) -> list[bool]:
    """GolfDB's test of each event in one swing: within a thirtieth of the time from address to impact."""
    tolerance = max(round((true_frames["impact"] - true_frames["address"]) / 30), 1)
    return [
        label in best_frames and abs(best_frames[label] - frame) <= tolerance for label, frame in true_frames.items()
    ]
