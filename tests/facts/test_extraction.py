import io
import json
import random
import re
import zipfile
from dataclasses import replace

import pandas as pd
import pytest

from unischema.errors import Cancelled, UnischemaError
from unischema.facts.extraction import extract, patterns_in, scanning
from unischema.facts.reading import Upload, read_facts
from unischema.facts.samples import example_documents, load_sample
from unischema.facts.table import Facts

TEXT = "Oslo is the capital of Norway."


def pasted(text, name="pasted"):
    return Upload(name, text.encode())


def kb_of(*names):
    return Facts.from_frame(pd.DataFrame({"subject": names, "relation": "r", "object": "Norway"}))


def rows_of(facts):
    """The evidence, with names, for the pairs in the order of the text."""
    evidence = facts.evidence.query("subject_start < object_start").reset_index(drop=True)
    names = facts.pair_names(evidence["pair"].to_numpy())
    return evidence.assign(relation=facts.relations.take(evidence["relation"]), **names)


def triples(rows):
    return set(zip(rows["subject"], rows["relation"], rows["object"], strict=True))


def found(text, *names, entities=None):
    return triples(rows_of(extract(pasted(text), kb_of(*names), entities).facts))


def test_a_sentence_gives_a_fact_each_way_with_evidence():
    facts = extract(pasted(f"Ünïcode 😀 comes first. {TEXT}", "a.txt"), kb_of("Oslo")).facts
    assert facts.to_frame().to_numpy().tolist() == [
        ["Norway", "Y is capital of X", "Oslo", "text"],
        ["Oslo", "X is capital of Y", "Norway", "text"],
        ["Oslo", "r", "Norway", "kb"],
    ]
    assert facts.evidence.iloc[:, 2:].to_numpy().tolist() == [
        [TEXT, "a.txt", 23, 29, 0, 4],
        [TEXT, "a.txt", 0, 4, 23, 29],
    ]
    assert facts.evidence.dtypes.equals(kb_of("Oslo").evidence.dtypes)


@pytest.mark.parametrize(
    ("between", "pattern"),
    [
        (" ", "X Y"),
        (", ", "X , Y"),
        (", The Capital of ", "X capital of Y"),
        ("’s view of ", "X 's view of Y"),
        (" paid 1,200.50 in 1999 to ", "X paid NUM in NUM to Y"),
        (" and Cape Town left ", "X and NAME left Y"),
        (" one two three four five six seven eight ", "X one two three … six seven eight Y"),
    ],
)
def test_patterns_are_normalized(between, pattern):
    assert ("Oslo", pattern, "Norway") in found(f"Oslo{between}Norway.", "Oslo", "Cape Town")


@pytest.mark.parametrize(
    ("text", "names", "expected"),
    [
        ("New York City", ["New York", "New York City", "York"], "New York City"),
        ("Renew New York", ["New York", "New New York"], "New York"),
        ("Big Bear Mountain Lodge", ["Big Bear", "Bear Mountain Lodge"], "Bear Mountain Lodge"),
        ("Osloite Bergen", ["Oslo", "Bergen"], "Bergen"),
        ("New\nYork", ["New_York"], "New_York"),
        ("OSLO", ["Oslo"], "Oslo"),
        ("Oslo", ["oslo"], "oslo"),
        ("An apple of Bergen", ["Apple", "Bergen"], "Bergen"),
        ("Who of Bergen", ["WHO", "Bergen"], "Bergen"),
        ("Yahoo! Japan", ["Yahoo! Japan"], "Yahoo! Japan"),
        ("Paris", ["Paris (Texas)"], "Paris (Texas)"),
        ("Cafe\u0301", ["Café"], "Café"),
        ("**[Oslo](https://example.org/Bergen)**", ["Oslo", "Bergen"], "Oslo"),
        ("在北京", ["北京"], "北京"),
    ],
)
def test_which_name_matches(text, names, expected):
    assert found(f"{text} near Norway.", *names) == {(expected, "X near Y", "Norway")}


@pytest.mark.parametrize("gap", [" is big. Then ", "\n\n", "\n- ", "\n## ", "\n"])
def test_pairs_stay_within_a_sentence(gap):
    facts = found(f"Dr. Oslo met J. Bergen{gap}Norway", "Oslo", "Bergen")
    assert facts == {("Oslo", "X met j . Y", "Bergen")}


