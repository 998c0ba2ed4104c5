"""The one reader of users' tables, for the pages, the command line and the API.

`sources` gives bytes, `formats` turns them into tables of text, `columns` says what each column
holds, and `merging` and `other_tables` turn the rows into facts or frames.
"""

from unischema.facts.reading.load_report import Report, TableReport
from unischema.facts.reading.merging import Loaded, as_facts, load, preview, read_facts
from unischema.facts.reading.names import as_name, clean_name
from unischema.facts.reading.options import Columns, ReadOptions
from unischema.facts.reading.other_tables import (
    read_attributes,
    read_candidates,
    read_judgments,
    read_ranking,
    read_table,
)
from unischema.facts.reading.sources import Source, Upload, unpack
from unischema.facts.reading.vocabulary import ROLES

__all__ = [
    "ROLES",
    "Columns",
    "Loaded",
    "ReadOptions",
    "Report",
    "Source",
    "TableReport",
    "Upload",
    "as_facts",
    "as_name",
    "clean_name",
    "load",
    "preview",
    "read_attributes",
    "read_candidates",
    "read_facts",
    "read_judgments",
    "read_ranking",
    "read_table",
    "unpack",
]
