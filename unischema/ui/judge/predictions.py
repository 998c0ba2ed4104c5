"""Judging the current run's predictions, which every verdict corrects at once."""

import streamlit as st

from unischema.analysis.listing import Listing
from unischema.analysis.ranking import Ranking
from unischema.analysis.review.judging_order import rank_changes
from unischema.facts.drawing import BEST_FIRST, INFORMATIVE, RANDOM
from unischema.facts.table import KB
from unischema.ui import estimate, literal, session, theme, widgets
from unischema.ui.choosing import choice
from unischema.ui.explain import show_explanation
from unischema.ui.judge.card import next_of, show_card
from unischema.ui.judge.tables import readable
from unischema.ui.review import Review

_ORDERS = {"Best first": BEST_FIRST, "Random": RANDOM, "Most informative": INFORMATIVE}
_USES = {
    BEST_FIRST: "Best first finds true facts fastest.",
    RANDOM: "A random sample of what is kept measures its precision.",
    INFORMATIVE: "These verdicts teach the model most. The threshold does not limit them.",
}
_HEAD = 100


def show() -> None:
    review = Review.current()
    facts = review.unjudged.facts
    left, right = st.columns([6, 5], gap="medium")
    with left:
        relation = widgets.pick_relation(facts, key="relation", label="Only one relation")
        order = _ORDERS[choice("Order", list(_ORDERS), "order")]
    if relation is None:
        listing = review.listing(None, kind=KB if facts.is_kb.any() else None)
    else:
        listing = review.listing(relation, relations=[facts.relations[relation]])
    ranking = review.ranking(listing)
    with right:
        kept = ranking[: _what_is_bought(review, listing, ranking)]
    with left:
        queue = ranking if order == INFORMATIVE else kept
        fact = show_card(next_of(queue, review.judgments, order), facts, review.judgments, order)
        st.caption(" ".join([_USES[order], *map(literal.sentence, ranking.notes)]))
    if fact:
        with right:
            st.markdown("**Why the model suggests it**")
            show_explanation(ranking.model, fact, key="queue", with_sentences=False)


def _what_is_bought(review: Review, listing: Listing, ranking: Ranking) -> int:
    """The estimate, the verdicts and their effect. Returns how many predictions are kept."""
    count = len(ranking)
    if ranking.probabilities is None:
        st.caption(" ".join(map(literal.sentence, ranking.unrated)))
    else:
        kept = ranking.at_threshold(estimate.slider("Probability at least"))
        estimate.figures(kept)
        estimate.grounds(ranking.model, kept)
        count = kept.kept
    judgments = review.judgments
    names = review.unjudged.facts.relations.take(listing.ids)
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
