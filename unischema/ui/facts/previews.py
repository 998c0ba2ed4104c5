"""Each file before it is loaded: its first rows, and all that decides how it is read."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, cast

import streamlit as st

from unischema.errors import UnischemaError
from unischema.facts.extraction.documents import code_pages_of
from unischema.facts.reading import ROLES, ReadOptions, Source, TableReport, Upload, preview
from unischema.facts.reading.encoding import CodePage
from unischema.facts.reading.vocabulary import SKIP
from unischema.ui import literal
from unischema.wording import count

_MOST_TABLES, _MOST_COLUMNS = 10, 40
_KINDS = {None: "As the file says", "kb": "KB relations", "text": "Text patterns"}
_KIND_HELP = (
    "Without a column `kind`, a relation counts as a KB relation unless its name looks like a "
    "pattern, such as `X works at Y`. The load report counts both."
)
_USES = {"train": "Learn them", "test": "Hold them out", SKIP: "Leave them out"}
_CODE_PAGES = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "iso8859-2": "Central European",
    "cp1254": "Turkish",
    "cp1257": "Baltic",
    "cp1251": "Cyrillic",
    "koi8-r": "Cyrillic",
    "cp1253": "Greek",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp874": "Thai",
    "cp1258": "Vietnamese",
    "cp932": "Japanese",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
    "cp949": "Korean",
    "mac-roman": "Western, old Mac",
    "cp850": "Western, DOS",
}


class Previews:
    """Draws the previews of some sources, and keeps what the user chooses in them."""

    def __init__(self, sources: Sequence[Source], place: str) -> None:
        self._sources = sources
        identity = hash(tuple(map(_identity, sources)))
        self._key = f"{place} {identity}"
        # One slot for each place on the page, so that other files start afresh.
        if st.session_state.get(slot := f"_previews {place}", {}).get("of") != identity:
            st.session_state[slot] = {"of": identity, "header": {}, "encoding": {}, "last": []}
        self._state: dict[str, Any] = st.session_state[slot]
        self._options: dict[str, dict[str, Any]] = {
            name: {} for name in ReadOptions.__annotations__
        }
        self._options |= {name: dict(self._state[name]) for name in ("header", "encoding")}
        self.has_doubt = self.has_error = False

    @property
    def options(self) -> ReadOptions:
        """What to load the sources with, once they have been drawn."""
        return cast(ReadOptions, {name: chosen for name, chosen in self._options.items() if chosen})

    def show_tables(self) -> None:
        tables = self._read(lambda: preview(*self._sources, **self.options))
        tables = [table for table in tables if table.rows or not table.passed_over]
        if len(tables) > _MOST_TABLES:
            st.caption(f"Of {len(tables):,} tables, these come first or need a look.")
            tables = sorted(tables, key=lambda table: (table.passed_over, not table.doubt))
        for number, table in enumerate(tables[:_MOST_TABLES]):
            with st.container(border=True):
                self._table(table, f"{self._key} {number} {table.name}")

    def show_code_pages(self) -> None:
        """For documents, which have no columns."""
        found = self._read(lambda: [*code_pages_of(self._sources, self._state["encoding"]).items()])
        if not found:
            return
        with st.container(border=True):
            st.markdown(f"**{count(len(found), 'file')}** not in Unicode")
            for name, code_page in found[:_MOST_TABLES]:
                st.text(f"{name}: {', '.join(code_page.words)} ({code_page.name})")
            self._code_page(found[0][1], [name for name, _ in found], self._key)

    def _read[T](self, read: Callable[[], list[T]]) -> list[T]:
        """The last result stays beside an error, so that the choice behind it can be undone."""
        state, choices = self._state, repr(self.options)
        if self._sources and state.get("choices") != choices:
            try:
                with st.spinner("Reading"):
                    state.update(last=read(), error=None, choices=choices)
            except UnischemaError as error:
                state.update(error=str(error), choices=choices)
        if state.get("error"):
            self.has_error = True
            st.error(literal.sentence(state["error"]))
        return state["last"]

    def _table(self, table: TableReport, key: str) -> None:
        name, options = table.name, self._options
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{literal.markdown(name)}**", width="content")
            st.caption(f"{table.format}, {count(table.rows, 'row')}" + ", all false" * table.false)
        if table.format == "unischema":  # a saved file is taken as it is
            st.dataframe(table.first_rows, hide_index=True)
            return
        with st.container(horizontal=True, vertical_alignment="bottom"):
            usual = SKIP if table.passed_over else "test" if table.held_out else "train"
            use = _select("Its rows", _USES, usual, f"use {key}")
            if use == SKIP:
                options["columns"][name] = SKIP
                return
            if use != usual:
                options["split"][name] = use
            if kind := _select("Its relations", _KINDS, None, f"kind {key}", help=_KIND_HELP):
                options["kind"][name] = kind
            if table.code_page:
                self._code_page(table.code_page, [name], key)
            if table.header is not None:
                st.toggle(
                    "The first row is a header",
                    table.header,
                    key=(switch := f"header {key} {table.header}"),
                    on_change=self._choose,
                    args=("header", [name], switch),
                )
        if table.code_page:
            st.text(f"Check the accents: {', '.join(table.code_page.words)}")
        if table.doubt:
            self.has_doubt = True
            st.warning(literal.sentence(f"Check the columns: {table.doubt}. {table.remedy}"))
        roles = _roles(table, f"{key} {table.header} {table.roles}")
        st.dataframe(table.first_rows, hide_index=True)
        if table.doubt or roles != table.roles:
            options["columns"][name] = roles
        if table.doubt and table.header is not None:
            options["header"][name] = table.header

    def _code_page(self, code_page: CodePage, names: list[str], key: str) -> None:
        choices = {name: f"{script} ({name})" for name, script in _CODE_PAGES.items()}
        choices.setdefault(code_page.name, code_page.name)
        args = "encoding", names, (key := f"code page {key}")
        _select("Code page", choices, code_page.name, key, 260, on_change=self._choose, args=args)

    def _choose(self, option: str, names: list[str], key: str) -> None:
        self._state[option] |= dict.fromkeys(names, st.session_state[key])


def _roles(table: TableReport, key: str) -> list[str]:
    choices = {role: role.replace("_", " ") for role in (*ROLES, *table.roles)} | {
        SKIP: "(leave out)"
    }
    shown = zip(table.first_rows.columns, table.roles[:_MOST_COLUMNS], strict=False)
    with st.container(horizontal=True):
        chosen = [
            _select(literal.sentence(heading[:40]), choices, role, f"role {at} {key}", 150)
            for at, (heading, role) in enumerate(shown)
        ]
    return chosen + table.roles[_MOST_COLUMNS:]


def _select(label: str, choices: dict, first: Any, key: str, width: int = 180, **more: Any) -> Any:
    index = list(choices).index(first)
    return st.selectbox(label, list(choices), index, choices.__getitem__, key, width=width, **more)


def _identity(source: Source) -> object:
    if isinstance(source, Upload):
        return source
    try:
        return source, Path(str(source)).expanduser().stat().st_mtime_ns
    except OSError, ValueError, RuntimeError:
        return source
