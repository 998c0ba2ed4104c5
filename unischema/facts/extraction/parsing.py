"""With spaCy: the paper's lexicalized dependency paths, and named entities that the KB lacks."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from unischema.errors import UnischemaError

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc, Token

MAX_LINKS = 6
"""A longer path is all but unique, and the words between the mentions serve instead."""
_NOT_NAMES = {"CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME"}
_PAPER_NAMES = {
    "acl": "partmod",
    "agent": "prep",
    "compound": "nn",
    "dative": "iobj",
    "nummod": "num",
    "relcl": "rcmod",
}
"""The paper's parser names these dependencies differently."""

Span = tuple[int, int]


@lru_cache(maxsize=1)
def load_pipeline(name: str) -> Language:
    """An installed pipeline by its name, or one in a folder."""
    try:
        import spacy
    except ImportError as error:
        raise UnischemaError(
            'Dependency paths need spaCy. Run pip install ".[spacy]" in the project folder.'
        ) from error
    # A pipeline's package keeps the pipeline itself one folder down.
    folder = Path(name).expanduser()
    configs = [*folder.glob("config.cfg"), *folder.glob("*/config.cfg")]
    try:
        pipeline = spacy.load(configs[0].parent if configs else name)
    except (OSError, ValueError, AttributeError, TypeError, ImportError) as error:
        raise UnischemaError(
            f"spaCy cannot load the pipeline {name}. Give the name of an installed one, such as "
            "en_core_web_sm, or its folder."
        ) from error
    if not pipeline.has_pipe("parser"):
        raise UnischemaError(
            f"The pipeline {name} has no parser. Choose one such as en_core_web_sm."
        )
    return pipeline


def parse(pipeline: Language, sentences: list[str]) -> Iterator[Doc]:
    """One tree for each sentence."""
    docs = [pipeline.make_doc(sentence) for sentence in sentences]
    for doc in docs:
        for token in doc[1:]:
            token.is_sent_start = False
    return pipeline.pipe(docs)


def names_in(doc: Doc) -> Iterator[Span]:
    """The offsets of the named entities, without a leading article or a possessive ending."""
    for entity in doc.ents:
        first = entity.start + (entity[0].text == "the")
        end = entity.end - (entity[-1].tag_ == "POS")
        if entity.label_ not in _NOT_NAMES and any(map(str.isalnum, doc[first:end].text)):
            yield doc[first:end].start_char, doc[first:end].end_char


def path_between(doc: Doc, left: Span, right: Span, others: list[Span]) -> str | None:
    """Such as `path#appos|->appos->professor->prep->at->pobj->|pobj`, unless it is too long."""
    spans = [doc.char_span(*span, alignment_mode="expand") for span in (left, right)]
    if not spans[0] or not spans[1]:
        return None
    up, down = ([span.root, *span.root.ancestors] for span in spans if span)
    top = next((token for token in up if token in down), None)
    if top is None:
        return None
    up, down = up[: up.index(top)], down[: down.index(top)][::-1]
    # Each step is an arrow, a dependency and the word that it leads to.
    steps = [("<-", token.dep_, token.head) for token in up]
    steps += [("->", token.dep_, token) for token in down]
    steps = _without_copula(steps)
    if not 0 < len(steps) <= MAX_LINKS:
        return None
    links = [_PAPER_NAMES.get(link, link) for _, link, _ in steps]
    words = [*(_word(token, others) for _, _, token in steps[:-1]), ""]
    path = "".join(
        f"{arrow}{link}{arrow}{word}"
        for (arrow, _, _), link, word in zip(steps, links, words, strict=True)
    )
    return f"path#{links[0]}|{path}|{links[-1]}"


def _without_copula(steps: list[tuple[str, str, Token]]) -> list[tuple[str, str, Token]]:
    """In the paper's trees, "is a professor" hangs from `professor`, not from `is`."""
    kept = steps[:1]
    for step in steps[1:]:
        if step[:2] == ("->", "attr") and kept[-1][2].lemma_ == "be" and step is not steps[-1]:
            kept[-1] = (*kept[-1][:2], step[2])
        else:
            kept.append(step)
    return kept


def _word(token: Token, mentions: list[Span]) -> str:
    if any(start <= token.idx < end for start, end in mentions):
        return "NAME"
    return "NUM" if token.like_num else (token.lemma_ or token.text).lower()
