"""The `unischema` command."""

import gc
import os
import sys
import warnings
from collections.abc import Sequence

from unischema.cli.arguments import parse
from unischema.errors import UnischemaError


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command. A user's mistake gives one line on standard error and exit code 2."""
    # Imports and the compiler make millions of objects, few of them garbage.
    gc.set_threshold(50_000)
    warnings.formatwarning = lambda message, *_, **__: f"{message}\n"  # without the code's place
    try:
        options = vars(parse(sys.argv[1:] if arguments is None else arguments))
        from unischema.cli import commands  # after parsing, so that --help needs no pandas

        getattr(commands, options.pop("command"))(**options)
        sys.stdout.flush()
    except UnischemaError as error:
        print(f"unischema: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        # Python would fail again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # as after `| head`
            print(f"unischema: {error}. Check the disk and its free space.", file=sys.stderr)
            return 2
    return 0
