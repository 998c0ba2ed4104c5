"""What every page starts from: the user's workspace, data set, run and jobs."""

import gc
import secrets
import time
from collections.abc import Callable, Hashable
from typing import Any

import pandas as pd
import streamlit as st

from unischema.bundle import bundled
from unischema.errors import UnischemaError
from unischema.facts.samples import SAMPLES
from unischema.facts.table import Facts
from unischema.model import encoder, scoring
from unischema.model.model import Model
from unischema.model.registry import components_in
from unischema.model.settings import Settings
from unischema.progress import Callback, Progress
from unischema.threads import cores
from unischema.ui import job_status
from unischema.ui.browser_tab import BrowserTab
from unischema.ui.serving import COOKIE, is_shared
from unischema.workspace import Dataset, Run, Workspace, default_folder, visitors
from unischema.workspace.jobs import JOBS, Job
from unischema.workspace.memo import Memo
from unischema.workspace.naming import run_name

PAGES = {
    "facts": ("Facts", "table"),
    "train": ("Train", "model_training"),
    "latent": ("Latent space", "scatter_plot"),
    "predictions": ("Predictions", "lightbulb"),
    "judge": ("Judge", "rule"),
    "errors": ("Errors", "troubleshoot"),
    "learn": ("Learn", "school"),
}
"""Each page's title and icon, by the stem of its script."""
PAGES_WITHOUT_DATA = ("learn",)
FIRST_SAMPLE = next(iter(SAMPLES.values()))

_DERIVED = Memo(each=96, budget=600_000_000)
_SCOPES_KEPT = 2
_A_MOMENT = 0.15
"""A job that ends within this many seconds shows no progress bar."""


def page(name: str) -> Any:
    title, icon = PAGES[name]
    script = bundled("pages", f"{name}.py")
    return st.Page(script, title=title, icon=f":material/{icon}:", url_path=name)


def link(name: str, label: str | None = None, **query: Any) -> None:
    """A link to a page, on this tab's data set and run."""
    address = {} if name in PAGES_WITHOUT_DATA else tab().address
    st.page_link(page(name), label=label, query_params=address | query)


def go_to(name: str, **query: Any) -> None:
    st.switch_page(page(name), query_params=tab().address | query)


def workspace() -> Workspace:
    """The user's workspace, or on a shared server this visitor's own."""
    if "_workspace" not in st.session_state:
        if is_shared():
            # A browser that refuses cookies keeps its workspace until the page is reloaded.
            token = st.context.cookies.get(COOKIE)
            token = token if isinstance(token, str) and token else secrets.token_urlsafe(32)
            st.session_state["_workspace"] = visitors.visitor_workspace(default_folder(), token)
        else:
            st.session_state["_workspace"] = Workspace()
    return st.session_state["_workspace"]


def tab() -> BrowserTab:
    if "_tab" not in st.session_state:
        st.session_state["_tab"] = BrowserTab(workspace())
    return st.session_state["_tab"]


def dataset() -> Dataset | None:
    return tab().dataset


def run() -> Run | None:
    return tab().run


def scoped(key: str) -> str:
    """The key for a widget that acts on the data set.

    A click that arrives after a switch then cannot reach the new data set's widget.
    """
    return f"{key} {need_dataset().key}"


def need_dataset() -> Dataset:
    """The current data set. Without one, offer the sample and stop the page."""
    if current := dataset():
        return current
    st.info("There are no facts here yet.")
    if st.button(f"Load the {FIRST_SAMPLE.title} sample", type="primary"):
        open_sample(FIRST_SAMPLE.key)
        st.rerun()
    link("facts", "Or load your own facts")
    return st.stop()


def need_facts() -> Facts:
    return workspace().facts(need_dataset().id)


def need_run() -> tuple[Run, Model]:
    """The current run. Without one, offer to train or show the training, and stop the page."""
    if current_run := run():
        return current_run, workspace().model(current_run.id)
    job = training()
    is_active = is_training()
    if (current := dataset()) and workspace().runs(current.id):  # the training has just ended
        st.rerun()
    if job and is_active:
        job_status.follow(job, "page")
        st.caption("This page fills in when the model is ready.")
        link("train", "Watch it learn")
        st.stop()
    if job:
        job_status.show_failure(job)
    st.info("This page shows a trained model, and there is none yet.")
    label = (
        "Train the recommended model" if current else f"Train on the {FIRST_SAMPLE.title} sample"
    )
    if st.button(label, type="primary", key=scoped("train") if current else None):
        if not current:
            open_sample(FIRST_SAMPLE.key)
        start_training(Settings())
        st.rerun()
    if current:
        link("train", "Or choose the model yourself")
    else:
        link("facts", "Or load your own facts")
    return st.stop()


def open_sample(key: str) -> None:
    """Make a sample the current data set, loading it unless an unchanged copy is there."""
    sample, space = SAMPLES[key], workspace()
    origin = f"{sample.description} {sample.origin}"
    if copies := [d for d in space.datasets() if d.origin == origin and not d.change]:
        tab().select(copies[0])
    else:
        with st.spinner("Loading the sample"):
            tab().select(space.add_dataset(sample.title, sample.load(), origin=origin))


