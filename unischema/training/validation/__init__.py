"""Held-out facts: the split, and the weights and probabilities that are fitted on them."""
