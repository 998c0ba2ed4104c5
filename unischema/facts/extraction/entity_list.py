"""The user's list of entities, with their aliases and attributes."""

import pandas as pd

from unischema.facts.reading import Source, read_table
from unischema.facts.reading.names import clean_column
from unischema.facts.reading.vocabulary import heading_key

_ENTITY_HEADINGS = ("entity", "entityname", "canonical", "name", "label", "entityid", "id")
_ALIAS_HEADINGS = ("alias", "aliases", "synonym", "synonyms", "mention", "alsoknownas", "aka")


def read_entities(
    source: Source, known: pd.Index, encoding: str | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`entity alias` rows, and a table of `entity` with any other columns, such as a type.

    Of several columns that could name the entity, it is the one with most of the `known` names,
    and the others hold aliases. Without a header, it is the first. `|` or `;` separates aliases.
    """
    table = read_table(source, _ENTITY_HEADINGS + _ALIAS_HEADINGS, encoding).reset_index(drop=True)
    table = table.apply(clean_column)
    keys = {heading: heading_key(heading).rstrip("0123456789") for heading in table.columns}
    naming = [heading for key in _ENTITY_HEADINGS for heading in keys if keys[heading] == key]
    chosen = max(naming or [table.columns[0]], key=lambda name: table[name].isin(known).sum())
    entities = _as_known(table.pop(chosen), known)
    spelt = [
        heading
        for heading in table.columns
        if keys[heading] in (*_ALIAS_HEADINGS, "name", "label", "column")
    ]
    cells = [table[name][table[name] != entities] for name in spelt]
    parts = [column.str.split(r"\s*[|;]\s*").explode() for column in cells]
    names = pd.concat([entities, *parts]).astype("str")
    aliases = pd.DataFrame({"entity": entities[names.index].array, "alias": names.array})
    attributes = table.drop(columns=[*spelt, *naming], errors="ignore").assign(entity=entities)
    return aliases[(aliases != "").all(axis="columns")].drop_duplicates(), attributes


def _as_known(names: pd.Series, known: pd.Index) -> pd.Series:
    """Names that differ from just one known name only in case, spacing or apostrophes, respelt."""

    def key(column: pd.Series) -> pd.Series:
        plain = column.str.normalize("NFKC").str.lower().str.replace("’", "'")
        return plain.str.replace(r"[ _]+", " ", regex=True)

    by_key = pd.Series(known, index=key(pd.Series(known)))
    by_key = by_key[~by_key.index.duplicated(keep=False)]
    return key(names).map(by_key).fillna(names).astype("str")
