"""The command line: a thin layer over the library."""

import atexit
import gc
import io
import os
import sys

from vidspot.cli import research  # noqa: F401  (It adds its commands.)
from vidspot.cli.commands import app
from vidspot.cli.terminal import say, showing_progress
from vidspot.errors import UnreadableVideo, VidspotError


def main() -> None:
    # Both are read at import. Idle threads of BLAS and OpenCV would spin, on cores that decoding needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    atexit.register(gc.freeze)  # A last collection of all that was imported takes a tenth of a second.
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Tables are UTF-8 everywhere, also when Windows or an old locale would print something else.
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    try:
        with showing_progress():
            app()
    except VidspotError as error:
        say(f"vidspot: {error}")
        sys.exit(1 if isinstance(error, UnreadableVideo) else 2)
    except OSError as error:
        say(f"vidspot: {f'{os.fsdecode(error.filename)}: ' if error.filename else ''}{error.strerror or error}")
        sys.exit(2)
