"""ELAN's .eaf. An annotation's text is its label, or else its tier's name."""

import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

from vidspot.errors import InputError
from vidspot.moments.foreign.media_names import media_here
from vidspot.moments.moment import DEFAULT_LABEL, Moment
from vidspot.moments.reading import check_size


def read_elan(path: Path, videos: Sequence[Path]) -> list[Moment]:
    """Annotations that only refer to others, and those whose ends have no time, are passed over."""
    check_size(path)
    try:
        root = ElementTree.parse(path).getroot()
        media = [
            each.attrib for each in root.iter("MEDIA_DESCRIPTOR") if not each.get("MIME_TYPE", "").startswith("audio")
        ]
        origin_ms = int(media[0].get("TIME_ORIGIN", 0)) if media else 0
        slots = [each.attrib for each in root.iter("TIME_SLOT") if "TIME_VALUE" in each.attrib]
        seconds_of = {slot["TIME_SLOT_ID"]: (int(slot["TIME_VALUE"]) + origin_ms) / 1000 for slot in slots}
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{path}: is damaged, or is not an ELAN file ({error})") from None
    urls = [url for key in ("RELATIVE_MEDIA_URL", "MEDIA_URL") if media and (url := media[0].get(key))]
    # ELAN writes spaces as they are, and other programs escape them.
    names = [re.sub(r"^file:(/*(?=[A-Za-z]:)|//)?", "", spelled) for url in urls for spelled in (unquote(url), url)]
    video, moments = media_here(names, path, videos) if names else None, []
    for tier in root.iter("TIER"):
        for each in tier.iter("ALIGNABLE_ANNOTATION"):
            start, end = (seconds_of.get(each.get(f"TIME_SLOT_REF{side}", "")) for side in (1, 2))
            if start is not None and end is not None:
                name = tier.get("TIER_ID", DEFAULT_LABEL).strip()
                label = each.findtext("ANNOTATION_VALUE", "").strip() or name
                extra = {"tier": name if name != label else "", "subject": tier.get("PARTICIPANT", "")}
                origin = f"{path}, tier {name!r} at {start:g} s"
                extra = {column: text for column, text in extra.items() if text}
                moments.append(Moment(video, label, start, end_time_seconds=end, extra=extra, origin=origin))
    return moments
