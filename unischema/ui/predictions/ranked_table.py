"""A listing on the page: what the threshold keeps, a page at a time, beside one explanation."""

from math import ceil
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st
from scipy.special import expit
from streamlit.delta_generator import DeltaGenerator

from unischema.analysis.catalogue import relation_labels
from unischema.analysis.evidence import with_evidence
from unischema.analysis.ranking import Ranking
from unischema.analysis.review.verdicts import UNJUDGED, digest_of, fact_at
from unischema.facts.drawing import BEST_FIRST, PICKED, RANDOM
from unischema.facts.table import argument_columns, arguments_in
from unischema.ui import literal, query, session, verdict_column, widgets
from unischema.ui.corrected_run import CorrectedRun, store
from unischema.ui.judge.card import next_of, show_card
from unischema.ui.predictions import selected, threshold
from unischema.ui.predictions.asking import Asked
from unischema.ui.tables import clickable, sort_column, sorted_positions
from unischema.wording import count

PAGE = 100
_ROWS_IN_VIEW = 10
_MOST_LEFT_OUT = 1_000
_LAST_PAGE, _LAST_FACT = "_page of predictions", "_fact of predictions"


def show(asked: Asked) -> None:
    corrected, listing = CorrectedRun.current(), asked.listing
    ranking = corrected.ranking(listing)
    notes = " ".join(map(literal.sentence, ranking.notes))
    if not len(ranking):
        st.info(notes or "There is nothing to predict here: no unobserved fact fits this choice.")
        return
    left, right = st.columns([3, 2], gap="medium")
    with left:
        n_kept, is_sampling = len(ranking), False
        if ranking.probabilities is not None and asked.by_threshold:
            n_kept, is_sampling = threshold.cut(ranking)
        if ranking.unrated:
            st.caption(" ".join(map(literal.sentence, ranking.unrated)))
        if not n_kept and listing.candidates is None:
            st.caption("Nothing reaches this threshold. These come closest.")
        beside = None if is_sampling else right.container()
        _rows_and_explanation(corrected, asked, ranking, n_kept, beside)
        if notes:
            st.caption(notes)
    if is_sampling:
        with right:
            queue = next_of(ranking[:n_kept], corrected.judgments, RANDOM)
            show_card(queue, ranking.model.facts, corrected.judgments, RANDOM)
            st.caption("Each verdict corrects the estimate. About forty make it fairly sure.")


@st.fragment
def _rows_and_explanation(
    corrected: CorrectedRun,
    asked: Asked,
    ranking: Ranking,
    n_kept: int,
    beside: DeltaGenerator | None,
) -> None:
    """A click on a row redraws only these, but a verdict changes the whole page."""
    with widgets.guard():
        if digest_of(store().frame()) != corrected.version[1]:
            st.rerun()
        fact = _table(corrected, asked, ranking, n_kept)
        if beside:
            # Going down the list in order leaves the choice of facts to the model.
            first = next_of(
                ranking[: len(corrected.judgments) + 1], corrected.judgments, BEST_FIRST
            )
            is_next = asked.listing.candidates is None and len(first) and fact_at(first, 0) == fact
            drawn = BEST_FIRST if is_next else PICKED
            with beside:
                selected.show(ranking.model, fact, _given(asked.listing.candidates, fact), drawn)


