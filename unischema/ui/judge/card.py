"""One fact at a time: the first of a queue that is neither judged nor skipped."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import streamlit as st

from unischema.analysis.evidence import observed_text
from unischema.analysis.review.verdicts import UNJUDGED, fact_at, keys_of, verdicts_of
from unischema.facts.labels import label
from unischema.facts.table import Facts
from unischema.model.pairs import Pairs
from unischema.ui import literal, widgets
from unischema.ui.explain import show_fact
from unischema.ui.judge.buttons import judge_buttons, store
from unischema.ui.judge.tables import close_fact, opened_fact

Fact = tuple[str, ...]

OPENED = "queued"
"""The URL's key for a fact that was clicked in a list of the queue, and so comes first."""


def work_through(
    queue: pd.DataFrame,
    facts: Facts,
    judgments: pd.DataFrame,
    beside: Callable[[Fact], None],
    summary: str = "",
) -> None:
    """The next fact with its buttons, and what `beside` draws of it."""
    skipped: set[str] = st.session_state.setdefault("_skipped", set())
    keys, is_open = keys_of(queue), verdicts_of(queue, judgments) == UNJUDGED
    waiting = np.flatnonzero(is_open & ~keys.isin(skipped))
    opened = np.flatnonzero(keys == "\t".join(opened_fact(OPENED) or ()).rstrip("\t"))
    waiting = np.r_[opened, waiting]
    left, right = st.columns([6, 5], gap="medium")
    with left:
        with st.container(border=True, key="card"):
            if len(waiting):
                fact = fact_at(queue, waiting[0])
                show_fact(fact)
                judge_buttons(fact, key="queue")
                (observed,) = observed_text(Pairs.of_names(facts, queue.iloc[waiting[:1]]))
                st.text(f"Observed for the pair: {observed or 'nothing'}")
            elif is_open.any():
                st.markdown(f"Only the {widgets.count(is_open.sum(), 'skipped fact')} remain.")
                st.button("Go through them", on_click=skipped.clear)
            else:
                st.markdown("All of these are judged.")
        with st.container(horizontal=True, vertical_alignment="center"):
            if len(opened):
                st.button("Back to the queue", shortcut="S", on_click=close_fact, args=(OPENED,))
            elif len(waiting):
                st.button("Skip", shortcut="S", on_click=skipped.add, args=(keys[waiting[0]],))
            _undo()
        done = int((~is_open).sum())
        st.progress(done / len(queue), f"{done:,} of {len(queue):,} judged")
        if summary:
            st.markdown(summary)
    if len(waiting):
        with right:
            beside(fact)


def _undo() -> None:
    """Of single judgments only: a key press should not take back a whole import."""
    judgments = store()
    size, last = judgments.last_step()

    @widgets.guard()
    def undo() -> None:
        if judgments.last_step()[0] == 1:
            judgments.undo()

    st.button("Undo", key="undo", shortcut="Z", disabled=size != 1, on_click=undo)
    if last and size == 1:
        subject, relation, *others = last.fact
        names = literal.markdown(" · ".join(filter(None, [subject, label(relation), *others])))
        st.caption(f"Saved as {last.verdict or 'unjudged'}: {names}")
