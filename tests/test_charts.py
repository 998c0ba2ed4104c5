from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import unischema
from unischema import UnischemaError
from unischema.analysis.neighbours import showcase
from unischema.analysis.spaces import space_of

ODD = "<b>$a$ %{x}"


@pytest.fixture(scope="module")
def model(model_of):
    return model_of(components="F", optimizer="als", epochs=4)


def waterfall_of(model, *terms):
    explanation = model.explain(*model.facts.to_frame().iloc[0, :3])
    frame = pd.DataFrame(terms, columns=["component", "reason", "contribution"])
    return unischema.plot_explanation(replace(explanation, terms=frame))


def test_each_bar_starts_where_the_last_one_ended(model):
    figure = waterfall_of(model, ("N", "a", 2.0), ("N", "b", 1.0), ("F", "c", -4.0))
    assert (figure.data[0].base, figure.data[0].x) == ((0, 3, 0), (3, -4, -1))
    assert figure.layout.yaxis.ticktext[:2] == ("Neighbourhood", "Latent features")


def test_names_stay_text(model, facts_of):
    facts = facts_of(
        *((name, r, "o") for name in "ab" for r in (ODD, "X r Y")),
        ("c", "X r Y", "o"),
        ("c", "s", "d"),
    )
    small = unischema.train(facts, components="F", holdout=0)
    for figure in (
        waterfall_of(model, ("N", ODD, 1.0)),
        unischema.plot_map(small, relation=ODD),
        unischema.plot_precision_recall({ODD: model}),
    ):
        text = str(figure.to_dict())
        assert "&lt;b&gt;&#36;a&#36; &#37;{x}" in text and ODD not in text


def test_a_map_opens_on_a_kb_relation_among_its_patterns(model):
    relation = model.facts.relations[item := showcase(space_of(model, "relation"))]
    assert model.facts.is_kb[item]
    assert (model.neighbors(relation=relation)["kind"] == "text").mean() > 0.5
    assert unischema.plot_map(model).layout.annotations[0].text == f"<b>{relation}</b>"


def test_a_map_marks_the_entity_and_refuses_an_unknown_method(model):
    entity = model.facts.entities[0]
    figure = unischema.plot_map(model, entity=entity, method="pca", colour="relation")
    assert figure.layout.annotations[0].text == f"<b>{entity}</b>"
    with pytest.raises(UnischemaError, match="nearby, pca or tsne"):
        unischema.plot_map(model, method="umap")


def test_training_curves_leave_out_what_was_not_measured(model, model_of):
    held_out, loss = unischema.plot_training(model).data
    assert loss.name == "Latent features by ALS" and list(loss.y) == model.history["loss"].tolist()
    assert list(held_out.y) == model.history["held_out_map"].dropna().tolist()
    assert len(unischema.plot_training(model_of(components="F", epochs=2, holdout=0)).data) == 1


def test_precision_is_the_best_at_or_past_each_recall():
    ranking = pd.DataFrame({"subject": list("abcd"), "relation": "r", "object": "o"})
    judgments = ranking.assign(label=[1, 0, 0, 1])
    figure = unischema.plot_precision_recall(ranking.assign(score=[4, 3, 2, 1]), judgments)
    np.testing.assert_allclose(figure.data[0].y, [1] * 6 + [0.5] * 5)


def test_curves_need_one_test_for_all_runs(model, model_of):
    other = model_of(components="F", optimizer="als", epochs=4, holdout=0.1)
    with pytest.raises(UnischemaError, match="held out different facts"):
        unischema.plot_precision_recall({"a": model, "b": other})
    with pytest.raises(UnischemaError, match="no curve"):
        unischema.plot_precision_recall(model, relation="orbits")
    assert len(unischema.plot_precision_recall(model, relation="works for").data) == 2
