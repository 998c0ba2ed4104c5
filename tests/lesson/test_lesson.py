"""Every claim of the Learn page and of docs/lesson.md, over several seeds."""

from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import pytest
from scipy.special import expit

from unischema.errors import UnischemaError
from unischema.lesson import direction
from unischema.lesson.classroom import classroom
from unischema.lesson.components import CASES, combination, reason
from unischema.lesson.decisions import beliefs
from unischema.lesson.family import family_films
from unischema.lesson.film import Lesson, record
from unischema.lesson.likelihood import called_true, likelihood_film
from unischema.lesson.one_step import clearest_step, one_step
from unischema.model import scoring
from unischema.model.pairs import Pairs
from unischema.training.train import train

ROOM = classroom()
SEEDS = range(6)
GROUPS = [
    {"X historian at Y", "X professor at Y", "employer"},
    {"X studied at Y", "X graduated from Y", "educated at"},
    {"X was born in Y", "place of birth"},
]
family = cache(family_films)


@pytest.fixture(params=SEEDS)
def lesson(request):
    return Lesson(seed=request.param)


def filmed(lesson, **changes):
    lesson = replace(lesson, **changes)
    return record(lesson.room, lesson.learner())


def column(name):
    return ROOM.relations.index(name)


def test_patterns_stand_before_the_kb_and_empty_cells_may_be_true_or_false():
    assert ROOM.is_kb.tolist() == [False] * 5 + [True] * 3
    assert ROOM.observed.sum() == len(ROOM.facts)
    assert ROOM.true[ROOM.observed].all()
    assert 0.1 < ROOM.true[~ROOM.observed].mean() < 0.5
    assert ROOM.observed[ROOM.cell("Jill Lepore", "employer", "Harvard")]


def test_an_edit_flips_one_cell_and_leaves_the_sample_alone():
    edited = ROOM.edited([(0, 0), (19, 7)])
    assert np.argwhere(edited.observed != classroom().observed).tolist() == [[0, 0], [19, 7]]


def test_the_last_frame_is_the_model_that_training_gives(lesson):
    # `train` derives each fit's seed from the setting.
    derived = int(np.random.SeedSequence(lesson.seed).generate_state(1)[0])
    model = train(ROOM.facts, lesson.settings(components="F", holdout=0))
    scores = scoring.grid(
        model, scoring.features(model, Pairs.of_rows(ROOM.facts, ROOM.rows)), ROOM.columns
    )
    np.testing.assert_allclose(filmed(lesson, seed=derived).scores[-1], scores.T, atol=1e-5)


def test_the_matrix_fills_in_and_inferred_cells_beat_chance_by_far(lesson):
    film = filmed(lesson)
    assert film.epochs[[0, -1]].tolist() == [0, lesson.epochs]
    assert not film.inferred[0].any()
    assert film.inferred[-1].sum() >= 8
    assert ROOM.true[film.inferred[-1]].mean() > 2.5 * ROOM.true[~ROOM.observed].mean()
    assert film.losses[0] == pytest.approx(np.log(2), abs=0.01)
    assert film.losses[-1] < 0.25
    assert film.finds(ROOM.cell("Eric Foner", "employer", "Columbia"))


def test_rows_that_look_alike_get_similar_scores(lesson):
    scores = filmed(lesson).scores[-1]
    alike, unlike = [], []
    for i, j in combinations(range(20), 2):
        group = alike if (ROOM.observed[i] == ROOM.observed[j]).all() else unlike
        group.append(np.abs(scores[i] - scores[j]).mean())
    assert np.mean(alike) < np.mean(unlike) / 4


def test_a_model_large_enough_to_memorize_infers_far_less(lesson):
    film = filmed(lesson, dim=8, penalty=0)
    assert film.inferred[-1].sum() < filmed(lesson).inferred[-1].sum() / 2
    assert film.losses[-1] < filmed(lesson).losses[-1]


