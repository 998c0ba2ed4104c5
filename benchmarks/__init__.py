"""Accuracy, speed and memory, beside the peers. docs/benchmarks.md has the results."""
