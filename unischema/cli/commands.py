"""One function per command, with its options as arguments. Each imports only what it needs."""

import math
import sys
from pathlib import Path
from typing import Any

import numpy as np

from unischema.cli.output import SCREENFUL, print_parts, print_table, progress_bar, report
from unischema.errors import UnischemaError
from unischema.facts import reading
from unischema.facts.table import Facts
from unischema.model.file import check_destination, load_model, save_model
from unischema.model.part import blocks
from unischema.model.settings import settings_for

_ROWS_AT_ONCE = 500_000


def app(**options: Any) -> None:
    from unischema.ui.launch import launch

    launch(**options)


def facts(files: list[str], columns: str | None, sentences: bool, output: str | None) -> None:
    table, read = _load(files, columns)
    report(*read)
    print_table(table, output, sentences=sentences)


def extract(
    texts: list[str],
    kb: str,
    entities: str | None,
    spacy: str | None,
    sentences: bool,
    output: str | None,
) -> None:
    from unischema.facts import extraction

    try:
        known, read = _load([kb], None)
    except reading.AmbiguousColumns as error:
        raise error.needing_header(("subject", "relation", "object")) from None
    with progress_bar(*read) as watch:
        extracted = extraction.extract(texts, known, entities, spacy, watch)
    report(*extracted.report.summary())
    print_table(extracted.facts, output, sentences=sentences)


def train(
    files: list[str],
    columns: str | None,
    output: str,
    preset: str,
    judgments: str | None,
    attributes: str | None,
    search: float | None,
    **overrides: Any,
) -> None:
    from unischema.analysis import shortcomings
    from unischema.analysis.estimates import basis
    from unischema.api import described
    from unischema.training.train import train as fit

    settings = settings_for(preset, **overrides)
    check_destination(Path(output))  # now, so that a slip does not cost the wait
    if search is not None and not 0 < search < math.inf:
        raise UnischemaError(f"--search is {search:g}. Give a number of seconds above 0.")
    judged = None if judgments is None else reading.read_judgments(judgments)
    table, read = _load(files, columns)
    if judged is not None:
        read += shortcomings.of_names(table, judged, "the judgments")
    if attributes is not None:
        table = described(table, attributes, settings)
    if search is not None:
        from unischema.training import tuning

        with progress_bar(*read) as watch:
            found = tuning.search(table, settings, seconds=search, watch=watch)
        report(found.trials.to_string(index=False, float_format="{:.3f}".format))
        settings, read = found.best, []
    with progress_bar(*read) as watch:
        model = fit(table, settings, judgments=judged, watch=watch)
    save_model(model, output)
    if model.validation:
        report(model.validation.protocol, *model.validation.summary())
    report(*shortcomings.of_model(model))
    if model.calibration:
        report(basis(model))
    report(*model.why_no_probability(np.arange(len(model.facts.relations))))
    report(f"Saved a model of the components {model.settings.components} as {output}.")


def predict(
    model: str,
    candidates: str | None,
    judgments: str | None,
    completeness: float | None,
    evidence: bool,
    output: str | None,
    **selection: Any,
) -> None:
    from unischema.analysis import shortcomings
    from unischema.analysis.estimates import basis
    from unischema.analysis.predictions import rank
    from unischema.analysis.typed_patterns import summary
    from unischema.training.feedback.adaptation import adapt, with_completeness

    trained = load_model(model)
    asked = None if candidates is None else reading.read_candidates(candidates)
    if completeness is not None:
        trained = with_completeness(trained, completeness)
    notes = []
    if judgments is not None:
        judged = reading.read_judgments(judgments)
        notes = shortcomings.of_names(trained.facts, judged, "the judgments")
        trained = adapt(trained, judged)
    ranking = rank(trained, candidates=asked, unjudged=judgments is not None, **selection)
    report(*notes, *ranking.notes, *ranking.unrated)
    if len(new := ranking.new_entities):
        report(f"Names that training never saw: {len(new):,}, such as {new[0]!r}.")
    if asked is not None and "pattern" in asked:
        report(*summary(trained, asked["pattern"]))
    if ranking.probabilities is not None:
        if (threshold := selection["threshold"]) is not None:
            kept = ranking.at_threshold(threshold)
            report(f"{kept.kept:,} kept: {kept.sentence()}." if kept.kept else "None is kept.")
        report(basis(trained))
    on_screen = output is None and sys.stdout.isatty()
    if on_screen and selection["top"] is None and len(ranking) > SCREENFUL:
        report(f"The best {SCREENFUL} of {len(ranking):,}. For more, give --top or --output.")
        ranking = ranking[:SCREENFUL]
    if evidence:
        from unischema.analysis.evidence import with_evidence

        # All at once, so that every row has the same columns.
        print_table(with_evidence(trained, ranking.to_frame(), asked), output)
    elif output is not None:
        print_table(ranking.to_frame(), output)
    else:
        print_parts(ranking[part].to_frame() for part in blocks(len(ranking) or 1, _ROWS_AT_ONCE))


def neighbors(model: str, output: str | None, **options: Any) -> None:
    from unischema.analysis import neighbours

    print_table(neighbours.neighbors(load_model(model), **options), output)


def explain(
    model: str, subject: str, relation: str, others: list[str], output: str | None, **options: Any
) -> None:
    from unischema.analysis import explanation

    found = explanation.explain(load_model(model), subject, relation, *others, **options)
    print_table(found.terms, output)
    report(*found.summary())


def implications(model: str, relation: str | None, top: int, output: str | None) -> None:
    from unischema.analysis import implications

    print_table(implications.implications(load_model(model), relation, top), output)


def evaluate(runs: list[str], judgments: str, candidates: str | None, output: str | None) -> None:
    from unischema.analysis import evaluation
    from unischema.api import open_run

    stems = [Path(run).stem for run in runs]
    names = stems if len({*stems, "relation", "true"}) == len(runs) + 2 else runs
    inputs = (
        {name: open_run(run) for name, run in zip(names, runs, strict=True)},
        reading.read_judgments(judgments),
        None if candidates is None else reading.read_candidates(candidates),
    )
    print_table(evaluation.evaluate(*inputs), output)
    report(*evaluation.details(*inputs))


def suspects(files: list[str], columns: str | None, top: int, output: str | None) -> None:
    from unischema.analysis import suspects

    table, read = _load(files, columns)
    with progress_bar(*read) as watch:
        found = suspects.suspects(table, top=top, watch=watch)
    print_table(found, output)


def _load(files: list[str], columns: str | None) -> tuple[Facts, list[str]]:
    """The facts, and the lines that report on reading them."""
    loaded = reading.load(*files, columns=columns)
    return loaded.facts, loaded.report.summary()
