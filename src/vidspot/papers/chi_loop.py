"""The inner loop of the χ² kernel. Most words are in few histograms, so it visits only those that two share."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Indices = NDArray[np.int32]
Values = NDArray[np.float32]


@njit(cache=True, nogil=True, fastmath=True)
def add_shared(
    rows: tuple[Indices, Indices, Values], columns: tuple[Indices, Indices, Values], weights: Values, result: Values
) -> None:
    """Add Σ weight × ab / (a + b) over the words to `result`, for a in one matrix's rows and b in another's columns."""
    row_starts, words, shares = rows
    word_starts, others, other_shares = columns
    for row in range(len(row_starts) - 1):
        for place in range(row_starts[row], row_starts[row + 1]):
            word, share = words[place], shares[place]
            for entry in range(word_starts[word], word_starts[word + 1]):
                result[row, others[entry]] += (
                    weights[word] * share * other_shares[entry] / (share + other_shares[entry])
                )
