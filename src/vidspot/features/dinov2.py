"""DINOv2-small as an int8 ONNX graph, written straight from its published weights.

Tracing it would make every user install PyTorch for one export, and would not give fused int8 operators.
"""

import hashlib
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors.numpy import load

from vidspot.errors import ModelMissing

REPOSITORY = "facebook/dinov2-small"
PATCH_SIDE, WIDTH = 14, 384

_SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
"""Indexes and detectors are comparable only under these very weights."""
_LAYERS, _HEADS = 12, 6
_PIXEL_MEAN, _PIXEL_DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
_LARGEST_WEIGHT = 64
"""Seven bits, since AVX2 sums pairs of 8-bit products in 16 bits and would saturate on eight."""
_FUSED = "com.microsoft"

Array = NDArray[Any]


def build_graph(weights_path: Path, side: int, layers: tuple[int, ...]) -> bytes:
    """A model from "picture" (side, side, 3; uint8 RGB) to the normalised tokens after each of `layers`."""
    stored = weights_path.read_bytes()
    if hashlib.sha256(stored).hexdigest() != _SHA256:
        raise ModelMissing(f"{weights_path}: is damaged or is not {REPOSITORY}; delete it and run again")
    graph = _Graph(load(stored))
    tokens, outputs = graph.embedding(side // PATCH_SIDE), []
    for layer in range(_LAYERS):
        tokens = graph.block(tokens, f"encoder.layer.{layer}")
        if layer + 1 in layers:
            outputs.append(helper.make_tensor_value_info(graph.norm(tokens, "layernorm"), TensorProto.FLOAT, None))
    picture = helper.make_tensor_value_info("picture", TensorProto.UINT8, [side, side, 3])
    model = helper.make_model(
        helper.make_graph(graph.nodes, "dinov2", [picture], outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 18), helper.make_opsetid(_FUSED, 1)],
        ir_version=9,
    )
    return bytes(model.SerializeToString())


class _Graph:
    def __init__(self, weights: dict[str, Array]) -> None:
        self.weights = weights
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def embedding(self, cells: int) -> str:
        patches = self._add("Cast", "picture", to=TensorProto.FLOAT)
        patches = self._add("Div", self._add("Sub", patches, 255 * _PIXEL_MEAN), 255 * _PIXEL_DEVIATION)
        patches = self._add("Reshape", patches, np.array([cells, PATCH_SIDE, cells, PATCH_SIDE * 3]))
        patches = self._add("Reshape", self._add("Transpose", patches, perm=[0, 2, 1, 3]), np.array([1, cells**2, -1]))
        weight, bias = self._layer("embeddings.patch_embeddings.projection")
        [positions] = self.weights["embeddings.position_embeddings"]
        trained_cells = round((len(positions) - 1) ** 0.5)
        planes = positions[1:].T.reshape(WIDTH, trained_cells, trained_cells)
        resized = [cv2.resize(plane.copy(), (cells, cells), interpolation=cv2.INTER_CUBIC) for plane in planes]
        tokens = self._add("MatMul", patches, weight.transpose(2, 3, 1, 0).reshape(-1, WIDTH))
        tokens = self._add("Add", tokens, bias + np.array(resized).reshape(WIDTH, -1).T)
        return self._add("Concat", self.weights["embeddings.cls_token"] + positions[0], tokens, axis=1)

    def block(self, tokens: str, name: str) -> str:
        parts = [self._layer(f"{name}.attention.attention.{part}") for part in ("query", "key", "value")]
        weight, bias = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        joined = self._linear(self.norm(tokens, f"{name}.norm1"), weight, bias)
        split = [f"{joined}.{part}" for part in range(3)]
        self.nodes.append(helper.make_node("Split", [joined], split, axis=2, num_outputs=3))
        attended = self._add("MultiHeadAttention", *split, num_heads=_HEADS, domain=_FUSED)
        tokens = self._residual(tokens, attended, f"{name}.attention.output.dense", f"{name}.layer_scale1")
        hidden = self._linear(self.norm(tokens, f"{name}.norm2"), *self._layer(f"{name}.mlp.fc1"))
        return self._residual(
            tokens, self._add("Gelu", hidden, domain=_FUSED), f"{name}.mlp.fc2", f"{name}.layer_scale2"
        )

    def norm(self, tokens: str, name: str) -> str:
        return self._add("LayerNormalization", tokens, *self._layer(name), epsilon=1e-6)

    def _residual(self, tokens: str, branch: str, layer: str, scale_layer: str) -> str:
        (weight, bias), scale = self._layer(layer), self.weights[f"{scale_layer}.lambda1"]
        return self._add("Add", tokens, self._linear(branch, weight * scale[:, None], bias * scale))

    def _linear(self, tokens: str, weight: Array, bias: Array) -> str:
        step = np.abs(weight).max(1) / _LARGEST_WEIGHT
        levels = np.rint(weight / step[:, None]).astype(np.int8)
        return self._add("DynamicQuantizeMatMul", tokens, levels.T, step, "", bias, domain=_FUSED)

    def _layer(self, name: str) -> tuple[Array, Array]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def _add(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        self.nodes.append(helper.make_node(operator, names, [f"node{len(self.nodes)}"], **attributes))
        return str(self.nodes[-1].output[0])

    def _constant(self, array: Array) -> str:
        array = np.ascontiguousarray(array, np.float32 if array.dtype.kind == "f" else array.dtype)
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return str(self.constants[-1].name)
