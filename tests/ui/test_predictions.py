import pandas as pd
import pytest

from unischema.analysis.predictions import rank
from unischema.facts.table import Facts
from unischema.model.settings import Settings
from unischema.training.train import train
from unischema.workspace import Workspace
from unischema.workspace.files import Notes
from unischema.workspace.judgments import Judgments


def text_of(app):
    assert not app.exception and not app.error
    return " ".join(element.value for element in [*app.markdown, *app.caption])


def model_in(workspace):
    return workspace.model(workspace.current_run().id)


@pytest.fixture
def small(tmp_path):
    """An uncalibrated model of fiction, with stored candidates."""
    likes = "X likes Y"
    rows = [(s, r, "Oslo") for s in ("Ann", "Bob") for r in (likes, "fond of")]
    rows += [("Cy", likes, "Oslo"), ("Ann", "X left Y", "Rome"), ("Bob", "X left Y", "Rome")]
    frame = pd.DataFrame(rows, columns=["subject", "relation", "object"])
    frame["kind"] = ["kb" if name == "fond of" else "text" for name in frame["relation"]]
    frame["sentence"] = frame["subject"] + " likes " + frame["object"]
    model = train(Facts.from_frame(frame), Settings(components="NF", holdout=0, epochs=100))
    notes = Notes(tables={"candidates": frame.iloc[5:, :3].assign(relation="fond of")})
    workspace = Workspace(tmp_path)
    workspace.add_run(workspace.add_dataset("Fiction", model.facts, notes=notes), model)
    return workspace


def test_the_slider_keeps_what_the_library_keeps(open_page, trained):
    app = open_page("predictions", workspace := trained(), relation="works for")
    for threshold in (0.1, 0.6):
        app.slider(key="threshold").set_value(threshold).run()
        expected = rank(model_in(workspace), relations=["works for"], threshold=threshold)
        assert f"**{len(expected):,}** kept" in text_of(app)
        shown = app.dataframe[0].value["probability"].tolist()
        assert shown == pytest.approx(expected[:100].probabilities)


def test_a_link_to_a_fact_opens_on_its_page(open_page, trained):
    workspace = trained()
    row = rank(model_in(workspace), kind="kb", top=200).to_frame().iloc[150]
    app = open_page("predictions", workspace, threshold="0.01", fact="\t".join(row[:3]))
    assert f"Score **{row['score']:.2f}**" in text_of(app)


def test_a_link_to_a_fact_that_is_not_listed_says_so(open_page, trained):
    workspace = trained()
    improbable = "\t".join(rank(model_in(workspace), kind="kb", top=200).to_frame().iloc[-1, :3])
    app = open_page("predictions", workspace, fact=improbable)
    assert "fact" not in app.query_params and "not in this list" in app.toast[0].value


def test_links_of_the_first_release_open_the_same_view(open_page, small):
    def opened(**query):
        return open_page("predictions", small, **query)

    app = opened(of="Pair", pair="Bob\tRome")
    assert app.dataframe[0].value.iloc[0, :3].tolist() == ["Bob", "fond of", "Rome"]
    table = opened(of="Entity", entity="Cy", relation="X left Y").dataframe[0].value
    assert table.iloc[0, :3].tolist() == ["Cy", "fond of", "Oslo"]
    assert "2 candidates of this data set" in text_of(opened(of="Candidates"))
    assert opened(of="Text").text_area
    app = opened(of="Any fact", subject="Ann", relation="fond of", object="Oslo")
    assert "This fact is observed" in text_of(app)


def test_a_heading_sorts_every_page(open_page, trained):
    app = open_page("predictions", workspace := trained(), threshold="0.01", sort="-subject")
    names = rank(model_in(workspace), kind="kb", threshold=0.01).to_frame()["subject"]
    shown = app.dataframe[0].value["subject"].tolist()
    assert len(names) > len(shown) and shown == sorted(names, key=str.lower)[::-1][: len(shown)]
    table = open_page("facts", workspace, tab="Table", sort="-object", page="2").dataframe[0].value
    names = sorted(model_in(workspace).facts.to_frame()["object"], key=str.lower, reverse=True)
    assert table["object"].tolist() == names[len(table) : 2 * len(table)]


@pytest.mark.parametrize("tab", ["Browse", "Ask"])
def test_each_tab_opens_on_something_to_see(open_page, trained, tab):
    app = open_page("predictions", trained(), tab=tab)
    assert "Probability **" in text_of(app)
    assert app.dataframe[0].value["probability"].is_monotonic_decreasing


def test_an_uncalibrated_model_ranks_by_score_and_says_so(open_page, small):
    app = open_page("predictions", small, tab="Score a file")
    assert "no probabilities" in text_of(app) and not app.slider
    assert app.dataframe[0].value["object"].tolist() == ["Rome", "Rome"]


def test_completeness_can_be_set_and_holds_on_other_pages(open_page, trained):
    app = open_page("predictions", workspace := trained())
    before = app.dataframe[0].value["probability"][0]
    app.number_input[0].set_value(99.0).run()
    assert "record 99% of the true facts, going by your setting" in text_of(app)
    assert app.dataframe[0].value["probability"][0] < before
    assert "your setting" in text_of(open_page("judge", workspace))
    app = open_page("predictions", workspace)
    app.number_input[0].set_value(None).run()
    assert app.dataframe[0].value["probability"][0] == before


