"""From curves of evidence to spans with fitted ends. Arrays in, arrays out; lengths are in instants."""

from dataclasses import dataclass

import numpy as np

from vidspot.features import Floats
from vidspot.media import Frames

PHASES = 3
"""A span's beginning, middle and ending. One's ending followed by a beginning parts instances that touch."""

_LEVELS = (0.5, 0.25, 0.08)
"""Ends lie where the evidence is half a match's. The fainter levels give weak candidates in what is left."""
_SPAN_COST, _CUT_COST = 0.08, 0.8
_LENGTH_COST, _MOST_LENGTH_COST = 0.7, 0.35
"""Costs are in units of a usual span at full evidence. This one is for the square of a length's logarithm."""
_LONGEST_TRIED, _ENDS_AT_ONCE = 60, 2000
_ECHO, _ECHO_LENGTHS, _ECHO_NEIGHBOURS = 0.8, 2, 4


@dataclass(frozen=True)
class Form:
    """What a label's marks say of its spans."""

    shortest: float
    usual: float
    longest: float
    is_ordered: bool
    """Its phases differ, as a throw's do. Otherwise it is a state, such as lying, which may last any time."""
    has_cuts: bool
    doubt: float = 1
    """From 0 to 1: how noisy the curves are, and so how much the marks' lengths should sway the ends."""

    def edge(self, lengths: Floats) -> Floats:
        """How long the beginning, and the ending, of such spans is. The middle stretches without limit."""
        return np.asarray(np.minimum(lengths, self.longest) / PHASES)


def segment(curves: Floats, shots: Frames, form: Form, *, hush: bool = True) -> tuple[Frames, Floats]:
    """(start, end) of each span in time order, and its mean evidence. There is always one, however poor.

    `curves` is (instants, PHASES): about 1 in a match's phase and 0 in the background, which is an answer too.
    """
    spans, is_free = np.empty((0, 2), np.int64), np.ones(len(curves), bool)
    for level in _LEVELS:
        found = _best_spans(np.where(is_free[:, None], curves - level, -1e3), shots, form, level / _LEVELS[0])
        for start, end in found:
            is_free[start:end] = False
        spans = np.concatenate([spans, found])
    if not len(spans):
        length = int(np.clip(form.usual, 1, len(curves)))
        tried = np.arange(len(curves) - length + 1)[:, None] + [0, length]
        spans = tried[mean_evidence(curves, tried, form).argmax()][None]
    spans = spans[np.argsort(spans[:, 0])]
    means = np.maximum(mean_evidence(curves, spans, form), 1e-3)
    return spans, _hush_echoes(spans, means, shots, form) if hush else means


def _hush_echoes(spans: Frames, means: Floats, shots: Frames, form: Form) -> Floats:
    """The run-up to an action and the recovery from it are faintly like it. Equal instances in a row lose nothing."""
    loudest = means.copy()
    for apart in range(1, _ECHO_NEIGHBOURS + 1) if form.is_ordered else ():
        is_near = spans[apart:, 0] - spans[:-apart, 1] < _ECHO_LENGTHS * form.usual
        is_near &= shots[spans[apart:].sum(1) // 2] == shots[spans[:-apart].sum(1) // 2]
        loudest[apart:] = np.maximum(loudest[apart:], means[:-apart] * is_near)
        loudest[:-apart] = np.maximum(loudest[:-apart], means[apart:] * is_near)
    return np.asarray(means * np.minimum(means / loudest / _ECHO, 1) ** 2)


def mean_evidence(curves: Floats, spans: Frames | Floats, form: Form) -> Floats:
    starts, ends = np.asarray(spans, float).T
    return np.asarray(_Sums(curves, form).between(starts, ends) / (ends - starts))


class _Sums:
    def __init__(self, curves: Floats, form: Form) -> None:
        self._totals, self._form = np.pad(np.cumsum(curves.T, axis=1, dtype=float), ((0, 0), (1, 0))).copy("C"), form
        self._places = np.arange(len(curves) + 1.0)

    def between(self, starts: Floats, ends: Floats) -> Floats:
        """Of each phase's curve over its own part of the span."""
        edges = self._form.edge(ends - starts)
        return self.opening(starts, edges) + self.closing(ends, edges)

    def opening(self, starts: Floats, edges: Floats) -> Floats:
        return self._total(0, starts + edges) - self._total(0, starts) - self._total(1, starts + edges)

    def closing(self, ends: Floats, edges: Floats) -> Floats:
        return self._total(1, ends - edges) + self._total(2, ends) - self._total(2, ends - edges)

    def _total(self, phase: int, places: Floats) -> Floats:
        return np.asarray(np.interp(places, self._places, self._totals[phase]))


def _best_spans(gains: Floats, shots: Frames, form: Form, cost_scale: float) -> Frames:
    """The spans, none overlapping, with the greatest total gain less costs: dynamic programming over their ends."""
    count, sums, unit = len(gains), _Sums(gains, form), cost_scale * (form.shortest * form.usual) ** 0.5
    lengths = np.arange(1, min(round(2.5 * form.longest), _LONGEST_TRIED) + 1)
    places, cut_cost = np.arange(count + 1.0), 0 if form.has_cuts else _CUT_COST * unit
    # The shot of the first instant after each place, and of the last before it.
    shot_after, shot_before = cut_cost * np.append(shots, shots[-1]), cut_cost * np.append(shots[0], shots)

    oddness = np.log(lengths / np.clip(lengths, form.shortest, form.longest)) ** 2
    costs = unit * (_SPAN_COST + form.is_ordered * np.minimum(form.doubt * _LENGTH_COST * oddness, _MOST_LENGTH_COST))

    def worth_of(ends: Floats) -> Floats:
        """(ends, lengths)."""
        starts = np.maximum(ends[:, None] - lengths, 0)
        crossings = shot_before[ends.astype(int), None] - shot_after[starts.astype(int)]
        return np.where(ends[:, None] < lengths, -np.inf, sums.between(starts, ends[:, None]) - costs - crossings)

    # A longer span's gain is a term of its start plus a term of its end, so only its best start need be kept.
    edge = form.edge(lengths[-1:].astype(float))
    opening = (sums.opening(places, edge) + shot_after).tolist()
    closing = (sums.closing(places, edge) - shot_before - costs[-1]).tolist()

    tried = len(lengths)
    best, start_of = np.zeros(tried + count + 1), np.full(count + 1, -1)
    long_start, long_worth = 0, -np.inf
    for end in range(1, count + 1):
        if (row := (end - 1) % _ENDS_AT_ONCE) == 0:
            worth = worth_of(places[end : end + _ENDS_AT_ONCE])
            may_end = (worth.max(1) > 0).tolist()
        total = best[tried + end - 1]
        if end > tried and best[end - 1] + opening[end - tried - 1] > long_worth:
            long_start, long_worth = end - tried - 1, best[end - 1] + opening[end - tried - 1]
        if long_worth + closing[end] > total:
            total, start_of[end] = long_worth + closing[end], long_start
        if may_end[row]:
            totals = best[end : tried + end][::-1] + worth[row]
            if totals[choice := int(totals.argmax())] > total:
                total, start_of[end] = totals[choice], end - choice - 1
        best[tried + end] = total

    spans, end = [], count
    while end > 0:
        if start_of[end] >= 0:
            spans.append((start_of[end], end))
        end = int(start_of[end]) if start_of[end] >= 0 else end - 1
    return np.array(spans[::-1], np.int64).reshape(-1, 2)
