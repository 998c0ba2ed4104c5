"""Stochastic gradient steps for N, F and E together, on bare arrays."""

from typing import NamedTuple

import numpy as np

from unischema.training.kernels import draw, f32, inlined, inner, kernel
from unischema.training.simd import (
    BYTES,
    address,
    load,
    prefetch,
    prefetch_row,
    spread,
    store,
    total,
)

RUN = 16
"""Pairs are dealt to threads in runs of this many, so that threads share no cache line."""
_AHEAD, _TRIES = 4, 32
_LOSS_EVERY, _FEW = 32, 2_000
"""The loss is only for show, so it is sampled unless the steps are few."""


class Block(NamedTuple):
    """The facts of some relations with one thread's pairs, grouped by relation."""

    relations: np.ndarray
    starts: np.ndarray
    pairs: np.ndarray


class Table(NamedTuple):
    """Each pair's observed relations (CSR) and its entities."""

    starts: np.ndarray
    observed: np.ndarray
    entities: np.ndarray


class Parameters(NamedTuple):
    """In the paper's letters. A component that is not trained has arrays of no width.

    Vectors are `simd.padded`.
    """

    a: np.ndarray
    v: np.ndarray
    d: np.ndarray
    e: np.ndarray
    w_starts: np.ndarray
    w_columns: np.ndarray
    w: np.ndarray


class Step(NamedTuple):
    size: np.float32
    entity_size: np.float32
    penalty: np.float32
    link_penalty: np.float32
    pointwise: bool
    """The logistic loss on each cell, instead of BPR's on their difference."""
    negatives: int


