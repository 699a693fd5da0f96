"""For players: subtitles and chapters."""

import re

from vidspot.export.formats import Page

_POINT_SECONDS = 1
"""A key frame's subtitle stays long enough to be read."""


def srt(page: Page) -> bytes:
    def clock(seconds: float) -> str:
        whole, thousandths = divmod(round(seconds * 1000), 1000)
        return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02},{thousandths:03}"

    cues = []
    for number, entry in enumerate(page.entries, 1):
        end_seconds = entry.end_seconds
        if entry.is_point:
            end_seconds = max(
                min(entry.start_seconds + _POINT_SECONDS, page.video.timeline.duration_seconds), end_seconds
            )
        # Players read <b> and {\an8} as styling, and have no escape for either but a break inside the tag.
        text = re.sub(r"([<{])(?=[\w/\\])", "\\1\u200b", entry.line).replace("-->", "->")
        cues.append(f"{number}\n{clock(entry.start_seconds)} --> {clock(end_seconds)}\n{text}\n\n")
    return "".join(cues).encode(errors="replace")


def chapters(page: Page) -> bytes:
    """FFmpeg's metadata file. Chapters cannot overlap, so each ends by the next's start, as a key frame's does."""
    titles: dict[int, list[str]] = {}
    ends_ms: dict[int, int] = {}
    last_ms = round(1000 * page.video.timeline.duration_seconds)
    for entry in page.entries:
        start_ms = round(1000 * entry.start_seconds)
        titles.setdefault(start_ms, []).append(re.sub(r"([=;#\\])", r"\\\1", entry.line))
        ends_ms[start_ms] = max(
            ends_ms.get(start_ms, 0), last_ms if entry.is_point else round(1000 * entry.end_seconds)
        )
    text = ";FFMETADATA1\n"
    for start_ms, next_ms in zip(titles, [*list(titles)[1:], last_ms], strict=True):
        text += f"\n[CHAPTER]\nTIMEBASE=1/1000\nSTART={start_ms}\nEND={min(ends_ms[start_ms], next_ms)}\n"
        text += f"title={', '.join(titles[start_ms])}\n"
    return text.encode(errors="replace")
