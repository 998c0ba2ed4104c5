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
from unischema.facts.table import arguments_in
from unischema.ui import literal, session, widgets
from unischema.ui.choosing import clickable
from unischema.ui.judge import judged_precision_line
from unischema.ui.predictions import selected, threshold
from unischema.ui.predictions.asking import Listing

PAGE = 100
_ROWS_IN_VIEW = 12


def show(listing: Listing) -> None:
    ranking = listing.ranking
    model = ranking.model
    if not len(ranking):
        st.info("There is nothing to predict here: no unobserved fact fits this choice.")
        return
    left, right = st.columns([3, 2], gap="medium")
    with left:
        kept = ranking
        if model.calibration is None:
            st.caption(f"{model.why_uncalibrated} They rank facts within one relation only.")
        elif listing.by_threshold:
            kept = ranking[: threshold.cut(ranking)]
        if not len(kept):
            st.caption("Nothing reaches this threshold. These come closest.")
        _rows_and_explanation(listing, kept, right.container())
        if ranking.notes:
            st.caption(" ".join(map(literal.sentence, ranking.notes)))


@st.fragment
def _rows_and_explanation(listing: Listing, kept: Ranking, beside: DeltaGenerator) -> None:
    """A click on a row redraws only these."""
    with widgets.guard():
        fact = _table(listing, kept if len(kept) else listing.ranking[:_ROWS_IN_VIEW], kept)
        with beside:
            selected.show(kept.model, fact, _given(listing.candidates, fact))
        if len(kept):
            judged_precision_line(session.cached((listing.key, len(kept)), kept.to_frame))


def _table(listing: Listing, shown: Ranking, kept: Ranking) -> tuple[str, ...]:
    """Draw a page of `shown`, and return the fact of its chosen row."""
    model, place = shown.model, st.container()

    def with_its_evidence(ranking: Ranking) -> pd.DataFrame:
        return with_evidence(model, ranking.to_frame(), listing.candidates)

    with st.container(horizontal=True, vertical_alignment="center"):
        pages, page = ceil(len(shown) / PAGE), 1
        if pages > 1:
            first = _place_of(shown, st.query_params.get("fact", "")) // PAGE + 1
            key = f"_page {hash((listing.key, model, pages))}"
            page = st.pagination(pages, default=first, max_visible_pages=5, key=key)
        raw = model.calibration is None or st.toggle(
            "θ and σ(θ)",
            key="raw",
            bind="query-params",
            help="The raw score and the paper's likelihood. Neither compares across relations.",
        )
        if len(kept):
            widgets.downloads(
                lambda: with_its_evidence(kept),
                "predictions",
                label=f"Download {len(kept):,}",
                rows=len(kept),
            )
    rows = shown[(page - 1) * PAGE : page * PAGE]
    frame = session.cached((listing.key, page, len(rows)), lambda: with_its_evidence(rows)).copy()
    slots = arguments_in(frame)
    facts = [tuple(row) for row in frame[[slots[0], "relation", *slots[1:]]].to_numpy()]
    values = [widgets.picked_value(*fact) for fact in facts]
    chosen = values.index(value) if (value := st.query_params.get("fact")) in values else 0
    if value or page > 1:  # a reload must come back to the fact that is shown
        st.query_params["fact"] = values[chosen]
    frame["relation"] = relation_labels(model.facts).take(rows.relations)
    frame["sigmoid"] = expit(frame["score"])
    with place:
        clickable(
            frame,
            lambda row: st.query_params.update(fact=values[row]),
            key=f"_rows {hash((listing.key, model, page))}",
            chosen=chosen,
            column_order=list(columns := _columns(frame, raw)),
            column_config=columns,
            in_view=_ROWS_IN_VIEW,
        )
    return facts[chosen]


def _place_of(ranking: Ranking, value: str) -> int:
    """Where the ranking has the fact that the URL names, or else 0."""
    facts = ranking.model.facts
    subject, _, rest = value.partition("\t")
    relation, *others = rest.split("\t")
    found = ranking.relations == facts.relations.get_indexer(pd.Index([relation]))[0]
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
    width = 300 if len(names) == 1 else 140
    columns = {name: text(name.capitalize(), width=width) for name in names}
    if "probability" in frame:
        columns["probability"] = number("Probability", format="%.3f", width=80)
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
