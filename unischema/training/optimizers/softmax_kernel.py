"""Softmax steps for pooled components, on bare arrays.

Each fact's pair competes for its relation with the other pairs of the batch. That is BPR's
ranking within a relation, with a hundred negatives for the price of one matrix product.
"""

from typing import NamedTuple

import numpy as np

from unischema.training.optimizers.kernels import f32, inner, kernel
from unischema.training.optimizers.simd import (
    BYTES,
    WIDTH,
    address,
    exp,
    load,
    prefetch_row,
    spread,
    store,
    total,
)


class Embedded(NamedTuple):
    """The pairs or the relations: each one's inputs (CSR), and each input's vector."""

    starts: np.ndarray
    inputs: np.ndarray
    weights: np.ndarray
    vectors: np.ndarray
    squared_gradients: np.ndarray
    """AdaGrad's sum of squared gradients, one for each vector."""
    penalty: np.float32


@kernel
def run_batches(
    pairs: Embedded,
    relations: Embedded,
    pair_ids: np.ndarray,
    relation_ids: np.ndarray,
    offsets: np.ndarray,
    batch: int,
    step: f32,
    machine: bool,
) -> float:
    """Learn that `relation_ids[i]` holds for `pair_ids[i]`, and return the summed loss.

    `offsets[i]` is added to every score of pair i. In a factorization `machine`, the last dimension
    holds the linear weights and the interactions among the pair's own inputs.
    """
    loss, last = 0.0, pairs.vectors.shape[1] - 1
    never = batch < 0  # a literal False would compile each loop a second time
    for start in range(0, len(pair_ids), batch):
        these, those = pair_ids[start : start + batch], relation_ids[start : start + batch]
        # Pad the batch to a multiple of the SIMD width, with pairs that score -inf.
        shifts = np.full((len(these) + WIDTH - 1) // WIDTH * WIDTH, -np.inf, np.float32)
        for i in range(len(these)):
            shifts[i] = offsets[start + i]
        x = np.zeros((len(shifts), last + 1), np.float32)
        a = np.zeros((len(these), last + 1), np.float32)
        _pool(pairs, these, x, machine)
        _pool(relations, those, a, never)
        if machine:
            for i in range(len(a)):
                a[i, last] = 1
        errors = np.dot(a, x.T)
        loss += _softmax_errors(errors, shifts)
        _descend(pairs, these, np.dot(errors.T, a), x, step, machine)
        _descend(relations, those, np.dot(errors, x), a, step, never)
    return loss


@inner
def _pool(side: Embedded, ids: np.ndarray, sums: np.ndarray, machine: bool) -> None:
    vectors, dim = side.vectors, side.vectors.shape[1]
    for i in range(len(ids)):
        if i + 1 < len(ids):
            for j in range(side.starts[ids[i + 1]], side.starts[ids[i + 1] + 1]):
                prefetch_row(vectors, side.inputs[j])
        among = f32(0)
        for j in range(side.starts[ids[i]], side.starts[ids[i] + 1]):
            row, weight = side.inputs[j], side.weights[j]
            if machine:  # this input with each of those before it
                for k in range(dim - 1):
                    among += weight * vectors[row, k] * sums[i, k]
            for k in range(dim):
                sums[i, k] += weight * vectors[row, k]
        sums[i, dim - 1] += among


@inner
def _softmax_errors(scores: np.ndarray, offsets: np.ndarray) -> float:
    """Turn each row into its softmax minus the diagonal's 1, and return the summed loss."""
    loss, length = 0.0, scores.shape[1] * 4
    for i in range(len(scores)):
        # Shifting by the true pair's score spares a pass to find the maximum.
        row, shift, sums = address(scores, i), spread(scores[i, i] + offsets[i]), spread(f32(0))
        for k in range(0, length, BYTES):
            odds = exp(load(row + k) + load(address(offsets, 0) + k) - shift)
            store(row + k, odds)
            sums = sums + odds
        loss += np.log(total(sums))
        scale = spread(f32(1) / total(sums))
        for k in range(0, length, BYTES):
            store(row + k, load(row + k) * scale)
        scores[i, i] -= 1
    return loss


@inner
def _descend(
    side: Embedded,
    ids: np.ndarray,
    gradients: np.ndarray,
    sums: np.ndarray,
    step: f32,
    machine: bool,
) -> None:
    vectors, dim = side.vectors, side.vectors.shape[1]
    for i in range(len(ids)):
        square = f32(0)
        for k in range(dim):
            square += gradients[i, k] * gradients[i, k]
        if machine:
            for k in range(dim - 1):
                square += (gradients[i, dim - 1] * sums[i, k]) ** 2
        square /= f32(dim)
        for j in range(side.starts[ids[i]], side.starts[ids[i] + 1]):
            row, weight = side.inputs[j], side.weights[j]
            side.squared_gradients[row] += square * weight * weight
            rate = weight * step / np.sqrt(side.squared_gradients[row])
            if machine:
                pull = rate * gradients[i, dim - 1]
                for k in range(dim - 1):
                    vectors[row, k] -= pull * (sums[i, k] - weight * vectors[row, k])
            keep = f32(1) / (f32(1) + rate * weight * side.penalty)
            for k in range(dim):
                vectors[row, k] = keep * (vectors[row, k] - rate * gradients[i, k])
