"""Take a step in a worker process, and outlive it. Idle workers stay a while, since loading a model takes seconds."""

import atexit
import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable

from vidspot.errors import VidspotError
from vidspot.jobs.job import Failed, Outcome, Step
from vidspot.jobs.worker import BEAT_SECONDS, Beat, Setup

HANG_SECONDS = 60
_IDLE_SECONDS = 20
_START = "from vidspot.jobs.worker import serve; serve()"
"""Not by `multiprocessing`, which would run a user's script again, and which Dask's workers may not use."""


class _Worker:
    def __init__(self, environment: dict[str, str]) -> None:
        self.place, self.timer = (environment, os.getcwd()), threading.Timer(0, bool)  # noqa: PTH109
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
        )
        self._messages: queue.SimpleQueue[object] = queue.SimpleQueue()
        self._job = b""
        threading.Thread(target=self._listen, daemon=True).start()

    def take(self, job: bytes, setup: Setup, step: Step, on_beat: Callable[[Beat], object]) -> Outcome:
        """Raises EOFError if it dies, and TimeoutError if it hangs."""
        assert self._process.stdin
        with contextlib.suppress(OSError):
            self._process.stdin.write(pickle.dumps((None if job == self._job else job, setup, step)))
            self._process.stdin.flush()
        self._job, silent_beats = job, 0
        # Counted, not timed, so that a laptop's sleep is no hang.
        while silent_beats * BEAT_SECONDS < HANG_SECONDS:
            try:
                message, silent_beats = self._messages.get(timeout=BEAT_SECONDS), 0
            except queue.Empty:
                silent_beats += 1
                on_beat(Beat("", 0))
                continue
            if isinstance(message, Exception):
                raise message
            if not isinstance(message, Beat):
                assert isinstance(message, Outcome)
                return message
            on_beat(message)
        raise TimeoutError

    def end(self) -> None:
        self._process.kill()
        with contextlib.suppress(OSError):
            assert self._process.stdin
            self._process.stdin.close()

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as answers, contextlib.suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._messages.put(pickle.load(answers))
        self._messages.put(EOFError())
        self._process.wait()


_idle: list[_Worker] = []
_lock = threading.Lock()


def take_in_worker(
    job: bytes, setup: Setup, threads: int, step: Step, on_beat: Callable[[Beat], object] = bool
) -> Outcome:
    """`on_beat` may raise, which ends the worker."""
    # Idle BLAS, OpenCV and OpenMP threads spin, on cores that other workers need.
    limits = {"LOKY_MAX_CPU_COUNT": str(threads), "OMP_NUM_THREADS": str(threads)}
    limits |= {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
    environment = os.environ | limits | {"OMP_WAIT_POLICY": "PASSIVE", "PYTHONPATH": os.pathsep.join(sys.path)}
    # Twice, since a worker may also die for want of memory, or with its machine.
    for _ in range(2):
        worker = _hired(environment)
        try:
            outcome = worker.take(job, setup, step, on_beat)
        except BaseException as error:
            worker.end()
            if isinstance(error, TimeoutError):
                return Failed(f"{step.paths[0]}: made the decoder hang for {HANG_SECONDS:g} s")
            if not isinstance(error, EOFError):
                raise
        else:
            _rest(worker)
            return outcome
    return Failed(f"{step.paths[0]}: crashed the decoder, or took more memory than there is")


def take_on_cluster(version: str, job: bytes, setup: Setup, step: Step) -> Outcome:
    from importlib.metadata import version as version_of

    from vidspot.cores import thread_count

    if (own := version_of("vidspot")) != version:
        raise VidspotError(f"a worker has vidspot {own}, but this is {version}; install the same on all")
    return take_in_worker(job, setup, min(thread_count(), 2), step)


def _hired(environment: dict[str, str]) -> _Worker:
    with _lock:
        while _idle:
            (worker := _idle.pop()).timer.cancel()
            if worker.place == (environment, os.getcwd()):  # noqa: PTH109
                return worker
            worker.end()
    return _Worker(environment)


def _rest(worker: _Worker) -> None:
    def dismiss() -> None:
        with _lock:
            if worker in _idle:
                _idle.remove(worker)
                worker.end()

    worker.timer = threading.Timer(_IDLE_SECONDS, dismiss)
    worker.timer.daemon = True
    with _lock:
        _idle.append(worker)
        worker.timer.start()


@atexit.register
def _dismiss_all() -> None:
    for worker in _idle:
        worker.end()
