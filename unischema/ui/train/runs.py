"""The data set's runs: choose, rename, download, delete and upload them."""

import io
from functools import partial
from pathlib import PurePath

import pandas as pd
import streamlit as st

from unischema.model.registry import in_words
from unischema.model.storage import load_model
from unischema.ui import literal, session, widgets
from unischema.workspace import Dataset, Run

_COLUMNS = {
    "current": st.column_config.TextColumn("", width=30),
    "weighted MAP": st.column_config.ProgressColumn(format="%.3f", min_value=0, max_value=1),
    "by chance": st.column_config.NumberColumn(format="%.3f"),
    "MAP": st.column_config.NumberColumn(format="%.3f"),
    "seconds": st.column_config.NumberColumn(format="%.1f"),
    "made": st.column_config.DatetimeColumn(format="D MMM, HH:mm"),
}


def show(dataset: Dataset) -> None:
    space = session.workspace()
    runs, current = space.runs(dataset.id), session.run()
    if runs and current:
        table = _table(dataset, runs, current)
        event = st.dataframe(
            table,
            hide_index=True,
            column_config=_COLUMNS,
            on_select="rerun",
            selection_mode="single-row",
            key=f"runs {[run.id for run in runs]}",  # a selection is a position in this list
        )
        if "held-out set" in table:
            st.caption("Figures compare only between runs with the same held-out set.")
        _actions(next((runs[row] for row in event.selection.rows), current), current)
    else:
        st.info("There is no run yet. Press Train.")
    upload()


def upload() -> None:
    with st.expander("Open a model file"):
        count = st.session_state.get("_models", 0)
        label = "A file from Download, or from `unischema train`"
        for file in widgets.uploads(label, key=f"model {count}", several=False):
            with widgets.guard():
                stream = io.BytesIO(file.data)
                stream.name = file.name
                model, name = load_model(stream), PurePath(file.name).stem
                session.tab().select(session.workspace().import_run(model, name))
                st.session_state["_models"] = count + 1
                st.rerun()


def _table(dataset: Dataset, runs: list[Run], current: Run) -> pd.DataFrame:
    splits = list(dict.fromkeys(run.split for run in reversed(runs) if run.split))
    table = pd.DataFrame(
        {
            "current": "●" * (run.id == current.id),
            "run": run.name,
            "weighted MAP": run.weighted_map,
            "by chance": run.chance,
            "MAP": run.map,
            "held-out set": splits.index(run.split) + 1 if run.split else None,
            "judgments": run.judged,
            "facts": "as now" if run.revision == dataset.revision else "before a change",
            "seconds": run.seconds,
            "made": widgets.local_time(run.created),
            "components": in_words(run.components),
        }
        for run in runs
    )
    telling = {
        "held-out set": len(splits) > 1,
        "judgments": any(run.judged for run in runs),
        "facts": any(run.revision != dataset.revision for run in runs),
    }
    return table.drop(columns=[name for name, tells in telling.items() if not tells])


def _actions(run: Run, current: Run) -> None:
    space = session.workspace()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{literal.sentence(run.name)}**", width="content")
        if st.button("Make current", disabled=run.id == current.id, key=f"open {run.key}"):
            session.tab().select(run)
            st.rerun()
        widgets.rename(run, space.rename_run)
        st.download_button(
            "Download",
            partial(space.model_bytes, run.id),
            widgets.file_name(run.name, "model"),
            "application/octet-stream",
            on_click="ignore",
            icon=":material/download:",
        )
        if st.button("Delete", icon=":material/delete:", key=f"delete {run.key}"):
            what = f"the run {literal.markdown(run.name)}, but not its facts or judgments"
            widgets.confirm_delete(what, partial(space.delete_run, run.id))
