"""The commands. Each imports what it needs when it runs, so that `--help` starts at once."""

import contextlib
import json
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import vidspot
from vidspot.cli.terminal import counted, printable, say
from vidspot.files import check_output, write_bytes
from vidspot.moments import Box, Moments, format_clock, parse_box

if TYPE_CHECKING:
    from vidspot.gathering import Examples
    from vidspot.jobs import Tally

app = typer.Typer(
    help=vidspot.__doc__,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_FORMATS = "stills, clips, sheet, summary, srt, chapters, losslesscut, edl, otio, elan, boris or deepethogram."

Videos = Annotated[list[Path], Argument(help="Videos, or folders of them.", show_default=False)]
At = Annotated[
    list[str] | None,
    Option(
        metavar="TIME", help="An example in the first video: 1:23.5, 2505f or the span 1:20-1:26. Repeat it for more."
    ),
]
Like = Annotated[
    list[Path] | None, Option(help="Examples: a table (ours, ELAN, BORIS, LosslessCut), a detector, stills or clips.")
]
Text = Annotated[
    list[str] | None, Option(metavar="SENTENCE", help="What to look for, in words. Repeat it for more labels.")
]
Output = Annotated[Path | None, Option("--output", "-o", help="Save the table here instead of printing it.")]
Region = Annotated[str | None, Option(metavar="X,Y,W,H", help="Look only at this part of the picture, in pixels.")]
Mirror = Annotated[bool, Option("--mirror", help="Also accept the mirror image, such as a left-hander.")]
Method = Annotated[
    str,
    Option(metavar="NAME", help="A paper's method instead: ufskfe, mediamill, bow or clusters.", show_default=False),
]
Backbone = Annotated[str | None, Option(metavar="NAME", help="The network of a paper's method.")]
Within = Annotated[str, Option(metavar="TIME", help="How near is right: seconds (0.5) or frames (6f).")]
Overlap = Annotated[float, Option(help="How much of their union a span must share with a true one.")]
Device = Annotated[str | None, Option(metavar="auto|cpu|cuda", help="Where the networks run. Default: auto.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


@app.command()
def find(
    videos: Videos,
    at: At = None,
    like: Like = None,
    text: Text = None,
    output: Output = None,
    threshold: Annotated[float, Option(help="The least score, from 0 (every candidate) to 1.")] = 0.5,
    top: Annotated[int | None, Option(metavar="N", help="Keep the best N for each video and label.")] = None,
    region: Region = None,
    mirror: Mirror = False,
    plot: Annotated[Path | None, Option(help="Draw the score curve to this picture file.")] = None,
    method: Method = "default",
    backbone: Backbone = None,
    device: Device = None,
    scheduler: Scheduler = None,
) -> None:
    """Find more frames or spans like the examples, or what a sentence describes."""
    from vidspot.export.plot import MOST_VIDEOS, check_plot_name, write_plot
    from vidspot.jobs import running_on
    from vidspot.teaching import teach

    box, examples = _checked(videos, like, at, text, output, threshold, top, region)
    if plot:
        check_plot_name(plot)
        check_output(plot, examples.files + ([output] if output else []))
    with running_on(device, scheduler):
        detector = teach(examples, region=box, method=method, backbone=backbone, only_to="find")
        moments, tally, curves = detector.search(
            examples.searched,
            threshold=threshold,
            top=top,
            region=box,
            mirror=mirror,
            curves=MOST_VIDEOS if plot else 0,
        )
    _put(moments, output)
    if plot:
        write_plot(curves, threshold, plot)
        if (shown := sum(len(each.video.chapters) for each in curves)) < tally.videos:
            say(f"The plot shows the first {shown} videos.")
    _finish("Searched", tally, f" and found {counted(len(moments), 'moment')}")


@app.command()
def rank(
    videos: Videos,
    at: At = None,
    like: Like = None,
    text: Text = None,
    output: Output = None,
    threshold: Annotated[float, Option(help="A video that scores less is marked match=no.")] = 0.5,
    top: Annotated[int | None, Option(metavar="N", help="Keep the best N videos for each label.")] = None,
    region: Region = None,
    mirror: Mirror = False,
    method: Method = "default",
    backbone: Backbone = None,
    device: Device = None,
    scheduler: Scheduler = None,
) -> None:
    """Say which videos show an event, best first."""
    from vidspot.jobs import running_on
    from vidspot.teaching import teach

    box, examples = _checked(videos, like, at, text, output, threshold, top, region)
    with running_on(device, scheduler):
        detector = teach(examples, region=box, method=method, backbone=backbone, only_to="rank")
        rows, tally, _ = detector.ranking(examples.searched, threshold=threshold, top=top, region=box, mirror=mirror)
    _put(rows, output)
    _finish("Ranked", tally, f" and found a match in {len(rows.filter(lambda row: row.match).videos)}")


@app.command()
def learn(
    output: Annotated[Path, Option("--output", "-o", help="The detector file, such as impact.vidspot.")],
    examples: Annotated[
        list[Path] | None, Argument(help="Moments tables, stills, clips, or folders of them.", show_default=False)
    ] = None,
    text: Text = None,
    region: Region = None,
    mirror: Mirror = False,
    method: Method = "default",
    backbone: Backbone = None,
    device: Device = None,
) -> None:
    """Save a detector, to search with later or to pass on."""
    from vidspot.gathering import gather

    check_output(output, gather(examples).files)
    box = parse_box(region) if region else None
    detector = vidspot.learn(
        examples, text=text or (), region=box, mirror=mirror, method=method, backbone=backbone, device=device
    )
    detector.save(output)
    say(f"Saved a detector for {counted(len(detector.labels), 'label')} as {output}.")


@app.command()
def export(
    table: Annotated[Path, Argument(help="A moments table.", show_default=False)],
    to: Annotated[str, Option(metavar="FORMAT", help=_FORMATS)],
    output: Annotated[Path, Option("--output", "-o", help="A file; or a folder, for stills, clips or several videos.")],
) -> None:
    """Turn a table into stills, clips, a contact sheet or another tool's file."""
    written = vidspot.export_moments(table, to=to.lower(), output=output)
    noun = {"stills": "still", "clips": "clip"}.get(to.lower(), "file")
    say(f"Wrote {counted(len(written), noun)} in {output}." if output.is_dir() else f"Wrote {output}.")


@app.command()
def browse(
    video: Annotated[Path, Argument(help="A video, or a folder of them.", show_default=False)],
    marks: Annotated[Path | None, Option(help="The table to keep marks in (default: beside the video).")] = None,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="Default: any free one.", show_default=False)] = 0,
    no_open: Annotated[bool, Option("--no-open", help="Only print the page's address.")] = False,
) -> None:
    """Browse, mark, review and export in the browser."""
    import webbrowser

    from vidspot.web.server import serve

    def on_ready(url: str) -> None:
        print(url, flush=True)
        say("Press Ctrl-C to stop. Marks are saved as you make them.")
        if not no_open:
            webbrowser.open(url)

    with contextlib.suppress(KeyboardInterrupt):
        serve(video, marks, port, on_ready)


@app.command()
def storyboard(
    video: Annotated[Path, Argument(show_default=False)],
    output: Annotated[Path, Option("--output", "-o", help="A sheet (.jpg or .png), or the whole tree (.json).")],
    wanted: Annotated[str, Option("--for", metavar="clip|still", help="Keep time order, or group by look.")] = "clip",
    tree: Annotated[str | None, Option(metavar="NAME", help="One of the paper's five trees instead.")] = None,
    branching: Annotated[int, Option(metavar="N", help="The most children of a node.")] = 4,
) -> None:
    """Show a video at a glance, in sharp keyframes."""
    from vidspot.export.sheet import SHEET_SUFFIXES, write_sheet

    if output.suffix.lower() not in (suffixes := (*SHEET_SUFFIXES, ".json")):
        raise vidspot.InputError(f"{output}: a storyboard's name must end in one of {', '.join(suffixes)}")
    check_output(output, [video])
    board = vidspot.build_storyboard(video, wanted=wanted.lower(), tree=tree, branching=branching)
    if output.suffix.lower() == ".json":
        write_bytes(output, board.to_json().encode())
    else:
        write_sheet(board.overview(max(branching, 16)), output)
    say(f"Wrote {output}: {counted(len(board.keyframes), 'keyframe')} in a {board.kind} tree.")


@app.command()
def score(
    found: Annotated[Path, Argument(help="What was found.", show_default=False)],
    truth: Annotated[Path, Argument(help="Every true moment in the same videos.", show_default=False)],
    within: Within = "20f",
    overlap: Overlap = 0.5,
    as_json: AsJson = False,
) -> None:
    """Measure a result against the truth."""
    scores = vidspot.score(found, truth, within=within, overlap=overlap)
    if as_json:
        print(json.dumps(asdict(scores)))
        return
    for each in scores.labels:
        counts = f"{each.right} right of {each.found} found and {each.true} true"
        others = ("AP", each.ranking_ap_percent), ("AP", each.temporal_ap_percent), ("box IoU", each.box_iou_percent)
        more = "".join(f", {name} {percent:.1f}" for name, percent in others if percent is not None)
        print(f"{printable(each.label)}: F {each.f_percent:.1f} ({counts}){more}")
    has_frames_only = scores.ranking_map_percent is None and scores.temporal_map_percent is None
    for name, percent, condition in (
        ("F", scores.f_percent, f" within {within}" if has_frames_only else ""),
        ("PCE", scores.pce_percent, ""),
        ("Ranking mAP", scores.ranking_map_percent, ""),
        ("Temporal mAP", scores.temporal_map_percent, f" at an overlap of {overlap:g}"),
        ("Box IoU", scores.box_iou_percent, ""),
    ):
        if percent is not None:
            print(f"{name} {percent:.1f}{condition}")
    if scores.unscored_videos:
        say(f"Left out the finds in {counted(scores.unscored_videos, 'video')} that the truth does not name.")


@app.command()
def index(videos: Videos, device: Device = None, scheduler: Scheduler = None) -> None:
    """Do the slow part of searching ahead of time."""
    _finish("Indexed", vidspot.build_index(videos, device=device, scheduler=scheduler))


@app.command()
def info(video: Annotated[Path, Argument(show_default=False)], as_json: AsJson = False) -> None:
    """Say what a video holds."""
    facts = {name.removesuffix("_seconds"): value for name, value in asdict(vidspot.info(video)).items()}
    if as_json:
        print(json.dumps(facts))
        return
    facts["duration"] = format_clock(facts["duration"])
    facts["damage"] = ", ".join(f"{format_clock(start)} to {format_clock(end)}" for start, end in facts["damage"])
    for name, value in facts.items():
        if value:
            print(f"{name.replace('i_', 'I-').replace('_', ' '):18} {value}")


@app.command()
def cache(clear: Annotated[bool, Option("--clear", help="Empty it. Models stay.")] = False) -> None:
    """Show where the index is kept and how large it is."""
    if clear:
        vidspot.clear_cache()
    usage = vidspot.cache_usage()
    print(f"{usage.folder}: {usage.size_bytes / 1e6:,.1f} MB for {counted(usage.videos, 'video')}")


@app.command()
def demo(output: Annotated[Path, Option("--output", "-o", help="A new folder.")] = Path("vidspot-demo")) -> None:
    """Search generated footage from two marks, and show the finds."""
    from vidspot.demo import MARKS, WITHIN_FRAMES, Part, run_demo

    def show(part: Part) -> None:
        print(f"  The finds:    {part.sheet}\n  The scores:   {part.plot}")
        print(f"  The command:  vidspot find {shlex.quote(str(part.video))} --like {shlex.quote(str(part.marks))}")

    gate, yard = run_demo(output)
    [cows], [jumps] = gate.scores.labels, yard.scores.labels
    print(f"{cows.true} cows pass a gate, among tractors. The first {MARKS} were marked.")
    print(f"Found {counted(cows.found, 'moment')}; {cows.right} are within {WITHIN_FRAMES} frames of the truth.")
    show(gate)
    print(f"\nThree cows in a yard jump {jumps.true} times, and shuffle. {MARKS} jumps were marked, with boxes.")
    print(f"Found {counted(jumps.found, 'span')}; {jumps.right} are right. Box IoU: {jumps.box_iou_percent:.0f}%.")
    show(yard)


def _checked(
    videos: Videos, like: Like, at: At, text: Text, output: Output, threshold: float, top: int | None, region: Region
) -> tuple[Box | None, "Examples"]:
    """All that can be refused is refused before the long work."""
    from vidspot.detect.finder import Request
    from vidspot.gathering import gather

    Request(threshold, top)
    box = parse_box(region) if region else None
    examples = gather(like, at or (), videos, text or ())
    if output:
        check_output(output, examples.files)
    return box, examples


def _put(moments: Moments, output: Path | None) -> None:
    if output:
        moments.save(output)
    else:
        print(moments.to_csv(), end="", flush=True)


def _finish(verb: str, tally: "Tally", outcome: str = "") -> None:
    failures = f" {counted(len(tally.unreadable), 'video')} could not be read." if tally.unreadable else ""
    say(f"{verb} {format_clock(tally.seconds)} in {counted(tally.videos, 'video')}{outcome}.{failures}")
    if tally.unreadable:
        raise typer.Exit(1)
