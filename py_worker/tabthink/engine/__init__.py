"""The port of an engine, and the plan that tells it how to run a model."""
