from threading import Event

import pandas as pd
import pytest

from unischema.errors import Cancelled, UnischemaError
from unischema.facts.reading import (
    Upload,
    load,
    preview,
    read_attributes,
    read_candidates,
    read_judgments,
    read_ranking,
    read_table,
)
from unischema.progress import watching


def pasted(text, name="pasted"):
    return Upload(name, text.encode())


def rows(frame):
    return ["/".join(map(str, row)) for row in frame.itertuples(index=False)]


def facts(text, **options):
    return rows(load(pasted(text), **options).facts.to_frame().drop(columns="kind"))


@pytest.mark.parametrize(
    "text",
    [
        "a,r,b\nb,r,c",
        "r,a,b\nr,b,c",
        "a,b,r\nb,c,r",
        "a r b\nb r c",
        "a    r  b\nb  r     c\n",
        "My facts\n\na,r,b\nb,r,c",
        "Exported,today\n\na,r,b\nb,r,c",
        "sep=;\nTail;HEAD;Predicate\nb;a;r\nc;b;r",
        "Facts, as collected, by me\nentity 1,entity_2,pattern\na,b,r\nb,c,r",
        "source,target,label\na,b,r\nb,c,r",
        "source,target,type,weight\na,b,r,2\nb,c,r,3",
        "# one, two, three\n# four, five, six\ns,p,o\na,r,b\nb,r,c",
        '"subject" "relation" "object"\n"1" "a" "r" "b"\n"2" "b" "r" "c"\n',
        "From,To,Type\na,b,r\nb,c,r",
        "arg0,rel,arg1\na,r,b\nb,r,c",
        "person,relation,company\na,r,b\nb,r,c",
        "subject_id,subject_name,relation,object,source\n1,a,r,b,web\n2,b,r,c,web",
        "| subject | relation | object |\n|---|:--|--:|\n| a | r | b |\n| b | r | c |",
        'a, "r", "b"\n b ,r,c\u00a0,,\n',
        "s,p,o\na,r,b\ns,p,o\nb,r,c\nTotal,2,",
        "a,r,b,12\nb,r,c,1\nb,r,c,1\nc,r,d,0",
        "a,r,b,1.0E+00\nb,r,c,yes\nc,r,d,-1",
        "r,a,b,Train,1.0\nr,b,c,Train,1.0\nr,c,d,Test,1.0\nr,d,e,Train,0.0",
    ],
)
def test_layouts(text):
    assert facts(text) == ["a/r/b", "b/r/c"]


@pytest.mark.parametrize(
    "first",
    [
        "head,part of,body",
        "head,antonym,tail",
        "Paper,subject,Maths",
        "#1,antonym,b",
        "e1,r1,e2",
        "a,r,o",
    ],
)
def test_a_first_row_like_a_header_is_still_a_fact(first):
    assert first.replace(",", "/") in facts(f"{first}\nup,antonym,down")


def test_short_names_like_headings_are_facts_if_they_recur():
    assert facts("e1,r,e2\ne2,r,e3") == facts("e2,r,e3\ne1,r,e2") == ["e1/r/e2", "e2/r/e3"]


def test_a_header_further_down_does_not_make_titles_of_facts():
    with pytest.raises(UnischemaError, match="header on line 3"):
        facts("a,r,b\nb,r,c\nsubject,relation,object\nc,r,d")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\nc,d", "two columns"),
        ("a,r,b,x\nc,r,d,y", "4 columns"),
        ("\n".join(f"p{n},c{n},born in" for n in range(30)), "looks like entities"),
        ("subject,object,year\na,b,1", "no column holds relations"),
        ("subject,relation,object,object\na,r,b,c", "two columns are headed object"),
        ("s,p,o,label\na,r,b,ja\nb,r,c,nein\nc,r,d,ja", "says 'ja'"),
    ],
)
def test_ambiguity_is_refused_and_has_a_preview(text, cause):
    with pytest.raises(UnischemaError, match=cause):
        load(pasted(text))
    (table,) = preview(pasted(text))
    assert cause in table.doubt
    assert table.first_rows.iloc[0].tolist() in [line.split(",") for line in text.split("\n")]


def test_columns_can_be_given():
    assert facts("b,x,a,r", columns="object,-,subject,relation") == ["a/r/b"]
    assert facts("a,r,b,c", columns=["subject", "relation", "object", "arg3"]) == ["a/r/b/c"]
    assert facts("Who,Whom,Does\na,b,r", columns="subject=who,relation=does,object=whom") == [
        "a/r/b"
    ]
    assert facts("a,r,b,1\nc,r,d,0", columns="subject,relation,object") == ["a/r/b"]
    both = load(pasted("a,r,b"), pasted("r,c,d", "x"), columns={"x": "relation,subject,object"})
    assert rows(both.facts.to_frame()) == ["a/r/b/kb", "c/r/d/kb"]
    with pytest.raises(UnischemaError, match="unknown name subjet"):
        facts("a,r,b", columns="subjet,relation,object")


