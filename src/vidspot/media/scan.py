"""Decode many frames on all cores, ahead of whoever uses them."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from queue import Queue
from typing import Generic, TypeVar

import numpy as np

from vidspot.cores import thread_count
from vidspot.media.timeline import Frames, Timeline

_LEAST_PIECE_FRAMES = 4

Item = TypeVar("Item")
Reader = Callable[[Frames], Generator[Item, None, None]]


def read_ahead(
    timeline: Timeline, frames: Frames, read: Reader[Item], *, ahead_frames: int
) -> Generator[Item, None, None]:
    """What `read(frames)` yields, in order, with each GOP decoded by a thread of its own.

    One decoder to a GOP does less work than FFmpeg's threads do on one stream, and never waits for a reference.
    Each thread gets at most `ahead_frames` ahead, so memory does not grow with the length of a GOP.
    """
    running: deque[_Piece[Item]] = deque()
    try:
        for piece in _pieces(timeline, frames):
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


def _pieces(timeline: Timeline, frames: Frames) -> Iterator[Frames]:
    start = 0
    for cut in (np.flatnonzero(np.diff(timeline.entry_of(frames)) > 0) + 1).tolist():
        if cut - start >= _LEAST_PIECE_FRAMES:
            yield frames[start:cut]
            start = cut
    if start < len(frames):
        yield frames[start:]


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
