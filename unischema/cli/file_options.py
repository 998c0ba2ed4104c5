"""The options that say how files are read. A value is for every file, or after `FILE:` for one."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from unischema.errors import UnischemaError

Given = list[tuple[str, str]]
"""The name and the value of each of these options on the command line."""
_OPTIONS = {
    "columns": ("ROLES", "each column's role: relation,subject,object,- or subject=HEADING,..."),
    "header": ("yes|no", "whether the first row is a header"),
    "kind": ("kb|text", "whether its relations are KB relations or text patterns"),
    "split": ("train|test", "learn it whatever its name, or hold it out"),
    "encoding": ("NAME", "the code page of text that is not in Unicode, such as cp1250"),
}


class _Collect(argparse.Action):
    def __call__(self, _: Any, options: argparse.Namespace, value: Any, flag: Any = None) -> None:
        options.reading_options = [*options.reading_options, (self.const, value)]


def add_file_options(parser: argparse.ArgumentParser, names: Sequence[str] = (*_OPTIONS,)) -> None:
    group = parser.add_argument_group(
        "reading files", "Put FILE: before a value for one file only."
    )
    for name in names:
        metavar, help = _OPTIONS[name]
        group.add_argument(
            f"--{name}",
            action=_Collect,
            dest="reading_options",
            const=name,
            default=[],
            metavar=metavar,
            help=help,
        )


def file_options(given: Given, files: Sequence[str]) -> dict[str, Any]:
    """The keyword arguments for `load`."""
    names = "|".join(re.escape(name) for file in files for name in _names_of(file))
    found: dict[str, dict[str, Any]] = {}
    for option, text in given:
        scoped = re.fullmatch(rf"((?:{names})(?:/[^:]*)?):(.*)", text)
        name, value = scoped.groups() if scoped else ("", text)
        if option == "header" and value not in ("yes", "no"):
            raise UnischemaError(f"--header is {value}. Give yes or no.")
        found.setdefault(option, {})[name] = value == "yes" if option == "header" else value
    options = {}
    for option, values in found.items():
        for_all = values.pop("", None)
        others = {} if for_all is None else dict.fromkeys(files, for_all)
        options[option] = others | values if values else for_all
    return options


def _names_of(file: str) -> tuple[str, ...]:
    return file, Path(file).name, Path(file).name.removesuffix(".gz")
