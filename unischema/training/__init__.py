"""Hold-out, optimizers and their kernels."""
