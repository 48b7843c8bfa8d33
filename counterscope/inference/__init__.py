"""Running and training models."""
