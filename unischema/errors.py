"""The exceptions and the warning that callers are expected to handle."""

import inspect
import warnings


class UnischemaError(ValueError):
    """A problem that the user can fix. The message is one line: the cause, then the remedy."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that it is watching."""


class UnischemaWarning(UserWarning):
    """A result that may mislead, such as facts read with some rows left out."""


def warn(*lines: str) -> None:
    """Warn of each line, at the first caller outside the package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("unischema."):
        frame, level = frame.f_back, level + 1
    for line in lines:
        warnings.warn(line, UnischemaWarning, stacklevel=level)
