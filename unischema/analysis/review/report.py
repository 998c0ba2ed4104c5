"""One HTML page on a run, with no script and nothing to fetch, to send to a colleague."""

from collections.abc import Mapping
from dataclasses import fields

import pandas as pd

from unischema.analysis.evidence import observed_text
from unischema.analysis.review import comparison, curves, mistakes
from unischema.analysis.review.grading import Graded
from unischema.analysis.review.slices import SLICINGS, slices
from unischema.analysis.review.verdicts import verdicts_of
from unischema.facts.labels import label
from unischema.facts.table import arguments_in
from unischema.model.model import Model
from unischema.model.pairs import Pairs

EXAMPLES, MOST_TAGGED = 25, 500


def report(
    name: str,
    model: Model,
    graded: Mapping[str, Graded],
    judgments: pd.DataFrame | None = None,
    *,
    data: str = "",
) -> str:
    """One HTML page with a run's settings, figures, charts and examples.

    Args:
        name: The run's name in `graded`.
        model: The run's model.
        graded: Graded runs by name, as `grade` returns them. Any others are compared with this one.
        judgments: Judgments, of which those with a tag or a note are listed.
        data: The data set's name, for the heading.

    Returns:
        The page as text. It has no script and fetches nothing.
    """
    import jinja2

    own = graded[name]
    facts, leading = mistakes.facts_seen(model, own), mistakes.leading(own)

    def examples(frame: pd.DataFrame) -> list[dict]:
        observed = observed_text(Pairs.of_names(facts, frame))
        others = [" · ".join(filter(None, n)) for n in frame[arguments_in(frame)[1:]].to_numpy()]
        return frame.assign(observed=observed, others=others).to_dict("records")

    tagged = _tagged(judgments)
    confused = mistakes.confusions(own, model.facts).value_counts(["relation", "instead"])
    settings = {
        s.metadata["title"]: getattr(model.settings, s.name) for s in fields(model.settings)
    }
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    templates.filters |= {"label": label, "number": _number}
    return templates.get_template("report.html").render(
        name=name,
        data=data,
        model=model,
        own=own,
        settings={title: value for title, value in settings.items() if value is not None},
        runs=list(graded),
        table=comparison.table(graded).to_numpy().tolist(),
        intervals=comparison.intervals(graded).to_dict("records"),
        differences=comparison.differences(graded).to_dict("records"),
        curves=[curves.precision_recall(run).to_numpy().tolist() for run in graded.values()],
        reliability=curves.reliability(own).to_dict("records"),
        slices={by: slices(leading, facts, by).to_dict("records") for by in SLICINGS},
        confused=list(confused.head(EXAMPLES).items()),
        swapped=examples(mistakes.swapped(own, model.facts).head(EXAMPLES)),
        wrong=examples(mistakes.wrong(own.answers).head(EXAMPLES)),
        missed=examples(mistakes.missed(own.answers).head(EXAMPLES)),
        tagged=examples(tagged.head(MOST_TAGGED)) if len(tagged) else [],
        tags=list(tagged["tag"].value_counts().items()) if len(tagged) else [],
        all_tagged=len(tagged),
    )


def _tagged(judgments: pd.DataFrame | None) -> pd.DataFrame:
    if judgments is None:
        return pd.DataFrame()
    texts = judgments.reindex(columns=["tag", "note"], fill_value="").fillna("")
    tagged = judgments.assign(**texts)[(texts != "").any(axis="columns")]
    return tagged.assign(verdict=verdicts_of(tagged, judgments)).sort_values("tag", kind="stable")


def _number(value: float, digits: int = 3) -> str:
    return f"{value:,.{digits}f}" if abs(value) < float("inf") else "–"
