"""Decode many frames on all cores, ahead of whoever uses them."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from queue import Queue
from typing import Generic, TypeVar

import numpy as np

from vidspot.cores import thread_count
from vidspot.media.timeline import Frames, Timeline

_LEAST_PIECE_FRAMES, _FAR_PACKETS = 4, 100

Item = TypeVar("Item")
Reader = Callable[[Frames], Generator[Item, None, None]]


def read_ahead(pieces: Sequence[Frames], read: Reader[Item], ahead_frames: int) -> Generator[Item, None, None]:
    """What `read` yields for each piece, in order, with each decoded by a thread of its own.

    Each thread gets at most `ahead_frames` ahead, so memory does not grow with the length of a GOP.
    """
    running: deque[_Piece[Item]] = deque()
    try:
        for piece in pieces:
            running.append(_Piece(read, piece, ahead_frames))
            # One more than the cores, so that none idles while the oldest piece is being used.
            if len(running) > thread_count():
                yield from running[0]
                running.popleft()
        while running:
            yield from running[0]
            running.popleft()
    finally:
        for unfinished in running:
            unfinished.cancel()


def pieces_of(timeline: Timeline, frames: Frames) -> list[Frames]:
    """Cut between GOPs. One decoder to a GOP does less work than FFmpeg's threads do on one stream."""
    cuts = [0]
    for cut in (np.flatnonzero(np.diff(timeline.entry_of(frames)) > 0) + 1).tolist():
        if cut - cuts[-1] >= _LEAST_PIECE_FRAMES:
            cuts.append(cut)
    return np.split(frames, cuts[1:]) if len(frames) else []


def would_idle(timeline: Timeline, pieces: Sequence[Frames], ahead_frames: int) -> bool:
    """Whether most cores would: there is one piece, far into a GOP, or later pieces must soon wait for the first."""
    if len(pieces) == 1:
        [last] = timeline.packet_of_frame[pieces[0][-1:]] - timeline.entries[timeline.entry_of(pieces[0][-1:])]
        if last > _FAR_PACKETS:
            return True
    return sum(map(len, pieces)) > len(pieces) * max(ahead_frames, 2 * _LEAST_PIECE_FRAMES)


class _Piece(Generic[Item]):
    def __init__(self, read: Reader[Item], frames: Frames, ahead_frames: int) -> None:
        self._count = len(frames)
        self._queue: Queue[Item | Exception] = Queue(ahead_frames)
        self._cancelled = False
        self._thread = threading.Thread(target=self._fill, args=(read(frames),), daemon=True)
        self._thread.start()

    def __iter__(self) -> Iterator[Item]:
        for _ in range(self._count):
            item = self._queue.get()
            if isinstance(item, Exception):
                raise item
            yield item
        self._thread.join()

    def cancel(self) -> None:
        self._cancelled = True
        while self._thread.is_alive():
            while not self._queue.empty():
                self._queue.get()
            self._thread.join(0.01)

    def _fill(self, items: Generator[Item, None, None]) -> None:
        try:
            with closing(items):
                for item in items:
                    if self._cancelled:
                        return
                    self._queue.put(item)
        except Exception as error:
            self._queue.put(error)
