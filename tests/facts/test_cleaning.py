import pandas as pd
import pytest

from unischema.errors import UnischemaError
from unischema.facts import cleaning, summary
from unischema.facts.reading import Upload, read_facts

TEXT = """subject,relation,object,kind,sentence,year
New York,in,U.S.,kb,,
new_york,X lies in Y,US,text,It lies there.,1990
new_york,X near Y,Boston,text,It is near.,1991
Boston,X lies in Y,US,text,So does Boston.,
"""


@pytest.fixture
def facts():
    types = pd.DataFrame({"entity": ["new_york", "Boston"], "type": ["city", "town"]})
    return read_facts(Upload("x", TEXT.encode())).with_attributes(types)


def named(facts, table):
    return [
        (*facts.pair_names([row.pair]).iloc[0], row[-1] if "feature" in table else row.sentence)
        for row in table.itertuples()
    ]


def test_merging_near_misses_links_text_to_the_kb(facts):
    misses = cleaning.near_misses(facts)
    mapping = dict(zip(misses["name"], misses["into"], strict=True))
    assert mapping == {"new_york": "New York", "US": "U.S."}
    assert misses["links"].all()
    merged = cleaning.merge_entities(facts, mapping)
    assert (summary.name_overlap(facts).both, summary.name_overlap(merged).both) == (0, 2)
    assert ("New York", "U.S.", "It lies there.") in named(merged, merged.evidence)
    assert named(merged, merged.context)[1] == ("New York", "U.S.", "year=1990")
    assert list(merged.entities[merged.attributes["entity"]]) == ["Boston", "New York"]
    assert merged.aliases.to_numpy().tolist() == [[1, "new_york"], [2, "US"]]
    assert cleaning.near_misses(merged).empty


def test_signs_that_change_the_meaning_are_no_near_miss():
    names = ["C", "C#", "C++", "3.10", "31.0", "310", "-5", "5", "5%", "?", "!"]
    facts = read_facts(pd.DataFrame({"subject": names, "relation": "r"}))
    assert cleaning.near_misses(facts).empty


def test_renames_follow_chains_but_not_circles(facts):
    merged = cleaning.merge_entities(facts, {"US": "U.S.", "U.S.": "USA"})
    assert list(merged.entities) == ["Boston", "New York", "USA", "new_york"]
    with pytest.raises(UnischemaError, match="circle"):
        cleaning.merge_entities(facts, {"US": "U.S.", "U.S.": "US"})
    with pytest.raises(UnischemaError, match="no entity named Oslo"):
        cleaning.merge_entities(facts, {"Oslo": "US"})


def test_set_kind(facts):
    assert list(cleaning.set_kind(facts, ["X near Y"], "kb").kinds) == ["text", "kb", "kb"]
    assert list(facts.kinds) == ["text", "text", "kb"]


def test_dropping_rare_patterns_removes_what_the_preview_says(facts):
    preview, left = cleaning.rare_patterns(facts, 2), cleaning.drop_rare_patterns(facts, 2)
    assert list(preview.patterns["relation"]) == ["X near Y"]
    assert (preview.facts, preview.pairs) == (len(facts) - len(left), facts.n_pairs - left.n_pairs)
    assert list(left.relations) == ["X lies in Y", "in"]
    assert list(left.evidence["sentence"]) == ["So does Boston.", "It lies there."]
    assert named(left, left.context) == [("new_york", "US", "year=1990")]


def test_merge_takes_any_arities(facts):
    ternary = read_facts(Upload("x", b"s,p,o,arg3\nA,between,Boston,US"))
    merged = cleaning.merge(facts, ternary, facts)
    assert (len(merged), merged.arity) == (5, 3)
    assert named(merged, merged.evidence)[0] == ("Boston", "US", "", "So does Boston.")
    assert len(merged.evidence) == 3


def test_an_acronym_is_no_near_miss_of_a_word(facts_of):
    facts = facts_of(("WHO", "in", "US"), ("Who", "in", "U.S."), ("who", "in", "us"))
    misses = cleaning.near_misses(facts)
    assert {*map(frozenset, misses[["name", "into"]].to_numpy())} == {
        frozenset({"US", "U.S."}),
        frozenset({"Who", "who"}),
    }
    assert len(cleaning.near_misses(facts, acronyms=True)) == 4


def test_a_stored_name_with_a_no_break_space_can_be_merged(facts_of):
    facts = facts_of(("New\xa0York", "in", "USA"), ("New York", "in", "America"))
    merged = cleaning.merge_entities(facts, {"New\xa0York": "New York"})
    assert list(merged.entities) == ["America", "New York", "USA"]
