"""The page, in a real browser, against the real command."""

import io
import os
import shutil
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from footage import assert_found, encode, number_on, numbered
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from vidspot import Moment, Moments, Video
from vidspot.detect.reviewing import unanswered
from vidspot.media.decoder import Decoder
from vidspot.storyboard.zooming import tiles
from vidspot.web.marks import default_table
from vidspot.web.pictures import Pictures

expect.set_options(timeout=60_000)
HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    if not program and not os.environ.get("CI"):
        pytest.skip("chromium is not installed")
    assert program
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    context = browser.new_context(viewport={"width": 1400, "height": 860})
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    page.on("request", lambda request: request.url.startswith("http://127.0.0.1") or faults.append(request.url))
    yield page
    context.close()
    assert not faults


@contextmanager
def serving(*words):
    command = [sys.executable, "-m", "vidspot", "browse", *map(str, words), "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


def opened(page, url):
    page.goto(url)
    expect(page.locator("#picture")).to_have_attribute("data-frame", "0")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def step_to(page, frame):
    tens, ones = divmod(abs(apart := frame - int(page.inner_text("#clock").split()[-1])), 10)
    arrow = "ArrowRight" if apart > 0 else "ArrowLeft"
    press(page, *[f"Shift+{arrow}"] * tens, *[arrow] * ones)
    expect(page.locator("#picture")).to_have_attribute("data-frame", str(frame))


def look(page, name):
    if folder := os.environ.get("VIDSPOT_SCREENSHOTS"):
        page.wait_for_timeout(700)
        page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)


def test_the_whole_job(page, farm, tmp_path, empty_cache):
    video, table, cows = Path(shutil.copy(farm[0], tmp_path)), tmp_path / "cows.marks.csv", farm[1]
    with serving(video) as url:
        opened(page, url)
        expect(page.locator("#table")).to_have_text(str(table))
        expect(page.locator("#outline")).to_have_text("")
        look(page, "opened")
        whole = page.inner_text("#stretch")
        page.locator(".tile").first.click()
        expect(page.locator("#stretch")).not_to_have_text(whole)
        press(page, "Escape")
        expect(page.locator("#stretch")).to_have_text(whole)

        press(page, "l")
        page.keyboard.type("cow\n")
        for frame in cows[:2]:
            step_to(page, frame)
            press(page, "m")
        press(page, "f")
        expect(page.locator("#searching")).to_be_visible()
        look(page, "searching")
        expect(page.locator("#find-count")).to_contain_text("3 found")
        press(page, "n")
        look(page, "review")
        page.locator("#finds .card:not(.under) .reject").first.click()
        expect(page.locator("#marks .card.counter")).to_have_count(1)
        expect(page.locator("#searching")).to_be_hidden()
        page.fill("#threshold", "0.3")
        page.select_option("#format", "losslesscut")
        page.click("#export")
        expect(page.locator("#message")).to_contain_text("exports")
        exported = (tmp_path / "exports/cows.csv").read_text().splitlines()
        finds = page.locator("#finds .card:not(.under)").count()
        assert len(exported) == 2 + finds > 2

        page.reload()
        expect(page.locator("#marks .card")).to_have_count(3)
        expect(page.locator("#finds .card:not(.under)")).to_have_count(finds)
        page.set_viewport_size({"width": 390, "height": 760})
        expect(page.locator(".tile")).to_have_count(4)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        look(page, "narrow")
    # The server was killed.
    assert_found(Moments.load(table).filter(lambda mark: mark.match and mark.label == "cow"), cows[:2])
    assert len(Moments.load(table)) == 3


