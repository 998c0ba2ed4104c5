"""The ways to get facts: a sample, files, a pasted table, or documents with a KB."""

from collections import Counter
from dataclasses import replace
from functools import partial
from importlib.util import find_spec

import streamlit as st

from unischema.facts.reading import Source, Upload
from unischema.facts.samples import SAMPLES, example_documents
from unischema.model.settings import Settings
from unischema.ui import session, widgets
from unischema.ui.facts import load_job
from unischema.ui.facts.previews import Previews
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
        session.go_to("predictions")
    st.subheader("Or choose your facts")
    show()


def show() -> None:
    with st.container():
        load_job.status()
    ways = {"Samples": _samples, "Files": _files, "Paste": _paste, "Documents": _documents}
    way = st.segmented_control(
        "Source",
        list(ways),
        default="Samples",
        required=True,
        key="source",
        on_change=load_job.dismiss,
        bind="query-params",
        label_visibility="collapsed",
    )
    ways[way]()


def _samples() -> None:
    for column, sample in zip(st.columns(len(SAMPLES), border=True), SAMPLES.values(), strict=True):
        if column.button(f"**{sample.title}**", key=f"sample {sample.key}", width="stretch"):
            session.open_sample(sample.key)
            load_job.dismiss()
            widgets.open_tab("Overview")
            st.rerun()
        column.markdown(sample.description)
        column.caption(sample.origin)


def _files() -> None:
    st.caption(
        "One fact in each row: a subject, a relation and an object. CSV, TSV, Excel, ODS, JSON, "
        "Parquet or RDF, also zipped. Several files become one data set."
    )
    sources = _sources("Files of facts", "facts")
    _load_button(sources, "files", disabled=not sources)


def _paste() -> None:
    label, key = "A table, copied from a spreadsheet or typed", f"paste {load_job.loads_done()}"
    text = st.text_area(label, placeholder=_EXAMPLE, height=160, key=key)
    _load_button([Upload("Pasted table", text.encode())], "paste")


def _load_button(sources: list[Source], place: str, disabled: bool = False) -> None:
    previews = Previews(sources, place)
    previews.show_tables()
    # Another label makes it another button, so a click cannot confirm a guess that was not seen.
    label = "Load with these columns" if previews.has_doubt else "Load"
    if st.button(label, type="primary", disabled=disabled or previews.has_error):
        load = partial(load_tables, session.workspace(), sources, **previews.options)
        load_job.start("Loading", load)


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
    texts, known = Previews([*documents, *listed], "documents"), Previews(kb, "kb")
    texts.show_code_pages()
    known.show_tables()
    load = partial(load_documents, session.workspace())
    with st.container(horizontal=True):
        label = "Extract with these columns" if known.has_doubt else "Extract"
        is_ready = documents and kb and not (texts.has_error or known.has_error)
        if st.button(label, type="primary", disabled=not is_ready):
            load = partial(load, documents, kb, entities=listed[0] if listed else None, spacy=spacy)
            encoding = texts.options.get("encoding")
            load_job.start("Extracting", partial(load, kb_options=known.options, encoding=encoding))
        if st.button("Try the example"):
            folder, facts, aliases = example_documents()
            title = SAMPLES["documents"].title
            load_job.start(
                "Extracting", partial(load, [folder], [facts], entities=aliases, name=title)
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
    key = f"{key} {load_job.loads_done()}"
    sources: list[Source] = []
    names: Counter[str] = Counter()
    for file in widgets.uploads(label, key=key, several=several):
        names[file.name] += 1  # choices are kept by name, so no two files may share one
        sources.append(
            replace(file, name=f"({n}) {file.name}") if (n := names[file.name]) > 1 else file
        )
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
