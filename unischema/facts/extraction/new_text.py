"""The pattern facts of new text, for a model that is already trained."""

import re
from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np
import pandas as pd

from unischema.caching import once_per
from unischema.errors import UnischemaError
from unischema.facts.extraction.documents import Document
from unischema.facts.extraction.extraction_report import left_out
from unischema.facts.extraction.mentions import Matcher
from unischema.facts.extraction.patterns import both_ways, words_between
from unischema.facts.extraction.scanning import Scanner, as_text
from unischema.facts.extraction.tokens import Tokens
from unischema.facts.labels import label
from unischema.facts.table import TEXT, Facts

_USUAL_PIPELINE = "en_core_web_sm"
_PLACE = re.compile(r"(?<![\w-])[XY](?![\w-])")
_FUNCTION_WORDS = {"a", "an", "the", "is", "was", "are", "were", "who", "which", "that"}


@dataclass(frozen=True, eq=False)
class _Prepared:
    matcher: Matcher
    has_paths: bool
    has_mirrors: bool
    """The facts give a pair the patterns that name its object first."""
    by_content: dict[str, str]
    plain: list[str]
    """Names of entities, such as `capital`, that the facts' patterns use as words."""


def patterns_in(text: str, facts: Facts, spacy: str | None = None) -> pd.DataFrame:
    """Find the pattern facts that new text gives for known entities.

    A pattern that `facts` lacks is replaced by a known one that differs only in words such as `is`
    and `the`.

    Args:
        text: A sentence or a few paragraphs.
        facts: The facts whose names, aliases and patterns to use.
        spacy: A spaCy pipeline. If `facts` has dependency paths, the default is en_core_web_sm
            where that is installed.

    Returns:
        `subject relation object kind` and the evidence columns; no rows if the text has no pair.
    """
    prepared = _prepared(facts)
    if not spacy and prepared.has_paths and find_spec(_USUAL_PIPELINE):
        spacy = _USUAL_PIPELINE
    scanner = Scanner(prepared.matcher, spacy, prepared.plain)
    rows = as_text(scanner.scan([Document("new text", text)]))
    if rows.empty and scanner.totals.long_sentences:
        raise UnischemaError(left_out(scanner.totals.long_sentences))
    if not prepared.has_mirrors:
        rows = rows[rows["subject_start"] < rows["object_start"]]
    known = [_nearest(name, facts) for name in rows["relation"]]
    rows = rows.assign(relation=pd.array(known, dtype="str")).reset_index(drop=True)
    rows.insert(3, "kind", TEXT)
    return rows


def patterns_of_phrases(phrases: list[str], facts: Facts) -> list[str]:
    """What `patterns_in` would give for phrases such as `X is a town in Y`, or `is a town in`.

    Words before or after the two names stay, although a sentence's pattern has none.
    """
    marked = [_with_places(phrase) for phrase in phrases]
    between = [at for at, phrase in enumerate(marked) if _is_between(phrase.rstrip("."))]
    text = "\n".join(marked[at].rstrip(".") for at in between)
    tokens = Tokens.of(text)
    places = np.searchsorted(tokens.starts, [found.start() for found in _PLACE.finditer(text)])
    left = np.arange(0, len(places), 2)
    mentions = np.column_stack([places, places + 1])
    forward, backward = both_ways(words_between(tokens, mentions, left, left + 1, []))
    for at, *ways in zip(between, forward.to_pylist(), backward.to_pylist(), strict=True):
        marked[at] = ways[marked[at].startswith("Y")]
    return [_nearest(phrase, facts) for phrase in marked]


def _with_places(phrase: str) -> str:
    """With one capital X and one capital Y, around the words unless it has its own."""
    if phrase.startswith("path#") or sorted(_PLACE.findall(phrase)) == ["X", "Y"]:
        return phrase
    capitals = re.sub(_PLACE.pattern, lambda found: found[0].upper(), phrase, flags=re.I)
    if places := sorted(_PLACE.findall(capitals)):
        return capitals if places == ["X", "Y"] else phrase
    return f"X {phrase} Y"


def _is_between(phrase: str) -> bool:
    places = [found.start() for found in _PLACE.finditer(phrase)]
    return places == [0, len(phrase) - 1] and phrase[0] != phrase[-1]


def _nearest(pattern: str, facts: Facts) -> str:
    if pattern in facts.relations:
        return pattern
    return _prepared(facts).by_content.get(_content_words(pattern), pattern)


@once_per
def _prepared(facts: Facts) -> _Prepared:
    rarest_first = facts.support.argsort(kind="stable")
    patterns = facts.relations[rarest_first[~facts.is_kb[rarest_first]]].tolist()
    by_content = {_content_words(name): name for name in patterns}
    words = {word for content in by_content for word in content.split()}
    return _Prepared(
        Matcher(facts.entities, facts.aliases),
        has_paths=any(name.startswith("path#") for name in patterns),
        has_mirrors=any(name.startswith("Y ") or name.endswith(":INV") for name in patterns),
        by_content=by_content,
        plain=facts.entities[facts.entities.isin(words)].tolist(),
    )


def _content_words(pattern: str) -> str:
    """Its label without function words, unless it has no others."""
    words = label(pattern).replace("'s", " 's").split()
    kept = [word for word in words if word not in _FUNCTION_WORDS]
    return " ".join(kept if len(kept) > 2 else [w for w in words if w not in ("a", "an", "the")])
