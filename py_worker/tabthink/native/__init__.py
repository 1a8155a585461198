"""The ports over onnxruntime, tokenizers and huggingface_hub."""
