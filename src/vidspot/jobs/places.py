"""Where steps are taken: in this process, in workers on this computer, or on a cluster."""

import importlib.metadata
import pickle
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple

from vidspot.cores import core_count, thread_count
from vidspot.devices import asked_device
from vidspot.errors import InputError, VidspotError
from vidspot.extras import require
from vidspot.index.cache import cache_folder
from vidspot.jobs.job import Job, Outcome, Step, take
from vidspot.jobs.pool import take_in_worker, take_on_cluster
from vidspot.jobs.worker import Beat, Setup

_WORKER_BYTES = 2**30
_CONNECTING_SECONDS, _STEPS_ON_A_CLUSTER = 10, 5000


class Place(NamedTuple):
    submit: Callable[[Step], Future[Outcome]]
    most_steps: int
    """In hand at once."""
    splits: bool
    beats: dict[Step, Beat]


@contextmanager
def here(job: Job[Any]) -> Iterator[Place]:
    def submit(step: Step) -> Future[Outcome]:
        future: Future[Outcome] = Future()
        future.set_result(take(job, step))
        return future

    yield Place(submit, 1, False, {})


@contextmanager
def in_workers(job: Job[Any]) -> Iterator[Place]:
    """With twice the threads that there are cores, so that one video's start-up or end leaves none idle."""
    import psutil

    cores, pickled, setup = core_count(), pickle.dumps(job), Setup(cache_folder().absolute(), asked_device())
    count = max(min(max(cores // 2, 2), cores, psutil.virtual_memory().available // _WORKER_BYTES), 1)
    threads, beats, is_over = min(2 * cores // count, thread_count()), dict[Step, Beat](), threading.Event()

    def work(step: Step) -> Outcome:
        def on_beat(beat: Beat) -> None:
            if is_over.is_set():
                raise CancelledError
            beats[step] = beat

        try:
            return take_in_worker(pickled, setup, threads, step, on_beat)
        finally:
            beats.pop(step, None)

    pool = ThreadPoolExecutor(count)
    try:
        yield Place(lambda step: pool.submit(work, step), 2 * count, cores > threads, beats)
    finally:
        is_over.set()
        pool.shutdown(cancel_futures=True)


@contextmanager
def on_cluster(job: Job[Any], address: str) -> Iterator[Place]:
    require("cluster", "distributed")
    from distributed import Client, KilledWorker

    try:
        client = Client(address, timeout=_CONNECTING_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"no Dask scheduler answers at {address}") from None
    with client:
        # A task and not scattered data, so that it is made again if the workers that hold it are lost.
        pickled, executor = client.submit(bytes, pickle.dumps(job)), client.get_executor(pure=False)
        arguments = importlib.metadata.version("vidspot"), pickled, Setup(cache_folder().absolute(), asked_device())

        def submit(step: Step) -> Future[Outcome]:
            absolute = step._replace(paths=tuple(path.absolute() for path in step.paths))
            future: Future[Outcome] = executor.submit(_call, *arguments[:2], pickle.dumps((arguments[2], absolute)))
            return future

        try:
            yield Place(submit, _STEPS_ON_A_CLUSTER, True, {})
        except (CancelledError, KilledWorker):
            raise VidspotError(f"the cluster at {address} was lost; run the same command to carry on") from None
        finally:
            executor.shutdown(wait=False)


def _call(version: str, job: bytes, pickled_step: bytes) -> Outcome:
    """The step is pickled, because Dask takes tuples among a task's arguments apart."""
    return take_on_cluster(version, job, *pickle.loads(pickled_step))
