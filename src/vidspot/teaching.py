"""From examples to a detector, by the chosen method."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal, TypeVar

from vidspot.detect.answers import Known
from vidspot.detect.boxes import learn_boxers
from vidspot.detect.default import learn_default
from vidspot.detect.events.learning import learn_events
from vidspot.detect.examples import Mark, examples_of, labels_of, span_of
from vidspot.detect.sampling import evenly
from vidspot.detect.sentences import learn_sentences
from vidspot.detector import Detector, Region
from vidspot.errors import InputError
from vidspot.gathering import Examples
from vidspot.index import Footage, open_video, placed
from vidspot.media import WHOLE_PICTURE, Crop, Video, read_still
from vidspot.moments import DEFAULT_LABEL, Box, Moments
from vidspot.papers.catalogue import VideoJudge, method_of
from vidspot.papers.mediamill.finder import MediaMillFinder

Item = TypeVar("Item")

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
    only_to: Literal["find", "rank"] | None = None,
) -> Detector:
    """Whole videos are learned one way to be ranked and another to be found; `only_to` spares the other."""
    paper = method_of(method, backbone)
    if examples.detectors:
        if len(examples.detectors) > 1 or examples.moments or examples.stills or examples.sentences or paper:
            raise InputError("a saved detector is used as it is: give no other examples and no method with it")
        return examples.detectors[0]
    labels = _labels(examples)
    if paper:
        paper.check(examples.shapes, must_find=only_to == "find")
    videos = list(placed(examples.moments))
    crop, aspect = WHOLE_PICTURE, 1.0
    if region:
        width, height = _first_picture_size(examples, [video for video, _ in videos])
        crop, aspect = Crop.of_region(Box(*region), width, height), width / height
    known = _known(videos, labels, crop)
    footage_of = {video.timeline.digest: Footage(video, crop) for video, _ in videos}
    marks = [_mark(item, footage_of[item.digest]) for item in _sample(known, lambda item: (item.label, item.match))]
    stills = [replace(still, crop=crop, video_aspect=aspect) for still in _sample(examples.stills, lambda s: s.label)]
    try:
        if paper:
            finder = paper.learn(marks, stills, examples.sentences)
            if isinstance(finder, MediaMillFinder):
                known = [item for item in known if item.label in finder.trained_labels]
            boxers = [] if isinstance(finder, VideoJudge) else learn_boxers(marks)
            return Detector([finder], known, crop, mirror, boxers, None, None)
        whole = [label for label in labels_of(marks) if all(mark.is_whole_video for mark in examples_of(label, marks))]
        skipped = whole if only_to == "rank" else []
        found_by_marks = [mark for mark in marks if mark.label not in skipped]
        sentences = learn_sentences(examples.sentences, found_by_marks, stills) if examples.sentences else None
        events = None
        if whole and only_to != "find":
            events = learn_events([span_of(mark, marks) for mark in marks if mark.label in whole], sentences)
        boxers = learn_boxers(marks) if only_to != "rank" else []
        return Detector([*learn_default(marks, stills, skipped)], known, crop, mirror, boxers, sentences, events)
    finally:
        for footage in footage_of.values():
            footage.release()


def _first_picture_size(examples: Examples, marked_videos: Sequence[Video]) -> tuple[int, int]:
    """The width and height that a region's pixels refer to."""
    if examples.searched or marked_videos:
        timeline = (open_video(examples.searched[0]) if examples.searched else marked_videos[0]).timeline
        return timeline.width, timeline.height
    if not examples.stills:
        raise InputError("a region is in a video's pixels, and sentences alone name no video; give it when searching")
    height, width, _ = read_still(examples.stills[0].path).shape
    return width, height


def _known(videos: Sequence[tuple[Video, Moments]], labels: Sequence[str], crop: Crop) -> list[Known]:
    """Sorted and without repeats, so that the order of a table's rows cannot change the result."""
    known: dict[tuple[str, int, int, str], Known] = {}
    for video, moments in videos:
        timeline = video.timeline
        for moment in moments:
            if moment.box and moment.match:
                left, top, right, bottom = crop.part_at(moment.box, timeline.width, timeline.height)
                if right <= left or bottom <= top:
                    whole = f"{timeline.width}x{timeline.height} picture"
                    raise moment.error(f"its box lies outside the {whole if crop == WHOLE_PICTURE else 'region'}")
            frame, end_frame = moment.frame or 0, len(timeline) if moment.is_whole_video else moment.end_frame
            # A counter-example with no label is an example of none of them.
            is_for_all = moment.label == DEFAULT_LABEL and DEFAULT_LABEL not in labels
            for label in (label for label in labels if is_for_all or label == moment.label):
                item = Known(timeline.digest, frame, label, moment.match, dict(moment.extra), end_frame, moment.box)
                if known.setdefault((item.digest, frame, end_frame or 0, label), item).match != moment.match:
                    what = "this video" if moment.is_whole_video else "this span" if end_frame else f"frame {frame}"
                    raise moment.error(f"{what} is both an example and a counter-example of {label!r}")
    return [known[place] for place in sorted(known)]


def _mark(item: Known, footage: Footage) -> Mark:
    box = footage.crop.part_at(item.box, footage.timeline.width, footage.timeline.height) if item.box else None
    description = next((text for name, text in item.extra.items() if name.casefold() == "description"), "")
    return Mark(footage, item.frame, item.label, not item.match, item.end_frame, box, description)


def _labels(examples: Examples) -> list[str]:
    """An answer has its examples' shape, so a label's examples must agree on one."""
    firsts = {still.label: (str(still.path), "a single frame") for still in examples.stills}
    for moment in (moment for moment in examples.moments if moment.match):
        origin, shape = firsts.setdefault(moment.label, (moment.origin or "another", moment.shape))
        if shape != moment.shape and "a single frame" in (shape, moment.shape):
            raise moment.error(f"is {moment.shape}, but {origin} is {shape}; give the two different labels")
    labels = sorted({*firsts, *examples.sentences})
    if not labels and examples.moments:
        raise examples.moments[0].error("is a counter-example, and so are all the others; mark at least one match")
    if not labels:
        raise InputError("there is nothing to look for; give an example with --at or --like, or a sentence with --text")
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
