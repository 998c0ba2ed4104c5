"""Every claim of the Learn page and of docs/lesson.md, over several seeds."""

from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import pytest
from scipy.special import expit

from unischema.errors import UnischemaError
from unischema.lesson import direction
from unischema.lesson.classroom import load_classroom
from unischema.lesson.combinations import CASES, combination, reason
from unischema.lesson.decisions import estimates
from unischema.lesson.family import family_traces
from unischema.lesson.likelihood import called_true, likelihood_trace
from unischema.lesson.single_update import clearest_update, single_update
from unischema.lesson.trace import Lesson, record
from unischema.model import scoring
from unischema.model.pairs import Pairs
from unischema.training.train import train

CLASSROOM = load_classroom()
SEEDS = range(6)
GROUPS = [
    {"X historian at Y", "X professor at Y", "employer"},
    {"X studied at Y", "X graduated from Y", "educated at"},
    {"X was born in Y", "place of birth"},
]
family = cache(family_traces)


@pytest.fixture(params=SEEDS)
def lesson(request):
    return Lesson(seed=request.param)


def traced(lesson, **changes):
    lesson = replace(lesson, **changes)
    return record(lesson.classroom, lesson.learner())


def column(name):
    return CLASSROOM.relations.index(name)


def test_patterns_stand_before_the_kb_and_empty_cells_may_be_true_or_false():
    assert CLASSROOM.is_kb.tolist() == [False] * 5 + [True] * 3
    assert CLASSROOM.observed.sum() == len(CLASSROOM.facts)
    assert CLASSROOM.true[CLASSROOM.observed].all()
    assert 0.1 < CLASSROOM.true[~CLASSROOM.observed].mean() < 0.5
    assert CLASSROOM.observed[CLASSROOM.cell("Jill Lepore", "employer", "Harvard")]


def test_an_edit_flips_one_cell_and_leaves_the_sample_alone():
    edited = CLASSROOM.edited([(0, 0), (19, 7)])
    assert np.argwhere(edited.observed != load_classroom().observed).tolist() == [[0, 0], [19, 7]]


def test_the_last_frame_is_the_model_that_training_gives(lesson):
    # `train` derives each fit's seed from the setting.
    derived = int(np.random.SeedSequence(lesson.seed).generate_state(1)[0])
    model = train(CLASSROOM.facts, lesson.settings(components="F", holdout=0))
    scores = scoring.grid(
        model,
        scoring.features(model, Pairs.of_rows(CLASSROOM.facts, CLASSROOM.rows)),
        CLASSROOM.columns,
    )
    np.testing.assert_allclose(traced(lesson, seed=derived).scores[-1], scores.T, atol=1e-5)


def test_the_matrix_fills_in_and_inferred_cells_beat_chance_by_far(lesson):
    trace = traced(lesson)
    assert trace.epochs[[0, -1]].tolist() == [0, lesson.epochs]
    assert not trace.inferred[0].any()
    assert trace.inferred[-1].sum() >= 8
    assert (
        CLASSROOM.true[trace.inferred[-1]].mean() > 2.5 * CLASSROOM.true[~CLASSROOM.observed].mean()
    )
    assert trace.losses[0] == pytest.approx(np.log(2), abs=0.01)
    assert trace.losses[-1] < 0.25
    assert trace.finds(CLASSROOM.cell("Eric Foner", "employer", "Columbia"))


def test_rows_that_look_alike_get_similar_scores(lesson):
    scores = traced(lesson).scores[-1]
    alike, unlike = [], []
    for i, j in combinations(range(20), 2):
        group = alike if (CLASSROOM.observed[i] == CLASSROOM.observed[j]).all() else unlike
        group.append(np.abs(scores[i] - scores[j]).mean())
    assert np.mean(alike) < np.mean(unlike) / 4


def test_a_model_large_enough_to_memorize_infers_far_less(lesson):
    trace = traced(lesson, dim=8, penalty=0)
    assert trace.inferred[-1].sum() < traced(lesson).inferred[-1].sum() / 2
    assert trace.losses[-1] < traced(lesson).losses[-1]


def test_making_colley_a_professor_lights_up_her_employer(lesson):
    employer = CLASSROOM.cell("Linda Colley", "employer", "Princeton")
    edit = CLASSROOM.cell("Linda Colley", "X professor at Y", "Princeton")
    assert not traced(lesson).inferred[-1][employer]
    assert traced(lesson, edits=frozenset([edit])).inferred[-1][employer]


