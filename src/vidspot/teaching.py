"""From whatever a user gives as examples to a detector."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from vidspot.detect.answers import Known
from vidspot.detect.default import learn_default
from vidspot.detect.examples import Mark, Still
from vidspot.detect.sampling import evenly
from vidspot.detector import Detector, Region
from vidspot.detector_file import is_detector_file
from vidspot.errors import InputError
from vidspot.files import VIDEO_SUFFIXES, PathLike
from vidspot.index import Footage, open_video, placed
from vidspot.media import STILL_SUFFIXES, WHOLE_PICTURE, Crop, files_in, read_still
from vidspot.moments import DEFAULT_LABEL, Box, Moment, Moments, parse_place
from vidspot.moments.folders import label_of_folder
from vidspot.papers.ufskfe import DEFAULT_BACKBONE, learn_ufskfe

Example = PathLike | Moment | Detector
Like = Example | Iterable[Example]
"""A moments table, moments, a detector or its file, stills, or a folder of stills; or several of these."""
At = str | float | Iterable[str | float]
"""Places in the first video. A number is seconds; text may be "83.5", "1:23.5" or "2505f"."""

Item = TypeVar("Item")

METHODS = ("default", "ufskfe")
MOST_LABELS = 200
MOST_LEARNED = 1000
"""Of more marks or stills than this, an even sample is learned from. Every mark is still in the answer."""


@dataclass
class Examples:
    moments: list[Moment] = field(default_factory=list)
    stills: list[Still] = field(default_factory=list)
    detectors: list[Detector] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    """All that they came from, which no output may replace."""


def gather(like: Like | None, at: At = (), searched: Sequence[Path] = ()) -> Examples:
    """Read the examples. Those that name no video are in the one that is searched."""
    examples = Examples()
    for example in [like] if isinstance(like, str | os.PathLike | Moment | Detector) else like or ():
        if isinstance(example, Moment):
            examples.moments.append(example)
        elif isinstance(example, Detector):
            examples.detectors.append(example)
        else:
            _read_into(examples, Path(example))
    if len(searched) == 1:
        examples.moments = [replace(moment, video=moment.video or searched[0].resolve()) for moment in examples.moments]
    for place in at if isinstance(at, Iterable) and not isinstance(at, str) else [at]:
        examples.moments.append(replace(parse_place(str(place)), video=searched[0].resolve()))
    examples.moments = list(Moments(examples.moments).with_labels_unified())
    examples.files += Moments(examples.moments).videos
    return examples


def teach(
    examples: Examples,
    searched: Sequence[Path] = (),
    *,
    region: Region | None = None,
    mirror: bool = False,
    method: str = "default",
    backbone: str | None = None,
) -> Detector:
    if method not in METHODS:
        raise InputError(f"there is no method {method!r}; there are: {', '.join(METHODS)}")
    if backbone and method == "default":
        raise InputError("a backbone is for a paper's method, such as ufskfe; the default has its own")
    if examples.detectors:
        if len(examples.detectors) > 1 or examples.moments or examples.stills or method != "default":
            raise InputError("a saved detector is used as it is: give no other examples and no method with it")
        return examples.detectors[0]
    labels = _labels(examples)
    videos = list(placed(examples.moments))
    crop, aspect = WHOLE_PICTURE, 1.0
    if region:
        if searched or videos:
            timeline = (open_video(searched[0]) if searched else videos[0][0]).timeline
            width, height = timeline.width, timeline.height
        else:
            height, width, _ = read_still(examples.stills[0].path).shape
        crop, aspect = Crop.of_region(Box(*region), width, height), width / height

    marks: dict[tuple[str, int, str], tuple[Mark, Known]] = {}
    footage_of: dict[str, Footage] = {}
    for video, moments in videos:
        digest = video.timeline.digest
        footage = footage_of.setdefault(digest, Footage(video, crop))
        for moment in moments:
            # A counter-example with no label is an example of none of them.
            is_for_all = not moment.match and moment.label == DEFAULT_LABEL and DEFAULT_LABEL not in labels
            for label in labels if is_for_all else [moment.label] if moment.label in labels else []:
                frame = moment.frame or 0
                pair = (
                    Mark(footage, frame, label, not moment.match),
                    Known(digest, frame, label, moment.match, dict(moment.extra)),
                )
                if marks.setdefault((digest, frame, label), pair)[1].match != moment.match:
                    raise moment.error(f"frame {frame} is both an example and a counter-example of {label!r}")
    # Sorted, so that the order of a table's rows cannot change the result.
    ordered = [marks[key] for key in sorted(marks)]
    taught = _sample([mark for mark, _ in ordered], lambda mark: (mark.label, mark.is_counter))
    stills = [replace(still, crop=crop, video_aspect=aspect) for still in _sample(examples.stills, lambda s: s.label)]
    try:
        finders = (
            learn_default(taught, stills)
            if method == "default"
            else [learn_ufskfe(taught, stills, backbone or DEFAULT_BACKBONE)]
        )
    finally:
        for footage in footage_of.values():
            footage.release()
    return Detector(list(finders), [known for _, known in ordered], crop, mirror)


def _read_into(examples: Examples, path: Path) -> None:
    if not path.exists():
        raise InputError(f"{path}: no such file")
    suffix = path.suffix.lower()
    if path.is_dir():
        found = files_in(path, STILL_SUFFIXES)
        if not found:
            raise InputError(f"{path}: holds no stills")
        for still in found:
            top, *below = still.relative_to(path).parts
            examples.stills.append(Still(still, label_of_folder(path / top) if below else DEFAULT_LABEL))
        examples.files += found
    elif suffix in STILL_SUFFIXES:
        examples.stills.append(Still(path, DEFAULT_LABEL))
    elif suffix in VIDEO_SUFFIXES:
        examples.moments.append(Moment(path.resolve(), origin=str(path)))
    elif is_detector_file(path):
        examples.detectors.append(Detector.load(path))
    elif moments := Moments.load(path):
        examples.moments += moments
    else:
        raise InputError(f"{path}: has no marks under its header")
    examples.files.append(path)


def _labels(examples: Examples) -> list[str]:
    for moment in examples.moments:
        if moment.is_span or moment.is_whole_video:
            what = "a span" if moment.is_span else "a whole video"
            raise moment.error(f"is {what}, but only single frames can be searched for; mark the frame that you want")
    labels = sorted({m.label for m in examples.moments if m.match} | {still.label for still in examples.stills})
    if not labels and examples.moments:
        raise examples.moments[0].error("is a counter-example, and so are all the others; mark at least one match")
    if not labels:
        raise InputError("there is nothing to look for; give an example with --at or --like")
    if len(labels) > MOST_LABELS:
        raise InputError(f"the examples have {len(labels)} labels; the limit is {MOST_LABELS}")
    return labels


def _sample(items: Sequence[Item], kind_of: Callable[[Item], object]) -> list[Item]:
    """At most `MOST_LEARNED`, in their order, with rare kinds kept whole."""
    kinds = defaultdict(list)
    for number, item in enumerate(items):
        kinds[kind_of(item)].append(number)
    chosen: list[int] = []
    for place, numbers in enumerate(sorted(kinds.values(), key=len)):
        chosen += (numbers[n] for n in evenly(len(numbers), (MOST_LEARNED - len(chosen)) // (len(kinds) - place)))
    return [items[number] for number in sorted(chosen)]
