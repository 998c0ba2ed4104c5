"""N, F and E trained together by Bayesian Personalized Ranking, on several threads, repeatably.

This is stratified SGD (Gemulla et al. 2011). Each thread owns a partition of the pairs. Relations
are split into groups, and in each round every thread takes another group, so no two touch one
parameter. Entity vectors are shared by partitions, so each thread updates its own copy, and the
copies are averaged after the epoch.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import sparse

from unischema.facts.table import Facts
from unischema.model.components.entities import Entities
from unischema.model.components.latent import Latent
from unischema.model.components.neighbourhood import Neighbourhood
from unischema.model.hubs import capped
from unischema.model.part import Part
from unischema.model.settings import Settings
from unischema.threads import in_parallel
from unischema.training.optimizers import bpr_kernel
from unischema.training.optimizers.bpr_kernel import (
    STRIPE,
    Block,
    Hyperparameters,
    Parameters,
    Table,
)
from unischema.training.optimizers.kernels import f32
from unischema.training.optimizers.learner import Learner, random_vectors
from unischema.training.optimizers.simd import padded

_EPOCHS, _LEAST_EPOCHS = 300, 30
"""Bounds on the default. Between them, `epochs_for` keeps the number of steps constant."""
_LEAST_BLOCK, _MOST_BLOCK = 2_000, 400_000
"""Facts in a block: enough to be worth a thread, and few enough to cancel between blocks."""
_MOST_ENTITY_COPIES = 4
"""Each thread copies E's vectors, and averaging more copies would slow their learning."""


