"""From examples to a detector, by the chosen method."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from vidspot.detect.answers import Known
from vidspot.detect.default import learn_default
from vidspot.detect.examples import Mark
from vidspot.detect.sampling import evenly
from vidspot.detector import Detector, Region
from vidspot.errors import InputError
from vidspot.gathering import Examples
from vidspot.index import Footage, open_video, placed
from vidspot.media import WHOLE_PICTURE, Crop, Video, read_still
from vidspot.moments import DEFAULT_LABEL, Box, Moments
from vidspot.papers.ufskfe import DEFAULT_BACKBONE, learn_ufskfe

Item = TypeVar("Item")

METHODS = ("default", "ufskfe")
MOST_LABELS = 200
MOST_LEARNED = 1000
"""Of more marks or stills than this, an even sample is learned from. Every mark is still in the answer."""


def teach(
    examples: Examples,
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
        width, height = _first_picture_size(examples, [video for video, _ in videos])
        crop, aspect = Crop.of_region(Box(*region), width, height), width / height
    known = _known(videos, labels)
    footage_of = {video.timeline.digest: Footage(video, crop) for video, _ in videos}
    marks = [
        Mark(footage_of[item.digest], item.frame, item.label, is_counter=not item.match)
        for item in _sample(known, lambda item: (item.label, item.match))
    ]
    stills = [replace(still, crop=crop, video_aspect=aspect) for still in _sample(examples.stills, lambda s: s.label)]
    try:
        if method == "ufskfe":
            return Detector([learn_ufskfe(marks, stills, backbone or DEFAULT_BACKBONE)], known, crop, mirror)
        return Detector([*learn_default(marks, stills)], known, crop, mirror)
    finally:
        for footage in footage_of.values():
            footage.release()


def _first_picture_size(examples: Examples, marked_videos: Sequence[Video]) -> tuple[int, int]:
    """The width and height that a region's pixels refer to."""
    if examples.searched or marked_videos:
        timeline = (open_video(examples.searched[0]) if examples.searched else marked_videos[0]).timeline
        return timeline.width, timeline.height
    height, width, _ = read_still(examples.stills[0].path).shape
    return width, height


def _known(videos: Sequence[tuple[Video, Moments]], labels: Sequence[str]) -> list[Known]:
    """Sorted and without repeats, so that the order of a table's rows cannot change the result."""
    known: dict[tuple[str, int, str], Known] = {}
    for video, moments in videos:
        for moment in moments:
            # A counter-example with no label is an example of none of them.
            is_for_all = moment.label == DEFAULT_LABEL and DEFAULT_LABEL not in labels
            for label in (label for label in labels if is_for_all or label == moment.label):
                place = video.timeline.digest, moment.frame or 0, label
                if known.setdefault(place, Known(*place, moment.match, dict(moment.extra))).match != moment.match:
                    raise moment.error(f"frame {moment.frame} is both an example and a counter-example of {label!r}")
    return [known[place] for place in sorted(known)]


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
