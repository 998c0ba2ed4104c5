"""Error analysis: rankings graded against judgments or held-out facts, and what they get wrong."""
