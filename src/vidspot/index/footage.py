"""A video as the detectors see it: features of any frames, from the index or computed on the way."""

import functools
import itertools
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from vidspot import progress
from vidspot.devices import device
from vidspot.features import Feature
from vidspot.features.sound import SOUND_KEY, Levels, band_levels, joined_levels
from vidspot.index.cache import index_folder, kept, mark_used
from vidspot.index.shelf import JoinedShelf, Shelf
from vidspot.index.timelines import keep_timeline
from vidspot.media import WHOLE_PICTURE, Crop, Frames, Picture, Video, read_sound

_BLOCK_FRAMES, _BLOCK_SECONDS = 400, 60
"""A block is saved as one shard, so it is also the most that a killed process loses."""
_RECENT_THUMBNAILS = 520
"""A block and the seconds before it, so that a closer look at something just passed needs no second decode."""


class Footage:
    def __init__(self, video: Video, crop: Crop = WHOLE_PICTURE, *, is_mirrored: bool = False) -> None:
        self.video, self.timeline = video, video.timeline
        self.crop, self.is_mirrored = crop, is_mirrored
        self._features = index_folder() / "features"
        for chapter in self.timeline.chapters:
            mark_used(self._features / chapter.timeline.digest)
        self._shelves: dict[str, Shelf | JoinedShelf] = {}
        self._recent: OrderedDict[tuple[int, int], Picture] = OrderedDict()

    @property
    def identity(self) -> tuple[str, str]:
        """The video's content, and how it is viewed."""
        view = "" if self.crop == WHOLE_PICTURE else "".join(f"_{edge:.6f}" for edge in self.crop)
        return self.timeline.digest, f"{view}{'_mirrored' if self.is_mirrored else ''}"

    def thumbnails(self, frames: Frames, side: int) -> Iterator[Picture]:
        """Straight from the video, for what is too large to index. `frames` must rise."""
        with closing(self.video.thumbnails(frames, side, self.crop)) as thumbnails:
            yield from (self._handed(picture) for _, picture in thumbnails)

    def pictures(self, frames: Frames, longest_side: int) -> Iterator[Picture]:
        """Like `thumbnails`, but in their own shape, and never enlarged."""
        (left, top, right, bottom), width, height = self.crop, self.timeline.width, self.timeline.height
        whole_side = round(longest_side * max(width, height) / max((right - left) * width, (bottom - top) * height))
        with closing(self.video.previews(frames, whole_side)) as previews:
            yield from (self._handed(self.crop.of(picture)) for _, picture in previews)

    def mirrored(self) -> "Footage":
        return Footage(self.video, self.crop, is_mirrored=not self.is_mirrored)

    def within(self, part: Crop) -> "Footage":
        """A part of what this shows."""
        if part == WHOLE_PICTURE:
            return self
        if self.is_mirrored:
            part = part._replace(left=1 - part.right, right=1 - part.left)
        low, high = np.reshape(self.crop, (2, 2))
        crop = Crop(*(low + np.reshape(part, (2, 2)) * (high - low)).ravel().tolist())
        return Footage(self.video, crop, is_mirrored=self.is_mirrored)

    def kept(self, key: str, compute: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        """For what is not a row a frame."""
        return kept(self._features / self.timeline.digest / f"{key}{self.identity[1]}.npz", compute)

    def release(self) -> None:
        """Let go of the file and all that is held in memory. Later reads still work."""
        self.video.close()
        self._recent.clear()
        for shelf in self._shelves.values():
            shelf.release()

    def read(self, feature: Feature, frames: Frames) -> NDArray[Any]:
        """The feature at each of `frames`, which may come in any order but may not be empty."""
        distinct, places = np.unique(frames, return_inverse=True)
        while (values := self._shelf(feature).read(distinct)) is None:
            self.prepare({feature: distinct})
        return values[places]

    def lacks(self, feature: Feature, frames: Frames) -> bool:
        """Whether reading these frames, which must rise, would decode."""
        return len(self._shelf(feature).missing(frames)) > 0

    @functools.cached_property
    def sound(self) -> Levels:
        """Of the whole video; empty if it has no sound track."""
        if len(self.video.chapters) == 1:
            path, seconds = self._features / self.timeline.digest / f"{SOUND_KEY}.npz", self.timeline.duration_seconds
            return kept(path, lambda: band_levels(read_sound(self.video.path), seconds))
        parts = [
            (Footage(v).sound, c.start_seconds)
            for v, c in zip(self.video.chapters, self.timeline.chapters, strict=True)
        ]
        return joined_levels(parts, self.timeline.duration_seconds)

    def prepare(self, wanted: Mapping[Feature, Frames], task: str = "") -> None:
        for _ in self.sweep(wanted, task):
            pass

    def sweep(self, wanted: Mapping[Feature, Frames], task: str = "") -> Iterator[Frames]:
        """Put these features in the index with one pass over the video, yielding each block of frames when done.

        Decoding runs on ahead while features are computed and while the caller works on a block.
        """
        wanted = {feature: np.unique(frames) for feature, frames in wanted.items()}
        [side] = {feature.side for feature in wanted}
        missing = {feature: self._shelf(feature).missing(frames) for feature, frames in wanted.items()}
        needed = functools.reduce(
            np.union1d, (np.union1d(own, self._earlier(each, own)) for each, own in missing.items())
        )
        # Held here, since they may leave the recent ones before their turn comes.
        recent = np.intersect1d(needed, np.array([number for size, number in self._recent if size == side], np.int64))
        held = {number: self._recent[side, number] for number in recent.tolist()}
        to_decode = np.setdiff1d(needed, recent)
        all_frames, done = functools.reduce(np.union1d, wanted.values()), 0
        with closing(self.video.thumbnails(to_decode, side, self.crop)) as thumbnails:
            for block in self._blocks(all_frames):
                count, done = int(np.searchsorted(to_decode, block[-1], side="right")), done + len(block)
                for number, picture in itertools.islice(thumbnails, count):
                    held[number] = self._recent[side, number] = picture
                    if len(self._recent) > _RECENT_THUMBNAILS:
                        self._recent.popitem(last=False)
                to_decode = to_decode[count:]
                for feature, frames in missing.items():
                    self._compute(feature, frames[(frames >= block[0]) & (frames <= block[-1])], held)
                oldest = block[-1] - max(feature.lag_frames for feature in wanted)
                held = {number: picture for number, picture in held.items() if number > oldest}
                if task:
                    progress.report(f"{task} {self.video.path.name}", done, len(all_frames))
                yield block
        # Later runs, which decode nothing, must tell of it too.
        for chapter in (chapter for chapter in self.video.chapters if chapter.has_new_damage):
            chapter.has_new_damage = False
            keep_timeline(chapter)

    def _compute(self, feature: Feature, frames: Frames, held: Mapping[int, Picture]) -> None:
        def thumbnail(number: int) -> Picture:
            return self._handed(held[number])

        if len(frames):
            pairs = zip(self._earlier(feature, frames).tolist(), frames.tolist(), strict=True)
            inputs = [np.stack([thumbnail(a), thumbnail(b)]) if feature.lag_frames else thumbnail(b) for a, b in pairs]
            # Every core is busy already, and idle BLAS threads spin.
            with threadpool_limits(1, "blas"):
                self._shelf(feature).add(frames, _once_each(feature, inputs))

    def _handed(self, picture: Picture) -> Picture:
        return np.ascontiguousarray(picture[:, ::-1] if self.is_mirrored else picture)

    def _blocks(self, frames: Frames) -> Iterator[Frames]:
        """Evenly sized, and decided by the frames alone, so the same whatever the index holds."""
        periods = self.timeline.times_seconds[frames] // _BLOCK_SECONDS
        for period in np.split(frames, np.flatnonzero(np.diff(periods)) + 1) if len(frames) else ():
            yield from np.array_split(period, -(-len(period) // _BLOCK_FRAMES))

    def _shelf(self, feature: Feature) -> Shelf | JoinedShelf:
        # PyTorch's values differ a little from the int8 networks', and the index must never change an answer.
        name = f"{feature.key}{f'_{device()}' if feature.is_network and device() != 'cpu' else ''}{self.identity[1]}"
        if name not in self._shelves:
            timelines, firsts, _ = zip(*self.timeline.chapters, strict=True)
            shelves = [Shelf(self._features / each.digest / name) for each in timelines]
            self._shelves[name] = shelves[0] if len(shelves) == 1 else JoinedShelf(shelves, firsts)
        return self._shelves[name]

    def _earlier(self, feature: Feature, frames: Frames) -> Frames:
        """The frames that the feature compares these with, within their own chapters."""
        firsts = np.array([chapter.first_frame for chapter in self.timeline.chapters])
        own_firsts = firsts[np.searchsorted(firsts, frames, side="right") - 1]
        return np.asarray(np.maximum(frames - feature.lag_frames, own_firsts))


def _once_each(feature: Feature, inputs: Sequence[Picture]) -> NDArray[Any]:
    """A screen recording, or a camera that codes no change, shows the very same picture for minutes."""
    digests = [xxhash.xxh3_64_intdigest(each.data) for each in inputs]
    _, firsts, rows = np.unique(np.array(digests, np.uint64), return_index=True, return_inverse=True)
    return feature.compute([inputs[first] for first in firsts])[rows]
