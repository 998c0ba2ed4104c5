"""The Errors page: from a figure to the examples behind it, and from an example to its cause."""
