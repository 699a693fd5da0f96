"""The cores that this process may use. Decoding, OpenCV and inference release the GIL, so threads fill them."""

import functools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import loky

_MOST_THREADS = 8
"""Each thread may hold a decoder and its pictures, so this bounds memory on a large machine."""

In = TypeVar("In")
Out = TypeVar("Out")


@functools.cache
def core_count() -> int:
    """Within the process's affinity and its container's quota."""
    return int(loky.cpu_count())


def thread_count() -> int:
    return min(core_count(), _MOST_THREADS)


def parallel_map(function: Callable[[In], Out], items: Iterable[In]) -> list[Out]:
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(function, items))


def mapped_ahead(function: Callable[[In], Out], items: Iterable[In]) -> Iterator[Out]:
    """Like `parallel_map`, but for a stream: only a few items are in hand at once."""
    with ThreadPoolExecutor(thread_count()) as pool:
        running: deque[Future[Out]] = deque()
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > 2 * thread_count():
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
