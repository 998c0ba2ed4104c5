"""Each feature through the API and the command, at four sizes, with peak memory.

python -m benchmarks.features DATA [SIZE ...]
"""

import gc
import gzip
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

import unischema
from benchmarks.common import compile_kernels, duration, table, timed
from unischema.analysis.maps import pca_map
from unischema.analysis.spaces import space_of
from unischema.errors import Cancelled
from unischema.facts import export
from unischema.facts.reading import Upload
from unischema.facts.synthetic import synthetic_world
from unischema.progress import Progress, ignore
from unischema.threads import serial_blas
from unischema.training.defaults import resolve
from unischema.training.plan import plan

SIZES = {"wordnet": 0, "nyt": 0, "1.2 M": 1_200_000, "12 M": 12_000_000}
EPOCHS = {
    "F by BPR": {"components": "F"},
    "F by ALS": {"components": "F", "optimizer": "als"},
    "F by NMF": {"components": "F", "optimizer": "nmf"},
} | {c: {"components": c} for c in "NEPWSKRQ"}


def write_facts(size: str, data: Path, path: Path) -> None:
    if SIZES[size]:
        facts = synthetic_world(SIZES[size]).facts
    else:
        facts = (
            unischema.read_facts(data / "nyt/facts.tsv")
            if size == "nyt"
            else unischema.load_sample(size)
        )
    with path.open("wb") as file:
        export.write_tsv(facts.to_frame(), file)


def through_the_api(path: Path) -> dict[str, str]:
    """One user's whole path, in a process of its own, so that its peak memory is its own."""
    compile_kernels()
    found: dict[str, str] = {}

    def step(name: str, work, *arguments, **options):
        result, seconds = timed(work, *arguments, **options)
        found[name] = duration(seconds)
        return result

    facts = step("read TSV", unischema.read_facts, path)
    stages: dict[str, float] = {}
    model = step(
        "train, default",
        unischema.train,
        facts,
        watch=lambda p: stages.setdefault(p.stage, time.perf_counter()),
    )
    found["of which weights and calibration"] = duration(
        stages["Done"] - stages["Weighing and calibrating"]
    )
    step("save", unischema.save_model, model, path.with_suffix(".model"))
    del model
    gc.collect()
    model = step("load", unischema.load_model, path.with_suffix(".model"))
    kb = facts.relations[facts.is_kb][np.argsort(-facts.support[facts.is_kb])]
    best = step("predict one relation, first", unischema.predict, model, relation=kb[0])
    step("predict another", unischema.predict, model, relation=kb[1])
    step("predict all KB relations", unischema.predict, model, kind="kb")
    fact = best.iloc[0, :3].tolist()
    step("predict for an entity", unischema.predict, model, entity=fact[0])
    step("explain", lambda: unischema.explain(model, *fact).terms)
    step("nearest relations", unischema.neighbors, model, relation=kb[0])
    step("nearest pairs", unischema.neighbors, model, pair=fact[::2])
    step("map of relations", lambda: pca_map(space_of(model, "relation")))
    step("implications", unischema.implications, model, kb[0])
    step("evaluate 1,000 judgments", unischema.evaluate, model, best.iloc[:, :3].assign(label=1))
    best.iloc[:1, :3].to_json(path.with_suffix(".json"), orient="values")
    found["peak memory of all the above"] = (
        f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB"
    )
    return found


def epochs(path: Path) -> dict[str, str]:
    compile_kernels()
    facts, found = unischema.read_facts(path), {}
    for name, options in EPOCHS.items():
        (fit,) = plan(resolve(unischema.Settings(**options), facts), facts)
        with serial_blas:
            learner = fit.start(facts, ignore)
            times = [timed(list, learner.epoch(0))[1] for _ in range(2 if len(facts) > 1e6 else 3)]
        found[f"one epoch of {name}"] = duration(min(times))
        del learner
    return found | {
        "Cancel, at worst": duration(max(cancel_time(facts, after) for after in (0.1, 0.5, 2)))
    }


