"""Compare the five keyframe trees as their paper does, and time each on an hour's keyframes.

    python benchmarks/trees.py VIDEO...

As in the paper: 3 keyframes a second from the first 3 minutes, thinned evenly to 48, 64, 128 and 256, and 4 children
to a node. The hour is the videos' keyframes joined, and repeated if need be.
"""

import sys
import time
from pathlib import Path

import numpy as np

from vidspot.index import Footage, open_video
from vidspot.storyboard import TREES
from vidspot.storyboard.keyframes import MOST_KEYFRAMES, Keyframes, keyframes_of

COUNTS, BRANCHING, LONGEST_SECONDS = (48, 64, 128, 256), 4, 180


def thinned(keyframes: Keyframes, count: int, available: int) -> Keyframes:
    kept = np.linspace(0, available - 1, count).round().astype(int)
    boundaries = np.append(0, np.maximum.reduceat(keyframes.boundaries[:available], kept[:-1] + 1))
    edges_seconds = keyframes.edges_seconds[np.append(kept, available)]
    return Keyframes(keyframes.frames[kept], edges_seconds, keyframes.colours[kept], boundaries)


def main() -> None:
    videos, sets = [keyframes_of(Footage(open_video(Path(path))), 1 / 3) for path in sys.argv[1:]], []
    for keyframes in videos:
        available = int((keyframes.edges_seconds[:-1] < LONGEST_SECONDS).sum())
        sets += [thinned(keyframes, count, available) for count in COUNTS if count <= available]
    rows = np.arange(MOST_KEYFRAMES) % sum(map(len, videos))
    colours, boundaries = (
        np.concatenate([getattr(v, name) for v in videos])[rows] for name in ("colours", "boundaries")
    )
    hour = Keyframes(np.arange(MOST_KEYFRAMES), np.arange(MOST_KEYFRAMES + 1) / 2, colours, boundaries)

    print(f"{len(sets)} sets of keyframes\n{'':20}{'tallest':>8}{'to match':>10}{'to next':>9}{'hour, s':>9}")
    for name, build in TREES.items():
        trees, start = [build(keyframes, BRANCHING) for keyframes in sets], time.perf_counter()
        build(hour, BRANCHING)
        seconds = time.perf_counter() - start
        to_match, to_next = np.mean([(tree.steps_to_match, tree.steps_to_next) for tree in trees], axis=0)
        print(
            f"{name:20}{max(tree.height for tree in trees):8}{to_match:10.2f}{to_next:9.2f}{seconds:9.2f}", flush=True
        )


if __name__ == "__main__":
    main()
