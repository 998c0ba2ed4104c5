"""The data set's judgments: look through them, bring them in, take them out, learn from them."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from unischema.analysis.review.judging_pool import for_learning
from unischema.analysis.review.verdicts import VERDICTS, keys_of, verdicts_of
from unischema.facts.export import to_csv
from unischema.facts.reading import read_judgments
from unischema.model import diagnostics
from unischema.model.settings import Settings
from unischema.ui import literal, query, session, widgets
from unischema.ui.corrected_run import store
from unischema.ui.explain import show_fact, show_sentences
from unischema.ui.fact_table import ROWS, fact_table
from unischema.ui.judge.buttons import judge_buttons
from unischema.wording import count
from unischema.workspace.judgments import Judgments


def show() -> None:
    judgments = store()
    frame = judgments.frame()
    with st.container(horizontal=True):
        _import(judgments, frame)
        if len(frame):
            _export(judgments)
            _retrain(frame)
        if (size := judgments.last_step()[0]) > 1:
            undo = widgets.guard()(judgments.undo)
            st.button(
                f"Undo the import of {size:,}",
                type="tertiary",
                on_click=undo,
                key=session.scoped("undo import"),
            )
    if frame.empty:
        st.info("Nothing is judged yet. Judge this run's predictions, or import judgments.")
        return
    frame = frame.assign(verdict=verdicts_of(frame, frame))[::-1]
    counts = frame["verdict"].value_counts()
    st.markdown(" · ".join(f"**{counts.get(name, 0):,}** {name}" for name in VERDICTS[:3]))
    words = st.text_input(
        "Search the judgments",
        type="search",
        placeholder="Search by name, verdict, tag or note",
        key="find",
        bind="query-params",
        live=True,
        label_visibility="collapsed",
    )
    for word in (words or "").split():
        text = frame["verdict"] + " " + frame["tag"] + " " + frame["note"] + " " + keys_of(frame)
        frame = frame[text.str.contains(word, case=False, regex=False)]
    if len(frame):
        fact_table(frame, session.need_facts())
    listed = count(len(frame), "judgment")
    listed = f"The newest {ROWS} of {listed}" if len(frame) > ROWS else listed
    st.caption(listed + "." + " Click a row to change it." * bool(len(frame)))
    if fact := query.opened_fact():
        _change(fact)


@st.dialog("Judgment", width="medium", on_dismiss=query.close_fact)
def _change(fact: tuple[str, ...]) -> None:
    with widgets.guard():
        show_fact(fact)
        judge_buttons(fact, key="saved")
        show_sentences(session.need_facts(), fact)


def _import(judgments: Judgments, present: pd.DataFrame) -> None:
    turn = st.session_state.get("_judgments imported", 0)

    def add(frame: pd.DataFrame) -> None:
        for line in diagnostics.of_names(session.need_facts(), frame, "the file"):
            st.toast(literal.sentence(line), icon=":material/warning:", duration="infinite")
        changed = judgments.add(frame)
        st.toast(f"Read {count(len(frame), 'judgment')}: {changed:,} new or changed.")
        st.session_state["_judgments imported"] = turn + 1
        st.rerun()

    with st.popover("Import", icon=":material/upload:"), widgets.guard():
        label = "A table of subject, relation, object and label (1, 0 or unsure)"
        for file in widgets.uploads(label, key=session.scoped(f"_judgments {turn}"), several=False):
            add(read_judgments(file))
    offered = judgments.workspace.offered(judgments.dataset_id, "judgments")
    if offered is not None:
        offered = offered[~keys_of(offered).isin(keys_of(present))]
        true = int(offered["label"].sum())
        label = f"Add the {len(offered):,} that came with the facts ({true:,} true)"
        doubt = "Leave them out if their labels are only placeholders."
        if len(offered) and st.button(label, help=doubt, key=session.scoped("add offered")):
            add(offered)


def _export(judgments: Judgments) -> None:
    def offer(title: str, name: str, make: Callable[[], bytes], about: str) -> None:
        st.download_button(title, make, name, on_click="ignore", width="stretch")
        st.caption(about)

    with st.popover("Export", icon=":material/download:"):
        offer(
            "True and false",
            "judgments.tsv",
            judgments.export,
            "Subject, relation, object and a label of 1 or 0, for scoring.",
        )
        offer(
            "Everything",
            "judgments-with-notes.csv",
            lambda: to_csv(judgments.complete()),
            "With unsure ones, tags, notes and how each was drawn, for a spreadsheet, a backup or "
            "`predict --judgments`.",
        )


def _retrain(frame: pd.DataFrame) -> None:
    space = session.workspace()
    with st.popover("Retrain with them", icon=":material/model_training:"), widgets.guard():
        st.caption(
            "Verdicts already correct every run's list. A new run with this run's settings also "
            "trains on the facts judged true, and without the observed facts judged false. What it "
            "learns from can no longer test it."
        )
        keep_back = st.checkbox("Keep a third of the judged pairs back, to test it on")
        learnt = (for_learning(frame, session.need_facts()) if keep_back else frame).dropna(
            subset="label"
        )
        label = f"Learn from {count(len(learnt), 'judgment')}"
        run, is_busy = session.run(), session.is_training()
        key = session.scoped(f"retrain {run and run.key}")
        if is_busy:
            st.caption("Another training is going on. Wait for it, or cancel it.")
        if st.button(label, type="primary", disabled=learnt.empty or is_busy, key=key):
            session.start_training(space.model(run.id).settings if run else Settings(), learnt)
            session.go_to("train")
