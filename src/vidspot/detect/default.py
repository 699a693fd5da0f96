"""The default method: let each label's examples choose how it is searched for."""

from collections.abc import Collection, Sequence

import numpy as np

from vidspot.detect import hearing
from vidspot.detect.brief import BriefFinder
from vidspot.detect.brief_learning import RHYTHM_SECONDS, Movement, learn_brief
from vidspot.detect.examples import (
    Mark,
    Still,
    examples_of,
    key_frames_of,
    labels_of,
    prepare_together,
    span_of,
    usual_interval_seconds,
    warn_of,
)
from vidspot.detect.movement import followed
from vidspot.detect.pace import Pace, paces_of
from vidspot.detect.sampling import among, meaning_frames, scan_frames, some
from vidspot.detect.slow import SlowFinder, learn_slow
from vidspot.detect.spans.clips import ClipFinder, learn_clips
from vidspot.detect.spans.cycles import CycleFinder, cycle_needs, learn_cycles
from vidspot.detect.spans.finder import SpanFinder
from vidspot.detect.spans.learning import learn_spans, span_needs
from vidspot.detect.spans.setting import settings_of
from vidspot.detect.stills import StillsFinder
from vidspot.detect.stills_learning import learn_stills
from vidspot.detect.twins import without_twins
from vidspot.features import LOOK, MEANING, PIXELS
from vidspot.index import Footage

DefaultFinder = BriefFinder | SlowFinder | StillsFinder | SpanFinder | ClipFinder | CycleFinder

_MARKS_HEARD, _HEARD_SHARE = 6, 0.4
_TELLING_MARGIN = 0.15
"""Above this, the marks share a movement that the frames around them lack."""


def learn_default(marks: Sequence[Mark], stills: Sequence[Still], skipped: Collection[str] = ()) -> list[DefaultFinder]:
    """The marks of `skipped` labels serve only as contrast."""
    marks = without_twins(marks)
    labels = labels_of(mark for mark in marks if mark.end_frame)
    finders = _learn_key_frames(key_frames_of(mark for mark in marks if mark.label not in labels), stills)
    if set(labels) - set(skipped):
        finders += _learn_spans([span_of(mark, marks) for mark in marks if mark.label in labels], labels, skipped)
    return finders


def _learn_spans(spans: Sequence[Mark], labels: Sequence[str], skipped: Collection[str]) -> list[DefaultFinder]:
    clips = [label for label in labels if all(mark.is_whole_video for mark in examples_of(label, spans))]
    ranges = {label: examples_of(label, spans) for label in labels if label not in clips}
    prepare_together(need for label, own in ranges.items() for need in (*cycle_needs(own), *span_needs(spans, label)))
    settings = settings_of(spans)
    span_finders = learn_spans(spans, list(ranges), settings)
    # Cycles go by movement alone. They come first, since their ends are the more exact.
    actions = (action for finder in span_finders for action in finder.actions)
    cycles = (learn_cycles(ranges[each.label]) for each in actions if each.model.mix.get("sound", 0) < _HEARD_SHARE)
    finders: list[DefaultFinder] = [*filter(None, cycles), *span_finders]
    if wanted := [label for label in clips if label not in skipped]:
        finders.append(learn_clips(spans, wanted, settings))
    return finders


def _learn_key_frames(marks: Sequence[Mark], stills: Sequence[Still]) -> list[DefaultFinder]:
    finders: list[DefaultFinder] = []
    paces = paces_of(marks)
    slow = dict(paces)
    # Following the movement around the marks takes a dense decode, so it is tried only where there is doubt.
    is_doubtful = not all(
        pace.is_gradual and pace.is_steady and not _are_close(examples_of(label, marks))
        for label, pace in paces.items()
    )
    audible = {label for label in paces if _is_audible(examples_of(label, marks))}
    if is_doubtful or audible:
        brief, movements = learn_brief(marks, is_audible=bool(audible))
        moving = audible if "sound" in brief.ridge.mix else set()
        if is_doubtful:
            moving |= {
                label for label in paces if _is_movement(examples_of(label, marks), paces[label], movements[label])
            }
        # Someone who sits and fidgets for a minute is a lasting moment, though never a still one. But beside
        # labels that are movements, a pause is a phase of the same movement.
        slow = {
            label: pace
            for label, pace in paces.items()
            if label not in moving and (pace.is_gradual or (pace.is_lasting and not moving))
        }
        if len(slow) < len(paces):
            finders.append(brief.without(slow))
            _tell_of([mark for label in paces if label not in slow for mark in movements[label].strays])
    if slow:
        finder, strays = learn_slow(marks, slow)
        finders.append(finder)
        _tell_of(strays)
    if stills:
        labels = {still.label for still in stills}
        finders.append(learn_stills(stills, [mark for mark in marks if mark.is_counter and mark.label in labels]))
    return finders


def _tell_of(strays: Sequence[Mark]) -> None:
    for mark in strays:
        warn_of(mark, "looks like a slip, and was not learned from; if it is right, mark another like it")


def _is_audible(examples: Sequence[Mark]) -> bool:
    return all(hearing.stands_out(mark.footage, mark.time_seconds) for mark in some(examples, _MARKS_HEARD))


def _are_close(examples: Sequence[Mark]) -> bool:
    return usual_interval_seconds(examples) < RHYTHM_SECONDS


def _is_movement(examples: Sequence[Mark], pace: Pace, movement: Movement) -> bool:
    is_telling = movement.margin > _TELLING_MARGIN if len(examples) > 1 else pace.is_sudden
    # A counter-example can take the margin away, but not this.
    is_climax = movement.is_climax and not pace.is_steady and not movement.is_common
    if _are_close(examples) or is_climax or (len(examples) > 2 and is_telling):
        return True
    # Among constant fidgeting, one or two marks may share a movement by chance.
    return len(examples) <= 2 and (
        (is_telling and not movement.is_common) or (movement.is_periodic and not pace.is_steady)
    )


def index_ahead(footage: Footage, frames: range, *, for_sentences: bool) -> None:
    """Compute what any search with the default method scans in these frames."""
    scan, wanted = among(scan_frames(footage.timeline), frames), followed(footage, np.array(frames))
    footage.prepare(wanted | {LOOK: scan, PIXELS: np.union1d(wanted[PIXELS], scan)}, "Indexing")
    if for_sentences:
        footage.prepare({MEANING: among(meaning_frames(footage.timeline), frames)}, "Indexing what happens in")
