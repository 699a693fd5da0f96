"""Review with the truth standing in for the user, and print F after each correction.

    python benchmarks/review.py TRUTH [--marks N] [--within 1f | --overlap 0.3]

TRUTH is for one video. Each label's first N rows are the marks. As on the page, the most doubtful find is offered; it
is accepted (nudged to its true place) or rejected. F is that of the whole answer, marks included.
"""

import argparse
from dataclasses import replace

import vidspot
from vidspot import Moments

CORRECTIONS, LEAST_OFFERED = 10, 0.35


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("truth")
    parser.add_argument("--marks", type=int, default=1)
    parser.add_argument("--within", default="1f")
    parser.add_argument("--overlap", type=float, default=0.3)
    arguments = parser.parse_args()
    truth = Moments(replace(moment, box=None) for moment in Moments.load(arguments.truth))
    marks = [mark for group in truth.grouped(lambda moment: moment.label).values() for mark in group[: arguments.marks]]
    for _ in range(CORRECTIONS + 1):
        found = vidspot.find(truth.videos, like=marks, threshold=LEAST_OFFERED)
        sure = found.filter(lambda moment: moment.score >= 0.5)
        print(
            f"{vidspot.score(sure, truth, within=arguments.within, overlap=arguments.overlap).f_percent:.1f}",
            end=" ",
            flush=True,
        )
        if not (unanswered := found.filter(lambda moment: moment.score < 1)):
            break
        offered = min(unanswered, key=lambda moment: abs(moment.score - 0.5))
        same = truth.filter(lambda true, offered=offered: true.label == offered.label and true not in marks)
        near = (true for true in same if vidspot.score([offered], [true], within="10f", overlap=0.1).f_percent)
        marks.append(next(near, replace(offered, match=False)))
        print("+" if marks[-1].match else "-", end=" ")
    print()


if __name__ == "__main__":
    main()
