"""Learn an `EventFinder` from whole videos."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vidspot import progress
from vidspot.detect.events import windows
from vidspot.detect.events.finder import SAME_SCENE, Contrast, EventFinder, gist_likeness
from vidspot.detect.examples import Mark, by_footage, labels_of
from vidspot.detect.sentences import SentenceFinder
from vidspot.features import Floats
from vidspot.index import Footage

_LEAST_WINDOW_SECONDS, _MOST_WINDOW_SECONDS, _USUAL_WINDOW_SECONDS = 2, 8, 4
_TRIMMED_SECONDS = 16
"""In a longer example, the event has to be found first."""
_HARD_WINDOWS = 3
_DAMPING = 0.1
_GOOD_ENOUGH = 0.75
"""If left-out examples correlate so well with their labels by gist alone, nothing dearer is tried."""
_FAVOUR, _LEAST_SHARE = 6, 0.08
_PRIORS = {"gist": 1, "change": 3, "motion": 1, "either hand": 1, "sound": 1}
"""With few examples it is luck which channel does best on them, and change is the one that holds up most often."""
_SENTENCE_EXAMPLES, _SENTENCE_HOLDS = 6, 0.25
_LONE_LEVEL, _LEAST_LEVEL, _LEVEL_SHARE = 0.5, 0.4, 0.85


class _Example(NamedTuple):
    footage: Footage
    window: Floats
    gist: Floats
    answers: Floats
    """For each label: 1, 0, or NaN where the user has not said."""


def learn_events(marks: Sequence[Mark], sentences: SentenceFinder | None) -> EventFinder:
    """A counter-example may be a part of a video."""
    labels = labels_of(marks)
    lengths = [mark.length_seconds for mark in marks if not mark.is_counter and mark.length_seconds <= _TRIMMED_SECONDS]
    window_seconds = float(
        np.clip(np.median(lengths or _USUAL_WINDOW_SECONDS), _LEAST_WINDOW_SECONDS, _MOST_WINDOW_SECONDS)
    )
    examples = _examples(marks, labels, window_seconds)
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
    if is_one_scene or (_can_leave_out(answers) and _merit(likenesses["gist"], answers) < _GOOD_ENOUGH):
        sets = _sets(examples, close_names)
        likenesses |= {name: windows.likeness(each, each) for name, each in sets.items()}
    mix = _mix(likenesses, answers, differ)
    seen = {name: each for name, each in likenesses.items() if name != "sound"}
    mute = _contrast(seen, _mix(seen, answers, differ), answers) if 0 < mix.get("sound", 0) < 0.5 else None
    used = {name: each for name, each in sets.items() if name in mix or (mute and name in mute.shares)}
    return EventFinder(labels, window_seconds, gists, used, _contrast(likenesses, mix, answers), mute, {}, shares)


def _examples(marks: Sequence[Mark], labels: Sequence[str], window_seconds: float) -> list[_Example]:
    """A window for each example; a few for a long counter-example."""
    bags, groups = [], list(by_footage(marks))
    for number, (footage, group) in enumerate(groups, 1):
        for span in dict.fromkeys((mark.time_seconds, mark.end_seconds) for mark in group):
            said = {mark.label: not mark.is_counter for mark in group if (mark.time_seconds, mark.end_seconds) == span}
            answers = np.array([said.get(label, 0 if any(said.values()) else np.nan) for label in labels], float)
            spans = np.array([span])
            if span[1] - span[0] > _TRIMMED_SECONDS:
                spans = windows.windows_of(footage.timeline, window_seconds)
                spans = spans[(spans.mean(1) >= span[0]) & (spans.mean(1) <= span[1])]
            bags.append(_Example(footage, spans, windows.gists(footage, spans), answers))
        footage.release()
        progress.report("Learning from the examples", number, len(groups))

    examples = []
    for bag in bags:
        alike, unlike = [np.zeros(len(bag.gist))], [np.zeros(len(bag.gist))]
        for other in (other for other in bags if other is not bag and len(bag.gist) > 1):
            nearest = (bag.gist @ other.gist.T).max(1)
            if (np.nan_to_num(other.answers) * (bag.answers if 1 in bag.answers else bag.answers == 0) == 1).any():
                alike.append(nearest)
            elif 1 in bag.answers:
                unlike.append(nearest)
        # The event is what its videos share and the others lack; in a counter-example, what is most like it.
        typical = bag.gist @ bag.gist.mean(0)
        is_alone = len(alike) == len(unlike) == 1
        telling = (
            typical
            if is_alone
            else np.mean(alike[1:] or alike, axis=0)
            - np.max(unlike, axis=0)
            - 0.5 * typical * (1 in bag.answers) * (len(unlike) == 1)
        )
        for best in np.argsort(-telling)[: 1 if 1 in bag.answers else _HARD_WINDOWS]:
            examples.append(bag._replace(window=bag.window[best], gist=bag.gist[best]))
    return examples


def _sets(examples: Sequence[_Example], names: Sequence[str]) -> dict[str, Floats]:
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
        return {"sound" if is_still and not is_quiet else "motion": _LONE_LEVEL}
    levels = {
        name: float(np.median((windows.likeness(each, each) - np.eye(len(each))).max(1))) for name, each in sets.items()
    }
    del levels["motion" if levels["either hand"] > levels["motion"] + 0.2 else "either hand"]
    return {name: min(_LEVEL_SHARE * level, 0.7) for name, level in levels.items() if level >= _LEAST_LEVEL}


def _sentence_shares(
    examples: Sequence[_Example], labels: Sequence[str], sentences: SentenceFinder | None, is_one_scene: bool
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


def _can_leave_out(answers: Floats) -> bool:
    return bool(np.median((answers == 1).sum(0)) >= 2 and (answers == 0).sum(0).min() >= 2)


def _spread(likeness: Floats) -> float:
    """The examples' variance in this channel."""
    return float(likeness.diagonal().mean() - likeness.mean()) + 0.01


