"""Stochastic gradient steps for N, F and E together, on bare arrays."""

from typing import Any, NamedTuple

import numpy as np

from unischema.training.optimizers.kernels import bare_kernel, draw, f32, inlined, kernel
from unischema.training.optimizers.simd import (
    BYTES,
    WIDTH,
    address,
    exp,
    load,
    prefetch,
    prefetch_row,
    spread,
    store,
    total,
)

STRIPE = 16
"""Pairs are dealt to threads in stripes of this many, so that threads share no cache line."""
BATCH = WIDTH
"""This many steps of one relation are scored before any is taken, so that they overlap."""
_AHEAD, _TRIES = 12, 32
"""How many steps ahead vectors are prefetched, and how often a negative is drawn again."""
_RECENT, _USES = 256, 4
"""A drawn pair serves as a negative a few times while it is in the cache. Each draw is still
uniform, and memory is what bounds the speed."""
_LOSS_EVERY, _FEW = 31, 2_000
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


class Hyperparameters(NamedTuple):
    size: np.float32
    entity_size: np.float32
    penalty: np.float32
    link_penalty: np.float32
    pointwise: bool
    """The logistic loss on each cell, instead of BPR's on their difference."""
    negatives: int


class _Scratch(NamedTuple):
    link: np.ndarray
    """The current relation's row of w, densely."""
    linked: np.ndarray
    """1 where that row has a weight."""
    high: np.ndarray
    low: np.ndarray
    empty: np.ndarray
    """The vector of an empty slot, which stays zero."""


@kernel
def draw_negatives(
    block: Block, n_pairs: int, partition: int, partitions: int, per_fact: int, seed: np.uint64
) -> np.ndarray:
    """For each fact, pairs of its partition that lack its relation; -1 if none is found."""
    negatives = np.full(len(block.pairs) * per_fact, -1, np.int32)
    taken, recent = np.zeros(n_pairs, np.bool_), np.full(_RECENT, -1, np.int32)
    stripes = (n_pairs + STRIPE * partitions - 1) // (STRIPE * partitions)
    for i in range(len(block.relations)):
        first, last = block.starts[i], block.starts[i + 1]
        for j in range(first, last):
            taken[block.pairs[j]] = True
        for j in range(first * per_fact, last * per_fact):
            for attempt in range(_TRIES):
                seed, slot = draw(seed, _RECENT)
                if recent[slot] < 0 or attempt > 0 or j % _USES == 0:
                    seed, place = draw(seed, stripes * STRIPE)
                    recent[slot] = (
                        place // STRIPE * partitions + partition
                    ) * STRIPE + place % STRIPE
                if recent[slot] < n_pairs and not taken[recent[slot]]:
                    negatives[j] = recent[slot]
                    break
        for j in range(first, last):
            taken[block.pairs[j]] = False
    return negatives


def run_block(
    block: Block, negatives: np.ndarray, table: Table, p: Parameters, step: Hyperparameters
) -> tuple[float, int]:
    """One step per fact and negative. Returns a sum of sampled losses, and their number."""
    link, linked = np.zeros((2, len(p.w_starts) if len(p.w) else 0), np.float32)
    high, low = np.zeros((2, BATCH), np.float32)
    scratch = _Scratch(link, linked, high, low, np.zeros((1, p.e.shape[1]), np.float32))
    pairs = np.repeat(block.pairs, step.negatives) if step.negatives > 1 else block.pairs
    return _relations(block, pairs, negatives, table, p, step, scratch)


@bare_kernel
def _relations(
    block: Block,
    pairs: np.ndarray,
    negatives: np.ndarray,
    table: Table,
    p: Parameters,
    step: Hyperparameters,
    scratch: _Scratch,
) -> tuple[float, int]:
    loss, counted = 0.0, 0
    for i in range(len(block.relations)):
        r, end = block.relations[i], block.starts[i + 1] * step.negatives
        prefetch_row(p.a, block.relations[min(i + 1, len(block.relations) - 1)])
        for k in range(p.w_starts[r], p.w_starts[r + 1]):
            scratch.link[p.w_columns[k]], scratch.linked[p.w_columns[k]] = p.w[k], 1
        for first in range(block.starts[i] * step.negatives, end, BATCH):
            count = min(BATCH, end - first)
            for j in range(count):
                good, bad = pairs[first + j], max(negatives[first + j], 0)
                scratch.high[j], scratch.low[j] = _score(table, p, scratch, r, good, bad)
            if first // BATCH % _LOSS_EVERY == 0 or len(negatives) < _FEW:
                for j in range(count):
                    if negatives[first + j] >= 0:
                        loss += _loss(scratch.high[j], scratch.low[j], step)
                        counted += 1
            _slopes(scratch, step, first)
            for j in range(count):
                at = first + j
                if at + 2 * _AHEAD < len(negatives):
                    _prefetch(table, p, pairs, at)
                    _prefetch(table, p, negatives, at)
                if negatives[at] >= 0:
                    _learn(
                        table,
                        p,
                        scratch,
                        step,
                        r,
                        pairs[at],
                        negatives[at],
                        scratch.high[j],
                        scratch.low[j],
                    )
        for k in range(p.w_starts[r], p.w_starts[r + 1]):
            p.w[k] = scratch.link[p.w_columns[k]]
            scratch.link[p.w_columns[k]], scratch.linked[p.w_columns[k]] = 0, 0
    return loss, counted


