"""The inner loops of dense trajectories, at one scale."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from vidspot.features.trajectories import COLUMN_COUNT, STEPS, Tracks

Array = NDArray[np.float32]

PATCH_PIXELS, GRID_PIXELS = 32, 5
SLICES, CELLS = 3, 4
FIRST_BINS = (0, 8, 17, 25, 33)
"""Of HOG, HOF, MBHx and MBHy in an integral histogram, and their end."""
BINS = FIRST_BINS[-1]
_DIRECTIONS, _HOF, _STILL_PIXELS, _EPSILON = 8, 1, 0.4, 0.05
_LEAST_SPREAD, _MOST_SPREAD, _MOST_STEP, _MOST_STEP_SHARE = 3**0.5, 50, 20, 0.7

_compiled = njit(cache=True, nogil=True, fastmath=True)


@_compiled
def integrate(magnitudes: Array, angles: Array, integral: Array) -> None:
    """From four fields' (4, height, width) to (height + 1, width + 1, BINS), whose first row and column stay 0."""
    _, height, width = magnitudes.shape
    row = np.empty((width + 1, BINS), np.float32)
    flat = row.ravel()
    for y in range(height):
        flat[:] = 0
        for field in range(4):
            first = FIRST_BINS[field]
            for x in range(width):
                magnitude = magnitudes[field, y, x]
                if field == _HOF and magnitude <= _STILL_PIXELS:
                    row[x + 1, first + _DIRECTIONS] = 1
                else:
                    place = angles[field, y, x] * np.float32(_DIRECTIONS / 360)
                    low = np.int32(place)
                    share = (place - np.float32(low)) * magnitude
                    row[x + 1, first + (low & 7)] = magnitude - share
                    row[x + 1, first + ((low + 1) & 7)] = share
        here, before = flat[BINS:], flat[:-BINS]
        for number in range(len(here)):
            here[number] += before[number]
        above, below = integral[y].ravel(), integral[y + 1].ravel()
        for number in range(len(flat)):
            below[number] = above[number] + flat[number]


@_compiled
def _describe(integral: Array, x: int, y: int, cells: Array, sums: Array) -> None:
    """Add the patch around this pixel to `sums`, which runs by descriptor, x cell, y cell and bin."""
    half = PATCH_PIXELS // 2
    left = min(max(x - half, 0), integral.shape[1] - 1 - PATCH_PIXELS)
    top = min(max(y - half, 0), integral.shape[0] - 1 - PATCH_PIXELS)
    for cell in range(CELLS):
        column, row = left + cell // 2 * half, top + cell % 2 * half
        a, b = integral[row, column], integral[row, column + half]
        c, d = integral[row + half, column], integral[row + half, column + half]
        for number in range(BINS):
            cells[cell, number] = max(d[number] - c[number] - b[number] + a[number], np.float32(0)) + np.float32(
                _EPSILON
            )
    place = 0
    for field in range(4):
        total = np.float32(0)
        for cell in range(CELLS):
            for number in range(FIRST_BINS[field], FIRST_BINS[field + 1]):
                total += cells[cell, number]
        inverse = np.float32(1) / total
        for cell in range(CELLS):
            for number in range(FIRST_BINS[field], FIRST_BINS[field + 1]):
                sums[place] += np.sqrt(cells[cell, number] * inverse)
                place += 1


@_compiled
def _finish(points: Array, sums: Array, scale: float, row: Array) -> bool:
    """Fill in the row, but for its frame and shares. False for a track that stands still or jumps."""
    xs, ys = points[:, 0] * np.float32(scale), points[:, 1] * np.float32(scale)
    spread_x, spread_y = xs.std(), ys.std()
    if not _LEAST_SPREAD <= max(spread_x, spread_y) <= _MOST_SPREAD:
        return False
    across, down = xs[1:] - xs[:-1], ys[1:] - ys[:-1]
    steps = np.sqrt(across**2 + down**2)
    length = steps.sum()
    if steps.max() > max(_MOST_STEP, _MOST_STEP_SHARE * length):
        return False
    row[1], row[2], row[3], row[4], row[5], row[6] = xs.mean(), ys.mean(), spread_x, spread_y, length, scale
    row[10:40:2], row[11:40:2] = across / length, down / length
    place = 40
    for field in range(4):
        for part in range(SLICES):
            for number in range(CELLS * FIRST_BINS[field], CELLS * FIRST_BINS[field + 1]):
                row[place] = sums[part, number] / (STEPS // SLICES)
                place += 1
    return True


@_compiled
def advance(points: Array, sums: Array, ages: NDArray[np.int8], flow: Array, integral: Array, scale: float) -> Tracks:
    """Move each live track on by one frame. A slot's age is its steps so far, -1 when free. Returns those that end."""
    height, width, _ = flow.shape
    ended, count = np.zeros(((ages == STEPS - 1).sum(), COLUMN_COUNT), np.float32), 0
    cells = np.empty((CELLS, BINS), np.float32)
    for slot in np.flatnonzero(ages >= 0):
        age = ages[slot]
        x, y = points[slot, age, 0], points[slot, age, 1]
        column, row = min(int(np.rint(x)), width - 1), min(int(np.rint(y)), height - 1)
        x, y = x + flow[row, column, 0], y + flow[row, column, 1]
        ages[slot] = -1
        if 0 < x < width and 0 < y < height:
            _describe(integral, column, row, cells, sums[slot, age // (STEPS // SLICES)])
            points[slot, age + 1, 0], points[slot, age + 1, 1] = x, y
            if age + 1 < STEPS:
                ages[slot] = age + 1
            elif _finish(points[slot], sums[slot], scale, ended[count]):
                count += 1
    return ended[:count]


@_compiled
def plant(points: Array, sums: Array, ages: NDArray[np.int8], is_textured: NDArray[np.bool_]) -> None:
    """Start a track in each textured cell of the grid that holds none."""
    is_open = is_textured.copy()
    for slot in np.flatnonzero(ages >= 0):
        column, row = int(points[slot, ages[slot], 0] // GRID_PIXELS), int(points[slot, ages[slot], 1] // GRID_PIXELS)
        if row < is_open.shape[0] and column < is_open.shape[1]:
            is_open[row, column] = False
    rows, columns = np.nonzero(is_open)
    for number, slot in enumerate(np.flatnonzero(ages < 0)[: len(rows)]):
        ages[slot], sums[slot] = 0, 0
        points[slot, 0, 0] = columns[number] * GRID_PIXELS + GRID_PIXELS // 2
        points[slot, 0, 1] = rows[number] * GRID_PIXELS + GRID_PIXELS // 2
