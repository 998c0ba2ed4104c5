"""Questions to a trained model: predictions, neighbours, explanations and comparisons."""
