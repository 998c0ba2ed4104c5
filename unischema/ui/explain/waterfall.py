"""A score as a staircase of its components' shares.

It is plain HTML: it changes at every click, and a chart takes a tenth of a second to redraw.
"""

from html import escape

import numpy as np
import pandas as pd

from unischema.model.registry import COMPONENTS
from unischema.ui import literal, theme

_MOST_REASONS = 6


def waterfall(terms: pd.DataFrame) -> str:
    """One step for each component; for a model of one component, for each of its main reasons."""
    steps = _components(terms) if terms["component"].nunique() > 1 else _reasons(terms)
    ends = np.cumsum([0, *(size for _, size, _, _ in steps)])
    places = 100 * (ends - ends.min()) / (np.ptp(ends) or 1)

    def row(step: Step, shown: str, start: float, end: float) -> str:
        name, _, colour, details = step
        bar = f"left: {min(start, end):.1f}%; width: {abs(end - start):.1f}%; background: {colour}"
        track = f'<i class="zero" style="left: {places[0]:.1f}%"></i><i style="{bar}"></i>'
        cells = f"<span>{escape(name)}</span><span>{track}</span><span>{shown}</span>"
        return f'<div title="{escape(details)}">{cells}</div>'

    rows = [row(step, f"{step[1]:+.2f}", *places[i : i + 2]) for i, step in enumerate(steps)]
    whole = "Score θ", ends[-1], theme.NEUTRAL, "The sum of all the steps"
    rows.append(row(whole, f"{ends[-1]:.2f}", places[0], places[-1]))
    return f'<div class="waterfall">{"".join(rows)}</div>'


Step = tuple[str, float, str, str]
"""Its name, size, colour and hover text."""


def _components(terms: pd.DataFrame) -> list[Step]:
    steps = []
    for letter, some in terms.groupby("component", sort=False):
        main = some.head(_MOST_REASONS)
        lines = [
            f"{size:+.2f}  {literal.shortened(reason, 50)}"
            for reason, size in zip(main["reason"], main["contribution"], strict=True)
        ]
        about = COMPONENTS.get(str(letter))
        name = f"{about.title} ({about.letter})" if about else "What the KB's silence tells"
        total = float(some["contribution"].sum())
        steps.append((name, total, theme.component(str(letter)), "\n".join(lines)))
    return steps


def _reasons(terms: pd.DataFrame) -> list[Step]:
    colour = theme.component(terms["component"].iloc[0])
    main, rest = terms[:_MOST_REASONS], terms[_MOST_REASONS:]
    sizes = dict(zip(main["reason"], main["contribution"], strict=True))
    if len(rest):
        sizes[f"{len(rest)} more"] = rest["contribution"].sum()
    return [(reason, size, colour, reason) for reason, size in sizes.items()]