def epochs_for(facts: Facts, *, alone: bool = True) -> int:
    """A large table needs fewer, and so does a fit that is only one of several."""
    steps = 400_000_000 if alone else 15_000_000
    return int(np.clip(steps // len(facts), _LEAST_EPOCHS, _EPOCHS))


def step_for(facts: Facts, letters: str) -> float:
    """With E, each slot adds a product that one step moves, and a hub is moved over and over."""
    return 0.3 / (1 + max(facts.arity, 2)) if "E" in letters else 0.3


def partitions_for(facts: Facts, letters: str, threads: int) -> int:
    """How many threads the facts can keep busy."""
    most = min(int((len(facts) / _LEAST_BLOCK) ** 0.5), len(facts.relations), facts.n_pairs // 256)
    return max(1, min(threads, most, _MOST_ENTITY_COPIES if "E" in letters else threads))


def memory_for(facts: Facts, letters: str, dim: int, threads: int) -> float:
    """Roughly the bytes that training takes."""
    vectors = sum(facts.matrix.shape) if "F" in letters else 0
    if "E" in letters:
        copies = partitions_for(facts, letters, threads) + 1
        vectors += len(facts.entities) * copies + len(facts.relations) * facts.arity
    links = Neighbourhood.most_links(capped(facts)) if "N" in letters else 0
    return 40.0 * (len(facts) + links) + 4.0 * dim * vectors


class Bpr(Learner):
    def __init__(self, facts: Facts, settings: Settings, letters: str, dim: int, seed: int) -> None:
        self.settings, self.letters, self.dim = settings, letters, dim
        self.epochs = settings.epochs or epochs_for(facts)
        self.step_size = settings.step_size or step_for(facts, letters)
        self.random = random = np.random.default_rng(seed)
        self.partitions = partitions_for(facts, letters, settings.threads or 1)
        self.blocks = _blocks(facts, self.partitions, random)
        linked = capped(facts) if "N" in letters else facts
        self.table = Table(linked.matrix.indptr, linked.matrix.indices, facts.pairs)
        n, latent, typed = len(facts.relations), dim * ("F" in letters), dim * ("E" in letters)
        start = partial(random_vectors, random, size=0.1 / dim**0.5)
        links = (
            Neighbourhood.links(linked) if "N" in letters else sparse.csr_array((n, n), dtype=f32)
        )
        entities = start((len(facts.entities), typed))
        self.entities = padded(np.broadcast_to(entities, (self.partitions, *entities.shape)))
        self.parameters = Parameters(
            a=padded(start((n, latent))),
            v=padded(start((facts.n_pairs, latent))),
            d=padded(start((n, facts.arity, typed))),
            e=self.entities[0],
            w_starts=links.indptr,
            w_columns=links.indices,
            w=links.data,
        )

    def epoch(self, index: int) -> Iterator[float]:
        settings, groups = self.settings, len(self.blocks[0])
        size = self.step_size * (1 - index / self.epochs)
        pointwise = settings.optimizer == "logistic"
        step = Hyperparameters(
            f32(size),
            f32(size * self.partitions**0.5),  # makes up for the averaging, short of overshooting
            f32(settings.penalty),
            f32(settings.link_penalty),
            pointwise,
            settings.negatives if pointwise else 1,
        )
        seeds = self.random.integers(2**63, size=(groups, self.partitions), dtype=np.uint64)
        loss, counted = 0.0, 0
        for turn in self.random.permutation(groups):
            work = partial(self._run, turn, seeds[turn], step)
            for partition_loss, partition_count in in_parallel(work, range(self.partitions)):
                loss, counted = loss + partition_loss, counted + partition_count
            yield loss / max(counted, 1)
        if self.partitions > 1 and "E" in self.letters:
            in_parallel(partial(bpr_kernel.average_copies, self.entities), range(self.partitions))

    def parts(self) -> list[Part]:
        p, n = self.parameters, len(self.parameters.a)
        parts = {
            "N": Neighbourhood(sparse.csr_array((p.w, p.w_columns, p.w_starts), shape=(n, n))),
            "F": Latent(p.a[:, : self.dim], p.v[:, : self.dim]),
            "E": Entities(p.d[:, :, : self.dim].reshape(n, -1), p.e[:, : self.dim]),
        }
        return [parts[letter] for letter in self.letters]

    def has_diverged(self, loss: float) -> bool:
        return loss > 1.25 * np.log(2)  # clearly worse than scoring everything 0

    def _run(
        self, turn: int, seeds: np.ndarray, step: Hyperparameters, partition: int
    ) -> tuple[float, int]:
        block = self.blocks[partition][(turn + partition) % len(self.blocks[partition])]
        negatives = bpr_kernel.draw_negatives(
            block,
            len(self.table.entities),
            partition,
            self.partitions,
            step.negatives,
            seeds[partition],
        )
        parameters = self.parameters._replace(e=self.entities[partition])
        return bpr_kernel.run_block(block, negatives, self.table, parameters, step)


def _blocks(facts: Facts, partitions: int, random: np.random.Generator) -> list[list[Block]]:
    """blocks[partition][group], with about as many facts in each."""
    groups = max(partitions, -(-len(facts) // (partitions * _MOST_BLOCK)))
    group_of = np.empty(len(facts.relations), np.int64)
    # Dealing back and forth, largest first, evens out the groups.
    place = np.arange(len(group_of)) % (2 * groups)
    group_of[np.argsort(-facts.support, kind="stable")] = np.minimum(place, 2 * groups - 1 - place)
    blocks: list[list[Block]] = [[] for _ in range(partitions)]
    for group in range(groups):
        relations = random.permutation(np.flatnonzero(group_of == group)).astype(np.int32)
        rows = facts.by_relation[relations]
        owner = rows.tocoo().row
        pairs = rows.indices[np.argsort(owner + random.random(rows.nnz) / 2)]
        for partition in range(partitions):
            mine = pairs // STRIPE % partitions == partition
            counts = np.bincount(owner[mine], minlength=len(relations))
            starts = np.r_[0, np.cumsum(counts[counts > 0])]
            blocks[partition].append(Block(relations[counts > 0], starts, pairs[mine]))
    return blocks
