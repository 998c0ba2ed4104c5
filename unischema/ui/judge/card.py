"""One fact at a time: the first of a queue that is neither judged nor skipped."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import streamlit as st

from unischema.analysis.evidence import observed_text, sentences_of
from unischema.analysis.ranking import Ranking
from unischema.analysis.review.judging_order import next_to_judge
from unischema.analysis.review.verdicts import UNJUDGED, fact_at, keys_of, verdicts_of
from unischema.facts.drawing import PICKED
from unischema.facts.labels import label
from unischema.facts.table import Facts
from unischema.model.pairs import Pairs
from unischema.ui import literal, query, session, widgets
from unischema.ui.corrected_run import store
from unischema.ui.explain import show_fact
from unischema.ui.explain.text import draw_sentences
from unischema.ui.judge.buttons import judge_buttons

Fact = tuple[str, ...]

OPENED = "queued"
"""The URL's key for a fact that was clicked in a list of the queue, and so comes first."""
_EXHAUSTED = "No unjudged prediction is left. Lower the threshold, or choose another relation."


def next_of(ranking: Ranking, judgments: pd.DataFrame, order: str) -> pd.DataFrame:
    """Enough of a ranking's unjudged facts, in this order, to get past those that are skipped."""
    unjudged = ranking[ranking.verdicts(judgments) == UNJUDGED]
    return next_to_judge(unjudged, order, len(_skips()) + 1).to_frame()


def show_card(
    queue: pd.DataFrame, facts: Facts, judgments: pd.DataFrame, drawn: str = PICKED
) -> Fact | None:
    """The next fact with its sentences and buttons, if there is one."""
    skips = _skips()
    keys, is_open = keys_of(queue), verdicts_of(queue, judgments) == UNJUDGED
    waiting = np.flatnonzero(is_open & ~keys.isin(skips))
    opened = np.flatnonzero(keys == "\t".join(query.opened_fact(OPENED) or ()).rstrip("\t"))
    waiting, fact = np.r_[opened, waiting], None
    with st.container(border=True, key="card"):
        if len(waiting):
            fact = fact_at(queue, waiting[0])
            show_fact(fact)
            if len(sentences := sentences_of(facts, fact)):
                draw_sentences(sentences, fact, large=True)
            else:
                (observed,) = observed_text(Pairs.of_names(facts, queue.iloc[waiting[:1]]))
                st.text(f"Observed for the pair: {observed or 'nothing'}")
            judge_buttons(fact, key="queue", drawn=drawn)
        elif is_open.any():
            st.markdown("Only skipped facts remain.")
            st.button("Go through them", on_click=skips.clear)
        else:
            st.markdown("All of these are judged." if len(queue) else _EXHAUSTED)
    with st.container(horizontal=True, vertical_alignment="center"):
        if len(opened):
            st.button("Back to the queue", shortcut="S", on_click=query.close_fact, args=(OPENED,))
        elif len(waiting):
            st.button(
                "Skip",
                key=session.scoped("skip"),
                shortcut="S",
                on_click=_skip,
                args=(keys[waiting[0]],),
            )
        _undo()
    return fact


def work_through(
    queue: pd.DataFrame, facts: Facts, judgments: pd.DataFrame, beside: Callable[[Fact], None]
) -> None:
    """A queue that verdicts do not change, with what `beside` draws of its next fact."""
    left, right = st.columns([6, 5], gap="medium")
    with left:
        fact = show_card(queue, facts, judgments)
        done = int((verdicts_of(queue, judgments) != UNJUDGED).sum())
        st.progress(done / len(queue), f"{done:,} of {len(queue):,} judged")
    if fact:
        with right:
            beside(fact)


def _skips() -> dict[str, int]:
    """The skipped facts, oldest first, each with the number of judging steps before it."""
    return st.session_state.setdefault(f"_skipped {session.need_dataset().id}", {})


def _skip(key: str) -> None:
    _skips()[key] = store().steps()


def _undo() -> None:
    """The last skip or single judgment: a key press should not take back a whole import."""
    judgments, skips = store(), _skips()

    def skipped_last() -> bool:
        return bool(skips) and next(reversed(skips.values())) >= judgments.steps()

    @widgets.guard()
    def undo() -> None:
        if skipped_last():
            skips.popitem()
        elif judgments.last_step()[0] == 1:
            judgments.undo()

    size, last = judgments.last_step()
    is_skip = skipped_last()
    st.button(
        "Undo",
        key=session.scoped("undo"),
        shortcut="Z",
        disabled=size != 1 and not is_skip,
        on_click=undo,
    )
    if is_skip:
        skipped = next(reversed(skips)).split("\t")
        st.caption(f"Skipped: {_names(skipped)}")
    elif last and size == 1:
        st.caption(f"Saved as {last.verdict or 'unjudged'}: {_names(last.fact)}")


def _names(fact: Sequence[str]) -> str:
    subject, relation, *others = fact
    return literal.markdown(" · ".join(filter(None, [subject, label(relation), *others])))
