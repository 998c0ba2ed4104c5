"""What a threshold keeps, how much of it is right, and what that figure rests on."""

import streamlit as st

from unischema.analysis.estimates import AtThreshold, basis, percent
from unischema.analysis.listing import FLOOR
from unischema.model import diagnostics
from unischema.model.model import Model
from unischema.ui import corrected_run, session
from unischema.wording import count


def slider(label: str) -> float:
    return st.slider(label, FLOOR, 0.99, 0.5, 0.01, key="threshold", bind="query-params")


def figures(kept: AtThreshold) -> None:
    parts = [f"**{kept.kept:,}** kept"]
    if kept.accepted:
        parts[0] += f" ({kept.accepted:,} accepted)"
    if kept.kept > kept.accepted:
        parts.append(kept.sentence("**"))
    if kept.kept:
        parts.append(f"recall {percent(kept.recall)}")
    st.markdown(
        " · ".join(parts),
        help="Precision is the mean probability of what is kept and not yet accepted. Only "
        "verdicts on a random sample narrow its range. Recall is the kept share of the true facts "
        f"expected among all predictions down to a probability of {FLOOR}.",
    )


def grounds(model: Model, kept: AtThreshold) -> None:
    sample = f"{count(kept.sampled, 'verdict')} drawn at random"
    narrows = (
        f"The interval rests on {sample}." if kept.sampled else "Judge a random sample to find out."
    )
    if diagnostics.calibration_for(model).verdicts and not kept.sampled:
        narrows = "None of them was drawn at random, so the range stays wide."
    st.caption(f"{basis(model)} {narrows}")


def completeness_button(model: Model) -> None:
    """A button that lets the user set the KB's completeness in place of the estimate."""
    now = corrected_run.completeness()
    shown = now and round(now * 100, 6)
    key = session.scoped(f"_completeness {shown}")
    st.session_state.setdefault(key, shown)
    with st.popover("Completeness", type="tertiary"):
        # It has no callback, which a late message from the browser could fire.
        chosen = st.number_input(
            "The share of true facts that the KB records, in percent",
            0.1,
            100.0,
            None,
            5.0,
            "%g",
            key=key,
            placeholder=f"Estimated: {percent(diagnostics.calibration_for(model).completeness)}",
        )
        st.caption(
            "The fuller the KB, the less likely is a fact that it lacks. Empty the field to go "
            "back to the estimate. Verdicts correct the figure in both cases."
        )
    if chosen != shown:
        corrected_run.set_completeness(chosen and chosen / 100)
        st.rerun()
