import csv
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from unischema.errors import UnischemaError
from unischema.facts import export

FORMULAS = ["=1+1", "+x", "-nsubj", "@y", "{=A1}", "http://example.org"]
FRAME = pd.DataFrame({"=name": FORMULAS, "score": [-1.5, 2, np.nan, 4, 5, 6]})


def test_csv_guards_text_but_not_numbers():
    rows = list(csv.reader(io.StringIO(export.to_csv(FRAME).decode("utf-8-sig"))))
    assert rows[:5] == [
        ["'=name", "score"],
        ["'=1+1", "-1.5"],
        ["'+x", "2"],
        ["'-nsubj", ""],
        ["'@y", "4"],
    ]


def test_xlsx_has_text_and_numbers_and_no_formulas():
    data = export.to_xlsx(FRAME)
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    rows = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert [row[0] for row in rows] == ["=name", *FORMULAS]
    assert rows[1][1] == -1.5
    sheet = zipfile.ZipFile(io.BytesIO(data)).read("xl/worksheets/sheet1.xml")
    assert b"<f" not in sheet
    assert b"hyperlink" not in sheet


def test_xlsx_refuses_more_rows_than_a_sheet_holds():
    with pytest.raises(UnischemaError, match="Choose CSV"):
        export.to_xlsx(pd.DataFrame({"a": np.zeros(export.XLSX_ROWS + 1)}))


def test_tsv_is_unquoted_in_any_batch(monkeypatch):
    monkeypatch.setattr(export, "_BATCH", 2)
    frame = pd.DataFrame({"a": ['"x"', "=é", "b\tc\nd"], "n": pd.array([1, None, 3])})
    assert export.to_tsv(frame).decode() == 'a\tn\n"x"\t1\n=é\t\nb c d\t3\n'
    assert export.to_tsv(frame[:0]) == b"a\tn\n"


def test_projector_metadata_has_a_header_only_above_several_columns():
    vectors = np.array([[0.1, -2], [3, 4]], np.float32)
    labels = pd.DataFrame({"name": ["a", "b"], "kind": ["kb", "text"]})
    assert export.to_projector(vectors, labels) == (
        b"0.1\t-2\n3\t4\n",
        b"name\tkind\na\tkb\nb\ttext\n",
    )
    assert export.to_projector(vectors, labels[["name"]])[1] == b"a\nb\n"
