"""Generate footage with known answers, and run the real search on it."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from vidspot.api import export_moments, learn, score
from vidspot.demo.drawing import FRAMES_PER_SECOND
from vidspot.demo.farm import Farm
from vidspot.demo.yard import Act, yard_pictures
from vidspot.errors import InputError
from vidspot.evaluate.scores import Scores
from vidspot.export.plot import write_plot
from vidspot.files import write_bytes
from vidspot.media import Picture, write_video
from vidspot.moments import Moment, Moments

WITHIN_FRAMES, MARKS = 5, 2
_OWN_FOLDER_SIGN = ".vidspot-demo"
_YARD_SECONDS = 32
_ACTS = (
    Act(2, 1.2, 0),
    Act(4, 2, 1, "shuffle"),
    Act(8, 1.4, 2),
    Act(13, 1, 1),
    Act(16, 2.4, 0, "shuffle"),
    Act(20, 1.6, 0),
    Act(24, 1.2, 2),
    Act(28, 1.4, 1),
)


class Part(NamedTuple):
    """One search of the demo, and the files that it left."""

    video: Path
    marks: Path
    scores: Scores
    sheet: Path
    plot: Path


def run_demo(folder: Path) -> tuple[Part, Part]:
    """Key frames of cows at a gate; and spans, with boxes, of cows that jump."""
    # Its files have everyday names, such as marks.csv, that a user's own may have too.
    if folder.exists() and not (folder / _OWN_FOLDER_SIGN).exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder}: is not empty; name a new folder for the demo")
    write_bytes(folder / _OWN_FOLDER_SIGN, b"")
    farm, gate, yard = Farm(seed=0), folder / "cows.mp4", folder / "jumps" / "yard.mp4"
    cows = [Moment(gate, "cow at the gate", frame=frame) for frame in farm.cow_frames]
    jumps = [
        Moment(yard, "jump", act.start_seconds, end_time_seconds=act.start_seconds + act.length_seconds, box=act.box)
        for act in _ACTS
        if act.kind == "jump"
    ]
    return _search(gate, farm.pictures(), cows), _search(yard, yard_pictures(_ACTS, _YARD_SECONDS), jumps)


def _search(video: Path, pictures: Iterable[Picture], truth: Sequence[Moment]) -> Part:
    folder = video.parent
    write_video(video, pictures, FRAMES_PER_SECOND)
    Moments(truth).save(folder / "truth.csv")
    Moments(truth[:MARKS]).save(folder / "marks.csv")

    search = learn(folder / "marks.csv").search(video, curves=1)
    search.moments.save(folder / "found.csv")
    [sheet] = export_moments(search.moments, to="sheet", output=folder / "sheet.jpg")
    write_plot(search.curves, 0.5, folder / "scores.png")
    scores = score(search.moments, truth, within=f"{WITHIN_FRAMES}f")
    return Part(video, folder / "marks.csv", scores, sheet, folder / "scores.png")
