"""One function per command, with its options as arguments. Each imports only what it needs."""

import sys
from pathlib import Path
from typing import Any

import numpy as np

import unischema
from unischema.cli.file_options import Given, file_options
from unischema.cli.output import SCREENFUL, print_parts, print_table, report, reporting
from unischema.facts import reading
from unischema.facts.reading.options import value_for
from unischema.facts.table import Facts
from unischema.model import diagnostics
from unischema.model.part import blocks
from unischema.model.registry import in_words
from unischema.model.settings import settings_for
from unischema.model.storage import check_destination, load_model, save_model

_ROWS_AT_ONCE = 500_000


def app(**options: Any) -> None:
    from unischema.ui.launch import launch

    launch(**options)


def facts(files: list[str], reading_options: Given, sentences: bool, output: str | None) -> None:
    table, read = _load(files, reading_options)
    report(*read)
    print_table(table, output, sentences=sentences)


def extract(
    texts: list[str],
    kb: str,
    entities: str | None,
    spacy: str | None,
    reading_options: Given,
    sentences: bool,
    output: str | None,
) -> None:
    from unischema.facts import extraction

    options = file_options(reading_options, [kb, *texts, *filter(None, [entities])])
    encoding = options.pop("encoding", None)
    known = reading.load(kb, encoding=value_for(encoding, Path(kb).name, kb), **options)
    with reporting(*known.report.lines()) as watch:
        extracted = extraction.extract(texts, known.facts, entities, spacy, watch, encoding)
    report(*extracted.report.summary())
    print_table(extracted.facts, output, sentences=sentences)


def train(
    files: list[str],
    reading_options: Given,
    output: str,
    preset: str,
    judgments: str | None,
    attributes: str | None,
    search: float | None,
    **changes: Any,
) -> None:
    from unischema.analysis.estimates import basis

    settings = settings_for(preset, **changes)
    given: dict[str, Any] = {"judgments": judgments, "attributes": attributes}
    check_destination(Path(output))  # now, so that a slip does not cost the wait
    table, read = _load(files, reading_options)
    if search is not None:
        with reporting(*read) as watch:
            found = unischema.search(table, settings, seconds=search, watch=watch, **given)
        report(found.trials.to_string(index=False, float_format="{:.3f}".format))
        settings, read = found.best, []
    with reporting(*read) as watch:
        model = unischema.train(table, settings, watch=watch, **given)
    save_model(model, output)
    if model.validation:
        report(model.validation.protocol, *model.validation.summary())
    if model.calibration:
        report(basis(model))
    report(*diagnostics.why_no_probability(model, np.arange(len(model.facts.relations))))
    report(f"Saved a model of {in_words(model.settings.components or '')} as {output}.")


def predict(
    model: str,
    candidates: str | None,
    judgments: str | None,
    completeness: float | None,
    evidence: bool,
    output: str | None,
    **selection: Any,
) -> None:
    from unischema.analysis.estimates import basis
    from unischema.analysis.predictions import rank, updated
    from unischema.analysis.typed_patterns import summary

    asked = None if candidates is None else reading.read_candidates(candidates)
    with reporting() as watch:
        trained = updated(load_model(model), judgments, completeness)
        ranking = rank(
            trained, candidates=asked, unjudged=judgments is not None, watch=watch, **selection
        )
    report(*ranking.notes, *ranking.unrated)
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
    print_table(load_model(model).neighbors(**options), output)


def explain(
    model: str, subject: str, relation: str, others: list[str], output: str | None, **options: Any
) -> None:
    found = load_model(model).explain(subject, relation, *others, **options)
    print_table(found.terms, output)
    report(*found.summary())


def implications(model: str, relation: str | None, top: int, output: str | None) -> None:
    with reporting() as watch:
        found = load_model(model).implications(relation, top, watch=watch)
    print_table(found, output)


def evaluate(runs: list[str], judgments: str, candidates: str | None, output: str | None) -> None:
    from unischema.analysis.evaluation import details, open_run
    from unischema.analysis.review.comparison import table
    from unischema.analysis.review.grading import grade

    stems = [Path(run).stem for run in runs]
    names = stems if len({*stems, "relation", "true"}) == len(runs) + 2 else runs
    inputs = (
        {name: open_run(run) for name, run in zip(names, runs, strict=True)},
        reading.read_judgments(judgments),
        None if candidates is None else reading.read_candidates(candidates),
    )
    print_table(table(grade(*inputs)), output)
    report(*details(*inputs))


def suspects(files: list[str], reading_options: Given, top: int, output: str | None) -> None:
    table, read = _load(files, reading_options)
    with reporting(*read) as watch:
        found = unischema.suspects(table, top=top, watch=watch)
    print_table(found, output)


def _load(files: list[str], reading_options: Given) -> tuple[Facts, list[str]]:
    """The facts, and the lines that report on reading them."""
    with reporting() as watch:
        loaded = reading.load(*files, watch=watch, **file_options(reading_options, files))
    return loaded.facts, loaded.report.summary()
