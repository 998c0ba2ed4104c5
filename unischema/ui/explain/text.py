"""A fact and its sentences as HTML, in which all of the user's text is escaped."""

from collections.abc import Sequence
from html import escape

import pandas as pd
import streamlit as st

from unischema.analysis.evidence import sentences_of
from unischema.charts import style
from unischema.facts.labels import label
from unischema.facts.table import Facts

_SHOWN, _FOLDED = 3, 40
_COLOURS = {"subject": style.ACCENT, "object": style.TRUE}


def show_fact(fact: Sequence[str]) -> None:
    """Its names, in the colours that mark them in sentences."""
    subject, relation, *others = fact
    names = [
        _mark(subject, "subject"),
        f'<span title="{escape(relation)}">{escape(label(relation))}</span>',
        *(_mark(name, "object") for name in others if name),
    ]
    css = "font-size: 1.1rem; font-weight: 600; line-height: 1.7; overflow-wrap: anywhere"
    st.html(f'<div style="{css}">{" &nbsp;".join(names)}</div>')


def show_sentences(facts: Facts, fact: Sequence[str]) -> None:
    """The sentences about the fact's pair, if the data has any, with both mentions marked."""
    draw_sentences(sentences_of(facts, fact), fact)


def draw_sentences(sentences: pd.DataFrame, fact: Sequence[str], *, large: bool = False) -> None:
    rows = sentences.drop_duplicates("sentence")
    blocks = [_quoted(row, fact) for _, row in rows.head(_SHOWN + _FOLDED).iterrows()]
    if large:  # they scroll, so that the buttons below them stay in view
        st.html(f'<div class="sentences" tabindex="0">{"".join(blocks)}</div>')
        return
    if blocks:
        st.html("".join(blocks[:_SHOWN]))
    if folded := blocks[_SHOWN:]:
        with st.expander(f"{len(folded)} more of {len(rows):,} sentences"):
            st.html("".join(folded))


def highlighted(row: pd.Series, fact: Sequence[str]) -> str:
    """A row's sentence as HTML. Without offsets, a name is marked where it first stands."""
    sentence, spans = row["sentence"], []
    for slot, name in zip(_COLOURS, (fact[0], *fact[2:]), strict=False):
        start, end = row[f"{slot}_start"], row[f"{slot}_end"]
        if start < 0:
            start = sentence.find(name)
            end = start + len(name)
        if 0 <= start < end:
            spans.append((start, end, slot))
    pieces, done = [], 0
    for start, end, slot in sorted(spans):
        if start >= done:
            pieces += [escape(sentence[done:start]), _mark(sentence[start:end], slot)]
            done = end
    return "".join(pieces) + escape(sentence[done:])


def _quoted(row: pd.Series, fact: Sequence[str]) -> str:
    source = f' <small style="opacity: 0.65">{escape(row["document"])}</small>'
    css = f"border-left: 3px solid {style.FAINT}; padding-left: 0.6em; margin: 0 0 0.6em"
    return f'<p style="{css}; overflow-wrap: anywhere">{highlighted(row, fact)}{source}</p>'


def _mark(text: str, slot: str) -> str:
    shade = style.translucent(_COLOURS[slot], 0.28)
    css = f"background: {shade}; color: inherit; border-radius: 0.25em; padding: 0.05em 0.25em"
    return f'<mark style="{css}">{escape(text)}</mark>'
