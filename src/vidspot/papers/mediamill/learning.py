"""From example videos, and descriptions where they have them, to MediaMill's machines."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from vidspot import progress
from vidspot.detect.examples import Mark, labels_of
from vidspot.detect.sampling import evenly
from vidspot.errors import InputError
from vidspot.features import Floats, unit
from vidspot.features.backbone import load_backbone
from vidspot.features.mfcc import VALUES
from vidspot.features.trajectories import DESCRIPTORS
from vidspot.papers import svm
from vidspot.papers.mediamill.codings import Fisher, learn_differences, learn_fisher
from vidspot.papers.mediamill.describing import OTHER_CHANNELS, VISUAL_CHANNELS, Network, cepstra, sampled
from vidspot.papers.mediamill.finder import Describer, Machine, MediaMillFinder
from vidspot.papers.mediamill.story import learn_story, terms_of
from vidspot.papers.options import Options
from vidspot.papers.segments import (
    Segment,
    check_contrast,
    segments_of,
    targets_of,
    usual_length_seconds,
    with_background,
)
from vidspot.papers.tracking import Source

DEFAULT_BACKBONE = "resnet50+resnext50_32x4d"
_MOST_FRAMES = 20_000
_LEAST_DEVIATION, _LEAST_CUT = 0.02, 0.5


@dataclass(frozen=True)
class Settings(Options):
    channels: str = ""
    """Joined by "+". If none: differences, windows and, with descriptions, story, which is the paper's main run."""
    centres: int = 5
    window_seconds: float = 5
    added_windows: int = 3
    embedding_size: int = 256
    damping: float = 1e-3
    gaussians: int = 256
    samples: int = 100_000
    cost: float = 1
    longest_side: int = 320

    LIMITS: ClassVar = {
        **{"centres": (1, 256), "window_seconds": (0.5, 3600), "added_windows": (0, 100), "embedding_size": (1, 4096)},
        **{"damping": (1e-9, 1e3), "gaussians": (1, 1024), "samples": (100, 1_000_000), "cost": (1e-6, 1e6)},
        **{"longest_side": (32, 1920)},
    }


def learn_mediamill(
    marks: Sequence[Mark], sentences: Sequence[str], backbone: str, settings: Settings
) -> MediaMillFinder:
    labels, segments = labels_of(marks), segments_of(marks)
    if not labels:
        raise InputError("mediamill learns what sentences mean from videos; give a table of them with a 'description'")
    segments = with_background(segments, usual_length_seconds(segments))
    descriptions = [" ".join(mark.description for mark in segment.examples) for segment in segments]
    has_story = any(terms_of(description) for description in descriptions)
    if sentences and has_story and targets_of(segments, labels).all():
        labels = []  # With nothing to contrast them with, the videos only teach the embedding.
    check_contrast(targets := targets_of(segments, labels), labels, "mediamill")
    sentences = [text for text in sentences if text not in labels]
    channels = _channels(settings.channels, has_story) if labels else []
    if not has_story and (sentences or "story" in channels):
        raise InputError("VideoStory is learned from examples that have a 'description' column, and these have none")

    is_visual = bool(sentences or set(channels) & set(VISUAL_CHANNELS))
    networks = [_network(name, segments, descriptions, channels, settings) for name in backbone.split("+") if is_visual]
    for text in sentences:
        if not any(network.story and network.story.query(text).any() for network in networks):
            raise InputError(f"no word of {text!r} is in the examples' descriptions, so mediamill cannot look for it")
    source = Source(settings.longest_side)
    fishers = _trajectory_fishers(segments, source, settings) if "trajectories" in channels else []
    sound_fisher = _sound_fisher(segments, settings) if "mfcc" in channels else None
    describer = Describer(channels, networks, settings.window_seconds, source, fishers, sound_fisher)
    if not labels:
        return MediaMillFinder([], sentences, describer, [], np.empty(0, np.float32))

    described = []
    for segment in segments:
        described.append(list(describer.describe(segment.footage, segment.frames)))
        segment.footage.release()
        progress.report("Describing the examples", len(described), len(segments))
    machines, all_standard, windowed = [], [], iter(networks)
    for own in zip(*described, strict=True):
        rows = taught = [each for _, each in own]
        if own[0][0] == "windows":
            taught = _expanded(next(windowed), segments, rows, targets, labels, settings.added_windows)
        machine, standard = _machine(taught, rows, targets, settings.cost)
        machines.append(machine)
        all_standard.append(standard)
    counts = np.maximum(np.isfinite(all_standard).sum(0), 1)
    typical = (np.nansum(all_standard, axis=0) / counts * targets).sum(0) / targets.sum(0)
    return MediaMillFinder(
        labels, sentences, describer, machines, np.maximum(typical / 2, _LEAST_CUT).astype(np.float32)
    )


