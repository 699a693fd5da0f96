"""Judge a video by its best few seconds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vidspot.detect.events import windows
from vidspot.detect.events.contrast import Contrast
from vidspot.detect.finder import Request, views
from vidspot.detect.sentences import SentenceFinder
from vidspot.features import Floats, unit
from vidspot.index import Footage

SAME_SCENE = 0.9
_UNRELATED, _CUT, _TYPICAL = 0.5, 0.81, 0.9
"""Cosines of gists. Unrelated footage is near 0.65, and the same event at another place near 0.86."""
_UNLIKE, _ALIKE = 0.66, 0.76
_UNFAMILIAR = (0.35, 0.7)
_NEAR_BEST, _LEAST_CLOSE_LOOKS = 0.01, 2
_LEAST_VIDEOS, _SUREST = 12, 3
_WINDOWS_AT_ONCE = 100


class Verdict(NamedTuple):
    """On one video and label."""

    evidence: float
    best_seconds: float
    gist: Floats | None = None
    """Of the best window, where the other videos may yet change the verdict."""


@dataclass(frozen=True)
class EventFinder:
    labels: list[str]
    window_seconds: float
    gists: Floats
    sets: dict[str, Floats]
    """The examples in those close channels that count."""
    contrast: Contrast | None
    mute_contrast: Contrast | None
    """For videos without sound, where `contrast` listens but the pictures alone can tell too."""
    levels: dict[str, float]
    """Without contrast: how alike two instances in one scene are, in each of `sets`."""
    sentence_shares: dict[str, float]
    """For the labels that are also sentences."""

    def judge(self, footage: Footage, request: Request, sentences: SentenceFinder | None) -> list[Verdict]:
        """A verdict for each label."""
        both = [self._judge(view, sentences) for view in views(footage, request)]
        return [max(each, key=lambda verdict: verdict.evidence) for each in zip(*both, strict=True)]

    def _judge(self, footage: Footage, sentences: SentenceFinder | None) -> list[Verdict]:
        spans = windows.windows_of(footage.timeline, self.window_seconds)
        gists = windows.gists(footage, spans, "Searching")
        cosines, said = gists @ self.gists.astype(np.float32).T, self._said(footage, spans, sentences)
        shares = np.array([self.sentence_shares.get(label, 0) for label in self.labels])
        if self.contrast:
            evidence = self._contrasted(footage, spans, cosines, self.contrast) ** (1 - shares) * said**shares
        else:
            agreement = self._agreement(footage, spans, cosines.max(1))[:, None]
            evidence = _gist_evidence(cosines.mean(1, keepdims=True)) ** (1 - shares) * said**shares * agreement
        is_open = not self.contrast and not shares.any()
        return [
            Verdict(float(curve[best]), float(spans[best].mean()), gists[best] if is_open else None)
            for curve, best in zip(evidence.T, evidence.argmax(0), strict=True)
        ]

    def _said(self, footage: Footage, spans: Floats, sentences: SentenceFinder | None) -> Floats:
        """(windows, labels): the sentences' evidence."""
        said = np.ones((len(spans), len(self.labels)))
        if sentences and self.sentence_shares:
            evidence = sentences.in_windows(footage, spans)
            for label in self.sentence_shares:
                said[:, self.labels.index(label)] = evidence[:, sentences.labels.index(label)]
        return said

    def _contrasted(self, footage: Footage, spans: Floats, cosines: Floats, contrast: Contrast) -> Floats:
        contrast = self.mute_contrast if self.mute_contrast and not len(footage.sound) else contrast
        closest = np.ones(len(spans)) if contrast.is_only_sound else cosines.max(1)
        trusts = np.interp(closest, [_UNRELATED, _UNLIKE, _ALIKE], [0.01, 0.1, 1])
        likeness = np.zeros(cosines.shape)
        names, is_close = [name for name in contrast.shares if name != "gist"], closest > _UNLIKE
        if names and is_close.any():
            for part in np.array_split(np.flatnonzero(is_close), is_close.sum() // _WINDOWS_AT_ONCE + 1):
                for name, sets in windows.describe(footage, spans[part], names).items():
                    likeness[part] += contrast.shares[name] * windows.likeness(sets, self.sets[name])
            trusts *= np.interp(likeness.max(1) / (contrast.usual_likeness + 1e-6), _UNFAMILIAR, [0.3, 1])
        linear = (
            likeness + gist_likeness(cosines) * contrast.shares.get("gist", 0)
        ) @ contrast.weights + contrast.offsets
        # Above 0 and still in order, however poor.
        return np.asarray(np.where(linear > 1, linear, np.exp(np.minimum(linear, 1) - 1)) * trusts[:, None])

    def _agreement(self, footage: Footage, spans: Floats, nearest_cosines: Floats) -> Floats:
        """In the examples' own scene every window has their gist. There, the best must also move and sound alike."""
        agreement, is_same_scene = np.ones(len(spans)), nearest_cosines >= SAME_SCENE
        names = [name for name in self.sets if name != "sound" or len(footage.sound) or len(self.sets) == 1]
        if not is_same_scene.any() or not names:
            return agreement
        least = min(nearest_cosines.max() - _NEAR_BEST, np.sort(nearest_cosines)[-_LEAST_CLOSE_LOOKS:][0])
        looked_at = np.flatnonzero(is_same_scene & (nearest_cosines >= least))
        for part in np.array_split(looked_at, len(looked_at) // _WINDOWS_AT_ONCE + 1):
            for name, sets in windows.describe(footage, spans[part], names).items():
                ratios = windows.likeness(sets, self.sets[name]).max(1) / self.levels[name]
                agreement[part] *= np.where(ratios < 1, ratios**2, ratios**0.25)
        is_passed_over = np.ones(len(spans), bool)
        is_passed_over[looked_at] = False
        agreement[is_passed_over] = min(agreement[looked_at].min(), 1)
        return agreement

    def reconsidered(self, verdicts: Sequence[Verdict]) -> list[Verdict]:
        """With nothing to contrast the examples with, learn again from the videos themselves.

        What they all have in common is no evidence, and the surest finds show what else the event may look like.
        This changes the order of the videos, but not how many match.
        """
        if len(verdicts) < _LEAST_VIDEOS or verdicts[0].gist is None:
            return list(verdicts)
        gists, own = np.array([verdict.gist for verdict in verdicts]), self.gists.astype(np.float32)
        cosines, usual = gists @ own.mean(0), gists.mean(0)
        gists, query = unit(gists - usual), unit(own.mean(0) - usual)
        scores = gists @ query
        for _ in range(2):
            surest = np.argsort(-scores)[:_SUREST]
            scores = gists @ (query + (cosines[surest] >= _CUT) @ gists[surest] / _SUREST / len(own) ** 0.5)
        reordered = np.sort(cosines)[scores.argsort().argsort()]
        factors = _gist_evidence(reordered) / _gist_evidence(cosines)
        return [
            verdict._replace(evidence=verdict.evidence * factor)
            for verdict, factor in zip(verdicts, factors.tolist(), strict=True)
        ]


def gist_likeness(cosines: Floats) -> Floats:
    return np.asarray(cosines**2)


def _gist_evidence(cosines: Floats) -> Floats:
    return np.interp(cosines, [0, _UNRELATED, _CUT, _TYPICAL, 1], [0.01, 0.1, 1, 2, 2.5])
