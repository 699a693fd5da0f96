"""JPEGs of exact frames, for any file. Frames are decoded a run at a time, so that stepping seldom waits."""

import functools
import threading
from collections import OrderedDict
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing

import cv2
import numpy as np

from vidspot.cores import thread_count
from vidspot.media import Picture, Video

PLAYER_PIXELS, TILE_PIXELS = 960, 360
_RUN_FRAMES, _RUNS_KEPT, _TILES_KEPT = 30, 16, 2000
_DECODERS = ThreadPoolExecutor(2)
_TILE_TURNS = threading.Semaphore(thread_count())
"""More at once would be no faster, and each would have to open the file."""


class Pictures:
    def __init__(self, video: Video) -> None:
        self._video, self._lock = video, threading.Lock()
        self._runs: OrderedDict[int, list[Future[bytes]]] = OrderedDict()
        self.tile = functools.lru_cache(_TILES_KEPT)(self._tile)

    def for_player(self, frame: int) -> bytes:
        run, place = divmod(frame, _RUN_FRAMES)
        wanted = self._run(run)[place]
        # The run that stepping would come to next.
        if 0 <= (near := run + (1 if place >= _RUN_FRAMES // 3 else -1)) * _RUN_FRAMES < len(self._video):
            wanted.add_done_callback(lambda _: self._run(near))
        return wanted.result()

    def _tile(self, frame: int) -> bytes:
        with _TILE_TURNS:
            [(_, picture)] = self._video.previews(np.array([frame]), TILE_PIXELS)
        return jpeg(picture)

    def _run(self, run: int) -> list[Future[bytes]]:
        with self._lock:
            if run not in self._runs:
                frames = np.arange(run * _RUN_FRAMES, min((run + 1) * _RUN_FRAMES, len(self._video)))
                self._runs[run] = [Future() for _ in frames]
                _DECODERS.submit(self._decode, int(frames[0]), self._runs[run])
                if len(self._runs) > _RUNS_KEPT:
                    self._runs.popitem(last=False)
            self._runs.move_to_end(run)
            return self._runs[run]

    def _decode(self, first: int, futures: list[Future[bytes]]) -> None:
        try:
            with closing(self._video.previews(first + np.arange(len(futures)), PLAYER_PIXELS)) as pictures:
                for future, (_, picture) in zip(futures, pictures, strict=True):
                    future.set_result(jpeg(picture))
        except Exception as error:  # Whoever waits must hear of it.
            for future in (future for future in futures if not future.done()):
                future.set_exception(error)


def jpeg(picture: Picture) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
