"""Where in the picture a moment is. The box goes where it both looks and moves as it does in the marks' boxes."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from vidspot import progress
from vidspot.detect.examples import Mark, by_footage, examples_of, labels_of
from vidspot.detect.movement import stride_frames
from vidspot.detect.sampling import some
from vidspot.features import Floats, look, motion, motion_feature
from vidspot.index import Footage
from vidspot.media import Crop, Frames, Picture

_CELLS = 20
_MOST_MARKS, _PICTURES, _PHASES, _FLOWS_A_PHASE = 30, 6, 3, 6
_LEAST_SECONDS, _LONGEST_PHASE_SECONDS = 0.4, 1.5
"""Of movement: around a key frame, and in each third of a span."""
_LOOK_DAMPING, _MOVE_DAMPING, _MAP_DAMPING = 8, 2, 5
_MOTION_NOISE, _CONTEXT_PATCHES = 0.02, 1.5
_TELLING_MOVES = 0.6
_INSIDE = 0.52
"""Of the map's peak. This gives the actor alone; how much more the user's boxes take in is learned."""
_ONE_ACTOR = 0.25
"""How far from the peak, in widths of the picture, the map fades, so that a box does not stretch to a second actor."""
_SIZE_COST, _SOFTNESS, _BOXES_AVERAGED = 0.0015, 0.03, 300


class _View(NamedTuple):
    """Of one moment."""

    parts: Floats
    """(pictures, patches, values)."""
    moves: Floats
    """(cells², phases × directions), at most 1."""


@dataclass(frozen=True)
class Boxer:
    label: str
    look_weights: Floats
    move_weights: Floats
    map_weights: Floats
    log_size: Floats
    """Of the usual box: width and height."""
    margin: Floats
    """From the actor's own box to the user's kind of box: a shift in sizes, and the logarithm of a scale."""

    def boxes(self, footage: Footage, starts: Frames, ends: Frames) -> list[Crop]:
        """For finds in time order. A key frame ends at the next frame."""
        boxes = []
        for view in _views(footage, starts, ends):
            maps = _maps(view, self.look_weights, self.move_weights)
            middle, size = _actor(maps @ self.map_weights, self.log_size)
            middle, half = middle + size * self.margin[:2], size * np.exp(self.margin[2:]) / 2
            middle = np.clip(middle, 0, 1)
            boxes.append(Crop(*np.clip([middle - half, middle + half], 0, 1).ravel().tolist()))
            progress.report(f"Drawing boxes in {footage.video.path.name}", len(boxes), len(starts))
        return boxes


def learn_boxers(marks: Sequence[Mark]) -> list[Boxer]:
    boxed = [mark for mark in marks if mark.box]
    return [_learn(label, some(examples_of(label, boxed), _MOST_MARKS)) for label in labels_of(boxed)]


def _learn(label: str, marks: Sequence[Mark]) -> Boxer:
    views, corners = list[_View](), []
    for footage, group in by_footage(marks):
        starts, ends = np.array([(mark.frame, mark.end_frame or mark.frame + 1) for mark in group]).T
        views += _views(footage, starts, ends)
        corners += [mark.box for mark in group]
    boxes = np.array(corners)
    middles, sizes = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]
    masks = [_mask(box, _CELLS) for box in boxes]
    cores = [
        np.tile(_mask(box, look.PARTS_CELLS, fade=1), len(view.parts)) for box, view in zip(boxes, views, strict=True)
    ]
    patches = [view.parts.reshape(-1, view.parts.shape[2]) for view in views]
    look_weights, *looks = _ridges(patches, cores, _LOOK_DAMPING * len(views[0].parts))
    move_weights, *moves = _ridges([view.moves - view.moves.mean(0) for view in views], masks, _MOVE_DAMPING)
    # Unless the marks agree on how the actor moves, only that it moves counts.
    guessed = np.concatenate([view.moves @ weights for view, weights in zip(views, moves, strict=True)])
    if not guessed.any() or np.corrcoef(guessed, np.concatenate(masks))[0, 1] < _TELLING_MOVES:
        move_weights, moves = 0 * move_weights, [0 * move_weights] * len(moves)
    # Each mark's maps are made without it, so that the next step sees how far they can be trusted.
    maps = [_maps(*each) for each in zip(views, looks, moves, strict=True)]
    stacked = np.concatenate(maps)
    map_weights = np.linalg.solve(
        stacked.T @ stacked + _MAP_DAMPING * np.eye(stacked.shape[1]), stacked.T @ np.concatenate(masks)
    )
    log_size = np.log(sizes).mean(0)
    found_middles, found_sizes = np.array([_actor(each @ map_weights, log_size) for each in maps]).swapaxes(0, 1)
    margin = np.median(np.hstack([(middles - found_middles) / found_sizes, np.log(sizes / found_sizes)]), axis=0)
    return Boxer(
        label,
        look_weights,
        move_weights,
        map_weights,
        log_size,
        np.clip(margin, [-0.25, -0.5, -2, -2], [0.25, 0.5, 2, 2]),
    )


def _ridges(rows: Sequence[Floats], targets: Sequence[Floats], damping: float) -> list[Floats]:
    """Weights from all the marks, then from all but each. An only mark is never left out."""
    squares = np.array([each.T @ each for each in rows])
    products = np.array([each.T @ (target - target.mean()) for each, target in zip(rows, targets, strict=True)])
    square, product = squares.sum(0) + damping * np.eye(squares.shape[1]), products.sum(0)
    left_out = [(0, 0), *(zip(squares, products, strict=True) if len(rows) > 1 else [(0, 0)])]
    return [np.linalg.solve(square - one_square, product - one_product) for one_square, one_product in left_out]


def _views(footage: Footage, starts: Frames, ends: Frames) -> Iterator[_View]:
    timeline, lag = footage.timeline, stride_frames(footage.timeline)
    counts = np.where(ends - starts > 1, _PICTURES, 1)
    shown = [
        start + (end - start) * (2 * np.arange(n) + 1) // (2 * n)
        for start, end, n in zip(starts, ends, counts, strict=True)
    ]
    first, last = timeline.edges_seconds[starts], timeline.edges_seconds[ends]
    phase_seconds = np.maximum(last - first, _LEAST_SECONDS)[:, None, None] / _PHASES
    seconds = (first + last)[:, None, None] / 2 + phase_seconds * (np.arange(_PHASES) - 1)[:, None]
    seconds = seconds + np.minimum(phase_seconds, _LONGEST_PHASE_SECONDS) * (
        (np.arange(_FLOWS_A_PHASE) + 0.5) / _FLOWS_A_PHASE - 0.5
    )
    moving = np.maximum(timeline.frames_at(seconds) // lag * lag, 0)
    footage.prepare({motion_feature(lag): moving.ravel()})

    wanted = np.unique(np.concatenate(shown))
    pictures, held = (
        zip(wanted.tolist(), footage.thumbnails(wanted, look.PARTS_SIDE), strict=True),
        dict[int, Picture](),
    )
    for start, frames, flow_frames in zip(starts, shown, moving, strict=True):
        held = {number: picture for number, picture in held.items() if number >= start}
        while frames[-1] not in held:
            held.update([next(pictures)])
        parts = look.parts([held[number] for number in frames.tolist()])
        flow = motion.without_camera(footage.read(motion_feature(lag), flow_frames.ravel()))
        moves = _resized(np.concatenate(flow.reshape(_PHASES, _FLOWS_A_PHASE, *flow.shape[1:]).mean(1), axis=2))
        yield _View(_with_context(parts), moves / (moves.max() + _MOTION_NOISE))


def _with_context(parts: Floats) -> Floats:
    """How each patch, and its neighbourhood, differs from the picture as a whole."""
    parts, cells = parts - parts.mean(1, keepdims=True), np.indices((look.PARTS_CELLS,) * 2).reshape(2, -1, 1)
    nearness = np.exp(-((cells - cells.mT) ** 2).sum(0) / 2 / _CONTEXT_PATCHES**2).astype(np.float32)
    return np.concatenate([parts, nearness / nearness.sum(1, keepdims=True) @ parts], axis=2)


def _maps(view: _View, look_weights: Floats, move_weights: Floats) -> Floats:
    """(cells², maps): the likeness of each cell in look, in movement and in both, and its place."""
    looks = _resized((view.parts @ look_weights).T.reshape(look.PARTS_CELLS, look.PARTS_CELLS, -1))
    looks = np.column_stack([looks.mean(1), looks.max(1)]) / max(float(looks.max()), 1e-6)
    right, down, left, up = view.moves.reshape(_CELLS**2, _PHASES, 4).mean(1).T
    acts = view.moves @ move_weights
    moves = np.column_stack([right + left, down, up])
    moves = np.column_stack([moves / (moves.max() + _MOTION_NOISE), acts / (np.abs(acts).max() + _MOTION_NOISE)])
    both = np.maximum(looks[:, 1:], 0) * moves
    y, x = (np.mgrid[:_CELLS, :_CELLS].reshape(2, -1) + 0.5) / _CELLS - 0.5
    return np.column_stack(
        [looks, moves, _blurred(moves, 2), both / (both.max() + 0.01), 0.3 * y, y**2, x**2, np.ones_like(x)]
    )


def _actor(likeness: Floats, log_size: Floats) -> tuple[Floats, Floats]:
    """The middle and size of the box that holds most of what is above `_INSIDE` and least of what is not."""
    across = np.tile(np.arange(_CELLS), _CELLS) / _CELLS
    likeness = likeness / max(float(_blurred(likeness, 1).max()), 1e-6)
    likeness *= np.exp(
        -0.5 * ((across - across[_blurred(likeness, 1.5).argmax()]) / max(_ONE_ACTOR, np.exp(log_size[0]) * 0.8)) ** 2
    )
    totals = np.pad((likeness - _INSIDE).reshape(_CELLS, _CELLS).cumsum(0).cumsum(1), ((1, 0), (1, 0)))
    left, top, right, bottom = corners = _all_boxes()
    gains = totals[bottom, right] - totals[top, right] - totals[bottom, left] + totals[top, left]
    oddness = ((np.log((corners[2:] - corners[:2]).T / _CELLS) - log_size) ** 2).sum(1) / 0.3**2
    gains = gains / (np.exp(log_size.sum()) * _CELLS**2) - _SIZE_COST * oddness
    best = np.argpartition(-gains, _BOXES_AVERAGED)[:_BOXES_AVERAGED]
    box = np.average(corners[:, best], axis=1, weights=np.exp((gains[best] - gains.max()) / _SOFTNESS)) / _CELLS
    return (box[:2] + box[2:]) / 2, box[2:] - box[:2]


@functools.cache
def _all_boxes() -> Frames:
    """(left, top, right, bottom) by boxes, in cells."""
    corners = np.indices((_CELLS + 1,) * 4).reshape(4, -1)
    return np.asarray(corners[:, (corners[2:] > corners[:2]).all(0)])


def _mask(box: Floats, cells: int, fade: float = 0) -> Floats:
    """The share of each cell that the box covers, fading towards its edges."""
    edges, profiles = np.arange(cells + 1) / cells, []
    for low, high in (box[1], box[3]), (box[0], box[2]):
        off_middle = (edges[1:] + edges[:-1] - low - high) / max(high - low, 2 / cells)
        profiles.append(np.diff(np.clip(edges, low, high)) * cells * np.exp(-fade * off_middle**2))
    return np.asarray(np.outer(*profiles).ravel())


def _resized(maps: Floats) -> Floats:
    return np.asarray(cv2.resize(np.ascontiguousarray(maps, np.float32), (_CELLS, _CELLS)), np.float32).reshape(
        _CELLS**2, -1
    )


def _blurred(maps: Floats, cells: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(maps.reshape(_CELLS, _CELLS, -1), (0, 0), cells), np.float32).reshape(maps.shape)
