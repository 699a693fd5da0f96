"""The networks in PyTorch: in half-precision batches on a GPU."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from vidspot.devices import device
from vidspot.features.feature import Floats
from vidspot.features.models import check_digest, weights_of
from vidspot.media import Picture

IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_GPU_BATCH, _CPU_BATCH = 128, 8


def placement() -> dict[str, Any]:
    """The arguments of `Module.to` for the present device."""
    import torch

    return (
        {"device": "cuda", "dtype": torch.float16} if device() == "cuda" else {"device": "cpu", "dtype": torch.float32}
    )


def batched(
    forward: Callable[[Any], Any], thumbnails: Sequence[Picture], mean: Sequence[float], deviation: Sequence[float]
) -> Floats:
    """Pictures travel to the device as bytes, and are scaled there."""
    import torch

    place, results = placement(), []
    centre, spread = (torch.tensor(each, device=place["device"]) for each in (mean, deviation))
    with torch.inference_mode():
        for batch in torch.from_numpy(np.array(thumbnails)).split(_GPU_BATCH if device() == "cuda" else _CPU_BATCH):
            pixels = (batch.to(place["device"]) / 255 - centre) / spread
            results.append(forward(pixels.permute(0, 3, 1, 2).to(place["dtype"])).cpu())
    return np.asarray(torch.cat(results).float().numpy())


def dinov2_tokens(thumbnails: Sequence[Picture], layers: Sequence[int]) -> Floats:
    """(thumbnails, layers, patches, values), normalised as the last layer's are."""
    import torch

    model = _dinov2(device())

    def forward(pixels: Any) -> Any:
        states = model(pixels, output_hidden_states=True).hidden_states
        return torch.stack([model.layernorm(states[layer][:, 1:]) for layer in layers], dim=1)

    return batched(forward, thumbnails, IMAGENET_MEAN, IMAGENET_DEVIATION)


def siglip_vectors(thumbnails: Sequence[Picture]) -> Floats:
    return batched(lambda pixels: _siglip(device())(pixels).pooler_output, thumbnails, [0.5], [0.5])


@functools.cache
def _dinov2(_: str) -> Any:
    import transformers

    from vidspot.features import dinov2

    config = transformers.Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518)
    return _loaded(transformers.Dinov2Model, config, dinov2.REPOSITORY, dinov2.SHA256)


@functools.cache
def _siglip(_: str) -> Any:
    import transformers

    from vidspot.features import meaning, siglip

    return _loaded(transformers.SiglipVisionModel, transformers.SiglipVisionConfig(), meaning.REPOSITORY, siglip.SHA256)


def _loaded(kind: Any, config: Any, repository: str, sha256: str) -> Any:
    import transformers

    check_digest(path := weights_of(repository), sha256, repository)
    # It would list every weight of the tower that is not wanted.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return kind.from_pretrained(path.parent, config=config, local_files_only=True).eval().to(**placement())
