"""From facts and settings to a model."""