def test_ranges_boxes_nudges_undo_and_edits_from_elsewhere(page, tmp_path):
    video, table = encode(tmp_path / f"{HOSTILE}.mp4", numbered(150)), tmp_path / "mine.csv"
    with serving(video, "--marks", table) as url:
        opened(page, url)
        page.fill("#label", HOSTILE)
        press(page, "Enter")
        step_to(page, 10)
        press(page, "i")
        step_to(page, 29)
        press(page, "o")
        area = page.locator("#screen").bounding_box()
        page.mouse.move(area["x"] + area["width"] / 4, area["y"] + area["height"] / 4)
        page.mouse.down()
        page.mouse.move(area["x"] + area["width"] * 3 / 4, area["y"] + area["height"] / 2)
        page.mouse.up()
        press(page, ".", "Shift+>", "Shift+>", "Shift+>", "Shift+>")
        expect(page.locator("#marks .caption")).to_contain_text("0:00.4\u20130:01.4")
        press(page, "u", "u", "u")
        expect(page.locator("#marks .caption")).to_contain_text(HOSTILE)
        expect(page.locator("#marks .caption")).to_contain_text("0:00.4\u20130:01.2")
        [mark] = Moments.load(table)
        assert (mark.label, mark.frame, mark.end_frame, mark.box) == (HOSTILE, 11, 31, (40, 24, 80, 24))

        theirs = f"My notes\nvideo,label,frame,end_frame,who\n{video.name},{HOSTILE},100,110,Ann\n"
        table.write_text(theirs)
        page.click("#complete")
        expect(page.locator("#marks .card.counter")).to_have_count(2)
        rows = [(mark.frame, mark.end_frame, mark.match, mark.extra) for mark in Moments.load(table)]
        assert rows == [(100, 110, True, {"who": "Ann"}), (0, 81, False, {}), (129, 150, False, {})]
        assert [path.read_text() for path in tmp_path.glob("*.bak")] == [theirs]

        table.write_text("frame\nhalf typ")
        press(page, "m")
        expect(page.locator("#message")).to_contain_text("row 2")
        assert table.read_text() == "frame\nhalf typ"


def test_exact_frames_and_playing_in_a_file_that_browsers_cannot_play(page, tmp_path):
    encode(tmp_path / "a.mp4", numbered(5))
    encode(tmp_path / "b.avi", numbered(70), codec="mpeg4", options={"b": "2M"})
    with serving(tmp_path) as url:
        opened(page, url)
        page.select_option("#video", label="b.avi")
        expect(page.locator("#stretch")).to_have_text("0:00.0 to 0:02.8")
        for frame in 31, 29:
            step_to(page, frame)
            page.locator("#picture").screenshot(path=tmp_path / "shown.png")
            assert number_on(np.asarray(Image.open(tmp_path / "shown.png"))) == frame
        press(page, " ")
        expect(page.locator("#picture")).to_have_attribute("data-frame", "69")


def test_zooming_while_the_video_opens_carries_on_afterwards(page, tmp_path):
    held = []
    page.route("**/videos/0", lambda route: held.append(route))
    with serving(encode(tmp_path / "a.mp4", numbered(800))) as url:
        page.goto(url)
        expect(page.locator("#stretch")).to_contain_text("Opening")
        press(page, "2", "1", "Escape")
        expect(page.locator(".tile img").first).to_have_js_property("naturalWidth", 360)
        look(page, "opening")
        held[0].continue_()
        expect(page.locator("#stretch")).to_have_text("0:04.0 to 0:08.0")
        expect(page.locator("#picture")).to_have_attribute("data-frame", "100")


