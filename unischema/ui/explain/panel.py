"""Why a fact gets its score. It is one column, so that it fits beside a table."""

from collections.abc import Sequence
from functools import partial

import pandas as pd
import streamlit as st
from scipy.special import expit

from unischema.analysis.catalogue import label_of, pair_labels
from unischema.analysis.estimates import percent
from unischema.analysis.explanation import Explanation, explain
from unischema.charts.waterfall import component_title, plot_explanation
from unischema.model.model import Model
from unischema.ui import literal, session, theme, verdict_column
from unischema.ui.explain.text import draw_sentences
from unischema.ui.widgets import guard

_SHOWN, _FOLDED = 6, 40


@st.fragment
def show_explanation(
    model: Model,
    fact: Sequence[str],
    *,
    key: str,
    given: pd.DataFrame | None = None,
    with_sentences: bool = True,
) -> None:
    """The score of (subject, relation, object, ...), and what lies behind it.

    `given` has a `pattern` for each thing that the user observed of the pair beyond the model's
    facts, and perhaps the evidence columns.
    """
    patterns = [] if given is None else given["pattern"].dropna().tolist()
    with guard():
        asked = partial(explain, model, *fact, patterns=patterns)
        whole = session.newest(f"explanation {key}", (model, tuple(fact), *patterns), asked)
        boxes = {name: f"_use {key} {(*fact, name)!r}" for name in whole.pushes["relation"]}
        without = [name for name, box in boxes.items() if not st.session_state.get(box, True)]
        why = asked(without=without) if without else whole
        _score(why, whole if without else None)
        theme.show(plot_explanation(why), key=f"waterfall {key}")
        _observed(whole, boxes, key)
        if without and why.approximate:
            st.caption("An approximation: the pair's own vector was trained with these facts.")
        sentences = whole.sentences
        if given is not None and "sentence" in given:
            sentences = pd.concat([given, sentences])
        if with_sentences and len(sentences):
            st.markdown("**Sentences**")
            draw_sentences(sentences, whole.fact)
        _similar(why)
        _terms(why, key)


def _score(why: Explanation, before: Explanation | None) -> None:
    about = "≈ " if before and why.approximate else ""
    figures = [
        f"Score **{about}{why.score:.2f}**" + (f", was {before.score:.2f}" if before else "")
    ]
    if why.probability is not None:
        was = f", was {percent(before.probability or 0)}" if before else ""
        figures.insert(0, f"Probability **{percent(why.probability)}**{was}")
    st.markdown(" · ".join(figures))
    if why.observed:
        st.caption("This fact is observed. The model trained on it, which can flatter its score.")
    if why.unknown_entities:
        st.caption(f"New to the model: {', '.join(map(literal.markdown, why.unknown_entities))}")


def _observed(why: Explanation, boxes: dict[str, str], key: str) -> None:
    pushes = why.pushes
    if pushes.empty:
        st.caption("Nothing else is observed for this pair.")
        return
    st.markdown(
        "**Observed facts** · untick one to leave it out",
        help="Each number is how far that fact pushes the score up or down. Facts overlap in what "
        "they say, so the numbers do not add up to the score.",
    )
    strongest = pushes.sort_values("push", key=abs, ascending=False, kind="stable")

    def tick_boxes(some: pd.DataFrame) -> None:
        with st.container(gap="xxsmall"):
            for name, push in some.sort_index()[["relation", "push"]].to_numpy():
                colour = "gray" if abs(push) < 0.005 else "green" if push > 0 else "red"
                shown = literal.markdown(label_of(why.model.facts, name))
                st.checkbox(f":{colour}[**{push:+.2f}**] {shown}", value=True, key=boxes[name])

    tick_boxes(strongest[:_SHOWN])
    if len(folded := strongest[_SHOWN : _SHOWN + _FOLDED]):
        title = f"{len(folded)} more of the {len(pushes):,} facts"
        with st.expander(title, key=f"more-{key}", on_change="rerun") as fold:
            # An unticked box must stay drawn, or Streamlit would forget it.
            if fold.open or not all(st.session_state.get(box, True) for box in boxes.values()):
                tick_boxes(folded)


def _similar(why: Explanation) -> None:
    if len(similar := why.similar):
        st.markdown("**Similar pairs that have this relation**")
        st.dataframe(
            verdict_column.marked(
                similar.assign(pair=pair_labels(similar)), similar.assign(relation=why.fact[1])
            ),
            hide_index=True,
            column_order=["pair", "verdict", "similarity", "observed"],
            column_config={
                "verdict": verdict_column.column(),
                "pair": st.column_config.TextColumn("Pair", width=200),
                "similarity": st.column_config.NumberColumn("Similarity", format="%.2f"),
                "observed": "Also observed",
            },
        )


def _terms(why: Explanation, key: str) -> None:
    fold = st.expander("Every term of the score", key=f"terms-{key}", on_change="rerun")
    if fold.open:
        fold.dataframe(
            why.terms.assign(component=why.terms["component"].map(component_title)),
            hide_index=True,
            column_config={
                "component": "Component",
                "reason": "Reason",
                "contribution": st.column_config.NumberColumn("Adds", format="%+.3f"),
            },
        )
        fold.caption(
            f"They sum to θ = {why.score:.3f}. The paper's σ(θ) is {expit(why.score):.3f}, which "
            "ranks within one relation but is no probability."
        )
