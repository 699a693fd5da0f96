"""A video's keyframes in the tree that suits what the user is looking for."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vidspot.errors import InputError
from vidspot.index import Footage
from vidspot.moments import Moment, Moments, format_clock
from vidspot.storyboard.balanced import backtrack_balanced_tree, complete_tree, split_balanced_tree
from vidspot.storyboard.keyframes import Keyframes, keyframes_of, sample
from vidspot.storyboard.linked import temporal_visual_tree, visual_tree
from vidspot.storyboard.tree import Tree

TREES: dict[str, Callable[[Keyframes, int], Tree]] = {
    "visual": visual_tree,
    "temporal-visual": temporal_visual_tree,
    "complete": complete_tree,
    "backtrack-balanced": backtrack_balanced_tree,
    "split-balanced": split_balanced_tree,
}
MOST_BRANCHING = 64
_FAR_SECONDS, _CODING_NOISE = 10, 0.02


@dataclass(frozen=True)
class Storyboard:
    video: Path
    keyframes: Keyframes
    kind: str
    """One of `TREES`."""
    tree: Tree

    def representative(self, node: int) -> int:
        """The frame of the node's keyframe that is most like its others."""
        return self.keyframes.representative(self.tree.members(node))

    def stretches_seconds(self, node: int) -> list[tuple[float, float]]:
        """The parts of the video that the node stands for. Only in the visual tree can there be several."""
        members = self.tree.members(node)
        breaks, edges = np.flatnonzero(np.diff(members) > 1), self.keyframes.edges_seconds.round(3)
        starts, stops = members[np.append(0, breaks + 1)], members[np.append(breaks, -1)] + 1
        return list(zip(edges[starts].tolist(), edges[stops].tolist(), strict=True))

    def overview(self, most: int = 16) -> Moments:
        """A frame for each of at most so many nodes that cover the video, got by opening the largest."""
        tree, nodes = self.tree, [self.tree.root]
        while fitting := [node for node in nodes if 0 < len(tree.children[node]) <= most + 1 - len(nodes)]:
            nodes.remove(largest := max(fitting, key=lambda node: len(tree.members(node))))
            nodes += tree.children[largest]
        moments = (Moment(self.video, self._caption(node), frame=self.representative(node)) for node in nodes)
        return Moments(sorted(moments, key=lambda moment: moment.frame or 0))

    def to_json(self) -> str:
        tree = self.tree
        nodes = [
            {"frame": self.representative(node), "stretches": self.stretches_seconds(node), "children": children}
            for node, children in enumerate(tree.children)
        ]
        steps = {"steps_to_match": round(tree.steps_to_match, 3), "steps_to_next": round(tree.steps_to_next, 3)}
        facts = {"video": self.video.name, "tree": self.kind, "height": tree.height, **steps}
        return json.dumps(facts | {"root": tree.root, "nodes": nodes})

    def _caption(self, node: int) -> str:
        stretches = self.stretches_seconds(node)
        if len(stretches) > 1:
            return f"{format_clock(sum(end - start for start, end in stretches))} in {len(stretches)} places"
        return " to ".join(map(format_clock, stretches[0]))


def storyboard_of(footage: Footage, wanted: str, tree: str | None, branching: int) -> Storyboard:
    if wanted not in ("clip", "still"):
        raise InputError(f"a storyboard is for finding a 'clip' or a 'still', not {wanted!r}")
    if tree is not None and tree not in TREES:
        raise InputError(f"there is no tree {tree!r}; there are: {', '.join(TREES)}")
    if not 2 <= branching <= MOST_BRANCHING:
        raise InputError(f"the branching must be from 2 to {MOST_BRANCHING}, not {branching}")
    keyframes = keyframes_of(footage)
    if tree is None:
        tree = "visual" if wanted == "still" else "split-balanced" if is_repetitive(keyframes) else "backtrack-balanced"
    return Storyboard(footage.video.path.absolute(), keyframes, tree, TREES[tree](keyframes, branching))


def is_repetitive(keyframes: Keyframes) -> bool:
    """Whether most keyframes have another, far away in time, that is as like them as neighbours usually are."""
    if len(keyframes) < 2:
        return False
    some, seconds = sample(np.arange(len(keyframes))), keyframes.edges_seconds[:-1]
    usual = np.median(np.abs(np.diff(keyframes.colours, axis=0)).sum(1)) / 2
    is_far = np.abs(seconds[some, None] - seconds) > _FAR_SECONDS
    return bool(((keyframes.distances(some, slice(None)) <= usual + _CODING_NOISE) & is_far).any(1).mean() > 0.5)
