"""Tool calls: how a model is told of its tools, held to their schemas, and read. It loads on demand."""
