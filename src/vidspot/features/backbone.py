"""Any timm network's last pooled layer, for the papers' methods. The only importer of PyTorch."""

import functools
from collections.abc import Sequence

import numpy as np
import xxhash
from numpy.typing import NDArray

from vidspot.errors import InputError, VidspotError
from vidspot.features.feature import Feature
from vidspot.features.models import weights_of
from vidspot.media import Picture

_BATCH_PICTURES = 8


@functools.cache
def backbone_feature(name: str) -> Feature:
    """`name` is a timm model, such as "resnet50" or "timm/resnet50.a1_in1k"."""
    try:
        import timm
        import torch
    except ImportError:
        raise VidspotError(
            "the papers' methods need PyTorch and timm: pip install '.[papers]' in vidspot's folder"
        ) from None

    name = name.removeprefix("timm/")
    try:
        repository = timm.get_pretrained_cfg(name).hf_hub_id
    except (AttributeError, RuntimeError):
        repository = None
    if not repository:
        raise InputError(f"{name!r} is not a timm model with published weights; try resnet50")
    weights = weights_of(repository)
    model = timm.create_model(name, pretrained=True, num_classes=0, pretrained_cfg_overlay={"file": str(weights)})
    model.eval()
    config = timm.data.resolve_model_data_config(model)
    mean, deviation = torch.tensor(config["mean"]), torch.tensor(config["std"])

    def embed(thumbnails: Sequence[Picture]) -> NDArray[np.float16]:
        with torch.inference_mode():
            batches = torch.from_numpy(np.array(thumbnails)).split(_BATCH_PICTURES)
            vectors = [model(((batch / 255 - mean) / deviation).permute(0, 3, 1, 2)) for batch in batches]
        return np.asarray(torch.cat(vectors).numpy(), np.float16)

    return Feature(f"{name}-{xxhash.xxh3_64_hexdigest(weights.read_bytes())}", embed, side=config["input_size"][-1])
