"""Numbering names and tuples in sorted order, quickly enough for tens of millions of rows."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

EMPTY = -1
"""The entity id of a slot that a pair does not use."""

_CELLS_PER_PARTITION, _MOST_PARTITIONS = 1_250_000, 16


def encode(columns: list[pd.Series]) -> tuple[np.ndarray, pd.Index]:
    """Ids (columns, rows) into the sorted distinct names of all `columns`; "" is `EMPTY`."""
    chunks = [chunk for column in columns for chunk in pa.chunked_array(pa.array(column)).chunks]
    starts = np.cumsum([0, *map(len, chunks)])
    # One hash table of millions of names would miss the cache at every cell.
    count = min(_MOST_PARTITIONS, 1 + int(starts[-1]) // _CELLS_PER_PARTITION)
    ids = np.empty(starts[-1], np.int32)

    def write(partition: pa.Table, ranks: np.ndarray) -> None:
        cells = partition["cell_list"].combine_chunks()
        ids[cells.flatten().to_numpy()] = np.repeat(ranks, cells.value_lengths().to_numpy())

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        partitioned = pool.map(partial(_partition, count=count), chunks, starts)
        partitions = list(pool.map(_grouped, zip(*partitioned, strict=True)))
        names = pa.concat_tables(partitions)["name"].combine_chunks()
        order = pc.sort_indices(names).to_numpy()
        blank = int(names[order[0]].as_py() == "")
        rank = np.empty(len(order), np.int32)
        rank[order] = np.arange(len(order)) - blank
        list(
            pool.map(
                write,
                partitions,
                np.split(rank, np.cumsum([len(partition) for partition in partitions])),
            )
        )
    return ids.reshape(len(columns), -1), pd.Index(pd.array(names.take(order[blank:]), dtype="str"))


def distinct_rows(slots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's pair id, and the sorted distinct pairs without slots that none uses."""
    while len(slots) > 1 and (slots[-1] == EMPTY).all():
        slots = slots[:-1]
    order = stable_order(slots[-1])
    for ids in slots[-2::-1]:
        order = order.take(stable_order(ids.take(order)))
    ordered = slots.take(order, axis=1)
    first = np.r_[True, (ordered[:, 1:] != ordered[:, :-1]).any(axis=0)]
    rows = np.empty(len(order), np.int32)
    rows[order] = np.cumsum(first, dtype=np.int32) - 1
    return rows, np.ascontiguousarray(ordered[:, first].T)


def stable_order(keys: np.ndarray) -> np.ndarray:
    """`argsort` of 32-bit integers. Sorting keys that end in their position is much faster."""
    packed = np.left_shift(keys, 32, dtype=np.int64)
    packed |= np.arange(len(keys), dtype=np.uint32)
    packed.sort()
    packed &= 0xFFFFFFFF
    return packed


def ones_at(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, ...]) -> sparse.csr_array:
    """A float32 0/1 matrix with sorted int32 indices; a repeated cell counts once."""
    cells = (np.asarray(rows, np.int32), np.asarray(columns, np.int32))
    matrix = sparse.csr_array((np.ones(len(rows), np.float32), cells), shape=shape)
    matrix.data[:] = 1
    return matrix


def _partition(cells: pa.Array, start: int, count: int) -> list[pa.RecordBatch]:
    """`name` and position (`cell`) in `count` partitions, by each name's length and last byte."""
    cells = cells.cast(pa.string()).fill_null("")
    _, offsets, data = cells.buffers()
    partitions = np.zeros(len(cells), np.uint8)
    if count > 1 and data:
        ends = np.frombuffer(offsets, np.int32)[cells.offset :][: len(cells) + 1]
        lengths = np.diff(ends).astype(np.uint8)
        partitions = (
            np.frombuffer(data, np.uint8)[ends[1:] - 1] * (lengths > 0) + 7 * lengths
        ) % count
    order = np.argsort(partitions, kind="stable").astype(np.int32)
    partitioned = pa.record_batch({"name": cells.take(order), "cell": order + int(start)})
    bounds = np.cumsum([0, *np.bincount(partitions, minlength=count)])
    return [partitioned[first:last] for first, last in pairwise(bounds)]


def _grouped(batches: Sequence[pa.RecordBatch]) -> pa.Table:
    """The distinct names, sorted, each with its `cell_list`."""
    # Grouping looks names up in batches, and so beats `dictionary_encode` (on `string` only).
    groups = pa.table(pa.concat_batches(batches)).group_by("name", use_threads=False)
    return groups.aggregate([("cell", "list")]).combine_chunks().sort_by("name")
