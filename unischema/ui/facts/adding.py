"""The ways to get facts: a sample, files, a pasted table, or documents with a KB."""

from functools import partial
from importlib.util import find_spec

import streamlit as st

from unischema.facts.reading import Source, Upload
from unischema.facts.reading.sources import name_of
from unischema.facts.samples import SAMPLES, example_documents
from unischema.model.settings import Settings
from unischema.ui import session, widgets
from unischema.ui.facts import loading
from unischema.workspace.loading import load_documents, load_tables

_EXAMPLE = "subject,relation,object\nOslo,capital of,Norway\nOslo,X lies in Y,Norway"


def welcome() -> None:
    st.title("Facts")
    st.markdown(
        "A universal schema puts the facts of a knowledge base (KB) and the patterns of text into "
        "one matrix. A model then fills in the facts that are missing."
    )
    sample = session.FIRST_SAMPLE
    if st.button(f"See predictions on the {sample.title} sample", type="primary"):
        session.open_sample(sample.key)
        session.start_training(Settings())
        st.switch_page(session.page("predictions"))
    st.subheader("Or choose your facts")
    show()


def show() -> None:
    with st.container():
        loading.status()
    ways = {"Samples": _samples, "Files": _files, "Paste": _paste, "Documents": _documents}
    way = st.segmented_control(
        "Source",
        list(ways),
        default="Samples",
        required=True,
        key="source",
        on_change=loading.dismiss,
        bind="query-params",
        label_visibility="collapsed",
    )
    ways[way]()


def _samples() -> None:
    for column, sample in zip(st.columns(len(SAMPLES), border=True), SAMPLES.values(), strict=True):
        if column.button(f"**{sample.title}**", key=f"sample {sample.key}", width="stretch"):
            session.open_sample(sample.key)
            loading.dismiss()
            widgets.open_tab("Overview")
            st.rerun()
        column.markdown(sample.description)
        column.caption(sample.origin)


def _files() -> None:
    st.caption(
        "One fact in each row: a subject, a relation and an object. CSV, TSV, Excel, ODS, JSON, "
        "Parquet or RDF, also zipped. Several files become one data set."
    )
    _load_button(_sources("Files of facts", "facts"))


def _paste() -> None:
    with st.form("paste", border=False):
        text = st.text_area(
            "A table, copied from a spreadsheet or typed", placeholder=_EXAMPLE, height=220
        )
        if st.form_submit_button("Load", type="primary"):
            pasted = [Upload("Pasted table", text.encode())]
            loading.start("Loading", partial(load_tables, session.workspace(), pasted))


def _load_button(sources: list[Source]) -> None:
    with st.expander("Name the columns yourself"):
        roles = st.text_input(
            "The role of each column, in order",
            placeholder="relation,subject,object",
            help="Only needed if the load report shows a wrong guess. A `-` leaves a column out.",
        )
    if st.button("Load", type="primary", disabled=not sources):
        columns: loading.Named = {name_of(source): roles for source in sources if roles.strip()}
        loading.start("Loading", partial(load_tables, session.workspace(), sources), columns)


def _documents() -> None:
    st.caption(
        "The KB's names are found in the documents, and the words between two names in a sentence "
        "become a pattern."
    )
    left, right = st.columns(2, gap="medium")
    with left:
        documents = _sources("Documents: text, Markdown, a zip, or a table of texts", "documents")
        if text := st.text_area("Or paste text", height=100).strip():
            documents.append(Upload("Pasted text", text.encode()))
    with right:
        kb = _sources("The KB: a table of known facts", "kb")
        with st.expander("Aliases and dependency paths"):
            listed = _sources("A table of entities and their aliases", "entities", several=False)
            spacy = _pipeline()
    load = partial(load_documents, session.workspace())
    with st.container(horizontal=True):
        if st.button("Extract", type="primary", disabled=not (documents and kb)):
            entities = listed[0] if listed else None
            loading.start(
                "Extracting", partial(load, documents, kb, entities=entities, spacy=spacy)
            )
        if st.button("Try the example"):
            texts, known, aliases = example_documents()
            title = SAMPLES["documents"].title
            loading.start(
                "Extracting", partial(load, [texts], [known], entities=aliases, name=title)
            )


def _pipeline() -> str | None:
    if session.is_shared():  # a pipeline's name is a path, or a package to import
        return None
    is_installed = find_spec("spacy") is not None
    name = st.text_input(
        "A spaCy pipeline or its folder",
        placeholder="en_core_web_sm" if is_installed else "Needs the spacy extra",
        help="It gives the paper's dependency paths, and finds entities that the KB lacks.",
        disabled=not is_installed,
    )
    return name.strip() or None


def _sources(label: str, key: str, *, several: bool = True) -> list[Source]:
    """Uploaded files, and on the user's own machine a typed path too."""
    key = f"{key} {loading.loads_done()}"
    sources: list[Source] = [*widgets.uploads(label, key=key, several=several)]
    if not session.is_shared():
        path = st.text_input(
            f"{label} (path)",
            key=f"path {key}",
            placeholder="Or a path on this machine",
            label_visibility="collapsed",
            live=True,
        )
        if path := path.strip().strip("\"'"):
            sources.append(path)
    return sources