def test_refined_keyframes_show_their_own_frames_and_damage_is_named(page, tmp_path):
    video = encode(tmp_path / "a.mp4", numbered(300), movflags="faststart")
    video.write_bytes(video.read_bytes()[: video.stat().st_size * 3 // 4])
    with serving(video) as url:
        opened(page, url)
        expect(page.locator("#damage")).to_contain_text("to 0:12.0")
        expect(page.locator("#outline")).to_have_text("")
        for tile in page.request.get(f"{url}videos/0/tiles?start=0&end=150&count=8&is_shown=true").json():
            picture = Image.open(io.BytesIO(page.request.get(f"{url}videos/0/frames/{tile['frame']}?tile=1").body()))
            assert (picture.size, number_on(np.asarray(picture))) == ((360, 216), tile["frame"])
        page.set_viewport_size({"width": 390, "height": 760})
        look(page, "damaged-narrow")


def test_only_the_page_itself_is_served(tmp_path):
    def status(address, **headers):
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                urllib.request.Request(address, headers=headers)
            ) as answer:
                return answer.status
        except urllib.error.HTTPError as error:
            return error.code

    encode(tmp_path / "other.mp4", numbered(5))
    with serving(encode(tmp_path / "a.mp4", numbered(5))) as url:
        root = url.rsplit("/", 2)[0]
        assert root.startswith("http://127.0.0.1:")
        assert [status(f"{url}videos/0/{part}") for part in ("file", "frames/4", "glimpse?share=0.5")] == [200] * 3
        assert [status(f"{root}/{path}") for path in ("", "wrong/session", "videos/0/file")] == [403] * 3
        assert (
            status(f"{url}session", Host="example.org") == status(f"{url}session", Origin="http://example.org") == 403
        )
        assert [
            status(url + path) for path in ("videos/1/file", "videos/-1/file", "videos/0/frames/5", "../server.py")
        ] == [404] * 4


def test_a_read_only_card_keeps_its_marks_elsewhere(tmp_path):
    assert default_table(tmp_path / "a.mp4") == tmp_path / "a.marks.csv"
    unwritable = tmp_path / "gone" / "a.mp4"  # Permissions would not stop root.
    assert not default_table(unwritable).is_relative_to(tmp_path)


def test_a_find_that_was_nudged_and_accepted_is_not_offered_again(tmp_path):
    video = Video(encode(tmp_path / "a.mp4", numbered(150)))
    finds = [Moment(frame=10), Moment(frame=40), Moment(label="b", frame=60, end_frame=90), Moment(frame=70)]
    marks = [Moment(frame=12), Moment(label="b", frame=58, end_frame=85)]
    assert unanswered(video, finds, marks) == [finds[1], finds[3]]


def test_a_long_gop_is_decoded_once_for_all_tiles_and_once_for_stepping_through_it(tmp_path, monkeypatch):
    video = Video(encode(tmp_path / "a.mp4", numbered(500), options={"g": "500", "sc_threshold": "0"}))
    pictures, runs, run = Pictures(video), [], Decoder.run
    monkeypatch.setattr(Decoder, "run", lambda *arguments: runs.append(arguments) or run(*arguments))

    def shown(content):
        return number_on(np.asarray(Image.open(io.BytesIO(content))))

    level = tiles(video.timeline, None, 100, 500, 8)
    frames = [tile.frame for above in level for tile in tiles(video.timeline, None, *above[1:3], 8)][::-1]
    assert [shown(pictures.tile(frame)) for frame in frames] == frames
    assert len(frames) == 32 and len(runs) == 1
    assert shown(pictures.tile(frames[0] - 1)) == frames[0] - 1
    runs.clear()
    assert [shown(pictures.for_player(frame)) for frame in range(29, 500, 30)] == list(range(29, 500, 30))
    assert len(runs) == 1


def test_stepping_goes_on_past_the_end_of_a_walk(tmp_path, monkeypatch):
    monkeypatch.setattr("vidspot.web.pictures._LONGEST_WALK_FRAMES", 60)
    pictures, frames = Pictures(Video(encode(tmp_path / "a.mp4", numbered(200)))), [*range(29, 200, 30), 199]
    assert [number_on(np.asarray(Image.open(io.BytesIO(pictures.for_player(n))))) for n in frames] == frames


def test_a_chosen_find_that_the_next_answer_moves_is_accepted_once(page, farm, tmp_path):
    (video, cows), table = farm, tmp_path / "marks.csv"
    Moments(Moment(video, frame=frame) for frame in cows[:2]).save(table)

    def a_frame_later(route):
        answer = route.fetch().json()
        route.fulfill(json=answer | {"finds": [find | {"frame": find["frame"] + 1} for find in answer["finds"]]})

    with serving(video, "--marks", table) as url:
        opened(page, url)
        press(page, "f")
        expect(page.locator("#finds .card")).to_have_count(len(cows) - 2, timeout=60_000)
        press(page, "n")
        page.route("**/finds", a_frame_later)
        answer = page.locator("#finds").get_attribute("data-answer")
        press(page, "f")
        expect(page.locator("#finds")).not_to_have_attribute("data-answer", answer, timeout=60_000)
        expect(page.locator("#searching")).to_be_hidden(timeout=60_000)
        expect(page.locator("#finds .card.chosen")).to_have_count(1)
        press(page, "a", "a")
        expect(page.locator("#marks .card")).to_have_count(4)
        page.unroute_all(behavior="wait")
    assert np.diff(sorted(mark.frame for mark in Moments.load(table))).min() > 30
