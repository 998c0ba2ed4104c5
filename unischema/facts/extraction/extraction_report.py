"""What an extraction found, and how far text and KB overlap."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from unischema.facts.extraction.documents import Corpus
from unischema.facts.extraction.scanning import MAX_LENGTH, MAX_MENTIONS, ScanTotals
from unischema.facts.labels import label
from unischema.facts.reading.encoding import CodePage
from unischema.facts.table import Facts
from unischema.wording import count

_FEW_PAIRS, _FEW_ENTITIES = 20, 0.2
"""Below this many shared pairs, or this share of matched names, the report gives advice."""
_PATTERNS_KEPT, _SHOWN = 50, 5


@dataclass(frozen=True, eq=False)
class ExtractionReport:
    documents: int
    sentences: int
    mentions: int
    pattern_facts: int
    kb_relations: int
    n_patterns: int
    kb_entities: int
    kb_entities_seen: int
    kb_pairs: int
    kb_pairs_seen: int
    """KB pairs that have a pattern. The model learns what patterns mean from these."""
    new_entities: int
    """Entities of pattern facts that the KB lacks."""
    patterns: pd.DataFrame
    """`pattern pairs kb_pairs`: the commonest, without their mirror images. `kb_pairs` counts
    those of its pairs that have a KB fact in either direction."""
    unmatched: list[str]
    """The KB's entities that the text never mentions, those with most facts first."""
    ambiguous: pd.DataFrame
    """`alias entities resolved left_out`: aliases that fit several, with counts of mentions."""
    skipped: list[str]
    """A line for each file that holds no text."""
    code_pages: dict[str, CodePage]
    """Those of the files that are not in Unicode."""
    long_sentences: list[str]
    """The document of each sentence that was left out for its size."""
    without_mentions: list[str]
    """The documents that mention no entity."""

    @classmethod
    def of(
        cls, facts: Facts, kb: Facts, names: pd.Index, totals: ScanTotals, corpus: Corpus
    ) -> Self:
        """`names` are the entities that `totals` counts, of which the KB's come first."""
        in_kb = facts.matrix @ facts.is_kb > 0
        in_text = facts.matrix @ ~facts.is_kb > 0
        reverse = facts.find_pairs(facts.pairs[:, [1, 0, *range(2, facts.arity)]])
        either_way = in_kb | (in_kb[reverse] & (reverse >= 0))
        mirrored = facts.relations.str.startswith("Y ") | facts.relations.str.endswith(":INV")
        shown = np.flatnonzero(~(facts.is_kb | mirrored))
        shown = shown[np.argsort(-facts.support[shown], kind="stable")[:_PATTERNS_KEPT]]
        patterns = {
            "pattern": facts.relations[shown],
            "pairs": facts.support[shown],
            "kb_pairs": (facts.by_relation[shown] @ either_way).astype(int),
        }
        seen = totals.seen[: len(kb.entities)]
        uses = np.bincount(kb.pairs[kb.pairs >= 0], minlength=len(seen))
        ambiguities = totals.ambiguities
        ambiguous = pd.DataFrame(
            [
                (
                    alias,
                    " | ".join(names[list(ids)]),
                    ambiguities.resolved[alias],
                    ambiguities.left_out[alias],
                )
                for alias, ids in ambiguities.entities.items()
            ],
            columns=["alias", "entities", "resolved", "left_out"],
        )
        return cls(
            documents=totals.documents,
            sentences=totals.sentences,
            mentions=totals.mentions,
            pattern_facts=len(facts) - len(kb),
            kb_entities=len(seen),
            kb_entities_seen=int(seen.sum()),
            kb_pairs=int(in_kb.sum()),
            kb_pairs_seen=int((in_kb & in_text).sum()),
            new_entities=len(facts.entities) - len(seen),
            patterns=pd.DataFrame(patterns),
            unmatched=kb.entities[~seen][np.argsort(-uses[~seen], kind="stable")].tolist(),
            ambiguous=ambiguous.sort_values("left_out", ascending=False, ignore_index=True),
            skipped=corpus.skipped,
            code_pages=corpus.code_pages,
            kb_relations=int(facts.is_kb.sum()),
            n_patterns=int((~facts.is_kb).sum()),
            long_sentences=totals.long_sentences,
            without_mentions=totals.without_mentions,
        )

    @property
    def entity_share(self) -> float:
        return self.kb_entities_seen / self.kb_entities

    @property
    def pair_share(self) -> float:
        return self.kb_pairs_seen / max(self.kb_pairs, 1)

    @property
    def advice(self) -> str | None:
        """What to do, if text and KB overlap too little to learn from."""
        if self.kb_pairs_seen >= _FEW_PAIRS:
            return None
        too_few = f"{count(self.kb_pairs_seen, 'pair')}, too few to learn what the patterns mean."
        if self.pair_share > 0.5:
            return f"The KB is small: it shares with the text {too_few} Add more facts to it."
        remedy = (
            "Most of the KB's names never occur: add a list of aliases as the text spells them, "
            "or documents about these entities."
            if self.entity_share < _FEW_ENTITIES
            else "Add documents that name both entities of a KB fact in one sentence, or more "
            "facts about the entities in the text."
        )
        return f"Text and KB barely overlap: they share {too_few} {remedy}"

    def summary(self) -> list[str]:
        """Plain lines for standard error or a page. They hold users' text, unescaped."""
        lines = [
            f"Read {count(self.sentences, 'sentence')} in {count(self.documents, 'document')}: "
            f"{count(self.mentions, 'mention')}, {count(self.pattern_facts, 'pattern fact')}.",
            f"The text has {self.kb_entities_seen:,} of the KB's "
            f"{count(self.kb_entities, 'entity', 'entities')} ({self.entity_share:.0%}) and "
            f"{self.kb_pairs_seen:,} of its {count(self.kb_pairs, 'pair')} "
            f"({self.pair_share:.0%}).",
            f"{count(self.kb_relations, 'KB relation')} and "
            f"{count(self.n_patterns, 'text pattern')}.",
            *[code_page.note(name) for name, code_page in self.code_pages.items()][:_SHOWN],
        ]
        if len(self.code_pages) > _SHOWN:
            lines.append(f"Not in Unicode: {count(len(self.code_pages) - _SHOWN, 'more file')}.")
        ambiguities = self.ambiguous
        lists: dict[str, Collection[str]] = {
            "Commonest patterns": [
                f"{label(pattern)} ({pairs:,})"
                for pattern, pairs, _ in self.patterns.head(_SHOWN).to_numpy()
            ],
            "Names that never matched": self.unmatched,
            "Ambiguous aliases resolved": ambiguities["alias"][ambiguities["resolved"] > 0],
            "Ambiguous aliases left out": ambiguities["alias"][ambiguities["left_out"] > 0],
            "Documents that mention no entity": self.without_mentions,
        }
        lines += [f"{title}: {some(list(items))}." for title, items in lists.items() if len(items)]
        if self.long_sentences:
            lines.append(left_out(self.long_sentences))
        lines += [f"Skipped: {line}" for line in self.skipped[:_SHOWN]]
        if len(self.skipped) > _SHOWN:
            lines.append(f"Skipped {count(len(self.skipped) - _SHOWN, 'more file')}.")
        return [*lines, self.advice] if self.advice else lines


def left_out(documents: list[str]) -> str:
    """The message about sentences that are too long, given the document of each."""
    return (
        f"Left out {count(len(documents), 'sentence')} of over {MAX_MENTIONS} mentions or "
        f"{MAX_LENGTH:,} characters, in {some(list(dict.fromkeys(documents)))}. "
        "Break such text up with full stops or blank lines."
    )


def some(items: list[str]) -> str:
    more = f"; and {len(items) - _SHOWN:,} more" if len(items) > _SHOWN else ""
    return "; ".join(items[:_SHOWN]) + more
