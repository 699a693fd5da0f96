"""Time the page in chromium, on a video that it has never seen.

    python benchmarks/page.py VIDEO [MARK_FRAME...]

With marks, it also searches, accepts finds, and times each new answer. With REFINED=1 in the environment, it then
waits for the better keyframes and times zooming again.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

_TILES_SHOWN = """before => {
  const pictures = [...document.querySelectorAll('.tile img')];
  return pictures.length > 1 && pictures.every(p => p.naturalWidth) && pictures.map(p => p.src).join() !== before;
}"""
_TILES = "[...document.querySelectorAll('.tile img')].map(p => p.src).join()"
_ANSWER = "document.getElementById('finds').dataset.answer"
_GLANCE_MS, _LOOK_MS = 600, 2000
"""How long a user looks at the keyframes, or at a find, before choosing."""


def seconds_of(act: Callable[[], object], wait: Callable[[], object]) -> float:
    start = time.perf_counter()
    act()
    wait()
    return time.perf_counter() - start


def until(page: Page, condition: str, argument: object = None) -> None:
    page.wait_for_function(condition, arg=argument, polling=5)


def zooms(page: Page, tile: int, look_ms: int, *, rests: bool = False) -> list[float]:
    """Down to the keyframes, and out again."""
    times = []
    while page.locator(f".tile.zooms:nth-child({tile + 1})").count() and len(times) < 4:
        before = page.evaluate(_TILES)
        if rests:
            page.locator(".tile").nth(tile).focus()
        page.wait_for_timeout(look_ms)
        times.append(seconds_of(lambda: page.keyboard.press(str(tile + 1)), lambda: until(page, _TILES_SHOWN, before)))  # noqa: B023
    for _ in times:
        page.keyboard.press("Escape")
    page.evaluate("document.activeElement.blur()")
    page.wait_for_timeout(_GLANCE_MS)
    return times


def steps(page: Page, key: str, by: int) -> list[float]:
    times, shown = [], "frame => document.getElementById('picture').dataset.frame == frame"
    for _ in range(70):
        frame = int(page.inner_text("#clock").split()[-1]) + by
        times.append(seconds_of(lambda: page.keyboard.press(key), lambda: until(page, shown, frame)))  # noqa: B023
        page.wait_for_timeout(50)
    return times


def searched(page: Page) -> None:
    until(page, "() => !document.getElementById('searching').hidden")
    until(page, "() => document.getElementById('searching').hidden")


def corrected(page: Page) -> tuple[float, float]:
    """Seconds from accepting a find until the new score curve comes, and until the search has ended."""
    page.wait_for_timeout(_LOOK_MS)
    before, start = page.evaluate(_ANSWER), time.perf_counter()
    page.keyboard.press("a")
    until(page, f"before => {_ANSWER} !== before", before)
    answered = time.perf_counter() - start
    until(page, "() => document.getElementById('searching').hidden")
    return answered, time.perf_counter() - start


def main() -> None:
    video, *marks = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        table = Path(folder, "marks.csv")
        table.write_text("\n".join(["frame", *marks]))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1400, "height": 860}, bypass_csp=True)
        page.set_default_timeout(3_600_000)
        command, start = (
            [sys.executable, "-m", "vidspot", "browse", video, "--marks", table, "--no-open"],
            time.perf_counter(),
        )
        with subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"VIDSPOT_CACHE": folder},
        ) as server:
            try:
                page.goto(server.stdout.readline())
                until(page, _TILES_SHOWN, "")
                results = {"first pictures": [time.perf_counter() - start]}
                until(page, "() => document.getElementById('picture').dataset.frame")
                results["ready to mark"] = [time.perf_counter() - start]
                results["zoom, by key after a look"] = zooms(page, 1, _LOOK_MS) + zooms(page, 4, _LOOK_MS)
                results["zoom, by key after a glance"] = zooms(page, 2, _GLANCE_MS) + zooms(page, 6, _GLANCE_MS)
                results["zoom, after resting on it"] = [
                    t for n in (3, 5) for t in zooms(page, n, _GLANCE_MS, rests=True)
                ]
                results["frame step"] = steps(page, "ArrowRight", 1) + steps(page, "ArrowLeft", -1)
                if marks:
                    results["first search"] = [seconds_of(lambda: page.keyboard.press("f"), lambda: searched(page))]
                    page.keyboard.press("n")
                    results["answer to a correction"], results["the same, settled"] = zip(
                        *(corrected(page) for _ in range(5)), strict=True
                    )
                if os.environ.get("REFINED"):
                    until(page, "() => !document.getElementById('outline').textContent")
                    results["zoom, once refined"] = zooms(page, 0, _GLANCE_MS) + zooms(page, 7, _GLANCE_MS)
            finally:
                server.kill()
    print(f"{'':28}{'median s':>9}{'worst s':>9}")
    for name, times in results.items():
        print(f"{name:28}{statistics.median(times):9.3f}{max(times):9.3f}")


if __name__ == "__main__":
    main()
