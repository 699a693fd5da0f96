"""A video's trajectories as a stream: extracted here, or read from the original extractor's file beside it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vidspot import progress
from vidspot.detect.sampling import some
from vidspot.errors import InputError
from vidspot.extras import require
from vidspot.features.trajectories import COLUMN_COUNT, LAST_FRAME, STEPS, Tracks
from vidspot.features.trajectories.text import read_tracks
from vidspot.index import Footage
from vidspot.papers.segments import Segment

_PIECES, _PIECE_FRAMES = 40, 40
_TRACKS_AT_ONCE = 2000


@dataclass(frozen=True)
class Source:
    longest_side: int
    suffix: str = ""
    """Of the text files, if they are to be read."""

    def __post_init__(self) -> None:
        if self.suffix and not (self.suffix[0] == "." and self.suffix[1:].isalnum()):
            raise InputError(
                f"tracks must be the suffix of the files beside the videos, such as .txt, not {self.suffix!r}"
            )

    def key_for(self, footage: Footage) -> str:
        if not self.suffix:
            return f"tracks-1-{self.longest_side}"
        status = self._file_of(footage).stat()
        return f"text-1-{status.st_size}-{status.st_mtime_ns}"

    def identity(self, segments: Sequence[Segment]) -> list[object]:
        """All that decides these segments' tracks."""
        return [(each.footage.identity, self.key_for(each.footage), each.frames) for each in segments]

    def tracks(self, footage: Footage, frames: range) -> Iterator[Tracks]:
        """Those that lie within these frames, by their last frame."""
        if self.suffix:
            for tracks in read_tracks(self._file_of(footage)):
                ends = tracks[:, LAST_FRAME]
                yield tracks[(ends >= frames.start + STEPS) & (ends < frames.stop)]
                if ends[-1] >= frames.stop:
                    return
        else:
            require("papers", "numba")
            from vidspot.features.trajectories.extraction import dense_trajectories

            pictures = footage.pictures(np.array(frames), self.longest_side)
            yield from _gathered(dense_trajectories(pictures, frames))

    def sample(self, segments: Sequence[Segment], count: int) -> Tracks:
        """About so many tracks, drawn evenly from short pieces of the segments."""
        pieces = some(
            [
                (each.footage, each.frames[first : first + step])
                for each in segments
                for step in [len(each.frames) if self.suffix else _PIECE_FRAMES]
                for first in range(0, max(len(each.frames) - STEPS, 1), step)
            ],
            _PIECES,
        )
        random, parts = np.random.default_rng(0), []
        for number, (footage, frames) in enumerate(pieces, 1):
            # The tracks with the lowest random tickets so far.
            kept, tickets = np.empty((0, COLUMN_COUNT), np.float32), np.empty(0)
            for tracks in self.tracks(footage, frames):
                kept, tickets = np.concatenate([kept, tracks]), np.append(tickets, random.random(len(tracks)))
                lowest = np.argsort(tickets)[: -(-count // len(pieces))]
                kept, tickets = kept[lowest], tickets[lowest]
            parts.append(kept)
            footage.release()
            progress.report("Sampling trajectories", number, len(pieces))
        if sum(map(len, parts)) < 2:
            raise InputError(f"nothing moves in the examples for {STEPS + 1} frames, so they have no trajectories")
        return np.concatenate(parts)

    def _file_of(self, footage: Footage) -> Path:
        if not (path := footage.video.path.with_suffix(self.suffix)).is_file():
            raise InputError(f"{path}: no such file, so {footage.video.path.name} has no trajectories")
        return path


def _gathered(stream: Iterable[Tracks]) -> Iterator[Tracks]:
    """One frame's tracks are too few to multiply with a codebook quickly."""
    waiting = []
    for tracks in stream:
        waiting.append(tracks)
        if sum(map(len, waiting)) >= _TRACKS_AT_ONCE:
            yield np.concatenate(waiting)
            waiting = []
    if waiting:
        yield np.concatenate(waiting)
