import csv
import io
from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unischema.errors import UnischemaError
from unischema.facts.export import to_csv, to_tsv, to_xlsx
from unischema.facts.reading import (
    Upload,
    clean_name,
    load,
    read_candidates,
    read_facts,
    read_judgments,
    read_table,
)
from unischema.facts.reading.names import clean_column
from unischema.facts.table import Facts

seeded = settings(max_examples=60, derandomize=True, deadline=None, database=None)
PIECES = [*'"""\',;|\t\n\r =+-@#\\{[a1é', "e\u0301", "\u00a0", "NA", '""', "_x0041_", "<r>", "</r>"]
raw = st.lists(st.sampled_from(PIECES), max_size=5).map("".join) | st.text(max_size=5)
names = raw.filter(clean_name)
tables = st.lists(st.tuples(names, names, names), min_size=1, max_size=6)


def expected(rows):
    cleaned = [[clean_name(name) for name in row] for row in rows]
    return Facts.from_frame(pd.DataFrame(cleaned, columns=["subject", "relation", "object"]))


@seeded
@given(st.lists(raw))
def test_columns_are_cleaned_as_single_names_are(cells):
    cleaned = clean_column(pd.Series(cells, dtype="str")).tolist()
    assert cleaned == [clean_name(cell) for cell in cells]
    assert cleaned == [clean_name(cell) for cell in cleaned]


@seeded
@given(tables)
def test_what_is_written_reads_back(rows):
    facts = expected(rows)
    for write in (to_tsv, to_csv, to_xlsx):
        assert read_facts(Upload("x", write(facts.to_frame()))).fingerprint == facts.fingerprint


@seeded
@given(tables, st.sampled_from(",;|"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_what_the_csv_module_writes_is_read(rows, separator, quoting):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting)
    writer.writerows([("subject", "relation", "object", "kind"), *((*row, "kb") for row in rows)])
    facts = read_facts(Upload("x.csv", text.getvalue().encode()))
    assert facts.fingerprint == expected(rows).fingerprint


WORDS = ["subject", "relation", "object", "label", "test", "0", ",", ",", "\t", "\n", "\n", *"}]:"]


@pytest.mark.filterwarnings("ignore:.*Check its accents")
@seeded
@given(
    st.lists(st.sampled_from(PIECES + WORDS), max_size=30).map("".join).map(str.encode)
    | st.binary(),
    st.sampled_from(["x", "x.csv", "x.json", "x.jsonl", "x.ttl"]),
)
def test_any_bytes_give_a_result_or_a_message(data, name):
    with suppress(UnischemaError):
        assert len(load(Upload(name, data)).facts) > 0
    for read in (read_table, read_candidates, read_judgments):
        with suppress(UnischemaError):
            assert isinstance(read(Upload(name, data)), pd.DataFrame)
