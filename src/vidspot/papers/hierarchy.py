"""The files of a class hierarchy: a table of classes, a list of parent-child pairs, and the merged classes."""

import graphlib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from vidspot.errors import InputError
from vidspot.moments.cells import csv_text, save_csv
from vidspot.moments.collection import label_key
from vidspot.moments.reading import is_total_word, rows_of, rows_under, text_of
from vidspot.moments.spelling import parse_frame
from vidspot.papers.shuffle import MergedClass

_COUNT_COLUMNS, _TITLE_COLUMNS = ("images", "count", "urls"), ("name", "class_name")
_MOST_IMAGES = 10**9 - 1
"""In all; NumPy draws no sample from more."""


class Classes(NamedTuple):
    images: dict[str, int]
    titles: dict[str, str]


def read_classes(path: Path) -> Classes:
    text, classes, seen = text_of(path), Classes({}, {}), dict[str, int]()
    found = next(((name, rows) for name in _COUNT_COLUMNS if (rows := rows_under({name}, text, path))), None)
    if not found:
        raise InputError(
            f"{path}: needs rows under a header with the class first, and a column 'images', 'count' or 'urls'"
        )
    column, rows = found
    for number, row in rows:
        name = next((row[header] for header in ("class", *row) if header in row and header not in ("", column)), "")
        is_total = number == rows[-1][0] and is_total_word(next(filter(None, row.values()), ""))
        if is_total or (name.startswith(("# ", "```")) and not row.get(column)):
            continue
        if not name or seen.setdefault(label_key(name), number) != number:
            raise InputError(
                f"{path}, row {number}: "
                + (f"{name!r} is in row {seen[label_key(name)]} too" if name else "names no class")
            )
        try:
            classes.images[name] = parse_frame(row.get(column, ""))
        except ValueError:
            raise InputError(f"{path}, row {number}: {column} {row.get(column, '')!r} is not a whole number") from None
        classes.titles[name] = next((row[header] for header in _TITLE_COLUMNS if header in row), "")
    if sum(classes.images.values()) > _MOST_IMAGES:
        raise InputError(f"{path}: has a billion images or more, which is past the limit")
    return classes


def read_parents(path: Path, known: Sequence[str]) -> dict[str, str]:
    """Of a class's several parents, the first in the alphabet is taken. Names are spelled as in `known`."""
    spelling = {label_key(name): name for name in known}
    parents: dict[str, set[str]] = {}
    for number, cells in _pairs(path):
        if len(cells) != 2:
            raise InputError(f"{path}, row {number}: is not a parent and a child")
        parent, child = (spelling.setdefault(label_key(cell), cell) for cell in cells)
        parents.setdefault(child, set()).add(parent)
    if not parents.keys() & set(known):
        raise InputError(f"{path}: gives no parent to any class of the table")
    try:
        graphlib.TopologicalSorter(parents).prepare()
    except graphlib.CycleError as error:
        raise InputError(f"{path}: {error.args[1][0]!r} is its own ancestor") from None
    return {child: min(own, key=label_key) for child, own in parents.items()}


def _pairs(path: Path) -> list[tuple[int, list[str]]]:
    """The filled cells of each row, with its number. Without a header, the parent is first."""
    text = re.sub("\r\n?", "\n", text_of(path))
    if (records := rows_under({"parent", "child"}, text, path)) is not None:
        rows = [(number, [record.get("parent", ""), record.get("child", "")]) for number, record in records]
    else:
        separator = max("\t;, ", key=lambda c: len(re.findall(f"(?m)^[^{c}\n]+{c}+[^{c}\n]+{c}*$", text)))
        rows = list(rows_of(text, separator, path))
        for place, (_, header) in enumerate(rows):
            if sorted(names := [cell.casefold() for cell in header if cell]) == ["child", "parent"]:
                rows = [(number, cells if names[0] == "parent" else cells[::-1]) for number, cells in rows[place + 1 :]]
                break
    filled = ((number, [cell for cell in cells if cell]) for number, cells in rows)
    return [(number, cells) for number, cells in filled if cells and not cells[0].startswith(("#", "```"))]


def write_merged(merged: Sequence[MergedClass], titles: Mapping[str, str], path: Path) -> None:
    rows = [
        (
            each.name,
            titles.get(each.name),
            each.images,
            sum(each.kept.values()),
            "|".join(f"{n}:{k}" for n, k in each.kept.items()),
        )
        for each in merged
    ]
    save_csv(path, csv_text([("class", "name", "images_before", "images", "members"), *rows]))
