"""The commands that serve the papers."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import vidspot
from vidspot.cli.commands import Like, Overlap, Text, Within, app
from vidspot.cli.terminal import counted, printable, say


@app.command()
def compare(
    truth: Annotated[Path, Option(help="Every true moment in the videos to search.")],
    output: Annotated[Path, Option("--output", "-o", help="The report, such as report.html. A CSV goes beside it.")],
    like: Like = None,
    text: Text = None,
    method: Annotated[
        list[str] | None, Option(metavar="NAME", help="Repeat it. Default: all that fit the marks.")
    ] = None,
    backbone: Annotated[list[str] | None, Option(metavar="NAME", help="A network to try. Repeat it for more.")] = None,
    within: Within = "20f",
    overlap: Overlap = 0.5,
    share_index: Annotated[bool, Option("--share-index", help="Quicker, but the times are no longer fair.")] = False,
) -> None:
    """Measure the default and the papers' methods on your own footage."""
    trials = vidspot.compare(
        truth,
        like=like,
        text=text or (),
        methods=method or (),
        backbones=backbone or (),
        within=within,
        overlap=overlap,
        shares_index=share_index,
        output=output,
    )
    for trial in trials:
        figures = ", ".join(f"{name} {value:.1f}" for name, value in trial.figures.items() if value is not None)
        print(printable(f"{trial.method}: {trial.failure or figures}"))
    say(f"Wrote {output} and {output.with_suffix('.csv')}.")
    if any(trial.failure for trial in trials):
        raise typer.Exit(1)


@app.command(hidden=True)
def histograms(
    detector: Annotated[Path, Argument(help="One that was learned with --method bow.", show_default=False)],
    output: Annotated[Path, Option("--output", "-o", help="A table (.csv) or a plot.")],
    videos: Annotated[list[Path] | None, Argument(show_default=False)] = None,
    at: Annotated[
        list[str] | None, Option(metavar="RANGE", help="A window in the first video, such as 1:20-1:30.")
    ] = None,
    tracks: Annotated[list[Path] | None, Option(help="A text file of the original extractor.")] = None,
) -> None:
    """Save or plot the bags of words of a detector's classes, and of videos or windows."""
    named = vidspot.histograms(detector, videos or (), at=at or (), tracks=tracks or (), output=output)
    say(f"Wrote {counted(len(named), 'histogram')} to {output}.")


@app.command()
def shuffle(
    classes: Annotated[Path, Argument(help="A table of classes and their numbers of images.", show_default=False)],
    parents: Annotated[Path, Argument(help="A parent and a child on each line.", show_default=False)],
    output: Annotated[Path, Option("--output", "-o", help="A table with a row for each class that remains.")],
    bind: Annotated[int, Option(metavar="N", help="A subtree with fewer images becomes one class.")] = 3000,
    promote: Annotated[int, Option(metavar="N", help="A class with fewer hands them to its parent.")] = 200,
    subsample: Annotated[int, Option(metavar="N", help="A class keeps at most so many.")] = 2000,
) -> None:
    """Balance a class hierarchy, as the ImageNet Shuffle does."""
    merged = vidspot.shuffle(classes, parents, bind=bind, promote=promote, subsample=subsample, output=output)
    say(f"Wrote {output}. Classes: {len(merged):,}. Images: {sum(sum(each.kept.values()) for each in merged):,}.")
