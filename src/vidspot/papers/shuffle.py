"""The ImageNet Shuffle (Mettes, Koelma and Snoek): roll, bind, promote and subsample a class hierarchy."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from vidspot.errors import InputError


@dataclass(frozen=True)
class MergedClass:
    name: str
    images: int
    """Of all its members."""
    kept: dict[str, int]
    """How many images to take from each member."""


def shuffled(
    images: Mapping[str, int], parent_of: Mapping[str, str], bind: int, promote: int, subsample: int
) -> list[MergedClass]:
    """`parent_of` must have no cycle. A class that only it names has no images of its own."""
    if min(bind, promote) < 0 or subsample < 1:
        raise InputError("bind and promote cannot be negative, and subsample must be 1 or more")
    members = {
        name: {name: images[name]} if images.get(name) else {}
        for name in sorted({*images, *parent_of, *parent_of.values()})
    }
    children: dict[str, list[str]] = {name: [] for name in members}
    for name in (name for name in members if name in parent_of):
        children[parent_of[name]].append(name)
    order = [name for name in members if name not in parent_of]
    for name in order:
        order += children[name]

    # From the leaves up. A class that is merged away hands its images and its children to its parent.
    totals: dict[str, int] = {}
    for name in reversed(order):
        filled = [child for child in children[name] if totals[child]]
        totals[name] = images.get(name, 0) + sum(totals[child] for child in filled)
        for child in filled:
            is_rolled, is_bound = len(filled) == 1, totals[name] < bind
            if is_rolled or is_bound or sum(members[child].values()) < promote:
                members[name] |= members.pop(child)
    random, merged = np.random.default_rng(0), []
    for name, own in members.items():
        if total := sum(own.values()):
            counts = list(own.values())
            kept = random.multivariate_hypergeometric(counts, subsample).tolist() if total > subsample else counts
            merged.append(MergedClass(name, total, dict(zip(own, kept, strict=True))))
    return merged
