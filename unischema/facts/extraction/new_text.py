"""The pattern facts of new text, for a model that is already trained."""

from dataclasses import dataclass
from importlib.util import find_spec
from weakref import WeakKeyDictionary

import pandas as pd

from unischema.errors import UnischemaError
from unischema.facts.extraction.documents import Document
from unischema.facts.extraction.mentions import Matcher
from unischema.facts.extraction.report import left_out
from unischema.facts.extraction.scanning import Scanner, as_text
from unischema.facts.labels import label
from unischema.facts.table import TEXT, Facts

_USUAL_PIPELINE = "en_core_web_sm"
_FILLERS = {"a", "an", "the", "is", "was", "are", "were", "who", "which", "that"}


@dataclass(frozen=True, eq=False)
class _Prepared:
    matcher: Matcher
    has_paths: bool
    has_mirrors: bool
    """The facts give a pair the patterns that name its object first."""
    by_gist: dict[str, str]
    plain: list[str]
    """Names of entities, such as `capital`, that the facts' patterns use as words."""


_PREPARED: WeakKeyDictionary[Facts, _Prepared] = WeakKeyDictionary()


def patterns_in(text: str, facts: Facts, spacy: str | None = None) -> pd.DataFrame:
    """`subject relation object kind` and the evidence columns, for the entities of `facts`.

    A pattern that `facts` lacks is replaced by one of theirs that differs only in words such as
    `is` and `the`. If theirs are dependency paths, text is parsed with the pipeline `spacy`, or
    else with en_core_web_sm where that is installed. Text that has no pair gives no rows.
    """
    if facts not in _PREPARED:
        _PREPARED[facts] = _prepare(facts)
    prepared = _PREPARED[facts]
    if not spacy and prepared.has_paths and find_spec(_USUAL_PIPELINE):
        spacy = _USUAL_PIPELINE
    scanner = Scanner(prepared.matcher, spacy, prepared.plain)
    rows = as_text(scanner.scan([Document("new text", text)]))
    if rows.empty and scanner.tally.long_sentences:
        raise UnischemaError(left_out(scanner.tally.long_sentences))
    if not prepared.has_mirrors:
        rows = rows[rows["subject_start"] < rows["object_start"]]
    known = [
        name if name in facts.relations else prepared.by_gist.get(_gist(name), name)
        for name in rows["relation"]
    ]
    rows = rows.assign(relation=pd.array(known, dtype="str")).reset_index(drop=True)
    rows.insert(3, "kind", TEXT)
    return rows


def _prepare(facts: Facts) -> _Prepared:
    rarest_first = facts.support.argsort(kind="stable")
    patterns = facts.relations[rarest_first[~facts.is_kb[rarest_first]]].tolist()
    by_gist = {_gist(name): name for name in patterns}
    words = {word for gist in by_gist for word in gist.split()}
    return _Prepared(
        Matcher(facts.entities, facts.aliases),
        has_paths=any(name.startswith("path#") for name in patterns),
        has_mirrors=any(name.startswith("Y ") or name.endswith(":INV") for name in patterns),
        by_gist=by_gist,
        plain=facts.entities[facts.entities.isin(words)].tolist(),
    )


def _gist(pattern: str) -> str:
    """Its label without fillers, or with them where they are all that it has."""
    words = label(pattern).replace("'s", " 's").split()
    kept = [word for word in words if word not in _FILLERS]
    return " ".join(kept if len(kept) > 2 else [w for w in words if w not in ("a", "an", "the")])
