"""Precision against recall."""

from collections.abc import Mapping
from itertools import cycle

import plotly.graph_objects as go

from unischema.analysis.catalogue import label_of
from unischema.analysis.evaluation import open_run
from unischema.analysis.review.curves import precision_recall
from unischema.analysis.review.grading import Graded, grade, grade_held_out
from unischema.charts import style
from unischema.charts.escaping import escaped
from unischema.errors import UnischemaError
from unischema.facts.reading import Source, read_candidates, read_judgments
from unischema.model.model import Model

_FINE_LEVELS = 201


def plot_precision_recall(
    runs: Model | Source | Mapping[str, Model | Source],
    judgments: Source | None = None,
    candidates: Source | None = None,
    *,
    relation: str | None = None,
) -> go.Figure:
    """Draw the paper's 11-point curve of precision against recall, averaged over the relations.

    Args:
        runs: As in `evaluate`.
        judgments: As in `evaluate`. Without them, models are tested on their held-out facts.
        candidates: As in `evaluate`.
        relation: Draw the whole curve of this relation alone. Give its name or its label.

    Returns:
        A Plotly figure, with one line for each run.
    """
    named = runs if isinstance(runs, Mapping) else {"Run": runs}
    opened = {name: open_run(run) for name, run in named.items()}
    models = {name: run for name, run in opened.items() if isinstance(run, Model)}
    if judgments is not None:
        asked = None if candidates is None else read_candidates(candidates)
        graded = grade(opened, read_judgments(judgments), asked)
    elif len(models) < len(opened) or candidates is not None:
        raise UnischemaError("Rankings and candidates are tested on judgments. Give judgments.")
    else:
        graded = {name: grade_held_out(model) for name, model in models.items()}
    if len({run.test for run in graded.values()}) > 1:
        raise UnischemaError("These runs held out different facts. Give judgments to test them on.")
    if relation is not None:
        graded = {name: _only(run, relation, opened[name]) for name, run in graded.items()}
    return precision_curves(graded, in_full=relation is not None)


def precision_curves(graded: Mapping[str, Graded], *, in_full: bool = False) -> go.Figure:
    """Each run's 11 points. They are joined by straight lines, or `in_full` by the whole curve."""
    traces = []
    for (name, run), colour in zip(graded.items(), cycle(style.SERIES)):
        curve = precision_recall(run)
        traces.append(
            {
                "x": curve["recall"],
                "y": curve["precision"],
                "name": escaped(name, 40),
                "mode": "markers" if in_full else "lines+markers",
                "marker": {"size": 9, "color": colour},
                "hovertemplate": "Precision %{y:.2f} at recall %{x:.1f}",
            }
        )
        if in_full:
            fine = precision_recall(run, _FINE_LEVELS)
            traces.append(
                {"x": fine["recall"], "y": fine["precision"], "mode": "lines", "hoverinfo": "skip"}
                | {"line": {"color": colour, "shape": "vh"}, "showlegend": False}
            )
    layout = unit_square("Recall", "Precision") | {"showlegend": len(graded) > 1}
    return style.figure(traces, layout)


def unit_square(across: str, up: str) -> dict:
    """Two titled axes from 0 to 1."""
    return {
        "xaxis": {"title": across, "range": [-0.03, 1.03], "dtick": 0.2},
        "yaxis": {"title": up, "range": [-0.03, 1.04], "dtick": 0.2},
    }


def _only(graded: Graded, relation: str, run: object) -> Graded:
    for name in graded.hits["relation"].unique():
        if relation == name or (isinstance(run, Model) and relation == label_of(run.facts, name)):
            return graded.only([name])
    raise UnischemaError(f"No fact of {relation!r} was to be found, so it has no curve.")