@pytest.mark.parametrize("separator", [",", "\t"])
def test_stray_quotes_swallow_nothing(separator):
    text = 'a,r,"open\nb,r,c\nd,r,12"\n"Weird Al" Y,r,e\n"f,r,g'.replace(",", separator)
    assert facts(text) == ['"Weird Al" Y/r/e', '"f/r/g', 'a/r/"open', "b/r/c", 'd/r/12"']


def test_quotes_in_tsv_are_names_unless_a_writer_needed_them():
    assert facts('Bowie\tsang\t"Heroes"') == ['Bowie/sang/"Heroes"']
    assert facts('a\tin\t"Washington, D.C."\r\n') == ["a/in/Washington, D.C."]
    assert facts('a\tr\t"two\nlines"\nb\tr\tc') == ["a/r/two lines", "b/r/c"]


def test_the_report_accounts_for_every_row():
    text = 'Title\ns,p,o,label\n\na,r,"b\nb",1\na ,r,b b,1\n,r,c,1\nd,r,,1\ne,r,f,eh\n'
    text += "g,r,h,1,i\nj,r,k,0"
    report = load(pasted(text)).report
    assert rows(report.skipped[["line", "reason"]]) == [
        "1/a title above the table",
        "7/no subject",
        "8/no object",
        "9/the label is not true or false",
        "10/more cells than the table has columns",
    ]
    assert (report.facts, report.duplicates, report.false) == (1, 1, 1)
    assert "pasted: skipped 1 row: no object (line 8)." in report.summary()


def test_false_and_test_rows_are_offered_not_learnt():
    text = "s,p,o,label,split\na,r,b,1,train\nc,r,d,0,train\ne,r,f,1,TEST\ng,r,h,,dev\ni,r,j,?,"
    loaded = load(pasted(text))
    assert list(loaded.facts.entities) == ["a", "b"]
    assert rows(loaded.judgments) == ["c/r/d/False", "e/r/f/True"]
    assert rows(loaded.candidates) == ["e/r/f", "g/r/h", "i/r/j"]


def test_any_arity():
    assert facts("subject,relation\na,city") == ["a/city/"]
    assert facts("s,p,o,arg3\na,city\na,r,b\na,gave,b,c") == ["a/city//", "a/r/b/", "a/gave/b/c"]


@pytest.mark.parametrize(
    ("text", "kb"),
    [
        ("a,r,b\na,X works at Y.,b\na,path#x,b\na,X-ray of Y,b", ["X-ray of Y", "r"]),
        ("a,REL$r,b\na,works at,b", ["REL$r"]),
        ("s,pattern,o\na,works at,b\na,REL$r,b", ["REL$r"]),
        ("s,relation,pattern,o\na,r,works at,b", ["r"]),
        ("s,p,o,kind\na,path#x,b,KB\na,REL$r,b,text\nc,REL$r,b,\na,r,b,", ["path#x", "r"]),
    ],
)
def test_kinds(text, kb):
    found = load(pasted(text)).facts
    assert list(found.relations[found.is_kb]) == kb
    assert len(found.relations) > len(kb)


def test_evidence_and_context_survive_a_merge_with_a_plain_file():
    frame = pd.DataFrame({"subject": list("abcdefghijkl"), "relation": "r", "object": "z"})
    frame = frame.assign(sentence=" a r z", subject_start=1, part="x", ref=range(12))
    found = load(frame, pasted("y,r,z")).facts
    assert rows(found.evidence[:1]) == ["0/0/ a r z//1/-1/-1/-1"]
    assert set(found.context["feature"]) == {"part=x"}
    assert (load(frame, columns="context=Ref").facts.context["feature"] == "ref=11").any()


def test_a_watcher_cancels():
    def watch(progress):
        if progress.fraction > 0:
            raise Cancelled

    with pytest.raises(Cancelled):
        load(pasted("a,r,b"), watch=watch)


def test_cancelling_does_not_wait_for_a_long_step():
    released, ended = Event(), Event()

    def cancel(progress):
        raise Cancelled

    with pytest.raises(Cancelled):
        watching(lambda _: (released.wait(30), ended.set()), cancel)
    assert not ended.is_set()
    released.set()


