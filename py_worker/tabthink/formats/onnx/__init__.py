"""ONNX: a graph is followed back from its logits, to find the config and the tensors in it."""
