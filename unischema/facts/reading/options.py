"""What the caller says about the files, where the reader would otherwise have to tell."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

from unischema.errors import UnischemaError

type PerFile[T] = T | Mapping[str, T] | None
"""One value for all files, or values by the name of a file, a sheet or a member of an archive."""
Spec = str | Sequence[str]
"""Roles in order, as `"relation,subject,object"` or a list; or by heading, as `subject=Person`."""
Columns = PerFile[Spec]

_CHOICES = {"header": (True, False), "kind": ("kb", "text"), "split": ("train", "test")}


class ReadOptions(TypedDict, total=False):
    """The keyword arguments of `read_facts`, which describes them."""

    columns: Columns
    header: PerFile[bool]
    kind: PerFile[str]
    split: PerFile[str]
    encoding: PerFile[str]


@dataclass(frozen=True)
class Options:
    """The options of one table."""

    columns: Spec | None = None
    header: bool | None = None
    kind: str | None = None
    split: str | None = None
    encoding: str | None = None
    headings: frozenset[str] = frozenset()
    """Keys (`heading_key`) of which any one marks the header."""
    prose: bool = False
    """Cells may hold paragraphs."""

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise UnischemaError(f"The {name} is {value}. Give {choices[0]} or {choices[1]}.")

    @property
    def entries(self) -> list[str]:
        given = self.columns or []
        entries = given.split(",") if isinstance(given, str) else given
        return [entry.strip() for entry in entries] if any(map(str.strip, entries)) else []


OptionsOf = Callable[[str], Options]
"""Gives the options of a file or a table, by its name."""


def value_for(given: Any, name: str, path: str = "") -> Any:
    """The part of a `PerFile` value for one table: its own, or else that of its archive or path."""
    if not isinstance(given, Mapping):
        return given
    parts = name.split("/")
    names = ["/".join(parts[:end]) for end in range(len(parts), 0, -1)]
    by_name = {str(key): value for key, value in given.items()}
    return next((by_name[key] for key in (*names, f"{name}.gz", path) if key in by_name), None)
