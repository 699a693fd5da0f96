"""Timelines, exact frames, sound and stills. The only importer of PyAV."""

from vidspot.media.container import DECODER_VERSION
from vidspot.media.discover import STILL_SUFFIXES, files_in, one_video, videos_in
from vidspot.media.encode import write_video
from vidspot.media.facts import VideoInfo
from vidspot.media.picture import WHOLE_PICTURE, Crop, Picture, shrink
from vidspot.media.sound import read_sound
from vidspot.media.stills import jpeg_bytes, read_still
from vidspot.media.survey import survey
from vidspot.media.timeline import Frames, Stretch, Timeline
from vidspot.media.video import Video

__all__ = [
    "DECODER_VERSION",
    "STILL_SUFFIXES",
    "WHOLE_PICTURE",
    "Crop",
    "Frames",
    "Picture",
    "Stretch",
    "Timeline",
    "Video",
    "VideoInfo",
    "files_in",
    "jpeg_bytes",
    "one_video",
    "read_sound",
    "read_still",
    "shrink",
    "survey",
    "videos_in",
    "write_video",
]
