"""Each fast kernel against a slow, obvious reference."""

import numpy as np
import pytest
from scipy.special import expit, logsumexp

from unischema import Facts, Settings
from unischema.model.components.bilinear import ComplEx, DistMult, Rescal
from unischema.training.optimizers import bpr_kernel, softmax_kernel
from unischema.training.optimizers.als import Als
from unischema.training.optimizers.bilinear import _RELATION_QUESTION, BilinearLearner
from unischema.training.optimizers.bpr import Bpr
from unischema.training.optimizers.kernels import f32
from unischema.training.optimizers.nmf import Nmf


@pytest.fixture(scope="module")
def facts(facts_of):
    random = np.random.default_rng(0)
    rows = [
        (f"e{s}", f"r{r}", f"e{o}" if r else "")
        for s, r, o in random.integers([9, 6, 9], size=(150, 3))
    ]
    return facts_of(*rows)


def slope_of(function, values, step=1e-5):
    """The gradient by central differences."""
    slopes = np.zeros_like(values)
    for at in np.ndindex(values.shape):
        values[at] += step
        above = function()
        values[at] -= 2 * step
        slopes[at] = (above - function()) / (2 * step)
        values[at] += step
    return slopes


@pytest.mark.parametrize("pointwise", [False, True])
def test_bpr_steps_follow_the_papers_gradient(facts, pointwise):
    learner = Bpr(facts, Settings(threads=1), "NFE", 11, seed=0)
    p, ((block,),), size = learner.parameters, learner.blocks, 0.1
    p.w[:] = np.linspace(-1, 1, len(p.w))
    n, f, e = learner.parts()
    w, linked = n.rows.toarray().astype(float), n.rows.toarray() != 0
    a, v, vectors = (x.astype(float) for x in (f.rows, f.vectors, e.vectors))
    d, observed = e.rows.reshape(len(a), 2, -1).astype(float), facts.matrix.toarray()

    def entities(t):
        return np.array([vectors[i] if i >= 0 else 0 * vectors[0] for i in facts.pairs[t]])

    negatives = bpr_kernel.draw_negatives(block, facts.n_pairs, 0, 1, 1, np.uint64(1))
    relations = np.repeat(block.relations, np.diff(block.starts))
    places = np.arange(len(relations)) - np.repeat(block.starts[:-1], np.diff(block.starts))
    for r, good, bad, place in zip(relations, block.pairs, negatives, places, strict=True):
        if place % bpr_kernel.BATCH == 0:
            everyone = range(facts.n_pairs)
            scores = [
                a[r] @ v[t] + w[r] @ observed[t] + (d[r] * entities(t)).sum() for t in everyone
            ]
        high, low = scores[good], scores[bad]
        up, down = (expit(-high), expit(low)) if pointwise else (expit(low - high),) * 2
        up, down, a_r, d_r = size * up, size * down, a[r].copy(), d[r].copy()
        a[r] += up * v[good] - down * v[bad]
        v[good] += up * a_r
        v[bad] -= down * a_r
        w[r] += linked[r] * (up * observed[good] - down * observed[bad])
        for slot in range(2):
            d[r, slot] += up * entities(good)[slot] - down * entities(bad)[slot]
            for t, pull in ((good, up), (bad, -down)):
                if facts.pairs[t, slot] >= 0:
                    vectors[facts.pairs[t, slot]] += pull * d_r[slot]

    step = bpr_kernel.Hyperparameters(f32(size), f32(size), f32(0), f32(0), pointwise, 1)
    bpr_kernel.run_block(block, negatives, learner.table, p, step)
    n, f, e = learner.parts()
    found = (n.rows.toarray(), f.rows, f.vectors, e.rows, e.vectors)
    for mine, expected in zip(found, (w, a, v, d.reshape(len(a), -1), vectors), strict=True):
        np.testing.assert_allclose(mine, expected, atol=2e-4)


def test_the_penalties_shrink_what_a_step_touches(facts):
    learner = Bpr(facts, Settings(threads=1), "NF", 8, seed=0)
    p, r = learner.parameters, 1
    good = next(t for t in facts.by_relation[[r]].indices if facts.matrix[[t]].nnz > 1)
    p.a[r], p.v[good], p.w[:] = 10, 10, 1  # a margin so wide that the loss has no slope
    block = bpr_kernel.Block(np.array([r], np.int32), np.array([0, 1]), np.array([good], np.int32))
    step = bpr_kernel.Hyperparameters(f32(0.5), f32(0.5), f32(0.2), f32(0.4), False, 1)
    bpr_kernel.run_block(block, np.zeros(1, np.int32), learner.table, p, step)
    assert (p.a[r, 0], p.v[good, 0], p.w.min()) == pytest.approx((9, 9, 0.8))


