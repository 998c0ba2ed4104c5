"""One suite for every component, on a world whose hidden answers are known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import unischema
from unischema.metrics import average_precision
from unischema.model import encoder, scoring
from unischema.model.pairs import Pairs
from unischema.model.part import Questions
from unischema.model.registry import COMPONENTS, components_in

QUICK = {"holdout": 0, "threads": 2}
BRIEFLY = {
    "paper": {"epochs": 60},
    "softmax": {"epochs": 10},
    "bilinear": {"epochs": 10, "dim": 16},
}
CHOICES = [
    *({"components": c.letter, **BRIEFLY.get(c.trainer, {})} for c in COMPONENTS.values()),
    *({"components": letters, "epochs": 60} for letters in ("NF", "NE", "FE", "NFE")),
    *({"components": "F", "optimizer": o} for o in ("als", "nmf", "bpr+als")),
    {"components": "NFE", "optimizer": "logistic", "negatives": 3, "epochs": 40},
    {"epochs": 6, "repeats": 2},
]


@pytest.fixture(params=CHOICES, ids=lambda choice: "-".join(map(str, choice.values())))
def model(request, model_of, small_world):
    chosen = components_in(request.param.get("components"))
    if any(c.needs_encoder for c in chosen) and not encoder.is_ready():
        pytest.skip("The pretrained encoder is not downloaded.")
    if request.param.get("components") == "R":  # the world has no pair both ways round
        text = small_world.facts.to_frame().query("kind == 'text'")
        mirrored = text.assign(
            subject=text["object"], relation=text["relation"] + " ←", object=text["subject"]
        )
        facts = unischema.merge(small_world.facts, unischema.Facts.from_frame(mirrored))
        return unischema.train(facts, **request.param, **QUICK)
    return model_of(**request.param, **QUICK)


def test_it_finds_the_hidden_facts_far_better_than_chance(model, small_world):
    found = unischema.predict(model, kind="kb", top=0)
    lifts = []
    for _, rows in found.assign(true=small_world.is_true(found)).groupby("relation"):
        true, scores = rows["true"].to_numpy(), rows["score"].to_numpy()
        if true.sum() >= 20:
            lifts.append(average_precision(scores[true], scores[~true]) / true.mean())
    assert np.median(lifts) > 2.5


def test_the_grid_the_cells_and_the_reasons_agree(model):
    facts, random = model.facts, np.random.default_rng(0)
    pairs = Pairs.of_rows(facts, random.choice(facts.n_pairs, 12))
    relations = random.choice(np.flatnonzero(facts.is_kb), 12)
    hidden = pairs.hiding(relations)
    cells = scoring.cells(model, pairs, relations)
    assert scoring.grid(
        model, scoring.features(model, hidden), relations
    ).diagonal() == pytest.approx(cells, abs=1e-3)
    for i, relation in enumerate(relations):
        reasons = [r for part in model.parts for r in part.reasons(hidden[i : i + 1], relation)]
        assert sum(r.contribution for r in reasons) == pytest.approx(cells[i], abs=1e-3)


@pytest.mark.parametrize("open_slot", [0, 1])
def test_open_questions_score_as_the_pairs_do_one_by_one(model, open_slot):
    facts = model.facts
    known = facts.pairs[:: facts.n_pairs // 4]
    questions = Questions(
        np.arange(len(known)), known[:, 1 - open_slot], open_slot, np.unique(known)
    )
    scores = scoring.answers(model, questions)
    asked, answers = np.indices(scores.shape).reshape(2, -1)
    pairs = Pairs.of_entities(facts, questions.entities(asked, answers, 2))
    assert scores.ravel() == pytest.approx(
        scoring.cells(model, pairs, questions.relations[asked]), abs=1e-3
    )


def test_it_scores_the_same_after_saving(model, tmp_path):
    unischema.save_model(model, tmp_path / "model")
    again = unischema.load_model(tmp_path / "model")
    pd.testing.assert_frame_equal(
        unischema.predict(again, kind="kb", top=3), unischema.predict(model, kind="kb", top=3)
    )


@pytest.mark.parametrize("components", ["N", "P", "W"])
def test_a_fact_is_no_evidence_for_itself(components, model_of):
    model = model_of(components=components, epochs=10, **QUICK)
    rows, relations = (ids[:200] for ids in model.facts.cells)
    pairs = Pairs.of_rows(model.facts, rows)
    without = scoring.cells(model, pairs.removing(relations), relations)
    assert scoring.cells(model, pairs, relations) == pytest.approx(without)


def test_known_elsewhere_leaves_out_the_pair_itself(facts_of):
    facts = facts_of(("a", "r", "b"), ("a", "q", "c"), ("d", "r", "d"))
    (part,) = unischema.train(facts, components="K", epochs=1).parts
    inputs = part.inputs(Pairs.of_rows(facts, np.arange(3)), 0)
    assert [part.describe(facts, inputs[[i]].indices) for i in range(3)] == [
        ["elsewhere the subject of q"],
        ["elsewhere the subject of r"],
        [],
    ]


def test_the_reversed_pair_predicts_an_inverse_relation(facts_of):
    rows = [(f"a{i}", f"X {verb} Y", f"b{i}") for i, verb in enumerate(["owns", "taught"] * 40)]
    rows += [(f"b{i}", "X and Y", f"a{i}") for i in range(80)]
    rows += [(f"b{i}", ["owner", "teacher"][i % 2], f"a{i}") for i in range(2, 80)]
    model = unischema.train(facts_of(*rows), components="R", **QUICK)
    best = unischema.predict(model, relation=["owner", "teacher"], top=1)
    assert dict(zip(best["relation"], best["subject"], strict=True)) == {
        "owner": "b0",
        "teacher": "b1",
    }


def test_distmult_is_symmetric_and_complex_is_not(model_of):
    gaps = {}
    for letter in "DC":
        model = model_of(components=letter, epochs=10, dim=16, **QUICK)
        rows, relations = model.facts.cells
        there, back = (
            scoring.cells(
                model, Pairs.of_entities(model.facts, model.facts.pairs[rows, ::way]), relations
            )
            for way in (1, -1)
        )
        gaps[letter] = np.abs(there - back).mean()
    assert gaps["D"] < 1e-4 < 0.5 < gaps["C"]


class TestMachine:
    def test_it_equals_the_sum_over_every_two_features(self, model_of):
        model = model_of(components="Q", epochs=10, **QUICK)
        (part,), pair = model.parts, Pairs.of_rows(model.facts, np.array([7])).hiding(np.array([3]))
        inputs = part.inputs(pair, 0)
        x = np.r_[1, inputs.data]
        v = np.vstack([part.rows[3, :-2], part.vectors[inputs.indices, :-1]])
        expected = part.rows[3, -1] + inputs.data @ part.vectors[inputs.indices, -1]
        expected += sum(v[i] @ v[j] * x[i] * x[j] for i in range(len(x)) for j in range(i))
        assert len(x) > 4
        assert scoring.cells(model, pair, np.array([3]))[0] == pytest.approx(expected, abs=1e-4)

    def test_on_the_relation_and_the_pair_it_is_a_factorization_with_biases(self, model_of):
        model = model_of(preset="biased-mf", epochs=5, **QUICK)
        (part,), facts = model.parts, model.facts
        of_pairs = part.vectors[len(facts.relations) :]
        expected = part.rows[:, :-2] @ of_pairs[:, :-1].T + of_pairs[:, -1] + part.rows[:, -1:]
        everything = Pairs.of_rows(facts, np.arange(facts.n_pairs))
        scores = part.grid(everything, np.arange(len(facts.relations)))
        np.testing.assert_allclose(scores, expected, atol=1e-4)

    def test_the_linear_model_ranks_the_pairs_alike_for_every_relation(self, model_of):
        model = model_of(preset="linear", epochs=5, **QUICK)
        scores = model.parts[0].grid(Pairs.of_rows(model.facts, np.arange(50)), np.arange(2))
        assert scores[0].std() > 0.01
        assert (scores[0] - scores[1]).std() < 1e-5

    def test_it_learns_from_attributes_and_context(self):
        ids = np.arange(400)
        frame = pd.DataFrame({"subject": ids, "object": ids + 400, "source": ids % 2}).astype("str")
        frame["relation"] = np.array(["a", "b", "c", "d"])[ids % 4]
        facts = unischema.Facts.from_frame(frame, context=["source"]).with_attributes(
            pd.DataFrame({"entity": frame["subject"], "type": ids % 4 // 2})
        )
        rows, relations = facts.cells
        hidden = rows % 5 == 0
        facts = replace(facts, matrix=facts.with_cells(rows[~hidden], relations[~hidden]).matrix)
        model = unischema.train(facts, components="Q", machine_features="context", **QUICK)
        scores = scoring.grid(
            model, scoring.features(model, Pairs.of_rows(facts, rows[hidden])), np.arange(4)
        )
        best = np.argsort(-scores, axis=1)[:, :10]
        assert (relations[hidden][best] == np.arange(4)[:, None]).all()
