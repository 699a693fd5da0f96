"""What a frame is about, by SigLIP 2. It knows an event in any place, but takes seven times as long as `look`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from vidspot.cores import parallel_map
from vidspot.devices import device
from vidspot.features.accelerated import siglip_vectors
from vidspot.features.feature import Feature, unit
from vidspot.features.models import weights_of
from vidspot.features.runtime import session_of
from vidspot.media import Picture

if TYPE_CHECKING:
    from onnx import ModelProto

REPOSITORY = "google/siglip2-base-patch16-224"
SIDE, WIDTH = 224, 768


def _meanings(thumbnails: Sequence[Picture]) -> NDArray[np.float16]:
    """Unit vectors."""
    if device() != "cpu":
        return unit(siglip_vectors(thumbnails)).astype(np.float16)
    session = session_of(f"siglip2-base-{MEANING.key}", _build_graph)
    vectors = parallel_map(lambda thumbnail: session.run(None, {"picture": thumbnail})[0].ravel(), thumbnails)
    return unit(np.array(vectors)).astype(np.float16)


def _build_graph() -> "ModelProto":
    from vidspot.features.siglip import build_picture_graph

    return build_picture_graph(weights_of(REPOSITORY))


MEANING = Feature("meaning-1", _meanings, side=SIDE, is_network=True)
