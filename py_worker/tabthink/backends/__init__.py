"""From a decoder to what an engine runs: ONNX nodes, or launches of our own kernels."""
