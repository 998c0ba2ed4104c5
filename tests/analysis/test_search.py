import numpy as np
import pytest

from unischema.analysis.catalogue import highest
from unischema.analysis.search import find_entities, find_pairs, find_relations
from unischema.model import encoder

PATH = "path#nsubj|<-nsubj<-work->prep->for->pobj->|pobj"


@pytest.fixture(autouse=True)
def no_encoder(monkeypatch):
    monkeypatch.setattr(encoder, "is_ready", lambda: False)


@pytest.fixture
def facts(facts_of):
    counts = {PATH: 5, "X worked for Y": 2, "X waits for Y": 9, "employer": 3, "a(b*": 1}
    rows = [(f"p{i}", name, "Acme") for name, n in counts.items() for i in range(n)]
    places = [("São Paulo", "Brazil"), ("Paul", "Paula"), ("Paulo", "Acme"), ("C++", "Acme")]
    return facts_of(*rows, *[(a, "near", b) for a, b in places])


def relations(facts, text, **options):
    return facts.relations[find_relations(facts, text, **options)].tolist()


def test_words_match_in_any_inflection_and_the_best_supported_come_first(facts):
    assert relations(facts, "Works for") == [PATH, "X worked for Y"]


def test_an_exact_name_or_label_comes_first(facts):
    assert relations(facts, "X worked for Y")[0] == "X worked for Y"
    assert relations(facts, PATH)[0] == PATH


def test_half_a_word_matches_and_punctuation_is_literal(facts):
    assert relations(facts, "empl") == ["employer"]
    assert relations(facts, "(") == ["a(b*"]
    assert relations(facts, ".*") == []


def test_no_text_gives_the_best_supported(facts):
    assert relations(facts, " ", limit=2) == ["X waits for Y", PATH]
    assert facts.entities[find_entities(facts, "", 1)].tolist() == ["Acme"]
    assert np.diff(facts.matrix.indptr)[find_pairs(facts, "", 1)] == [5]


def test_meaning_finds_what_shares_no_word(facts, monkeypatch):
    def encode(texts, **options):
        assert not options.get("download")
        return np.array([[1.0, 0] if t in ("employer", "boss") else [0, 1.0] for t in texts])

    assert relations(facts, "boss") == []
    monkeypatch.setattr(encoder, "is_ready", lambda: True)
    monkeypatch.setattr(encoder, "encode", encode)
    assert relations(facts, "boss", patience=None) == ["employer"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("paulo", ["Paulo", "São Paulo"]), ("PAULO sao", ["São Paulo"]), ("++", ["C++"]), ("?", [])],
)
def test_entities_match_whatever_the_case_and_accents(facts, text, expected):
    assert facts.entities[find_entities(facts, text)].tolist() == expected


def test_a_pair_needs_every_word_in_one_name_or_the_other(facts):
    assert facts.pair_names(find_pairs(facts, "brazil, paulo")).to_numpy().tolist() == [
        ["São Paulo", "Brazil"]
    ]


def test_highest_is_a_stable_sort_without_the_excluded():
    values = np.random.default_rng(0).choice([-np.inf, 0, 1, 2], 50)
    expected = [i for i in np.argsort(-values, kind="stable") if values[i] > -np.inf]
    for limit in (0, 1, 20, 100):
        assert highest(values, limit).tolist() == expected[:limit]
