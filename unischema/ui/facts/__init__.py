"""The parts of the Facts page."""
