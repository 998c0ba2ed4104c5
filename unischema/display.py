"""How results show in a notebook."""

from html import escape

import pandas as pd


def as_html(headline: str, table: pd.DataFrame, *notes: str) -> str:
    """A bold line, a small table and notes. Users' text in any of them stays text."""
    parts = [f"<p><strong>{escape(headline)}</strong></p>"]
    if len(table):
        parts.append(table.to_html(index=False, float_format="{:.3f}".format, border=0))
    parts += [f"<p>{escape(note)}</p>" for note in notes if note]
    # The classes stop Jupyter from typesetting what stands between two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
