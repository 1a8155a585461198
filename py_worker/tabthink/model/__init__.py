"""Opening a model, and starting its engine."""
