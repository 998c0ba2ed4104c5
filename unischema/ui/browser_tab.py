"""The data set and run that one browser tab shows, and their keys in its address.

The tab's session holds the choice, and the address repeats it. Each message from the browser brings
the address along, but a late one brings an old address. So the address is read only when the tab
is opened and when the user goes Back or Forward.
"""

from contextlib import suppress
from dataclasses import dataclass, field
from weakref import WeakSet

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from unischema.errors import UnischemaError
from unischema.ui import query
from unischema.workspace import Dataset, Run, Workspace
from unischema.workspace.jobs import Job

_DATA, _RUN = "data", "run"


def is_going_back() -> bool:
    """Whether this run of the script answers the browser's Back or Forward button."""
    context = get_script_run_ctx()
    return bool(context and context.is_history_navigation)


@dataclass
class BrowserTab:
    workspace: Workspace
    address: dict[str, str] = field(default_factory=dict)
    """The keys of the chosen data set and run. Either may be absent from the workspace."""
    dataset: Dataset | None = None
    run: Run | None = None
    changes: int = 0
    """How often the choice has changed."""
    followed: WeakSet[Job] = field(default_factory=WeakSet)
    _awaited: list[Job] = field(default_factory=list)
    _is_new: bool = True

    @property
    def missing(self) -> str | None:
        """`data set` or `run`, if the address names one that the workspace lacks."""
        if _DATA in self.address and not self.dataset:
            return "data set"
        return "run" if _RUN in self.address and not self.run else None

    def refresh(self) -> None:
        """Look the choice up again. The page then keeps it, whatever jobs and other tabs do."""
        if self._is_new or is_going_back():
            named = {name: key for name in (_DATA, _RUN) if (key := st.query_params.get(name))}
            self._is_new = False
            if named and named != self.address:
                self._awaited.clear()
                self._move_to(named)
        for job in [job for job in self._awaited if not job.active]:
            self._awaited.remove(job)
            if job.succeeded and isinstance(job.result, Dataset | Run):
                self._open(job.result)
        self._move_to(self.address)

    def write_address(self) -> None:
        """Put the choice in the address. A fact that was open under another choice is closed."""
        shown = {name: st.query_params.get(name) for name in (_DATA, _RUN)}
        if (wanted := {name: self.address.get(name) for name in shown}) != shown:
            query.put(**wanted, **({"fact": None} if all(shown.values()) else {}))

    def select(self, record: Dataset | Run) -> None:
        """The user's choice, which no job that is going on will overrule."""
        self._awaited.clear()
        self._open(record)

    def drop_missing(self) -> None:
        """Go on with what the workspace has, in place of a data set or run that it lacks."""
        self._move_to(self.address)
        if self.missing:
            self._move_to({_DATA: self.dataset.key} if self.dataset else {})

    def follow(self, job: Job) -> None:
        """Open the data set or run that the job makes, in this tab alone."""
        if job not in self.followed:
            self.followed.add(job)
            self._awaited.append(job)

    def _open(self, record: Dataset | Run) -> None:
        is_run = isinstance(record, Run)
        self._move_to({_RUN if is_run else _DATA: record.key})
        with suppress(UnischemaError):  # a full disk must not keep the user from reading
            (self.workspace.select_run if is_run else self.workspace.select_dataset)(record.id)

    def _move_to(self, named: dict[str, str]) -> None:
        """What is not named is filled in with the workspace's last choice."""
        space = self.workspace
        run = next((run for run in space.runs() if run.key == named.get(_RUN)), None)
        if _DATA in named:
            dataset = next((d for d in space.datasets() if d.key == named[_DATA]), None)
        else:
            dataset = space.dataset(run.dataset) if run else space.current_dataset()
        if dataset and _RUN not in named:
            run = space.current_run(dataset.id)
        if run and (not dataset or run.dataset != dataset.id):
            run = None
        found = {name: record.key for name, record in ((_DATA, dataset), (_RUN, run)) if record}
        self.changes += found | named != self.address
        self.address, self.dataset, self.run = found | named, dataset, run
