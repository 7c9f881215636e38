"""Writes transformer layers as an ONNX graph, in fp32 or with 8-bit matrix products."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import external_data_helper, helper, numpy_helper

from cbir.core.atomic import replacing
from cbir.models.precision import Precision

Affine = tuple[np.ndarray, np.ndarray]
"""A weight and a bias: (out, in) and (out,) for a product, (d,) and (d,) for a layer norm."""
Operand = str | np.ndarray

_MICROSOFT = {"MatMulIntegerToFloat", "FusedMatMul", "FastGelu", "QuickGelu"}
HEAD_WIDTH = 64
_GELU_DIP = 0.17
"""How far below 0 an activation reaches."""
_DIP_LEVELS = 24
_PAGE = 4096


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
    qkv: list[Affine]
    out: Affine
    mlp: Mlp


def _scalar(value: float) -> np.ndarray:
    return np.array(value, np.float32)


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

    def op(self, kind: str, *inputs: Operand, **attributes: Any) -> str:
        return self.ops(kind, 1, *inputs, **attributes)[0]

    def ops(self, kind: str, count: int, *inputs: Operand, **attributes: Any) -> list[str]:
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
        return self.linears(x, [linear])[0]

    def linears(self, x: str, linears: Iterable[Affine]) -> list[str]:
        """Products of one input, which is quantised as one tensor. Weights are quantised by channel."""
        if self._precision is Precision.FLOAT:
            return [self.exact_linear(x, each) for each in linears]
        levels, step, zero = self.ops("DynamicQuantizeLinear", 3, x)
        return [self._product(levels, step, zero, *each) for each in linears]

    def linear_of_bytes(self, x: str, weight: np.ndarray) -> str:
        """A product of uint8 less 128, which needs no rounding."""
        if self._precision is Precision.FLOAT:
            return self.op("MatMul", self.op("Sub", self.op("Cast", x, to=1), _scalar(128)), weight.T)
        return self._product(x, _scalar(1), np.array(128, np.uint8), weight)

    def linear_by_row(self, x: str, linear: Affine, activated: bool = False) -> str:
        """A product whose input, (1, tokens, width), is quantised row by row.

        A few tokens carry values hundreds of times the others', and would take all 8 bits.
        An input that is `activated` hardly goes below 0, so most levels are spent above.
        """
        if self._precision is Precision.FLOAT:
            return self.exact_linear(x, linear)
        below, least = (_DIP_LEVELS, _GELU_DIP / _DIP_LEVELS) if activated else (128, 1e-8)
        peak = self.op("ReduceMax", x if activated else self.op("Abs", x), np.array([-1]))
        step = self.op("Max", self.op("Mul", peak, _scalar(1 / (255 - below))), _scalar(least))
        steps, zero = self.op("Reshape", step, np.array([-1])), np.array(below, np.uint8)
        levels = self.op("QuantizeLinear", x, steps, self.op("Expand", zero, self.op("Shape", steps)), axis=1)
        return self.op(
            "Add", self.op("Mul", self._product(levels, _scalar(1), zero, linear[0]), step), linear[1]
        )

    def _product(
        self, levels: str, step: Operand, zero: Operand, weight: np.ndarray, *bias: np.ndarray
    ) -> str:
        top = 127 if self._precision is Precision.INT8 else 63
        scale = np.maximum(np.abs(weight).max(axis=1), 1e-12) / top
        rounded = np.rint(weight.T / scale).astype(np.int8)
        return self.op("MatMulIntegerToFloat", levels, rounded, step, scale, zero, "", *bias)

    def normed_linears(self, x: str, norm: Affine, linears: Iterable[Affine]) -> list[str]:
        """A layer norm, then products. They share the norm's gain, whose outliers quantise badly."""
        gain, shift = norm
        half = np.sqrt(np.abs(gain))
        normed = self.norm(x, (np.sign(gain) * half, np.zeros_like(shift)))
        return self.linears(normed, [(weight * half, bias + weight @ shift) for weight, bias in linears])

    def mlp(self, x: str, mlp: Mlp) -> str:
        hidden = self.op(mlp.activation, *self.normed_linears(x, mlp.norm, [mlp.up]))
        return self.op("Add", x, self.linear_by_row(hidden, mlp.down, activated=True))

    def layer(self, x: str, layer: Layer, mask: np.ndarray | None = None) -> str:
        """x: (1, tokens, width). mask: (tokens, tokens), added to the attention's logits.

        At these lengths, plain products are quicker than ONNX Runtime's fused attention.
        """
        width, orders = len(layer.norm[0]), ([1, 0, 2], [1, 2, 0], [1, 0, 2])
        heads = np.array([-1, width // HEAD_WIDTH, HEAD_WIDTH])
        queries, keys, values = (
            self.op("Transpose", self.op("Reshape", each, heads), perm=order)
            for each, order in zip(self.normed_linears(x, layer.norm, layer.qkv), orders, strict=True)
        )
        logits = self.op("FusedMatMul", queries, keys, alpha=HEAD_WIDTH**-0.5)
        shares = self.op("Softmax", logits if mask is None else self.op("Add", logits, mask))
        attended = self.op("Transpose", self.op("MatMul", shares, values), perm=orders[0])
        attended = self.op("Reshape", attended, np.array([1, -1, width]))
        return self.mlp(self.op("Add", x, self.linear_by_row(attended, layer.out)), layer.mlp)

    def finish(self, *outputs: str) -> bytes:
        results = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self._nodes, "cbir", self._inputs, results, self._constants)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString()


def save(graph: bytes, path: Path) -> None:
    """The weights go in a file beside it, which ONNX Runtime maps into memory without reading."""
    model, weights = onnx.load_from_string(graph), path.with_suffix(".weights")
    with replacing(weights) as file:
        for tensor in model.graph.initializer:
            if len(data := tensor.raw_data) > _PAGE:
                external_data_helper.set_external_data(tensor, weights.name, file.tell(), len(data))
                tensor.ClearField("raw_data")
                file.write(data + bytes(-len(data) % _PAGE))
    with replacing(path) as file:
        file.write(model.SerializeToString())
