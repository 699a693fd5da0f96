"""Trajectories as words of a codebook. Only the words are kept: 16 bytes of a track's 1,744."""

import functools
import itertools
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from vidspot import progress
from vidspot.features import Floats
from vidspot.features.trajectories import DESCRIPTORS, LAST_FRAME, PLACE, STEPS, Tracks
from vidspot.index import Footage
from vidspot.index.cache import digest_of, learned
from vidspot.papers.segments import Segment
from vidspot.papers.tracking import Source

if TYPE_CHECKING:
    from scipy.sparse import csr_array

WORD = np.dtype([("last_frame", "i4"), ("place", "f2", 2), ("words", "i2", len(DESCRIPTORS))])
Words = NDArray[Any]

_BLOCK_FRAMES = 1500
_LEAST_SAMPLES_A_WORD, _ROUNDS = 10, 10


@dataclass(frozen=True)
class Codebook:
    source: Source
    centres: Floats
    """(words, columns): each descriptor's words lie in its columns of a track."""

    @functools.cached_property
    def key(self) -> str:
        return digest_of(self.centres)

    @functools.cached_property
    def _parts(self) -> list[tuple[slice, Floats, Floats]]:
        parts = [(columns, np.ascontiguousarray(self.centres[:, columns].T)) for columns in DESCRIPTORS.values()]
        return [(columns, centres, (centres**2).sum(0) / 2) for columns, centres in parts]

    def encode(self, tracks: Tracks) -> Words:
        words = np.empty(len(tracks), WORD)
        words["last_frame"], words["place"] = tracks[:, LAST_FRAME], tracks[:, PLACE]
        for number, (columns, centres, halves) in enumerate(self._parts):
            nearness = tracks[:, columns] @ centres
            nearness -= halves
            words["words"][:, number] = nearness.argmax(1)
        return words

    def counts(self, words: Words) -> NDArray[np.int64]:
        """The descriptors' histograms, end to end."""
        size = len(self.centres)
        return np.bincount(
            (words["words"] + size * np.arange(len(DESCRIPTORS))).ravel(), minlength=size * len(DESCRIPTORS)
        )

    def histograms(self, bags: Iterable[Words]) -> "csr_array":
        """A row for each bag, in which each descriptor's histogram sums to 1, or to 0 if the bag is empty."""
        from scipy.sparse import csr_array

        rows = [(np.flatnonzero(counts := self.counts(bag)), counts[counts > 0] / max(len(bag), 1)) for bag in bags]
        starts = np.cumsum([0, *(len(words) for words, _ in rows)])
        words, shares = (np.concatenate([[], *(row[part] for row in rows)]) for part in (0, 1))
        shape = len(rows), len(self.centres) * len(DESCRIPTORS)
        return csr_array((shares.astype(np.float32), words.astype(np.int32), starts), shape)


class Transcript:
    """One video's words. They are worked out a block of frames at a time, and kept in the index."""

    def __init__(self, footage: Footage, codebook: Codebook) -> None:
        self._footage, self._codebook = footage, codebook
        self._key = f"words-{codebook.source.key_for(footage)}-{codebook.key}"
        self._block = functools.lru_cache(2)(self._load)

    def within(self, frames: range) -> Words:
        """Of the tracks whose middle lies in these frames."""
        first, stop = (
            min(edge + (STEPS + 1) // 2, len(self._footage.timeline)) for edge in (frames.start, frames.stop)
        )
        blocks = map(self._block, range(first // _BLOCK_FRAMES, -(-stop // _BLOCK_FRAMES)))
        parts = (block[slice(*np.searchsorted(block["last_frame"], [first, stop]))] for block in blocks)
        return np.concatenate([np.empty(0, WORD), *parts])

    def _load(self, number: int) -> Words:
        if self._codebook.source.suffix:
            return self._footage.kept(f"{self._key}/{number}", lambda: self._read_all(number))
        return self._footage.kept(f"{self._key}/{number}", lambda: self._extract(number))

    def _extract(self, number: int) -> Words:
        footage, first = self._footage, number * _BLOCK_FRAMES
        # A run-up, since the tracks of the first frame all end at once.
        frames = range(max(first - 2 * STEPS, 0), min(first + _BLOCK_FRAMES, len(footage.timeline)))
        task, parts = f"Following the motion in {footage.video.path.name}", [np.empty(0, WORD)]
        with threadpool_limits(1, "blas"):
            for tracks in self._codebook.source.tracks(footage, frames):
                parts.append(self._codebook.encode(tracks[tracks[:, LAST_FRAME] >= first]))
                progress.report(task, tracks[:, LAST_FRAME].max(initial=first), len(footage.timeline))
        progress.report(task, 1, 1)
        return np.concatenate(parts)

    def _read_all(self, wanted: int) -> Words:
        """A text file can only be read from its start, so one pass keeps every block."""
        footage, result = self._footage, np.empty(0, WORD)
        stream = map(self._codebook.encode, self._codebook.source.tracks(footage, range(-STEPS, len(footage.timeline))))
        waiting = np.empty(0, WORD)
        for number in range(-(-len(footage.timeline) // _BLOCK_FRAMES)):
            parts, stop = [waiting], (number + 1) * _BLOCK_FRAMES
            while not (parts[-1]["last_frame"] >= stop).any() and (more := next(stream, None)) is not None:
                parts.append(more)
            words = np.concatenate(parts)
            block, waiting = np.split(words, [np.searchsorted(words["last_frame"], stop)])
            footage.kept(f"{self._key}/{number}", block.copy)
            result = block if number == wanted else result
        return result


def words_of(segments: Iterable[Segment], codebook: Codebook) -> Iterator[Words]:
    for footage, group in itertools.groupby(segments, lambda segment: segment.footage):
        transcript = Transcript(footage, codebook)
        yield from (transcript.within(segment.frames) for segment in group)
        footage.release()


def learn_codebook(segments: Sequence[Segment], source: Source, words: int, samples: int) -> Codebook:
    def centres() -> Floats:
        from sklearn.cluster import KMeans
        from sklearn.exceptions import ConvergenceWarning

        tracks = source.sample(segments, samples)
        size = int(np.clip(len(tracks) // _LEAST_SAMPLES_A_WORD, 1, words))
        found = np.zeros((size, tracks.shape[1]), np.float32)
        for number, columns in enumerate(DESCRIPTORS.values()):
            progress.report("Learning the codebooks", number, len(DESCRIPTORS))
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # Some words are the same.
                means = KMeans(size, init="random", n_init=1, max_iter=_ROUNDS, random_state=0).fit(tracks[:, columns])
            found[:, columns] = means.cluster_centers_
        progress.report("Learning the codebooks", 1, 1)
        return found.astype(np.float16).astype(np.float32)  # Half the size in a detector file.

    return Codebook(source, learned(("codebook-1", words, samples, source.identity(segments)), centres))
