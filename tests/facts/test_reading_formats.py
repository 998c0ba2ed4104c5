import datetime
import gzip
import io
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter

from unischema.errors import UnischemaError
from unischema.facts.reading import Upload, limits, load, unpack
from unischema.facts.reading.encoding import as_utf8

NAMES = ["NA", "nan", "null", "None", "007", "1e5", "3.10", "TRUE", "Zoë", "東京", 'a "b", c;d|e']
ROWS = [(name, "next to", NAMES[at - 1]) for at, name in enumerate(NAMES)]
FRAME = pd.DataFrame(ROWS, columns=["subject", "relation", "object"])
TSV = "".join("\t".join(row) + "\n" for row in [FRAME.columns, *ROWS])


def triples(*sources):
    return set(load(*sources).facts.to_frame().iloc[:, :3].itertuples(index=False, name=None))


def saved(write, **options):
    stream = io.BytesIO()
    write(stream, **options)
    return stream.getvalue()


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return stream.getvalue()


def workbook(sheets):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in rows.items():
                sheet.write_row(*at, row)
    return Upload("book.xlsx", stream.getvalue())


FILES = {
    "plain.tsv": TSV.encode,
    "quoted.tsv": lambda: saved(FRAME.to_csv, sep="\t", index=False),
    "all quoted.tsv": lambda: saved(FRAME.to_csv, sep="\t", index=False, quoting=1),
    "indexed.csv": lambda: saved(FRAME.to_csv),
    "semicolons.csv": lambda: saved(FRAME.to_csv, sep=";", index=False, header=False),
    "bars.txt": lambda: saved(FRAME.to_csv, sep="|", index=False),
    "spaces.txt": lambda: saved(FRAME.to_csv, sep=" ", index=False),
    "utf16.txt": lambda: TSV.replace("\n", "\r\n").encode("utf-16"),
    "mac.tsv": lambda: TSV.replace("\n", "\r").encode("utf-8-sig"),
    "titled.tsv": lambda: ("My facts\nMade\ttoday\n\n" + TSV.replace("\n", "\n\n\t\t\n")).encode(),
    "fenced": lambda: f"```tsv\n{TSV}```\n".encode(),
    "book.xlsx": lambda: saved(FRAME.to_excel, index=False, startrow=2, engine="xlsxwriter"),
    "book.ods": lambda: saved(FRAME.to_excel, index=False, engine="odf"),
    "table.parquet": lambda: saved(FRAME.to_parquet),
    "lines.jsonl": lambda: saved(FRAME.to_json, orient="records", lines=True),
    "wrapped.json": lambda: json.dumps({"version": 1, "facts": FRAME.to_dict("records")}).encode(),
    "lists.json": lambda: json.dumps(FRAME.to_dict("list")).encode(),
    **{
        f"{orient}.json": lambda orient=orient: saved(FRAME.to_json, orient=orient)
        for orient in ("records", "columns", "index", "split", "values", "table")
    },
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_keeps_the_names_packed_or_not(name):
    data = FILES[name]()
    assert triples(Upload(name, data)) == set(ROWS)
    assert triples(Upload("no ending", data)) == set(ROWS)
    assert triples(Upload(name + ".gz", gzip.compress(data))) == set(ROWS)
    members = {name: data, "README.md": "a,b,c", "__MACOSX/._x": b"\0\xff"}
    assert triples(Upload("all.zip", zipped(members))) == set(ROWS)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("O’Neil,paid,€5", "cp1252"),
        ("Müller,né à,São Paulo\nSøren,lives in,Århus", "cp1252"),
        ("Москва,столица,Россия", "cp1251"),
        ("Łódź,leży w,Polska\nWałęsa,urodził się w,Gdańsk", "cp1250"),
        ("東京,首都,日本\n夏目漱石,生まれた,東京", "cp932"),
        ("Ayşe Yılmaz,doğdu,İstanbul\nÇağrı Öztürk,yaşıyor,Eskişehir", "cp1254"),
        ("José,knows,Ana", "utf-16-le"),
        ("Zoë,knows,Ana", "utf-8"),
    ],
)
def test_encodings(text, encoding):
    text = "a,b,c\n" * 5000 + text
    assert as_utf8(Upload("x", text.encode(encoding)))[0].decode() == text


def test_a_code_page_is_named_with_some_words_and_can_be_chosen():
    source = Upload("x.csv", "Wałęsa,born in,Popowo\nŁódź,lies in,Poland".encode("cp1250"))
    assert "read as cp1250: Wałęsa, Łódź." in load(source).report.summary()[1]
    unicode = Upload("y.csv", "Zoë,born in,Łódź".encode())
    assert {"Wa³êsa", "Zoë"} <= set(load(source, unicode, encoding="cp1252").facts.entities)
    with pytest.raises(UnischemaError, match=r"utf-8 \(line 1\)"):
        load(source, encoding="utf-8")
    with pytest.raises(UnischemaError, match="no encoding klingon"):
        load(source, encoding="klingon")


