"""Search by pictures alone.

A still has no frames around it to learn against, and does not say how long its moment lasts. The searched
video supplies both: its own frames are the background, and its surest finds show the pace.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from vidspot.detect import scenes
from vidspot.detect.examples import Mark
from vidspot.detect.finder import Request, Trace, score_of, views
from vidspot.detect.pace import paces_of
from vidspot.detect.picking import pick
from vidspot.detect.refining import refine
from vidspot.detect.sampling import SCAN_SECONDS, among, evenly, scan_frames
from vidspot.features import LOOK, PIXELS, Floats, look, unit
from vidspot.index import Footage
from vidspot.media import Frames, Picture

_BACKGROUND_FRAMES = 48
_STILL_DAMPING, _BACKGROUND_DAMPING = 1, 10
"""Background frames are only probably not the moment, so they count for little."""
_NOISE, _OUTLINE_NOISE = 0.03, 0.1
_SAME_LEVELS = 4
"""Most of a fixed camera's tiny picture stays within this many levels."""
_USUAL_LEVEL = 0.5
_LEAST_COSINE, _LEAST_OUTLINE_COSINE = 0.09, 0.033
"""Between a frame and what was learned, for a match."""
_CHANGE_LEVELS = 1
"""A frame whose tiny picture differs by no more than this from the last one looked at is not looked at."""
_BRIEF_GAP_SECONDS, _ECHO_SECONDS = 0.3, 1.5
_SCAN_SHARES, _CLOSE_SHARES = (0.75, 0.15, 0.1), (1, 0, 0)
"""Of the fine grid, the coarse grid and the scene. Only the fine grid tells one frame from the next."""


@dataclass(frozen=True)
class StillsFinder:
    kind: ClassVar[str] = "stills"

    labels: list[str]
    looks: look.Looks
    label_of_row: Frames
    """-1 for a counter-example."""
    still_of_row: Frames
    example_pixels: list[Picture]
    outline: Floats
    """For a lone label: what sets its stills apart from their own blurred and mirrored selves. Otherwise empty."""

    def search(self, footage: Footage, request: Request) -> list[Trace]:
        return [trace for view in views(footage, request) for trace in self._search(view, request)]

    def index_ahead(self, footage: Footage, request: Request, frames: range) -> None:
        for view in views(footage, request):
            view.prepare(dict.fromkeys([LOOK, PIXELS], among(scan_frames(footage.timeline), frames)), "Searching")

    def _search(self, footage: Footage, request: Request) -> list[Trace]:
        scan, times = scan_frames(footage.timeline), footage.timeline.times_seconds
        blocks = list(footage.sweep({LOOK: scan, PIXELS: scan}, "Searching"))
        evidence_at = self._fitted_to(footage, scan[evenly(len(scan), 4 * _BACKGROUND_FRAMES)], _SCAN_SHARES)
        curves = np.concatenate([evidence_at(block) for block in blocks])
        gaps_seconds = []
        for label, curve in zip(self.labels, curves.T, strict=True):
            peaks = pick(times[scan], curve, SCAN_SECONDS)
            surest = peaks[np.argsort(-curve[peaks])[:3]]
            surest = surest[curve[surest] >= 1]
            pace = paces_of([Mark(footage, int(scan[peak]), label) for peak in surest]).get(label)
            if pace is None or not (pace.is_gradual or (pace.is_lasting and not pace.is_sudden)):
                return self._search_every_frame(footage, scan, curves)
            gaps_seconds.append(max(4 * pace.half_life_seconds, 2 * SCAN_SECONDS))
        found = refine(footage, scan, curves, gaps_seconds, evidence_at, self.example_pixels, request)
        return [
            Trace(label, scan, score_of(curve), frames, score_of(evidence), gap_seconds)
            for label, curve, (frames, evidence), gap_seconds in zip(
                self.labels, curves.T, found, gaps_seconds, strict=True
            )
        ]

    def _search_every_frame(self, footage: Footage, scan: Frames, scan_curves: Floats) -> list[Trace]:
        """Wherever the scene is right; elsewhere the scan stands."""
        timeline = footage.timeline
        is_alike = self._scene_trust(footage, scan) > 0.5
        is_open = np.interp(np.arange(len(timeline)), scan, is_alike) > 0
        frames, curves = [scan[~is_open[scan]]], [scan_curves[~is_open[scan]]]
        for block in footage.sweep({PIXELS: np.flatnonzero(is_open)}, "Looking closer at"):
            frames.append(block[_changed(footage.read(PIXELS, block))])
            curves.append(self._close_evidence(footage, frames[-1]))
        all_frames = np.concatenate(frames)
        order = np.argsort(all_frames)
        all_frames, traces = all_frames[order], []
        for label, curve in zip(self.labels, np.concatenate(curves)[order].T, strict=True):
            peaks = pick(timeline.times_seconds[all_frames], curve, _BRIEF_GAP_SECONDS, _ECHO_SECONDS)
            scores = score_of(curve)
            traces.append(Trace(label, all_frames, scores, all_frames[peaks], scores[peaks], _BRIEF_GAP_SECONDS))
        return traces

    def _close_evidence(self, footage: Footage, frames: Frames) -> Floats:
        if (
            not len(self.outline)
            or self._shares_background(footage, frames)
            or scenes.shows_one_of(footage, frames, self._scenes[0])
        ):
            return self._fitted_to(footage, frames, _CLOSE_SHARES)(frames)
        # Against another camera's background a lone label would match whatever is least like that background.
        grids = look.grid(footage.read(LOOK, frames))
        cosines = unit(grids - _weights_by_change(footage, frames) @ grids, _OUTLINE_NOISE) @ self.outline
        return cosines[:, None] / _LEAST_OUTLINE_COSINE * self._trust(footage, frames)

    def _shares_background(self, footage: Footage, frames: Frames) -> bool:
        """Whether these frames and most of the stills are from one fixed camera."""
        differences = np.abs(np.concatenate(self.example_pixels) - np.median(footage.read(PIXELS, frames), axis=0))
        return bool(np.median(differences) < _SAME_LEVELS)

    @cached_property
    def _plain_rows(self) -> Frames:
        """The stills as they were given, and the counter-examples."""
        return np.unique(self.still_of_row, return_index=True)[1]

    @cached_property
    def _scenes(self) -> list[Floats]:
        rows = self._plain_rows
        return [look.scene(self.looks[rows[self.label_of_row[rows] == number]]) for number in range(len(self.labels))]

    def _scene_trust(self, footage: Footage, frames: Frames) -> Floats:
        return scenes.trust(scenes.likeness(footage, frames, np.concatenate(self._scenes)))

    def _trust(self, footage: Footage, frames: Frames) -> Floats:
        """(frames, labels). In a video without the moment, the frame most like it would otherwise pass for it."""
        kinships = np.stack([scenes.kinship(footage, frames, own) for own in self._scenes], axis=1)
        return kinships * self._scene_trust(footage, frames)[:, None]

    def _fitted_to(self, footage: Footage, background: Frames, shares: Sequence[float]) -> Callable[[Frames], Floats]:
        """How to get the evidence at any frames, with these as the background."""
        background_looks = footage.read(LOOK, background)
        usual = [_weights_by_change(footage, background) @ vectors for vectors in _parts(background_looks)]

        def describe(looks: look.Looks) -> Floats:
            parts = zip(_parts(looks), usual, shares, strict=True)
            return np.concatenate(
                [unit(vectors - mean, _NOISE) * share**0.5 for vectors, mean, share in parts if share], axis=1
            )

        # A nudge moves the background too, which from a fixed camera would drown a small thing in front of it.
        kept = self._plain_rows if self._shares_background(footage, background) else slice(None)
        weights = _regress(
            describe(self.looks[kept]),
            self.label_of_row[kept, None] == np.arange(len(self.labels)),
            self.still_of_row[kept],
            describe(background_looks[evenly(len(background), _BACKGROUND_FRAMES)]),
        )

        def evidence_at(frames: Frames) -> Floats:
            return describe(footage.read(LOOK, frames)) @ weights * self._trust(footage, frames)

        return evidence_at