@kernel
def draw_negatives(
    block: Block, n_pairs: int, lane: int, lanes: int, per_fact: int, seed: np.uint64
) -> np.ndarray:
    """For each fact, pairs of the same lane not observed with its relation; -1 if none is found."""
    negatives = np.full(len(block.pairs) * per_fact, -1, np.int32)
    taken = np.zeros(n_pairs, np.bool_)
    runs = (n_pairs + RUN * lanes - 1) // (RUN * lanes)
    for i in range(len(block.relations)):
        first, last = block.starts[i], block.starts[i + 1]
        for j in range(first, last):
            taken[block.pairs[j]] = True
        for j in range(first * per_fact, last * per_fact):
            for _ in range(_TRIES):
                seed, place = draw(seed, runs * RUN)
                pair = (place // RUN * lanes + lane) * RUN + place % RUN
                if pair < n_pairs and not taken[pair]:
                    negatives[j] = pair
                    break
        for j in range(first, last):
            taken[block.pairs[j]] = False
    return negatives


@kernel
def run_block(
    block: Block, negatives: np.ndarray, table: Table, p: Parameters, step: Step
) -> tuple[float, int]:
    """One step per fact and negative. Returns a sum of sampled losses, and their number."""
    link, linked = np.zeros((2, len(p.w_starts) if len(p.w) else 0), np.float32)
    nobody = np.zeros((1, p.e.shape[1]), np.float32)
    return _steps(block, negatives, table, p, step, link, linked, nobody)


@inner
def _steps(
    block: Block,
    negatives: np.ndarray,
    table: Table,
    p: Parameters,
    step: Step,
    link: np.ndarray,
    linked: np.ndarray,
    nobody: np.ndarray,
) -> tuple[float, int]:
    """`link` holds the current relation's row of w, densely, and `linked` marks its weights.

    `nobody` is the vector of an empty slot, and stays zero.
    """
    has_n, latent, typed = len(p.w) > 0, p.v.shape[1] * 4, p.e.shape[1] * 4
    slots = p.d.shape[1] if typed else 0
    loss, counted, j, ahead = 0.0, 0, 0, _AHEAD * step.negatives
    for i in range(len(block.relations)):
        r = block.relations[i]
        a, d = address(p.a, r), address(p.d, r)
        if has_n:
            for k in range(p.w_starts[r], p.w_starts[r + 1]):
                link[p.w_columns[k]], linked[p.w_columns[k]] = p.w[k], 1
        for fact in range(block.starts[i], block.starts[i + 1]):
            good = block.pairs[fact]
            if j + 2 * ahead < len(negatives):
                _prefetch(table, p, block.pairs[fact + _AHEAD], block.pairs[fact + 2 * _AHEAD])
                _prefetch(table, p, abs(negatives[j + ahead]), abs(negatives[j + 2 * ahead]))
            for repeat in range(step.negatives):
                bad = negatives[j]
                j += 1
                if bad < 0:
                    continue
                high, low = _scores(a, address(p.v, good), address(p.v, bad), latent)
                if has_n:
                    high += _links(table, link, good)
                    low += _links(table, link, bad)
                for slot in range(slots):
                    e_good, e_bad = _entities(table, p.e, nobody, good, bad, slot)
                    more = _scores(d + slot * typed, e_good, e_bad, typed)
                    high, low = high + more[0], low + more[1]

                if step.pointwise:
                    up, down = _sigmoid(-high) * f32(repeat == 0), _sigmoid(low)
                else:
                    up = down = _sigmoid(low - high)
                if j % _LOSS_EVERY == 1 or len(negatives) < _FEW:
                    loss += _loss(high, low, step.pointwise)
                    counted += 1

                _move(a, address(p.v, good), address(p.v, bad), latent, up, down, step, step.size)
                if has_n:
                    _move_links(table, link, linked, good, up, step)
                    _move_links(table, link, linked, bad, -down, step)
                for slot in range(slots):
                    e_good, e_bad = _entities(table, p.e, nobody, good, bad, slot)
                    pull, push = up, down
                    if e_good == e_bad:  # one entity in both pairs takes one net step
                        pull, e_bad = up - down, address(nobody, 0)
                    pull *= f32(e_good != address(nobody, 0))
                    push *= f32(e_bad != address(nobody, 0))
                    _move(
                        d + slot * typed, e_good, e_bad, typed, pull, push, step, step.entity_size
                    )
        if has_n:
            for k in range(p.w_starts[r], p.w_starts[r + 1]):
                p.w[k] = link[p.w_columns[k]]
                link[p.w_columns[k]], linked[p.w_columns[k]] = 0, 0
    return loss, counted


@kernel
def average_copies(copies: np.ndarray, lane: int) -> None:
    """Set one lane's share of the rows of (lanes, rows, dim) to their mean over the lanes."""
    lanes, rows, dim = copies.shape
    mean, share = np.empty(dim, np.float32), f32(1 / lanes)
    for row in range(rows * lane // lanes, rows * (lane + 1) // lanes):
        mean[:] = 0
        for copy in range(lanes):
            for k in range(dim):
                mean[k] += share * copies[copy, row, k]
        for copy in range(lanes):
            for k in range(dim):
                copies[copy, row, k] = mean[k]


@inlined
def _sigmoid(x: np.float32) -> np.float32:
    return f32(1) / (f32(1) + np.exp(-x))


@inlined
def _loss(high: f32, low: f32, pointwise: bool) -> float:
    return (_softplus(-high) + _softplus(low)) / 2 if pointwise else _softplus(low - high)


@inlined
def _softplus(x: np.float32) -> float:
    return np.log1p(np.exp(-abs(x))) + (x + abs(x)) / 2


@inlined
def _links(table: Table, link: np.ndarray, pair: int) -> np.float32:
    total = f32(0)
    for k in range(table.starts[pair], table.starts[pair + 1]):
        total += link[table.observed[k]]
    return total


@inlined
def _prefetch(table: Table, p: Parameters, soon: int, later: int) -> None:
    if p.v.shape[1]:
        prefetch_row(p.v, soon)
    if p.e.shape[1]:
        prefetch(address(table.entities, later))
        for slot in range(p.d.shape[1]):
            prefetch_row(p.e, max(table.entities[soon, slot], 0))
    if len(p.w):
        prefetch(address(table.starts, later))
        prefetch(address(table.observed, table.starts[soon]))


@inlined
def _entities(
    table: Table, e: np.ndarray, nobody: np.ndarray, good: int, bad: int, slot: int
) -> tuple[int, int]:
    first, second = table.entities[good, slot], table.entities[bad, slot]
    return (
        address(e, first) if first >= 0 else address(nobody, 0),
        address(e, second) if second >= 0 else address(nobody, 0),
    )


@inlined
def _scores(relation: int, good: int, bad: int, length: int) -> tuple[f32, f32]:
    """The dot products of one vector with two others, all given by address."""
    high = low = spread(f32(0))
    for k in range(0, length, BYTES):
        high = high + load(relation + k) * load(good + k)
        low = low + load(relation + k) * load(bad + k)
    return total(high), total(low)


@inlined
def _move(
    relation: int, good: int, bad: int, length: int, up: f32, down: f32, step: Step, size: f32
) -> None:
    """Raise the first of those products and lower the second. `size` is the step of the two."""
    keep, keep_two = spread(1 - step.size * step.penalty), spread(1 - size * step.penalty)
    towards, away = spread(step.size * up), spread(step.size * down)
    lift, drop = spread(size * up), spread(size * down)
    for k in range(0, length, BYTES):
        row, high, low = load(relation + k), load(good + k), load(bad + k)
        store(relation + k, keep * row + towards * high - away * low)
        store(good + k, keep_two * high + lift * row)
        store(bad + k, keep_two * low - drop * row)


@inlined
def _move_links(
    table: Table, link: np.ndarray, linked: np.ndarray, pair: int, pull: f32, step: Step
) -> None:
    for k in range(table.starts[pair], table.starts[pair + 1]):
        other = table.observed[k]
        link[other] += step.size * (pull * linked[other] - step.link_penalty * link[other])
