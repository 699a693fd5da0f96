"""The marks table behind the page. The file is the only copy, so every change reads it anew and writes it at once."""

import os
import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import platformdirs
import xxhash

from vidspot.files import check_output, write_bytes
from vidspot.media import Video
from vidspot.moments import Moment, Moments


class MarksTable:
    def __init__(self, path: Path, videos: Sequence[Path]) -> None:
        self.path, self._lock = path, threading.Lock()
        self._only_video = videos[0].resolve() if len(videos) == 1 else None
        check_output(path, videos)
        self._written = b""
        self.read()

    def read(self) -> list[Moment]:
        moments = Moments.load(self.path) if self.path.exists() else ()
        return [replace(moment, video=moment.video or self._only_video) for moment in moments]

    def of(self, video: Video) -> list[Moment]:
        return placed_in(video, self.read())

    def change(self, video: Video, added: Sequence[Moment], removed: Sequence[Moment]) -> list[Moment]:
        """A mark takes the place of one with its label and frames. Returns those that went, for undoing."""
        path, added = video.path.resolve(), [video.place(moment) for moment in added]
        going = {_identity(moment) for moment in (*added, *removed)}
        with self._lock:
            kept, gone = list[Moment](), list[Moment]()
            for moment in self.read():
                is_going = moment.video == path and _identity(video.place(moment)) in going
                (gone if is_going else kept).append(moment)
            self._keep_foreign_copy()
            Moments([*kept, *added]).save(self.path)
            self._written = self.path.read_bytes()
        return [video.place(moment) for moment in gone]

    def _keep_foreign_copy(self) -> None:
        """Rows survive a rewrite, but a title, comments and spellings do not. So what someone else wrote is kept."""
        if self.path.exists() and (content := self.path.read_bytes()) != self._written:
            tidy = Moments.load(self.path).text_for(self.path)
            if content.decode("utf-8-sig", "replace") != tidy:
                write_bytes(self.path.with_name(f"{self.path.name}.{xxhash.xxh32_hexdigest(content)}.bak"), content)


def placed_in(video: Video, marks: Sequence[Moment]) -> list[Moment]:
    path = video.path.resolve()
    return [video.place(mark) for mark in marks if mark.video == path]


def default_table(named: Path) -> Path:
    """Beside the video, or in the folder. For a read-only card, among the user's own data."""
    named = named.resolve()
    path = named / "marks.csv" if named.is_dir() else named.with_name(f"{named.stem}.marks.csv")
    if os.access(path.parent, os.W_OK):
        return path
    place = xxhash.xxh32_hexdigest(os.fsencode(path))
    return platformdirs.user_data_path("vidspot", appauthor=False) / "marks" / place / path.name


def _identity(moment: Moment) -> tuple[str, int | None, int | None]:
    return moment.label, moment.frame, moment.end_frame
