"""Saved data sets, runs and judgments, and the jobs that are running."""
