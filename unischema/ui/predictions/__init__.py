"""The Predictions page: `asking` chooses what to rank, and `ranked_table` shows and explains it."""
