"""Run several methods on the same marks, and measure each against the same truth."""

import contextlib
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from vidspot import progress
from vidspot.errors import InputError, VidspotError
from vidspot.evaluate.charts import confusion_chart
from vidspot.evaluate.exhibits import add_features, add_mistakes
from vidspot.evaluate.mistakes import mistakes_of, without_marks
from vidspot.evaluate.report import Trial
from vidspot.evaluate.scores import Rule, score_moments
from vidspot.export.plot import curves_chart, png_of
from vidspot.extras import require
from vidspot.features.backbone import load_backbone
from vidspot.gathering import Examples
from vidspot.index import placed
from vidspot.index.cache import cache_in
from vidspot.moments import Moments
from vidspot.papers.catalogue import PAPERS, method_of
from vidspot.teaching import teach

_CURVES = 2


@dataclass(frozen=True)
class Contest:
    examples: Examples
    marks: Moments
    truth: Moments
    """Without the marked instances."""
    rule: Rule

    @classmethod
    def of(cls, examples: Examples, truth: Moments, rule: Rule) -> "Contest":
        require("papers", "sklearn")
        if examples.detectors:
            raise InputError("each method has to learn for itself, so compare takes marks, not a detector")
        marks, truth = (Moments(m for _, own in placed(table) for m in own) for table in (examples.moments, truth))
        both = Moments(replace(m, video=m.video and m.video.resolve()) for m in [*marks, *truth]).with_labels_unified()
        marks, truth = both[: len(marks)].filter(lambda mark: mark.match), both[len(marks) :]
        whole = {mark.video for mark in marks if mark.is_whole_video}
        truth = without_marks(truth.filter(lambda row: row.video not in whole), marks, rule)
        if not (true := truth.filter(lambda row: row.match)):
            raise InputError("the truth has no moments to find but the marks themselves")
        if other := next((row for row in true if row.shape != true[0].shape), None):
            raise other.error(f"is {other.shape}, but {true[0].origin or 'another'} is {true[0].shape}")
        return cls(examples, marks, truth, rule)

    @property
    def is_ranking(self) -> bool:
        return next(row for row in self.truth if row.match).is_whole_video

    def entrants(self, methods: Sequence[str], backbones: Sequence[str]) -> list[str]:
        """If none are named, the default and every paper that answers this question."""
        able = [
            name
            for name, paper in PAPERS.items()
            if self.examples.shapes <= set(paper.takes) and (paper.can_find or self.is_ranking)
        ]
        names = []
        for text in methods or ["default", *able]:
            has_network = (method := method_of(text)) and method.backbone and "backbone=" not in text.replace(" ", "")
            variants = [f"{text}{',' if ':' in text else ':'}backbone={backbone}" for backbone in backbones]
            names += variants if has_network and variants else [text]
        if backbones and not any("backbone=" in name for name in names):
            raise InputError("none of these methods takes a backbone; ufskfe and mediamill do")
        return list(dict.fromkeys(names))

    def run(self, methods: Sequence[str], *, shares_index: bool) -> list[Trial]:
        """A method that cannot run says why, and the others go on."""
        trials = []
        for number, method in enumerate(methods):
            progress.report("Methods", number, len(methods))
            with (
                tempfile.TemporaryDirectory() as folder,
                contextlib.nullcontext() if shares_index else cache_in(Path(folder)),
            ):
                try:
                    trials.append(self._trial(method))
                except VidspotError as error:
                    trials.append(Trial(method, failure=str(error)))
        progress.report("Methods", 1, 1)
        return trials

    def _trial(self, method: str) -> Trial:
        # Or the first method would pay for importing PyTorch.
        for name in paper.backbone.split("+") if (paper := method_of(method)) and paper.backbone else ():
            load_backbone(name)
        videos, start = self.truth.videos, time.perf_counter()
        detector = teach(self.examples, method=method, only_to="rank" if self.is_ranking else "find")
        result = detector.ranking(videos) if self.is_ranking else detector.search(videos, curves=_CURVES)
        trial = Trial(method, seconds=time.perf_counter() - start)

        found = without_marks(result.moments, self.marks, self.rule)
        trial.scores = scores = score_moments(found, self.truth, self.rule)
        if scores.temporal_map_percent is not None or scores.pce_percent is not None:
            # These measure the order of all candidates, not the threshold.
            candidates = without_marks(detector.find(videos, threshold=0), self.marks, self.rule)
            every = score_moments(candidates, self.truth, self.rule)
            trial.scores = replace(
                scores, temporal_map_percent=every.temporal_map_percent, pce_percent=every.pce_percent
            )
        if result.curves:
            chart = curves_chart(result.curves, 0.5, self.truth.filter(lambda row: row.match))
            trial.charts.append(("Scores and finds; the truth is shaded", png_of(chart)))
        mistakes = mistakes_of(found, self.truth, self.rule)
        trial.charts.append(("Confusion", png_of(confusion_chart(mistakes.confusion))))
        add_features(trial, detector.finders[0] if paper else None, self.truth.filter(lambda row: row.match))
        add_mistakes(trial, mistakes)
        return trial