def test_quotes_do_not_join_sentences():
    text = f'Bergen said "Go. {TEXT} "Oslo left Norway," he wrote.'
    sentences = set(extract(pasted(text), kb_of("Oslo", "Bergen")).facts.evidence["sentence"])
    assert sentences == {TEXT, '"Oslo left Norway," he wrote.'}


def test_batches_find_what_a_slow_reading_finds(monkeypatch):
    rng = random.Random(0)
    names, words = ["Oslo", "Old Oslo", "Bergen", "Norway"], ["near", "the", "far", "from", "7"]
    sentences = [["See", *rng.choices(names + words, k=rng.randint(1, 7))] for _ in range(600)]
    expected = set()
    for sentence in sentences:
        shown = ["NAME" if word in names else word.replace("7", "NUM") for word in sentence]
        for j, second in enumerate(sentence):
            for i, first in enumerate(sentence[:j]):
                if first != second and shown[i] == shown[j] == "NAME":
                    between = [word for word in shown[i + 1 : j] if word != "the"]
                    expected.add((first, " ".join(["X", *between, "Y"]), second))
    text = " ".join(" ".join(sentence) + " today." for sentence in sentences)
    assert found(text, *names[:3]) == expected
    monkeypatch.setattr(scanning, "_BATCH", 500)
    assert found(text, *names[:3]) == expected


def test_an_ambiguous_alias_is_resolved_in_its_document_or_left_out():
    texts = [
        "Marie Curie was here. Curie saw Norway.",
        "Curie left Norway.",
        "Marie Curie came. So did Pierre Curie. Curie praised Norway.",
    ]
    aliases = pd.DataFrame({"entity": ["Marie Curie", "Pierre Curie"], "alias": "Curie"})
    result = extract(pd.DataFrame({"text": texts}), kb_of(*aliases["entity"]), aliases)
    assert triples(rows_of(result.facts)) == {("Marie Curie", "X saw Y", "Norway")}
    assert result.report.ambiguous.to_numpy().tolist() == [
        ["Curie", "Marie Curie | Pierre Curie", 1, 2]
    ]
    assert "Ambiguous aliases left out: Curie." in result.report.summary()


@pytest.mark.parametrize(
    "table",
    [
        "entity\talias\nQ1\tOslo\n",
        "Q1,Christiania,Oslo\n",
        "Alias;Entity\nOslo;q1\n",
        "id,name,type\nQ1,Oslo,city\n",
        "Entity,Aliases\nQ1,Christiania | Oslo\n",
        '[{"entity": "Q1", "aliases": ["Christiania", "Oslo"]}]',
    ],
)
def test_lists_of_aliases_as_people_write_them(table):
    assert found(TEXT, "Q1", entities=pasted(table)) == {("Q1", "X is capital of Y", "Norway")}


def test_a_listed_entity_is_the_kb_s_despite_its_spacing():
    table = pasted("entity,alias\nold\xa0town,Oslo")
    assert found(TEXT, "Old_Town", entities=table) == {("Old_Town", "X is capital of Y", "Norway")}


def test_listed_entities_need_not_be_in_the_kb():
    result = extract(pasted(TEXT), kb_of("Bergen"), pasted("entity,type\nOslo,city\nRome,city\n"))
    assert list(result.facts.entities) == ["Bergen", "Norway", "Oslo"]
    assert result.facts.attributes.to_numpy().tolist() == [[2, "type=city"]]
    assert (result.report.new_entities, result.report.unmatched) == (1, ["Bergen"])


