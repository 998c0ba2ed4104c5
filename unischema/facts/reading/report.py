"""What a load read, merged and skipped."""

from dataclasses import dataclass

import pandas as pd

_LINES_SHOWN = 5


@dataclass(frozen=True)
class SourceReport:
    """One table: a file, a sheet or a member of an archive."""

    name: str
    format: str
    rows: int
    """Rows read, below the header and without empty ones."""
    roles: dict[str, str]
    """The heading, or `column 3`, that was used for each role."""
    why: str
    context: list[str]
    """Headings of the columns kept as context."""


@dataclass(frozen=True, eq=False)
class Report:
    sources: list[SourceReport]
    facts: int
    duplicates: int
    """Rows that repeat a fact, and count once."""
    false: int
    """Rows labelled false, test rows apart."""
    held_out: int
    """Rows marked as test or validation, or labelled unsure."""
    unjudged: int
    """Test rows whose label of false was taken to mean unknown."""
    skipped: pd.DataFrame
    """`source line reason text` of each row that could not be used."""
    passed_over: list[str]
    """Sheets and members of archives that hold no facts."""

    def summary(self) -> list[str]:
        """Plain lines for standard error or a page. They hold users' text, unescaped."""
        lines = []
        for source in self.sources:
            roles = ", ".join(
                role if role == heading.lower() else f"{role} = {heading}"
                for role, heading in source.roles.items()
            )
            context = f" Context: {', '.join(source.context)}." if source.context else ""
            lines.append(
                f"{source.name}: read {_count(source.rows, 'row')} ({source.format}). "
                f"Columns ({source.why}): {roles}.{context}"
            )
        lines += [
            f"{name}: passed over, as it is not a table of facts." for name in self.passed_over
        ]
        for (name, reason), rows in self.skipped.groupby(["source", "reason"], sort=False):
            where = ", ".join(map(str, rows["line"].head(_LINES_SHOWN)))
            more = ", ..." if len(rows) > _LINES_SHOWN else ""
            label = "line" if len(rows) == 1 else "lines"
            lines.append(
                f"{name}: skipped {_count(len(rows), 'row')}: {reason} ({label} {where}{more})."
            )
        if self.false:
            lines.append(f"Not learnt: {_count(self.false, 'row')} labelled false.")
        if self.held_out:
            lines.append(f"Not learnt: {_count(self.held_out, 'row')} marked as test or unsure.")
        if self.unjudged:
            lines.append(
                f"Nearly all test rows are labelled false, which then tends to mean unknown. So "
                f"those {self.unjudged:,} are candidates, and not judgments."
            )
        merged = (
            f", after merging {_count(self.duplicates, 'duplicate')}" if self.duplicates else ""
        )
        return [*lines, f"{_count(self.facts, 'fact')}{merged}."]


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
