"""Stochastic gradient steps for N, F and E together, on bare arrays."""

from typing import NamedTuple

import numpy as np

from unischema.training.kernels import draw, f32, inlined, kernel, prefetch_row

RUN = 16
"""Pairs are dealt to threads in runs of this many, so that threads share no cache line."""
_AHEAD, _TRIES, _LOSS_EVERY = 4, 32, 8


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
    """In the paper's letters. A component that is not trained has arrays of no width."""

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
    a, v, d, e = p.a, p.v, p.d, p.e
    has_n, has_f, has_e = len(p.w) > 0, v.shape[1] > 0, e.shape[1] > 0
    link = np.zeros(len(p.w_starts) if has_n else 0, np.float32)
    linked = np.zeros_like(link)
    keep, keep_entity = f32(1) - step.size * step.penalty, f32(1) - step.entity_size * step.penalty
    loss, counted, j, ahead = 0.0, 0, 0, _AHEAD * step.negatives
    for i in range(len(block.relations)):
        r = block.relations[i]
        if has_n:
            for k in range(p.w_starts[r], p.w_starts[r + 1]):
                link[p.w_columns[k]], linked[p.w_columns[k]] = p.w[k], 1
        for fact in range(block.starts[i], block.starts[i + 1]):
            good = block.pairs[fact]
            if j + 2 * ahead < len(negatives):
                for t in (block.pairs[fact + _AHEAD], abs(negatives[j + ahead])):
                    if has_f:
                        prefetch_row(v, t)
                    if has_e:
                        for slot in range(d.shape[1]):
                            prefetch_row(e, max(table.entities[t, slot], 0))
                if has_e:
                    prefetch_row(table.entities, block.pairs[fact + 2 * _AHEAD])
                    prefetch_row(table.entities, max(negatives[j + 2 * ahead], 0))
            for repeat in range(step.negatives):
                bad = negatives[j]
                j += 1
                if bad < 0:
                    continue
                high, low = f32(0), f32(0)
                for k in range(v.shape[1]):
                    high += a[r, k] * v[good, k]
                    low += a[r, k] * v[bad, k]
                if has_n:
                    high += _links(table, link, good)
                    low += _links(table, link, bad)
                if has_e:
                    high += _entities(table, d, e, r, good)
                    low += _entities(table, d, e, r, bad)

                if step.pointwise:
                    up, down = _sigmoid(-high) * f32(repeat == 0), _sigmoid(low)
                else:
                    up = down = _sigmoid(low - high)
                if j % _LOSS_EVERY == 1:
                    both = (_softplus(-high) + _softplus(low)) / 2 if step.pointwise else 0.0
                    loss += both if step.pointwise else _softplus(low - high)
                    counted += 1

                _move(a, r, v, good, bad, step.size * up, step.size * down, keep)
                if has_n:
                    _move_links(table, link, linked, good, up, step)
                    _move_links(table, link, linked, bad, -down, step)
                if has_e:
                    for slot in range(d.shape[1]):
                        _move_slot(table, d, e, r, slot, good, up, step, keep, keep_entity)
                        _move_slot(table, d, e, r, slot, bad, -down, step, f32(1), keep_entity)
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
def _softplus(x: np.float32) -> float:
    return np.log1p(np.exp(-abs(x))) + (x + abs(x)) / 2


@inlined
def _links(table: Table, link: np.ndarray, pair: int) -> np.float32:
    total = f32(0)
    for k in range(table.starts[pair], table.starts[pair + 1]):
        total += link[table.observed[k]]
    return total


@inlined
def _entities(table: Table, d: np.ndarray, e: np.ndarray, r: int, pair: int) -> np.float32:
    total = f32(0)
    for slot in range(d.shape[1]):
        entity = table.entities[pair, slot]
        if entity >= 0:
            for k in range(e.shape[1]):
                total += d[r, slot, k] * e[entity, k]
    return total


@inlined
def _move(
    a: np.ndarray, r: int, v: np.ndarray, good: int, bad: int, up: f32, down: f32, keep: f32
) -> None:
    for k in range(v.shape[1]):
        relation, high, low = a[r, k], v[good, k], v[bad, k]
        a[r, k] = keep * relation + up * high - down * low
        v[good, k] = keep * high + up * relation
        v[bad, k] = keep * low - down * relation


@inlined
def _move_links(
    table: Table, link: np.ndarray, linked: np.ndarray, pair: int, pull: f32, step: Step
) -> None:
    for k in range(table.starts[pair], table.starts[pair + 1]):
        other = table.observed[k]
        link[other] += step.size * (pull * linked[other] - step.link_penalty * link[other])


@inlined
def _move_slot(
    table: Table,
    d: np.ndarray,
    e: np.ndarray,
    r: int,
    slot: int,
    pair: int,
    pull: f32,
    step: Step,
    keep: f32,
    keep_entity: f32,
) -> None:
    entity = table.entities[pair, slot]
    if entity >= 0:
        for k in range(e.shape[1]):
            relation, vector = d[r, slot, k], e[entity, k]
            d[r, slot, k] = keep * relation + step.size * pull * vector
            e[entity, k] = keep_entity * vector + step.entity_size * pull * relation
