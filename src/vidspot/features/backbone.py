"""An ImageNet network's last pooled layer, for the papers' methods."""

import copy
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import xxhash
from numpy.typing import NDArray

from vidspot.devices import device
from vidspot.errors import InputError, ModelMissing
from vidspot.extras import require
from vidspot.features.accelerated import IMAGENET_DEVIATION, IMAGENET_MEAN, batched, placement
from vidspot.features.feature import Feature, Floats
from vidspot.features.models import models_folder, weights_of
from vidspot.media import Picture

PAPERS_BACKBONES = (
    *("alexnet", "vgg16", "vgg19", "googlenet", "densenet201", "resnet18", "resnet50", "resnet101"),
    *("inception_v3", "xception", "inception_resnet_v2", "nasnetlarge"),
)
_TIMM_NAMES = {"xception": "legacy_xception", "nasnetlarge": "nasnetalarge"}
_TORCHVISION_HEADS = {"alexnet": "classifier.6", "googlenet": "fc"}
"""timm has neither."""
_IMAGENET = {"mean": IMAGENET_MEAN, "std": IMAGENET_DEVIATION, "input_size": (3, 224, 224)}


class Backbone(NamedTuple):
    feature: Feature
    class_weights: Floats
    class_biases: Floats

    def probabilities(self, pooled: Floats) -> Floats:
        from scipy.special import softmax

        return np.asarray(softmax(pooled @ self.class_weights.T + self.class_biases, axis=1))


@functools.cache
def load_backbone(name: str, *, is_trained: bool = True) -> Backbone:
    """`name` is one of the paper's, or any timm model, such as "timm/resnet50.a1_in1k"."""
    require("papers", "timm", "torch")
    import torch

    name = name.removeprefix("timm/")
    model, head, config, digest = (_from_torchvision if name in _TORCHVISION_HEADS else _from_timm)(name, is_trained)
    model.eval()

    def embed(thumbnails: Sequence[Picture]) -> NDArray[np.float16]:
        return batched(placed_on(device()), thumbnails, config["mean"], config["std"]).astype(np.float16)

    placed_on = functools.cache(lambda _: (copy.deepcopy(model) if device() == "cuda" else model).to(**placement()))
    # Some networks end in no classifier, or in one of several layers.
    is_linear = isinstance(head, torch.nn.Linear) and head.bias is not None
    weights, biases = (each.detach().numpy() for each in (head.weight, head.bias)) if is_linear else [np.empty(0)] * 2
    return Backbone(Feature(f"{name}-{digest}", embed, side=config["input_size"][-1], is_network=True), weights, biases)


def same_backbone(name: str, key: str) -> Backbone:
    """The very one that a detector was learned with."""
    if (backbone := load_backbone(name)).feature.key != key:
        raise InputError(f"the detector was learned with other weights of {name}; learn it again")
    return backbone


def _from_timm(name: str, is_trained: bool) -> tuple[Any, Any, dict[str, Any], str]:
    import timm

    name, overlay, digest = _TIMM_NAMES.get(name, name), {}, "untrained"
    try:
        published = timm.get_pretrained_cfg(name)
    except RuntimeError:
        published = None
    if not published or not (published.hf_hub_id or published.url):
        raise InputError(f"{name!r} is not a timm model with published weights; try {', '.join(PAPERS_BACKBONES)}")
    if is_trained:
        weights = weights_of(published.hf_hub_id or f"timm/{name}.{published.tag}")
        overlay, digest = {"file": str(weights)}, xxhash.xxh3_64_hexdigest(weights.read_bytes())
    model = timm.create_model(name, pretrained=is_trained, pretrained_cfg_overlay=overlay)
    head = model.get_classifier()
    model.reset_classifier(0)
    return model, head, timm.data.resolve_model_data_config(model), digest


def _from_torchvision(name: str, is_trained: bool) -> tuple[Any, Any, dict[str, Any], str]:
    import torch
    import torchvision

    as_trained = {"init_weights": False, "transform_input": True} if name == "googlenet" else {}
    model, digest = torchvision.models.get_model(name, **as_trained), "untrained"
    if is_trained:
        url = torchvision.models.get_model_weights(name).IMAGENET1K_V1.url
        try:
            state = torch.hub.load_state_dict_from_url(url, models_folder(), check_hash=True, weights_only=True)
        except OSError:
            raise ModelMissing(f"{name} could not be fetched; download {url} into {models_folder()}") from None
        model.load_state_dict(state)
        digest = xxhash.xxh3_64_hexdigest(url.encode())
    head = model.get_submodule(_TORCHVISION_HEADS[name])
    model.set_submodule(_TORCHVISION_HEADS[name], torch.nn.Identity())
    return model, head, _IMAGENET, digest
