import pandas as pd
import pytest
from playwright.sync_api import expect

from unischema.analysis.predictions import rank
from unischema.facts.table import Facts
from unischema.model.settings import Settings
from unischema.training.train import train
from unischema.workspace import Workspace
from unischema.workspace.files import Notes

ODD = '<b>$a_b$</b> "q\\" &lt; ![x](y)'


def text_of(app):
    assert not app.exception and not app.error
    return " ".join(element.value for element in [*app.markdown, *app.caption])


def model_in(workspace):
    return workspace.model(workspace.current_run().id)


@pytest.fixture
def small(tmp_path):
    """An uncalibrated model of fiction, whose names look like markup, with stored candidates."""
    likes = f"X likes {ODD} Y"
    rows = [(s, r, "Oslo") for s in ("Ann", "Bob") for r in (likes, "fond of")]
    rows += [(ODD, likes, "Oslo"), ("Ann", "X left Y", "Rome"), ("Bob", "X left Y", "Rome")]
    frame = pd.DataFrame(rows, columns=["subject", "relation", "object"])
    frame["kind"] = ["kb" if name == "fond of" else "text" for name in frame["relation"]]
    frame["sentence"] = frame["subject"] + " <i>likes</i> " + frame["object"]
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
    app = open_page(
        "predictions", workspace, of="Everything", threshold="0.01", fact="\t".join(row[:3])
    )
    assert f"Score **{row['score']:.2f}**" in text_of(app)


@pytest.mark.parametrize("way", ["Pair", "Entity", "Everything"])
def test_each_way_of_asking_has_something_to_show(open_page, trained, way):
    app = open_page("predictions", trained(), of=way)
    assert "Probability **" in text_of(app)
    assert app.dataframe[0].value["probability"].is_monotonic_decreasing


def test_an_uncalibrated_model_ranks_by_score_and_says_so(open_page, small):
    app = open_page("predictions", small, of="Candidates")
    assert "no probabilities" in text_of(app) and not app.slider
    assert app.dataframe[0].value["object"].tolist() == ["Rome", "Rome"]


def test_a_new_pair_is_ranked_from_its_patterns(open_page, trained):
    names = {"subject": "New One", "object": "New Town"}
    app = open_page("predictions", trained(), of="New pair", patterns="X was born in Y", **names)
    assert app.dataframe[0].value["relation"][0] == "born in"
    assert "New to the model" in text_of(app)


def test_pasted_text_suggests_relations(open_page, small):
    app = open_page("predictions", small, of="Text")
    app.text_area[0].set_value("Oslo left Rome.")
    next(button for button in app.button if button.label == "Suggest relations").click().run()
    assert app.dataframe[0].value["sentences"].tolist() == ["Oslo left Rome."]


def test_any_typed_fact_is_explained(open_page, small):
    app = open_page("predictions", small, of="Any fact", subject="ann", object="Oslo")
    assert "This fact is observed" in text_of(app)


def test_a_graph_answers_open_questions(open_page, tmp_path):
    ring = [(f"n{i}", "next", f"n{(i + 1) % 9}") for i in range(9)]
    facts = Facts.from_frame(pd.DataFrame(ring, columns=["subject", "relation", "object"]))
    workspace = Workspace(tmp_path)
    model = train(facts, Settings(components="C", holdout=0, epochs=1, dim=4))
    workspace.add_run(workspace.add_dataset("Ring", facts), model)
    app = open_page("predictions", workspace, of="Entity", entity="n0", place="As object")
    assert set(app.dataframe[0].value["subject"]) == {f"n{i}" for i in range(1, 8)}


def test_from_a_row_to_its_explanation_and_download(serve, visit, small):
    page = visit(serve(small), "predictions")
    panel = page.locator(".st-key-selected")
    expect(panel.locator("p mark")).to_have_text([ODD, "Oslo"])
    expect(panel.get_by_text(f"{ODD} <i>likes</i> Oslo")).to_be_visible()
    panel.get_by_test_id("stCheckbox").get_by_text(f"X likes {ODD} Y").click()
    expect(panel.get_by_text("An approximation")).to_be_visible()

    page.get_by_test_id("stDataFrame").first.click(position={"x": 100, "y": 85})
    expect(panel.locator("mark").nth(1)).to_have_text("Rome")
    page.reload()
    expect(panel.locator("mark").nth(1)).to_have_text("Rome")

    page.get_by_role("button", name="Download 3").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    kept = pd.read_csv(download.value.path())
    assert kept["sentences"][0] == f"{ODD} <i>likes</i> Oslo" and len(kept) == 3

    page.goto("/latent?tab=Implications")
    names = page.get_by_test_id("stGraphVizChart").locator(".node text")
    expect(names.first).to_be_attached()
    assert f"X likes {ODD} Y" in " ".join(names.all_text_contents())
