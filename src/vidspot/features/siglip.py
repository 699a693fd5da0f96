"""SigLIP 2's two towers, as graphs. They put pictures and sentences in one space."""

from pathlib import Path

import numpy as np
from onnx import ModelProto
from safetensors import safe_open

from vidspot.features.graph import FUSED, Array, Graph
from vidspot.features.meaning import REPOSITORY, SIDE, WIDTH
from vidspot.features.models import check_digest

SHA256 = "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b"
_LAYERS, _HEADS, _PATCH_SIDE = 12, 12, 16
_HALF = np.array([0.5])


def build_picture_graph(weights_path: Path) -> ModelProto:
    """From "picture" (SIDE, SIDE, 3; uint8 RGB) to its vector."""
    graph = _Tower(weights_path, "vision_model")
    positions = graph.weight_of("embeddings.position_embedding.weight")
    tokens = graph.patches(SIDE // _PATCH_SIDE, "embeddings.patch_embedding", positions, _HALF, _HALF)
    tokens = graph.norm(graph.encoder(tokens), "post_layernorm")
    weights, biases = (np.split(graph.weight_of(f"head.attention.in_proj_{part}"), 3) for part in ("weight", "bias"))
    query = graph.weight_of("head.probe") @ weights[0].T + biases[0]
    key, value = (graph.linear(tokens, weights[part], biases[part]) for part in (1, 2))
    pooled = graph.add("MultiHeadAttention", query, key, value, num_heads=_HEADS, domain=FUSED)
    pooled = graph.linear(pooled, *graph.layer("head.attention.out_proj"))
    return graph.model("picture", np.uint8, [SIDE, SIDE, 3], [graph.feed_forward(pooled, "head", "layernorm")])


def build_sentence_graph(weights_path: Path) -> ModelProto:
    """From "words" (1, tokens, WIDTH) to the sentence's vector. The table of words, at 786 MB, stays outside."""
    graph = _Tower(weights_path, "text_model")
    positions = graph.weight_of("embeddings.position_embedding.weight")
    tokens = graph.norm(graph.encoder(graph.add("Add", "words", positions)), "final_layer_norm")
    last = graph.add("Gather", tokens, np.array([len(positions) - 1]), axis=1)
    return graph.model("words", np.float32, [1, len(positions), WIDTH], [graph.linear(last, *graph.layer("head"))])


class _Tower(Graph):
    def __init__(self, weights_path: Path, name: str) -> None:
        check_digest(weights_path, SHA256, REPOSITORY)
        stored = safe_open(weights_path, "numpy")
        super().__init__(lambda weight: stored.get_tensor(f"{name}.{weight}"))

    def encoder(self, tokens: str) -> str:
        for name in (f"encoder.layers.{layer}" for layer in range(_LAYERS)):
            parts = [f"{name}.self_attn.{part}_proj" for part in "qkv"]
            attended = self.attention(self.norm(tokens, f"{name}.layer_norm1"), parts, _HEADS)
            tokens = self.add("Add", tokens, self.linear(attended, *self.layer(f"{name}.self_attn.out_proj")))
            tokens = self.feed_forward(tokens, name, "layer_norm2")
        return tokens

    def feed_forward(self, tokens: str, name: str, norm: str) -> str:
        hidden = self.linear(self.norm(tokens, f"{name}.{norm}"), *self.layer(f"{name}.mlp.fc1"))
        hidden = self.add("FastGelu", hidden, domain=FUSED)
        return self.add("Add", tokens, self.linear(hidden, *self.layer(f"{name}.mlp.fc2")))

    def linear(self, tokens: str, weight: Array, bias: Array) -> str:
        # A few tokens are vastly larger than the rest. Under one int8 scale the others would be lost
        # (a cosine of 0.8 to the true vector, not 0.99), so each token is scaled by itself.
        largest = self.add("ReduceMax", self.add("Abs", tokens), np.array([-1]))
        product = super().linear(self.add("Div", tokens, largest), weight, np.zeros_like(bias))
        return self.add("Add", self.add("Mul", product, largest), bias)