def test_judged_rows_are_marked_and_false_ones_leave(open_page, trained):
    app = open_page("predictions", workspace := trained(), relation="works for")
    first, second = (
        rank(model_in(workspace), relations=["works for"]).to_frame().iloc[:2, :3].values
    )
    judgments = Judgments(workspace, workspace.current_dataset().id)
    judgments.mark(first, True)
    judgments.mark(second, False)
    rows = app.run().dataframe[0].value.set_index(["subject", "object"])
    assert list(rows["verdict"][first[0], first[2]]) == ["true"]
    assert (second[0], second[2]) not in rows.index
    judgments.mark(observed := model_in(workspace).facts.to_frame().iloc[0, :3].tolist(), False)
    table = open_page("facts", workspace, tab="Table", search=observed[0]).dataframe[0].value
    assert list(table["verdict"].iloc[0]) == ["false"]


def test_a_verdict_records_whether_its_row_was_next_in_the_list(open_page, trained):
    workspace = trained()
    best = rank(model_in(workspace), relations=["works for"]).to_frame().iloc[:, :3]
    for row in (0, 50):
        app = open_page(
            "predictions", workspace, relation="works for", fact="\t".join(best.iloc[row])
        )
        next(button for button in app.button if button.label == "False").click().run()
        assert "Saved as false" in text_of(app)
    drawn = Judgments(workspace, workspace.current_dataset().id).frame()["drawn"]
    assert drawn.tolist() == ["best first", "picked"]


def test_a_cleared_verdict_returns_to_a_retrained_run(open_page, trained):
    workspace = trained()
    model, dataset = model_in(workspace), workspace.current_dataset()
    fact = rank(model, relations=["works for"]).to_frame().iloc[0, :3].tolist()
    judgments = Judgments(workspace, dataset.id)
    judgments.mark(fact, False)
    judgments.mark([*fact, "one name too many"], False)
    workspace.add_run(dataset, train(model.facts, model.settings, judgments=judgments.frame()))
    for is_listed in (False, True):
        rows = open_page("predictions", workspace, relation="works for").dataframe[0].value
        assert ([fact[0], fact[2]] in rows[["subject", "object"]].values.tolist()) == is_listed
        judgments.clear(fact)
    assert not open_page("judge", workspace, tab="Judgments").error


def test_every_uploaded_fact_is_listed_or_accounted_for(open_page, trained):
    workspace = trained()
    ranked = rank(model_in(workspace), kind="kb", top=0).to_frame().iloc[[0, -1], :3]
    asked = pd.concat([ranked, ranked[:1].assign(relation="orbits")])
    app = open_page("predictions", workspace, tab="Score a file")
    app.file_uploader[0].upload("facts.csv", asked.to_csv(index=False).encode()).run()
    for tab in ("Browse", "Score a file"):  # the file outlives its uploader
        app.query_params["tab"] = tab
        app.run()
    scored, unscored = (table.value for table in app.dataframe[:2])
    assert scored["kept"].tolist() == [True, False] and scored["probability"][1] < 0.01
    assert "orbits" in unscored["reason"].item()


def test_a_new_pair_is_ranked_from_its_patterns(open_page, trained):
    names = {"subject": "New One", "object": "New Town"}
    app = open_page("predictions", trained(), tab="Ask", patterns="X was born in Y", **names)
    assert app.dataframe[0].value["relation"][0] == "born in"
    assert "New to the model" in text_of(app)
    assert "“X was born in Y” is observed for" in " ".join(text.value for text in app.text)


def test_pasted_text_suggests_relations(open_page, small):
    app = open_page("predictions", small, tab="Ask", about="A text")
    app.text_area[0].set_value("Oslo left Rome.")
    next(button for button in app.button if button.label == "Suggest relations").click().run()
    assert app.dataframe[0].value["sentences"].tolist() == ["Oslo left Rome."]
    assert "Already" not in text_of(app)
    app.text_area[0].set_value("Ann likes Oslo.")
    next(button for button in app.button if button.label == "Suggest relations").click().run()
    assert "not ranked: ` Ann · fond of · Oslo `." in text_of(app)


def test_any_typed_fact_is_explained(open_page, small):
    app = open_page("predictions", small, tab="Ask", ask="fond of", subject="Ann", object="Oslo")
    assert "This fact is observed" in text_of(app)


def test_a_graph_answers_open_questions(open_page, tmp_path):
    ring = [(f"n{i}", "next", f"n{(i + 1) % 9}") for i in range(9)]
    facts = Facts.from_frame(pd.DataFrame(ring, columns=["subject", "relation", "object"]))
    workspace = Workspace(tmp_path)
    model = train(facts, Settings(components="C", holdout=0, epochs=1, dim=4))
    workspace.add_run(workspace.add_dataset("Ring", facts), model)
    app = open_page("predictions", workspace, entity="n0", place="As object")
    assert set(app.dataframe[0].value["subject"]) == {f"n{i}" for i in range(1, 8)}
