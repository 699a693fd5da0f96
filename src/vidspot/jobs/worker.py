"""A process that takes steps for another, so that a decoder's crash or hang ends only this one.

Pickles come on standard input and go out on standard output.
"""

import os
import pickle
import signal
import sys
import threading
import time
import traceback
from pathlib import Path
from typing import NamedTuple

from vidspot import progress
from vidspot.devices import using_device
from vidspot.index.cache import cache_in
from vidspot.jobs.job import take
from vidspot.media.watch import running_calls

BEAT_SECONDS = 0.25


class Setup(NamedTuple):
    cache: Path
    device: str


class Beat(NamedTuple):
    """A sign of life. There is none while a call into FFmpeg has not returned."""

    task: str
    share: float


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to deal with.
    answers, lock, latest = os.fdopen(os.dup(1), "wb"), threading.Lock(), [Beat("", 0)]
    os.dup2(2, 1)  # Whatever a library prints must not get among the pickles.

    def send(message: object) -> None:
        try:
            with lock:
                answers.write(pickle.dumps(message))
                answers.flush()
        except OSError:
            os._exit(1)  # The parent was killed.

    def beat() -> None:
        calls: set[int] = set()
        while True:
            time.sleep(BEAT_SECONDS)
            earlier, calls = calls, running_calls()
            if not earlier & calls:
                send(latest[0])

    def note(task: str, done: float, total: float) -> None:
        latest[0] = Beat(task, done / max(total, 1))

    threading.Thread(target=beat, daemon=True).start()
    job = None
    while True:
        try:
            pickled_job, setup, step = pickle.load(sys.stdin.buffer)
        except EOFError:
            os._exit(0)
        answer: object
        try:
            job = pickle.loads(pickled_job) if pickled_job else job
            with cache_in(setup.cache), using_device(setup.device), progress.watching(note):
                answer = take(job, step) if job else None
        except Exception as error:
            error.add_note(traceback.format_exc())
            answer = error
        note("", 0, 1)
        send(answer)
