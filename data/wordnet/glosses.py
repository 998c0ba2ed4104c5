"""Patterns from glosses, whose grammar is narrow enough to read without a parser.

A clause says what the subject is ("the capital and largest city"), and goes on in phrases
("of Uganda", "on the north shore", "of Lake Victoria"). Reading stops at the first phrase that
might be about something other than the subject, so that patterns are few and right.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from lexicon import PERSON, Lexicon, Sense

_PREPOSITIONS = (
    "of|in|on|at|to|from|into|through|between|near|off|along|by|with|for|during|under|as|over|"
    "against|around|across|about|within|after|before|without|than|like|among|beneath|behind"
)
_VERBS = (
    r"\w{2,}[^e\W]ed|\w{3,}ing|born|made|found|grown|known|spoken|written|built|worn|fought|held|"
    r"native|flows|rises|extends|lies|empties|runs|(?:north|south)?(?:east|west)|north|south"
)
_HEADING = r"(?:(?:generally )?(?:north|south|east|west)\w* )"
_JOINT = re.compile(
    rf"(?:^| )(?:(?:and )?(?:(?:who|that|which) )?(?:(?:is|was|are|were) )?(?:\w+ly )?"
    rf"(?<!the )(?<!a )(?P<verb>{_VERBS}) {_HEADING}?(?:to the (?P<side>\w+(?:th|st)) (?=of))?)?"
    rf"(?:to the (?P<bearing>\w+(?:th|st)) (?=of))?(?P<preposition>{_PREPOSITIONS}) "
    rf"| (?:who|that) (?P<action>\w+ed|wrote|led) (?=the |[A-Z])"
    rf"| (?P<having>containing|comprising|including|connecting|separating) "
    rf"| (?:who|whom|whose|that|which|where|when|having|but|is|was|has|\w+ing(?= the | an? ))\b"
)
_OPENING = re.compile(
    r"(?:(?P<any>(?:any|one|either) of (?:several|various|numerous|many|two|the|a)|any)"
    r"|(?:an?|the) (?P<sort>kind|type|form|breed|variety) of) "
)
_DETERMINERS = {"a", "an", "the", "ancient"}
_COMPASS = re.compile(r"(?:north|south)?(?:east|west)?ern|central")
_UNIQUE = re.compile(r"\w+est|first|second|third|\w+[rfxnh]th|last|chief|main|principal")
_PORTIONS = {"coast", "shore", "bank", "mouth", "tip", "part", "island", "end", "edge", "side"}
_PLACING = {"in", "on", "near", "off", "between", "along", "at"}
_RANKS = {"genus", "family", "order", "class"}


@dataclass(frozen=True)
class Reading:
    """A pattern that holds between the subject and what its gloss names at `span`."""

    pattern: str
    target: Sense
    span: tuple[int, int]
    is_definition: bool = False


@dataclass(frozen=True)
class _Phrase:
    """A noun phrase: its last noun, where that stands, and the words before it."""

    noun: str
    span: tuple[int, int]
    modifiers: list[str]


def read_gloss(subject: Sense, lexicon: Lexicon) -> Iterator[Reading]:
    if (field := re.match(r"\(([^)]+)\)", subject.gloss)) and lexicon.noun(field[1]) == field[1]:
        topic = lexicon.thing_meant(field[1], subject)
        if topic:
            yield Reading("X (in Y)", topic, field.span(1), is_definition=True)
    text = re.sub(r"\((?!born in)[^)]*\)", lambda aside: " " * len(aside[0]), subject.gloss)
    for born in re.finditer(r"\(born in ([^)]+)\)", subject.gloss):
        text = text.replace(born[0], " " * len(born[0]))
        for phrase in _phrases(born[1], born.start(1), lexicon):
            yield from _readings(["born in"], phrase, subject, lexicon)
    for number, clause in enumerate(re.finditer(r"[^;:\s][^;:]*", text)):
        words = clause[0].partition(",")[0]
        yield from _read_clause(words, clause.start(), number == 0, subject, lexicon)


def _read_clause(
    clause: str, offset: int, is_first: bool, subject: Sense, lexicon: Lexicon
) -> Iterator[Reading]:
    opening = _OPENING.match(clause)
    start = opening.end() if opening else 0
    joints = list(_JOINT.finditer(clause, start))
    ends = [joint.start() for joint in joints] + [len(clause)]
    heads = _phrases(clause[start : ends[0]], offset + start, lexicon)
    kinds = [(head, lexicon.kind_meant(head.noun, subject)) for head in heads]
    if not is_first:
        # A later clause with a subject of its own ("the chief port is ...") is about that.
        if re.search(r"(?<!that)(?<!who) (is|was|are|were|has|have) ", clause):
            return
        heads = [head for head in heads if set(head.modifiers) <= {*_DETERMINERS, "twin"}]
        if not subject.is_named or (ends[0] and not heads):
            return
    for head, kind in kinds if is_first else ():
        if kind:
            for pattern in _definitions(head, opening):
                yield Reading(pattern, kind, head.span, is_definition=True)

    nouns = [head.noun.split()[-1].lower() for head in heads]
    if subject.group == PERSON and is_first:
        nouns = nouns[-1:]  # A "writer and nephew of Pliny" is no writer of Pliny.
    portion = ""
    for number, (joint, end) in enumerate(zip(joints, ends[1:], strict=True)):
        preposition, side = joint["preposition"], joint["side"] or joint["bearing"]
        verb = side or joint["verb"] or joint["action"] or joint["having"]
        if clause[joint.end() :].startswith(("which", "whom")):
            return
        if verb and (number == 0 or (subject.is_named and _is_placing(joints[:number]))):
            links = [f"{verb} {preposition or ''}".strip()]
        elif portion and preposition == "of":
            links = ["in" if portion.endswith("part") else f"{portion} of"]
        elif preposition and (number == 0 or (preposition in _PLACING and subject.is_named)):
            if not _is_placing(joints[:number]):
                return
            links = [f"{noun} {preposition}" for noun in nouns]
            links = ["between"] if preposition == "between" else links
        else:
            return
        phrases = _phrases(clause[joint.end() : end], offset + joint.end(), lexicon)
        for phrase in phrases:
            yield from _readings(links, phrase, subject, lexicon, "" if verb else preposition)
        is_portion = len(phrases) == 1 and phrases[0].noun in _PORTIONS and preposition in _PLACING
        portion = f"{preposition} the {phrases[0].noun}" if is_portion else ""


def _is_placing(joints: list[re.Match[str]]) -> bool:
    """Whether the phrases so far only say where the subject is."""
    return all(joint["preposition"] in {*_PLACING, "of"} for joint in joints)


def _definitions(head: _Phrase, opening: re.Match[str] | None) -> Iterator[str]:
    """How a gloss says that X is a Y."""
    if opening:
        yield f"X is a {opening['sort']} of Y" if opening["sort"] else "X is any Y"
    else:
        yield "X is the Y" if head.modifiers[:1] == ["the"] else "X is a Y"
    words = " ".join(word for word in head.modifiers if word not in ("a", "an", "the", "that"))
    if last := re.search(r"(United States|\w+ Testament|\S+)$", words):
        article = "an" if re.match(r"(?!uni|eu)[aeiou]", last[0].lower()) else "a"
        yield f"X is {'the' if _UNIQUE.fullmatch(last[0]) else article} {last[0]} Y"


def _readings(
    links: list[str], phrase: _Phrase, subject: Sense, lexicon: Lexicon, preposition: str = ""
) -> Iterator[Reading]:
    target = lexicon.thing_meant(phrase.noun, subject)
    if not target:
        return
    patterns = [f"X {link} Y" + " and …" * link.endswith("between") for link in links]
    last = " ".join(phrase.modifiers[-1:])
    if preposition in ("in", "of") and _COMPASS.fullmatch(last):
        patterns.append(f"X {preposition} {last} Y")
    rank = last if last in _RANKS else phrase.noun.split()[0]
    if preposition == "of" and rank in _RANKS and not phrase.noun.islower():
        patterns.append(f"X of the {rank} Y")
    for pattern in patterns:
        yield Reading(pattern, target, phrase.span)


def _phrases(text: str, offset: int, lexicon: Lexicon) -> list[_Phrase]:
    """The noun phrases that `and` joins in `text`, which starts at `offset` in its gloss."""
    parts: list[list[re.Match[str]]] = [[]]
    for token in re.finditer(r"\S+", text):
        if token[0] in ("and", "or"):
            parts.append([])
        else:
            parts[-1].append(token)
    found = []
    for tokens in parts:
        while tokens and tokens[-1][0] in ("best", "first", "now", "well", "also", "once"):
            tokens.pop()  # These belong to the verb that follows.
        words = [token[0] for token in tokens]
        if tokens is not parts[0] and words[1:] and re.fullmatch("[a-z]+ed", words[0]):
            break  # "founded A and ruled B"
        if words and words[-1] in lexicon.adjectives and tokens is not parts[-1]:
            continue  # "red and white flower"
        for first in range(len(words)):
            noun = lexicon.noun(" ".join(words[first:]))
            if noun and noun.split()[0] not in ("the", "a"):
                # The end of a longer name, as "York" in "Cape York", names something else.
                if not (first and noun[0].isupper() and words[first - 1][0].isupper()):
                    span = offset + tokens[first].start(), offset + tokens[-1].end()
                    found.append(_Phrase(noun, span, words[:first]))
                break
    return found
