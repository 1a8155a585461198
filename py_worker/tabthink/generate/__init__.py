"""From a prompt to tokens: the scheduler, sequences, the KV cache and hooks."""
