"""The one-call functions that serve the papers: comparing methods, histograms of words, and the ImageNet Shuffle."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from vidspot.api import Table, table_of
from vidspot.comparing import Contest
from vidspot.detector import Detector
from vidspot.errors import InputError
from vidspot.evaluate.charts import histogram_chart
from vidspot.evaluate.report import Trial, write_report, write_table
from vidspot.evaluate.scores import Rule
from vidspot.export.plot import check_plot_name, save_chart
from vidspot.features import Floats
from vidspot.features.trajectories import DESCRIPTORS
from vidspot.features.trajectories.text import read_tracks
from vidspot.files import PathLike, check_output
from vidspot.gathering import At, Like, Text, gather
from vidspot.index import Footage, placed
from vidspot.jobs import Videos, named_paths
from vidspot.moments import Moment, Moments, format_clock, parse_place
from vidspot.moments.cells import csv_text, save_csv
from vidspot.papers.bow import BowFinder
from vidspot.papers.hierarchy import read_classes, read_parents, write_merged
from vidspot.papers.shuffle import MergedClass, shuffled

_MOST_DRAWN = 60


def compare(
    truth: Table,
    *,
    like: Like | None = None,
    text: Text = (),
    methods: Sequence[str] = (),
    backbones: Sequence[str] = (),
    within: str | float = "20f",
    overlap: float = 0.5,
    shares_index: bool = False,
    output: PathLike | None = None,
) -> list[Trial]:
    """Run each method on the truth's videos. `output` is an HTML report, and gets a CSV beside it.

    Args:
        methods: By default, the default and each paper's that answers the question.
        backbones: Each method that runs a network is tried with each of these.
        within, overlap: As for `score`.
        shares_index: Use the index. Otherwise each method starts from an empty one, so that the times are fair.
    """
    table, rule = table_of(truth), Rule(parse_place(str(within), "--within"), overlap)
    examples = gather(like, videos=table.videos, text=text)
    contest = Contest.of(examples, table, rule)
    entrants = contest.entrants(
        [methods] if isinstance(methods, str) else methods, [backbones] if isinstance(backbones, str) else backbones
    )
    if output:
        if Path(output).suffix.lower() not in (".html", ".htm"):
            raise InputError(f"{output}: a report's name must end in .html")
        for path in Path(output), Path(output).with_suffix(".csv"):
            check_output(path, [*examples.files, *([Path(truth)] if isinstance(truth, str | os.PathLike) else [])])
    trials = contest.run(entrants, shares_index=shares_index)
    if output:
        counts = sum(row.match for row in contest.truth), len(contest.truth.videos)
        near = (
            f"{rule.tolerance.time_seconds:g} s" if rule.tolerance.frame is None else f"{rule.tolerance.frame} frames"
        )
        about = (
            f"True moments: {counts[0]}, not counting the marks. Videos: {counts[1]}. F is at the default threshold; "
            f"a key frame is right within {near}, and a span at an overlap of {overlap:g}. Seconds are for "
            f"learning and searching, {'with a shared index' if shares_index else 'each from an empty index'}."
        )
        write_report(trials, about, Path(output))
        write_table(trials, Path(output).with_suffix(".csv"))
    return trials


def histograms(
    detector: Detector | PathLike,
    videos: Videos = (),
    *,
    at: At = (),
    tracks: PathLike | Iterable[PathLike] = (),
    output: PathLike | None = None,
) -> list[tuple[str, Floats]]:
    """A bow detector's histograms, with their names: each class's, then those of the videos and text files.

    With `at`, those of these ranges in the first video instead of whole videos. `output` is a CSV or a plot.
    """
    loaded = detector if isinstance(detector, Detector) else Detector.load(detector)
    if not isinstance(finder := next(iter(loaded.finders), None), BowFinder):
        raise InputError(f"{detector}: has no histograms; learn it with --method bow")
    examples, files = gather(None, at, videos), named_paths(tracks)
    if output:
        check_output(Path(output), [*examples.files, *files, *([] if loaded is detector else [Path(str(detector))])])
        if Path(output).suffix.lower() != ".csv":
            check_plot_name(Path(output))
    named = list(zip(finder.classes, finder.class_histograms, strict=True))
    for video, own in placed(examples.moments or Moments(map(Moment, examples.searched))):
        if point := next((moment for moment in own if moment.shape == "a single frame"), None):
            raise point.error("a window needs a start and an end, such as 1:20-1:30")
        starts, ends = np.array([(moment.frame or 0, moment.end_frame or len(video)) for moment in own]).T
        edges = video.timeline.edges_seconds.clip(0)[np.column_stack([starts, ends])]
        names = [f"{video.path.name} {format_clock(start)}-{format_clock(end)}" for start, end in edges]
        with video:
            named += zip(names, finder.vectors(Footage(video, loaded.crop), starts, ends), strict=True)
    for path in files:
        words = map(finder.codebook.encode, read_tracks(path))
        counts = sum(map(finder.codebook.counts, words), np.zeros(finder.class_histograms.shape[1]))
        named.append((path.name, counts / max(counts.sum() / len(DESCRIPTORS), 1)))
    if output and Path(output).suffix.lower() == ".csv":
        places = [(descriptor, word) for descriptor in DESCRIPTORS for word in range(len(finder.codebook.centres))]
        # In percent, since a table has four decimals.
        rows = (
            (*place, *shares)
            for place, shares in zip(places, (100 * np.array([h for _, h in named]).T).tolist(), strict=True)
        )
        save_csv(Path(output), csv_text([("descriptor", "word", *(name for name, _ in named)), *rows]))
    elif output:
        if len(named) > _MOST_DRAWN:
            raise InputError(f"{output}: {len(named)} histograms are too many to draw; the limit is {_MOST_DRAWN}")
        save_chart(histogram_chart(named), Path(output))
    return named


def shuffle(
    classes: PathLike,
    parents: PathLike,
    *,
    bind: int = 3000,
    promote: int = 200,
    subsample: int = 2000,
    output: PathLike | None = None,
) -> list[MergedClass]:
    """Merge a hierarchy's classes until they are fit to train on. The thresholds are numbers of images."""
    if output:
        check_output(Path(output), [Path(classes), Path(parents)])
    images, titles = read_classes(Path(classes))
    merged = shuffled(images, read_parents(Path(parents), list(images)), bind, promote, subsample)
    if output:
        write_merged(merged, titles, Path(output))
    return merged
