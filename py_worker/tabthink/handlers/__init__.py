"""What the worker does with each command."""
