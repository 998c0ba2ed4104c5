"""A data set's judgments: a fact's last entry counts, and undo restores the one before."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

import pandas as pd

from unischema.analysis.review.verdicts import FALSE, TRUE, UNSURE, latest
from unischema.errors import UnischemaError
from unischema.facts.drawing import PICKED, UNRECORDED
from unischema.facts.export import to_tsv
from unischema.facts.labels import with_exact_relations
from unischema.facts.table import argument_columns, fact_columns
from unischema.workspace.store import Workspace

_LABELS: dict[str, bool | None] = {TRUE: True, FALSE: False, UNSURE: None}
_WORDS = {label: word for word, label in _LABELS.items()}
_TEXTS = ["note", "tag", "drawn"]
_COLUMNS = f"fact, label, {', '.join(_TEXTS)}"
_LAST_BATCH = "dataset = ?1 AND batch = (SELECT max(batch) FROM judgments WHERE dataset = ?1)"


class Judgment(NamedTuple):
    fact: tuple[str, ...]
    verdict: str | None
    """`true`, `false` or `unsure`; None takes a judgment back."""
    note: str = ""
    tag: str = ""
    drawn: str = UNRECORDED
    """One of the ways of `drawing`."""


@dataclass(frozen=True)
class Judgments:
    """Every change is on disk when its method returns."""

    workspace: Workspace
    dataset_id: int

    def frame(self, *, cleared: bool = False) -> pd.DataFrame:
        """`subject relation object [arg3 ...] label note tag drawn`, oldest first.

        An unsure label is missing. With `cleared`, facts whose verdict was cleared count as unsure.
        """
        rows = self._rows("dataset = ? ORDER BY id")
        last = {row[0]: position for position, row in enumerate(rows)}
        rows = [rows[at] for at in sorted(last.values()) if cleared or rows[at][1]]
        facts = json.loads(f"[{','.join(row[0] for row in rows)}]")
        subject, *others = argument_columns(max(map(len, facts), default=3) - 1)
        names = zip_longest(*facts, fillvalue="") if facts else [()] * 3
        columns = dict(zip([subject, "relation", *others], names, strict=True))
        frame = pd.DataFrame(columns, dtype="str")
        return frame.assign(
            label=pd.array([_LABELS.get(row[1]) for row in rows], dtype="boolean"),
            **{
                name: pd.array([row[at] for row in rows], dtype="str")
                for at, name in enumerate(_TEXTS, 2)
            },
        )

    def of(self, fact: Sequence[str]) -> Judgment:
        """The fact's judgment, whose verdict is None if there is none."""
        rows = self._rows("dataset = ? AND fact = ? ORDER BY id DESC LIMIT 1", _stored(fact))
        return Judgment(tuple(fact), *rows[0][1:]) if rows else Judgment(tuple(fact), None)

    def tags(self) -> list[str]:
        """Those that were ever used, in alphabetical order."""
        return sorted({row[3] for row in self._rows("dataset = ? AND tag != ''")})

    def mark(
        self,
        fact: Sequence[str],
        label: bool | None,
        note: str = "",
        tag: str = "",
        drawn: str = PICKED,
    ) -> None:
        """Judge `(subject, relation, object, ...)` true, false or, with None, unsure.

        A fact that has a verdict keeps the way in which it was first drawn.
        """
        drawn = before.drawn if (before := self.of(fact)).verdict else drawn
        self._append([Judgment(tuple(fact), _WORDS[label], note.strip(), tag.strip(), drawn)])

    def clear(self, fact: Sequence[str]) -> None:
        """Make a fact unjudged again."""
        self._append([Judgment(tuple(fact), None)])

    def add(self, frame: pd.DataFrame) -> int:
        """Import what `read_judgments` gives, as one step to undo. Returns how many changed.

        A row without a note, a tag or a way of drawing keeps those that its fact has.
        """
        self.workspace.check_room()
        frame = latest(with_exact_relations(frame, self.workspace.facts(self.dataset_id)))
        before = {row[0]: row[1:] for row in self._rows("dataset = ? ORDER BY id")}
        facts = frame[fact_columns(frame)].fillna("").to_numpy().tolist()
        texts = frame.reindex(columns=_TEXTS, fill_value="").fillna("").to_numpy().tolist()
        changes = []
        for fact, label, given in zip(facts, frame["label"], texts, strict=True):
            old = before.get(_stored(fact), (None, "", "", ""))
            kept = (text or earlier for text, earlier in zip(given, old[1:], strict=True))
            new = _WORDS[None if label is pd.NA else bool(label)], *kept
            if new != old:
                changes.append(Judgment(tuple(fact), *new))
        self._append(changes)
        return len(changes)

    def last_step(self) -> tuple[int, Judgment | None]:
        """How many judgments `undo` would take back, and the last of them."""
        query = f"SELECT count(*), max(id), {_COLUMNS} FROM judgments WHERE {_LAST_BATCH}"
        with self.workspace.connect(write=False) as database:
            count, _, fact, *rest = database.execute(query, [self.dataset_id]).fetchone()
        return count, Judgment(tuple(json.loads(fact)), *rest) if count else None

    def steps(self) -> int:
        """How many times `undo` has something to take back."""
        query = "SELECT count(DISTINCT batch) FROM judgments WHERE dataset = ?"
        with self.workspace.connect(write=False) as database:
            return int(database.execute(query, [self.dataset_id]).fetchone()[0])

    def undo(self) -> None:
        """Take back the last judgment or import, if there is one."""
        with self.workspace.connect() as database:
            database.execute(f"DELETE FROM judgments WHERE {_LAST_BATCH}", [self.dataset_id])

    def export(self) -> bytes:
        """TSV of `subject relation object label`, with 1 for true and 0 for false.

        Unsure judgments are left out, since a scorer would take any other label for false.
        """
        frame = self.frame().dropna(subset="label").astype({"label": int})
        return to_tsv(frame.drop(columns=_TEXTS))

    def complete(self) -> pd.DataFrame:
        """A backup that `read_judgments` reads back: with every column, and `unsure` too."""
        frame = self.frame()
        return frame.assign(label=frame["label"].astype("Int8").astype("str").fillna(UNSURE))

    def _rows(self, condition: str, *values: str) -> list[tuple[str, ...]]:
        query = f"SELECT {_COLUMNS} FROM judgments WHERE {condition}"
        with self.workspace.connect(write=False) as database:
            return database.execute(query, [self.dataset_id, *values]).fetchall()

    def _append(self, judgments: Iterable[Judgment]) -> None:
        rows = [(_stored(fact), *rest) for fact, *rest in judgments]
        with self.workspace.connect() as database:
            (batch,) = database.execute("SELECT ifnull(max(id), 0) + 1 FROM judgments").fetchone()
            database.executemany(
                f"INSERT INTO judgments (dataset, batch, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?)",
                [(self.dataset_id, batch, *row) for row in rows],
            )


def _stored(fact: Sequence[str]) -> str:
    """One spelling for a fact, however many unused slots come with it."""
    names = [*fact, *[""] * (3 - len(fact))]
    while len(names) > 3 and not names[-1]:
        names.pop()
    if not (names[0] and names[1]):
        raise UnischemaError("A judged fact lacks its subject or its relation. Give both.")
    return json.dumps(names, ensure_ascii=False)
