"""Write a transformer as an int8 ONNX graph, straight from its published weights.

Tracing would make every user install PyTorch for one export, and would not give fused int8 operators.
"""

from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

_LARGEST_WEIGHT = 64
"""Seven bits, since AVX2 sums pairs of 8-bit products in 16 bits and would saturate on eight."""
FUSED = "com.microsoft"

Array = NDArray[Any]


class Graph:
    """Each method adds nodes and returns the name of their output."""

    def __init__(self, weight_of: Callable[[str], Array]) -> None:
        self.weight_of = weight_of
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def model(self, source: str, dtype: type[np.generic], shape: Sequence[int], outputs: Sequence[str]) -> ModelProto:
        inputs = [helper.make_tensor_value_info(source, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)]
        results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        return helper.make_model(
            helper.make_graph(self._nodes, "vidspot", inputs, results, self._constants),
            opset_imports=[helper.make_opsetid("", 18), helper.make_opsetid(FUSED, 1)],
            ir_version=9,
        )

    def patches(self, cells: int, layer: str, positions: Array, mean: Array, deviation: Array) -> str:
        """From "picture" (uint8 RGB) to cells × cells tokens. `positions` is resized from its own grid."""
        weight, bias = self.layer(layer)
        width, _, patch_side, _ = weight.shape
        patches = self.add("Cast", "picture", to=TensorProto.FLOAT)
        patches = self.add("Div", self.add("Sub", patches, 255 * mean), 255 * deviation)
        patches = self.add("Reshape", patches, np.array([cells, patch_side, cells, patch_side * 3]))
        patches = self.add("Reshape", self.add("Transpose", patches, perm=[0, 2, 1, 3]), np.array([1, cells**2, -1]))
        planes = positions.T.reshape(width, round(len(positions) ** 0.5), -1)
        resized = [cv2.resize(plane.copy(), (cells, cells), interpolation=cv2.INTER_CUBIC) for plane in planes]
        tokens = self.add("MatMul", patches, weight.transpose(2, 3, 1, 0).reshape(-1, width))
        return self.add("Add", tokens, bias + np.array(resized).reshape(width, -1).T)

    def attention(self, tokens: str, layers: Sequence[str], heads: int) -> str:
        """`layers` are the query's, the key's and the value's."""
        weight, bias = (np.concatenate(arrays) for arrays in zip(*map(self.layer, layers), strict=True))
        joined = self.linear(tokens, weight, bias)
        split = [f"{joined}.{part}" for part in range(3)]
        self._nodes.append(helper.make_node("Split", [joined], split, axis=2, num_outputs=3))
        return self.add("MultiHeadAttention", *split, num_heads=heads, domain=FUSED)

    def norm(self, tokens: str, layer: str) -> str:
        return self.add("LayerNormalization", tokens, *self.layer(layer), epsilon=1e-6)

    def linear(self, tokens: str, weight: Array, bias: Array) -> str:
        step = np.abs(weight).max(1) / _LARGEST_WEIGHT
        levels = np.rint(weight / step[:, None]).astype(np.int8)
        return self.add("DynamicQuantizeMatMul", tokens, levels.T, step, "", bias, domain=FUSED)

    def layer(self, name: str) -> tuple[Array, Array]:
        return self.weight_of(f"{name}.weight"), self.weight_of(f"{name}.bias")

    def add(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        self._nodes.append(helper.make_node(operator, names, [f"node{len(self._nodes)}"], **attributes))
        return str(self._nodes[-1].output[0])

    def _constant(self, array: Array) -> str:
        array = np.ascontiguousarray(array, np.float32 if array.dtype.kind == "f" else array.dtype)
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return str(self._constants[-1].name)
