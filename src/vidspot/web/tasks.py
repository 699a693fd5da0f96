"""Work in the background that the page can watch and cancel."""

import os
import sys
import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from vidspot import progress
from vidspot.errors import VidspotError

Result = TypeVar("Result")


def give_way(niceness: int) -> None:
    """Keep the page quick. Only on Linux does this lower just the calling thread and those it starts."""
    if sys.platform == "linux":
        os.nice(niceness)


class _Cancelled(BaseException):
    """Not an `Exception`, so that nothing on the way takes it for a fault."""


class Task(Generic[Result]):
    """It stops, or waits while `must_wait` says so, at its next report of progress."""

    def __init__(self, work: Callable[[], Result], must_wait: Callable[[], bool] = bool, niceness: int = 0) -> None:
        self.result: Result | None = None
        self.error, self.doing, self.share = "", "", 0.0
        self._must_wait, self._cancelled = must_wait, threading.Event()
        self._thread = threading.Thread(target=self._run, args=(work, niceness), daemon=True)
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive() and not self._cancelled.is_set()

    def cancel(self) -> None:
        self._cancelled.set()

    def _run(self, work: Callable[[], Result], niceness: int) -> None:
        give_way(niceness)
        try:
            with progress.watching(self._report):
                result = work()
            if not self._cancelled.is_set():
                self.result = result
        except _Cancelled:
            pass
        except (OSError, VidspotError) as error:
            self.error = str(error)
        except Exception as error:
            self.error = f"something went wrong ({error!r}); the terminal has the details"
            raise

    def _report(self, doing: str, done: float, total: float) -> None:
        self.doing, self.share = doing, done / max(total, 1)
        while self._must_wait() and not self._cancelled.wait(0.2):
            pass
        if self._cancelled.is_set():
            raise _Cancelled
