import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidspot.detect.picking import pick, summit_seconds, suppress

CURVES = st.lists(st.integers(-2, 10), min_size=1, max_size=50).map(lambda values: np.array(values, float))


@given(CURVES, st.integers(0, 10))
def test_suppression_keeps_the_best_and_keeps_them_apart(curve, gap):
    times = np.arange(len(curve), dtype=float)
    kept = suppress(times, curve, gap)
    assert (np.diff(kept) > gap).all()
    for index in set(range(len(curve))) - set(kept):
        assert any(abs(other - index) <= gap and (curve[other], -other) > (curve[index], -index) for other in kept)


@given(CURVES, st.integers(0, 10))
def test_picks_are_separate_peaks_and_include_the_highest(curve, gap):
    picks = pick(np.arange(len(curve), dtype=float), curve, gap)
    assert (curve.argmax() in picks) == (curve.max() > 0)
    assert (np.diff(picks) > gap).all()
    for first, second in itertools.pairwise(picks):
        assert curve[first:second].min() < 0.6 * min(curve[first], curve[second])


def test_a_rough_plateau_is_one_instance_and_an_echo_is_none():
    curve = np.array([0, 9, 8, 10, 8, 9, 0, 5, 0, 0, 0, 5, 0.0])
    times = np.arange(len(curve), dtype=float)
    assert pick(times, curve, 0).tolist() == [3, 7, 11]
    assert pick(times, curve, 0, echo_seconds=4).tolist() == [3, 11]


@given(st.floats(0.6, 1.9))
def test_the_summit_of_a_parabola_sampled_unevenly(top):
    times = np.array([0, 1, 3.0])
    assert summit_seconds(times, -((times - top) ** 2), 1) == pytest.approx(top)
