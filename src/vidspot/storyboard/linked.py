"""The two complete-link trees: by colour alone, and merging only neighbours in time."""

import heapq
from collections.abc import Sequence

from vidspot.storyboard.keyframes import Keyframes
from vidspot.storyboard.tree import Tree

Merge = tuple[int, int, float]
"""Two clusters and their distance. The keyframes are the first clusters, and each merge makes the next."""


def visual_tree(keyframes: Keyframes, branching: int) -> Tree:
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import pdist

    if len(keyframes) < 2:
        return Tree(len(keyframes))
    rows = linkage(pdist(keyframes.colours[:, keyframes.colours.any(0)], "cityblock"), "complete")
    return _widened([(int(first), int(second), distance) for first, second, distance, _ in rows.tolist()], branching)


def temporal_visual_tree(keyframes: Keyframes, branching: int) -> Tree:
    count, merges = len(keyframes), list[Merge]()
    # The live clusters, as runs of keyframes: each one's number and stop by its start, and its start by its stop.
    cluster_at, stop_of = list(range(count)), list(range(1, count + 1))
    start_of = list(range(-1, count))

    def pair(start: int, middle: int, stop: int) -> tuple[float, int, int, int, int]:
        distance = float(keyframes.distances(slice(start, middle), slice(middle, stop)).max())
        return distance, stop - start, start, middle, stop

    pairs = sorted(pair(start, start + 1, start + 2) for start in range(count - 1))
    while pairs:
        distance, _, start, middle, stop = heapq.heappop(pairs)
        if (stop_of[start], stop_of[middle]) == (middle, stop):
            merges.append((cluster_at[start], cluster_at[middle], distance))
            cluster_at[start], stop_of[start], stop_of[middle], start_of[stop] = (
                count + len(merges) - 1,
                stop,
                -1,
                start,
            )
            if start > 0:
                heapq.heappush(pairs, pair(start_of[start], start, stop))
            if stop < count:
                heapq.heappush(pairs, pair(start, stop, stop_of[stop]))
    return _widened(merges, branching)


def _widened(merges: Sequence[Merge], branching: int) -> Tree:
    """From two children a node to `branching`, by opening the child that was merged at the greatest distance."""
    count = len(merges) + 1
    earliest, children_of, waiting = list(range(count)), {}, [2 * count - 2] if merges else []
    for first, second, _ in merges:
        earliest.append(min(earliest[first], earliest[second]))
    while waiting:
        children = [cluster := waiting.pop()]
        while len(children) < branching and (closed := [child for child in children if child >= count]):
            children.remove(widest := max(closed, key=lambda child: (merges[child - count][2], child)))
            children += merges[widest - count][:2]
        children_of[cluster] = sorted(children, key=earliest.__getitem__)
        waiting += (child for child in children if child >= count)
    tree, node_of = Tree(count), dict[int, int]()
    for cluster in sorted(children_of):
        node_of[cluster] = tree.add([node_of.get(child, child) for child in children_of[cluster]])
    return tree
