"""The Predictions page: `asking` gives a listing, which `results` cuts, shows and explains."""
