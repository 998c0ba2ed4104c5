"""Judging the current run's predictions, which every verdict corrects at once."""

import streamlit as st

from unischema.analysis.listing import Listing
from unischema.analysis.ranking import Ranking
from unischema.analysis.review.judging_order import rank_changes
from unischema.facts.drawing import BEST_FIRST, INFORMATIVE, RANDOM
from unischema.facts.table import KB
from unischema.ui import estimate, literal, session, theme, widgets
from unischema.ui.corrected_run import CorrectedRun
from unischema.ui.explain import show_explanation
from unischema.ui.fact_table import readable
from unischema.ui.judge.card import next_of, show_card
from unischema.ui.pickers import pick_relation

_ORDERS = {"Best first": BEST_FIRST, "Random": RANDOM, "Most informative": INFORMATIVE}
_USES = {
    BEST_FIRST: "Best first finds true facts fastest.",
    RANDOM: "A random sample of what is kept measures its precision.",
    INFORMATIVE: "These verdicts teach the model most. The threshold does not limit them.",
}
_HEAD = 100


def show() -> None:
    corrected = CorrectedRun.current()
    facts = corrected.unjudged.facts
    left, right = st.columns([6, 5], gap="medium")
    with left:
        relation = pick_relation(facts, key="relation", hint="All relations")
        order = _ORDERS[widgets.choice("Order", list(_ORDERS), "order")]
    if relation is None:
        listing = corrected.listing(None, kind=KB if facts.is_kb.any() else None)
    else:
        listing = corrected.listing(relation, relations=[facts.relations[relation]])
    ranking = corrected.ranking(listing)
    with right:
        kept = ranking[: _estimate_and_verdicts(corrected, listing, ranking)]
    with left:
        queue = ranking if order == INFORMATIVE else kept
        fact = show_card(
            next_of(queue, corrected.judgments, order), facts, corrected.judgments, order
        )
        st.caption(" ".join([_USES[order], *map(literal.sentence, ranking.notes)]))
    if fact:
        with right:
            st.markdown("**Why the model suggests it**")
            show_explanation(ranking.model, fact, key="queue", with_sentences=False)


def _estimate_and_verdicts(corrected: CorrectedRun, listing: Listing, ranking: Ranking) -> int:
    """The estimate, the verdicts and their effect. Returns how many predictions are kept."""
    count = len(ranking)
    if ranking.probabilities is None:
        st.caption(" ".join(map(literal.sentence, ranking.unrated)))
    else:
        kept = ranking.at_threshold(estimate.slider("Probability at least"))
        estimate.figures(kept)
        estimate.grounds(ranking.model, kept)
        count = kept.kept
    judgments = corrected.judgments
    names = corrected.unjudged.facts.relations.take(listing.ids)
    if len(labels := judgments["label"][judgments["relation"].isin(names)]):
        first = session.cached(("unjudged", listing), lambda: listing.under(listing.model))
        moved = rank_changes(first, ranking, judgments)
        new = int(((moved["after"] <= _HEAD) & (moved["before"] > _HEAD)).sum())
        true, unsure = int(labels.sum()), int(labels.isna().sum())
        title = (
            f"**{true:,}** accepted, {len(labels) - true - unsure:,} rejected, {unsure:,} unsure · "
            f"**{new}** rose into the top {_HEAD}"
        )
        st.markdown(title)
        fold = st.expander("What moved", key="moved", on_change="rerun")
        if fold.open:
            with fold:
                rose = moved[moved["after"] < moved["before"]]
                shown, columns = readable(rose, ranking.model.facts, before="Was", after="Now")
                theme.table(shown, key="movers", in_view=6, column_config=columns)
    return count
