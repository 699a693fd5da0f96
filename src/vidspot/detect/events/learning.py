"""Learn an `EventFinder` from whole videos."""

from collections.abc import Sequence

import numpy as np

from vidspot import progress
from vidspot.detect.events import windows
from vidspot.detect.events.contrast import can_leave_out, contrast_of, merit_of, mix_of
from vidspot.detect.events.examples import TRIMMED_SECONDS, Example, examples_in
from vidspot.detect.events.finder import SAME_SCENE, EventFinder, gist_likeness
from vidspot.detect.examples import Mark, labels_of
from vidspot.detect.hearing import ONLY_BY_SOUND
from vidspot.detect.sentences import SentenceFinder
from vidspot.features import Floats

_LEAST_WINDOW_SECONDS, _MOST_WINDOW_SECONDS, _USUAL_WINDOW_SECONDS = 2, 8, 4
_GOOD_ENOUGH = 0.75
"""If left-out examples correlate so well with their labels by gist alone, nothing dearer is tried."""
_SENTENCE_EXAMPLES, _SENTENCE_HOLDS = 6, 0.25
"""A sentence is worth so many examples, if it has at least this evidence in them."""
_LONE_LEVEL, _LEAST_LEVEL, _LEVEL_SHARE = 0.5, 0.4, 0.85
"""The likeness to expect of another instance in the same scene; examples that have less than the least disagree."""


def learn_events(marks: Sequence[Mark], sentences: SentenceFinder | None) -> EventFinder:
    """A counter-example may be a part of a video."""
    labels = labels_of(marks)
    lengths = [mark.length_seconds for mark in marks if not mark.is_counter and mark.length_seconds <= TRIMMED_SECONDS]
    window_seconds = float(
        np.clip(np.median(lengths or _USUAL_WINDOW_SECONDS), _LEAST_WINDOW_SECONDS, _MOST_WINDOW_SECONDS)
    )
    examples = examples_in(marks, labels, window_seconds)
    gists = np.array([example.gist for example in examples], np.float16)
    answers = np.array([example.answers for example in examples])
    cosines = gists.astype(np.float32) @ gists.astype(np.float32).T
    can_hear = all(len(example.footage.sound) for example in examples if 1 in example.answers)
    close_names = [name for name in windows.CLOSE_CHANNELS if can_hear or name != "sound"]
    differ = np.array([((row == 1) & (answers == 0)).any(1) for row in answers])
    is_one_scene = bool(differ.any() and np.median((cosines * differ).max(1)[differ.any(1)]) >= SAME_SCENE)
    shares = _sentence_shares(examples, labels, sentences, is_one_scene)

    if not (answers == 0).any():
        sets = _sets(examples, [name for name in close_names if name != "change"])
        levels = _levels(sets, cosines)
        return EventFinder(
            labels, window_seconds, gists, {name: sets[name] for name in levels}, None, None, levels, shares
        )

    likenesses, sets = {"gist": gist_likeness(cosines)}, {}
    if is_one_scene or (can_leave_out(answers) and merit_of(likenesses["gist"], answers) < _GOOD_ENOUGH):
        sets = _sets(examples, close_names)
        likenesses |= {name: windows.likeness(each, each) for name, each in sets.items()}
    mix = mix_of(likenesses, answers, differ)
    seen = {name: each for name, each in likenesses.items() if name != "sound"}
    mute = (
        contrast_of(seen, mix_of(seen, answers, differ), answers) if 0 < mix.get("sound", 0) < ONLY_BY_SOUND else None
    )
    used = {name: each for name, each in sets.items() if name in mix or (mute and name in mute.shares)}
    return EventFinder(labels, window_seconds, gists, used, contrast_of(likenesses, mix, answers), mute, {}, shares)


def _sets(examples: Sequence[Example], names: Sequence[str]) -> dict[str, Floats]:
    described = []
    for example in examples:
        described.append(windows.describe(example.footage, example.window[None], names))
        example.footage.release()
        progress.report("Looking closer at the examples", len(described), len(examples))
    return {name: np.concatenate([each[name] for each in described]).astype(np.float16) for name in names}


def _levels(sets: windows.Sets, cosines: Floats) -> dict[str, float]:
    """The channels in which the examples agree, and how well."""
    if len(cosines) == 1:
        # The last member stands for nothing happening. One example's sound counts only if nothing moves in it.
        is_still, is_quiet = (name not in sets or sets[name][0, -1, -1] > 0.8 for name in ("motion", "sound"))
        return {"sound" if is_still and not is_quiet else "roaming": _LONE_LEVEL}
    levels = {
        name: float(np.median((windows.likeness(each, each) - np.eye(len(each))).max(1))) for name, each in sets.items()
    }
    levels = windows.with_one_motion(levels, lead=0.2)
    return {name: min(_LEVEL_SHARE * level, 0.7) for name, level in levels.items() if level >= _LEAST_LEVEL}


def _sentence_shares(
    examples: Sequence[Example], labels: Sequence[str], sentences: SentenceFinder | None, is_one_scene: bool
) -> dict[str, float]:
    """A sentence counts for as much as a few examples, if it agrees with the examples."""
    shares = {}
    if sentences and set(labels) & set(sentences.labels):
        said = np.concatenate([sentences.in_windows(example.footage, example.window[None]) for example in examples])
        for label, answers in zip(labels, np.array([example.answers for example in examples]).T, strict=True):
            if label in sentences.labels:
                evidence = said[:, sentences.labels.index(label)]
                own, others = evidence[answers == 1], evidence[answers == 0]
                agrees = np.median(own) > _SENTENCE_HOLDS
                if len(others):  # In one scene it may hold everywhere, and then it would only blur the contrast.
                    agrees &= (own[:, None] > others).mean() > (0.95 if is_one_scene else 0.7)
                shares[label] = _SENTENCE_EXAMPLES / (_SENTENCE_EXAMPLES + len(own)) if agrees else 0.0
    return shares