def test_making_colley_a_professor_lights_up_her_employer(lesson):
    employer = ROOM.cell("Linda Colley", "employer", "Princeton")
    edit = ROOM.cell("Linda Colley", "X professor at Y", "Princeton")
    assert not filmed(lesson).inferred[-1][employer]
    assert filmed(lesson, edits=frozenset([edit])).inferred[-1][employer]


def test_a_score_is_a_dot_product_and_relations_form_three_groups(lesson):
    film = filmed(lesson)
    a, v = film.relation_vectors, film.pair_vectors
    np.testing.assert_allclose(v @ a.transpose(0, 2, 1), film.scores, atol=1e-5)
    unit = a[-1] / np.linalg.norm(a[-1], axis=1, keepdims=True)
    within, between = [], []
    for one, other in combinations(ROOM.relations, 2):
        is_within = any({one, other} <= group for group in GROUPS)
        (within if is_within else between).append(unit[column(one)] @ unit[column(other)])
    assert min(within) > max(between)


def test_the_kernel_takes_the_step_that_the_page_writes_down(lesson):
    for draw in range(8):
        step = one_step(lesson, draw)
        assert ROOM.observed[step.fact]
        assert not ROOM.observed[step.sampled]
        assert step.fact[1] == step.sampled[1]
        a, high, low = step.before
        assert step.pull == pytest.approx(expit(a @ low - a @ high), abs=1e-6)
        gradient = step.pull * np.array([high - low, a, -a]) - lesson.penalty * step.before
        np.testing.assert_allclose(step.after - step.before, lesson.step_size * gradient, atol=1e-5)


def test_a_hard_pull_improves_the_order_and_a_fact_can_be_chosen(lesson):
    step = clearest_step(lesson)
    before, after = step.scores @ [1, -1]
    assert step.pull > 0.45
    assert after > before
    assert one_step(lesson, 0, (0, 1)).fact == (0, 1)
    assert ROOM.observed[one_step(lesson, 0, (0, 7)).fact]


def test_likelihood_calls_everything_true_or_depends_on_the_negatives(lesson):
    films = {n: likelihood_film(lesson, n) for n in (0, 1, 3, 10, None)}
    none, one, three, ten, ranked = (called_true(film)[-1].sum() for film in films.values())
    assert none == (~ROOM.observed).sum()
    assert expit(films[0].scores[-1]).min() > 0.8
    assert none / 2 > one > three > ten
    assert 0 < ranked < none / 2
    np.testing.assert_array_equal(films[0].scores[0], films[None].scores[0])


def test_each_component_finds_a_cell_that_the_others_miss(lesson):
    for letter in CASES:
        film = combination(lesson, letter).film
        assert [name for name, case in CASES.items() if film.finds(ROOM.cell(*case))] == [letter]


def test_the_clues_of_the_three_cells_are_as_the_page_says():
    seen, (beard, feynman, schama) = ROOM.observed, (ROOM.cell(*c) for c in CASES.values())
    assert all(ROOM.true[cell] and not seen[cell] for cell in (beard, feynman, schama))
    meets = seen.T @ seen
    studied, graduated = column("X studied at Y"), column("X graduated from Y")
    assert seen[beard[0], studied]
    assert seen[feynman[0]].nonzero()[0].tolist() == [graduated]
    assert meets[graduated, studied] and meets[studied, feynman[1]]
    assert not meets[graduated, feynman[1]]
    morrison = ROOM.cell("Toni Morrison", "employer", "Princeton")[0]
    assert (seen[schama[0]] == seen[morrison]).all()
    assert seen[ROOM.cell("Simon Schama", "X historian at Y", "Columbia")]


def test_shares_add_up_and_the_sum_may_miss_what_a_component_finds():
    sums = [combination(Lesson(seed), "NFE") for seed in SEEDS]
    for one in sums:
        np.testing.assert_allclose(sum(one.shares.values()), one.film.scores[-1], atol=1e-5)
    finds_all = [all(one.film.finds(ROOM.cell(*case)) for case in CASES.values()) for one in sums]
    assert sum(finds_all) < len(sums) / 2


