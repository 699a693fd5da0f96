"""Measure the papers' methods and variants on the evaluation corpus, for docs/papers.md.

    python benchmarks/papers.py CORPUS [ufskfe] [mediamill] [motion] [bow] [cure] [clusters] [trajectories]

The methods share the index, so only the first to need a network's features, or a video's words, pays for them.
"""

import itertools
import statistics
import sys
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

import vidspot
from vidspot import Moments
from vidspot.evaluate.mistakes import without_marks
from vidspot.evaluate.scores import Rule
from vidspot.features.trajectories.extraction import dense_trajectories
from vidspot.index import Footage, open_video
from vidspot.moments import parse_place
from vidspot.papers.segments import windows

CORPUS = Path(sys.argv[1]).resolve()


def table(name: str) -> Moments:
    return Moments.load(CORPUS / name)


def show(name: str, start: float, **figures: float) -> None:
    listed = "  ".join(f"{measure} {value:5.1f}" for measure, value in figures.items())
    print(f"{name:64}{listed}  {time.perf_counter() - start:6.1f} s", flush=True)


def ranked(folder: str, method: str, examples: Moments | None = None) -> float:
    truth = table(f"{folder}/truth.csv")
    rows = vidspot.rank(truth.videos, like=examples or table(f"{folder}/examples.csv"), method=method)
    return vidspot.score(rows, truth).ranking_map_percent


def court(method: str) -> dict[str, float]:
    truth = table("court/reel.csv")
    found = vidspot.find(truth.videos, like=table("court/examples.csv"), method=method, threshold=0)
    sure = vidspot.score(found.filter(lambda find: find.score >= 0.5), truth, overlap=0.3)
    return {"mAP": vidspot.score(found, truth).temporal_map_percent, "F": sure.f_percent, "box": sure.box_iou_percent}


def ufskfe() -> None:
    """F within 6 frames, over every pair of marks. The times are for all ten."""
    truth, rule = table("parlour/truth.csv"), Rule(parse_place("6f"), 0.5)
    variants = [f"distance={name}" for name in ("fused", "deep", "pixels", "binary", "sobel", "ssim", "surf")]
    variants += ["scaling=l2", "distance=pixels,pixel_norm=l2"]
    variants += [f"distance={name},crop=0.25/0.25/0.75/0.75" for name in ("deep", "pixels", "ssim")]
    methods = [f"ufskfe:backbone=resnet50,{variant}" for variant in variants]
    methods += [f"ufskfe:backbone={name},distance=deep" for name in ("resnet18", "inception_v3")]
    for method in [*methods, "default"]:
        start, scores = time.perf_counter(), []
        for marks in map(Moments, itertools.combinations(truth, 2)):
            found = vidspot.find(truth.videos, like=marks, method=method)
            scores.append(
                vidspot.score(*(without_marks(t, marks, rule) for t in (found, truth)), within="6f").f_percent
            )
        show(method, start, F=statistics.mean(scores))


def mediamill() -> None:
    sentence_of = dict(line.split(",", 1) for line in (CORPUS / "events/sentences.csv").read_text().splitlines())
    described = Moments(replace(m, extra={"description": sentence_of[m.label]}) for m in table("events/examples.csv"))
    few = Moments(mark for own in described.grouped(lambda mark: mark.label).values() for mark in own[:2])
    channels = ["average", "probabilities", "differences", "windows", "windows,added_windows=0", "story", "mfcc"]
    channels += ["differences+windows", "differences+windows+story", "differences+windows+story+mfcc"]
    channels += [f"average,backbone={name}" for name in ("resnet50", "resnext50_32x4d", "inception_v3")]
    for method in [*(f"mediamill:channels={each}" for each in channels), "default"]:
        start = time.perf_counter()
        figures = {"events": ranked("events", method, described), "from two": ranked("events", method, few)}
        if "story" not in method and "mfcc" not in method:
            figures["interactions"] = ranked("interactions", method)
        show(method, start, **figures)
    start, truth = time.perf_counter(), table("events/truth.csv")
    truth = [replace(row, label=sentence_of[row.label]) for row in truth]
    unlabelled = [replace(mark, label="moment") for mark in described]
    rows = vidspot.rank(Moments(truth).videos, like=unlabelled, text={row.label for row in truth}, method="mediamill")
    show("mediamill, with no example", start, events=vidspot.score(rows, truth).ranking_map_percent)


