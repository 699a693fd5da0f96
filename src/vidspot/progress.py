"""How long jobs tell whoever is watching how far they are. Nobody watches by default."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, float, float], None]
"""Called with a task's description, how much of it is done, and its total."""

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def watching(listener: Listener) -> Iterator[None]:
    """Send the progress of everything that runs in this block to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(task: str, done: float, total: float) -> None:
    if listener := _listener.get():
        listener(task, done, total)
