"""Labels as folder names: safe on every system, and read back unchanged."""

import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

import xxhash

from vidspot.files import write_bytes
from vidspot.moments.paths import folded

_UNSAFE = re.compile(
    r'[\x00-\x1f\x7f/\\:*?"<>|]|%(?=[0-9a-f]{2})|^[.\s]|[.\s]\Z|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|\Z)).',
    re.IGNORECASE,
)
_LONGEST_NAME_BYTES = 180
_WHOLE_LABEL = ".label"
"""Holds the label, in a folder whose name cannot."""


def safe_name(text: str) -> str:
    """`text` as part of a file name. What a file system would mind is percent-encoded; what is too long is cut."""
    name = _UNSAFE.sub(lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), text)
    return name.encode(errors="replace")[:_LONGEST_NAME_BYTES].decode(errors="ignore").rstrip(". ")


def make_label_folders(parent: Path, labels: Iterable[str]) -> dict[str, Path]:
    folders: dict[str, Path] = {}
    taken = {folded(path.name): label_of_folder(path) for path in parent.glob("*") if path.is_dir()}
    for label in dict.fromkeys(labels):
        name = safe_name(label)
        # Windows and macOS take "Cow" and "cow" for one name.
        if unquote(name) != label or not name or taken.setdefault(folded(name), label) != label:
            name = f"{name}~{xxhash.xxh32_hexdigest(label.encode())}"
            write_bytes(parent / name / _WHOLE_LABEL, label.encode())
        folders[label] = parent / name
    return folders


def label_of_folder(folder: Path) -> str:
    whole = folder / _WHOLE_LABEL
    return whole.read_bytes().decode(errors="replace") if whole.is_file() else unquote(folder.name).strip()
