import os

import pandas as pd
import pytest

from unischema.errors import UnischemaError
from unischema.facts.extraction import extract, patterns_in
from unischema.facts.reading import Upload

PIPELINE = os.environ.get("UNISCHEMA_TEST_SPACY")
KB = pd.DataFrame({"subject": ["Jill Lepore"], "relation": "employer", "object": "Harvard"})
needs_pipeline = pytest.mark.skipif(
    not PIPELINE, reason="set UNISCHEMA_TEST_SPACY to the name or folder of a spaCy pipeline"
)


def extracted(text):
    return extract(Upload("pasted", text.encode()), KB, spacy=PIPELINE)


@needs_pipeline
@pytest.mark.parametrize(
    ("between", "path"),
    [
        (", a noted professor at ", "path#appos|->appos->professor->prep->at->pobj->|pobj"),
        (" is a professor at ", "path#nsubj|<-nsubj<-professor->prep->at->pobj->|pobj"),
        (" was hired by ", "path#nsubjpass|<-nsubjpass<-hire->prep->by->pobj->|pobj"),
    ],
)
def test_paths_are_spelt_as_in_the_paper(between, path):
    facts = extracted(f"Jill Lepore{between}Harvard{', spoke' * (between[0] == ',')}.").facts
    assert facts.to_frame().query("kind == 'text'").iloc[:, :3].to_numpy().tolist() == [
        ["Harvard", f"{path}:INV", "Jill Lepore"],
        ["Jill Lepore", path, "Harvard"],
    ]


@needs_pipeline
def test_entities_that_the_kb_lacks_are_found_here_and_in_new_text():
    result = extracted("Barack Obama visited the United States in 2009. Nothing else happened.")
    assert list(result.facts.entities) == [
        "Barack Obama",
        "Harvard",
        "Jill Lepore",
        "United States",
    ]
    assert result.report.new_entities == 2
    rows = patterns_in("Jill Lepore visited France.", result.facts, PIPELINE)
    assert rows.iloc[0, :3].tolist() == [
        "Jill Lepore",
        "path#nsubj|<-nsubj<-visit->dobj->|dobj",
        "France",
    ]


def test_a_missing_pipeline_is_a_clear_error(tmp_path):
    with pytest.raises(UnischemaError, match="spaCy"):
        extract(Upload("pasted", b"Text."), KB, spacy=str(tmp_path))
