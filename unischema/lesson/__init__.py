"""The computations of the Learn page: the real learners, on a matrix small enough to see whole."""
