"""How a judged fact was sampled, which decides what its verdict says about unjudged facts."""

RANDOM = "random"
"""At random from what a threshold kept."""
BEST_FIRST, INFORMATIVE = "best first", "informative"
"""Chosen by the model."""
PICKED = "picked"
"""Chosen by the user or by other models, perhaps because of how the verdict would fall."""
UNRECORDED = ""
WAYS = RANDOM, BEST_FIRST, INFORMATIVE, PICKED, UNRECORDED
