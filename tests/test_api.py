"""The package as a notebook's user meets it."""

import inspect
import io
import sys

import numpy as np
import pandas as pd
import pytest

import unischema
from unischema import progress

FACT = ["subject", "relation", "object"]
QUICK = {"components": "pooled", "epochs": 2}


def test_a_star_import_gives_the_verbs():
    names = {}
    exec("from unischema import *", names)
    assert {"train", "read_facts", "predict", "evaluate", "Model"} <= names.keys()


def test_the_released_module_paths_hold_the_same_functions():
    from unischema.analysis.evaluation import evaluate
    from unischema.training.train import train

    assert (train, evaluate) == (unischema.train, unischema.evaluate)


def test_a_model_has_the_verbs_and_no_machinery(model_of, small_world, tmp_path):
    model = model_of(**QUICK)
    methods = {
        name for name in dir(model) if name[0] != "_" and inspect.ismethod(getattr(model, name))
    }
    assert methods == {
        *("predict", "neighbors", "explain", "implications", "vectors", "evaluate", "save")
    }
    found = model.predict(kind="kb", top=5)
    assert model.explain(*found.loc[0, FACT]).score == pytest.approx(found["score"][0], abs=1e-3)
    judgments = found[FACT].assign(label=small_world.is_true(found))
    assert model.evaluate(judgments).equals(unischema.evaluate(model, judgments))
    model.save(tmp_path / "m")
    assert unischema.load_model(tmp_path / "m").predict(kind="kb", top=5).equals(found)


@pytest.mark.parametrize("what", ["relation", "pair", "entity"])
def test_the_vectors_give_the_neighbours_similarities(model_of, what):
    model = model_of(**QUICK)
    vectors = model.vectors(what)
    start = vectors.index[vectors.any(axis="columns")][0]
    near = model.neighbors(**{what: start})
    names = near.set_index(vectors.index.names).index
    np.testing.assert_allclose(
        vectors.loc[names] @ vectors.loc[start], near["similarity"], atol=1e-5
    )


def test_results_print_briefly_and_show_names_as_text(facts_of):
    facts = facts_of(("<b>a", "X <i> Y", "b"), ("c", "X <i> Y", "d"), ("c", "<r>", "d"))
    model = unischema.train(facts, components="neighbourhood")
    why = model.explain("<b>a", "<r>", "b")
    assert repr(model) == "<Model of neighbourhood, trained on 3 facts>"
    assert len(repr(why)) < 80
    assert "no probabilities" in model._repr_html_()
    assert "&lt;b&gt;a" in why._repr_html_()
    assert "&lt;i&gt;" in why._repr_html_()


@pytest.mark.parametrize(
    ("verb", "own"),
    [("train", {}), ("search", {"seconds": 0.01}), ("ablation", {"seeds": 1}), ("suspects", {})],
)
def test_the_verbs_that_train_take_the_same_arguments(small_world, verb, own):
    frame = small_world.facts.to_frame()
    turned = frame[["object", "relation", "subject"]].set_axis(range(3), axis="columns")
    elsewhere = pd.DataFrame([("no", "such", "fact", True)], columns=[*FACT, "label"])
    options = {"columns": "object,relation,subject", "judgments": elsewhere, "dim": 4, "epochs": 1}
    function, steps = getattr(unischema, verb), []
    with pytest.warns(unischema.UnischemaWarning, match="No row of the judgments") as caught:
        function(turned, preset="machine", watch=steps.append, **options, **own)
    assert steps
    assert caught[0].filename == __file__
    with pytest.raises(unischema.UnischemaError, match="no setting 'epoch'"):
        function(frame, "fast", epoch=1)


@pytest.mark.parametrize("is_terminal", [True, False])
def test_long_calls_show_a_bar_only_to_someone_who_watches(model_of, monkeypatch, is_terminal):
    model, stream = model_of(**QUICK), io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    model.predict(top=1)
    assert ("%|" in stream.getvalue()) == is_terminal