def _regress(likeness: Floats, answers: Floats) -> tuple[Floats, Floats, Floats]:
    """Weights and offsets for each label, and each example's answer as the others predict it."""
    weights, offsets, left_out = np.zeros(answers.shape), np.zeros(answers.shape[1]), np.full(answers.shape, np.nan)
    patterns, pattern_of = np.unique(~np.isnan(answers), axis=1, return_inverse=True)
    for number, is_said in enumerate(patterns.T):
        cells, count = np.ix_(is_said, pattern_of == number), int(is_said.sum())
        # The last row and column are the offset's.
        system = np.pad(likeness[np.ix_(is_said, is_said)] + _DAMPING * np.eye(count), (0, 1), constant_values=1)
        system[-1, -1] = 0
        inverse = np.linalg.inv(system)
        solution = inverse[:, :-1] @ answers[cells]
        weights[cells], offsets[pattern_of == number] = solution[:-1], solution[-1]
        left_out[cells] = answers[cells] - solution[:-1] / inverse.diagonal()[:-1, None]
    return weights, offsets, left_out


def _merit(likeness: Floats, answers: Floats) -> float:
    left_out = _regress(likeness / _spread(likeness), answers)[2]
    predicted, true = (np.nan_to_num(each - np.nanmean(each, axis=0)) for each in (left_out, answers))
    return float((predicted * true).sum() / np.sqrt((predicted**2).sum() * (true**2).sum() + 1e-12))


def _mix(likenesses: Mapping[str, Floats], answers: Floats, differ: NDArray[np.bool_]) -> dict[str, float]:
    if _can_leave_out(answers):
        merits = {name: _merit(likeness, answers) for name, likeness in likenesses.items()}
    else:
        # All that so few can show is where they differ. Any two clips differ in how their meaning changes.
        merits = {
            name: max(1 - float(each[differ].mean()), 0) ** 0.25 * (0.7 if name == "change" else 1)
            for name, each in likenesses.items()
        }
    if "motion" in merits:
        del merits["motion" if merits["either hand"] > merits["motion"] else "either hand"]
    favours = {name: _PRIORS[name] * max(merit, 1e-3) ** _FAVOUR for name, merit in merits.items()}
    favours = {name: favour for name, favour in favours.items() if favour >= _LEAST_SHARE * sum(favours.values())}
    return {name: favour / sum(favours.values()) for name, favour in favours.items()}


def _contrast(likenesses: Mapping[str, Floats], mix: Mapping[str, float], answers: Floats) -> Contrast:
    shares = {name: share / _spread(likenesses[name]) for name, share in mix.items()}
    weights, offsets, left_out = _regress(
        np.sum([share * likenesses[name] for name, share in shares.items()], axis=0), answers
    )
    own, other = np.full(len(offsets), 1.0), np.zeros(len(offsets))
    if _can_leave_out(answers):
        own, other = (np.nanmean(np.where(answers == answer, left_out, np.nan), axis=0) for answer in (1, 0))
    else:
        # A new instance scores between the known one and the mean of all.
        own, other = (0.4 * np.nanmean(answers, axis=0) + 0.6 * answer for answer in (1, 0))
    gaps = np.maximum(own - other, 0.25)
    # Others score 0 and a typical instance 2.
    return Contrast(shares, 2 * weights / gaps, 2 * (offsets - other) / gaps)