def test_negatives_are_unobserved_for_the_relation_and_stay_in_their_lane(small_world):
    facts = small_world.facts
    drawn = set()
    for partition in range(3):
        ((block,),) = Bpr(facts, Settings(threads=1), "F", 2, seed=0).blocks
        negatives = bpr_kernel.draw_negatives(
            block, facts.n_pairs, partition, 3, 5, np.uint64(partition)
        )
        relations = np.repeat(block.relations, 5 * np.diff(block.starts))
        assert not facts.matrix[negatives, relations].any()
        assert (negatives // bpr_kernel.STRIPE % 3 == partition).all()
        drawn |= set(negatives)
    assert drawn == set(range(facts.n_pairs))


def test_als_solves_the_weighted_normal_equations(facts):
    learner = Als(facts, Settings(epochs=1, confidence=20, threads=1), 5, seed=0)
    *_, loss = learner.epoch(0)
    penalty, y, v = 0.5 * 21, facts.by_relation.toarray(), learner.v.astype(float)
    weights = 1 + 20 * y
    for r, row in enumerate(learner.a):
        expected = np.linalg.solve(
            v.T * weights[r] @ v + penalty * np.eye(5), v.T @ (weights[r] * y[r])
        )
        np.testing.assert_allclose(row, expected, atol=0.01)
    objective = (weights * (y - learner.a @ v.T) ** 2).sum() + penalty * (
        (learner.a**2).sum() + (v**2).sum()
    )
    assert loss == pytest.approx(objective / (21 * y.sum()), rel=1e-3)


@pytest.mark.parametrize("dim", [2, 5])
def test_a_new_pair_gets_the_vector_that_als_would_give_it(facts, dim):
    learner = Als(facts, Settings(threads=1), dim, seed=0)
    list(learner.epoch(0))
    (part,) = learner.parts()
    a, observed = part.basis.astype(float), facts.matrix.toarray()
    expected = [
        np.linalg.solve(a.T * (1 + 100 * y) @ a + part.penalty * np.eye(dim), 101 * y @ a)
        for y in observed
    ]
    np.testing.assert_allclose(part.scaled(3).fold_in(facts, facts.matrix), expected, atol=1e-4)


def test_nmf_stays_positive_and_its_loss_falls(facts):
    learner = Nmf(facts, Settings(), 3, seed=0)
    losses = [list(learner.epoch(i))[-1] for i in range(12)]
    assert (np.diff(losses) < 0).all()
    assert min(learner.a.min(), learner.v.min()) > 0


@pytest.mark.parametrize("machine", [False, True])
def test_a_pooling_batch_steps_down_the_softmax_loss(machine):
    random, n, dim = np.random.default_rng(0), 6, 4
    x = random.random((n, 5)) * (random.random((n, 5)) < 0.7)
    u, a = random.normal(size=(5, dim)) / 2, random.normal(size=(n, dim)) / 2
    offsets = random.normal(size=n)

    def loss():
        pooled, rows = x @ u, a.copy()
        if machine:
            products = u[:, :-1] @ u[:, :-1].T
            pooled[:, -1] += [np.triu(np.outer(row, row) * products, 1).sum() for row in x]
            rows[:, -1] = 1
        scores = rows @ pooled.T + offsets
        return (logsumexp(scores, axis=1) - scores.diagonal()).sum()

    def side(inputs, vectors):
        # With a long history, AdaGrad is a plain step of a known size.
        rows, columns = inputs.nonzero()
        starts = np.searchsorted(rows, np.arange(n + 1)).astype(np.int32)
        history = np.full(len(vectors), 1e6, f32)
        return softmax_kernel.Embedded(
            starts,
            columns.astype(np.int32),
            f32(inputs[rows, columns]),
            f32(vectors),
            history,
            f32(0),
        )

    pairs, relations, ids = side(x, u), side(np.eye(n), a), np.arange(n)
    found = softmax_kernel.run_batches(pairs, relations, ids, ids, f32(offsets), n, f32(1), machine)
    assert found == pytest.approx(loss(), rel=1e-3)
    np.testing.assert_allclose((u - pairs.vectors) * 1e3, slope_of(loss, u), atol=0.01)
    learnt = slice(dim - machine)
    np.testing.assert_allclose(
        (a - relations.vectors)[:, learnt] * 1e3, slope_of(loss, a)[:, learnt], atol=0.01
    )


@pytest.mark.parametrize("kind", [DistMult, ComplEx, Rescal])
def test_bilinear_gradients_are_those_of_its_three_softmaxes(clubs, kind):
    facts = Facts.from_frame(clubs[::90])
    learner = BilinearLearner(
        facts, Settings(shrinkage=5), kind, 4, np.arange(len(facts.relations)), seed=0
    )
    tables = (learner.entities, learner.relations)
    for table in tables:
        table.values *= 60
    e, w = (table.values.astype(float) for table in tables)

    def loss():
        if kind is ComplEx:
            z, y = e.view(complex), w.view(complex)
            scores = np.einsum("sk,rk,ok->sro", z, y, z.conj()).real
        else:
            z, y = e, w
            full = w.reshape(-1, 4, 4) if kind is Rescal else [np.diag(row) for row in w]
            scores = np.einsum("si,rij,oj->sro", e, full, e)
        total = 0
        for s, r, o in learner.triples:
            total += logsumexp(scores[:, r, o]) + logsumexp(scores[s, r]) - 2 * scores[s, r, o]
            total += _RELATION_QUESTION * (logsumexp(scores[s, :, o]) - scores[s, r, o])
            total += (
                float(learner.penalty) / 3 * sum((abs(x) ** 3).sum() for x in (z[s], y[r], z[o]))
            )
        return total

    learner.gradients(learner.triples)
    for table, values in zip(tables, (e, w), strict=True):
        found = np.zeros_like(values)
        for ids, gradients in table.pending:
            np.add.at(found, ids, gradients)
        np.testing.assert_allclose(found, slope_of(loss, values), atol=1e-3)
