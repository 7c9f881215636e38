"""The presets' checkpoints, turned into graphs. Each function takes a checkpoint's tensors by name."""

from collections.abc import Callable

import cv2
import numpy as np

from cbir.models.graph import HEAD_WIDTH, Affine, Graph, Layer, Mlp
from cbir.models.inputs import SIDE, TEXT_LENGTH

Tensors = Callable[[str], np.ndarray]

_LAYERS = 12
_POOLING = "vision_model.head"


def affine(tensors: Tensors, name: str) -> Affine:
    return tensors(f"{name}.weight"), tensors(f"{name}.bias")


def _clip_mlp(tensors: Tensors, name: str, norm: str, activation: str = "FastGelu") -> Mlp:
    parts = (affine(tensors, f"{name}.{part}") for part in (norm, "mlp.fc1", "mlp.fc2"))
    return Mlp(next(parts), next(parts), next(parts), activation)


def clip_layer(tensors: Tensors, name: str, activation: str = "FastGelu") -> Layer:
    return Layer(
        affine(tensors, f"{name}.layer_norm1"),
        [affine(tensors, f"{name}.self_attn.{part}_proj") for part in "qkv"],
        affine(tensors, f"{name}.self_attn.out_proj"),
        _clip_mlp(tensors, name, "layer_norm2", activation),
    )


def _dino_layer(tensors: Tensors, name: str) -> Layer:
    def scaled(linear: str, scale: str) -> Affine:
        (weight, bias), gain = affine(tensors, f"{name}.{linear}"), tensors(f"{name}.{scale}.lambda1")
        return weight * gain[:, None], bias * gain

    up = affine(tensors, f"{name}.mlp.fc1")
    return Layer(
        affine(tensors, f"{name}.norm1"),
        [affine(tensors, f"{name}.attention.attention.{part}") for part in ("query", "key", "value")],
        scaled("attention.output.dense", "layer_scale1"),
        Mlp(affine(tensors, f"{name}.norm2"), up, scaled("mlp.fc2", "layer_scale2"), "Gelu"),
    )


def pixel_projection(projection: Affine, mean: tuple, spread: tuple) -> Affine:
    """A patch embedding as a product that takes a patch's bytes less 128, normalising on the way."""
    kernel = projection[0].transpose(0, 2, 3, 1) / np.array(spread, np.float32)
    shift = projection[1] + (kernel * (128 / 255 - np.array(mean, np.float32))).sum(axis=(1, 2, 3))
    return kernel.reshape(len(kernel), -1) / 255, shift


def _patches(graph: Graph, projection: Affine, positions: np.ndarray, mean: tuple, spread: tuple) -> str:
    """Embed the (SIDE, SIDE, 3) uint8 input as (1, patches, width)."""
    patch = projection[0].shape[-1]
    grid = SIDE // patch
    x = graph.input("pixels", np.uint8, [SIDE, SIDE, 3])
    x = graph.op("Reshape", x, np.array([grid, patch, grid, patch * 3]))
    x = graph.op("Reshape", graph.op("Transpose", x, perm=[0, 2, 1, 3]), np.array([1, grid * grid, -1]))
    weight, shift = pixel_projection(projection, mean, spread)
    return graph.op("Add", graph.linear_of_bytes(x, weight), shift + positions)


def encode(graph: Graph, x: str, layer: Callable[[int], Layer], mask: np.ndarray | None = None) -> str:
    for each in map(layer, range(_LAYERS)):
        x = graph.layer(x, each, mask)
    return x


