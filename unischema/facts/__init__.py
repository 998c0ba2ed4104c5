"""The fact table, and the ways of filling it: readers, extraction from text and samples."""
