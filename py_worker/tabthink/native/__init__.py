"""The ports over onnxruntime, tokenizers and huggingface_hub."""

import os

# onnxruntime's own builds report usage to their maker, unless this is set before they start.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