def _table(corrected: CorrectedRun, asked: Asked, ranking: Ranking, n_kept: int) -> tuple[str, ...]:
    """Draw a page of the first `n_kept`, or of all candidates, and return the chosen fact."""
    model, place, candidates = ranking.model, st.container(), asked.listing.candidates
    offered = ranking[:n_kept] if candidates is None else ranking
    shown = offered if len(offered) else ranking[:_ROWS_IN_VIEW]
    marks_kept = candidates is not None and asked.by_threshold and len(ranking) > n_kept

    def download() -> pd.DataFrame:
        frame = with_evidence(model, offered.to_frame(), candidates)
        if marks_kept:
            frame["kept"] = frame.index < n_kept
        if ((verdicts := offered.verdicts(corrected.judgments)) != UNJUDGED).any():
            frame["verdict"] = verdicts
        return pd.concat([frame, ranking.left_out], ignore_index=True)

    sort, order = st.query_params.get("sort", ""), np.arange(len(shown))
    view = asked.listing, corrected.version, sort
    if sort:
        with st.spinner("Sorting"):
            order = session.newest(
                "order",
                (view, n_kept),
                lambda: _order(shown, sort, corrected.judgments, candidates),
            )
    found, value = _place_of(shown[order] if sort else shown), st.query_params.get("fact", "")
    # A fact that was just judged stays open on its page, though it may have left the table.
    judged = query.opened_fact() if found is None else None
    if judged and not store().of(judged).verdict:
        judged = None
    pages = ceil(len(shown) / PAGE)
    page = min(st.session_state.get(_LAST_PAGE, 1), pages) if judged else (found or 0) // PAGE + 1
    st.session_state[_LAST_PAGE], pager = page, f"_pager {page} {pages}"

    def open_row(row: int) -> None:
        st.query_params["fact"] = query.joined(*fact_at(shown[order[[row]]].to_frame(), 0))

    def turn_page() -> None:
        open_row((st.session_state[pager] - 1) * PAGE)

    with st.container(horizontal=True, vertical_alignment="center"):
        if pages > 1:  # the page is that of the open fact, so Back and links lead to it
            st.pagination(pages, default=page, max_visible_pages=5, key=pager, on_change=turn_page)
        raw = ranking.probabilities is None or st.toggle(
            "θ and σ(θ)",
            key="raw",
            bind="query-params",
            help="The raw score and the paper's likelihood. Neither compares across relations.",
        )
        if total := len(offered) + len(ranking.left_out):
            widgets.downloads(download, "predictions", label=f"Download {total:,}", rows=total)
    if len(left_out := ranking.left_out):
        with st.expander(f"{count(len(left_out), 'candidate')} without a score"):
            st.dataframe(left_out.head(_MOST_LEFT_OUT), hide_index=True)
    start = (page - 1) * PAGE
    rows = shown[positions := order[start : start + PAGE]]
    frame = session.cached(
        (view, positions.tobytes()), lambda: with_evidence(model, rows.to_frame(), candidates)
    )
    chosen = (found or 0) % PAGE
    fact = judged or fact_at(frame, chosen)
    if value and not judged and found is None:
        query.close_fact()
        if value != st.session_state.get(_LAST_FACT):  # a link, and not a change of threshold
            st.toast("The fact that the address names is not in this list.")
    st.session_state[_LAST_FACT] = query.joined(*fact)
    frame = verdict_column.marked(frame, frame).assign(
        relation=relation_labels(model.facts).take(rows.relations), sigmoid=expit(frame["score"])
    )
    if marks_kept:
        frame["kept"] = positions < n_kept
    with place:
        clickable(
            frame,
            lambda row: open_row(start + row),
            key=f"_rows {hash((asked.listing, page, bool(judged)))}",
            chosen=None if judged else chosen,
            paged=True,
            column_order=list(columns := _columns(frame, raw)),
            column_config=columns,
            in_view=_ROWS_IN_VIEW,
        )
    return fact


def _order(
    ranking: Ranking, sort: str, judgments: pd.DataFrame, candidates: pd.DataFrame | None
) -> np.ndarray:
    frame = ranking.to_frame()
    if sort_column(sort) == "observed":
        frame = with_evidence(ranking.model, frame, candidates)
    frame = frame.assign(
        relation=relation_labels(ranking.model.facts).take(ranking.relations),
        verdict=pd.Series(ranking.verdicts(judgments)).replace(UNJUDGED, ""),
        sigmoid=frame["score"],
        kept=-frame.index,
    )
    return sorted_positions(frame, sort)


def _place_of(ranking: Ranking) -> int | None:
    """Where the ranking has the fact that the address names."""
    if not (fact := query.opened_fact()):
        return None
    columns = ["subject", "relation", *argument_columns(len(fact) - 1)[1:]]
    places, _ = ranking.find(pd.DataFrame([fact], columns=columns, dtype="str"))
    return int(places[0]) if len(places) else None


def _columns(frame: pd.DataFrame, raw: bool) -> dict[str, Any]:
    """What is the same in every row is left to the explanation beside the table."""
    text, number = st.column_config.TextColumn, st.column_config.NumberColumn
    first, *others = arguments_in(frame)
    names = [first, "relation", *others]
    names = [name for name in names if frame[name].nunique() > 1] or names
    width = 300 if len(names) == 1 else 140 if len(names) + ("verdict" in frame) < 4 else 110
    columns = {"verdict": verdict_column.column()} if "verdict" in frame else {}
    columns |= {name: text(name.capitalize(), width=width) for name in names}
    if "probability" in frame:
        columns["probability"] = number("Probability", format="%.3f", width=80)
    if "kept" in frame:
        columns["kept"] = st.column_config.CheckboxColumn("Kept", width=50)
    if raw:
        columns |= {"score": number("θ", format="%.2f"), "sigmoid": number("σ(θ)", format="%.3f")}
    if names != ["relation"] and (frame["observed"] != "").any():
        columns["observed"] = text("Observed for the pair", width=400)
    return columns


def _given(candidates: pd.DataFrame | None, fact: tuple[str, ...]) -> pd.DataFrame | None:
    """The candidates' rows that give the fact's pair a pattern."""
    if candidates is None or "pattern" not in candidates:
        return None
    for slot, name in zip(arguments_in(candidates), (fact[0], *fact[2:]), strict=False):
        candidates = candidates[candidates[slot] == name]
    return candidates
