"""One SVM for each class against the rest, on a kernel that is given."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vidspot.features import Floats

Targets = NDArray[np.bool_]
"""(samples, classes)."""

_FOLDS = 5


class Machines(NamedTuple):
    weights: Floats
    """(samples, classes)."""
    biases: Floats


def fit(kernel: Floats, targets: Targets, cost: float, has_background: bool = False) -> Machines:
    """A class that has all of the samples, or none, is always or never answered. The background comes last."""
    from sklearn.svm import SVC

    weights, biases = np.zeros(targets.shape, np.float32), np.where(targets.all(0), 1, -1).astype(np.float32)
    for column in np.flatnonzero(targets.any(0) & ~targets.all(0)):
        machine = SVC(C=cost, kernel="precomputed", class_weight="balanced").fit(kernel, targets[:, column])
        weights[machine.support_, column], biases[column] = machine.dual_coef_[0], machine.intercept_[0]
    if has_background:
        # What is unlike all samples goes to the largest class, so it would take every action from another camera.
        biases[-1] = biases[:-1].mean()
    return Machines(weights, biases)


def held_out(kernel: Floats, targets: Targets, groups: NDArray[np.int64], cost: float, has_background: bool) -> Floats:
    """Each sample's decision values, from machines that saw nothing of its group."""
    decisions = np.zeros(targets.shape, np.float32)
    for is_held in folds(targets, groups):
        weights, biases = fit(kernel[~is_held][:, ~is_held], targets[~is_held], cost, has_background)
        decisions[is_held] = kernel[is_held][:, ~is_held] @ weights + biases
    return decisions


def folds(targets: Targets, groups: NDArray[np.int64]) -> Iterator[NDArray[np.bool_]]:
    """The groups of each class are dealt out in turn, so that every fold keeps some of it."""
    dealt = sorted(set(groups.tolist()), key=lambda group: (targets[groups == group].any(0).tolist(), group))
    if len(dealt) > 1:
        yield from (np.isin(groups, dealt[fold::_FOLDS]) for fold in range(min(_FOLDS, len(dealt))))
