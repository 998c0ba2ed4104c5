"""A listing on the page: what the threshold keeps, a page at a time, beside one explanation."""

from math import ceil
from typing import Any

import pandas as pd
import streamlit as st
from scipy.special import expit
from streamlit.delta_generator import DeltaGenerator

from unischema.analysis.catalogue import relation_labels
from unischema.analysis.evidence import with_evidence
from unischema.analysis.ranking import Ranking
from unischema.analysis.review.verdicts import UNJUDGED, digest_of, fact_at
from unischema.facts.drawing import BEST_FIRST, PICKED, RANDOM
from unischema.facts.table import arguments_in
from unischema.ui import literal, marks, session, widgets
from unischema.ui.choosing import clickable
from unischema.ui.judge.card import next_of, show_card
from unischema.ui.judge.tables import opened_fact
from unischema.ui.predictions import selected, threshold
from unischema.ui.predictions.asking import Asked
from unischema.ui.review import Review, store

PAGE = 100
_ROWS_IN_VIEW = 10
_MOST_LEFT_OUT = 1_000


def show(asked: Asked) -> None:
    review, listing = Review.current(), asked.listing
    ranking = review.ranking(listing)
    notes = " ".join(map(literal.sentence, ranking.notes))
    if not len(ranking):
        st.info(notes or "There is nothing to predict here: no unobserved fact fits this choice.")
        return
    left, right = st.columns([3, 2], gap="medium")
    with left:
        count, is_sampling = len(ranking), False
        if ranking.probabilities is not None and asked.by_threshold:
            count, is_sampling = threshold.cut(ranking)
        if ranking.unrated:
            st.caption(" ".join(map(literal.sentence, ranking.unrated)))
        if not count and listing.candidates is None:
            st.caption("Nothing reaches this threshold. These come closest.")
        beside = None if is_sampling else right.container()
        _rows_and_explanation(review, asked, ranking, count, beside)
        if notes:
            st.caption(notes)
    if is_sampling:
        with right:
            queue = next_of(ranking[:count], review.judgments, RANDOM)
            show_card(queue, ranking.model.facts, review.judgments, RANDOM)
            st.caption("Each verdict corrects the estimate. About forty make it fairly sure.")


@st.fragment
def _rows_and_explanation(
    review: Review, asked: Asked, ranking: Ranking, count: int, beside: DeltaGenerator | None
) -> None:
    """A click on a row redraws only these, but a verdict changes the whole page."""
    with widgets.guard():
        if digest_of(store().frame()) != review.version[1]:
            st.rerun()
        fact = _table(review, asked, ranking, count)
        if beside:
            # Going down the list in order leaves the choice of facts to the model.
            first = next_of(ranking[: len(review.judgments) + 1], review.judgments, BEST_FIRST)
            is_next = asked.listing.candidates is None and len(first) and fact_at(first, 0) == fact
            drawn = BEST_FIRST if is_next else PICKED
            with beside:
                selected.show(ranking.model, fact, _given(asked.listing.candidates, fact), drawn)


def _table(review: Review, asked: Asked, ranking: Ranking, count: int) -> tuple[str, ...]:
    """Draw a page of the first `count`, or of all candidates, and return the chosen fact."""
    model, place, candidates = ranking.model, st.container(), asked.listing.candidates
    offered = ranking[:count] if candidates is None else ranking
    shown = offered if len(offered) else ranking[:_ROWS_IN_VIEW]
    marks_kept = candidates is not None and asked.by_threshold and len(ranking) > count

    def download() -> pd.DataFrame:
        frame = with_evidence(model, offered.to_frame(), candidates)
        if marks_kept:
            frame["kept"] = frame.index < count
        if ((verdicts := offered.verdicts(review.judgments)) != UNJUDGED).any():
            frame["verdict"] = verdicts
        return pd.concat([frame, ranking.left_out], ignore_index=True)

    with st.container(horizontal=True, vertical_alignment="center"):
        pages, page = ceil(len(shown) / PAGE), 1
        if pages > 1:
            first = _place_of(shown, st.query_params.get("fact", "")) // PAGE + 1
            key = f"_page {hash((asked.listing, review.version, pages))}"
            page = st.pagination(pages, default=first, max_visible_pages=5, key=key)
        raw = ranking.probabilities is None or st.toggle(
            "θ and σ(θ)",
            key="raw",
            bind="query-params",
            help="The raw score and the paper's likelihood. Neither compares across relations.",
        )
        if total := len(offered) + len(ranking.left_out):
            widgets.downloads(download, "predictions", label=f"Download {total:,}", rows=total)
    if len(left_out := ranking.left_out):
        with st.expander(f"{widgets.count(len(left_out), 'candidate')} without a score"):
            st.dataframe(left_out.head(_MOST_LEFT_OUT), hide_index=True)
    rows = shown[(page - 1) * PAGE : page * PAGE]
    frame = session.cached(
        (asked.listing, review.version, page, len(rows)),
        lambda: with_evidence(model, rows.to_frame(), candidates),
    )
    slots = arguments_in(frame)
    facts = [tuple(row) for row in frame[[slots[0], "relation", *slots[1:]]].to_numpy()]
    values = [widgets.picked_value(*fact) for fact in facts]
    chosen = values.index(value) if (value := st.query_params.get("fact")) in values else 0
    # A fact that was just judged stays open, though it may have left the table.
    judged = opened_fact() if value and value not in values else None
    if judged and not store().of(judged).verdict:
        judged = None
    if not judged and (value or page > 1):  # a reload must come back to the fact that is shown
        st.query_params["fact"] = values[chosen]
    frame = marks.marked(frame, frame).assign(
        relation=relation_labels(model.facts).take(rows.relations), sigmoid=expit(frame["score"])
    )
    if marks_kept:
        frame["kept"] = frame.index + (page - 1) * PAGE < count
    with place:
        clickable(
            frame,
            lambda row: st.query_params.update(fact=values[row]),
            key=f"_rows {hash((asked.listing, page, bool(judged)))}",
            chosen=None if judged else chosen,
            column_order=list(columns := _columns(frame, raw)),
            column_config=columns,
            in_view=_ROWS_IN_VIEW,
        )
    return judged or facts[chosen]


def _place_of(ranking: Ranking, value: str) -> int:
    """Where the ranking has the fact that the URL names, or else 0."""
    facts = ranking.model.facts
    subject, _, rest = value.partition("\t")
    relation, *others = rest.split("\t")
    found = ranking.relations == facts.find_relations([relation])[0]
    if found.any():
        ids = facts.entities.get_indexer(pd.Index([subject, *others]))
        for slot, entity in zip(ranking.entities.T, ids, strict=False):
            found &= slot == entity
    return int(found.argmax())


def _columns(frame: pd.DataFrame, raw: bool) -> dict[str, Any]:
    """What is the same in every row is left to the explanation beside the table."""
    text, number = st.column_config.TextColumn, st.column_config.NumberColumn
    first, *others = arguments_in(frame)
    names = [first, "relation", *others]
    names = [name for name in names if frame[name].nunique() > 1] or names
    width = 300 if len(names) == 1 else 140 if len(names) + ("verdict" in frame) < 4 else 110
    columns = {"verdict": marks.column()} if "verdict" in frame else {}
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
