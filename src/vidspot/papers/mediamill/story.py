"""VideoStory: an embedding that can be predicted from a video, and that predicts the terms of its description."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vidspot.features import Floats, unit

_MOST_ROUNDS, _SETTLED = 50, 1e-6


@dataclass(frozen=True)
class Story:
    terms: list[str]
    to_embedding: Floats
    """W: (features, embedding)."""
    to_terms: Floats
    """A: (terms, embedding)."""

    def embed(self, features: Floats) -> Floats:
        return np.asarray(features @ self.to_embedding)

    def query(self, text: str) -> Floats:
        """1 for each of its terms that is known."""
        return np.isin(self.terms, terms_of(text)).astype(np.float32)

    def cosines(self, features: Floats, text: str) -> Floats:
        return np.asarray(unit(self.embed(features) @ self.to_terms.T) @ unit(self.query(text)))


def terms_of(text: str) -> list[str]:
    """The stems of its words, without English stop words."""
    import snowballstemmer
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    words = [word for word in re.findall(r"\w+", text.casefold()) if word not in ENGLISH_STOP_WORDS]
    return list(snowballstemmer.stemmer("english").stemWords(words))


def learn_story(features: Floats, descriptions: Sequence[str], size: int, damping: float) -> tuple[Story, list[float]]:
    """By solving for A, W and the embeddings S in turn. Also returns the loss after each round."""
    own_terms = [terms_of(description) for description in descriptions]
    terms = sorted({term for own in own_terms for term in own})
    x, y, count = features.astype(float), np.array([np.isin(terms, own) for own in own_terms], float), len(features)
    left, values, _ = np.linalg.svd(y, full_matrices=False)
    s = (left * values)[:, :size]
    identity, losses = np.eye(s.shape[1]), list[float]()
    # (XᵀX + λI)⁻¹Xᵀ, by way of the smaller XXᵀ.
    regressor = np.linalg.solve(x @ x.T + count * damping * np.eye(count), x).T
    for _ in range(_MOST_ROUNDS):
        a, w = np.linalg.solve(s.T @ s + count * damping * identity, s.T @ y).T, regressor @ s
        s = np.linalg.solve(a.T @ a + (1 + damping) * identity, (y @ a + x @ w).T).T
        misfit = ((y - s @ a.T) ** 2).sum() + ((s - x @ w) ** 2).sum() + damping * (s**2).sum()
        losses.append(float(misfit / count + damping * ((a**2).sum() + (w**2).sum())) / 2)
        if len(losses) > 1 and losses[-2] - losses[-1] < _SETTLED * losses[-1]:
            break
    return Story(terms, w.astype(np.float32), a.astype(np.float32)), losses
