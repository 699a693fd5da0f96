"""The three trees that keep time order and a small height: complete, backtrack-balanced and split-balanced.

A cutter takes a run of keyframes (start, stop) and the height left for it, and gives the edges of its children.
"""

import heapq
import itertools
from collections.abc import Callable

import numpy as np

from vidspot.storyboard.keyframes import Keyframes
from vidspot.storyboard.tree import Tree

_PADDING, _DURATION_RATIO = 1.08, 3


def complete_tree(keyframes: Keyframes, branching: int) -> Tree:
    def cut(start: int, stop: int, _: int) -> list[int]:
        return _equal_cuts(start, stop, branching)

    return _grown(len(keyframes), branching, _least_height(len(keyframes), branching), cut)


def split_balanced_tree(keyframes: Keyframes, branching: int) -> Tree:
    """From equal parts, keep moving the weakest boundary to the strongest place that its neighbours allow."""
    height = _least_height(len(keyframes), branching / _PADDING)
    return _grown(len(keyframes), branching, height, _splitter(keyframes, branching, branching))


def split_balanced_level(keyframes: Keyframes, branching: int) -> list[int]:
    """The edges of the root's children alone. Each is small enough that splitting it anew adds no level."""
    count, growth = len(keyframes), branching / _PADDING
    if count <= branching:
        return list(range(count + 1))
    return _splitter(keyframes, branching, growth)(0, count, _least_height(count, growth))


def _splitter(keyframes: Keyframes, branching: int, growth: float) -> Callable[[int, int, int], list[int]]:
    strengths, edges_seconds = keyframes.boundaries, keyframes.edges_seconds

    def cut(start: int, stop: int, height: int) -> list[int]:
        cuts, usual_seconds = (
            _equal_cuts(start, stop, branching),
            (edges_seconds[stop] - edges_seconds[start]) / branching,
        )

        def moved(number: int) -> bool:
            places = np.arange(cuts[number - 1] + 1, cuts[number + 1])
            places = places[strengths[places] > strengths[cuts[number]]]
            for neighbour in cuts[number - 1], cuts[number + 1]:
                ratios = np.abs(edges_seconds[places] - edges_seconds[neighbour]) / usual_seconds
                fits = np.abs(places - neighbour) <= growth ** (height - 1)
                places = places[fits & (ratios >= 1 / _DURATION_RATIO) & (ratios <= _DURATION_RATIO)]
            if len(places):
                cuts[number] = int(places[strengths[places].argmax()])
            return len(places) > 0

        while any(moved(number) for number in sorted(range(1, branching), key=lambda n: strengths[cuts[n]])):
            pass
        return cuts

    return cut


def backtrack_balanced_tree(keyframes: Keyframes, branching: int) -> Tree:
    """Merge neighbours across the weakest boundaries, within the height. Undo a cluster that cannot be divided."""
    count, strengths = len(keyframes), keyframes.boundaries.tolist()
    solved: dict[tuple[int, int, int], list[int] | None] = {}

    def merged(start: int, stop: int, height: int) -> list[int] | None:
        largest, parts = branching ** (height - 1), stop - start
        before, after = {p: p - 1 for p in range(start + 1, stop + 1)}, {p: p + 1 for p in range(start, stop)}
        pairs = sorted((strengths[p], 2, p - 1, p, p + 1) for p in range(start + 1, stop))
        while parts > branching:
            if not pairs:
                return None
            _, size, low, place, high = heapq.heappop(pairs)
            is_current = after.get(low) == place and after.get(place) == high
            if is_current and size <= largest and solved.get((low, high, height - 1), []) is not None:
                after[low], before[high], parts = after.pop(place), low, parts - 1
                if low > start:
                    heapq.heappush(pairs, (strengths[low], high - before[low], before[low], low, high))
                if high < stop:
                    heapq.heappush(pairs, (strengths[high], after[high] - low, low, high, after[high]))
        return [*sorted(after), stop]

    def can_divide(start: int, stop: int, height: int) -> bool:
        if stop - start > branching and (start, stop, height) not in solved:
            # A part that fails is now banned, so the next merging goes round it.
            while (cuts := merged(start, stop, height)) and not all(
                can_divide(*part, height - 1) for part in itertools.pairwise(cuts)
            ):
                pass
            solved[start, stop, height] = cuts
        return solved.get((start, stop, height), []) is not None

    height = next(each for each in itertools.count(_least_height(count, branching)) if can_divide(0, count, each))
    return _grown(count, branching, height, lambda *run: solved[run] or [])


def _least_height(count: int, branching: float) -> int:
    return next(height for height in itertools.count(1) if branching**height >= count)


def _equal_cuts(start: int, stop: int, branching: int) -> list[int]:
    return [start + number * (stop - start) // branching for number in range(branching + 1)]


def _grown(count: int, branching: int, height: int, cut: Callable[[int, int, int], list[int]]) -> Tree:
    tree = Tree(count)

    def grow(start: int, stop: int, height: int) -> int:
        if stop - start <= branching:
            return tree.add(range(start, stop))
        return tree.add([grow(*part, height - 1) for part in itertools.pairwise(cut(start, stop, height))])

    grow(0, count, height)
    return tree
