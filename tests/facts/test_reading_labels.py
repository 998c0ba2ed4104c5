"""False rows and test rows are never learnt, however a file marks them."""

import io
import warnings
import zipfile

import numpy as np
import pytest
import xlsxwriter
from odf import opendocument, table, text

from unischema.errors import UnischemaError
from unischema.facts.reading import Upload, load, preview, read_facts, read_judgments


def files(**texts):
    return [Upload(f"{name}.txt", rows.encode()) for name, rows in texts.items()]


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return Upload("kg.zip", stream.getvalue())


def rows(frame):
    return ["/".join(map(str, row)) for row in frame.itertuples(index=False)]


def learnt(*sources, **options):
    return rows(load(*sources, **options).facts.to_frame().drop(columns="kind"))


@pytest.mark.parametrize(
    ("train", "other"),
    [
        ("train", "test"),
        ("wn_train", "wn_valid"),
        ("facts", "dev"),
        ("kgTrain", "kgTest1"),
        ("facts", "test-judgments"),
        ("yago", "yago_test"),
    ],
)
def test_a_loose_test_file_is_held_out(train, other):
    loaded = load(files(**{train: "a,r,b", other: "c,r,d"}))
    assert (list(loaded.facts.entities), rows(loaded.candidates)) == (["a", "b"], ["c/r/d"])


def test_a_name_that_only_sounds_like_a_split_is_learnt():
    assert len(learnt(files(facts="a,r,b", blood_test="c,r,d", gram_negative="e,r,f"))) == 3
    assert len(learnt(files(test="a,r,b"))) == 1
    assert len(learnt(files(train="a,r,b", test="c,r,d"), split="train")) == 2


def test_a_file_of_negatives_gives_false_judgments():
    members = {"s/train.txt": "a,r,b", "s/test.txt": "c,r,d", "s/test_negatives.txt": "e,r,f"}
    loaded = load(zipped(members | {"negatives/valid.txt": "g,r,h"}))
    assert list(loaded.facts.entities) == ["a", "b"]
    assert rows(loaded.judgments) == ["c/r/d/True", "e/r/f/False", "g/r/h/False"]


def test_a_folder_of_openke_files_gives_its_training_facts():
    members = {
        "entity2id.txt": "2\nAnn\t0\nBo\t1",
        "train2id.txt": "2\n0 1 0\n1 2 0",
        "test2id.txt": "1\n2 3 0",
        "n-n.txt": "1\n2 3 0",
        "type_constrain.txt": "1\n0\t2\t0\t1\n0\t1\t2",
    }
    assert learnt(zipped(members)) == ["0/0/1", "1/0/2"]
    assert learnt(zipped(members), columns="subject,object,relation") == ["0/0/1", "1/0/2"]


def test_confirming_the_guess_for_unknown_labels_learns_no_false_row():
    source = files(x="s,p,o,label\na,r,b,ja\nb,r,c,nein\nc,r,d,ja")
    with pytest.raises(UnischemaError, match="every row was skipped"):
        load(source, columns=preview(source)[0].roles)


def test_rows_that_are_also_learnt_are_counted():
    text = "s,p,o,split,label\na,r,b,train,1\na,r,b,test,1\na,r,z,test,1\na,r,b,train,0"
    lines = load(files(x=text)).report.summary()
    assert "1 test row is also a training fact." in lines
    assert "1 false row is also a training fact." in lines


@pytest.mark.parametrize(
    "text",
    [
        "s,p,o,label\na,r,b,1\nc,r,d,",
        "a,r,b,1\nc,r,d,\ne,r,f,0",
        "s,p,o,Negated\na,r,b,\nc,r,d,TRUE",
        "s,p,o,label\na,r,b,1\nc,r,d,#N/A\ne,r,f,#N/A\ng,r,h,#N/A",
        "s,p,o,correct\na,r,b,1\nc,r,d,#REF!\ne,r,f,#REF!",
        "s,p,o\na,r,b\nc,r,#N/A\n#REF!,r,d",
        "s,p,o,split,label\na,r,b,train,\nc,r,d,test,1",
    ],
)
def test_only_the_true_row_is_learnt(text):
    assert learnt(files(x=text)) == ["a/r/b"]


def test_excels_errors_are_neither_true_nor_judgments():
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([["s", "p", "o", "label"], "arb1", "crd", "er"]):
            sheet.write_row(at, 0, row)
        sheet.write_formula("D3", "=NA()", value="#N/A")
        sheet.write_formula("C4", "=#REF!", value="#REF!")
    source = Upload("x.xlsx", stream.getvalue())
    assert learnt(source) == ["a/r/b"]
    with pytest.raises(UnischemaError, match=r"Line 4 .* error value"):
        read_judgments(source)


def test_merged_and_padded_cells_in_ods():
    def cell(words, **attributes):
        made = table.TableCell(**{"valuetype": "string"} | attributes)
        made.addElement(text.P(text=words))
        return made

    sheet = table.Table(name="facts")
    for cells in (
        map(cell, ["s", "p", "o", "label"]),
        [cell("a"), cell("r"), cell("00501", valuetype="float", value=501), cell("1")],
        [*map(cell, "crd"), cell("0", numberrowsspanned=2)],
        [*map(cell, "erf"), table.CoveredTableCell()],
    ):
        sheet.addElement(row := table.TableRow())
        for made in cells:
            row.addElement(made)
    book, stream = opendocument.OpenDocumentSpreadsheet(), io.BytesIO()
    book.spreadsheet.addElement(sheet)
    book.write(stream)
    source = Upload("x.ods", stream.getvalue())
    assert learnt(source) == ["a/r/00501"]
    assert rows(load(source).judgments) == ["c/r/d/False", "e/r/f/False"]


@pytest.mark.parametrize(
    ("name", "quoting"),
    [
        ("x.n3", ":Ann :believes { :Moon :madeOf :Cheese } ."),
        ("x.n3", "{ :Bo :in :Norway } => { :Bo :in :Europe } ."),
        ("x.ttl", ":Ann :believes <<( :Moon :madeOf :Cheese )>> ."),
    ],
)
def test_quoted_triples_are_not_asserted(name, quoting):
    graph = f"@prefix : <http://e.org/> .\n:Oslo :in :Norway .\n{quoting}"
    assert learnt(Upload(name, graph.encode())) == ["Oslo/in/Norway"]


def test_read_facts_warns_of_the_rows_that_it_drops_and_of_no_others():
    with pytest.warns(UserWarning, match=r"no subject \(line 3\).*1 row labelled false"):
        assert len(read_facts(files(x="s,p,o,label\na,r,b,1\n,r,c,1\nd,r,e,0"))) == 1
    with warnings.catch_warnings(action="error"):
        read_facts(files(x="My facts\n\ns,p,o\na,r,b\na,r,b"))


@pytest.mark.parametrize(
    "convert",
    [
        list,
        tuple,
        set,
        iter,
        np.array,
        lambda given: [list(row) for row in given],
        lambda given: [("subject", "relation", "object"), *given],
        lambda given: [dict(zip("spo", row, strict=True)) for row in given],
    ],
)
def test_rows_from_python(convert):
    assert learnt(convert([("a", "r", 1), ("b", "r", "a")])) == ["a/r/1", "b/r/a"]


@pytest.mark.parametrize("value", [42, None, [], np.zeros(3), {"a": 1}, [("a", "r", "b"), "x"]])
def test_other_values_get_a_message(value):
    with pytest.raises(UnischemaError):
        read_facts(value)
