"""The command line: a thin layer over the library."""

import os
import sys

from vidspot.cli.commands import app
from vidspot.cli.terminal import say, showing_progress
from vidspot.errors import UnreadableVideo, VidspotError


def main() -> None:
    try:
        with showing_progress():
            app()
    except VidspotError as error:
        say(f"vidspot: {error}")
        sys.exit(1 if isinstance(error, UnreadableVideo) else 2)
    except OSError as error:
        say(f"vidspot: {f'{os.fsdecode(error.filename)}: ' if error.filename else ''}{error.strerror or error}")
        sys.exit(2)