def test_a_score_is_a_dot_product_and_relations_form_three_groups(lesson):
    trace = traced(lesson)
    a, v = trace.relation_vectors, trace.pair_vectors
    np.testing.assert_allclose(v @ a.transpose(0, 2, 1), trace.scores, atol=1e-5)
    unit = a[-1] / np.linalg.norm(a[-1], axis=1, keepdims=True)
    within, between = [], []
    for one, other in combinations(CLASSROOM.relations, 2):
        is_within = any({one, other} <= group for group in GROUPS)
        (within if is_within else between).append(unit[column(one)] @ unit[column(other)])
    assert min(within) > max(between)


def test_the_kernel_takes_the_step_that_the_page_writes_down(lesson):
    for draw in range(8):
        step = single_update(lesson, draw)
        assert CLASSROOM.observed[step.fact]
        assert not CLASSROOM.observed[step.sampled]
        assert step.fact[1] == step.sampled[1]
        a, high, low = step.before
        assert step.pull == pytest.approx(expit(a @ low - a @ high), abs=1e-6)
        gradient = step.pull * np.array([high - low, a, -a]) - lesson.penalty * step.before
        np.testing.assert_allclose(step.after - step.before, lesson.step_size * gradient, atol=1e-5)


def test_a_hard_pull_improves_the_order_and_a_fact_can_be_chosen(lesson):
    step = clearest_update(lesson)
    before, after = step.scores @ [1, -1]
    assert step.pull > 0.45
    assert after > before
    assert single_update(lesson, 0, (0, 1)).fact == (0, 1)
    assert CLASSROOM.observed[single_update(lesson, 0, (0, 7)).fact]


def test_likelihood_calls_everything_true_or_depends_on_the_negatives(lesson):
    traces = {n: likelihood_trace(lesson, n) for n in (0, 1, 3, 10, None)}
    none, one, three, ten, ranked = (called_true(trace)[-1].sum() for trace in traces.values())
    assert none == (~CLASSROOM.observed).sum()
    assert expit(traces[0].scores[-1]).min() > 0.8
    assert none / 2 > one > three > ten
    assert 0 < ranked < none / 2
    np.testing.assert_array_equal(traces[0].scores[0], traces[None].scores[0])


def test_each_component_finds_a_cell_that_the_others_miss(lesson):
    for letter in CASES:
        trace = combination(lesson, letter).trace
        assert [name for name, case in CASES.items() if trace.finds(CLASSROOM.cell(*case))] == [
            letter
        ]


def test_the_reasons_for_the_three_cells_are_as_the_page_says():
    seen, (beard, feynman, schama) = (
        CLASSROOM.observed,
        (CLASSROOM.cell(*c) for c in CASES.values()),
    )
    assert all(CLASSROOM.true[cell] and not seen[cell] for cell in (beard, feynman, schama))
    meets = seen.T @ seen
    studied, graduated = column("X studied at Y"), column("X graduated from Y")
    assert seen[beard[0], studied]
    assert seen[feynman[0]].nonzero()[0].tolist() == [graduated]
    assert meets[graduated, studied] and meets[studied, feynman[1]]
    assert not meets[graduated, feynman[1]]
    morrison = CLASSROOM.cell("Toni Morrison", "employer", "Princeton")[0]
    assert (seen[schama[0]] == seen[morrison]).all()
    assert seen[CLASSROOM.cell("Simon Schama", "X historian at Y", "Columbia")]


def test_shares_add_up_and_the_sum_may_miss_what_a_component_finds():
    sums = [combination(Lesson(seed), "NFE") for seed in SEEDS]
    for one in sums:
        np.testing.assert_allclose(sum(one.shares.values()), one.trace.scores[-1], atol=1e-5)
    finds_all = [
        all(one.trace.finds(CLASSROOM.cell(*case)) for case in CASES.values()) for one in sums
    ]
    assert sum(finds_all) < len(sums) / 2


def one_way_cells():
    historian, professor = column(direction.PREMISE), column(direction.CONCLUSION)
    seen = CLASSROOM.observed
    forward = seen[:, historian] & ~seen[:, professor], professor
    return forward, (seen[:, professor] & ~seen[:, historian], historian)


