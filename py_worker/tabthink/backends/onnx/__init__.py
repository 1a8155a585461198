"""A model as a graph for ONNX Runtime: one of our own on the fast path, or the file's on the plain path."""
