"""Which moments were missed or wrongly found, and which labels are taken for which."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from vidspot.evaluate.scores import Rule, comparable, pairs_of
from vidspot.moments import Moment, Moments

NOTHING = "(nothing)"


class Mistakes(NamedTuple):
    missed: Moments
    wrong: Moments
    """The surest first."""
    confusion: Counter[tuple[str, str]]
    """How often a true label was found as another."""


def mistakes_of(found: Moments, truth: Moments, rule: Rule) -> Mistakes:
    """Both tables must have their frames and times."""
    found, truth = (table.filter(lambda moment: moment.match) for table in comparable(found, truth)[:2])
    found = Moments(sorted(found, key=lambda moment: -(moment.score or 0)))
    pairs = list(paired(found, truth, rule, by_label=True))
    missed, wrong = without(truth, [true for _, true in pairs]), without(found, [find for find, _ in pairs])
    mixed = list(paired(wrong, missed, rule, by_label=False))
    confusion = Counter((true.label, find.label) for find, true in pairs + mixed)
    confusion.update((true.label, NOTHING) for true in without(missed, [true for _, true in mixed]))
    confusion.update((NOTHING, find.label) for find in without(wrong, [find for find, _ in mixed]))
    return Mistakes(missed, wrong, confusion)


def paired(found: Moments, truth: Moments, rule: Rule, *, by_label: bool) -> Iterator[tuple[Moment, Moment]]:
    def key(moment: Moment) -> object:
        return moment.video, moment.shape, by_label and moment.label

    found_at = found.grouped(key)
    for place, truths in truth.grouped(key).items():
        picks = found_at.get(place, Moments())
        if truths[0].is_whole_video:
            yield from zip(picks, truths, strict=False)
        else:
            yield from ((picks[a], truths[b]) for a, b in pairs_of(picks, truths, rule, rule.is_in_frames(truths)))


def without(moments: Moments, others: list[Moment]) -> Moments:
    gone = set(others)
    return moments.filter(lambda moment: moment not in gone)


def without_marks(table: Moments, marks: Moments, rule: Rule) -> Moments:
    """Every method finds what was marked, so that says nothing. Its video stays among those that are scored."""
    repeats = [row for _, row in paired(marks, table.filter(lambda moment: moment.match), rule, by_label=True)]
    return Moments([*without(table, repeats), *(replace(row, match=False) for row in repeats)])
