import pandas as pd
import pytest

from unischema.facts.labels import label, labels


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("path#appos|->appos->professor->prep->at->pobj->|pobj", "X professor at Y"),
        ("path#appos|->appos->professor->prep->at->pobj->|pobj:INV", "Y professor at X"),
        ("path#poss|<-poss<-letter->prep->to->pobj->|pobj", "X's letter to Y"),
        ("path#appos|->appos->tutor->poss->|poss", "X, Y's tutor"),
        ("path#appos|->appos->painter->amod->|amod", "X, Y painter"),
        ("path#nsubjpass|<-nsubjpass<-bury->prep->in->pobj->|pobj", "X buried in Y"),
        ("path#partmod|->partmod->write->prep->by->pobj->|pobj", "X written by Y"),
        ("path#partmod|->partmod->face->dobj->|dobj", "X facing Y"),
        ("path#rcmod|->rcmod->admire->nsubj->|nsubj", "X that Y admire"),
        ("path#pobj|<-pobj<-from<-prep<-sail->prep->to->pobj->|pobj", "sail from X to Y"),
        ("path#dobj|<-dobj<-hire->nsubj->|nsubj", "Y hire X"),
        ("path#nn|<-nn<-|nn", "X Y"),
        ("REL$/people/person/place_of_birth", "person/place of birth"),
    ],
)
def test_label(name, expected):
    assert label(name) == expected


@pytest.mark.parametrize(
    "name", ["born_in", "X of Y", "", "path#", "path#a|words|b", "path#a|->a->b<-c<-|c", "REL$/"]
)
def test_other_names_are_their_own_label(name):
    assert label(name) == name


def test_labels_are_distinct_whatever_the_order():
    names = pd.Index(
        [
            "path#nn|<-nn<-head->prep->of->pobj->|pobj",
            "path#nn|<-nn<-head->dep->of->pobj->|pobj",
            "path#appos|->appos->head->prep->of->pobj->|pobj",
            "X head of Y",
            "X head of Y (nn)",
            "REL$/film/person/award",
            "REL$/music/person/award",
        ]
    )
    shown = labels(names)
    assert shown.is_unique
    assert list(shown[2:5]) == ["X head of Y (appos)", "X head of Y", "X head of Y (nn)"]
    assert list(labels(names[::-1])) == list(shown[::-1])
