import errno
import os

import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from unischema import UnischemaError, extract, read_facts
from unischema.facts.reading import Upload, load, read_ranking
from unischema.facts.samples import example_documents
from unischema.facts.writing import SUFFIXES, check_output, write_table

NAMES = ["=1+1", "00501", "Łódź", 'say "a, b"', "1e5", "-x"]
ROWS = pd.DataFrame({"subject": NAMES, "relation": "near", "object": NAMES[::-1]})


@pytest.fixture(scope="module")
def extracted():
    facts = extract(*example_documents()).facts
    return facts.with_attributes(pd.DataFrame({"entity": facts.entities[:2], "type": "first"}))


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".CSV"])
def test_each_format_reads_back_the_same(suffix, tmp_path):
    facts, path = read_facts(ROWS), tmp_path / f"out{suffix}"
    write_table(facts, path)
    assert read_facts(path).fingerprint == facts.fingerprint
    write_table(ranking := ROWS.assign(score=[0.5, -1.25, 3, 4, 5, 1 / 3]), path)
    pd.testing.assert_frame_equal(read_ranking(path), ranking)
    write_table(ranking[:0], path)


def test_names_stay_text_in_spreadsheets(tmp_path):
    write_table(ROWS, tmp_path / "out.xlsx")
    book = CalamineWorkbook.from_path(tmp_path / "out.xlsx")
    sheet = book.get_sheet_by_index(0, load_merged_cells=False)
    assert [row[0] for row in sheet.to_python()[1:]] == NAMES
    write_table(ROWS, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text("utf-8").splitlines()[1] == "'=1+1,near,'-x"


def test_a_facts_file_keeps_everything_alone_or_merged(extracted, tmp_path):
    write_table(extracted, path := tmp_path / "all.facts")
    for source in (path, Upload("renamed", path.read_bytes())):
        assert read_facts(source).fingerprint == extracted.fingerprint
        merged = load(source, ROWS, extracted.to_frame()[:2])
        assert (len(merged.facts), merged.report.duplicates) == (len(extracted) + len(ROWS), 2)
        for name in ("evidence", "aliases", "attributes"):
            assert getattr(read_facts(source), name).equals(getattr(extracted, name))
            assert len(getattr(merged.facts, name)) == len(getattr(extracted, name)) > 0


def test_a_full_disk_leaves_the_earlier_file_whole(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (path := tmp_path / "out.csv").write_text("earlier")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(UnischemaError, match="No space"):
        write_table(ROWS, path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_an_input_is_known_under_any_name(tmp_path):
    (data := tmp_path / "data.tsv").touch()
    os.link(data, tmp_path / "link.tsv")
    with pytest.raises(UnischemaError, match="also read as an input"):
        check_output(tmp_path / "link.tsv", [data])
    check_output(tmp_path / "new.tsv", [data, tmp_path])
