"""Relevance feedback: what judgments change in a trained model."""
