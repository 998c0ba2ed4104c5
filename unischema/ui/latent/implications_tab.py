"""What implies what: a directed graph, its table, and the pairs behind one arrow."""

import textwrap

import pandas as pd
import streamlit as st

from unischema.analysis.catalogue import label_of, pair_labels
from unischema.analysis.implications import examples, implications
from unischema.analysis.lookup import relation_id
from unischema.charts import style
from unischema.charts.escaping import shortened
from unischema.facts.table import Facts
from unischema.model.model import Model
from unischema.ui import literal, query, session, verdict_column, widgets
from unischema.ui.pickers import pick_relation
from unischema.ui.tables import clickable, share_column

TOP, ARROWS = 20, 10


def show(model: Model) -> None:
    facts = model.facts
    picked = pick_relation(facts, key="relation", hint="All relations")
    relation = None if picked is None else facts.relations[picked]
    with st.spinner("Comparing the relations"):
        found = session.cached(
            ("implications", relation), lambda: implications(model, relation, TOP)
        )
    if found.empty:
        st.info("The model sees no implication here.")
        return
    links = [query.joined(*row) for row in found[["premise", "conclusion"]].to_numpy()]
    chosen = links.index(link) if (link := st.query_params.get("link")) in links else 0
    names = {name: label_of(facts, name) for name in {*found["premise"], *found["conclusion"]}}
    left, right = st.columns([3, 2], gap="medium")
    with left:
        clickable(
            found.assign(**{side: found[side].map(names) for side in ("premise", "conclusion")}),
            lambda row: st.query_params.update(link=links[row]),
            key=f"_implications {picked}",
            chosen=chosen,
            in_view=10,
            column_config={
                "premise": st.column_config.TextColumn("If", width=130),
                "conclusion": st.column_config.TextColumn("Then", width=130),
                "strength": share_column(
                    "Strength",
                    "The share of the first relation's pairs for which the second is observed, or "
                    "near the top of its predictions.",
                    style.ACCENT,
                ),
                "reverse_strength": st.column_config.NumberColumn(
                    "Reverse", help="The strength the other way.", format="%.2f", width=62
                ),
                "support": st.column_config.NumberColumn(
                    "Both", help="Pairs observed with both.", format="%,d", width=48
                ),
            },
        )
    with right:
        side = found["premise"] == relation
        drawn = found.groupby(side).cumcount() < ARROWS // side.nunique()
        drawn.iloc[chosen] = True
        st.graphviz_chart(_graph(facts, found[drawn], names, relation, chosen), height=350)
    premise, conclusion = found.iloc[chosen][["premise", "conclusion"]]
    _examples(model, premise, conclusion, names)
    widgets.downloads(lambda: found, "implications")


def _examples(model: Model, premise: str, conclusion: str, names: dict[str, str]) -> None:
    first, second = (literal.markdown(names[name]) for name in (premise, conclusion))
    st.markdown(f"**Examples:** pairs of {first}, and whether they have {second}")
    pairs = session.cached(
        ("examples", premise, conclusion), lambda: examples(model, premise, conclusion, 3)
    )
    st.dataframe(
        verdict_column.marked(
            pairs.assign(pair=pair_labels(pairs)), pairs.assign(relation=conclusion)
        ),
        hide_index=True,
        column_order=["pair", "conclusion", "verdict", "observed"],
        column_config={"pair": "Pair", "conclusion": "The second is", "observed": "Observed"}
        | {"verdict": verdict_column.column()},
    )


def _graph(
    facts: Facts, rows: pd.DataFrame, names: dict[str, str], relation: str | None, chosen: int
) -> str:
    """In the DOT language. An arrow is labelled with its strength."""
    nodes = {name: i for i, name in enumerate(dict.fromkeys([*rows.premise, *rows.conclusion]))}
    lines = [
        "digraph { rankdir=LR; bgcolor=transparent; nodesep=0.08; ranksep=0.1;",
        'node [shape=box, style="rounded,filled", fontname="sans-serif", fontsize=12, height=0.3,',
        'margin="0.08,0.04", fillcolor="#F4F5F7", fontcolor="#31333F"];',
        f'edge [fontname="sans-serif", fontsize=10, arrowsize=0.6, fontcolor="{style.NEUTRAL}"];',
    ]
    for name, node in nodes.items():
        colour = style.KB if facts.is_kb[relation_id(facts, name)] else style.TEXT
        lines.append(
            f'{node} [label="{dot_text(names[name])}", tooltip=" ", color="{colour}", '
            f"penwidth={4 if name == relation else 1.5}];"
        )
    for at, row in rows.iterrows():
        colour = style.ACCENT if at == chosen else style.NEUTRAL
        lines.append(
            f'{nodes[row.premise]} -> {nodes[row.conclusion]} [label="{row.strength:.2f}", '
            f'color="{colour}", penwidth={0.4 + 1.6 * row.strength:.2f}];'
        )
    return "\n".join([*lines, "}"])


def dot_text(text: str) -> str:
    """A name in short lines, with nothing that DOT would read as an escape or an entity."""
    lines = textwrap.wrap(shortened(text, 48), 18)
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return "\\n".join(line.translate(escapes) for line in lines)
