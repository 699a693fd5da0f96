"""Search for spans: score every instant, fit spans to the curves, and veto those in the wrong setting."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from vidspot.detect.finder import Request, Trace, evidence_of, score_of
from vidspot.detect.hearing import ONLY_BY_SOUND
from vidspot.detect.picking import nearest
from vidspot.detect.sampling import among, scan_frames
from vidspot.detect.spans import instants
from vidspot.detect.spans.fitting import Model
from vidspot.detect.spans.segmenting import segment
from vidspot.detect.spans.setting import Setting
from vidspot.features import LOOK, Floats
from vidspot.index import Footage
from vidspot.media import Timeline


@dataclass(frozen=True)
class Action:
    label: str
    model: Model
    mute_model: Model | None
    """For videos without sound, where `model` listens but the pictures alone can tell too."""
    setting: Setting

    def model_for(self, footage: Footage) -> Model:
        return self.mute_model if self.mute_model and not len(footage.sound) else self.model


@dataclass(frozen=True)
class SpanFinder:
    kind: ClassVar[str] = "spans"

    step_seconds: float
    actions: list[Action]

    @property
    def labels(self) -> list[str]:
        return [action.label for action in self.actions]

    def index_ahead(self, footage: Footage, request: Request, frames: range) -> None:
        timeline, names = footage.timeline, {name for each in self.actions for name in each.model_for(footage).mix}
        scan, seconds = scan_frames(timeline), lattice_seconds(timeline, self.step_seconds)
        wanted = instants.needed(timeline, scan, seconds, self.step_seconds, names) | {LOOK: scan}
        footage.prepare({feature: among(own, frames) for feature, own in wanted.items()}, "Searching")

    def search(self, footage: Footage, request: Request) -> list[Trace]:
        timeline, step_seconds = footage.timeline, self.step_seconds
        scan, seconds = scan_frames(timeline), lattice_seconds(timeline, step_seconds)
        models = [action.model_for(footage) for action in self.actions]
        names = list(dict.fromkeys(name for model in models for name in model.mix))
        self.index_ahead(footage, request, range(len(timeline)))

        parts, shots = [], []
        for block in instants.described(footage, scan, seconds, step_seconds, names):
            views = [block.channels, instants.mirrored(block.channels)] if request.mirror else [block.channels]
            parts.append(np.array([np.max([model.curves(view) for view in views], axis=0) for model in models]))
            shots.append(block.shots)

        frames, all_shots = timeline.frames_at(seconds), np.concatenate(shots)
        # Sure spans are kept at any threshold, since they decide which of another finder's may stand.
        traces, least = [], float(evidence_of(np.array(min(request.threshold, 0.5))))
        for action, model, curves in zip(self.actions, models, np.concatenate(parts, axis=1), strict=True):
            spans, means = segment(curves, all_shots, model.form)
            evidence = _evidence(means, model)
            spans, evidence = spans[evidence >= least], evidence[evidence >= least]
            starts, ends = timeline.spans_near(np.where(spans < len(seconds), spans * step_seconds, np.inf))
            rivals = [other.setting for other in self.actions if other is not action]
            trusts: Floats = np.ones(len(spans))
            if model.mix.get("sound", 0) < ONLY_BY_SOUND:
                trusts = action.setting.trust(footage, scan, starts, ends, rivals)
            curve = _evidence(curves.max(1), model) * (trusts[nearest(starts + ends, 2 * frames)] if len(spans) else 1)
            traces.append(Trace(action.label, frames, score_of(curve), starts, score_of(evidence * trusts), 0, ends))
        return traces


def lattice_seconds(timeline: Timeline, step_seconds: float) -> Floats:
    """The middle of each step."""
    return (np.arange(max(round(timeline.duration_seconds / step_seconds), 1)) + 0.5) * step_seconds


def _evidence(means: Floats, model: Model) -> Floats:
    """1 at the cut, and 2 for a typical match."""
    return np.asarray(np.where(means < model.cut, means / model.cut, 1 + (means - model.cut) / (1 - model.cut)))
