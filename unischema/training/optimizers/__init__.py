"""The optimizers, each beside its kernel."""
