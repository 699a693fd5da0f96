"""Turn a decoded frame into the picture that a player shows, at full size or shrunk."""

from typing import Any, NamedTuple

import av
import cv2
import numpy as np
from av.filter import Graph
from av.video.frame import PictureType
from av.video.reformatter import Colorspace, Interpolation, VideoReformatter
from numpy.typing import NDArray

from vidspot.errors import InputError
from vidspot.media.timeline import Timeline
from vidspot.media.tone import HLG, PQ, tone_mapped
from vidspot.moments import Box

Picture = NDArray[np.uint8]
"""RGB, as (height, width, 3)."""

_SMALLEST_REGION_PIXELS = 8
BT709, _UNSPECIFIED_COLOURS = 1, 2
_TALLEST_STANDARD_DEFINITION = 576
_FINE_SCALING = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
_FOR_PLAYERS: dict[str, Any] = {"format": "yuv420p", "dst_colorspace": Colorspace.ITU709, "dst_color_range": "MPEG"}


class Crop(NamedTuple):
    """A part of the displayed picture, in shares of its size, so that it suits footage of any size."""

    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def of_region(cls, region: Box, width: int, height: int) -> "Crop":
        x, y, w, h = region
        if min(x, y) < 0 or min(w, h) < _SMALLEST_REGION_PIXELS or x + w > width or y + h > height:
            raise InputError(
                f"the region {x:g},{y:g},{w:g},{h:g} must lie inside the {width}x{height} picture, "
                f"and be at least {_SMALLEST_REGION_PIXELS} pixels each way"
            )
        return cls(x / width, y / height, (x + w) / width, (y + h) / height)

    def part_at(self, region: Box, width: int, height: int) -> "Crop":
        """A region in displayed pixels, as a part of this part. What lies outside is cut off."""
        low, high = np.reshape(self, (2, 2)) * [width, height]
        return Crop(*np.clip((np.reshape(region.corners, (2, 2)) - low) / (high - low), 0, 1).ravel().tolist())

    def region_of(self, part: "Crop", width: int, height: int) -> Box:
        """Undoes `part_at`, to whole pixels."""
        low, high = np.reshape(self, (2, 2)) * [width, height]
        (left, top), (right, bottom) = np.rint(low + np.reshape(part, (2, 2)) * (high - low)).astype(int).tolist()
        left, top = min(left, width - 1), min(top, height - 1)
        return Box(left, top, max(right - left, 1), max(bottom - top, 1))

    def of(self, picture: Picture) -> Picture:
        height, width = picture.shape[:2]
        left, top = min(round(self.left * width), width - 1), min(round(self.top * height), height - 1)
        return picture[top : max(round(self.bottom * height), top + 1), left : max(round(self.right * width), left + 1)]


WHOLE_PICTURE = Crop(0, 0, 1, 1)


