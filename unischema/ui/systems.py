"""Choosing among a data set's runs and imported rankings."""

from pathlib import PurePath
from typing import NamedTuple

import streamlit as st

from unischema.analysis.review.grading import Ranker
from unischema.facts.reading import read_ranking
from unischema.model import diagnostics
from unischema.ui import literal, session, widgets
from unischema.workspace.rankings import Rankings

_AT_FIRST = 4
"""How many are chosen until the user chooses, since each model must be opened."""


class System(NamedTuple):
    """A system to compare: a run or an imported ranking, which is opened only when it is needed."""

    id: int
    imported: bool = False

    def open(self) -> Ranker:
        return _rankings().frame(self.id) if self.imported else session.workspace().model(self.id)


def available(*, imported: bool = True) -> dict[str, System]:
    """By name: the current run, the other runs, then any imported rankings."""
    space = session.workspace()
    current = session.run()
    runs = sorted(space.runs(session.need_dataset().id), key=lambda run: run != current)
    found = {run.name: System(run.id) for run in runs}
    for ranking, name in _rankings().names().items() if imported else ():
        while name in found:
            name += " (imported)"
        found[name] = System(ranking, imported=True)
    return found


def choose(offered: dict[str, System], *, labelled: bool = False) -> dict[str, System]:
    """Some of those `offered`. The URL holds their names."""
    asked = st.query_params.get_all("runs")
    names = [name for name in asked if name in offered]
    names = names or list(offered)[:_AT_FIRST]
    st.session_state["_runs"] = names
    st.multiselect(
        "Runs",
        list(offered),
        key="_runs",
        on_change=lambda: st.query_params.update(runs=st.session_state["_runs"]),
        wrap=True,
        label_visibility="visible" if labelled else "collapsed",
    )
    if absent := [literal.markdown(name) for name in asked if name not in offered]:
        st.warning(f"The address also names {', '.join(absent)}, which cannot be chosen here.")
    return {name: offered[name] for name in names}


def manage_rankings(chosen: list[str]) -> None:
    """A button to import and remove rankings. New ones join the `chosen`."""
    rankings, turn = _rankings(), st.session_state.get("_rankings imported", 0)
    with st.popover("Import rankings", icon=":material/upload:"), widgets.guard():
        label = "Tables of subject, relation, object and score"
        if files := widgets.uploads(label, key=session.scoped(f"_rankings {turn}")):
            before = available()
            for name, ranking in [(PurePath(f.name).stem, read_ranking(f)) for f in files]:
                rankings.add(name, ranking)
                for line in diagnostics.of_names(session.need_facts(), ranking, repr(name)):
                    st.toast(literal.sentence(line), icon=":material/warning:", duration="infinite")
            st.query_params["runs"] = [*chosen, *(n for n in available() if n not in before)]
            st.session_state["_rankings imported"] = turn + 1
            st.rerun()
        for ranking_id, name in rankings.names().items():
            st.button(
                f"Remove {literal.markdown(name)}",
                key=f"_remove ranking {ranking_id}",
                type="tertiary",
                on_click=widgets.guard()(rankings.delete),
                args=(ranking_id,),
            )


def _rankings() -> Rankings:
    return Rankings(session.workspace(), session.need_dataset().id)