def start_training(
    settings: Settings, judgments: pd.DataFrame | None = None, *, name: str = ""
) -> Job:
    """Train on the current data set in the background. This tab then opens the new run."""
    space, current = workspace(), need_dataset()
    facts = space.facts(current.id)
    check_allowed(settings)
    space.check_room()
    if not name:
        name = run_name(settings)
        name += " with judgments" * (judgments is not None and len(judgments) > 0)

    def work(watch: Callback) -> Run:
        watch(Progress("Preparing", 0.0))
        from unischema.training.train import fit_model  # numba is slow to import

        began = time.monotonic()
        model = fit_model(facts, settings, judgments=judgments, watch=watch)
        seconds = time.monotonic() - began
        scoring.warm(model, watch)
        return space.add_run(current, model, name, seconds=seconds)

    return start_job(("training", current.id), "Training", work, heavy=True)


def training() -> Job | None:
    """The current data set's last training, whether or not it has ended."""
    current = dataset()
    return find_job(("training", current.id)) if current else None


def is_training() -> bool:
    return bool((job := training()) and job.active)


def check_allowed(settings: Settings) -> None:
    """A visitor must not start a download, or ask for more threads than the server has cores."""
    if not is_shared():
        return
    for component in components_in(settings.components):
        if component.needs_encoder and not encoder.is_ready():
            raise UnischemaError(
                f"This server has no pretrained model. Leave out {component.title}."
            )
    if (settings.threads or 0) > cores():
        raise UnischemaError(f"This server allows {cores()} threads. Leave the setting empty.")


def cached[T](key: Hashable, compute: Callable[[], T]) -> T:
    """A result derived from the current data set and run. It is shared, so do not change it."""
    owner, scope = workspace().folder, _scope()

    def compute_anew() -> T:
        # Results point to their model, so those of earlier runs would keep it in memory.
        keys = _DERIVED.keys(owner)
        recent = list(dict.fromkeys([scope, *(known[0] for known in keys)]))[:_SCOPES_KEPT]
        for known in keys:
            if known[0] not in recent:
                _DERIVED.forget(owner, known)
        return compute()

    # Two modules may choose one key for different things.
    return _DERIVED.get(owner, (scope, getattr(compute, "__module__", None), key), compute_anew)


def newest[T](name: str, version: Hashable, compute: Callable[[], T]) -> T:
    """Like `cached`, for a result so large that each version takes the place of the last."""
    slot: dict[str, tuple[Hashable, T]] = cached(("newest", name), dict)
    if (kept := slot.get("kept")) is None or kept[0] != version:
        slot["kept"] = kept = version, compute()
    return kept[1]


def background[T](
    key: Hashable, title: str, work: Callable[[Callback], T], *, heavy: bool = False
) -> T | None:
    """The result of `work` for the current data set and run; until then None, with its progress.

    `work` runs on another thread, so it must not call `st` or this module. If it trains, it is
    `heavy`, and waits in line with the trainings.
    """
    key = _scope(), key
    job = find_job(key)
    if job is None:
        job = _submit(key, title, work, heavy=heavy)
        job.wait(_A_MOMENT)
    if job.active:
        job_status.follow(job, "page")
        return None
    if job.succeeded:
        return job.result
    job_status.show_failure(job)
    st.button("Start again", key=f"again-{id(job)}", on_click=forget_job, args=(key,))
    return None


def has_background(key: Hashable) -> bool:
    """Whether `background` was called with this key, so that a page shows it after a reload."""
    return find_job((_scope(), key)) is not None


def start_job(
    key: Hashable, title: str, work: Callable[[Callback], Any], *, heavy: bool = False
) -> Job:
    """Refuses if a job is going on under this key, since `work` would then never run."""
    if (earlier := find_job(key)) and earlier.active:
        raise UnischemaError(f"{earlier.title} is still going on. Wait for it, or cancel it.")
    job = _submit(key, title, work, heavy=heavy)
    tab().follow(job)
    return job


def _submit(key: Hashable, title: str, work: Callable[[Callback], Any], *, heavy: bool) -> Job:
    def then_collect(watch: Callback) -> Any:
        try:
            return work(watch)
        finally:
            if heavy:  # reruns do not collect, and a cycle may hold an earlier model
                gc.collect()

    owner = workspace().folder
    if not is_shared():
        return JOBS.start(owner, key, Job(title, heavy), then_collect)
    others = [job for job in JOBS.active(owner) if job is not find_job(key)]
    if len(others) >= visitors.JOBS_EACH or (heavy and any(job.heavy for job in others)):
        raise UnischemaError("Your earlier work is still running. Wait for it, or cancel it.")
    return JOBS.start(owner, key, Job(title, heavy, visitors.JOB_SECONDS), then_collect)


def find_job(key: Hashable) -> Job | None:
    return JOBS.find(workspace().folder, key)


def forget_job(key: Hashable) -> None:
    JOBS.forget(workspace().folder, key)


def upload_limit() -> int | None:
    """`max_upload_size` for a file uploader, in megabytes."""
    return visitors.UPLOAD_MEGABYTES if is_shared() else None


def _scope() -> tuple[int | None, int | None]:
    current, current_run = dataset(), run()
    return current.revision if current else None, current_run.id if current_run else None
