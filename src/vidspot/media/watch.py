"""Which calls into FFmpeg are running, so that one that never returns can be told from slow work."""

import itertools
from collections.abc import Callable
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_tickets, _running = itertools.count(), set[int]()


def watched(call: Callable[Arguments, Result], *arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
    _running.add(ticket := next(_tickets))
    try:
        return call(*arguments, **keywords)
    finally:
        _running.discard(ticket)


def running_calls() -> set[int]:
    return _running.copy()
