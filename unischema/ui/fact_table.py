"""Tables of facts with their verdicts. A click opens a fact, which the URL then holds."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from unischema.analysis.catalogue import label_of, pair_labels
from unischema.analysis.evidence import observed_text
from unischema.analysis.review.verdicts import fact_at
from unischema.facts.table import Facts, arguments_in
from unischema.model.pairs import Pairs
from unischema.ui import query, verdict_column
from unischema.ui.tables import clickable

ROWS, ROWS_IN_VIEW = 200, 10
_RANKS = ("rank", "before", "after")


def readable(frame: pd.DataFrame, facts: Facts, **headings: str) -> tuple[pd.DataFrame, dict]:
    """The first `ROWS` facts with those of their columns that are worth showing, and their look."""
    rows = frame.head(ROWS).reset_index(drop=True)
    names = {name: label_of(facts, name) for name in rows["relation"].unique()}
    shown = rows.assign(
        pair=pair_labels(rows),
        relation=rows["relation"].map(names),
        observed=observed_text(Pairs.of_names(facts, rows[arguments_in(rows)[: facts.arity]])),
        **{name: rows[name].replace(np.inf, np.nan) for name in _RANKS if name in rows},
    )
    if "verdict" in rows:
        shown["verdict"] = rows["verdict"].str.split()  # a list shows as a coloured chip
    columns = _columns(headings)
    if len(names) == 1 and len(frame) > 1 and "note" not in rows:
        del columns["relation"]
    if "probability" in rows and rows["probability"].isna().all():
        del columns["probability"]
    columns = {name: column for name, column in columns.items() if name in shown}
    return shown[list(columns)], columns


def fact_table(frame: pd.DataFrame, facts: Facts, *, key: str = "fact", **headings: str) -> None:
    """A `readable` table. The URL holds the opened fact under `key`."""
    shown, columns = readable(frame, facts, **headings)

    def open_row(row: int) -> None:
        st.query_params[key] = query.joined(*fact_at(frame, row))

    clickable(
        shown,
        open_row,
        key=f"_facts {key} {list(columns)}",
        column_config=columns,
        placeholder="–",
        in_view=ROWS_IN_VIEW,
    )


def _columns(headings: dict[str, str]) -> dict[str, Any]:
    config = st.column_config
    return {
        "pair": config.TextColumn("Pair", width=185),
        "relation": config.TextColumn("Relation", width=135),
        "verdict": verdict_column.column(),
        **{
            name: config.NumberColumn(
                headings.get(name, "Rank"),
                help="The place in its ranked list, if it was ranked at all.",
                format="%.0f",
                width=None if name in headings else 50,
            )
            for name in _RANKS
        },
        "probability": config.NumberColumn("Prob.", help="Probability", format="%.2f", width=50),
        "plausibility": config.NumberColumn(
            "Plausibility",
            help="The log-odds of a real fact against a shuffled one.",
            format="%.1f",
        ),
        "tag": config.TextColumn("Tag", width=150),
        "note": config.TextColumn("Note", width=380),
        "drawn": config.TextColumn("Drawn", width=85),
        "observed": config.TextColumn("Observed for the pair", width="large"),
    }
