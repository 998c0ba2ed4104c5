"""WordNet's nouns, read from its database files, and which sense a word in a gloss means."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

KINDS, WHOLES, TOPICS = ("@", "@i"), ("#p", "#m", "%s", ";r"), (";c",)
"""Pointer symbols: to what a thing is, to where it belongs or what it is made of, to its field."""
PLACE, NATURAL, PERSON, SUBSTANCE = 15, 17, 18, 27
"""Some of WordNet's broad classes, which it calls lexicographer files."""


@dataclass(eq=False)
class Sense:
    words: list[str]
    group: int
    gloss: str
    links: list[tuple[str, Sense]] = field(default_factory=list, repr=False)
    has_adjective: bool = False
    is_familiar: bool = False
    """It occurs in the running text that WordNet's makers tagged."""

    @property
    def is_named(self) -> bool:
        return bool(self.targets(("@i",)))

    def targets(self, symbols: tuple[str, ...]) -> list[Sense]:
        return [target for symbol, target in self.links if symbol in symbols]

    def above(self, symbols: tuple[str, ...]) -> list[Sense]:
        """Everything that these pointers lead to, nearest first."""
        found = self.targets(symbols)
        for sense in found:
            found += [target for target in sense.targets(symbols) if target not in found]
        return found


class Lexicon:
    def __init__(self, folder: Path) -> None:
        by_offset, pointers = {}, {}
        for line in _entries(folder / "data.noun"):
            head, _, gloss = line.partition(" | ")
            offset, group, _, count, *rest = head.split()
            n = 2 * int(count, 16)
            words = [word.replace("_", " ") for word in rest[:n:2]]
            definition = re.split(r'[;:,]? *"', gloss)[0].strip(" ;")  # Examples are quoted.
            by_offset[offset] = Sense(words, int(group), definition)
            pointers[offset] = list(zip(*(rest[n + i :: 4] for i in (1, 2, 3)), strict=True))
        for offset, sense in by_offset.items():
            sense.links = [(s, by_offset[to]) for s, to, part in pointers[offset] if part == "n"]
            sense.has_adjective = any(part == "a" for _, _, part in pointers[offset])
        self.senses = list(by_offset.values())
        self.by_word: dict[str, list[Sense]] = defaultdict(list)
        """Each spelling's senses, commonest first."""
        for line in _entries(folder / "index.noun"):
            lemma, _, count, *rest = line.split()
            for rank, offset in enumerate(rest[-int(count) :]):
                sense = by_offset[offset]
                sense.is_familiar |= rank < int(rest[-int(count) - 1])
                for word in sense.words:
                    if word.lower() == lemma.replace("_", " "):
                        self.by_word[word].append(sense)
        self.singulars = dict(line.split()[:2] for line in _entries(folder / "noun.exc"))
        adjectives, nouns = (_tagged(folder / f"index.{part}") for part in ("adj", "noun"))
        self.adjectives = {word for word, n in adjectives.items() if n >= nouns.get(word, 0)}
        """Words that are adjectives at least as often as nouns."""

    def noun(self, words: str) -> str | None:
        """`words` as WordNet spells the noun, in the singular, if it has it."""
        forms = [words, self.singulars.get(words), words.removesuffix("s")]
        forms += [words.removesuffix("es"), re.sub("ies$", "y", words)]
        return next((form for form in forms if form in self.by_word), None)

    def kind_meant(self, word: str, subject: Sense) -> Sense | None:
        """The sense of `word` in "`subject` is a `word`"."""
        senses = [sense for sense in self.by_word[word] if sense is not subject]
        linked = [sense for sense in subject.above(KINDS) if sense in senses]
        alike = [s for s in senses if s.group == subject.group and not s.is_named]
        return linked[0] if linked else alike[0] if len(alike) == 1 else None

    def thing_meant(self, word: str, subject: Sense) -> Sense | None:
        """The sense of `word` elsewhere in the gloss of `subject`, unless that is in doubt."""
        senses = [sense for sense in self.by_word[word] if sense is not subject]
        near = subject.above(WHOLES) + [target for _, target in subject.links]
        if linked := [sense for sense in near if sense in senses]:
            return linked[0]
        if len(senses) < len(self.by_word[word]):
            return None
        if word.islower():
            if word.endswith("s") and word[:-1] in self.by_word:
                return None  # "threads" are seldom clothes.
            first = senses[0]
            return first if len(senses) == 1 and first.group in (subject.group, SUBSTANCE) else None
        if word.lower() in self.adjectives:
            return None
        named = [sense for sense in senses if sense.is_named or len(senses) == 1]
        if len(named) < len(senses):  # "French" is seldom the sculptor.
            named = [sense for sense in named if sense.group != PERSON]
        topics, kinds = set(subject.targets(TOPICS)), set(subject.targets(KINDS))
        for fitting in (
            named,
            [sense for sense in named if topics & set(sense.targets(TOPICS))],
            [sense for sense in named if kinds & set(sense.targets(KINDS))],
            [sense for sense in named if sense.is_familiar and sense.group != PERSON],
        ):
            if len(fitting) == 1:
                return fitting[0]
        return None


def _entries(path: Path) -> list[str]:
    """The lines of a database file, less the licence, whose lines are indented."""
    return [line for line in path.read_text("ascii").splitlines() if not line.startswith(" ")]


def _tagged(index: Path) -> dict[str, int]:
    """How many of each word's senses occur in the tagged text."""
    rows = [line.split() for line in _entries(index)]
    return {row[0]: int(row[-int(row[2]) - 1]) for row in rows}
