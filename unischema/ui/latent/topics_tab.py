"""A non-negative model's factors, each with its top relations and pairs."""

import pandas as pd
import streamlit as st

from unischema.analysis.catalogue import label_of, pair_labels
from unischema.analysis.topics import topics
from unischema.charts import style
from unischema.model.model import Model
from unischema.ui import session
from unischema.ui.tables import clickable, share_column


def show(model: Model) -> None:
    found = topics(model)

    def labelled(relations: pd.DataFrame) -> list[str]:
        return [label_of(model.facts, name) for name in relations["relation"]]

    overview = session.cached(
        "topics",
        lambda: pd.DataFrame(
            {
                "share": [100 * topic.share for topic in found],
                "relations": ["; ".join(labelled(topic.relations[:4])) for topic in found],
            }
        ),
    )
    numbers = [str(number) for number in range(1, len(found) + 1)]
    chosen = numbers.index(number) if (number := st.query_params.get("topic")) in numbers else 0
    left, right = st.columns([7, 5], gap="medium")
    with left:
        clickable(
            overview,
            lambda row: st.query_params.update(topic=numbers[row]),
            key="_topics",
            chosen=chosen,
            in_view=16,
            column_config={
                "share": st.column_config.NumberColumn("Of all facts", format="%.1f%%", width=90),
                "relations": "Topic",
            },
        )
        st.caption("Each factor is a group of relations that occur with the same pairs.")
    _, relations, pairs = found[chosen]
    right.dataframe(
        pd.DataFrame({"Top relations": labelled(relations), "weight": relations["weight"]}),
        hide_index=True,
        column_config={"weight": share_column("Share", colour=style.ACCENT)},
    )
    right.dataframe(
        pd.DataFrame({"Top pairs": pair_labels(pairs), "weight": pairs["weight"]}),
        hide_index=True,
        column_config={"weight": st.column_config.NumberColumn("Facts explained", format="%.1f")},
    )
