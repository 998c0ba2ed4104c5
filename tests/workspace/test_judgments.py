import pandas as pd
import pytest

from unischema.errors import UnischemaError
from unischema.facts.export import to_csv
from unischema.facts.reading import Upload, read_judgments
from unischema.facts.table import Facts
from unischema.workspace import Workspace
from unischema.workspace.judgments import Judgments
from unischema.workspace.rankings import Rankings

BORN = "REL$/people/person/place_of_birth"
FACTS = pd.DataFrame({"subject": ["Ibsen"], "relation": [BORN], "object": ["Skien"]})


@pytest.fixture
def judgments(tmp_path):
    workspace = Workspace(tmp_path)
    return Judgments(workspace, workspace.add_dataset("one", Facts.from_frame(FACTS)).id)


def test_the_last_judgment_counts_and_undo_restores_the_one_before(judgments):
    fact = ("a", "r", "b")
    judgments.mark(fact, True, "checked", "typo")
    judgments.mark(fact, False)
    judgments.clear(fact)
    reopened = Judgments(Workspace(judgments.workspace.folder), judgments.dataset_id)
    assert reopened.frame().empty
    reopened.undo()
    assert reopened.frame()["label"].tolist() == [False]
    reopened.undo()
    assert reopened.of(fact) == (fact, "true", "checked", "typo", "picked")
    reopened.undo()
    reopened.undo()
    assert reopened.last_step() == (0, None)


def test_a_fact_keeps_the_way_in_which_it_was_first_drawn(judgments):
    judgments.mark(("a", "r", "b"), True, drawn="best first")
    judgments.mark(("a", "r", "b"), False, drawn="random")
    judgments.mark(("c", "r", "d"), False, drawn="random")
    assert judgments.frame()["drawn"].tolist() == ["best first", "random"]
    typed = b"subject,relation,object,label,Drawn\ne,r,f,1,Best-first\n"
    assert read_judgments(Upload("typed.csv", typed))["drawn"].tolist() == ["best first"]
    with pytest.raises(UnischemaError, match=r"Line 2.*random"):
        read_judgments(Upload("typed.csv", typed.replace(b"Best-first", b"by hand")))


def test_each_data_set_has_its_own(judgments):
    workspace = judgments.workspace
    other = Judgments(workspace, workspace.add_dataset("two", Facts.from_frame(FACTS)).id)
    judgments.mark(("a", "r", "b"), True)
    other.mark(("c", "r", "d"), True)
    judgments.undo()
    assert judgments.frame().empty and other.frame()["subject"].tolist() == ["c"]


def test_unsure_never_becomes_false(judgments):
    for name, label in (("a", True), ("b", False), ("c", None)):
        judgments.mark((name, "r", "=é"), label, note=f"=on {name}", tag="typo")
    lines = judgments.export().decode().splitlines()
    assert lines == ["subject\trelation\tobject\tlabel", "a\tr\t=é\t1", "b\tr\t=é\t0"]
    backup = read_judgments(Upload("backup.csv", to_csv(judgments.complete())))
    pd.testing.assert_frame_equal(backup, judgments.frame())


def test_an_import_keeps_notes_and_is_undone_whole(judgments):
    judgments.mark(("a", BORN, "b"), True, note="mine")
    before = judgments.frame()
    text = b"subject,relation,object,label\na,person/place of birth,b,0\nc,r,d,unsure\n"
    imported = read_judgments(Upload("theirs.csv", text))
    assert (judgments.add(imported), judgments.add(imported)) == (2, 0)
    assert judgments.of(("a", BORN, "b"))[1:] == ("false", "mine", "", "picked")
    assert judgments.of(("c", "r", "d")).verdict == "unsure"
    judgments.undo()
    assert judgments.frame().equals(before)


def test_facts_of_any_arity(judgments):
    for fact in (("a", "r"), ("a", "r", "", ""), ("a", "r", "b", "c")):
        judgments.mark(fact, True)
    assert judgments.frame()[["object", "arg3"]].to_numpy().tolist() == [["", ""], ["b", "c"]]


def test_rankings_are_kept_until_their_data_set_goes(judgments):
    rankings, ranking = Rankings(judgments.workspace, judgments.dataset_id), FACTS.assign(score=0.5)
    rankings.add("theirs", ranking)
    rankings.add("theirs", ranking)
    assert rankings.names() == {1: "theirs", 2: "theirs (2)"}
    assert rankings.frame(2).equals(ranking)
    judgments.workspace.delete_dataset(judgments.dataset_id)
    with pytest.raises(UnischemaError, match="no longer"):
        rankings.frame(2)
