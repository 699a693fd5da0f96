"""Properties of fitting spans to curves."""

import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from vidspot.detect.spans.segmenting import PHASES, Form, segment

STATE, ACTION = Form(10, 10, 10, False, False), Form(9, 9, 9, True, False)


@given(st.lists(st.tuples(st.integers(6, 40), st.integers(4, 2500)), min_size=1, max_size=4))
def test_a_state_of_any_length_is_one_span_with_exact_ends(pieces):
    edges = np.cumsum(pieces).reshape(-1, 2)
    curve = np.zeros(edges[-1, 1] + 3)
    for start, end in edges:
        curve[start:end] = 1
    spans, means = segment(np.tile(curve[:, None], PHASES), np.zeros(len(curve), int), STATE)
    assert spans[means > 0.5].tolist() == edges.tolist()


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(3, 200)), min_size=1, max_size=5))
def test_actions_that_touch_stay_apart_however_long_their_middles(pieces):
    phases, true = [], []
    for gap, middle in pieces:
        true.append([len(phases) + gap, len(phases) + gap + middle + 6])
        phases += [3] * gap + [0] * 3 + [1] * middle + [2] * 3
    spans, means = segment(np.eye(4)[phases, :PHASES], np.zeros(len(phases), int), ACTION)
    assert spans[means > 0.5].tolist() == true


@given(st.integers(0, 999), st.integers(1, 300), st.sampled_from([STATE, ACTION]), st.floats(-1, 1))
def test_spans_are_in_order_inside_the_video_and_never_overlap(seed, count, form, level):
    random = np.random.default_rng(seed)
    spans, means = segment(random.normal(level, 1, (count, PHASES)), np.cumsum(random.random(count) < 0.05), form)
    assert len(spans) == len(means) > 0
    assert all(before <= after for before, after in itertools.pairwise([0, *spans.ravel(), count]))
    assert (np.diff(spans) > 0).all()


def test_a_span_stops_at_a_cut():
    shots = np.repeat([0, 1], 20)
    assert segment(np.ones((40, PHASES)), shots, STATE)[0].tolist() == [[0, 20], [20, 40]]
