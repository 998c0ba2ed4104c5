"""Well-known exports, headers of the user's own words, and the advice of a refusal."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from unischema.cli import main
from unischema.errors import UnischemaError
from unischema.facts.reading import Upload, load, preview

CASES = Path(__file__).parent / "cases"
ROWS = [
    ("Ann", "works at", "Acme"),
    ("Bo", "works at", "Initech"),
    ("Ann", "lives in", "Oslo"),
    ("Cy", "lives in", "Rome"),
    ("Acme", "based in", "Oslo"),
    ("Bo", "knows", "Ann"),
]


def table(top, row="{s},{r},{o}", name="x.csv"):
    lines = [row.format(s=s, r=r, o=o, n=n) for n, (s, r, o) in enumerate(ROWS)]
    return Upload(name, "\n".join([top, *lines]).lstrip("\n").encode())


def triples(*sources, **options):
    frame = load(*sources, **options).facts.to_frame()
    return set(frame.iloc[:, :3].itertuples(index=False, name=None))


@pytest.mark.parametrize("expected", sorted(CASES.glob("*.expected")), ids=lambda path: path.stem)
def test_imitations_of_public_exports(expected):
    (source,) = set(CASES.glob(f"{expected.stem}.*")) - {expected}
    rows = {tuple(line.split("\t")) for line in expected.read_text().splitlines()}
    assert triples(source) == rows


@pytest.mark.parametrize(
    ("top", "row"),
    [
        ("id:START_ID(Person),since:int,:END_ID(Org),:TYPE", "{s},{n},{o},{r}"),
        ("_id,_labels,_start,_end,_type", ",,{s},{o},{r}"),
        ("id,node1,relation,node2,node1;label,source", "e{n},{s},{r},{o},x,web"),
        ("subject,predicate,object,relation", "{s},{r},{o},RO:1"),
        ("subject,relation,predicate,object,category", "{s},,{r},{o},c"),
        ("?s\t?p\t?o", "{s}\t{r}\t{o}"),
        ("Person,Verb,Company", "{s},{r},{o}"),
        ('"","V1","V2","V3"', '"{n}","{s}","{r}","{o}"'),
        ("", "{s},{r},{o},0.9{n}"),
        ("", "{s},{r},{o},199{n}"),
        ("", "{s};{r};{o};1{n}.03.2020;0,5"),
        ("", "2020-03-1{n}T10:00:00Z,{s},{r},{o}"),
        ("", '{s}\t{r}\t{o}\t<occursSince>\t"200{n}-##-##"'),
    ],
)
def test_other_layouts(top, row):
    assert triples(table(top, row)) == set(ROWS)


def test_a_confidence_that_is_nearly_always_one_is_no_label():
    lines = [f"{0.5 if n == 7 else 1:.3f}\tp{n}\tknows\tp{n + 1}" for n in range(40)]
    assert len(triples(Upload("x", "\n".join(lines).encode()))) == 40


def test_a_comma_in_a_name_does_not_cut_it_short():
    loaded = load(Upload("x.csv", b"a,born,May 3, 2001\nb,knows,a\nc,knows,a"))
    assert loaded.report.skipped["line"].tolist() == [1]


@pytest.mark.parametrize(
    ("top", "row"),
    [
        ("Wer,Was,Wen", "{s},{r},{o}"),
        ("who,whom,does", "{s},{o},{r}"),
        ("人物,关系,公司", "{s},{r},{o}"),
        ("ref,when,Staff member,Does,Firm", "x{n},200{n},{s},{r},{o}"),
        ('"Last, first",Action,Company', "{s},{r},{o}"),
        ("subject,object,how", "{s},{o},{r}"),
        ("", "e{n},{s},{r},{o}"),
        ("", "{s},{r},{o},web"),
        ("", "7{n}7,{s},{r},{o},2020-01-01"),
    ],
)
@pytest.mark.parametrize("beside", [[], ["other.tsv"]])
def test_the_advice_of_a_refusal_gives_the_facts(top, row, beside, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    Path("x.csv").write_bytes(table(top, row).data)
    Path("other.tsv").write_bytes(table("", "{r}\t{s}\t{o}").data)
    assert main(["facts", "x.csv", *beside]) == 2
    advice = re.search(r"give (--columns .*?)\.( If that row|$)", capfd.readouterr().err.strip())
    assert main(["facts", "x.csv", *beside, *shlex.split(advice[1])]) == 0
    assert {tuple(line.split("\t")[:3]) for line in capfd.readouterr().out.splitlines()[1:]} == {
        *ROWS
    }


def test_an_unknown_header_is_not_learnt_when_the_columns_are_given():
    assert triples(table("Person,Action,Company"), columns="subject,relation,object") == set(ROWS)


def test_a_first_row_in_doubt_is_asked_about():
    source = table("Wer,Was,Wen")
    with pytest.raises(UnischemaError, match=r"may be a header \(Wer, Was, Wen\).*--header no"):
        load(source, columns="subject,relation,object")
    assert triples(source, columns="subject,relation,object", header=True) == set(ROWS)
    assert triples(source, header=False) == {("Wer", "Was", "Wen"), *ROWS}
    (shown,) = preview(source)
    assert (shown.header, shown.roles) == (True, ["subject", "relation", "object"])
    assert shown.doubt and shown.first_rows.iloc[0].tolist() == list(ROWS[0])


@pytest.mark.parametrize(
    "text",
    [
        "userId,movieId,rating\n1,10,4.0\n1,20,3.5\n2,10,5.0",
        "item,itemLabel,employerLabel\nhttp://e.org/1,Ann,Acme\nhttp://e.org/2,Bo,Ann",
        "country,countryLabel,capitalLabel\n"
        + "\n".join(f"http://e.org/{n},Land{n},Town{n}" for n in range(3)),
    ],
)
def test_a_wide_table_is_refused_without_a_guess(text):
    with pytest.raises(UnischemaError, match=r"is a header .* no column holds relations") as error:
        load(Upload("x.csv", text.encode()))
    assert "--columns" not in str(error.value)


@pytest.mark.parametrize("text", ["1 0:1 5:1\n0 1:1 6:1", "+1 1:0.5\n-1 2:1 3:1 9:2\n1 4:1 5:1"])
def test_a_feature_file_is_refused(text):
    with pytest.raises(UnischemaError, match="libFM"):
        load(Upload("x.txt", text.encode()))


def test_annotations_with_offsets_are_not_taken_for_facts():
    with pytest.raises(UnischemaError, match="columns of names"):
        load([(70 + n, n, n + 5, f"drug{n}", "Chemical", f"D{n}") for n in (3, 9, 4)])


def test_ids_whose_middle_column_is_no_relation_are_asked_about():
    ids = [(n, n + 1, n % 2) for n in range(12)]
    with pytest.raises(UnischemaError, match="--columns subject,object,relation"):
        load(ids)
    assert list(load([(s, r, o) for s, o, r in ids]).facts.relations) == ["0", "1"]


def test_one_list_of_columns_leaves_other_files_their_headers():
    headed, bare = table("object,relation,subject", "{o},{r},{s}"), table("", "{o},{s},{r}", "y")
    assert triples(headed, bare, columns="object,subject,relation") == set(ROWS)
    turned = {(o, r, s) for s, r, o in ROWS}
    assert triples(headed, headed, columns="subject,relation,object") == turned


def test_an_option_for_a_file_that_is_not_read_is_refused():
    with pytest.raises(UnischemaError, match=r"given for y\.csv"):
        load(table(""), kind={"y.csv": "text"})


def test_the_report_counts_each_kind_and_a_file_can_be_given_one():
    text = Upload("text.tsv", b"Ann\tis employed by\tAcme")
    assert "5 KB relations and 0 text patterns" in load(table(""), text).report.summary()[-2]
    loaded = load(table(""), text, kind={"text.tsv": "text"})
    assert loaded.report.summary()[-2] == "4 KB relations and 1 text pattern."
    assert not load(CASES / "text_mentions.txt").facts.is_kb.any()


def test_a_frame_of_unknown_headings_is_refused():
    with pytest.raises(UnischemaError, match="subject=a,relation=b,object=c"):
        load(pd.DataFrame(ROWS, columns=list("abc")))
