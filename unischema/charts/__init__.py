"""Plotly figures of a model, for notebooks and for the pages."""
