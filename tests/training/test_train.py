import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from unischema import Facts, UnischemaError, load_sample, predict, save_model, train
from unischema.errors import Cancelled
from unischema.facts.synthetic import synthetic_world
from unischema.model.settings import PRESETS
from unischema.training import resources
from unischema.training.optimizers.bpr import step_for


@pytest.fixture(scope="module")
def larger():
    """Enough facts for several threads to share one fit."""
    return synthetic_world(20_000).facts


@pytest.mark.parametrize("options", [{"components": "NFE"}, {}, {"components": "C", "dim": 8}])
def test_the_same_seed_and_threads_give_the_same_bytes(larger, options, tmp_path):
    def saved(place, seed):
        save_model(train(larger, epochs=2, threads=3, seed=seed, **options), tmp_path / str(place))
        return (tmp_path / str(place)).read_bytes()

    with ThreadPoolExecutor() as pool:  # at once, so that the timing of threads differs
        first, second, other = pool.map(saved, range(3), [0, 0, 1])
    assert first == second != other


def test_threads_learn_as_well_as_one(larger):
    one, three = (
        train(larger, components="NFE", dim=16, epochs=30, threads=n).validation.map(weighted=True)
        for n in (1, 3)
    )
    assert three == pytest.approx(one, abs=0.04)


@pytest.mark.parametrize("step_size", [3, 100])
def test_divergence_yields_no_model(small_world, step_size):
    with pytest.raises(UnischemaError, match="diverged"):
        train(small_world.facts, components="FE", step_size=step_size, epochs=30, holdout=0)


@pytest.mark.parametrize("components", ["F", "E", "NFE"])
@pytest.mark.parametrize("threads", [1, 4])
def test_the_default_step_has_room_to_spare_on_real_hubs(components, threads):
    facts = load_sample("wordnet")
    options = {"components": components, "threads": threads, "epochs": 20, "holdout": 0}
    model = train(facts, step_size=2 * step_for(facts, components), **options)
    assert model.history["loss"].iloc[-1] < 0.3


@pytest.mark.parametrize("columns", [0, 12])
def test_the_machine_stays_stable_with_many_features(columns):
    frame = load_sample("wordnet").to_frame()
    for column in range(columns):
        frame[f"c{column}"] = frame["subject"].str[column % 3] + str(column)
    facts = Facts.from_frame(frame, context=frame.columns[4:].tolist())
    losses = train(facts, "machine", holdout=0, epochs=2).history["loss"]
    assert losses.iloc[-1] < losses.iloc[0] < np.log(128)  # that of guessing within a batch


def test_many_negatives_are_not_taken_for_divergence():
    options = {"components": "F", "optimizer": "logistic", "epochs": 10, "holdout": 0}
    losses = train(load_sample("wordnet"), negatives=50, **options).history["loss"]
    assert losses.iloc[-1] < losses.iloc[0] < np.log(2)


def test_progress_rises_to_one_and_carries_the_curves(small_world):
    reports = []
    model = train(small_world.facts, components="NF", epochs=30, watch=reports.append)
    fractions = [report.fraction for report in reports]
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1
    curve = [report for report in reports if report.curve]
    assert [report.loss for report in curve] == model.history["loss"].tolist()
    assert curve[-1].loss < curve[0].loss / 2
    assert curve[-1].held_out_map == pytest.approx(model.validation.map(weighted=True))


@pytest.mark.parametrize(
    "options", [{"components": "NFE"}, {"components": "F", "optimizer": "als"}, {}]
)
def test_cancelling_ends_the_work(small_world, options):
    def watch(progress):
        if progress.epoch:
            raise Cancelled

    with pytest.raises(Cancelled):
        train(small_world.facts, epochs=1200, watch=watch, **options)
    for thread in threading.enumerate():
        if thread.name.startswith("unischema-fit"):
            thread.join(20)
            assert not thread.is_alive()


def test_the_final_model_has_learnt_the_held_out_facts(model_of):
    model = model_of(components="F", epochs=60)
    hidden = model.validation.ranking.query("true")
    final = predict(model, candidates=hidden[["subject", "relation", "object"]])
    assert final["score"].median() > hidden["score"].median() + 0.5


def test_the_default_beats_the_papers_f_on_held_out_patterns():
    facts = load_sample("wordnet")
    default, paper = train(facts).validation, train(facts, "paper", components="F").validation
    assert default.split == paper.split
    assert default.map("text", weighted=True) > paper.map("text", weighted=True)


