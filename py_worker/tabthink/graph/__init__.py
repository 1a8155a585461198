"""From ONNX bytes to a description of the decoder, and from that to a graph to run. Knows no chats."""
