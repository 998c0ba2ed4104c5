"""Average precision by how much the model had to go on."""

import streamlit as st

from unischema.analysis.review import mistakes
from unischema.analysis.review.slices import SLICINGS, slice_of, slices
from unischema.ui.errors import examples
from unischema.ui.errors.evaluated_run import EvaluatedRun
from unischema.ui.errors.relations_tab import ap_bars
from unischema.ui.errors.selecting import clickable_chart, select


def show(evaluated: EvaluatedRun) -> None:
    left, right = examples.columns()
    leading = evaluated.cached("leading", lambda: mistakes.leading(evaluated.graded))
    with left:
        by = st.selectbox("Slice by", list(SLICINGS), key="by", bind="query-params")
        table = evaluated.cached(("slices", by), lambda: slices(leading, evaluated.facts, by))
        names = table["slice"].astype("str").tolist()
        clickable_chart(ap_bars(names, table), "slice", names, 40 * len(names) + 20)
        chosen = select("slice", dict(zip(names, names, strict=True)), "All slices")
        st.caption(
            "Each bar is the mean precision at a slice's true facts, with their number. Click one "
            "for its true facts and its top-ranked errors."
        )
    with right:
        examples.show(
            evaluated,
            leading[slice_of(leading, evaluated.facts, by) == chosen] if chosen else leading,
        )