@pytest.mark.parametrize(("zeros", "judged_false"), [(20, 21), (21, 1)])
def test_test_rows_that_are_nearly_all_false_are_only_candidates(zeros, judged_false):
    lines = [
        "subject,relation,object,split,label",
        "a,r,b,train,1",
        "a,r,c,train,0",
        "a,r,d,test,1",
    ]
    loaded = load(pasted("\n".join(lines + [f"e,r,{n},test,0" for n in range(zeros)])))
    assert len(loaded.candidates) == zeros + 1
    assert loaded.judgments["label"].value_counts().to_dict() == {False: judged_false, True: 1}
    assert any("not judgments" in line for line in loaded.report.summary()) == (zeros > 20)


@pytest.mark.parametrize(
    "header", ["subject,verb thing,other thing", "who,does,Object", "subject,type,thing"]
)
def test_a_header_with_one_usual_heading_is_not_a_fact(header):
    text = f"{header}\na,r,b\nb,r,c"
    with pytest.raises(UnischemaError, match="the first row is a header"):
        facts(text)
    assert facts(text, columns="subject,relation,object") == ["a/r/b", "b/r/c"]


def test_an_entity_named_subject_may_come_first():
    assert len(facts("subject,is a,topic\ncat,is a,pet")) == 2


def test_candidates():
    assert rows(read_candidates(pasted("subject,relation,object\na,,b"))) == ["a/b"]
    assert rows(read_candidates(pasted("a,b\n c,d\na,b"))) == ["a/b", "c/d"]
    assert rows(read_candidates(pasted("o,s,p,label\nb,a,r,0"))) == ["a/r/b"]
    assert rows(read_candidates(pasted("subject\na\nb"))) == ["a/", "b/"]
    table = read_candidates(pasted("subject,object,pattern,year\na,b,X in Y,1\nc,d,,2"))
    assert list(table) == ["subject", "object", "pattern"]
    assert rows(table) == ["a/b/X in Y", "c/d/"]


def test_judgments():
    table = read_judgments(
        pasted("s,p,o,Label,note\na,r,b,1,\nc,r,d,unsure,hm\ne,r,f,no,\ng,r,h,,")
    )
    assert rows(table) == ["a/r/b/True/", "c/r/d/<NA>/hm", "e/r/f/False/"]
    assert table["label"].dtype == "boolean"
    with pytest.raises(UnischemaError, match="Line 3"):
        read_judgments(pasted("s,p,o,label\na,r,b,1\nc,r,d,eh"))


def test_rankings():
    assert rows(read_ranking(pasted("s;p;o;score\na;r;b;-1,5\nc;r;d;1.234,5"))) == [
        "a/r/b/-1.5",
        "c/r/d/1234.5",
    ]
    assert rows(read_ranking(pasted("a,r,b,2.5,0.9\nc,r,d,1,0.1")))[0] == "a/r/b/2.5/0.9"


def test_attributes():
    table = read_attributes(pasted("Cities\n\ntype,Entity\ncity, Oslo\nriver,007"))
    assert list(table) == ["entity", "type"]
    assert rows(table) == ["Oslo/city", "007/river"]


def test_tables_of_documents():
    long = "One, two.\n\nThree, " + "x" * 20_000
    table = read_table(pasted(f'Title,Text\nA,"{long}"\nB,Short', "documents.csv"))
    assert table.to_dict("list") == {"Title": ["A", "B"], "Text": [long, "Short"]}
    assert rows(read_table(pasted("a,b\nc,d"), headings=["entity"])) == ["a/b", "c/d"]
    assert rows(read_table(pasted("Entity,b\nc,d"), headings=["entity"])) == ["c/d"]


def test_a_date_does_not_stand_in_for_a_missing_subject():
    with pytest.raises(UnischemaError, match="no heading names the subject"):
        facts("relation,object,date\nr,b,2020-03-10\nr,c,2020-03-11")
    with pytest.raises(UnischemaError, match="no heading names the subject"):
        read_candidates(pasted("object\nb\nc"))


def test_thousands_may_be_parted_by_no_break_spaces():
    assert rows(read_ranking(pasted("s;p;o;score\na;r;b;1\u00a0234,5"))) == ["a/r/b/1234.5"]


def test_json_lines_may_have_comments():
    text = '// exported today\n{"subject": "a", "object": "b"}'
    assert rows(read_candidates(pasted(text, "x.jsonl"))) == ["a/b"]


def test_a_stray_quote_far_down_a_long_file_swallows_nothing():
    lines = [f'"person {n}","knows","person {n + 1}"' for n in range(60_000)]
    lines[50_000:50_000] = ['a,r,"open', 'b,r,"two\nlines"', "c,r,d,e"]
    loaded = load(pasted("\n".join(lines)))
    assert len(loaded.facts) == 60_002
    assert {'"open', "two lines"} <= set(loaded.facts.entities)
    assert loaded.report.skipped["line"].tolist() == [50_004]
