"""The one result type: a list of moments that saves as a moments table."""

import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, overload

from vidspot.errors import VidspotError
from vidspot.files import PathLike, check_output
from vidspot.moments.cells import csv_text, save_csv
from vidspot.moments.moment import Box, Moment
from vidspot.moments.paths import folded, name_from
from vidspot.moments.reading import COLUMNS, read_table

if TYPE_CHECKING:
    import pandas

_ALWAYS_WRITTEN = ("video", "label", "time", "frame", "score")

Key = TypeVar("Key", bound=Hashable)


class Moments(Sequence[Moment]):
    """Marks, results or truth."""

    def __init__(self, moments: Iterable[Moment] = ()) -> None:
        self._moments = tuple(moments)

    @classmethod
    def load(cls, path: PathLike) -> "Moments":
        return cls(read_table(Path(path)))

    @overload
    def __getitem__(self, index: int) -> Moment: ...
    @overload
    def __getitem__(self, index: slice) -> "Moments": ...
    def __getitem__(self, index: int | slice) -> "Moment | Moments":
        return Moments(self._moments[index]) if isinstance(index, slice) else self._moments[index]

    def __iter__(self) -> Iterator[Moment]:
        return iter(self._moments)

    def __len__(self) -> int:
        return len(self._moments)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Moments) and self._moments == other._moments

    def __repr__(self) -> str:
        return f"<Moments: {len(self)} in {len(self.videos)} videos>"

    @property
    def videos(self) -> list[Path]:
        return list(dict.fromkeys(moment.video for moment in self if moment.video))

    def filter(self, keep: Callable[[Moment], object]) -> "Moments":
        return Moments(moment for moment in self if keep(moment))

    def grouped(self, key: Callable[[Moment], Key]) -> dict[Key, "Moments"]:
        groups = defaultdict(list)
        for moment in self:
            groups[key(moment)].append(moment)
        return {name: Moments(group) for name, group in groups.items()}

    def with_labels_unified(self) -> "Moments":
        """Labels that differ only in letter case or spacing all take the commonest of their spellings."""
        spelling: dict[str, str] = {}
        for label, _ in Counter(sorted((moment.label for moment in self), reverse=True)).most_common():
            spelling.setdefault(label_key(label), label)
        return Moments(replace(moment, label=spelling[label_key(moment.label)]) for moment in self)

    def save(self, path: PathLike) -> None:
        """Write the moments table, with videos named relative to it where they lie near it."""
        path = Path(path)
        check_output(path, self.videos)
        save_csv(path, self.text_for(path))

    def text_for(self, path: Path) -> str:
        """What `save` would write there."""
        return self.to_csv(functools.cache(lambda video: name_from(path.parent, video)))

    def to_csv(self, name_video: Callable[[Path], str] = Path.as_posix) -> str:
        columns, records = self._records(name_video)
        return csv_text([columns, *([record.get(name) for name in columns] for record in records)])

    def to_pandas(self) -> "pandas.DataFrame":
        """A data frame with the table's columns."""
        try:
            import pandas
        except ImportError:
            raise VidspotError("to_pandas needs pandas: pip install pandas") from None
        columns, records = self._records(str)
        return pandas.DataFrame(records, columns=columns)

    def _records(self, name_video: Callable[[Path], str]) -> tuple[list[str], list[dict[str, object]]]:
        records = [_record(moment, name_video) for moment in self]
        used = dict.fromkeys(name for record in records for name, value in record.items() if value is not None)
        known = [name for name in COLUMNS if name in used or name in _ALWAYS_WRITTEN]
        return known + [name for name in used if name not in COLUMNS], records


def label_key(label: str) -> str:
    return folded(" ".join(label.split()))


def _record(moment: Moment, name_video: Callable[[Path], str]) -> dict[str, object]:
    return {
        **moment.extra,
        "video": name_video(moment.video) if moment.video else None,
        "label": moment.label,
        "time": moment.time_seconds,
        "frame": moment.frame,
        "end_time": moment.end_time_seconds,
        "end_frame": moment.end_frame,
        **dict(zip(Box._fields, moment.box or (), strict=False)),
        "score": moment.score,
        "match": None if moment.match else "no",
        "best_time": moment.best_time_seconds,
        "recorded_at": moment.recorded_at,
    }