def one_way_cells():
    historian, professor = column(direction.PREMISE), column(direction.CONCLUSION)
    seen = ROOM.observed
    forward = seen[:, historian] & ~seen[:, professor], professor
    return forward, (seen[:, professor] & ~seen[:, historian], historian)


def test_historian_gives_professor_and_not_the_reverse(lesson):
    chances, (forward, backward) = direction.chances(lesson), one_way_cells()
    assert chances[forward].min() > 0.7
    assert 0 < chances[backward].max() < 0.5
    assert ROOM.true[forward].all()
    assert ROOM.true[backward].mean() < 0.5


def test_no_similarity_gives_one_direction_without_the_other():
    forward, backward = one_way_cells()
    fills = [direction.filled_by_synonyms(ROOM, least) for least in np.linspace(0, 1, 101)]
    outcomes = {(*set(filled[forward]), *set(filled[backward])) for filled in fills}
    assert outcomes == {(True, True), (False, False)}


@pytest.mark.parametrize("seed", range(3))
def test_the_raw_sigmoid_misleads_and_a_threshold_trades_recall_for_precision(seed):
    raw, recorded, calibrated = beliefs(seed).values()
    assert raw.trade()["precision"][50] < 0.3
    trade = calibrated.trade()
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
    films = family(replace(lesson, dim=3))
    linear = films["linear"].scores[-1]
    offsets = linear - linear[:, :1]
    np.testing.assert_allclose(offsets, np.tile(offsets[0], (20, 1)), atol=1e-4)
    final = {member: ROOM.map_of_gaps(film.scores[-1]) for member, film in films.items()}
    assert min(final["machine"], final["sgd"], final["als"]) > final["linear"] + 0.1


def test_three_optimizers_fit_one_product_and_only_nmf_has_no_negative_factor(lesson):
    for member in ("sgd", "als", "nmf"):
        film = family(replace(lesson, dim=3))[member]
        a, v = film.relation_vectors[-1], film.pair_vectors[-1]
        np.testing.assert_allclose(v @ a.T, film.scores[-1], atol=1e-5)
        assert (min(a.min(), v.min()) >= 0) == (member == "nmf")


def test_als_depends_least_on_the_seed():
    films = [family(Lesson(seed, dim=3)) for seed in SEEDS]
    spread = {
        member: np.std([ROOM.map_of_gaps(some[member].scores[-1]) for some in films])
        for member in ("sgd", "als", "nmf")
    }
    assert min(spread, key=spread.get) == "als"


@pytest.mark.parametrize("everything", [ROOM.observed, ~ROOM.observed])
def test_an_empty_or_a_full_matrix_is_refused(everything):
    with pytest.raises(UnischemaError, match="nothing to learn"):
        ROOM.edited(map(tuple, np.argwhere(everything)))


def test_one_shared_pair_gives_n_the_missing_link(lesson):
    feynman = ROOM.cell(*CASES["F"])
    linked = replace(
        lesson, edits=frozenset([ROOM.cell("Barack Obama", "educated at", "Columbia")])
    )
    assert combination(lesson, "N").film.scores[-1][feynman] == 0
    assert combination(linked, "N").film.scores[-1][feynman] > 0
    assert combination(linked, "N").film.finds(feynman)


def test_a_note_follows_the_edits_and_the_outcome():
    obama, feynman = ROOM.cell("Barack Obama", "educated at", "Columbia"), ROOM.cell(*CASES["F"])
    assert "F links them" in reason(ROOM, "F", "F")
    assert "N has nothing to go on" in reason(ROOM, "F", "")
    assert "`X graduated from Y`, which N links" in reason(ROOM.edited([obama]), "F", "NF")
    assert "now a fact" in reason(ROOM.edited([feynman]), "F", "")
