"""From any number of local vectors to one: difference coding, and Fisher vectors."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from vidspot.features import Floats, unit

_LEAST_SAMPLES_A_GAUSSIAN, _ROUNDS = 20, 15


def rooted(vector: Floats) -> Floats:
    return unit(np.sign(vector) * np.sqrt(np.abs(vector)))


@dataclass(frozen=True)
class Differences:
    """Like a Fisher vector's means, with hard assignment and one spread for each centre."""

    centres: Floats
    divisors: Floats

    def encode(self, frames: Floats) -> Floats:
        nearest = (frames @ self.centres.T - (self.centres**2).sum(1) / 2).argmax(1)
        sums = np.array([(frames[nearest == number] - centre).sum(0) for number, centre in enumerate(self.centres)])
        return rooted((sums / self.divisors[:, None] / len(frames)).ravel())


def learn_differences(frames: Floats, count: int) -> Differences:
    from sklearn.cluster import KMeans

    means = KMeans(min(count, len(np.unique(frames, axis=0))), n_init=3, random_state=0).fit(frames)
    sizes = np.maximum(np.bincount(means.labels_, minlength=means.n_clusters), 1)
    squares = np.bincount(
        means.labels_, ((frames - means.cluster_centers_[means.labels_]) ** 2).sum(1), means.n_clusters
    )
    divisors = np.maximum(np.sqrt(squares / sizes), 1e-6) * np.sqrt(sizes / len(frames))
    return Differences(means.cluster_centers_.astype(np.float32), divisors.astype(np.float32))


@dataclass(frozen=True)
class Fisher:
    """A projection, and a mixture of Gaussians with diagonal covariances."""

    centre: Floats
    axes: Floats
    weights: Floats
    means: Floats
    deviations: Floats

    def moments(self, vectors: Floats) -> Floats:
        """Each Gaussian's sums of 1, x and x². Those of a stream's pieces add up."""
        from scipy.special import softmax

        x, precisions = (vectors - self.centre) @ self.axes, self.deviations**-2
        constants = np.log(self.weights) - np.log(self.deviations).sum(1) - (self.means**2 * precisions).sum(1) / 2
        posteriors = softmax(x @ (self.means * precisions).T - x**2 @ precisions.T / 2 + constants, axis=1)
        # Denormal numbers would slow the product a hundredfold.
        posteriors[posteriors < 1e-6] = 0
        return np.asarray(posteriors.T @ np.column_stack([np.ones(len(x), x.dtype), x, x**2]), np.float64)

    def encode(self, all_moments: Iterable[Floats]) -> Floats:
        """The gradients by the means, then by the deviations. With no vectors, zeros."""
        depth = self.means.shape[1]
        moments = sum(all_moments, np.zeros((len(self.means), 1 + 2 * depth)))
        counts, firsts, seconds = np.split(moments, [1, 1 + depth], axis=1)
        by_mean = (firsts - counts * self.means) / self.deviations
        by_deviation = (seconds - 2 * self.means * firsts + counts * self.means**2) / self.deviations**2 - counts
        gradients = np.stack([by_mean, by_deviation / np.sqrt(2)]) / np.sqrt(self.weights)[:, None]
        return rooted(gradients.ravel() / max(counts.sum(), 1)).astype(np.float32)


def learn_fisher(vectors: Floats, gaussians: int, *, halves: bool) -> Fisher:
    from sklearn.decomposition import PCA
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    centre, depth = vectors.mean(0), vectors.shape[1]
    axes = PCA(min(depth // 2, len(vectors)), random_state=0).fit(vectors).components_.T if halves else np.eye(depth)
    projected = ((vectors - centre) @ axes).astype(np.float32)
    count = int(np.clip(len(vectors) // _LEAST_SAMPLES_A_GAUSSIAN, 1, gaussians))
    floor = max(1e-3 * float(projected.var(0).mean()), 1e-9)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        mixture = GaussianMixture(count, covariance_type="diag", reg_covar=floor, max_iter=_ROUNDS, random_state=0)
        mixture.fit(projected.astype(np.float64))
    parts = centre, axes, np.maximum(mixture.weights_, 1e-6), mixture.means_, np.sqrt(mixture.covariances_)
    return Fisher(*(np.asarray(part, np.float32) for part in parts))
