"""Generate footage with known answers, and run the real search on it."""

from pathlib import Path
from typing import NamedTuple

from vidspot.api import export_moments, learn, score
from vidspot.demo.farm import FRAMES_PER_SECOND, Farm
from vidspot.errors import InputError
from vidspot.evaluate.scores import Scores
from vidspot.export.plot import write_plot
from vidspot.files import write_bytes
from vidspot.media import write_video
from vidspot.moments import Moment, Moments

WITHIN_FRAMES = 5
_OWN_FOLDER_SIGN = ".vidspot-demo"


class Demo(NamedTuple):
    video: Path
    marks: Moments
    scores: Scores
    sheet: Path
    plot: Path


def run_demo(folder: Path) -> Demo:
    # Its files have everyday names, such as marks.csv, that a user's own may have too.
    if folder.exists() and not (folder / _OWN_FOLDER_SIGN).exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder}: is not empty; name a new folder for the demo")
    write_bytes(folder / _OWN_FOLDER_SIGN, b"")
    farm, video = Farm(seed=0), folder / "cows.mp4"
    write_video(video, farm.pictures(), FRAMES_PER_SECOND)
    truth = Moments(Moment(video, "cow at the gate", frame=frame) for frame in farm.cow_frames)
    truth.save(folder / "truth.csv")
    truth[:2].save(folder / "marks.csv")

    search = learn(folder / "marks.csv").search(video, curves=1)
    search.moments.save(folder / "found.csv")
    [sheet] = export_moments(search.moments, to="sheet", output=folder / "sheet.jpg")
    write_plot(search.curves, search.moments, 0.5, folder / "scores.png")
    return Demo(
        video, truth[:2], score(search.moments, truth, within=f"{WITHIN_FRAMES}f"), sheet, folder / "scores.png"
    )
