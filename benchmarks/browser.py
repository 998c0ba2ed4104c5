"""The explorer in Chromium: launch times, the time to answer an action, and the server's memory.

python -m benchmarks.browser DATA [launch] [nyt] [cdr] [large] [memory]
"""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, sync_playwright

import unischema
from benchmarks.common import duration, server, table
from unischema.facts.synthetic import synthetic_world
from unischema.workspace import Workspace

WORDS = ["works for", "born in", "professor", "company", "city", "founder", "author", "died"]
WORDS += ["married", "capital", "president", "studied", "owner", "lives in", "team", "daughter"]
WORDS += ["director", "based in", "member", "wrote"]
ROUNDS = len(WORDS)
STOPWATCH = """
// From the last key or click to the frame after the script has ended.
for (const name of ["keydown", "pointerup"])
    addEventListener(name, () => { window.began = performance.now(); window.took = null; }, true);
new MutationObserver(([change]) => {
    if (change.target.dataset.testScriptState === "notRunning")
        requestAnimationFrame(() => { window.took = (performance.now() - window.began) / 1000; });
}).observe(document, {attributeFilter: ["data-test-script-state"], subtree: true});
"""


def answer_time(page: Page, action: Callable[[], None]) -> float:
    action()
    page.wait_for_function("window.took")
    page.wait_for_timeout(300)  # an action may take a second run of the script
    page.wait_for_selector('[data-test-script-state="notRunning"]')
    return page.evaluate("window.took")


def actions(page: Page) -> dict[str, tuple[str, Callable[[int], None]]]:
    """For each kind of action, its page, and its i-th variation."""

    def slide(i: int) -> None:
        box = page.get_by_test_id("stSlider").first.bounding_box()
        page.mouse.click(
            box["x"] + box["width"] * (0.2 + 0.03 * (7 * i % 20)), box["y"] + box["height"] - 20
        )

    def select(i: int) -> None:
        box = page.get_by_test_id("stDataFrame").first.bounding_box()
        page.mouse.move(box["x"] + 80, y := box["y"] + 85 + 33 * (i % 6), steps=2)
        if i and i % 6 == 0:  # on to rows that were never explained
            page.mouse.wheel(0, 7 * 33)
            page.wait_for_timeout(300)
        page.mouse.click(box["x"] + 80, y, delay=40)

    def search(i: int) -> None:
        (box := page.get_by_role("combobox", name="Relation")).fill(WORDS[i])
        box.press("Enter")

    def switch(i: int) -> None:
        name = ["Facts", "Train", "Latent space", "Predictions"][i % 4]
        page.get_by_test_id("stSidebar").get_by_role("link", name=name).click()

    def judge(i: int) -> None:
        page.get_by_role("button", name=["True", "False"][i % 2]).first.click()

    return {
        "move the slider": ("predictions", slide),
        "select a prediction, to its explanation": ("predictions", select),
        "judge, to the new estimate and next fact": ("judge?threshold=0.1", judge),
        "judge in the informative order": ("judge?order=Most+informative", judge),
        "judge a sample, to the new list and estimate": (
            "predictions?sample=true&threshold=0.1",
            judge,
        ),
        "judge the selected prediction, to the same": ("predictions", judge),
        "search": ("latent", search),
        "switch page": ("predictions", switch),
    }


def workspace_of(folder: str, facts: unischema.Facts) -> Path:
    workspace = Workspace(Path(folder))
    workspace.add_run(workspace.add_dataset("facts", facts), unischema.train(facts))
    return Path(folder)


def visit(page: Page, host: str, path: str) -> None:
    page.goto(f"http://{host}/{path}")
    page.locator(".js-plotly-plot, .st-key-card, .st-key-selected").first.wait_for()
    page.wait_for_selector('[data-test-script-state="notRunning"]')
    page.wait_for_timeout(1000)


def latencies(page: Page, name: str, facts: unischema.Facts) -> Iterator[list[str]]:
    with (
        tempfile.TemporaryDirectory() as folder,
        server(workspace=workspace_of(folder, facts)) as (host, _),
    ):
        for kind, (path, act) in actions(page).items():
            visit(page, host, path)
            times = [answer_time(page, lambda i=i, act=act: act(i)) for i in range(ROUNDS)]
            yield [name, kind, *map(duration, np.quantile(times, [0.5, 0.95]))]


def launches(page: Page) -> Iterator[list[str]]:
    """The first has no compiled kernels and an empty workspace, and takes one click."""
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"NUMBA_CACHE_DIR": f"{folder}/kernels"}
        for name in ("the first launch", "a later launch"):
            start = time.perf_counter()
            with server(workspace=Path(folder, "workspace"), environment=environment) as (host, _):
                page.goto(f"http://{host}/predictions")
                if name == "the first launch":
                    page.get_by_role("button", name="Train on the").click()
                page.get_by_test_id("stDataFrame").first.wait_for()
                yield [name, duration(time.perf_counter() - start)]


def memory(page: Page) -> Iterator[list[str]]:
    facts = unischema.load_sample("wordnet")
    with (
        tempfile.TemporaryDirectory() as folder,
        server(workspace=workspace_of(folder, facts)) as (host, process),
    ):
        visit(page, host, "predictions")
        switch = actions(page)["switch page"][1]
        for done in range(1, 51):
            page.goto(f"http://{host}/train?preset=fast&seed={done}")
            page.get_by_test_id("stMain").get_by_role("button", name="Train", exact=True).click()
            while len(Workspace(Path(folder)).runs()) <= done:
                page.wait_for_timeout(100)
            for i in islice(cycle((3, 2, 0, 1)), 20):
                switch(i)
                page.wait_for_function("window.took")
            if done in (10, 30, 50):
                yield [
                    f"{done} trainings, {20 * done} actions",
                    f"{process.memory_info().rss / 1e6:.0f} MB",
                ]


def main(data: Path, chosen: list[str]) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.set_default_timeout(60_000)
        page.add_init_script(STOPWATCH)
        if "launch" in chosen:
            table(["to predictions on screen", "time"], launches(page))
        headings = ["data", "action", "median", "95%"]
        if "nyt" in chosen:
            table(headings, latencies(page, "nyt", unischema.read_facts(data / "nyt/facts.tsv")))
        if "cdr" in chosen:
            files = (data / "cdr" / name for name in ("documents.jsonl", "kb.tsv", "entities.tsv"))
            table(headings, latencies(page, "cdr", unischema.extract(*files).facts))
        if "large" in chosen:
            table(headings, latencies(page, "1.2 M", synthetic_world(1_200_000).facts))
        if "memory" in chosen:
            table(["after", "the server's memory"], memory(page))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["launch", "nyt", "cdr", "large", "memory"])
