"""The cores that this process may use. Decoding, OpenCV and inference release the GIL, so threads fill them."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_MOST_THREADS = 8
"""Each thread may hold a decoder and its pictures, so this bounds memory on a large machine."""

In = TypeVar("In")
Out = TypeVar("Out")


def thread_count() -> int:
    return min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, _MOST_THREADS)


def parallel_map(function: Callable[[In], Out], items: Iterable[In]) -> list[Out]:
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(function, items))
