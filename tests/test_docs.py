"""The guides' commands run as they are printed, and the docs' links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from footage import assert_found, assert_spans, encode

from vidspot import Moments
from vidspot.demo.farm import Farm
from vidspot.demo.yard import Act, yard_pictures

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_the_guides_and_the_readmes_program(cli, tmp_path, monkeypatch, capsys):
    monday, tuesday = [Act(2, 1.2, 1), Act(6, 1.3, 2), Act(10, 1.2, 0)], [Act(3, 1.2, 0)]
    for folder in "mornings", "pen":
        (tmp_path / folder).mkdir()
    farm = Farm(seed=0, passers="cccTcc")  # The demo's begins so.
    shutil.copy(encode(tmp_path / "cows.mp4", farm.pictures()), tmp_path / "mornings")
    shutil.copy(encode(tmp_path / "pen/monday.mp4", yard_pictures(monday, 13)), tmp_path / "match.mp4")
    encode(tmp_path / "pen/tuesday.mp4", yard_pictures(tuesday, 6))
    (tmp_path / "coded.csv").write_text(*blocks("docs/guides.md", "csv"))
    for line in "".join(blocks("docs/guides.md", "sh")).splitlines():
        cli(*shlex.split(line, comments=True)[1:])
    assert_found(Moments.load(tmp_path / "mornings.csv"), farm.cow_frames, within=5)
    assert_spans(Moments.load(tmp_path / "jumps-again.csv"), monday + tuesday)
    assert [len(list(tmp_path.glob(pattern))) for pattern in ("stills/*/*.jpg", "elan/*.eaf", "dunks/*/*.mp4")] == [
        5,
        2,
        3,
    ]

    monkeypatch.chdir(tmp_path)
    exec(*blocks("README.md", "python"), {})
    assert len(capsys.readouterr().out.splitlines()) == 5


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall("(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
