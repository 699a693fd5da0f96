"""Which seconds of each example video to learn from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vidspot import progress
from vidspot.detect.events import windows
from vidspot.detect.examples import Mark, by_footage
from vidspot.features import Floats
from vidspot.index import Footage

TRIMMED_SECONDS = 16
"""In a longer example, the event has to be found first."""
_HARD_WINDOWS = 3
_COMMONPLACE = 0.5
"""With no video that lacks the event, how much it counts against a window that the rest of its video is like it."""


class Example(NamedTuple):
    footage: Footage
    window: Floats
    gist: Floats
    answers: Floats
    """For each label: 1, 0, or NaN where the user has not said. An example of one label is not one of the others."""


def examples_in(marks: Sequence[Mark], labels: Sequence[str], window_seconds: float) -> list[Example]:
    """A window for each example; a few for a long counter-example."""
    # Until one is chosen, each holds all its windows and their gists.
    bags, groups = [], list(by_footage(marks))
    for number, (footage, group) in enumerate(groups, 1):
        for span in dict.fromkeys((mark.time_seconds, mark.end_seconds) for mark in group):
            said = {mark.label: not mark.is_counter for mark in group if (mark.time_seconds, mark.end_seconds) == span}
            answers = np.array([said.get(label, 0 if any(said.values()) else np.nan) for label in labels], float)
            spans = np.array([span])
            if span[1] - span[0] > TRIMMED_SECONDS:
                spans = windows.windows_of(footage.timeline, window_seconds)
                spans = spans[(spans.mean(1) >= span[0]) & (spans.mean(1) <= span[1])]
            bags.append(Example(footage, spans, windows.gists(footage, spans), answers))
        footage.release()
        progress.report("Learning from the examples", number, len(groups))

    return [bag._replace(window=bag.window[best], gist=bag.gist[best]) for bag in bags for best in _telling(bag, bags)]


def _telling(bag: Example, bags: Sequence[Example]) -> list[int]:
    """The event is what its videos share and the others lack. In a counter-example, take what is most like it."""
    if len(bag.gist) == 1:
        return [0]
    is_counter, alike, unlike = 1 not in bag.answers, list[Floats](), list[Floats]()
    concerned = bag.answers == (0 if is_counter else 1)
    for other in (other for other in bags if other is not bag):
        (alike if 1 in other.answers[concerned] else unlike).append((bag.gist @ other.gist.T).max(1))
    shared, typical = np.mean(alike or [np.zeros(len(bag.gist))], axis=0), bag.gist @ bag.gist.mean(0)
    if is_counter:
        return list(np.argsort(-shared)[:_HARD_WINDOWS])
    if unlike:
        return [int(np.argmax(shared - np.max(unlike, axis=0)))]
    return [int(np.argmax(shared - _COMMONPLACE * typical if alike else typical))]
