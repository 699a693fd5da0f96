"""SVMs on bags of words, with K = exp(−Σ χ² / A) over the descriptors, A being a descriptor's mean χ² in training."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from vidspot.detect.sampling import evenly
from vidspot.features import Floats
from vidspot.features.trajectories import DESCRIPTORS
from vidspot.papers import svm

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_SAMPLES_FOR_MEANS = 300


@dataclass(frozen=True)
class Classifier:
    word_starts: NDArray[np.int32]
    samples: NDArray[np.int32]
    shares: NDArray[np.float32]
    """These three are the training histograms, as a sparse matrix by word."""
    inverse_means: Floats
    weights: Floats
    biases: Floats

    def decide(self, histograms: "csr_array") -> Floats:
        """(histograms, classes). None of them may be empty."""
        from scipy.sparse import csc_array

        shape = len(self.weights), len(self.word_starts) - 1
        known = csc_array((self.shares, self.samples, self.word_starts), shape)
        known.check_format()  # The compiled loop trusts the indices, and they may come from a file.
        return np.asarray(np.exp(-chi_square(histograms, known, self.inverse_means)) @ self.weights + self.biases)


def chi_square(first: "csr_array", second: "csr_array", descriptor_weights: Floats) -> Floats:
    """Summed over the descriptors. Where both histograms sum to 1, ½ Σ (a − b)² / (a + b) is 1 − 2 Σ ab / (a + b)."""
    from vidspot.papers.chi_loop import add_shared

    if first.shape[1] != second.shape[1]:
        raise ValueError("the histograms are of different codebooks")
    shared = np.zeros((first.shape[0], second.shape[0]), np.float32)
    rows, columns = (
        (each.indptr.astype(np.int32), each.indices.astype(np.int32), each.data) for each in (first, second.tocsc())
    )
    weights = np.repeat(descriptor_weights.reshape(len(DESCRIPTORS)), first.shape[1] // len(DESCRIPTORS))
    add_shared(rows, columns, weights.astype(np.float32), shared)
    return np.asarray(np.maximum(np.float32(descriptor_weights.sum()) - 2 * shared, 0))


def learn_classifier(
    histograms: "csr_array", targets: svm.Targets, cost: float, has_background: bool
) -> tuple[Classifier, Floats]:
    """And the training kernel."""
    some = histograms[evenly(len(targets), _SAMPLES_FOR_MEANS)]
    pairs = max(some.shape[0] * (some.shape[0] - 1), 1)
    means = np.array([chi_square(some, some, only).sum() / pairs for only in np.eye(len(DESCRIPTORS))])
    inverse_means = (1 / np.maximum(means, 1e-3)).astype(np.float32)
    kernel = np.exp(-chi_square(histograms, histograms, inverse_means))
    weights, biases = svm.fit(kernel, targets, cost, has_background)
    is_support = weights.any(1)
    known = histograms[np.flatnonzero(is_support)].tocsc()
    starts, samples = known.indptr.astype(np.int32), known.indices.astype(np.int32)
    return Classifier(starts, samples, known.data, inverse_means, weights[is_support], biases), kernel
