"""Queues that hide the current run's opinion: a blind pool of runs, and suspect facts."""

import numpy as np
import streamlit as st

from unischema.analysis.catalogue import pair_labels, pair_support
from unischema.analysis.lookup import relation_id
from unischema.analysis.review.judging_pool import pooled
from unischema.analysis.review.verdicts import verdicts_of
from unischema.facts.table import Facts
from unischema.progress import Callback
from unischema.ui import job_status, session, systems, widgets
from unischema.ui.corrected_run import store
from unischema.ui.fact_table import fact_table
from unischema.ui.judge.card import OPENED, Fact, work_through
from unischema.ui.pickers import pick_relation
from unischema.wording import count
from unischema.workspace.experiments import Experiments

_POOLED_RELATIONS = 20
_SUSPECTS = 200


def pool() -> None:
    facts = session.need_run()[1].facts
    with st.container(horizontal=True):
        with st.container(width=300):
            relation = pick_relation(facts, key="relation", hint="The commonest relations")
        top = st.number_input("Top of each", 1, 1000, 10, key="top", bind="query-params", width=130)
        chosen = systems.choose(systems.available(), labelled=True)
    names = facts.relations[_main_relations(facts) if relation is None else [relation]].tolist()
    queue = session.cached(
        ("pool", tuple(chosen.values()), relation, top),
        lambda: pooled([system.open() for system in chosen.values()], names, top),
    )
    if queue.empty:
        st.info("These runs predict nothing for that relation. Choose another.")
        return

    def beside(fact: Fact) -> None:
        st.caption(
            f"As in the paper, the pool is each run's top {top} for "
            f"{count(len(names), 'relation')}, shuffled. The run and its score stay "
            "hidden, so that they cannot sway you."
        )
        session.link(
            "errors", "Compare the runs", against="Judgments", tab="Compare", runs=list(chosen)
        )

    work_through(queue, facts, store().frame(), beside)


def _main_relations(facts: Facts) -> np.ndarray:
    """The commonest KB relations, or the commonest patterns if there is no KB."""
    ids = np.flatnonzero(facts.is_kb == facts.is_kb.any())
    return ids[np.argsort(-facts.support[ids], kind="stable")][:_POOLED_RELATIONS]


def suspect_facts() -> None:
    facts, dataset = session.need_facts(), session.need_dataset()
    experiments = Experiments(session.workspace(), dataset, "suspects")
    st.caption(
        "Observed facts that look out of place to models that never saw them. Judge an error "
        "false, and retraining with the judgments leaves it out."
    )

    def find(watch: Callback) -> None:
        from unischema.analysis.suspects import suspects  # numba is slow to import

        experiments.save(suspects(facts, top=_SUSPECTS, watch=watch))

    job = session.find_job(key := ("suspects", dataset.id))
    if job and job.active:
        job_status.follow(job, "page")
        return
    # The suspects of other revisions may name facts that are no longer there.
    stored = [result for result in experiments.all() if result.revision == dataset.revision]
    if not stored:
        if job:
            job_status.show_failure(job)
        if st.button("Find suspect facts", type="primary", key=session.scoped("suspects")):
            session.start_job(key, "Finding suspects", find, heavy=True)
            st.rerun()
        return
    found, judgments = stored[0].table, store().frame()
    work_through(found, facts, judgments, lambda fact: _examples_of(facts, fact))
    listed = found.assign(verdict=verdicts_of(found, judgments))
    fact_table(listed, facts, key=OPENED)
    widgets.downloads(lambda: listed, "suspect facts")


def _examples_of(facts: Facts, fact: Fact) -> None:
    rows = facts.by_relation[[relation_id(facts, fact[1])]].indices
    typical = rows[np.argsort(-pair_support(facts)[rows], kind="stable")[:6]]
    names = facts.pair_names(typical)
    if len(others := names[names["subject"] != fact[0]][:5]):
        st.dataframe({"Other pairs with this relation": pair_labels(others)}, hide_index=True)