def _channels(text: str, has_story: bool) -> list[str]:
    known = [*VISUAL_CHANNELS, *OTHER_CHANNELS]
    named = [name.strip() for name in text.lower().split("+")] if text else ["differences", "windows"]
    if unknown := set(named) - set(known):
        raise InputError(f"mediamill has no channel {min(unknown)!r}; join any of these with '+': {', '.join(known)}")
    return [name for name in known if name in named or (name == "story" and has_story and not text)]


def _network(
    name: str, segments: Sequence[Segment], descriptions: Sequence[str], channels: Sequence[str], settings: Settings
) -> Network:
    backbone, averages, frames = load_backbone(name), [], []
    if "probabilities" in channels and not backbone.class_weights.size:
        raise InputError(f"{name} gives no class probabilities; leave out that channel")
    for segment in segments:
        sample = sampled(segment.footage, segment.frames, backbone)
        averages.append(sample.average)
        frames.append(sample.features[evenly(len(sample.frames), _MOST_FRAMES // len(segments) + 1)])
        segment.footage.release()
        progress.report(f"Looking at the examples with {name}", len(frames), len(segments))
    differences = learn_differences(np.concatenate(frames), settings.centres) if "differences" in channels else None
    story = None
    if told := [number for number, description in enumerate(descriptions) if terms_of(description)]:
        texts = [descriptions[number] for number in told]
        story, _ = learn_story(np.array(averages)[told], texts, settings.embedding_size, settings.damping)
    return Network(name, backbone.feature.key, differences, story)


def _trajectory_fishers(segments: Sequence[Segment], source: Source, settings: Settings) -> list[Fisher]:
    tracks = source.sample(segments, settings.samples)
    return [learn_fisher(tracks[:, columns], settings.gaussians, halves=True) for columns in DESCRIPTORS.values()]


def _sound_fisher(segments: Sequence[Segment], settings: Settings) -> Fisher:
    parts = [np.empty((0, VALUES), np.float32)]
    for segment in segments:
        heard = np.concatenate([parts[0], *cepstra(segment.footage, segment.frames)])
        parts.append(heard[evenly(len(heard), settings.samples // len(segments) + 1)])
    if sum(map(len, parts)) < 2:
        raise InputError("the examples have no sound; leave out the mfcc channel")
    return learn_fisher(np.concatenate(parts), settings.gaussians, halves=False)


def _expanded(
    network: Network,
    segments: Sequence[Segment],
    windows: Sequence[Floats],
    targets: svm.Targets,
    labels: Sequence[str],
    count: int,
) -> list[Floats]:
    """Each whole video, and for an example its best few windows: those most like its event's text, or its fellows."""
    wholes = np.array([sampled(each.footage, each.frames, network.backbone).average for each in segments])
    expanded = []
    for number, own in enumerate(windows):
        chosen: list[int] = []
        for column in np.flatnonzero(targets[number])[:1]:
            fellows = wholes[targets[:, column] & (np.arange(len(wholes)) != number)]
            if network.story and network.story.query(labels[column]).any():
                likeness = network.story.cosines(own, labels[column])
            else:
                likeness = own @ unit((fellows if len(fellows) else own).mean(0))
            for window in np.argsort(-likeness).tolist():
                # Only neighbours overlap. A lone window is the whole video over again.
                if len(chosen) < count and len(own) > 1 and all(abs(window - other) > 1 for other in chosen):
                    chosen.append(window)
        expanded.append(np.vstack([wholes[number], own[chosen]]))
    return expanded


def _machine(
    taught: Sequence[Floats], tested: Sequence[Floats], targets: svm.Targets, cost: float
) -> tuple[Machine, Floats]:
    """And each segment's held-out standard scores: NaN if it gave this channel nothing."""
    present = [number for number, rows in enumerate(taught) if rows.any()]
    groups = np.repeat(np.array(present, np.int64), [len(taught[number]) for number in present])
    rows = np.concatenate([taught[number] for number in present] or [taught[0][:0]])
    kernel, scores = rows @ rows.T, np.full(targets.shape, np.nan)

    def fitted(is_used: svm.Targets) -> tuple[Floats, Floats]:
        weights, biases = svm.fit(kernel[is_used][:, is_used], targets[groups[is_used]], cost)
        return rows[is_used].T @ weights, biases

    weights, biases = fitted(np.ones(len(rows), bool))
    for number in present:
        scores[number] = (tested[number] @ weights + biases).max(0)
    for is_held in svm.folds(targets[groups], groups):
        fold_weights, fold_biases = fitted(~is_held)
        # A label whose only example is held out keeps the scores from training.
        columns = fold_weights.any(0)
        for number in np.unique(groups[is_held]):
            scores[number, columns] = (tested[number] @ fold_weights + fold_biases).max(0)[columns]
    background = np.ma.masked_array(scores, targets | np.isnan(scores))
    means, deviations = background.mean(0).filled(-1), np.maximum(background.std(0).filled(1), _LEAST_DEVIATION)
    machine = Machine((weights / deviations).astype(np.float32), ((biases - means) / deviations).astype(np.float32))
    return machine, (scores - means) / deviations
