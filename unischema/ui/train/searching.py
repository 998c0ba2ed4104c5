"""Find good settings: a search within a time budget, with its trials on view."""

from dataclasses import asdict

import pandas as pd
import streamlit as st

from unischema.model.settings import Settings
from unischema.progress import Callback
from unischema.training.tuning import Search, search
from unischema.ui import job_status, session, widgets
from unischema.ui.train import experiment_job
from unischema.ui.train.draft import ABOUT, Draft, keep
from unischema.wording import count
from unischema.workspace import Dataset
from unischema.workspace.experiments import Experiments

_BUDGETS = (15, 60, 300, 1800)
_COLUMNS = {
    "objective": st.column_config.ProgressColumn(
        "weighted MAP, all held-out facts", format="%.3f", min_value=0, max_value=1
    ),
    "weighted_map": st.column_config.NumberColumn("weighted MAP", format="%.3f"),
    "chance": st.column_config.NumberColumn("by chance", format="%.3f"),
    "map": st.column_config.NumberColumn("MAP", format="%.3f"),
    "seconds": st.column_config.NumberColumn(format="%.1f"),
}


def show(dataset: Dataset, draft: Draft) -> None:
    experiments = Experiments(session.workspace(), dataset, "search")

    def work(settings: Settings, watch: Callback) -> None:
        saved = None

        def save(found: Search, finished: bool = False) -> None:
            nonlocal saved
            saved = experiments.save(found.trials, found.best, finished=finished, updating=saved)

        save(search(draft.facts, settings, seconds=seconds, watch=watch, on_trial=save), True)

    with st.container(horizontal=True, vertical_alignment="center"):
        seconds = st.segmented_control(
            "Time budget",
            _BUDGETS[:-1] if session.is_shared() else _BUDGETS,
            default=60,
            required=True,
            format_func=job_status.duration,
            label_visibility="collapsed",
            key="budget",
            bind="query-params",
        )
        experiment_job.start_button("Find good settings", experiments, draft, work)
        st.caption("Changes one setting at a time, and keeps what helps on held-out facts.")
    if (result := experiment_job.outcome(experiments, _trials)) is None:
        return
    trials, best = result.table, result.settings
    if best and (kept := trials["change"][trials["kept"]].map(_in_words).tolist()[1:]):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.success(f"These changes helped: {', '.join(kept)}.")
            is_busy = session.is_training()
            key = f"train search {result.id}"
            if st.button("Train with them", type="primary", disabled=is_busy, key=key):
                session.start_training(best, name="Tuned")
                keep(asdict(best) | {"threads": draft["threads"]})
                widgets.open_tab("Results")
                st.rerun()
        if is_busy:
            st.caption("Another training is going on. Wait for it, or cancel it.")
    else:
        tried = count(len(trials), "trial")
        st.info(f"In {tried}, nothing did clearly better than the starting settings.")
    _trials(trials)


def _trials(trials: pd.DataFrame) -> None:
    st.dataframe(
        trials.assign(change=trials["change"].map(_in_words)),
        hide_index=True,
        column_order=["trial", "change", "kept", *_COLUMNS],
        column_config=_COLUMNS,
    )


def _in_words(change: str) -> str:
    name, _, value = change.partition(" ")
    return f"{ABOUT[name]['title']} {value}" if name in ABOUT else change.capitalize()
