"""Models and imported rankings, measured against judgments as in the paper's Table 1."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from unischema.analysis.review.comparison import differences, intervals, table
from unischema.analysis.review.grading import Graded, Ranker, grade, split_learnt
from unischema.analysis.review.verdicts import UNJUDGED
from unischema.archive import DAMAGED, kind_of
from unischema.errors import UnischemaError, warn
from unischema.facts.indexing import ones_at
from unischema.facts.reading import Source, read_candidates, read_judgments, read_ranking
from unischema.facts.table import EMPTY
from unischema.metrics import filtered_ranks, rank_summary
from unischema.model import diagnostics, scoring
from unischema.model.model import Model
from unischema.model.pairs import Pairs
from unischema.model.part import Questions, blocks
from unischema.model.storage import load_model

Runs = Model | Source | Mapping[str, Model | Source]

THRESHOLDS = (0.3, 0.5, 0.8)
_CELLS_AT_ONCE = 8_000_000


def evaluate(runs: Runs, judgments: Source, candidates: Source | None = None) -> pd.DataFrame:
    """Average precision against judgments, for each relation, as in the paper's Table 1.

    Each relation is one query, cut at 1,000 answers. Every fact judged true is to be found, any
    other answer counts as wrong, and ties are broken by a hash of the names. Facts that one of the
    models learnt from are left out for all runs.

    Args:
        runs: A model, a model file or a table of `subject relation object score`, or a dictionary
            of several by name.
        judgments: A table of `subject relation object label`.
        candidates: A table of the pairs that models rank. By default, they rank every pair that is
            judged or that one of the tables lists.

    Returns:
        `relation true`, and a column for each run. A lone run's is called `ap`. The last two rows
        are `MAP` and `weighted MAP`.
    """
    runs, judgments, candidates = _opened(runs, judgments, candidates)
    warn(*diagnostics.of_runs(runs, judgments))
    return table(grade(runs, judgments, candidates))


def _opened(
    runs: Runs, judgments: Source, candidates: Source | None
) -> tuple[dict[str, Ranker], pd.DataFrame, pd.DataFrame | None]:
    named = runs if isinstance(runs, Mapping) else {"ap": runs}
    return (
        {name: open_run(run) for name, run in named.items()},
        read_judgments(judgments),
        None if candidates is None else read_candidates(candidates),
    )


def open_run(run: Model | Source) -> Ranker:
    """A model, a model file, or a table of scored facts."""
    if isinstance(run, Model):
        return run
    if isinstance(run, str | Path) and kind_of(Path(run)) in ("model", DAMAGED):
        return load_model(run)
    return read_ranking(run)


def details(runs: Runs, judgments: Source, candidates: Source | None = None) -> list[str]:
    """What goes with the table of `evaluate`: the protocol, intervals, thresholds and sign tests.

    Args:
        runs: As in `evaluate`.
        judgments: As in `evaluate`.
        candidates: As in `evaluate`.

    Returns:
        Lines of plain text, as `unischema evaluate` prints them.
    """
    runs, judgments, candidates = _opened(runs, judgments, candidates)
    graded = grade(runs, judgments, candidates)
    spread = intervals(graded)
    lines = [next(iter(graded.values())).protocol]
    models = [run for run in runs.values() if isinstance(run, Model)]
    for name, run in runs.items():
        means = spread[spread["run"] == name].to_dict("records")
        lines.append(
            f"{name}: " + ", ".join(f"{m['measure']} {m['value']:.3f}{_within(m)}" for m in means)
        )
        lines += _mismatches(name, run, graded[name], judgments)
        lines += [
            f"  probability >= {row.threshold}: precision {row.precision:.2f}  "
            f"recall {row.recall:.2f}  ({row.kept:,} kept, {row.unjudged:,} of them unjudged)"
            for row in at_thresholds(graded[name]).itertuples()
        ]
        if isinstance(run, Model) and run.facts.is_graph and run.uses_graph:
            ranks = rank_summary(_entity_ranks(run, judgments, models))
            lines.append("  filtered " + ", ".join(f"{k} {v:.3f}" for k, v in ranks.items()))
    lines += [
        f"{d['better']} over {d['worse']}: weighted MAP {d['difference']:+.3f}{_within(d)}; "
        f"better on {d['wins']} relations, worse on {d['losses']}, sign test p = {d['p']:.2g}"
        for d in differences(graded).to_dict("records")
    ]
    return lines


def _mismatches(name: str, run: Ranker, graded: Graded, judgments: pd.DataFrame) -> list[str]:
    """Signs that a low figure comes from names that differ between the files."""
    lines = diagnostics.of_runs({name: run}, judgments)
    if not lines and (graded.answers["verdict"] == UNJUDGED).all():
        lines.append("None of its answers is judged. Check that the names and columns match.")
    lines = [f"  {line}" for line in lines]
    if isinstance(run, Model):
        names = pd.Index(judgments["relation"]).unique()
        lacking = {
            "relations": names.difference(run.facts.relations),
            "names": Pairs.of_names(run.facts, judgments).new_entities,
        }
        lines += [
            f"  Judged {what} that training never saw: {len(new):,}, such as {new[0]!r}."
            for what, new in lacking.items()
            if len(new)
        ]
    return lines


def at_thresholds(graded: Graded, thresholds: tuple[float, ...] = THRESHOLDS) -> pd.DataFrame:
    """`threshold kept unjudged precision recall`, with no rows for a run without probabilities."""
    answers, rows = graded.answers, []
    for threshold in thresholds if answers["probability"].notna().any() else ():
        kept = answers[answers["probability"].astype(float) >= threshold]
        hits, unjudged = kept["hit"].sum(), (kept["verdict"] == UNJUDGED).sum()
        rows.append(
            (threshold, len(kept), unjudged, hits / max(len(kept), 1), hits / len(graded.hits))
        )
    return pd.DataFrame(rows, columns=["threshold", "kept", "unjudged", "precision", "recall"])


def link_prediction(model: Model, judgments: Source) -> dict[str, float]:
    """Filtered MRR and Hits@k of the facts judged true, as subject and as object.

    Each is ranked among all entities, bar those that make an observed or another true fact, and in
    the middle of its tie. A fact with a name that the model lacks is never found.

    Args:
        model: A model of a graph.
        judgments: A table of `subject relation object label`.

    Returns:
        `MRR`, `Hits@1`, `Hits@3` and `Hits@10`.
    """
    return rank_summary(_entity_ranks(model, read_judgments(judgments), [model]))


def _entity_ranks(model: Model, judgments: pd.DataFrame, compared: list[Model]) -> np.ndarray:
    facts, n = model.facts, len(model.facts.entities)
    tested, learnt = (
        some[some["label"].fillna(False) & (some["object"] != "")]
        for some in split_learnt(judgments, compared)
    )
    if tested.empty or facts.arity != 2:
        raise UnischemaError(
            "There is no subject and object to rank. Judge some unobserved binary facts true."
        )
    rows, relations = facts.cells
    asked = _triples(model, tested)
    known = np.vstack([np.c_[facts.pairs[rows], relations], _triples(model, learnt), asked])
    known = known[(known != EMPTY).all(axis=1)]
    ranks = [np.full(2 * (len(tested) - len(asked)), np.inf)]
    for slot in (0, 1):
        keys, question = np.unique(known[:, 2] * n + known[:, 1 - slot], return_inverse=True)
        ruled_out = ones_at(question, known[:, slot], (len(keys), n))
        own = question[len(known) - len(asked) :]
        wanted, distinct = ones_at(own, asked[:, slot], ruled_out.shape), np.unique(own)
        for block in blocks(len(distinct), max(1, _CELLS_AT_ONCE // n)):
            some = distinct[block]
            scores = scoring.answers(
                model, Questions(keys[some] // n, keys[some] % n, slot, np.arange(n))
            )
            true, other = wanted[some].toarray() > 0, ruled_out[some].toarray() == 0
            ranks += [
                filtered_ranks(s[t], s[o]) for s, t, o in zip(scores, true, other, strict=True)
            ]
    return np.concatenate(ranks)


def _triples(model: Model, frame: pd.DataFrame) -> np.ndarray:
    """(facts, 3) subject, object and relation ids, of the facts whose names the model has."""
    facts = model.facts
    relations = facts.find_relations(frame["relation"])
    entities = Pairs.of_names(facts, frame).entities
    known = (relations >= 0) & (entities < len(facts.entities)).all(axis=1)
    return np.c_[entities, relations][known].astype(np.int64)


def _within(row: Mapping) -> str:
    return "" if np.isnan(row["low"]) else f" (95% interval {row['low']:.3f} to {row['high']:.3f})"
