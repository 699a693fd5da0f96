"""The one-call functions."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path

from vidspot.detector import Detector, Region
from vidspot.errors import InputError, ModelMissing, SearchWarning
from vidspot.evaluate.scores import Rule, Scores, score_moments
from vidspot.export import EXPORTERS
from vidspot.features import meaning
from vidspot.features.models import weights_of
from vidspot.files import PathLike, check_output
from vidspot.gathering import At, Like, Text, gather
from vidspot.index import Footage, open_video
from vidspot.jobs import Tally, Videos, run_on_each, running_on
from vidspot.media import one_video
from vidspot.moments import Moment, Moments, parse_place
from vidspot.searching import IndexJob
from vidspot.storyboard import Storyboard, storyboard_of
from vidspot.teaching import teach

Table = PathLike | Iterable[Moment]


def find(
    videos: Videos,
    *,
    like: Like | None = None,
    at: At = (),
    text: Text = (),
    threshold: float = 0.5,
    top: int | None = None,
    region: Region | None = None,
    mirror: bool = False,
    method: str = "default",
    backbone: str | None = None,
    device: str | None = None,
    scheduler: str | None = None,
) -> Moments:
    """Find the moments in `videos` that are like the examples: key frames, or spans, with boxes if they have them.

    Args:
        videos: A video, a folder of them, or several of either.
        like: A moments table, moments, a detector or its file, a still, a clip or a folder of either; or several.
        at: Places in the first video: seconds, or text such as "1:23.5", "2505f" or "1:20-1:26".
        text: A sentence that describes the moment, or several. Each is a label.
        threshold: The least score, from 0 to 1. At 0 every candidate is returned.
        top: Keep only the best so many for each video and label.
        region: Look only at (x, y, width, height), in the first video's displayed pixels.
        mirror: Also accept the mirror image.
        method: "default", or a paper's: "ufskfe", "mediamill", "bow" or "clusters", with any options after a colon.
        backbone: The network of a paper's method.
        device: "auto" (the default), "cpu" or "cuda".
        scheduler: The address of a Dask scheduler, whose workers see the videos and the cache where this process does.

    A video or stretch that cannot be read gives a `SearchWarning`, and the rest is searched.
    """
    examples = gather(like, at, videos, text)
    with running_on(device, scheduler):
        detector = teach(examples, region=region, method=method, backbone=backbone, only_to="find")
        return detector.find(examples.searched, threshold=threshold, top=top, region=region, mirror=mirror)


def rank(
    videos: Videos,
    *,
    like: Like | None = None,
    at: At = (),
    text: Text = (),
    threshold: float = 0.5,
    top: int | None = None,
    region: Region | None = None,
    mirror: bool = False,
    method: str = "default",
    backbone: str | None = None,
    device: str | None = None,
    scheduler: str | None = None,
) -> Moments:
    """A row for every video and label, best first, with the time of its best evidence.

    The options are those of `find`, but a video under `threshold` stays in the table with `match` false, and
    `top` keeps the best so many videos for each label.
    """
    examples = gather(like, at, videos, text)
    with running_on(device, scheduler):
        detector = teach(examples, region=region, method=method, backbone=backbone, only_to="rank")
        return detector.rank(examples.searched, threshold=threshold, top=top, region=region, mirror=mirror)


def learn(
    like: Like | None = None,
    *,
    text: Text = (),
    region: Region | None = None,
    mirror: bool = False,
    method: str = "default",
    backbone: str | None = None,
    device: str | None = None,
) -> Detector:
    """Learn a detector to save or to search with. The options are those of `find`, and stay with the detector."""
    examples = gather(like, text=text)
    if examples.detectors:
        raise InputError("that is a detector already; learn from marks, stills, clips or sentences")
    with running_on(device):
        return teach(examples, region=region, mirror=mirror, method=method, backbone=backbone)


def build_index(videos: Videos, *, device: str | None = None, scheduler: str | None = None) -> Tally:
    """Compute now what any search would scan, so that later searches need not decode it."""
    tally, for_sentences = Tally(), True
    try:
        weights_of(meaning.REPOSITORY)
    except ModelMissing as error:
        for_sentences = False
        warnings.warn(SearchWarning(f"not indexing for sentences or ranking: {error}"), stacklevel=2)
    with running_on(device, scheduler):
        run_on_each(videos, IndexJob(for_sentences), tally)
    return tally


def build_storyboard(
    video: PathLike, *, wanted: str = "clip", tree: str | None = None, branching: int = 4
) -> Storyboard:
    """The video's keyframes in a tree: the one that suits finding a "clip" or a "still", or else `tree`."""
    with open_video(one_video(Path(video))) as opened:
        return storyboard_of(Footage(opened), wanted, tree, branching)


def score(found: Table, truth: Table, *, within: str | float = "20f", overlap: float = 0.5) -> Scores:
    """How well `found` matches `truth`.

    A key frame is right `within` seconds of a true one, or frames if "6f". A span is right if its intersection
    with a true one is at least `overlap` of their union.
    """
    return score_moments(table_of(found), table_of(truth), Rule(parse_place(str(within), "--within"), overlap))


def export_moments(moments: Table, *, to: str, output: PathLike) -> list[Path]:
    """Write the moments in one of the `export` command's formats. Returns the files.

    `output` is a folder for "stills" and "clips", and for a format that describes one video if there are several.
    """
    if to not in EXPORTERS:
        raise InputError(f"cannot export to {to!r}; there are: {', '.join(EXPORTERS)}")
    table = table_of(moments)
    if to in ("sheet", "summary") or Path(output).is_file():
        tables = [Path(moments)] if isinstance(moments, str | os.PathLike) else []
        check_output(Path(output), table.videos + tables)
    return EXPORTERS[to](table.filter(lambda moment: moment.match), Path(output))


def table_of(table: Table) -> Moments:
    return Moments.load(table) if isinstance(table, str | os.PathLike) else Moments(table)
