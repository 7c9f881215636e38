"""Published checkpoints to ONNX graphs, and running them."""
