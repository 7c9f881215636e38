"""OWL-ViT's checkpoint, turned into graphs."""

import numpy as np

from cbir.models.graph import Affine, Graph
from cbir.models.inputs import OWL_CELLS, OWL_PATCH, OWL_TEXT_LENGTH
from cbir.models.towers import Tensors, affine, clip_layer, encode, pixel_projection

_EPSILON = 1e-5
_MEAN, _SPREAD = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)


def _stacked(tensors: Tensors, *names: str) -> Affine:
    weights, biases = zip(*(affine(tensors, name) for name in names), strict=True)
    return np.concatenate(weights), np.concatenate(biases)


def _box_prior() -> np.ndarray:
    """(cells, 4) the logits of a box one cell large, at each cell."""
    rows, columns = np.indices((OWL_CELLS, OWL_CELLS)).reshape(2, -1) + 1
    prior = np.column_stack([columns, rows, np.ones((OWL_CELLS**2, 2))]) / OWL_CELLS
    return (np.log(prior + 1e-4) - np.log1p(1e-4 - prior)).astype(np.float32)


def owl_vision(tensors: Tensors, graph: Graph) -> bytes:
    """patches (1, n, OWL_PATCH x OWL_PATCH x 3) at cells (1, n) to two outputs.

    (1, n, 514): each patch's vector, then its logits' shift and gain.
    (1, n, 4): its box's centre and size, as logits.
    """
    name, graph.epsilon = "owlvit.vision_model", _EPSILON
    x = graph.input("patches", np.uint8, [1, "n", OWL_PATCH * OWL_PATCH * 3])
    cells = graph.input("cells", np.int64, [1, "n"])
    kernel, positions = (
        tensors(f"{name}.embeddings.{part}_embedding.weight") for part in ("patch", "position")
    )
    weight, shift = pixel_projection((kernel, np.zeros(len(kernel), np.float32)), _MEAN, _SPREAD)
    x = graph.op("Add", graph.linear_of_bytes(x, weight), graph.op("Gather", positions[1:] + shift, cells))
    x = graph.op(
        "Concat", (tensors(f"{name}.embeddings.class_embedding") + positions[0])[None, None], x, axis=1
    )
    x = graph.norm(x, affine(tensors, f"{name}.pre_layernorm"))
    x = encode(graph, x, lambda i: clip_layer(tensors, f"{name}.encoder.layers.{i}", "QuickGelu"))
    x = graph.norm(x, affine(tensors, f"{name}.post_layernorm"))
    first, rest = (
        graph.op("Slice", x, *np.array([[start], [end], [1]])) for start, end in ((0, 1), (1, 2**31))
    )
    shapes = features = graph.norm(graph.op("Mul", first, rest), affine(tensors, "layer_norm"))
    for i in range(2):
        shapes = graph.op("Gelu", graph.linear_by_row(shapes, affine(tensors, f"box_head.dense{i}")))
    shapes = graph.exact_linear(shapes, affine(tensors, "box_head.dense2"))
    head = _stacked(tensors, *(f"class_head.{part}" for part in ("dense0", "logit_shift", "logit_scale")))
    return graph.finish(
        graph.exact_linear(features, head), graph.op("Add", shapes, graph.op("Gather", _box_prior(), cells))
    )


def owl_text(tensors: Tensors, graph: Graph) -> bytes:
    """Token ids (1, OWL_TEXT_LENGTH) to (1, OWL_TEXT_LENGTH, 512). The text's vector is at its end token."""
    name, graph.epsilon = "owlvit.text_model", _EPSILON
    ids = graph.input("ids", np.int64, [1, OWL_TEXT_LENGTH])
    x = graph.op("Gather", tensors(f"{name}.embeddings.token_embedding.weight"), ids)
    x = graph.op("Add", x, tensors(f"{name}.embeddings.position_embedding.weight"))
    causal = np.triu(np.full((OWL_TEXT_LENGTH, OWL_TEXT_LENGTH), -np.inf, np.float32), 1)
    x = encode(graph, x, lambda i: clip_layer(tensors, f"{name}.encoder.layers.{i}", "QuickGelu"), causal)
    x = graph.norm(x, affine(tensors, f"{name}.final_layer_norm"))
    return graph.finish(graph.op("MatMul", x, tensors("owlvit.text_projection.weight").T))