def zipped(**members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, data in members.items():
            archive.writestr(name.replace("_", "."), data)
    return Upload("all.zip", stream.getvalue())


@pytest.mark.parametrize(
    ("source", "document"),
    [
        (Upload("a.txt", TEXT.encode("utf-16")), "a.txt"),
        (zipped(readme_md=f"# Title\r\n{TEXT}"), "all.zip/readme.md"),
        (pasted(json.dumps({"title": "T", "text": TEXT}), "a.jsonl"), "T"),
        (pasted(f'ID;Body\n7;"{TEXT}"\n', "a.csv"), "7"),
        (pasted(f"n\tstory\n1\t{TEXT}\n", "a.tsv"), "a.tsv:2"),
        (pd.DataFrame({"text": ["", TEXT]}), "data frame:2"),
    ],
)
def test_every_kind_of_document(source, document):
    rows = rows_of(extract([source], kb_of("Oslo")).facts)
    assert rows[["sentence", "document"]].to_numpy().tolist() == [[TEXT, document]]


def test_what_cannot_be_used_is_reported_and_the_rest_is_read():
    files = zipped(
        a_txt=TEXT,
        b_txt="Nothing here.",
        c_png=random.Random(0).randbytes(5000),
        d_txt="Oslo, Norway, " * 3000,
    )
    report = extract(files, kb_of("Oslo")).report
    summary = "\n".join(report.summary())
    assert (report.pattern_facts, report.entity_share, report.pair_share) == (2, 1, 1)
    assert "all.zip/c.png is not a text file" in summary
    assert "Documents that mention no entity: all.zip/b.txt." in summary
    assert re.search("Left out 1 sentence .* in all.zip/d.txt", summary)
    assert "The KB is small" in report.advice
    assert "barely overlap" in replace(report, kb_pairs=100).advice


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "There is no text"),
        (b"%PDF-1.7 Oslo Norway", "not a text file"),
        (bytes(range(256)) * 9, "not a text file"),
        (b"Nothing here.", "none of the KB's names"),
        (b"Oslo is one. Norway is another.", "No sentence mentions two"),
        (b"Oslo and Norway and " * 5000, "over 60 mentions"),
    ],
    ids=range(6),
)
def test_finding_nothing_is_an_error_that_says_why(data, message):
    with pytest.raises(UnischemaError, match=message):
        extract(Upload("file", data), kb_of("Oslo"))


def test_all_that_the_kb_knows_is_kept():
    table = (
        "subject,relation,object,arg3,sentence,source\n"
        "Oslo,sold,Norway,fish,It sold fish.,atlas\nOslo,is big,,,,\n"
    )
    kb = read_facts(pasted(table)).with_attributes(pd.DataFrame({"entity": ["Oslo"], "a": ["b"]}))
    facts = extract(pasted("Bergen faces Oslo."), kb, pasted("entity\nBergen")).facts
    assert len(facts) == 4
    sold = facts.evidence.query("sentence == 'It sold fish.'")
    for part in (sold, facts.context):
        assert facts.pair_names(part["pair"]).to_numpy().tolist() == [["Oslo", "Norway", "fish"]]
    assert list(facts.relations[sold["relation"]]) == ["sold"]
    assert list(facts.entities[facts.attributes["entity"]]) == ["Oslo"]


def test_progress_rises_to_one_and_can_cancel(monkeypatch):
    monkeypatch.setattr(scanning, "_BATCH", 1000)
    reports = []
    assert extract(*example_documents(), watch=reports.append).report.advice is None
    fractions = [report.fraction for report in reports]
    assert fractions == sorted(fractions)
    assert len(set(fractions)) > 6
    assert fractions[-1] == 1

    def cancel(progress):
        if progress.fraction:
            raise Cancelled

    with pytest.raises(Cancelled):
        extract(*example_documents(), watch=cancel)


def test_new_text_is_read_with_the_aliases_of_the_facts():
    facts = load_sample("documents")
    assert triples(patterns_in("Mozart died in Rome.", facts)) == {
        ("Wolfgang Amadeus Mozart", "X died in Y", "Rome"),
        ("Rome", "Y died in X", "Wolfgang Amadeus Mozart"),
    }
    for text in ("", "Nobody is here."):
        assert patterns_in(text, facts).shape == (0, 10)


def test_a_name_that_known_patterns_spell_out_stays_a_word():
    rows = patterns_in("Kampala is the capital of Uganda.", load_sample("wordnet"))
    assert ("Kampala", "X capital of Y", "Uganda") in triples(rows)


@pytest.mark.parametrize(
    "known", ["X professor at Y", "path#appos|->appos->professor->prep->at->pobj->|pobj"]
)
def test_new_text_gets_the_spelling_of_known_patterns(known):
    fact = {"subject": ["Ada"], "relation": known, "object": "Yale", "kind": "text"}
    rows = patterns_in("Ada is a professor at Yale.", Facts.from_frame(pd.DataFrame(fact)))
    assert triples(rows) == {("Ada", known, "Yale")}


def test_the_code_page_of_documents_is_named_and_can_be_chosen():
    text = "Lech Wałęsa urodził się w Popowie, a później mieszkał w Gdańsku."
    document = Upload("a.txt", text.encode("cp1250"))
    kb = [("Lech Wałęsa", "born in", "Popowie"), ("Popowie", "near", "Lech")]
    assert "read as cp1250: Wałęsa" in " ".join(extract(document, kb).report.summary())
    assert "siê" in extract(document, kb, encoding="cp1252").facts.evidence["sentence"][0]
