"""Average precision by how much the model had to go on."""

import streamlit as st

from unischema.analysis.review import mistakes
from unischema.analysis.review.slices import SLICINGS, slice_of, slices
from unischema.ui.errors import examples
from unischema.ui.errors.cases import Case
from unischema.ui.errors.choosing import clickable_chart, select
from unischema.ui.errors.relations import ap_bars


def show(case: Case) -> None:
    left, right = examples.columns()
    leading = case.cached("leading", lambda: mistakes.leading(case.graded))
    with left:
        by = st.selectbox("Slice by", list(SLICINGS), key="by", bind="query-params")
        table = case.cached(("slices", by), lambda: slices(leading, case.facts, by))
        names = table["slice"].astype("str").tolist()
        clickable_chart(ap_bars(names, table), "slice", names, 40 * len(names) + 20)
        chosen = select("slice", dict(zip(names, names, strict=True)), "All slices")
        st.caption(
            "The mean precision at a slice's true facts, and their number. Its errors are the "
            "answers that hold a place that belongs to a true fact."
        )
    with right:
        examples.show(
            case, leading[slice_of(leading, case.facts, by) == chosen] if chosen else leading
        )