def test_historian_gives_professor_and_not_the_reverse(lesson):
    chances, (forward, backward) = direction.chances(lesson), one_way_cells()
    assert chances[forward].min() > 0.7
    assert 0 < chances[backward].max() < 0.5
    assert CLASSROOM.true[forward].all()
    assert CLASSROOM.true[backward].mean() < 0.5


def test_no_similarity_gives_one_direction_without_the_other():
    forward, backward = one_way_cells()
    fills = [direction.filled_by_synonyms(CLASSROOM, least) for least in np.linspace(0, 1, 101)]
    outcomes = {(*set(filled[forward]), *set(filled[backward])) for filled in fills}
    assert outcomes == {(True, True), (False, False)}


@pytest.mark.parametrize("seed", range(3))
def test_the_raw_sigmoid_misleads_and_a_threshold_trades_recall_for_precision(seed):
    raw, recorded, calibrated = estimates(seed).values()
    assert raw.precision_recall()["precision"][50] < 0.3
    trade = calibrated.precision_recall()
    kept = calibrated.values >= 0.5
    assert trade["precision"][50] == pytest.approx(calibrated.true[kept].mean())
    assert trade["recall"][50] == pytest.approx(kept[calibrated.true].mean())
    assert trade["precision"][50] > 0.6
    low, middle, high = trade.iloc[[10, 50, 80]].itertuples()
    assert low.precision < middle.precision < high.precision
    assert low.recall > middle.recall > high.recall

    def error(some):
        bins = some.reliability()
        return (bins["claimed"] - bins["true"]).abs().mean()

    assert error(calibrated) < error(raw) / 2
    assert error(calibrated) < error(recorded)


def test_the_linear_model_ranks_all_columns_alike_and_interactions_beat_it(lesson):
    traces = family(replace(lesson, dim=3))
    linear = traces["linear"].scores[-1]
    offsets = linear - linear[:, :1]
    np.testing.assert_allclose(offsets, np.tile(offsets[0], (20, 1)), atol=1e-4)
    final = {member: CLASSROOM.map_of_gaps(trace.scores[-1]) for member, trace in traces.items()}
    assert min(final["machine"], final["sgd"], final["als"]) > final["linear"] + 0.1


def test_three_optimizers_fit_one_product_and_only_nmf_has_no_negative_factor(lesson):
    for member in ("sgd", "als", "nmf"):
        trace = family(replace(lesson, dim=3))[member]
        a, v = trace.relation_vectors[-1], trace.pair_vectors[-1]
        np.testing.assert_allclose(v @ a.T, trace.scores[-1], atol=1e-5)
        assert (min(a.min(), v.min()) >= 0) == (member == "nmf")


def test_als_depends_least_on_the_seed():
    traces = [family(Lesson(seed, dim=3)) for seed in SEEDS]
    spread = {
        member: np.std([CLASSROOM.map_of_gaps(some[member].scores[-1]) for some in traces])
        for member in ("sgd", "als", "nmf")
    }
    assert min(spread, key=spread.get) == "als"


@pytest.mark.parametrize("everything", [CLASSROOM.observed, ~CLASSROOM.observed])
def test_an_empty_or_a_full_matrix_is_refused(everything):
    with pytest.raises(UnischemaError, match="nothing to learn"):
        CLASSROOM.edited(map(tuple, np.argwhere(everything)))


def test_one_shared_pair_gives_n_the_missing_link(lesson):
    feynman = CLASSROOM.cell(*CASES["F"])
    linked = replace(
        lesson, edits=frozenset([CLASSROOM.cell("Barack Obama", "educated at", "Columbia")])
    )
    assert combination(lesson, "N").trace.scores[-1][feynman] == 0
    assert combination(linked, "N").trace.scores[-1][feynman] > 0
    assert combination(linked, "N").trace.finds(feynman)


def test_a_note_follows_the_edits_and_the_outcome():
    obama, feynman = (
        CLASSROOM.cell("Barack Obama", "educated at", "Columbia"),
        CLASSROOM.cell(*CASES["F"]),
    )
    assert "F links them" in reason(CLASSROOM, "F", "F")
    assert "N has nothing to go on" in reason(CLASSROOM, "F", "")
    assert "`X graduated from Y`, which N links" in reason(CLASSROOM.edited([obama]), "F", "NF")
    assert "now a fact" in reason(CLASSROOM.edited([feynman]), "F", "")
