"""The tables of facts among the sources of a load, each with all that decides how it is read."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from unischema.errors import UnischemaError
from unischema.facts.reading import limits
from unischema.facts.reading.columns import Layout, find_layout
from unischema.facts.reading.formats import read_grids
from unischema.facts.reading.grid import Grid, Skip
from unischema.facts.reading.load_report import TableReport
from unischema.facts.reading.options import Options, ReadOptions, value_for
from unischema.facts.reading.sources import Source, name_of, path_of
from unischema.facts.reading.vocabulary import SKIP, TRIPLE, Mark, heading_key, kind_of, split_of
from unischema.progress import Callback, Progress

_NEEDS = "subject", "relation"
_NEGATIVE = {"neg", "negative", "negatives", "false"}
_NEUTRAL = {"data", "set", "facts", "triples", "edges", "pairs", "judgments", "labels", "kb", "kg"}
_PREVIEW_ROWS = 5


@dataclass(eq=False)
class FactTable:
    layout: Layout
    options: Options
    source: int
    """The position of its source."""
    marks: dict[str, Mark] = field(default_factory=dict)
    """The label, split or kind of all its rows, from its name or its options."""
    skipped: list[Skip] = field(default_factory=list)
    passed_over: bool = False

    @property
    def grid(self) -> Grid:
        return self.layout.grid

    def report(self) -> TableReport:
        grid, layout = self.grid, self.layout
        return TableReport(
            name=grid.name,
            format=grid.format,
            rows=len(grid.cells),
            first_rows=grid.cells.head(_PREVIEW_ROWS).set_axis(grid.headings, axis="columns"),
            roles=layout.roles,
            why=layout.why,
            header=None if grid.keyed else bool(grid.header),
            held_out=self.marks.get("split") == Mark.NO,
            false=self.marks.get("label") == Mark.NO,
            code_page=grid.code_page,
            doubt=layout.doubt,
            remedy=layout.remedy,
            passed_over=self.passed_over,
        )


def read_tables(sources: Sequence[Source], given: ReadOptions, watch: Callback) -> list[FactTable]:
    """Every table in the sources, also those in doubt and those that hold no facts."""

    def options_of(source: Source, name: str) -> Options:
        return Options(**{key: value_for(one, name, path_of(source)) for key, one in given.items()})

    tables: list[FactTable] = []
    total = 0
    for position, grid in read_grids([(source, partial(options_of, source)) for source in sources]):
        limits.ROWS.check(total := total + len(grid.cells), "The data")
        options = options_of(sources[position], grid.name)
        is_unwanted = set(options.entries) == {SKIP} or (grid.cells.empty and not grid.skipped)
        if is_unwanted:
            layout = Layout(grid, [SKIP] * grid.cells.shape[1], "as given")
        else:
            layout = find_layout(grid, options, _NEEDS)
        tables.append(FactTable(layout, options, position, {}, [*grid.skipped], is_unwanted))
        watch(Progress(f"Reading {grid.name}", 0.4 * position / len(sources)))
    tables.sort(key=lambda table: table.source)
    _check_names(given, tables, sources)
    if given.get("columns") and not isinstance(given["columns"], Mapping):
        _keep_known_headers([table for table in tables if not table.passed_over])
    _pass_over_notes(tables)
    _mark([table for table in tables if not table.passed_over])
    return tables


def refuse_doubts(tables: Sequence[FactTable]) -> None:
    for table in tables:
        if table.layout.doubt and not table.passed_over:
            name = table.grid.name
            advice = table.layout.advice(f"{name}:" if len(tables) > 1 else "")
            raise UnischemaError(
                f"Cannot tell the columns of {name}: {table.layout.doubt}. {advice}"
            )


def _check_names(given: ReadOptions, tables: list[FactTable], sources: Sequence[Source]) -> None:
    """An option for a file that is not there would silently do nothing."""
    known = {*map(name_of, sources), *map(path_of, sources)}
    for table in tables:
        parts = table.grid.name.split("/")
        known.update("/".join(parts[: end + 1]) for end in range(len(parts)))
    for option, values in given.items():
        for name in map(str, values) if isinstance(values, Mapping) else ():
            if name not in known:
                raise UnischemaError(f"The {option} is given for {name}, which is not read here.")


def _keep_known_headers(tables: list[FactTable]) -> None:
    """One list of columns for several tables is meant for those whose header does not name them."""
    own = {
        table: find_layout(table.grid, replace(table.options, columns=None), _NEEDS)
        for table in tables
        if table.grid.header and len(tables) > 1
    }
    named = {table: layout for table, layout in own.items() if not layout.doubt}
    if len(named) < len(tables) or len({tuple(table.grid.headings) for table in tables}) > 1:
        for table, layout in named.items():
            table.layout = layout


def _pass_over_notes(tables: list[FactTable]) -> None:
    """Beside a table of facts, a workbook or an archive often has notes or a list of entities."""
    with_facts = {table.source for table in tables if not (table.layout.doubt or table.passed_over)}
    for table in tables:
        if table.layout.doubt and table.source in with_facts:
            named = dict(zip(table.layout.roles, table.grid.headings, strict=True))
            has_types = heading_key(named.get("relation", "")) in ("type", "label", "category")
            table.passed_over = has_types or not named.keys() >= set(TRIPLE)
            table.passed_over &= bool(table.grid.header) or table.grid.cells.shape[1] < 3


def _mark(tables: list[FactTable]) -> None:
    """Benchmarks name their files `train.txt`, `test.txt` and `test_negatives.txt`.

    `blood_test.csv` is no test set, so a name counts only beside one with `train`, or if it has no
    other word of its own.
    """
    words = {table: _words(table.grid.name) for table in tables}
    has_train = any(Mark.YES in map(split_of, found) for found in words.values())
    uses = Counter(word for found in words.values() for word in set(found))
    for table, found in words.items():
        own = (word for word in found if uses[word] == 1 and word not in _NEGATIVE | _NEUTRAL)
        splits, is_plain = set(map(split_of, found)), Mark.UNKNOWN not in map(split_of, own)
        if table.options.split:
            table.marks["split"] = split_of(table.options.split)
        elif has_train or is_plain:
            if Mark.NO in splits and Mark.YES not in splits:
                table.marks["split"] = Mark.NO
            if _NEGATIVE.intersection(found):
                table.marks["label"] = Mark.NO
    guessed = [table for table in tables if table.marks and not table.options.split]
    if len(guessed) == len(tables):  # a lone `test.csv` is somebody's trial
        for table in tables:
            table.marks.pop("split", None)
    has_negatives = any("label" in table.marks for table in tables)
    for table in tables:
        if has_negatives and table.marks.get("split") == Mark.NO:
            table.marks.setdefault("label", Mark.YES)
        if table.options.kind:
            table.marks["kind"] = kind_of(table.options.kind)


def _words(name: str) -> list[str]:
    """Those of a table's own name, and of its folder if that is a split such as `test/`."""
    *folders, last = name.split("/")
    stem = re.sub(r"(?<=[a-z])(?=[A-Z])|2id|\.\w{1,7}$", " ", last)
    words = re.findall(r"[^\W\d_]+", stem.lower())
    named = [one.lower() for one in folders[1:]]
    return words + [one for one in named if one in _NEGATIVE or split_of(one) != Mark.UNKNOWN]