def _regress(stills: Floats, is_own: NDArray[np.bool_], still_of_row: Frames, background: Floats) -> Floats:
    """Linear ridge regression of the stills against one another and the background; weights that give 1 at the cut."""
    rows, count = np.concatenate([stills, background]), len(stills)
    targets, damping = np.zeros((len(rows), is_own.shape[1])), np.full(len(rows), float(_BACKGROUND_DAMPING))
    # With several labels, what all stills share (their own scenes, say) then counts for none of them.
    targets[:count] = is_own - (is_own.mean(0) if is_own.shape[1] > 1 else 0)
    damping[:count] = _STILL_DAMPING * np.sqrt(np.bincount(still_of_row)[still_of_row])
    inverse = np.linalg.inv(rows @ rows.T + np.diag(damping))
    solution = inverse @ targets

    left_out = np.empty(is_own.shape)
    for still in np.unique(still_of_row):
        own = np.flatnonzero(still_of_row == still)
        left_out[own] = targets[own] - np.linalg.solve(inverse[np.ix_(own, own)], solution[own])
    fitted, cuts = (targets - damping[:, None] * solution)[:count], []
    for column, own in enumerate(is_own.T):
        level = _USUAL_LEVEL * fitted[own, column].mean()
        if len(np.unique(still_of_row[own])) > 1:
            level = max(left_out[own, column].mean(), 0.8 * level)
        cuts.append(level / 2)
    weights = rows.T @ solution.astype(np.float32)
    # Stills from many places differ mostly by place, so they score far lower on one another than frames do on them.
    return np.asarray(weights / np.maximum(cuts, _LEAST_COSINE * np.linalg.norm(weights, axis=0) + 1e-6), np.float32)


def _weights_by_change(footage: Footage, frames: Frames) -> Floats:
    """For a mean in which a long wait in one pose does not become the usual picture."""
    pixels = footage.read(PIXELS, frames).reshape(len(frames), -1).astype(np.float32)
    change = (np.diff(pixels, axis=0, prepend=pixels[:1]) ** 2).sum(1) + 1
    return np.asarray(change / change.sum())


def _parts(looks: look.Looks) -> list[Floats]:
    return [look.grid(looks), look.grid(looks, 3), look.scene(looks)]


def _changed(pixels: Picture) -> list[int]:
    levels, chosen = pixels.astype(np.int16), [0]
    for number, picture in enumerate(levels):
        if np.abs(picture - levels[chosen[-1]]).max() > _CHANGE_LEVELS:
            chosen.append(number)
    return chosen
