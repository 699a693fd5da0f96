"""Open one local video file, and nothing that it points to."""

from collections.abc import Generator
from pathlib import Path

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer
from av.format import Flags
from av.stream import Disposition

from vidspot.errors import UnreadableVideo
from vidspot.media.watch import watched

DECODER_VERSION = av.__version__

# FFmpeg goes by content, so a playlist named .mp4 would open the files and URLs that it lists. These formats list none.
_SELF_CONTAINED_FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,mpegvideo,flv,asf,ogg,mxf,dv,rm,wtv,nut,dhav,"
    "h264,hevc,m4v,ivf,obu,vc1,mjpeg,yuv4mpegpipe,gif,apng"
)
_ERRORS_IN_A_ROW = 100
MOST_PIXELS, _PADDING = 100 * 10**6, 2
"""12K cinema cameras have 80 million."""


def open_video(path: Path, *, on_gpu: bool = False, is_hasty: bool = False) -> tuple[InputContainer, av.VideoStream]:
    """The container and its first track of moving pictures. In haste, FFmpeg tries one packet and not several."""
    if not path.is_file():
        raise UnreadableVideo(f"{path}: {'is not a file' if path.exists() else 'no such file'}")
    options = {"protocol_whitelist": "file", "format_whitelist": _SELF_CONTAINED_FORMATS}
    try:
        container = watched(
            lambda: av.open(
                f"file:{path.absolute()}",
                container_options=options | ({"probesize": "32"} if is_hasty else {}),
                # The limit also holds for the pictures that FFmpeg decodes to learn about a stream.
                options={"max_pixels": str(_PADDING * MOST_PIXELS)},
                hwaccel=HWAccel("cuda") if on_gpu else None,
            )
        )
    except PermissionError:
        raise UnreadableVideo(f"{path}: permission denied") from None
    except av.FFmpegError:
        raise UnreadableVideo(f"{path}: is not a video, or its header is damaged") from None
    for stream in container.streams.video:
        is_cover = stream.disposition & (Disposition.attached_pic | Disposition.timed_thumbnails)
        is_empty = container.format.name.startswith("mov") and not len(stream.index_entries)
        if (codec := stream.codec_context) and not is_cover and not is_empty:
            if codec.width * codec.height > MOST_PIXELS:
                size = f"{codec.width}x{codec.height}"
                container.close()
                raise UnreadableVideo(
                    f"{path}: its pictures are {size}; the limit is {MOST_PIXELS // 10**6} megapixels"
                )
            return container, stream
    container.close()
    raise UnreadableVideo(f"{path}: has no video track that can be decoded")


def packets(
    container: InputContainer, *streams: av.stream.Stream
) -> Generator["av.Packet[av.stream.Stream]", None, None]:
    """Packets from where the container stands, going on past damage for as long as the demuxer can."""
    errors = 0
    while errors < _ERRORS_IN_A_ROW:
        try:
            demuxed = container.demux(*streams)
            while (packet := watched(next, demuxed, None)) is not None:
                if packet.size:
                    errors = 0
                    yield packet
            return
        except (av.FFmpegError, IndexError):  # IndexError: damage in a transport stream can look like a new track.
            errors += 1


def has_loose_clock(container: InputContainer) -> bool:
    """Whether stamps may jump or be absent, so that only byte positions say where a packet is."""
    return bool(Flags(container.format.flags) & (Flags.ts_discont | Flags.no_timestamps))
