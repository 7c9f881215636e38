"""Writes transformer layers as an ONNX graph, in fp32 or with 8-bit matrix products."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from cbir.models.precision import Precision

Affine = tuple[np.ndarray, np.ndarray]
"""A weight and a bias: (out, in) and (out,) for a product, (d,) and (d,) for a layer norm."""

_MICROSOFT = {"DynamicQuantizeMatMul", "MultiHeadAttention", "FastGelu", "QuickGelu"}


@dataclass(frozen=True)
class Mlp:
    norm: Affine
    up: Affine
    down: Affine
    activation: str


@dataclass(frozen=True)
class Layer:
    """One pre-norm transformer layer."""

    norm: Affine
    qkv: Affine
    out: Affine
    mlp: Mlp


class Graph:
    """A graph under construction. Methods take and return the names of tensors."""

    def __init__(self, precision: Precision) -> None:
        self._precision, self.epsilon = precision, 1e-6
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []

    def input(self, name: str, dtype: type, shape: list[int | str]) -> str:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def op(self, kind: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        return self.ops(kind, 1, *inputs, **attributes)[0]

    def ops(self, kind: str, count: int, *inputs: str | np.ndarray, **attributes: Any) -> list[str]:
        """Add a node with `count` outputs. Arrays among the inputs become constants."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        outputs = [f"{kind}_{len(self._nodes)}_{i}" for i in range(count)]
        domain = "com.microsoft" if kind in _MICROSOFT else ""
        self._nodes.append(helper.make_node(kind, names, outputs, domain=domain, **attributes))
        return outputs

    def _constant(self, value: np.ndarray) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
        return name

    def norm(self, x: str, norm: Affine) -> str:
        return self.op("LayerNormalization", x, *norm, epsilon=self.epsilon)

    def exact_linear(self, x: str, linear: Affine) -> str:
        return self.op("Add", self.op("MatMul", x, linear[0].T), linear[1])

    def linear(self, x: str, linear: Affine) -> str:
        """A product whose weights are quantised per channel, and its input as one tensor."""
        if self._precision is Precision.FLOAT:
            return self.exact_linear(x, linear)
        return self.op("DynamicQuantizeMatMul", x, *self._quantised(linear[0]), linear[1])

    def linear_by_row(self, x: str, linear: Affine) -> str:
        """A product whose input is quantised row by row.

        A few tokens carry values hundreds of times the others', and would take all 8 bits.
        """
        if self._precision is Precision.FLOAT:
            return self.exact_linear(x, linear)
        peak = self.op("ReduceMax", self.op("Abs", x), np.array([-1]))
        size = self.op("Max", peak, np.array(1e-6, np.float32))
        product = self.op("DynamicQuantizeMatMul", self.op("Div", x, size), *self._quantised(linear[0]))
        return self.op("Add", self.op("Mul", product, size), linear[1])

    def _quantised(self, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        scale = np.maximum(np.abs(weight).max(axis=1), 1e-12) / (
            127 if self._precision is Precision.INT8 else 63
        )
        return np.rint(weight.T / scale).astype(np.int8), scale, np.zeros(len(scale), np.int8)

    def normed_linear(self, x: str, norm: Affine, linear: Affine) -> str:
        """A layer norm, then a product. They share the norm's gain, whose outliers quantise badly."""
        (gain, shift), (weight, bias) = norm, linear
        half = np.sqrt(np.abs(gain))
        normed = self.norm(x, (np.sign(gain) * half, np.zeros_like(shift)))
        return self.linear(normed, (weight * half, bias + weight @ shift))

    def mlp(self, x: str, mlp: Mlp) -> str:
        hidden = self.op(mlp.activation, self.normed_linear(x, mlp.norm, mlp.up))
        return self.op("Add", x, self.linear_by_row(hidden, mlp.down))

    def layer(self, x: str, layer: Layer, heads: int, causal: bool = False) -> str:
        """x: (1, tokens, width)."""
        qkv = self.ops("Split", 3, self.normed_linear(x, layer.norm, layer.qkv), axis=-1, num_outputs=3)
        attended = self.op("MultiHeadAttention", *qkv, num_heads=heads, unidirectional=int(causal))
        return self.mlp(self.op("Add", x, self.linear_by_row(attended, layer.out)), layer.mlp)

    def finish(self, *outputs: str) -> bytes:
        results = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self._nodes, "cbir", self._inputs, results, self._constants)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString()