def cancel_time(facts: unischema.Facts, after: float) -> float:
    """From the click, `after` seconds per million facts into the default training, to its end."""
    click = time.perf_counter() + after * max(0.5, len(facts) / 1e6)

    def watch(progress: Progress) -> None:
        if time.perf_counter() > click:
            raise Cancelled

    with suppress(Cancelled):
        unischema.train(facts, watch=watch)
    return time.perf_counter() - click


def commands(path: Path) -> dict[str, str]:
    found = {}
    model = str(path.with_suffix(".model"))
    subject, relation, object = pd.read_json(path.with_suffix(".json"), dtype=False).iloc[0]
    for name, arguments in {
        "--help": ["--help"],
        "facts": ["facts", str(path)],
        "train --preset fast": ["train", str(path), "--preset", "fast", "-o", f"{model}2"],
        "predict --relation": ["predict", model, "--relation", relation],
        "neighbors --relation": ["neighbors", model, "--relation", relation],
        "explain": ["explain", model, subject, relation, object],
    }.items():
        run = partial(
            subprocess.run,
            [sys.executable, "-m", "unischema", *arguments],
            check=True,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        rounds = 3 if path.stat().st_size < 20e6 else 1
        found[f"`unischema {name}`"] = duration(np.median([timed(run)[1] for _ in range(rounds)]))
    return found


def readers(facts: unischema.Facts) -> Iterator[tuple[str, str]]:
    frame = facts.to_frame()
    ids = frame.apply(lambda names: "<urn:x:" + pd.Series(names.factorize()[0]).astype("str") + ">")
    files = {
        "tsv": export.to_tsv(frame),
        "tsv.gz": gzip.compress(export.to_tsv(frame)),
        "csv": export.to_csv(frame),
        "xlsx": export.to_xlsx(frame),
        "jsonl": frame.to_json(orient="records", lines=True).encode(),
        "parquet": frame.to_parquet(),
        "nt": (ids["subject"] + ids["relation"] + ids["object"] + " .\n").str.cat().encode(),
    }
    for ending, content in files.items():
        times = [
            timed(unischema.read_facts, Upload(f"facts.{ending}", content))[1] for _ in range(2)
        ]
        yield ending, duration(min(times))


def extraction(sentences: int) -> list[str]:
    """Generated news-length sentences with three of 100,000 names each, twenty to a document."""
    random = np.random.default_rng(0)
    names = synthetic_world(1_200_000).facts.entities[:100_000].to_numpy()
    words = (
        unischema.load_sample("wordnet").entities.str.extract(r"^([a-z]+)$")[0].dropna().to_numpy()
    )
    tokens = words[random.zipf(1.3, (sentences, 22)) % len(words)]
    tokens[:, [0, 7, 13]] = random.choice(names, (sentences, 3))
    lines = np.array([" ".join(row) + "." for row in tokens], object)
    documents = pd.DataFrame({"text": [" ".join(some) for some in lines.reshape(-1, 20)]})
    kb = unischema.read_facts(
        pd.DataFrame({"subject": names, "relation": "r", "object": names[::-1]})
    )
    found, seconds = timed(unischema.extract, documents, kb)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return [
        f"{sentences:,}",
        f"{len(found.facts):,}",
        f"{sentences / seconds:,.0f}",
        f"{peak:.1f} GB",
    ]


def apart(work, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def main(data: Path, sizes: list[str]) -> None:
    columns = {}
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "facts.tsv")
            apart(write_facts, size, data, path)
            columns[size] = {}
            for measure in (through_the_api, epochs, commands):
                columns[size] |= (found := apart(measure, path))
                print(size, found, file=sys.stderr)
    table(["", *sizes], pd.DataFrame(columns).itertuples())
    if "nyt" in sizes:
        table(["nyt as", "read in"], readers(unischema.read_facts(data / "nyt/facts.tsv")))
        headings = ["sentences", "facts found", "sentences a second", "peak memory"]
        table(headings, (apart(extraction, n) for n in (100_000, 1_000_000)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or list(SIZES))
