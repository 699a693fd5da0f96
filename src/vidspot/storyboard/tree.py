"""A tree of keyframes, and how far one has to click in it.

It is flat, and nothing here recurses, since the unbalanced trees can be thousands of levels deep.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from vidspot.media import Frames


class Tree:
    """Nodes are numbers. The first are the keyframes; each later one comes after its children, and the root is last."""

    def __init__(self, keyframe_count: int) -> None:
        self.keyframe_count = keyframe_count
        self.children: list[tuple[int, ...]] = [()] * keyframe_count

    def add(self, children: Sequence[int]) -> int:
        """A parent for these nodes. One node needs none."""
        if len(children) == 1:
            return children[0]
        self.children.append(tuple(children))
        return len(self.children) - 1

    @property
    def root(self) -> int:
        return len(self.children) - 1

    def members(self, node: int) -> Frames:
        """The keyframes under a node, in time order."""
        order, starts, stops = self._layout
        return np.sort(order[starts[node] : stops[node]])

    @cached_property
    def depths(self) -> list[int]:
        depths = [0] * len(self.children)
        for node in reversed(range(self.root)):
            depths[node] = depths[self._parents[node]] + 1
        return depths

    @property
    def height(self) -> int:
        return max(self.depths)

    @property
    def steps_to_match(self) -> float:
        """The mean number of zooms to a keyframe, with the final pick."""
        return float(np.mean(self.depths[: self.keyframe_count]))

    @property
    def steps_to_next(self) -> float:
        """The mean number of zooms, out and in, from where a keyframe shows to where the next in time does."""
        steps, parents = 0, self._parents
        for keyframe in range(1, self.keyframe_count):
            here, there = parents[keyframe - 1], parents[keyframe]
            while here != there:  # A node's ancestors all have higher numbers.
                here, there, steps = parents[min(here, there)], max(here, there), steps + 1
        return steps / max(self.keyframe_count - 1, 1)

    @cached_property
    def _parents(self) -> dict[int, int]:
        return {child: node for node, children in enumerate(self.children) for child in children}

    @cached_property
    def _layout(self) -> tuple[Frames, list[int], list[int]]:
        """An order of the keyframes in which each node's are a run, and each run's start and stop."""
        sizes: list[int] = []
        for children in self.children:
            sizes.append(sum(sizes[child] for child in children) or 1)
        starts = [0] * len(sizes)
        for node in reversed(range(len(sizes))):
            start = starts[node]
            for child in self.children[node]:
                starts[child], start = start, start + sizes[child]
        stops = [start + size for start, size in zip(starts, sizes, strict=True)]
        return np.argsort(starts[: self.keyframe_count]), starts, stops
