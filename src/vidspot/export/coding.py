"""For behaviour coding: ELAN, BORIS and DeepEthogram."""

import io
import itertools
import os
import re
from datetime import UTC, datetime
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from vidspot.export.formats import Entry, Page
from vidspot.moments.cells import csv_text

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_EAF_SCHEMA = {
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}
_TIER_TYPE = "default-lt"


def elan(page: Page) -> bytes:
    """A tier for each label, and further ones where its moments overlap, which they may not on one tier."""
    date, video = datetime.now(UTC).isoformat(timespec="seconds"), page.video.path.absolute()
    root = Element("ANNOTATION_DOCUMENT", _EAF_SCHEMA, AUTHOR="", DATE=date, FORMAT="3.0", VERSION="3.0")
    media = SubElement(
        SubElement(root, "HEADER", TIME_UNITS="milliseconds"), "MEDIA_DESCRIPTOR", MEDIA_URL=video.as_uri()
    )
    media.set("MIME_TYPE", "video/mp4" if video.suffix.lower() == ".mp4" else "video/*")
    if video.drive == page.path.absolute().drive:
        media.set(
            "RELATIVE_MEDIA_URL", _xml(f"./{Path(os.path.relpath(video, page.path.absolute().parent)).as_posix()}")
        )
    order, slot_of = SubElement(root, "TIME_ORDER"), dict[tuple[int, int], str]()
    for time_ms, number, side in sorted(
        (ms, n, side) for n, e in enumerate(page.entries) for side, ms in enumerate(_ms(e))
    ):
        slot_of[number, side] = f"ts{len(slot_of) + 1}"
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=slot_of[number, side], TIME_VALUE=str(time_ms))
    tiers: dict[str, Element] = {}
    free_from_ms: dict[str, int] = {}
    for number, entry in enumerate(page.entries):
        names = (_xml(entry.line) + (f" ({copy})" if copy > 1 else "") for copy in itertools.count(1))
        name = next(name for name in names if free_from_ms.get(name, 0) <= _ms(entry)[0])
        if name not in tiers:
            tiers[name] = SubElement(root, "TIER", TIER_ID=name, LINGUISTIC_TYPE_REF=_TIER_TYPE)
        free_from_ms[name] = _ms(entry)[1]
        slots = {f"TIME_SLOT_REF{side + 1}": slot_of[number, side] for side in (0, 1)}
        annotation = SubElement(
            SubElement(tiers[name], "ANNOTATION"), "ALIGNABLE_ANNOTATION", slots, ANNOTATION_ID=f"a{number + 1}"
        )
        SubElement(annotation, "ANNOTATION_VALUE").text = _xml(entry.moment.label)
    SubElement(root, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID=_TIER_TYPE, TIME_ALIGNABLE="true")
    indent(root)
    return bytes(tostring(root, "UTF-8", xml_declaration=True))


def boris(page: Page) -> bytes:
    """The workbook that an open observation imports. A state is two rows with one code, and a point is one."""
    from openpyxl import Workbook

    rows: list[tuple[float, str, str, str, str]] = []
    stop_row: dict[tuple[str, str], int] = {}
    for entry in page.entries:
        subject, modifier, comment = (entry.moment.extra.get(name, "") for name in ("subject", "modifier", "comment"))
        code, last = entry.moment.label, stop_row.get((subject, entry.moment.label))
        start_seconds, end_seconds = (ms / 1000 for ms in _ms(entry))
        if not entry.is_point and last is not None and start_seconds <= rows[last][0]:
            # BORIS pairs a code's rows in time order and refuses two at one time: so join or part them.
            if start_seconds < rows[last][0]:
                rows[last] = (max(rows[last][0], end_seconds), *rows[last][1:])
                continue
            rows[last] = (round(start_seconds - 0.001, 3), *rows[last][1:])
        rows.append((start_seconds, subject, code, modifier, comment))
        if not entry.is_point:
            stop_row[subject, code] = len(rows)
            rows.append((end_seconds, subject, code, modifier, ""))
    workbook = Workbook()
    sheet = workbook.worksheets[0]
    sheet.append(["time", "subject", "code", "modifier", "comment"])
    for number, (seconds, *texts) in enumerate(sorted(rows), 2):
        sheet.cell(number, 1, seconds)
        for column, text in enumerate(texts, 2):
            sheet.cell(number, column, _xml(text)).data_type = "s"  # Or "=x" would be a formula.
    workbook.save(content := io.BytesIO())
    return content.getvalue()


def deepethogram(page: Page) -> bytes:
    """A row for each frame, and the same columns for every video."""
    labels = [label for label in page.labels if label != "background"]
    present = np.zeros((len(page.video), len(labels)), int)
    for entry in (entry for entry in page.entries if entry.moment.label in labels):
        present[entry.frame : entry.end_frame, labels.index(entry.moment.label)] = 1
    content = io.BytesIO()
    content.write(csv_text([["", "background", *labels]]).encode(errors="replace"))
    np.savetxt(content, np.column_stack([np.arange(len(present)), ~present.any(1), present]), "%d", ",")
    return content.getvalue()


def _ms(entry: Entry) -> tuple[int, int]:
    start_ms = round(1000 * entry.start_seconds)
    return start_ms, max(round(1000 * entry.end_seconds), start_ms + 1)


def _xml(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", text)
