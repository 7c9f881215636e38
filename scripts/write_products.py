"""Write cbir/products.onnx, the graph behind `cbir.core.products`."""

from pathlib import Path

import numpy as np

from cbir.core.products import GRAPH
from cbir.models.graph import Graph
from cbir.models.precision import Precision

if __name__ == "__main__":
    graph = Graph(Precision.INT8)
    levels, weights = graph.input("levels", np.uint8, ["n", "d"]), graph.input("weights", np.int8, ["d", "k"])
    scales, shifts = (graph.input(name, np.float32, ["k"]) for name in ("scales", "shifts"))
    found = graph.op("MatMulIntegerToFloat", levels, weights, np.array(1, np.float32), scales, "", "", shifts)
    Path(str(GRAPH)).write_bytes(graph.finish(found))
