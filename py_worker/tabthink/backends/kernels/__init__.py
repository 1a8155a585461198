"""A decoder as launches of the WGSL kernels in web/worker/engine/kernels."""
