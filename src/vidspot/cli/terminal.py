"""Progress bars, warnings and remarks, all on standard error."""

import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from vidspot import progress
from vidspot.errors import SearchWarning

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID


def say(text: str) -> None:
    print(printable(text), file=sys.stderr)


def printable(text: str) -> str:
    """One line, in which a file name or label cannot steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda found: ascii(found[0])[1:-1], text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@contextmanager
def showing_progress() -> Iterator[None]:
    bars = _Bars()
    with warnings.catch_warnings(), progress.watching(bars.update if sys.stderr.isatty() else lambda *_: None):
        warnings.simplefilter("always", SearchWarning)
        warnings.showwarning = lambda message, *_, **__: say(f"vidspot: {message}")
        try:
            yield
        finally:
            bars.stop()


class _Bars:
    """A bar for each unfinished task. With none, the terminal is left alone, so results print cleanly."""

    def __init__(self) -> None:
        self._display: Progress | None = None
        self._tasks: dict[str, TaskID] = {}

    def update(self, task: str, done: float, total: float) -> None:
        if done < total:
            self._display = self._display or _started_display()
            if task not in self._tasks:
                self._tasks[task] = self._display.add_task(printable(task))
            self._display.update(self._tasks[task], completed=done, total=total)
        elif self._display and task in self._tasks:
            self._display.remove_task(self._tasks.pop(task))
            if not self._tasks:
                self.stop()

    def stop(self) -> None:
        if self._display:
            self._display.stop()
        self._display = None


def _started_display() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    display = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    display.start()
    return display
