"""Moments that last a frame or two: follow the movement in every frame, and ask the network only about candidates."""

import itertools
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from vidspot.detect import scenes
from vidspot.detect.finder import Request, Trace, score_of
from vidspot.detect.movement import LONGEST_REACH_STEPS, Window, followed
from vidspot.detect.picking import nearest, pick, summit_seconds
from vidspot.detect.ridge import Ridge
from vidspot.features import LOOK, Floats
from vidspot.index import Footage
from vidspot.media import Frames


@dataclass(frozen=True)
class BriefFinder:
    kind: ClassVar[str] = "brief"

    labels: list[str]
    gaps_seconds: list[float]
    least_vigours: list[float]
    """Weaker movement counts for less, or else noise would sooner or later take the moment's shape."""
    window: Window
    ridge: Ridge
    scenes: Floats
    mirror: bool
    """The marks themselves had both hands."""
    lone_camera: Floats
    """The scenes around the mark if there was only one; otherwise empty.

    One mark cannot say that its hand matters, and another camera may stand on the other side. So in footage
    from another camera its mirror image counts too.
    """

    def without(self, labels: Collection[str]) -> "BriefFinder":
        kept = [column for column, label in enumerate(self.labels) if label not in labels]
        return replace(
            self,
            labels=[self.labels[column] for column in kept],
            gaps_seconds=[self.gaps_seconds[column] for column in kept],
            least_vigours=[self.least_vigours[column] for column in kept],
            ridge=replace(self.ridge, weights=self.ridge.weights[:, kept]),
        )

    def index_ahead(self, footage: Footage, request: Request, frames: range) -> None:
        footage.prepare(followed(footage, np.array(frames), self.window.step_seconds), "Searching")

    def search(self, footage: Footage, request: Request) -> list[Trace]:
        timeline = footage.timeline
        mirror = request.mirror or self.mirror
        mirror = mirror or (len(self.lone_camera) > 0 and not scenes.is_from_camera(footage, self.lone_camera))
        wanted = followed(footage, np.arange(len(timeline)), self.window.step_seconds)
        frames = next(iter(wanted.values()))
        times, evidence = timeline.times_seconds[frames], np.zeros((len(frames), len(self.labels)), np.float32)

        done = 0
        for block in footage.sweep(wanted, "Searching"):
            ready_seconds = timeline.times_seconds[block[-1]] - self.window.reach_seconds - 4 * self.window.step_seconds
            ready = len(frames) if block[-1] == frames[-1] else int(np.searchsorted(times, ready_seconds))
            if ready > done:
                evidence[done:ready] = self._evidence(footage, times[done:ready], mirror)
                peaks = np.concatenate(self._candidates(times[done:ready], evidence[done:ready], request))
                # Now, while their pictures are still in memory.
                footage.prepare({LOOK: frames[done + peaks]})
                done = ready

        traces = []
        for column, peaks in enumerate(self._candidates(times, evidence, request)):
            curve: Floats = evidence[:, column]
            found = timeline.frames_near([summit_seconds(times, curve, peak) for peak in peaks])
            if len(peaks) and list(self.ridge.mix) != ["sound"]:
                trusts = scenes.trust(scenes.likeness(footage, frames[peaks], self.scenes))
                curve = curve * trusts[nearest(frames[peaks], frames)]
            scores = score_of(curve)
            traces.append(Trace(self.labels[column], frames, scores, found, scores[peaks], self.gaps_seconds[column]))
        return traces

    def _candidates(self, times_seconds: Floats, evidence: Floats, request: Request) -> list[Frames]:
        """For each label, the peaks that pass if their scene does."""
        # A window that overlaps a match's window echoes it faintly. In a rhythm the window is too short for that.
        echo_seconds = 2 * self.window.reach_seconds if self.window.reach_steps == LONGEST_REACH_STEPS else 0
        candidates = []
        for curve, gap_seconds in zip(evidence.T, self.gaps_seconds, strict=True):
            peaks = pick(times_seconds, curve, gap_seconds, echo_seconds)
            candidates.append(peaks[score_of(curve[peaks]) >= request.threshold])
        return candidates

    def _evidence(self, footage: Footage, seconds: Floats, mirror: bool) -> Floats:
        # At a low frame rate the moment may fall between two frames; it goes to the nearer.
        parts = int(np.clip(round(footage.timeline.frame_seconds / self.window.step_seconds), 1, 8))
        best = np.zeros((len(seconds), len(self.labels)), np.float32)
        for part, is_mirrored in itertools.product(range(parts), {False, mirror}):
            shifted = seconds + (part - parts // 2) / parts * footage.timeline.frame_seconds
            channels, seen, vigour = self.window.describe(footage, shifted, self.ridge.mix, is_mirrored=is_mirrored)
            # At the ends of a video, judge by the part of the window that is there.
            boost = np.maximum(seen, 0.5)[:, None].astype(np.float32) ** -0.5
            evidence = self.ridge.evidence({name: boost * rows for name, rows in channels.items()})
            strength = np.minimum((vigour[:, None] + 1e-6) / np.add(self.least_vigours, 1e-6), 1)
            best = np.maximum(best, evidence * strength**2)
        return best
