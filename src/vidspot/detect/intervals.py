"""Means of a signal over many intervals at once."""

import numpy as np

from vidspot.features import Floats


def interval_means(starts_seconds: Floats, ends_seconds: Floats, values: Floats, edges_seconds: Floats) -> Floats:
    """The mean between each pair of neighbouring edges of a signal that is `values` from each start to its end."""
    flat = values.reshape(len(values), int(np.prod(values.shape[1:])))
    before, after = edges_seconds[:, :-1].reshape(-1, 1), edges_seconds[:, 1:].reshape(-1, 1)
    if not len(flat):
        return np.zeros((len(edges_seconds), edges_seconds.shape[1] - 1, flat.shape[1]), np.float32)
    lengths = ends_seconds - starts_seconds
    totals = np.cumsum(flat * lengths[:, None], axis=0) - flat * lengths[:, None]
    piece = np.maximum(np.searchsorted(starts_seconds, edges_seconds, side="right") - 1, 0)
    into = np.clip(edges_seconds - starts_seconds[piece], 0, lengths[piece])
    running = totals.astype(np.float32)[piece] + flat[piece] * into[..., None].astype(np.float32)
    spans = np.maximum(after - before, 1e-3).reshape(len(edges_seconds), -1, 1)
    return np.asarray(np.diff(running, axis=1) / spans.astype(np.float32))
