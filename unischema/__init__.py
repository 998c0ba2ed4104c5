"""Relation extraction with universal schemas."""
