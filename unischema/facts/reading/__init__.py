"""The one reader of users' tables, for the pages, the command line and the API.

`sources` gives bytes, `formats` turns them into tables of text, `columns` says what each column
holds, and `loading` and `lists` turn the rows into facts or frames.
"""

from unischema.facts.reading.columns import ROLES
from unischema.facts.reading.encoding import decode
from unischema.facts.reading.formats import EXTENSIONS
from unischema.facts.reading.layout import AmbiguousColumns
from unischema.facts.reading.lists import (
    read_attributes,
    read_candidates,
    read_judgments,
    read_ranking,
    read_table,
)
from unischema.facts.reading.loading import Loaded, as_facts, load, read_facts
from unischema.facts.reading.names import as_name, clean_name
from unischema.facts.reading.parts import Columns
from unischema.facts.reading.report import Report, SourceReport
from unischema.facts.reading.sources import Source, Upload, unpack

__all__ = [
    "EXTENSIONS",
    "ROLES",
    "AmbiguousColumns",
    "Columns",
    "Loaded",
    "Report",
    "Source",
    "SourceReport",
    "Upload",
    "as_facts",
    "as_name",
    "clean_name",
    "decode",
    "load",
    "read_attributes",
    "read_candidates",
    "read_facts",
    "read_judgments",
    "read_ranking",
    "read_table",
    "unpack",
]