def test_any_kind_of_space_gives_one_name():
    text = "New York,in,USA\nNew\u00a0York,in,USA\nNew\u202fYork,in,USA"
    assert triples(Upload("x", text.encode())) == {("New York", "in", "USA")}


def test_codes_and_long_ids_keep_the_digits_that_excel_shows():
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        sheet = book.add_worksheet()
        cells = [(501, "00000"), (123456, "00000"), (12345678, "000\\-00\\-0000"), (7, '"ID"000')]
        for at, (number, form) in enumerate([*cells, (1.23456789012345e18, "0"), (3, "0.00")]):
            sheet.write_row(at, 0, ["a", "has"])
            sheet.write_number(at, 2, number, book.add_format({"num_format": form}))
    shown = {"00501", "123456", "012-34-5678", "ID007", "1234567890123450000", "3"}
    assert {row[2] for row in triples(Upload("x.xlsx", stream.getvalue()))} == shown


def test_parquet_with_lists_and_structs():
    frame = pd.DataFrame({"subject": [{"name": "a"}, {"name": "b"}], "relation": "r"})
    frame = frame.assign(object=[["b", "c"], ["c"]], spans=[[[1, 2]], None], about=[{"x": 1}, None])
    expected = {("a", "r", "b"), ("a", "r", "c"), ("b", "r", "c")}
    assert triples(Upload("x.parquet", saved(frame.to_parquet))) == triples(frame) == expected


@pytest.mark.parametrize("encoding", ["UTF-16", "ISO-8859-1"])
def test_rdf_xml_in_the_encoding_that_it_declares(encoding):
    text = (
        f'<?xml version="1.0" encoding="{encoding}"?>\n'
        '<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="http://e.org/">'
        '<r:Description r:about="http://e.org/Oslo"><e:near>Tønsberg</e:near>'
        "</r:Description></r:RDF>"
    )
    assert triples(Upload("x.owl", text.encode(encoding))) == {("Oslo", "near", "Tønsberg")}


def test_rdf_keeps_slashes_in_names_and_tells_literals_from_iris():
    text = """<http://e.org/band/AC/DC> <http://e.org/in> <http://e.org/town/Sydney> .
        <http://e.org/band/INXS> <http://e.org/name> "Sydney" ."""
    found = triples(Upload("x.nt", text.encode()))
    assert found == {("AC/DC", "in", "Sydney"), ("INXS", "name", '"Sydney"')}


def test_typed_cells_read_as_they_are_shown():
    book = workbook(
        {"s": {(0, 0): [42, "born", datetime.date(2001, 2, 3)], (1, 0): [1.5, "is", True]}}
    )
    assert triples(book) == {("42", "born", "2001-02-03"), ("1.5", "is", "TRUE")}
    frame = pd.DataFrame(
        {"head": [42.0, None], "rel": pd.Categorical(["r", "r"]), "tail": [2**60, 1]}
    )
    assert triples(frame) == {("42", "r", str(2**60))}
    text = b'{"subject": 3.10, "relation": "r", "object": [1e5, {"name": "b"}]}'
    assert triples(Upload("x.json", text)) == {("3.10", "r", "1e5"), ("3.10", "r", "b")}


def test_a_cell_merged_down_a_column_fills_its_rows():
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        sheet = book.add_worksheet()
        sheet.merge_range("B2:B3", "a")
        sheet.write_row("C2", "rb")
        sheet.write_row("C3", "rc")
    assert triples(Upload("x", stream.getvalue())) == {("a", "r", "b"), ("a", "r", "c")}


def test_a_stray_cell_far_away_meets_the_limit():
    with pytest.raises(UnischemaError, match="cells in a sheet"):
        load(workbook({"s": {(0, 0): "arb", (1_000_000, 16_000): "x"}}))


def test_sheets_merge_and_notes_are_passed_over():
    sheets = {"notes": {(0, 0): ["Read me"]}, "a": {(3, 2): "arb"}, "b": {(0, 0): "crd"}}
    loaded = load(workbook(sheets))
    assert len(loaded.facts) == 2
    assert loaded.report.passed_over == ["book.xlsx/notes"]


def test_a_test_file_beside_a_train_file_is_not_learnt():
    loaded = load(Upload("kg.zip", zipped({"kg/train.txt": "a\tr\tb", "kg/test.txt": "c\tr\td"})))
    assert list(loaded.facts.entities) == ["a", "b"]
    assert loaded.candidates.to_numpy().tolist() == [["c", "r", "d"]]


def test_an_old_excel_file():
    found = triples(Path(__file__).parents[1] / "fixtures" / "facts.xls")
    assert found == {("Zoë", "aged", "42"), ("007", "next to", "NA")}


