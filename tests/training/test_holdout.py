import numpy as np
import pytest

from unischema import Facts, Settings, UnischemaError, ablation, search, train
from unischema.model.components.latent import Latent
from unischema.progress import ignore
from unischema.training.optimizers.learner import Fit, Learner
from unischema.training.runner import run_fits
from unischema.training.validation.split import hold_out


def test_held_out_pairs_lose_all_kb_facts_and_keep_their_patterns(small_world):
    facts = small_world.facts
    held = hold_out(facts, 0.2, graph=False)
    kb, patterns = held.query_sets
    rows, text = kb.pairs.rows, ~facts.is_kb
    assert not held.training.kb_counts[rows].any()
    assert (held.training.matrix[rows][:, text] != facts.matrix[rows][:, text]).nnz == 0
    assert kb.true.sum() == facts.kb_counts[rows].sum()
    assert (patterns.true.sum(axis=0) == 1).all()
    assert np.diff(patterns.pairs.patterns.indptr).min() >= 1
    assert len(held.training) == len(facts) - kb.true.sum() - patterns.true.sum()


def test_runs_share_a_split_only_if_they_hid_the_same_facts(model_of):
    splits = [
        model_of(components="N", epochs=2, **options).validation.split
        for options in ({}, {"seed": 5}, {"holdout": 0.3})
    ]
    assert splits[0] == splits[1] != splits[2]


def test_a_graph_is_asked_open_questions_with_the_other_facts_filtered(clubs):
    facts = Facts.from_frame(clubs)
    held = hold_out(facts, 0.1, graph=True)
    for query_set in held.query_sets:
        queries, candidates = np.indices(query_set.true.shape).reshape(2, -1)
        pairs = query_set.entities(queries, candidates)
        known, trained = (
            (table.matrix[rows, query_set.relations[queries]] > 0) & (rows >= 0)
            for table in (facts, held.training)
            for rows in [table.find_pairs(pairs)]
        )
        assert (query_set.true.ravel() == known & ~trained).all()
        assert (query_set.other.ravel() == ~known).all()
    assert train(facts, epochs=30).validation.ranks["Hits@10"] > 0.9


class Overfitting(Learner):
    """Knows the answers up to its fifth epoch, and has them upside down after it."""

    epochs, done = 12, 0

    def __init__(self, facts):
        self.truth = facts.matrix.toarray()

    def epoch(self, index):
        self.done = index + 1
        yield 0.0

    def parts(self):
        sign = 1 if self.done <= 5 else -1
        return [Latent(sign * self.done * np.eye(self.truth.shape[1], dtype="f"), self.truth)]


@pytest.mark.parametrize(("epochs", "tried", "final"), [(None, 7, 5), (12, 12, -12)])
def test_training_stops_early_unless_the_epochs_are_given(small_world, epochs, tried, final):
    facts = small_world.facts
    fit = Fit("F", 0, 1.0, 1.0, 0.0, lambda *_: Overfitting(facts))
    settings = Settings(epochs=epochs, threads=1)
    (outcome,) = run_fits([fit], hold_out(facts, 0.2, graph=False), facts, settings, ignore)
    assert outcome.history[-1].epoch == tried
    assert outcome.parts[0].rows[0, 0] == final


def test_an_ablation_has_each_component_alone_and_left_out(small_world, model_of):
    table = ablation(small_world.facts, Settings(components="PR", epochs=4), seeds=2)
    assert len(table) == 2 * 5
    means = table.groupby(["variant", "component"])["weighted_map"].mean()
    assert means["alone", "P"] == means["without", "R"] > 3 * means["alone", "R"]
    whole = model_of(components="PR", epochs=4).validation.map(weighted=True)
    assert table["weighted_map"][0] == pytest.approx(whole)
    assert table["weighted_map"][5] != pytest.approx(whole)


def test_a_search_improves_on_a_poor_start(small_world):
    start = Settings(components="F", optimizer="als", dim=2, epochs=3)
    found = search(small_world.facts, start, seconds=3)
    kept = found.trials[found.trials["kept"]]
    assert found.best.dim > 2
    assert kept["objective"].iloc[-1] > 1.2 * kept["objective"].iloc[0]


def test_comparing_needs_held_out_facts(facts_of):
    with pytest.raises(UnischemaError, match="needs held-out facts"):
        ablation(facts_of(("a", "r", "b")))
