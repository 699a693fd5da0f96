"""JPEGs of exact frames, for any file. Frames are decoded a run at a time, so that stepping seldom waits."""

import functools
import threading
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor

import cv2
import numpy as np

from vidspot.cores import thread_count
from vidspot.detect.sampling import among
from vidspot.media import Frames, Picture, Video
from vidspot.storyboard.zooming import lattice_frames
from vidspot.web.tasks import give_way

PLAYER_PIXELS, TILE_PIXELS = 960, 360
_RUN_FRAMES, _RUNS_KEPT, _TILES_KEPT = 30, 16, 2000
_FAR_FRAMES, _LONGEST_WALK_FRAMES, _WALKS_KEPT = 60, 240 * _RUN_FRAMES, 4
_DECODERS = ThreadPoolExecutor(2)
_ANTICIPATORS = ThreadPoolExecutor(thread_count(), initializer=give_way, initargs=(8,))
_TILE_TURNS = threading.Semaphore(thread_count())
"""More at once would be no faster, and each would have to open the file."""


class _Walk:
    """Tiles along one long GOP, decoded as far as they are asked for. Each alone would decode from its start."""

    def __init__(self, video: Video, frames: Frames) -> None:
        self.frames, self._pictures = frames, video.previews(frames, TILE_PIXELS)
        self._lock, self._tiles = threading.Lock(), dict[int, bytes]()

    def tile(self, frame: int) -> bytes | None:
        """None if it is not on the way."""
        while frame not in self._tiles and frame in self.frames:
            with self._lock:
                if frame not in self._tiles:
                    if (step := next(self._pictures, None)) is None:
                        break
                    self._tiles[step[0]] = jpeg(step[1])
        return self._tiles.get(frame)


class Pictures:
    def __init__(self, video: Video) -> None:
        self._video, self._lock = video, threading.Lock()
        self._runs: OrderedDict[int, list[Future[bytes]]] = OrderedDict()
        self._decoded_tile = functools.lru_cache(_TILES_KEPT)(self._decode_tile)
        self._anticipated: dict[int, Future[bytes]] = {}
        self._walk = functools.lru_cache(_WALKS_KEPT)(self._new_walk)
        self._onward: dict[int, Iterator[tuple[int, Picture]]] = {}
        """The player's latest decoding, by the frame that it would give next."""
        self._latest_frame = 0
        self.squeezed: Mapping[int, bytes] = {}
        """The keyframes' square JPEGs, once they are known. Most are far from an I-frame."""

    def for_player(self, frame: int) -> bytes:
        run, place = divmod(frame, _RUN_FRAMES)
        futures = self._run(run)
        is_step, self._latest_frame = abs(frame - self._latest_frame) < _RUN_FRAMES, frame
        # The run that stepping would come to next.
        near = run + (1 if place >= _RUN_FRAMES // 3 else -1)
        if is_step and 0 <= near * _RUN_FRAMES < len(self._video):
            futures[-1].add_done_callback(lambda _: self._run(near))
        return futures[place].result()

    def tile(self, frame: int) -> bytes:
        if squeezed := self.squeezed.get(frame):
            sides = np.array([self._video.timeline.width, self._video.timeline.height])
            square = np.asarray(cv2.imdecode(np.frombuffer(squeezed, np.uint8), cv2.IMREAD_COLOR_RGB))
            return jpeg(
                np.asarray(cv2.resize(square, np.maximum(sides * TILE_PIXELS // sides.max(), 1).tolist()), np.uint8)
            )
        if (future := self._anticipated.pop(frame, None)) and not future.cancel():
            return future.result()
        with _TILE_TURNS:
            return self._decoded_tile(frame)

    def anticipate(self, frames: Iterable[int]) -> None:
        """Decode these tiles while the cores are idle, instead of those that were anticipated before."""
        for future in list(self._anticipated.values()):
            future.cancel()
        wanted = (frame for frame in frames if frame not in self.squeezed)
        self._anticipated = {frame: _ANTICIPATORS.submit(self._decoded_tile, frame) for frame in wanted}

    def _decode_tile(self, frame: int) -> bytes:
        i_frames = self._video.timeline.i_frames
        start = int(i_frames[i_frames <= frame].max(initial=0))
        if frame - start > _FAR_FRAMES:
            with self._lock:
                walk = self._walk(frame - (frame - start) % _LONGEST_WALK_FRAMES)
            if tile := walk.tile(frame):
                return tile
        [(_, picture)] = self._video.previews(np.array([frame]), TILE_PIXELS)
        return jpeg(picture)

    def _new_walk(self, start: int) -> _Walk:
        timeline = self._video.timeline
        end = timeline.i_frames[timeline.i_frames > start].min(initial=min(start + _LONGEST_WALK_FRAMES, len(timeline)))
        return _Walk(self._video, among(lattice_frames(timeline, start, end), range(start, end)))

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
            end = min((first // _LONGEST_WALK_FRAMES + 1) * _LONGEST_WALK_FRAMES, len(self._video))
            pictures = self._onward.pop(first, None) or self._video.previews(np.arange(first, end), PLAYER_PIXELS)
            for future in futures:
                number, picture = next(pictures)
                # Before its result, which may start the next run.
                if future is futures[-1] and number + 1 < end:
                    self._onward = {number + 1: pictures}
                future.set_result(jpeg(picture))
        except Exception as error:  # Whoever waits must hear of it.
            for future in (future for future in futures if not future.done()):
                future.set_exception(error)


def jpeg(picture: Picture) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