@pytest.mark.parametrize(
    ("extension", "text"),
    [
        ("nq", "<http://e.org/Oslo> <http://e.org/in> <http://e.org/Norway> <http://e.org/g> ."),
        ("trig", "@prefix : <http://e.org/> .\n:g { :Oslo :in :Norway }"),
        ("n3", "@prefix : <http://e.org/> .\n:Oslo :in :Norway ."),
        (
            "rdf",
            '<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="http://e.org/">'
            '<r:Description r:about="http://e.org/Oslo"><e:in r:resource="http://e.org/Norway"/>'
            "</r:Description></r:RDF>",
        ),
    ],
)
def test_the_other_rdf_formats(extension, text):
    assert triples(Upload(f"graph.{extension}", text.encode())) == {("Oslo", "in", "Norway")}


def test_rdf_names_are_readable_and_distinct_across_files():
    turtle = """@prefix a: <http://a.example/> . @prefix b: <http://b.example/> .
        @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
        a:Q1 rdfs:label "Paris"@en, "Lutetia", "Parigi"@it ; a:in a:Georgia ; a:code "007" .
        a:Q2 rdfs:label "Paris" ; a:in [ a:in a:New%20World ] ."""
    lines = "<http://a.example/Q1> <http://a.example/in> <http://b.example/Georgia> .\n"
    assert triples(Upload("b.nt", lines.encode()), Upload("pasted", turtle.encode())) == {
        ("Paris (a:Q1)", "in", "a:Georgia"),
        ("Paris (a:Q1)", "in", "b:Georgia"),
        ("Paris (a:Q1)", "code", "007"),
        ("Paris (a:Q2)", "in", "_:1"),
        ("_:1", "in", "New World"),
    }


@pytest.mark.skipif(sys.platform == "win32", reason="no /dev/fd")
def test_a_pipe_is_read():
    out, into = os.pipe()
    os.write(into, TSV.encode())
    os.close(into)
    assert triples(f"/dev/fd/{out}") == set(ROWS)
    os.close(out)


def test_an_upload_never_opens_its_name(tmp_path):
    path = tmp_path / "facts.tsv"
    path.write_text(TSV, encoding="utf-8")
    assert triples(path) == set(ROWS)
    assert triples(Upload(str(path), b"a,r,b")) == {("a", "r", "b")}


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (Upload("x.csv", b""), "empty"),
        (Upload("x.csv", b"subject,relation,object\n"), "empty"),
        (
            Upload("x.txt", b"Some words here.\nAnd many more of them over there.\nEnd"),
            "one column",
        ),
        (Upload("x.zip", zipped({"a.csv": "a,r,b"})[:-9]), "cut short"),
        (Upload("x.gz", gzip.compress(b"a,r,b")[:-9]), "cut short"),
        (Upload("x.docx", zipped({"[Content_Types].xml": ""})), "not a readable spreadsheet"),
        (Upload("x.parquet", b"PAR1 and no more"), "Parquet"),
        (Upload("x.json", b'[{"subject": "a",\n'), "line 2"),
        (Upload("x.ttl", b"<a> <b> <c> .\n<a> <b"), "line 2"),
        (Upload("x.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256))), "not text"),
        ("no such file.csv", "Cannot open"),
        (pd.DataFrame(), "empty"),
    ],
)
def test_bad_input_gets_one_line_with_its_cause(source, cause):
    with pytest.raises(UnischemaError, match=cause) as error:
        load(source)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("limit", "most", "source"),
    [
        ("FILE_BYTES", 20, Upload("x", TSV.encode())),
        ("UNPACKED_BYTES", 999, Upload("x", gzip.compress(b"a,r,b\n" * 200))),
        ("UNPACKED_BYTES", 999, Upload("x", zipped({"a": "a,r,b\n" * 100, "b": "a,r,b\n" * 100}))),
        (
            "UNPACKED_BYTES",
            9999,
            Upload("x", saved(FRAME.iloc[[0] * 5000].to_parquet, index=False)),
        ),
        ("MEMBERS", 1, Upload("x", zipped({"a": "a,r,b", "b": "a,r,b"}))),
        ("ROWS", 5, Upload("x", TSV.encode())),
        ("ROWS", 5, FRAME),
        ("COLUMNS", 2, Upload("x", TSV.encode())),
        ("NAME_LENGTH", 8, Upload("x", TSV.encode())),
    ],
)
def test_limits_are_named(monkeypatch, limit, most, source):
    unit = getattr(limits, limit).unit
    monkeypatch.setattr(limits, limit, limits.Limit(most, unit, "Less"))
    with pytest.raises(UnischemaError, match=f"limit of {most:,} {unit}"):
        load(source)


def test_members_are_named_after_their_archive():
    members = unpack(Upload("x.zip", zipped({"a/b.txt.gz": gzip.compress(b"Hello")})))
    assert list(members) == [Upload("x.zip/a/b.txt", b"Hello")]


def test_format_libraries_are_imported_only_when_needed():
    slow = {"python_calamine", "openpyxl", "xlsxwriter"}
    code = f"import sys, unischema.facts.export; sys.exit(bool({slow} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
