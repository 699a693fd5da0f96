"""Search by sentence. The model's own odds are low even when it is right, so a sentence is judged by its rivals."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from vidspot.detect.examples import Mark, Still, by_footage, examples_of
from vidspot.detect.finder import Request, Trace, evidence_of, score_of, views
from vidspot.detect.overlap import overlaps
from vidspot.detect.picking import nearest
from vidspot.detect.sampling import meaning_frames, some
from vidspot.detect.spans.merging import merged
from vidspot.features import MEANING, Floats, sentences, unit
from vidspot.index import Footage
from vidspot.media import Frames

_EVERYDAY_RANK, _EVERYDAY_LEAD, _LEAST_LOGIT = 4, 1.0, -6.5
"""A sentence must beat all but three everyday things by this lead, and be plausible by itself."""
_SAME_THING, _CLOSE_RIVAL = 0.8, 0.55
"""Cosines of sentences. A cow standing and a cow lying are rivals: only the better counts. A dog and a sofa are not."""
_LOGITS_TO_DOUBLE = 3.0
_HELD_BACK, _MOST_HELD = 0.5, 0.7
_FRAMES_AT_ONCE, _MARKS_ASKED, _SURROUNDING_SAMPLES = 2000, 12, 4
_HOLDS = 0.6
"""With less evidence than this at the marks, the sentence does not describe them, and is ignored."""


@dataclass(frozen=True)
class Guide:
    """How a sentence bears on the marks that have it as their label."""

    level: float
    """Its evidence at the marks."""
    is_the_moment: bool
    """It begins and ends with the marks. Otherwise it only tells their setting."""


@dataclass(frozen=True)
class SentenceFinder:
    labels: list[str]
    vectors: Floats
    everyday: Floats
    guides: dict[str, Guide] = field(default_factory=dict)

    def evidence(self, meanings: Floats) -> Floats:
        """(frames, labels); 1 at the cut."""
        usual = self.everyday.astype(np.float32).mean(0)
        own, everyday = unit(self.vectors - usual), unit(self.everyday - usual)
        logits, everyday_logits = (sentences.logits(meanings, each) for each in (self.vectors, self.everyday))
        bars = np.empty_like(logits)
        for column, vector in enumerate(own):
            others = np.partition(everyday_logits[:, everyday @ vector < _SAME_THING], -_EVERYDAY_RANK, axis=1)
            bars[:, column] = np.logaddexp(others[:, -_EVERYDAY_RANK] + _EVERYDAY_LEAD, _LEAST_LOGIT)
            is_rival = (own @ vector > _CLOSE_RIVAL) & (own @ vector < _SAME_THING)
            bars[:, column] = np.maximum(bars[:, column], logits[:, is_rival].max(1, initial=-np.inf))
        return np.exp2((logits - bars) / _LOGITS_TO_DOUBLE)

    def search(self, footage: Footage, request: Request) -> list[Trace]:
        frames = meaning_frames(footage.timeline)
        curves = np.max([self._curves(view, frames, "Searching") for view in views(footage, request)], axis=0)
        return [_trace(label, footage, frames, curve) for label, curve in zip(self.labels, curves.T, strict=True)]

    def in_windows(self, footage: Footage, windows_seconds: Floats) -> Floats:
        """(windows, labels): the best evidence between each start and end."""
        frames = meaning_frames(footage.timeline)
        peaks = np.array([_smoothed(curve) for curve in self._curves(footage, frames).T]).T
        places = nearest(footage.timeline.times_seconds[frames], windows_seconds)
        return np.array([peaks[first : last + 1].max(0) for first, last in places])

    def guided(self, traces: Sequence[Trace], own: Sequence[Trace]) -> list[Trace]:
        """The marks' `traces`, lowered where their sentence fails, and what the sentences (`own`) find besides."""
        sentence_of = {trace.label: trace for trace in own}
        result = [trace for trace in own if trace.label not in self.guides]
        for trace in traces:
            guide = self.guides.get(trace.label)
            if guide is None or guide.level < _HOLDS:
                result.append(trace)
                continue
            sentence = sentence_of[trace.label]
            middles = trace.frames if trace.end_frames is None else (trace.frames + trace.end_frames) // 2
            # The find may be in a shot that is too short for a sample, so the samples on both sides speak for it.
            after = np.searchsorted(sentence.curve_frames, middles)
            around = sentence.curve[np.clip([after - 1, after], 0, len(sentence.curve) - 1)]
            support = evidence_of(around.max(0)) / min(guide.level, 1)
            evidence = evidence_of(trace.scores)
            if guide.is_the_moment:
                evidence = np.minimum(evidence, support)
            else:
                evidence = evidence * np.interp(support, [0.15, 0.5], [0.3, 1])
            trace = replace(trace, scores=score_of(evidence))
            # The marks fit the ends better, so the sentence's own spans stand only where the marks found none.
            result.append(merged(trace, sentence) if guide.is_the_moment else trace)
        return result

    def _curves(self, footage: Footage, frames: Frames, task: str = "") -> Floats:
        footage.prepare({MEANING: frames}, task)
        parts = np.array_split(frames, len(frames) // _FRAMES_AT_ONCE + 1)
        return np.concatenate([self.evidence(footage.read(MEANING, part)) for part in parts])

    def guide_for(self, label: str, examples: Sequence[Mark]) -> Guide:
        levels, fits = [], []
        for footage, group in by_footage(some(examples, _MARKS_ASKED)):
            lattice = meaning_frames(footage.timeline)
            for mark in group:
                span = np.array([mark.frame, mark.end_frame or mark.frame + 1])
                first, last = nearest(lattice, span)
                reach = max(last - first, _SURROUNDING_SAMPLES)
                frames = np.array(
                    some(lattice[max(first - reach, 0) : last + reach + 1].tolist(), 6 * _SURROUNDING_SAMPLES)
                )
                curve = self._curves(footage, frames)[:, self.labels.index(label)]
                first, last = nearest(frames, span)
                levels.append(curve[first : last + 1].max())
                found = _trace(label, footage, frames, curve)
                spans = np.column_stack([found.frames, np.asarray(found.end_frames)])[found.scores >= 0.5]
                fits.append(mark.end_frame is not None and overlaps(span, spans).max(initial=0) >= 0.5)
        return Guide(float(np.median(levels)), bool(np.mean(fits) >= 0.5))


def learn_sentences(texts: Sequence[str], marks: Sequence[Mark], stills: Sequence[Still]) -> SentenceFinder:
    """`marks` and `stills` are those that other finders search for."""
    finder, guides = SentenceFinder(list(texts), sentences.embed(texts), sentences.everyday()), {}
    for column, text in enumerate(texts):
        if own := examples_of(text, marks):
            guides[text] = finder.guide_for(text, own)
        elif shown := some([still for still in stills if still.label == text], _MARKS_ASKED):
            meanings = MEANING.compute([still.thumbnail(MEANING.side) for still in shown])
            guides[text] = Guide(float(np.median(finder.evidence(meanings)[:, column])), False)
    return replace(finder, guides=guides)


def _smoothed(curve: Floats) -> Floats:
    """Each sample, held back by the better of its neighbours: one odd frame should not make a find."""
    logs = np.log(curve + 1e-9)
    padded = np.pad(logs, 1, mode="reflect") if len(logs) > 1 else np.tile(logs, 3)
    return np.asarray(np.exp(logs + _HELD_BACK * np.clip(np.maximum(padded[2:], padded[:-2]) - logs, -_MOST_HELD, 0)))


def _trace(label: str, footage: Footage, frames: Frames, curve: Floats) -> Trace:
    """From the highest peak down, each takes the samples around it that still show the same."""
    peaks, edges = _smoothed(curve), np.concatenate([[0], (frames[1:] + frames[:-1] + 1) // 2, [len(footage.timeline)]])
    # A single sample that fails between two that pass is a stumble, not an end.
    bridged = np.maximum(curve, np.pad(np.minimum(curve[2:], curve[:-2]), 1)[: len(curve)] * (curve > 0.5)).tolist()
    is_free, spans = [True] * len(frames), []
    for peak in np.argsort(-peaks, kind="stable").tolist():
        if is_free[peak]:
            start, end = peak, peak + 1
            least = 1 if peaks[peak] >= 1 else peaks[peak] / 2
            while start > 0 and is_free[start - 1] and bridged[start - 1] >= least:
                start -= 1
            while end < len(frames) and is_free[end] and bridged[end] >= least:
                end += 1
            is_free[start:end] = [False] * (end - start)
            spans.append((start, end, peak))
    starts, ends, best = np.array(sorted(spans)).T
    return Trace(label, frames, score_of(curve), edges[starts], score_of(peaks[best]), 0, edges[ends], frames[best])