def motion() -> None:
    for channels in "trajectories", "differences+windows+trajectories":
        start = time.perf_counter()
        show(method := f"mediamill:channels={channels}", start, interactions=ranked("interactions", method))


def bow() -> None:
    """The study's failure, its three next steps, and the cure."""
    truth, examples = table("court/reel.csv"), table("court/examples.csv")
    footage = Footage(open_video(truth.videos[0]))
    is_action = np.zeros(len(footage.timeline), bool)
    for true in truth:
        is_action[true.frame : true.end_frame] = True
    spans = [range(true.frame, true.end_frame) for true in truth]
    start = time.perf_counter()
    show("bow on trimmed clips", start, interactions=ranked("interactions", "bow"))
    for method in "bow:background=no,window_seconds=10,overlap=0", "bow:background=no", "bow":
        start, [finder] = time.perf_counter(), vidspot.learn(examples, method=method).finders
        show(method, start, **court(method))
        every = windows(footage.timeline, finder.window_seconds, finder.overlap)
        empty = [window for window in every if not is_action[window.start : window.stop].any()]
        classes = np.array(finder.classes)
        print("  Windows with no action go to", Counter(classes[finder.scores(footage, empty).argmax(1)].tolist()))
        mean = finder.vectors(footage, *np.array([(each.start, each.stop) for each in empty]).T).mean(0)
        alike = {
            name: round(float(np.minimum(mean, own).sum() / 4), 2)
            for name, own in zip(finder.classes, finder.class_histograms, strict=True)
        }
        print("  Their mean histogram's intersection with each class's:", alike)
        right = classes[finder.scores(footage, spans).argmax(1)] == [true.label for true in truth]
        print(f"  Windows on the true boundaries: {right.sum()} of {len(right)} right")


def cure() -> None:
    """As in the study: learn from trimmed clips, then slide over footage that shows none of them."""
    truth, other = table("interactions/truth.csv"), Footage(open_video(CORPUS / "absent/other.mp4"))
    half = len(other.timeline) // 2
    for background in [], [vidspot.Moment(other.video.path, frame=0, end_frame=half, match=False)]:
        [finder] = vidspot.learn([*table("interactions/examples.csv"), *background], method="bow").finders
        classes, unseen = (
            np.array(finder.classes),
            [w for w in windows(other.timeline, finder.window_seconds, 0.5) if w.start >= half],
        )
        clips = [(Footage(video := open_video(row.video)), range(len(video)), row.label) for row in truth]
        right = sum(classes[finder.scores(footage, [frames]).argmax()] == label for footage, frames, label in clips)
        print(
            f"{right} of {len(clips)} clips right; windows of other footage go to",
            Counter(classes[finder.scores(other, unseen).argmax(1)].tolist()),
        )


def clusters() -> None:
    for count in 1, 2, 4, 8, 16, 32, 0:
        start, method = time.perf_counter(), f"clusters:count={count}"
        show(method, start, interactions=ranked("interactions", method))
    show("clusters", time.perf_counter(), **court("clusters"))
    for folder in "interactions", "court":
        [finder] = vidspot.learn(table(f"{folder}/examples.csv"), method="clusters").finders
        print("  Chosen:", dict(zip(finder.labels, finder.chosen_counts, strict=True)))
        print("  F of held-out clusters:", (100 * finder.accuracies.mean(1)).round().tolist())


def trajectories() -> None:
    pictures = [picture for _, picture in vidspot.Video(CORPUS / "court/reel.mp4").frames(range(1000))]
    list(dense_trajectories(pictures[:20], range(20)))  # Compiles the loops.
    start = time.perf_counter()
    count = sum(map(len, dense_trajectories(pictures, range(len(pictures)))))
    show(
        f"{count} trajectories in {pictures[0].shape}",
        start,
        frames_per_second=len(pictures) / (time.perf_counter() - start),
    )


PARTS = {part.__name__: part for part in (ufskfe, mediamill, motion, bow, cure, clusters, trajectories)}

if __name__ == "__main__":
    for name in sys.argv[2:] or PARTS:
        PARTS[name]()