@inlined
def _score(
    table: Table, p: Parameters, scratch: _Scratch, r: int, good: int, bad: int
) -> tuple[f32, f32]:
    """θ of the relation for the two pairs."""
    typed = p.e.shape[1] * 4
    high, low = _dots(address(p.a, r), address(p.v, good), address(p.v, bad), p.v.shape[1] * 4)
    if len(p.w):
        high += _links(table, scratch.link, good)
        low += _links(table, scratch.link, bad)
    for slot in range(p.d.shape[1] if typed else 0):
        e_good, e_bad = _entities(table, p.e, scratch.empty, good, bad, slot)
        more = _dots(address(p.d, r) + slot * typed, e_good, e_bad, typed)
        high, low = high + more[0], low + more[1]
    return high, low


@inlined
def _slopes(scratch: _Scratch, step: Hyperparameters, first: int) -> None:
    """Replace the batch's scores by the size of the loss's derivative with respect to each."""
    high, low = address(scratch.high, 0), address(scratch.low, 0)
    if step.pointwise:
        store(high, _sigmoid(spread(f32(0)) - load(high)))
        store(low, _sigmoid(load(low)))
        for j in range(BATCH):  # a fact counts once, however many negatives it has
            scratch.high[j] *= (first + j) % step.negatives == 0
    else:
        pull = _sigmoid(load(low) - load(high))
        store(high, pull)
        store(low, pull)


@inlined
def _learn(
    table: Table,
    p: Parameters,
    scratch: _Scratch,
    step: Hyperparameters,
    r: int,
    good: int,
    bad: int,
    up: f32,
    down: f32,
) -> None:
    latent, typed, empty = p.v.shape[1] * 4, p.e.shape[1] * 4, address(scratch.empty, 0)
    _move(address(p.a, r), address(p.v, good), address(p.v, bad), latent, up, down, step, step.size)
    if len(p.w):
        _move_links(table, scratch, good, up, step)
        _move_links(table, scratch, bad, -down, step)
    for slot in range(p.d.shape[1] if typed else 0):
        e_good, e_bad = _entities(table, p.e, scratch.empty, good, bad, slot)
        pull = up
        if e_good == e_bad:  # one entity in both pairs takes one net step
            pull, e_bad = up - down, empty
        pull, push = pull * f32(e_good != empty), down * f32(e_bad != empty)
        _move(
            address(p.d, r) + slot * typed, e_good, e_bad, typed, pull, push, step, step.entity_size
        )


@kernel
def average_copies(copies: np.ndarray, partition: int) -> None:
    """Average the copies (partitions, rows, dim), in one thread's share of the rows."""
    partitions, rows, dim = copies.shape
    mean, share = np.empty(dim, np.float32), f32(1 / partitions)
    for row in range(rows * partition // partitions, rows * (partition + 1) // partitions):
        mean[:] = 0
        for copy in range(partitions):
            for k in range(dim):
                mean[k] += share * copies[copy, row, k]
        for copy in range(partitions):
            for k in range(dim):
                copies[copy, row, k] = mean[k]


@inlined
def _sigmoid(x: Any) -> Any:
    return spread(f32(1)) / (spread(f32(1)) + exp(spread(f32(0)) - x))


@inlined
def _loss(high: f32, low: f32, step: Hyperparameters) -> float:
    if step.pointwise:  # the mean over a fact and its negatives
        return (_softplus(-high) + step.negatives * _softplus(low)) / (1 + step.negatives)
    return _softplus(low - high)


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
def _prefetch(table: Table, p: Parameters, pairs: np.ndarray, at: int) -> None:
    soon, later = max(pairs[at + _AHEAD], 0), max(pairs[at + 2 * _AHEAD], 0)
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
    table: Table, e: np.ndarray, empty: np.ndarray, good: int, bad: int, slot: int
) -> tuple[int, int]:
    first, second = table.entities[good, slot], table.entities[bad, slot]
    return (
        address(e, first) if first >= 0 else address(empty, 0),
        address(e, second) if second >= 0 else address(empty, 0),
    )


@inlined
def _dots(relation: int, good: int, bad: int, length: int) -> tuple[f32, f32]:
    """The dot products of one vector with two others, all given by address."""
    high = low = spread(f32(0))
    for k in range(0, length, BYTES):
        high = high + load(relation + k) * load(good + k)
        low = low + load(relation + k) * load(bad + k)
    return total(high), total(low)


@inlined
def _move(
    relation: int,
    good: int,
    bad: int,
    length: int,
    up: f32,
    down: f32,
    step: Hyperparameters,
    size: f32,
) -> None:
    """Raise the first of those products and lower the second. `size` is the step of the two."""
    keep, keep_two = spread(f32(1) - step.size * step.penalty), spread(f32(1) - size * step.penalty)
    towards, away = spread(step.size * up), spread(step.size * down)
    lift, drop = spread(size * up), spread(size * down)
    for k in range(0, length, BYTES):
        row, high, low = load(relation + k), load(good + k), load(bad + k)
        store(relation + k, keep * row + towards * high - away * low)
        store(good + k, keep_two * high + lift * row)
        store(bad + k, keep_two * low - drop * row)


@inlined
def _move_links(
    table: Table, scratch: _Scratch, pair: int, pull: f32, step: Hyperparameters
) -> None:
    for k in range(table.starts[pair], table.starts[pair + 1]):
        other = table.observed[k]
        slope = pull * scratch.linked[other] - step.link_penalty * scratch.link[other]
        scratch.link[other] += step.size * slope
