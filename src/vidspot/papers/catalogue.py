"""The papers' methods by name: what each learns from, what it answers, and its options."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from vidspot.detect.examples import Mark, Still
from vidspot.errors import InputError
from vidspot.extras import require
from vidspot.papers import bow, clusters, ufskfe
from vidspot.papers.mediamill import learning as mediamill
from vidspot.papers.mediamill.finder import ONLY_RANKS, MediaMillFinder
from vidspot.papers.options import Options, split_method

VideoJudge = MediaMillFinder | bow.BowFinder | clusters.ClustersFinder
"""These rank a video as a whole, not by its best find."""
PaperFinder = ufskfe.UfskfeFinder | VideoJudge


class Lessons(NamedTuple):
    marks: Sequence[Mark]
    stills: Sequence[Still]
    sentences: Sequence[str]
    backbone: str


@dataclass(frozen=True)
class Paper:
    settings: type[Options]
    learn: Callable[[Lessons, Any], PaperFinder]
    takes: Collection[str]
    """Shapes of moments, and "a sentence"."""
    purpose: str
    modules: Sequence[str]
    backbone: str = ""
    can_find: bool = True


_STRETCHES, _ACTIONS = ("a span", "a whole video"), "finds actions and ranks videos, from spans or clips"
PAPERS = {
    "ufskfe": Paper(
        ufskfe.Settings,
        lambda each, settings: ufskfe.learn_ufskfe(each.marks, each.stills, each.backbone, settings),
        ["a single frame"],
        "finds key frames, from marked frames or stills",
        ["timm"],
        ufskfe.DEFAULT_BACKBONE,
    ),
    "mediamill": Paper(
        mediamill.Settings,
        lambda each, settings: mediamill.learn_mediamill(each.marks, each.sentences, each.backbone, settings),
        [*_STRETCHES, "a sentence"],
        "ranks videos, from example videos, spans or sentences",
        ["timm", "sklearn", "snowballstemmer"],
        mediamill.DEFAULT_BACKBONE,
        can_find=False,
    ),
    "bow": Paper(
        bow.Settings,
        lambda each, settings: bow.learn_bow(each.marks, settings),
        _STRETCHES,
        _ACTIONS,
        ["numba", "sklearn"],
    ),
    "clusters": Paper(
        clusters.Settings,
        lambda each, settings: clusters.learn_clusters(each.marks, settings),
        _STRETCHES,
        _ACTIONS,
        ["numba", "sklearn"],
    ),
}


class Method(NamedTuple):
    name: str
    paper: Paper
    settings: Options
    backbone: str

    def check(self, given: Collection[str], *, must_find: bool) -> None:
        """`given` are the shapes of the examples."""
        if set(given) - set(self.paper.takes):
            raise InputError(f"{self.name} {self.paper.purpose}; leave out --method for anything else")
        if must_find and not self.paper.can_find:
            raise InputError(ONLY_RANKS)

    def learn(self, marks: Sequence[Mark], stills: Sequence[Still], sentences: Sequence[str]) -> PaperFinder:
        require("papers", *self.paper.modules)
        return self.paper.learn(Lessons(marks, stills, sentences, self.backbone), self.settings)


def method_of(text: str, backbone: str | None = None) -> Method | None:
    """None for the default."""
    name, options = split_method(text)
    if name != "default" and name not in PAPERS:
        raise InputError(f"there is no method {name!r}; there are: default, {', '.join(PAPERS)}")
    backbone = options.pop("backbone", backbone)
    if backbone and not (name in PAPERS and PAPERS[name].backbone):
        raise InputError(f"a backbone is for a paper's method that runs a network, ufskfe or mediamill, not {name}")
    if name == "default":
        if options:
            raise InputError("the default method has no options")
        return None
    paper = PAPERS[name]
    return Method(name, paper, paper.settings.parse(name, options), backbone or paper.backbone)
