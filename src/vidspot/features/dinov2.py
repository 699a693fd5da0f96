"""DINOv2-small, as a graph."""

from pathlib import Path

import numpy as np
from onnx import ModelProto
from safetensors.numpy import load_file

from vidspot.features.accelerated import IMAGENET_DEVIATION, IMAGENET_MEAN
from vidspot.features.graph import FUSED, Graph
from vidspot.features.models import check_digest

REPOSITORY = "facebook/dinov2-small"
PATCH_SIDE = 14

SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
_LAYERS, _HEADS = 12, 6


def build_graph(weights_path: Path, side: int, layers: tuple[int, ...]) -> ModelProto:
    """A model from "picture" (side, side, 3; uint8 RGB) to the normalised tokens after each of `layers`."""
    check_digest(weights_path, SHA256, REPOSITORY)
    weights = load_file(weights_path)
    graph, [positions], outputs = Graph(weights.__getitem__), weights["embeddings.position_embeddings"], []
    projection = "embeddings.patch_embeddings.projection"
    tokens = graph.patches(
        side // PATCH_SIDE, projection, positions[1:], np.array(IMAGENET_MEAN), np.array(IMAGENET_DEVIATION)
    )
    tokens = graph.add("Concat", weights["embeddings.cls_token"] + positions[0], tokens, axis=1)
    for layer in range(_LAYERS):
        tokens = _block(graph, tokens, f"encoder.layer.{layer}")
        if layer + 1 in layers:
            outputs.append(graph.norm(tokens, "layernorm"))
    return graph.model("picture", np.uint8, [side, side, 3], outputs)


def _block(graph: Graph, tokens: str, name: str) -> str:
    def residual(branch: str, layer: str, scale_layer: str) -> str:
        (weight, bias), scale = graph.layer(f"{name}.{layer}"), graph.weight_of(f"{name}.{scale_layer}.lambda1")
        return graph.add("Add", tokens, graph.linear(branch, weight * scale[:, None], bias * scale))

    parts = [f"{name}.attention.attention.{part}" for part in ("query", "key", "value")]
    attended = graph.attention(graph.norm(tokens, f"{name}.norm1"), parts, _HEADS)
    tokens = residual(attended, "attention.output.dense", "layer_scale1")
    hidden = graph.linear(graph.norm(tokens, f"{name}.norm2"), *graph.layer(f"{name}.mlp.fc1"))
    return residual(graph.add("Gelu", hidden, domain=FUSED), "mlp.fc2", "layer_scale2")
