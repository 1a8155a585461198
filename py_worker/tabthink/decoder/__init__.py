"""A model apart from any file or device: its operations, and the places of its weights."""
