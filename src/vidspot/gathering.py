"""Read whatever a user gives as examples."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from vidspot.detect.examples import Still
from vidspot.detector import Detector
from vidspot.detector_file import is_detector_file
from vidspot.errors import InputError
from vidspot.files import VIDEO_SUFFIXES, PathLike
from vidspot.index import placed
from vidspot.jobs import Videos, named_paths
from vidspot.media import STILL_SUFFIXES, files_in, videos_in
from vidspot.media.timeline import ROUNDING_SECONDS
from vidspot.moments import DEFAULT_LABEL, Moment, Moments, parse_place
from vidspot.moments.collection import label_key
from vidspot.moments.folders import label_of_folder
from vidspot.moments.foreign import read_foreign
from vidspot.moments.reading import text_of

MOST_MARKS = 1_000_000

Example = PathLike | Moment | Detector
Like = Example | Iterable[Example]
"""A moments table, moments, a detector or its file, a still, a clip, or a folder of either; or several of these."""
Text = str | Iterable[str]
"""Sentences. Each is its own label."""
At = str | float | Iterable[str | float]
"""Places in the first video. A number is seconds; text may be "83.5", "1:23.5", "2505f" or "1:20-1:26"."""


@dataclass
class Examples:
    searched: list[Path]
    moments: list[Moment] = field(default_factory=list)
    stills: list[Still] = field(default_factory=list)
    sentences: list[str] = field(default_factory=list)
    detectors: list[Detector] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    """All that is read, which no output may replace."""

    @property
    def shapes(self) -> set[str]:
        """Of all but the counter-examples."""
        others = ("a single frame", self.stills), ("a sentence", self.sentences)
        return {moment.shape for moment in self.moments if moment.match} | {shape for shape, given in others if given}


def gather(like: Like | None, at: At = (), videos: Videos = (), text: Text = ()) -> Examples:
    """Read the examples, and list the videos to search. Marks that name no video are in the one that is searched."""
    named = named_paths(videos)
    searched = videos_in(named)
    examples = Examples(searched, files=[*searched])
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
        if not named or len(videos_in(named[:1])) > 1:
            raise InputError(f"--at {place}: name the video that it is in first, before any folder")
        examples.moments.append(replace(parse_place(str(place)), video=searched[0].resolve()))
    examples.moments = list(Moments(examples.moments).with_labels_unified())
    examples.files += Moments(examples.moments).videos
    _add_sentences(examples, [text] if isinstance(text, str) else text)
    return examples


def _add_sentences(examples: Examples, texts: Iterable[str]) -> None:
    """Examples belong to a sentence if it is their label, or if they have none and it is the only one."""
    sentences: dict[str, str] = {}
    for text in texts:
        if not text.strip():
            raise InputError("--text is empty; describe what to look for, such as 'a dog on the sofa'")
        sentences.setdefault(label_key(text), " ".join(text.split()))
    examples.sentences = list(sentences.values())
    if len(sentences) == 1 and any(
        item.label == DEFAULT_LABEL for item in [*examples.stills, *Moments(examples.moments).filter(lambda m: m.match)]
    ):
        sentences[DEFAULT_LABEL] = examples.sentences[0]
    examples.moments = [replace(m, label=sentences.get(label_key(m.label), m.label)) for m in examples.moments]
    examples.stills = [replace(s, label=sentences.get(label_key(s.label), s.label)) for s in examples.stills]


def _read_folder_into(examples: Examples, folder: Path) -> None:
    """A label that has stills is a key frame, so videos that lie beside them are passed over."""

    def label_of(path: Path) -> str:
        top, *below = path.relative_to(folder).parts
        return label_of_folder(folder / top) if below else DEFAULT_LABEL

    stills = [Still(path, label_of(path)) for path in files_in(folder, STILL_SUFFIXES)]
    searched, taken = {path.resolve() for path in examples.searched}, {still.label for still in stills}
    clips = [path for path in files_in(folder, VIDEO_SUFFIXES) if label_of(path) not in taken]
    clips = [path for path in clips if not stills or path.resolve() not in searched]
    if not stills and not clips:
        raise InputError(f"{folder}: holds no stills and no clips")
    examples.stills += stills
    examples.moments += [Moment(path.resolve(), label_of(path), origin=str(path)) for path in clips]
    examples.files += [still.path for still in stills]


def _fitted(coded: list[Moment]) -> list[Moment]:
    """Other tools let a span run past the video's end, and some can only write a key frame as a span of one frame."""
    fitted, is_long = [], set[str]()
    for group in Moments(coded).grouped(lambda moment: moment.video).values():
        [(video, starts)] = placed(replace(moment, end_time_seconds=None) for moment in group)
        for start, end_seconds in zip(starts, (moment.end_time_seconds for moment in group), strict=True):
            if end_seconds is not None:
                if end_seconds < (start.time_seconds or 0) - ROUNDING_SECONDS:
                    raise start.error("its end is before its start")
                end_frame = (
                    int(np.searchsorted(video.timeline.edges_seconds, end_seconds + ROUNDING_SECONDS, side="right")) - 1
                )
                start = replace(start, end_frame=max(end_frame, (start.frame or 0) + 1))
                is_long |= {start.label} if end_frame > (start.frame or 0) + 1 else set()
            fitted.append(start)
    return [moment if moment.label in is_long else replace(moment, end_frame=None) for moment in fitted]


def _read_into(examples: Examples, path: Path) -> None:
    if not path.exists():
        raise InputError(f"{path}: no such file")
    suffix = path.suffix.lower()
    if path.is_dir():
        _read_folder_into(examples, path)
    elif suffix in STILL_SUFFIXES:
        examples.stills.append(Still(path, DEFAULT_LABEL))
    elif suffix in VIDEO_SUFFIXES:
        examples.moments.append(Moment(path.resolve(), origin=str(path)))
    elif is_detector_file(path):
        examples.detectors.append(Detector.load(path))
    elif path.suffix.lower() not in (".eaf", ".xlsx") and text_of(path).count("\n") > MOST_MARKS:
        raise InputError(f"{path}: has over {MOST_MARKS:,} marks, which is the limit; a thousand teach as much")
    elif (coded := read_foreign(path, examples.searched)) is not None:
        if not coded:
            raise InputError(f"{path}: has no annotations")
        only = examples.searched[0].resolve() if len(examples.searched) == 1 else None
        examples.moments += _fitted([replace(moment, video=moment.video or only) for moment in coded])
    elif moments := Moments.load(path):
        examples.moments += moments
    else:
        raise InputError(f"{path}: has no marks under its header")
    examples.files.append(path)
