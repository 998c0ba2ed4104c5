import gc
import io
import weakref
import zipfile

import numpy as np
import pandas as pd
import pytest

from unischema.analysis import maps, spaces
from unischema.analysis.neighbours import nearest, neighbors
from unischema.analysis.spaces import space_of
from unischema.analysis.topics import topics
from unischema.errors import UnischemaError
from unischema.model.settings import Settings
from unischema.training.train import train


@pytest.mark.parametrize("components", [None, "N", "F", "E", "L", "Q", "C"])
def test_neighbours_are_of_the_same_sort(model_of, small_world, components):
    model, facts = model_of(components), small_world.facts
    types = facts.attributes["feature"].to_numpy()
    slots = types[facts.pairs[facts.by_relation.argmax(axis=1)]]
    sorts = {"relation": slots, "pair": types[facts.pairs], "entity": types[:, None]}
    for what, sort in sorts.items():
        space = space_of(model, what)
        asked = space.order[:40]
        alike = [(sort[nearest(space, i, 3)[0]] == sort[i]).all(axis=1).mean() for i in asked]
        chance = [(sort[space.order[:200]] == sort[i]).all(axis=1).mean() for i in asked]
        assert np.mean(alike) > np.mean(chance) + 0.1, what


def test_blocks_give_what_all_vectors_at_once_give(model_of, monkeypatch):
    monkeypatch.setattr(spaces, "_BLOCK", 100)
    monkeypatch.setattr(spaces, "_FLOATS_KEPT", 10_000)
    space = space_of.__wrapped__(model_of("F"), "pair")
    vectors = space.vectors(np.arange(len(space)))
    expected = np.sort(np.delete(vectors @ vectors[7], 7))[::-1][:10]
    assert nearest(space, 7, 10, min_support=0)[1] == pytest.approx(expected, abs=1e-5)


def test_rare_patterns_are_listed_only_on_request(model_of):
    model = model_of("F")
    usual = neighbors(model, relation="X professor at Y", top=30)
    everything = neighbors(model, relation="X professor at Y", top=0, min_support=1)
    assert list(usual) == ["relation", "similarity", "support", "kind"]
    assert usual["support"].min() >= 8 > everything["support"].min()
    assert len(everything) == len(model.facts.relations) - 1
    assert usual["similarity"].is_monotonic_decreasing


@pytest.mark.parametrize(
    "asked", [{}, {"relation": "works for", "entity": "a"}, {"relation": "works for", "top": -1}]
)
def test_a_question_that_makes_no_sense_is_refused(model_of, asked):
    with pytest.raises(UnischemaError):
        neighbors(model_of("F"), **asked)


@pytest.mark.parametrize("settings", [{"components": "NFE"}, {"components": "Q", "dim": 0}])
def test_a_tiny_table_of_mixed_arity_has_neighbours_and_maps(facts_of, settings):
    facts = facts_of(("a", "gave", "b", "c"), ("a", "X met Y", "b"), ("c", "red"))
    model = train(facts, Settings(holdout=0, epochs=2, **settings))
    assert list(neighbors(model, pair=("a", "b")))[:3] == ["subject", "object", "arg3"]
    assert len(neighbors(model, entity="c")) == 2
    with pytest.raises(UnischemaError, match="order of its names"):
        neighbors(model, pair=("b", "a"))
    for what in ("relation", "pair", "entity"):
        space = space_of(model, what)
        for drawn in (maps.pca_map(space), maps.tsne_map(space), maps.local_map(space, 0)):
            assert drawn.points.shape == (3, 2) and np.isfinite(drawn.points).all()
        assert len(maps.main_relations(space, drawn.ids, 2)) == 3
    alive = weakref.ref(model), weakref.ref(facts)
    del model, facts, space
    gc.collect()
    assert [reference() for reference in alive] == [None, None]


def test_the_map_has_the_two_largest_variances(model_of):
    drawn = maps.pca_map(space_of(model_of("F"), "relation"))
    variances = np.linalg.eigvalsh(np.cov(drawn.vectors.T))[::-1][:2]
    assert drawn.points.var(axis=0, ddof=1) == pytest.approx(variances, rel=0.02)


def test_a_sampled_map_takes_in_what_is_selected(model_of, monkeypatch):
    monkeypatch.setattr(maps, "MOST_POINTS", 60)
    space = space_of(model_of("F"), "pair")
    drawn = maps.tsne_map(space).including(space, space.order[[0, -1]])
    assert drawn.ids.tolist() == [*space.order[:60], space.order[-1]]
    assert drawn.points.shape == (61, 2)


def test_the_projector_gets_a_label_for_each_vector(model_of):
    model = model_of("F")
    with zipfile.ZipFile(io.BytesIO(maps.projector_files(model))) as files:
        vectors = np.loadtxt(files.open("vectors.tsv"))
        about = pd.read_csv(files.open("metadata.tsv"), sep="\t")
    ids = model.facts.relations.get_indexer(about["relation"])
    assert vectors == pytest.approx(space_of(model, "relation").vectors(ids), abs=1e-4)


def test_a_topic_lists_pairs_that_have_its_relations(model_of):
    model = model_of("F", optimizer="nmf")
    found, table = topics(model), model.facts.to_frame()
    assert sum(topic.share for topic in found) == pytest.approx(1)
    for topic in found[:5]:
        assert len(table.merge(topic.pairs[:1]).merge(topic.relations["relation"])) > 0
    with pytest.raises(UnischemaError, match="topics"):
        topics(model_of("F"))


def test_a_pattern_is_coloured_by_the_kb_relation_that_it_expresses(model_of):
    model = model_of("F")
    ids = model.facts.relations.get_indexer(["X was born in Y", "born in", "X competes with Y"])
    assert maps.main_relations(space_of(model, "relation"), ids, 5).tolist() == [ids[1], ids[1], -1]
