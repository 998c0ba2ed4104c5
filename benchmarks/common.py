"""Timing, tables and data, for every section."""

import socket
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil

import unischema
from unischema.facts.reading import read_candidates, read_judgments
from unischema.facts.synthetic import synthetic_world

SEEDS = range(5)
warnings.simplefilter("ignore", unischema.UnischemaWarning)  # some test pairs have no fact


def timed[T](work: Callable[..., T], *arguments: Any, **options: Any) -> tuple[T, float]:
    start = time.perf_counter()
    result = work(*arguments, **options)
    return result, time.perf_counter() - start


def side_by_side(*works: Callable[[], Any], rounds: int = 5) -> np.ndarray:
    """The median seconds of each. They take turns, so a noisy moment hurts all alike."""

    def turn(work: Callable[[], Any]) -> float:
        time.sleep(0.3)  # the last one's idle BLAS threads spin for a while
        return timed(work)[1]

    return np.median([[turn(work) for work in works] for _ in range(rounds)], axis=0)


def table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print a Markdown table, each row as soon as it is ready."""
    print(f"\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}", flush=True)
    for row in rows:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def compile_kernels() -> None:
    """So that no timing includes the one-off compilation."""
    facts = synthetic_world(20_000).facts
    unischema.train(facts, components="NFEPC", optimizer="bpr+als", epochs=1, dim=4)


class Judged:
    """A data set with pairs to rank and judgments of them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.pairs = read_candidates(folder / "test-pairs.tsv")
        self.judgments = read_judgments(folder / "judgments.tsv")

    @cached_property
    def facts(self) -> unischema.Facts:
        return unischema.read_facts(self.folder / "facts.tsv")

    def figures(self, model: unischema.Model, candidates: pd.DataFrame | None = None) -> pd.Series:
        """AP by relation, MAP and weighted MAP, and precision and recall at two thresholds."""
        ranking = unischema.predict(
            model,
            relation=self.judgments["relation"].unique().tolist(),
            candidates=self.pairs if candidates is None else candidates,
            top=0,
        )
        found = unischema.evaluate(ranking, self.judgments).set_index("relation")["ap"]
        true = self.judgments[self.judgments["label"]]
        for threshold in (0.5, 0.8) if model.calibration else ():
            kept = ranking[ranking["probability"] >= threshold]
            hits = len(kept.merge(true))
            found[f"precision {threshold}"] = hits / max(len(kept), 1)
            found[f"recall {threshold}"] = hits / len(true)
        return found


@contextmanager
def server(
    *options: str, workspace: Path | None = None, environment: Mapping[str, str] | None = None
) -> Iterator[tuple[str, psutil.Process]]:
    """The explorer on a free port of loopback: its host and port, and its process."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "unischema", "app", "--no-browser", "--port", str(port)]
        command += ["--workspace", str(workspace or folder), *options]
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        try:
            for _ in range(6000):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.02)
            yield f"127.0.0.1:{port}", psutil.Process(process.pid)
        finally:
            process.kill()
            process.wait()