def dino_vision(tensors: Tensors, graph: Graph) -> bytes:
    """pixels to the class token (1, 1, 384) and the patches (1, 256, 384)."""
    positions = tensors("embeddings.position_embeddings")[0]
    trained = positions[1:].reshape(37, 37, -1)
    resized = np.stack(
        [cv2.resize(plane, (16, 16), interpolation=cv2.INTER_CUBIC) for plane in trained.transpose(2, 0, 1)],
        axis=-1,
    )
    projection = affine(tensors, "embeddings.patch_embeddings.projection")
    x = _patches(graph, projection, resized.reshape(256, -1), (0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
    x = graph.op("Concat", tensors("embeddings.cls_token") + positions[0], x, axis=1)
    x = encode(graph, x, lambda i: _dino_layer(tensors, f"encoder.layer.{i}"))
    pooled, patches = graph.ops(
        "Split", 2, graph.norm(x, affine(tensors, "layernorm")), np.array([1, 256]), axis=1
    )
    return graph.finish(pooled, patches)


def siglip_vision(tensors: Tensors, graph: Graph) -> bytes:
    """pixels to the pooled output (1, 1, 768) and the patches (1, 196, 768)."""
    projection = affine(tensors, "vision_model.embeddings.patch_embedding")
    positions = tensors("vision_model.embeddings.position_embedding.weight")
    x = _patches(graph, projection, positions, (0.5,) * 3, (0.5,) * 3)
    x = encode(graph, x, lambda i: clip_layer(tensors, f"vision_model.encoder.layers.{i}"))
    patches = graph.norm(x, affine(tensors, "vision_model.post_layernorm"))
    return graph.finish(_siglip_pooling(tensors, graph, patches), patches)


def _siglip_pooling(tensors: Tensors, graph: Graph, tokens: str) -> str:
    """Attention from one learned query: tokens (1, 196, 768) to the picture's vector (1, 1, 768)."""
    weights = tensors(f"{_POOLING}.attention.in_proj_weight").reshape(3, -1, HEAD_WIDTH, 768)
    biases = tensors(f"{_POOLING}.attention.in_proj_bias").reshape(3, -1, HEAD_WIDTH)
    # The query is constant, so it folds into the keys (whose bias cancels in the softmax), and
    # each head can average the tokens before it projects them.
    query = weights[0] @ tensors(f"{_POOLING}.probe").ravel() + biases[0]
    keys = np.einsum("hk,hkd->dh", query, weights[1]) / np.float32(np.sqrt(HEAD_WIDTH))
    attention = graph.op("Softmax", graph.op("Transpose", graph.op("MatMul", tokens, keys), perm=[2, 0, 1]))
    values = graph.op("MatMul", graph.op("MatMul", attention, tokens), weights[2].transpose(0, 2, 1))
    out, bias = affine(tensors, f"{_POOLING}.attention.out_proj")
    pooled = graph.exact_linear(graph.op("Flatten", values, axis=0), (out, bias + out @ biases[2].ravel()))
    mlp = _clip_mlp(tensors, _POOLING, "layernorm")
    return graph.mlp(graph.op("Unsqueeze", pooled, np.array([0])), mlp)


def siglip_text(tensors: Tensors, graph: Graph) -> bytes:
    """Token ids (1, TEXT_LENGTH) to the text's vector, and its direction among patches; each (1, 1, 768).

    Pooling reads patches through two linear maps. Taking the text back through them gives a vector
    that scores a region's mean patch.
    """
    ids = graph.input("ids", np.int64, [1, TEXT_LENGTH])
    x = graph.op("Gather", tensors("text_model.embeddings.token_embedding.weight"), ids)
    x = graph.op("Add", x, tensors("text_model.embeddings.position_embedding.weight"))
    x = encode(graph, x, lambda i: clip_layer(tensors, f"text_model.encoder.layers.{i}"))
    last = graph.op("Gather", x, np.array([TEXT_LENGTH - 1]), axis=1)
    last = graph.norm(last, affine(tensors, "text_model.final_layer_norm"))
    vector = graph.exact_linear(last, affine(tensors, "text_model.head"))
    values = np.split(tensors(f"{_POOLING}.attention.in_proj_weight"), 3)[2]
    return graph.finish(
        vector, graph.op("MatMul", vector, tensors(f"{_POOLING}.attention.out_proj.weight") @ values)
    )