def orientation_of(frame: av.VideoFrame) -> tuple[bool, bool, bool]:
    """`Timeline.orientation`, from the frame's display matrix. A tilt goes to the nearest quarter turn."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, False, False
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    return (True, b < 0, c < 0) if abs(b) > abs(a) else (False, d < 0, a < 0)


def upright(picture: Picture, orientation: tuple[bool, bool, bool]) -> Picture:
    transpose, flip_rows, flip_columns = orientation
    return (picture.swapaxes(0, 1) if transpose else picture)[:: -1 if flip_rows else 1, :: -1 if flip_columns else 1]


def shrink(picture: Picture, side: int, crop: Crop = WHOLE_PICTURE) -> Picture:
    """A square thumbnail of a still, as `Renderer.thumbnail` makes of a frame."""
    part = crop.of(picture)
    if part.shape[:2] == (side, side):
        return np.ascontiguousarray(part)
    method = cv2.INTER_AREA if min(part.shape[:2]) >= side else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(part, (side, side), interpolation=method), np.uint8)


class Renderer:
    """Keeps its scaler from one frame to the next, so each thread needs its own."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._scaler = VideoReformatter()

    def full_size(self, frame: av.VideoFrame) -> Picture:
        frame = _deinterlaced(frame) if frame.interlaced_frame else frame
        return np.ascontiguousarray(self._render(frame, self._timeline.width, self._timeline.height, _FINE_SCALING))

    def for_encoding(self, frame: av.VideoFrame) -> av.VideoFrame:
        """As `full_size`, but in BT.709 4:2:0 with even sides, as players want it."""
        width, height, orientation = self._timeline.width, self._timeline.height, self._timeline.orientation
        if frame.interlaced_frame or frame.color_trc in (PQ, HLG) or width % 2 or height % 2:
            even = self.full_size(frame)[: max(height // 2 * 2, 2), : max(width // 2 * 2, 2)]
            return av.VideoFrame.from_ndarray(np.ascontiguousarray(even), "rgb24").reformat(**_FOR_PLAYERS)
        sides = (height, width) if orientation[0] else (width, height)
        source = Colorspace.ITU709 if _is_unnamed_hd(frame) else None
        frame = self._scaler.reformat(frame, *sides, src_colorspace=source, threads=1, **_FOR_PLAYERS)
        frame.pict_type = PictureType.NONE
        return _turned(frame, orientation) if any(orientation) else frame

    def preview(self, frame: av.VideoFrame, longest_side: int) -> Picture:
        sides = self._timeline.width, self._timeline.height
        width, height = (max(round(side * min(longest_side / max(sides), 1)), 1) for side in sides)
        return np.ascontiguousarray(self._render(frame, width, height, Interpolation.AREA))

    def thumbnail(self, frame: av.VideoFrame, side: int, crop: Crop) -> Picture:
        # Scale the whole frame so that the crop comes out at the thumbnail's size; never enlarge what is cut away.
        width = min(round(side / (crop.right - crop.left)), max(self._timeline.width, side))
        height = min(round(side / (crop.bottom - crop.top)), max(self._timeline.height, side))
        return shrink(self._render(frame, width, height, Interpolation.AREA), side, crop)

    def _render(self, frame: av.VideoFrame, width: int, height: int, scaling: Interpolation) -> Picture:
        transpose, _, _ = self._timeline.orientation
        is_hdr = frame.color_trc in (PQ, HLG)
        picture = self._scaler.reformat(
            frame,
            *((height, width) if transpose else (width, height)),
            # Fine scaling gives the same pixels three times sooner in planes.
            format="rgb48le" if is_hdr else "gbrp" if scaling == _FINE_SCALING else "rgb24",
            src_colorspace=Colorspace.ITU709 if _is_unnamed_hd(frame) else None,
            interpolation=scaling,
            threads=1,
        ).to_ndarray()
        shown = tone_mapped(picture.astype(np.uint16), frame.color_trc) if is_hdr else np.asarray(picture, np.uint8)
        return upright(shown, self._timeline.orientation)


def _is_unnamed_hd(frame: av.VideoFrame) -> bool:
    """Players take high-definition video that does not name its colours for BT.709."""
    return frame.colorspace == _UNSPECIFIED_COLOURS and frame.height > _TALLEST_STANDARD_DEFINITION


def _turned(frame: av.VideoFrame, orientation: tuple[bool, bool, bool]) -> av.VideoFrame:
    """A 4:2:0 frame with even sides, set upright."""
    planes = (
        np.frombuffer(memoryview(each), np.uint8).reshape(each.height, -1)[:, : each.width] for each in frame.planes
    )
    turned = np.concatenate([upright(plane, orientation).ravel() for plane in planes])
    return av.VideoFrame.from_ndarray(turned.reshape(-1, frame.height if orientation[0] else frame.width), "yuv420p")


def _deinterlaced(frame: av.VideoFrame) -> av.VideoFrame:
    """Rebuild the frame from its first field alone, so the result does not depend on how the frame was reached."""
    graph = Graph()
    size = f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base=1/1"
    source = graph.add("buffer", f"{size}:colorspace={frame.colorspace}:range={frame.color_range}")
    graph.link_nodes(source, graph.add("estdif", "mode=frame"), graph.add("buffersink")).configure()
    graph.vpush(frame)
    graph.vpush(None)
    return graph.vpull()