def test_too_little_data_gives_scores_and_says_so(facts_of):
    model = train(facts_of(("a", "X at Y", "b"), ("a", "employer", "b"), ("c", "X at Y", "d")))
    assert "probability" not in predict(model)
    with pytest.raises(UnischemaError, match="too few facts"):
        predict(model, threshold=0.5)


DEGENERATE = {
    "one fact": [("a", "r", "b")],
    "one pattern": [("a", "X r Y", "b")],
    "one relation": [(f"a{i}", "r", f"b{i % 7}") for i in range(90)],
    "no KB": [(f"a{i % 50}", f"X r{i % 7} Y", "b") for i in range(200)],
    "always true": [(f"a{i}", r, "b") for i in range(200) for r in ("r", "X r Y")],
    "no overlap": [(f"a{i}", ["r", "X r Y"][i % 2], f"b{i}") for i in range(400)],
    "loops": [(f"a{i}", f"r{i % 2}", f"a{i}") for i in range(80)],
}


@pytest.mark.filterwarnings("error", "ignore:The model could learn nothing", "ignore:No pair has")
@pytest.mark.parametrize("rows", DEGENERATE.values(), ids=DEGENERATE)
def test_degenerate_data_gives_a_result_or_a_plain_message(facts_of, rows):
    for preset in PRESETS.keys() - {"pretrained"}:
        try:
            model = train(facts_of(*rows), preset, epochs=2)
        except UnischemaError as error:
            assert preset == "distant"
            assert "needs" in str(error)
        else:
            assert np.isfinite(predict(model)["score"]).all()


@pytest.mark.parametrize("components", ["E", "NFE", None])
def test_unary_and_ternary_facts_train_and_predict(facts_of, components):
    rows = []
    for i in range(60):
        kind, verb = [("city", "gave"), ("firm", "sold")][i % 2]
        trio = (f"e{i}", f"e{(i + 2) % 60}", f"e{(i + 4) % 60}")
        rows += [(trio[0], f"X is a {kind}"), (trio[0], f"X {verb} Y to", *trio[1:])]
        if i > 1:
            rows += [(trio[0], kind), (trio[0], verb, *trio[1:])]
    model = train(facts_of(*rows), components=components, holdout=0, dim=4)
    best = predict(model, kind="kb", top=1).set_index("relation")[["subject", "object", "arg3"]]
    assert best.loc["city"].tolist() == ["e0", "", ""]
    assert best.loc["sold"].tolist() == ["e1", "e3", "e5"]


def test_100000_relations_cost_no_square():
    ids = np.arange(200_000)
    frame = pd.DataFrame({"subject": ids // 4, "relation": ids % 100_000, "object": 0}).astype(
        "str"
    )
    (part,) = train(Facts.from_frame(frame), components="N", epochs=1, holdout=0).parts
    assert part.rows.nnz == 300_000


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
def test_a_training_past_a_memory_cap_is_refused():
    script = """
import resource, psutil, unischema
from unischema.facts.synthetic import synthetic_world
import unischema.training.train
facts = synthetic_world(200_000).facts
cap = psutil.Process().memory_info().vms + 500_000_000
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
unischema.train(facts, components="FE", dim=2048)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "UnischemaError: This training needs about" in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="reads cgroups")
@pytest.mark.parametrize(
    ("line", "file"),
    [("0::/jobs/mine", "jobs/memory.max"), ("4:memory:/jobs/mine", "memory/memory.limit_in_bytes")],
)
def test_the_limit_of_a_cgroup_above_counts(small_world, tmp_path, monkeypatch, line, file):
    (tmp_path / "own").write_text(f"3:cpu:/other\n{line}\n")
    (tmp_path / file).parent.mkdir()
    (tmp_path / file).write_text("1000000\n")
    monkeypatch.setattr(resources, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(resources, "_CGROUPS", tmp_path)
    with pytest.raises(UnischemaError, match="needs about"):
        train(small_world.facts)


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_forked_child_trains_too():
    script = """
import multiprocessing, unischema
def fit():
    unischema.train(facts, components="F", epochs=2, threads=2, holdout=0)
facts = unischema.load_sample("synthetic")
fit()
child = multiprocessing.get_context("fork").Process(target=fit, daemon=True)
child.start()
child.join(60)
assert child.exitcode == 0
"""
    subprocess.run([sys.executable, "-c", script], check=True)
