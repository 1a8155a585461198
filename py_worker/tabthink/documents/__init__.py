"""Attached files: reading them, searching them, and choosing what the model is given. Loaded on demand."""
