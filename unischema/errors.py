"""The two exceptions that callers are expected to handle."""


class UnischemaError(ValueError):
    """A problem that the user can fix. The message is one line: the cause, then the remedy."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that it is watching."""
