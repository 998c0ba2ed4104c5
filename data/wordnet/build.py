"""Rebuild facts.tsv.gz from WordNet 3.0: `python data/wordnet/build.py /usr/share/wordnet`."""

import argparse
import csv
import re
from collections import Counter, defaultdict
from pathlib import Path

import pandas as pd
from glosses import Reading, read_gloss
from lexicon import KINDS, NATURAL, PERSON, PLACE, TOPICS, WHOLES, Lexicon, Sense

RELATIONS = {
    "@i": "instance of",
    "@": "kind of",
    "#p": "part of",
    "#m": "member of",
    "%s": "made of",
    ";c": "topic",
    ";r": "region",
}
MATERIAL = ("X made of Y", "X made from Y", "X made with Y", "X alloy of Y")
MIN_SUPPORT = 6
"""Rarer patterns are mostly misreadings, and too rare to learn from."""

Readings = dict[Sense, list[Reading]]


def choose_subjects(readings: Readings) -> Readings:
    """Named things, better-known people, and nouns whose gloss names a whole or a material."""
    mentioned = {reading.target for found in readings.values() for reading in found}
    chosen = {}
    for subject, found in readings.items():
        others = {reading.target for reading in found if not reading.is_definition}
        if subject.is_named:
            known = subject.is_familiar or subject.has_adjective or subject in mentioned
            keep = known or subject.group != PERSON or others or subject.targets(TOPICS)
        else:
            is_latin = not subject.words[0].islower() and subject.targets(("#m",))
            overlaps = others & set(subject.targets(WHOLES))
            made = subject.targets(("%s",)) or any(r.pattern in MATERIAL for r in found)
            keep = made or (overlaps and (subject.group == PERSON or not is_latin))
        if keep and found:
            chosen[subject] = found
    return chosen


def drop_weak(readings: Readings) -> Readings:
    """Without rare patterns, and without common nouns that a pattern only mentions in passing."""
    rows = [(subject, reading) for subject, found in readings.items() for reading in found]
    rows = [
        (subject, reading)
        for subject, reading in rows
        if reading.is_definition
        or not reading.target.words[0].islower()
        or reading.target in subject.above(WHOLES)
        or reading.pattern in (*MATERIAL, "X part of Y")
    ]
    support = Counter(pattern for _, pattern, _ in {(s, r.pattern, r.target) for s, r in rows})
    kept = defaultdict(list)
    for subject, reading in rows:
        if support[reading.pattern] >= MIN_SUPPORT:
            kept[subject].append(reading)
    return kept


def plain_name(sense: Sense) -> str:
    """The first synonym, or a fuller one: with a given name, a regnal number, `River` or such."""
    first, *others = sense.words
    if (
        not sense.is_named
        or sense.group == PLACE
        or (sense.group == PERSON and sense.targets(TOPICS))
    ):
        return first
    if sense.group == PERSON:
        forms = ["NAME ([IVX]+|the .+)", ".+ NAME"]
    else:
        forms = [
            "(Lake|Mount|[Bb]attle of( the)?|siege of) NAME|NAME (River|Sea|Ocean|Desert|Falls)"
        ]
    fuller = (re.compile(form.replace("NAME", re.escape(first))) for form in forms)
    return next((word for form in fuller for word in others if form.fullmatch(word)), first)


def qualifiers(sense: Sense) -> list[str]:
    """What could tell `sense` from its homonyms, the most natural first."""
    kind, whole, topic = (
        [plain_name(target) for target in sense.targets(symbols)[:1]]
        for symbols in (KINDS, ("#p", "#m"), TOPICS)
    )
    is_place = sense.is_named and sense.group in (PLACE, NATURAL)
    is_town = is_place and any(k.words[0] == "municipality" for k in sense.above(KINDS))
    first = whole + kind if is_town else topic + kind + whole if sense.is_named else kind + whole
    years = re.findall(r"\(([^()]*\d[^()]*)\)$", sense.gloss)
    return [*first, *years, *sense.words[1:]]


def distinct_names(uses: Counter[Sense]) -> dict[Sense, str]:
    """A homonym gets a qualifier, unless it is by far the most used of its name."""
    homonyms = defaultdict(list)
    for sense, _ in uses.most_common():
        homonyms[plain_name(sense)].append(sense)
    names = {}
    for name, senses in homonyms.items():
        if len(senses) == 1 or uses[senses[0]] >= 3 * uses[senses[1]]:
            names[senses[0]] = name
        for number, sense in enumerate(senses, start=1):
            shared = {word for other in senses if other is not sense for word in qualifiers(other)}
            own = [word for word in qualifiers(sense) if word not in {*shared, name}]
            names.setdefault(sense, f"{name} ({own[0] if own else f'sense {number}'})")
    return names


def build(lexicon: Lexicon) -> pd.DataFrame:
    everything = {sense: list(read_gloss(sense, lexicon)) for sense in lexicon.senses}
    readings = drop_weak(choose_subjects(drop_weak(everything)))
    links = [(s, RELATIONS[p], to) for s in readings for p, to in s.links if p in RELATIONS]
    uses = Counter(sense for subject, _, target in links for sense in (subject, target))
    uses.update(sense for s, found in readings.items() for r in found for sense in (s, r.target))
    names = distinct_names(uses)
    rows: list[tuple] = [(names[s], link, names[to], "kb", *[""] * 5) for s, link, to in links]
    for subject, found in readings.items():
        name = plain_name(subject)
        for reading in found:
            fact = names[subject], reading.pattern, names[reading.target], "text"
            spans = 0, len(name), *(len(name) + 2 + at for at in reading.span)
            rows.append((*fact, f"{name}: {subject.gloss}", *map(str, spans)))
    columns = ["subject", "relation", "object", "kind", "sentence"]
    columns += [f"{slot}_{edge}" for slot in ("subject", "object") for edge in ("start", "end")]
    table = pd.DataFrame(rows, columns=columns).drop_duplicates(columns[:3])
    return table.sort_values(["subject", "object", "kind", "relation"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder that holds data.noun")
    build(Lexicon(parser.parse_args().folder)).to_csv(
        Path(__file__).with_name("facts.tsv.gz"),
        sep="\t",
        index=False,
        quoting=csv.QUOTE_NONE,
        lineterminator="\n",
        compression={"method": "gzip", "mtime": 0},
    )
