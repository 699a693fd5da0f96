"""The default method: let each label's examples choose how it is searched for."""

from collections.abc import Sequence

import numpy as np

from vidspot.detect.brief import learn_brief
from vidspot.detect.examples import Mark, Still, examples_of, labels_of
from vidspot.detect.finder import Finder
from vidspot.detect.movement import followed
from vidspot.detect.pace import pace_of
from vidspot.detect.sampling import scan_frames
from vidspot.detect.slow import learn_slow
from vidspot.detect.stills import learn_stills
from vidspot.features import LOOK, PIXELS
from vidspot.index import Footage

_TELLING_MARGIN = 0.15
"""Above this, the marks share a movement that the frames around them lack."""


def learn_default(marks: Sequence[Mark], stills: Sequence[Still]) -> list[Finder]:
    finders: list[Finder] = []
    paces = {label: pace_of(examples_of(label, marks)) for label in labels_of(marks)}
    slow = dict(paces)
    if not all(pace.is_gradual for pace in paces.values()):
        brief, margins = learn_brief(marks)
        for label, pace in paces.items():
            # Someone who sits and fidgets for a minute is a lasting moment, though never a still one.
            is_movement = margins[label] > _TELLING_MARGIN if len(examples_of(label, marks)) > 1 else pace.is_sudden
            if is_movement or not (pace.is_gradual or pace.is_lasting):
                del slow[label]
        if len(slow) < len(paces):
            finders.append(brief.without(slow))
    if slow:
        finders.append(learn_slow(marks, slow))
    if stills:
        labels = {still.label for still in stills}
        finders.append(learn_stills(stills, [mark for mark in marks if mark.is_counter and mark.label in labels]))
    return finders


def index_ahead(footage: Footage) -> None:
    """Compute what any search with the default method scans."""
    scan = scan_frames(footage.timeline)
    wanted = followed(footage, np.arange(len(footage.timeline)))
    footage.prepare(wanted | {LOOK: scan, PIXELS: np.union1d(wanted[PIXELS], scan)}, "Indexing")
