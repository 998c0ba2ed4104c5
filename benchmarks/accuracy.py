"""The paper's benchmark and raw text, against their judgments. Means over five seeds."""

import sys
from pathlib import Path

import pandas as pd

import unischema
from benchmarks.common import SEEDS, Judged, table
from unischema.facts.labels import label
from unischema.model import encoder

SUMMARY = ["MAP", "weighted MAP", "precision 0.5", "recall 0.5", "precision 0.8", "recall 0.8"]


def mean_figures(
    data: Judged, facts: unischema.Facts, preset: str, candidates: pd.DataFrame | None = None
) -> pd.Series:
    runs = []
    for seed in SEEDS:
        model = unischema.train(facts, preset, seed=seed)
        runs.append(data.figures(model, candidates))
        runs[-1]["held-out patterns"] = model.validation.map("text", weighted=True)
    return pd.concat(runs, axis="columns").mean(axis="columns")


def as_new_pairs(nyt: Judged) -> pd.Series:
    """Training never sees the test pairs; each is then given as two names and its patterns."""
    rows = nyt.facts.to_frame().merge(nyt.pairs, how="left", indicator=True)
    is_test = rows.pop("_merge") == "both"
    patterns = rows[is_test].drop(columns="kind").rename(columns={"relation": "pattern"})
    candidates = nyt.pairs.merge(patterns, how="left").fillna("")
    return mean_figures(nyt, unischema.read_facts(rows[~is_test]), "default", candidates)


def main(data: Path) -> None:
    nyt, text = Judged(data / "nyt"), Judged(data / "redocred")
    presets = ["default", "pretrained"] if encoder.is_installed() else ["default"]
    ours = {preset: mean_figures(nyt, nyt.facts, preset) for preset in presets}
    baselines = {path.stem: path for path in sorted((nyt.folder / "baselines").iterdir())}
    theirs = unischema.evaluate(baselines, nyt.judgments).set_index("relation")
    per_relation = theirs.join(pd.DataFrame(ours))
    table(
        ["relation", *per_relation.columns],
        (
            [label(name), true, *(f"{ap:.2f}" for ap in aps)]
            for name, true, *aps in per_relation.itertuples()
        ),
    )

    documents = (text.folder / name for name in ("documents.jsonl", "kb.tsv", "entities.tsv"))
    rows = {f"nyt, {preset}": figures for preset, figures in ours.items()}
    rows["nyt, test pairs scored as new"] = as_new_pairs(nyt)
    rows["redocred, from raw text"] = mean_figures(
        text, unischema.extract(*documents).facts, "default"
    )
    columns = [*SUMMARY, "held-out patterns"]
    table(["", *columns], ([name, *figures[columns]] for name, figures in rows.items()))

    papers_f = unischema.train(nyt.facts, "paper", components="F").validation
    print(f"\nHeld-out patterns under the paper's F: {papers_f.map('text', weighted=True):.3f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
