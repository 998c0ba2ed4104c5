"""The layouts of well-known exports. To read another, add a row to `KNOWN_LAYOUTS`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from unischema.facts.reading.vocabulary import heading_key


class KnownLayout(NamedTuple):
    """`patterns` has a regular expression for each of the `roles`.

    With a header, each matches the key of a heading (`heading_key`), in any order of the columns.
    Without, together they match every row, and `above` matches the file's name or its title line.
    """

    name: str
    roles: str
    """Empty for a kind of file that holds no facts."""
    patterns: str
    header: bool = True
    above: str = ""


_SRO, _SOR = "subject relation object", "subject object relation"
KNOWN_LAYOUTS = (
    KnownLayout("KGTK", _SRO, "node1 label|predicate|relation|relationship node2"),
    KnownLayout("KGX", f"{_SRO} -", "subject predicate object relation"),
    KnownLayout("Neo4j import", _SRO, ".*startid.* type .*endid.*"),
    KnownLayout("Neo4j export", _SRO, "start type end"),
    KnownLayout("Cypher result", _SRO, ".+(name|title|id) typer(el)?s? .+(name|title|id)"),
    KnownLayout("SPARQL result", _SRO, ".+label (p|wd|prop|property|pred|predicate)label .+label"),
    KnownLayout("Hetionet", _SRO, "source metaedge target"),
    KnownLayout("PrimeKG", _SRO, "xname relation yname"),
    KnownLayout("NELL", _SRO, "entity relation|attribute|property|predicate value"),
    KnownLayout("ICEWS", _SRO, "sourcename eventtext targetname"),
    KnownLayout("ConceptNet", "- relation subject object -", r"/a/\S+ /r/\S+ .+", False),
    KnownLayout("OpenKE", _SOR, r"\d+ \d+ \d+", False, above=r"2id\b|\n\d+$"),
    KnownLayout("temporal ids", f"{_SRO} - -", r"\d+ \d+ \d+ \d+ (0|-1)", False),
    KnownLayout("libFM or libSVM", "", r"[-+.\d]+( (\d+|qid):[-+.e\d]+)+", False),
)

NOT_FACTS = re.compile(
    r"(?i)(^|/)((entity|relation)2id|type_constrain|test2id_all|[1n]-[1n])\.txt$"  # OpenKE's
    r"|/(readme|licen[cs]e|copying|changelog)[^/]*$|/.*\.(md|pdf|png|jpe?g|html?|py|docx)$"
)
"""The names of files that come with a data set, and hold no facts or repeat its test facts."""


def by_header(header: Sequence[str]) -> tuple[str, dict[int, str]] | None:
    """The name of the first layout that has these headings, and the role of each of its columns."""
    keys = [heading_key(heading) for heading in header]
    for layout in filter(lambda layout: layout.header, KNOWN_LAYOUTS):
        roles: dict[int, str] = {}
        for role, pattern in zip(layout.roles.split(), layout.patterns.split(), strict=True):
            fits = [at for at, key in enumerate(keys) if re.fullmatch(pattern, key)]
            if not (free := [at for at in fits if at not in roles]):
                break
            roles[free[0]] = role
        else:
            return layout.name, roles
    return None


def by_rows(rows: Sequence[Sequence[str]], above: str) -> KnownLayout | None:
    """The first layout without a header that these rows fit."""
    lines = ["\t".join(row).strip() for row in rows if all(row[:2])]
    for layout in filter(lambda layout: lines and not layout.header, KNOWN_LAYOUTS):
        pattern = re.compile(layout.patterns.replace(" ", r"\s"))
        fits = len(layout.roles.split()) in (0, len(rows[0])) and re.search(layout.above, above)
        if fits and all(map(pattern.fullmatch, lines)):
            return layout
    return None
