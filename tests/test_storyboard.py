"""Keyframes, boundaries and the five trees."""

import itertools
import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from footage import backdrop, encode
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import vidspot
from vidspot.media.timeline import ENTRY, Timeline
from vidspot.storyboard import TREES
from vidspot.storyboard.keyframes import Keyframes, novelty
from vidspot.storyboard.zooming import tiles

TINTS = {"r": (1, 0.3, 0.3), "g": (0.3, 1, 0.3), "b": (0.3, 0.3, 1), "y": (1, 1, 0.2), "-": (0.05, 0.05, 0.05)}
SHARP_FRAME = 3


def shots(path, plan):
    """Each shot is (tint, seconds), at 10 frames/s. One frame in every five is sharp."""
    texture = np.random.default_rng(0).integers(-50, 50, (72, 128, 1)).repeat(2, 0).repeat(2, 1) + backdrop(0)
    tints = [TINTS[tint] for tint, seconds in plan for _ in range(10 * seconds)]
    pictures = ((texture * tint).clip(0, 255).astype(np.uint8) for tint in tints)
    return encode(path, (p if n % 5 == SHARP_FRAME else cv2.blur(p, (7, 1)) for n, p in enumerate(pictures)), 10)


def random_keyframes(seed, count, levels):
    """Few levels make many ties."""
    random = np.random.default_rng(seed)
    colours = random.dirichlet(np.ones(6), levels).astype(np.float32)[random.integers(levels, size=count)]
    edges_seconds = np.cumsum(random.exponential(size=count + 1))
    return Keyframes(np.arange(count), edges_seconds, colours, random.integers(levels, size=count).astype(float))


@given(
    st.sampled_from(list(TREES)),
    st.integers(0, 99),
    st.integers(1, 150),
    st.integers(2, 8),
    st.sampled_from([1, 3, 999]),
)
def test_every_tree_holds_each_keyframe_once(kind, seed, count, branching, levels):
    tree = TREES[kind](random_keyframes(seed, count, levels), branching)
    assert sorted(child for children in tree.children for child in children) == list(range(tree.root))
    assert all(2 <= len(children) <= branching for children in tree.children[count:])
    assert tree.members(tree.root).tolist() == list(range(count))
    for node in range(count, tree.root + 1) if kind != "visual" else ():
        in_order = np.concatenate([tree.members(child) for child in tree.children[node]])
        assert (np.diff(in_order) == 1).all()
    if kind in ("complete", "split-balanced"):
        base = branching / (1.08 if kind == "split-balanced" else 1)
        assert tree.height <= next(height for height in itertools.count(1) if base**height >= count)


def test_navigation_distances_of_a_complete_tree():
    tree = TREES["complete"](random_keyframes(0, 64, 9), 4)
    assert (tree.steps_to_match, tree.steps_to_next) == pytest.approx((3, 36 / 63))


def test_novelty_is_the_checkerboard_on_the_full_matrix():
    colours, offsets = np.random.default_rng(0).dirichlet(np.ones(5), 30), np.arange(-4, 5)
    kernel = np.outer(np.sign(offsets), np.sign(offsets)) * np.exp(-(offsets[:, None] ** 2 + offsets**2) / 8)
    matrix = np.pad(np.minimum(colours[:, None], colours).sum(2), 4, mode="edge")
    plain = [(matrix[t : t + 9, t : t + 9] * kernel).sum() / np.abs(kernel).sum() for t in range(30)]
    assert novelty(colours, 4) == pytest.approx(plain)


@pytest.mark.parametrize("kind", ["temporal-visual", "backtrack-balanced", "split-balanced"])
def test_the_top_level_follows_the_shots(tmp_path, kind):
    video = shots(tmp_path / "a.mp4", [("r", 12), ("g", 18), ("b", 9), ("y", 15)])
    board = vidspot.build_storyboard(video, tree=kind)
    starts = [board.stretches_seconds(node)[0][0] for node in board.tree.children[board.tree.root]]
    assert starts == pytest.approx([0, 12, 30, 39], abs=0.6)


def test_keyframes_are_sharp_and_not_dark(tmp_path):
    board = vidspot.build_storyboard(shots(tmp_path / "a.mp4", [("r", 2), ("-", 2), ("g", 1)]))
    assert board.keyframes.frames.tolist() == [frame + SHARP_FRAME for frame in (0, 5, 10, 15, 40, 45)]
    assert len(vidspot.build_storyboard(shots(tmp_path / "night.mp4", [("-", 2)])).keyframes) == 4


def test_the_tree_suits_the_video_and_the_purpose(tmp_path):
    returning = shots(tmp_path / "a.mp4", [("r", 8), ("g", 8)] * 3)
    assert vidspot.build_storyboard(returning).kind == "split-balanced"
    assert (
        vidspot.build_storyboard(shots(tmp_path / "b.mp4", [(tint, 8) for tint in "rgby"])).kind == "backtrack-balanced"
    )
    board = vidspot.build_storyboard(returning, wanted="still", branching=2)
    assert [len(board.stretches_seconds(node)) for node in board.tree.children[board.tree.root]] == [3, 3]


def test_the_command(cli, tmp_path):
    shots(tmp_path / "a.mp4", [("r", 6), ("g", 6)])
    cli("storyboard", "a.mp4", "-o", "sheet.jpg")
    assert Image.open(tmp_path / "sheet.jpg").width > 1000
    cli("storyboard", "a.mp4", "-o", "tree.json", "--tree", "complete", "--branching", "2")
    written = json.loads((tmp_path / "tree.json").read_text())
    assert (written["height"], written["nodes"][written["root"]]["stretches"]) == (5, [[0, 12]])
    encode(tmp_path / "one.mp4", [backdrop(0)])
    for kind in "visual", "backtrack-balanced":
        cli("storyboard", "one.mp4", "-o", "one.json", "--tree", kind)
    assert "must end in" in cli("storyboard", "a.mp4", "-o", "x.doc", status=2).stderr
    assert "no tree 'oak'" in cli("storyboard", "a.mp4", "-o", "x.json", "--tree", "oak", status=2).stderr


@pytest.mark.parametrize("is_refined", [False, True])
def test_every_keyframe_of_an_hour_is_within_five_clicks(is_refined):
    times_seconds, packets = np.arange(108_000) / 30, np.zeros(0, ENTRY)
    timeline = Timeline(
        times_seconds, np.arange(108_000), packets, 108_000, 3600, 16, 9, (False,) * 3, "", None, (), ""
    )
    keyframes = replace(random_keyframes(0, 7200, 999), frames=np.arange(7200) * 15, edges_seconds=np.arange(7201) / 2)
    stretches, reached = [(0, len(timeline))], []
    for _ in range(5):
        shown = [
            tile for stretch in stretches for tile in tiles(timeline, keyframes if is_refined else None, *stretch, 8)
        ]
        reached += [tile for tile in shown if not tile.can_zoom]
        stretches = [(tile.start_frame, tile.end_frame) for tile in shown if tile.can_zoom]
    assert not stretches
    assert sum(tile.end_frame - tile.start_frame for tile in reached) == len(timeline)
    assert not is_refined or sorted(tile.frame for tile in reached) == keyframes.frames.tolist()
