"""What a load read, merged and skipped."""

from dataclasses import dataclass, field

import pandas as pd

from unischema.facts.reading.encoding import CodePage
from unischema.facts.reading.grid import HARMLESS
from unischema.facts.reading.vocabulary import CONTEXT, SKIP
from unischema.wording import count

_LINES_SHOWN = 5
SKIPPED_COLUMNS = {"source": "str", "line": "int64", "reason": "str", "text": "str"}


@dataclass(frozen=True, eq=False)
class TableReport:
    """How one table is read: a file, a sheet or a member of an archive."""

    name: str
    format: str
    rows: int
    """Rows below the header, without empty ones."""
    first_rows: pd.DataFrame
    """Under the table's own headings, or `column 1`, `column 2`, ..."""
    roles: list[str]
    """One of `ROLES` for each column."""
    why: str
    header: bool | None = None
    """Whether the first row is a header. None if the format names the columns itself."""
    held_out: bool = False
    false: bool = False
    """Whether its name or its options say that all its rows are test rows, or false."""
    code_page: CodePage | None = None
    doubt: str = ""
    """Why it cannot be read until the user confirms `roles` and `header`."""
    remedy: str = ""
    """What to do instead, where confirming them would not help."""
    passed_over: bool = False

    def summary(self) -> str:
        if self.passed_over:
            return f"{self.name}: passed over, as it is not a table of facts."
        named = list(zip(self.roles, self.first_rows.columns, strict=True))
        roles = ", ".join(
            role if role == heading.lower() else f"{role} = {heading}"
            for role, heading in named
            if role not in (SKIP, CONTEXT)
        )
        text = f"{self.name}: read {count(self.rows, 'row')} ({self.format}). "
        text += f"Columns ({self.why}): {roles}."
        for title, wanted in (("Context", CONTEXT), ("Left out", SKIP)):
            if headings := [heading for role, heading in named if role == wanted]:
                text += f" {title}: {', '.join(headings)}."
        return text + " Its rows are test rows." * self.held_out + " They are false." * self.false


@dataclass(frozen=True, eq=False)
class Report:
    tables: list[TableReport]
    facts: int
    kb_relations: int
    patterns: int
    duplicates: int = 0
    """Rows that repeat a fact, and count once."""
    false: int = 0
    """Rows labelled false, test rows apart."""
    held_out: int = 0
    """Rows marked as test or validation."""
    unsure: int = 0
    """Other rows that are labelled unsure, or have no label where others have one."""
    unjudged: int = 0
    """Test rows whose label of false was taken to mean unknown."""
    test_learnt: int = 0
    false_learnt: int = 0
    """Test rows, and false rows, whose facts other rows state."""
    skipped: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=[*SKIPPED_COLUMNS]))
    """`source line reason text` of each row that could not be used."""

    @property
    def passed_over(self) -> list[str]:
        """The sheets and members of archives that hold no facts."""
        return [table.name for table in self.tables if table.passed_over]

    def summary(self) -> list[str]:
        """Plain lines for standard error or a page. They hold users' text, unescaped."""
        kinds = (
            f"{count(self.kb_relations, 'KB relation')} and {count(self.patterns, 'text pattern')}."
        )
        if not self.patterns:
            kinds += " If some come from text, give their file or their rows the kind text."
        merged = f", after merging {count(self.duplicates, 'duplicate')}" * bool(self.duplicates)
        return [*self.lines(), kinds, f"{count(self.facts, 'fact')}{merged}."]

    def lines(self) -> list[str]:
        """The summary without its totals."""
        return [*(table.summary() for table in self.tables), *self.warnings(harmless=True)]

    def warnings(self, harmless: bool = False) -> list[str]:
        """The lines on code pages and on rows that are not learnt, and on titles if `harmless`."""
        lines = [table.code_page.note(table.name) for table in self.tables if table.code_page]
        lines += [
            one.summary() for one in self.tables if one.passed_over and one.rows and not harmless
        ]
        for (name, reason), rows in self.skipped.groupby(["source", "reason"], sort=False):
            where = ", ".join(map(str, rows["line"].head(_LINES_SHOWN)))
            where = f"line{'s' * (len(rows) > 1)} {where}{', ...' * (len(rows) > _LINES_SHOWN)}"
            if harmless or reason not in HARMLESS:
                lines.append(f"{name}: skipped {count(len(rows), 'row')}: {reason} ({where}).")
        for number, cause in (
            (self.false, "labelled false"),
            (self.held_out, "marked as test"),
            (self.unsure, "labelled unsure, or left without a label"),
        ):
            lines += [f"Not learnt: {count(number, 'row')} {cause}."] * bool(number)
        for number, noun in ((self.test_learnt, "test row"), (self.false_learnt, "false row")):
            also = "is also a training fact" if number == 1 else "are also training facts"
            lines += [f"{count(number, noun)} {also}."] * bool(number)
        if self.unjudged:
            lines.append(
                f"Nearly all test rows are labelled false, which then tends to mean unknown. So "
                f"those {self.unjudged:,} are candidates, and not judgments."
            )
        return lines
