"""Read what people have coded in other tools."""

from collections.abc import Sequence
from pathlib import Path

from vidspot.moments.foreign.boris import read_boris
from vidspot.moments.foreign.elan import read_elan
from vidspot.moments.foreign.losslesscut import read_losslesscut
from vidspot.moments.moment import Moment
from vidspot.moments.reading import find_header, text_of


def read_foreign(path: Path, videos: Sequence[Path]) -> list[Moment] | None:
    """None if it is none of their formats. Its media are looked for by name among `videos`, and beside it."""
    if path.suffix.lower() == ".eaf":
        return read_elan(path, videos)
    if path.suffix.lower() != ".xlsx" and find_header(text_of(path), path):
        return None
    coded = read_boris(path, videos)
    return read_losslesscut(path, videos) if coded is None else coded
