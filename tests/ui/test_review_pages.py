import re

import pytest

from unischema.analysis.evaluation import evaluate
from unischema.analysis.predictions import rank
from unischema.facts.synthetic import synthetic_world
from unischema.workspace.judgments import Judgments
from unischema.workspace.rankings import Rankings

VIEWS = ["Relations", "Curves", "Reliability", "Slices", "Confusions", "Compare"]


def judgments_of(workspace):
    return Judgments(workspace, workspace.current_dataset().id)


def press(app, label):
    next(button for button in app.button if button.label.startswith(label)).click().run()
    assert not app.exception and not app.error


def text_of(app):
    return " ".join(element.value for element in (*app.markdown, *app.caption, *app.info))


@pytest.fixture
def judged(trained):
    """A workspace with the truth about its best predictions, and a ranking that reverses them."""
    workspace = trained()
    best = rank(workspace.model(workspace.current_run().id), kind="kb", top=300).to_frame()[::3]
    judgments_of(workspace).add(best.assign(label=synthetic_world().is_true(best)))
    reversed_ = best.assign(score=-best["score"]).drop(columns="probability")
    Rankings(workspace, workspace.current_dataset().id).add("backwards", reversed_)
    return workspace


def test_judge_skip_and_undo(open_page, trained):
    app = open_page("judge", trained())
    judgments, shown = judgments_of(app.workspace), []
    for label in ("True", "Skip", "Unsure"):
        shown.append(re.search("<mark.*?>(.*?)<", app.get("html")[0].proto.body)[1])
        press(app, label)
    assert judgments.frame()["subject"].tolist() == [shown[0], shown[2]]
    assert "1 true, 0 false, 1 unsure" in text_of(app)
    press(app, "Undo")
    press(app, "False")
    assert judgments.frame()["label"].tolist() == [True, False]
    assert judgments.frame()["subject"][1] == shown[2]
    app.query_params["queued"] = "\t".join(judgments.frame().iloc[0, :3])
    app.run()
    assert "Saved as true." in text_of(app)
    press(app, "Back to the queue")
    assert "Saved as true." not in text_of(app)


def test_the_pool_shows_no_score_and_undo_spares_an_import(open_page, judged):
    app = open_page("judge", judged, tab="Blind pool")
    assert "Score" not in text_of(app) and not app.get("plotly_chart")
    assert app.button(key="undo").disabled
    before = len(judgments_of(judged).frame())
    press(app, "False")
    assert len(judgments_of(judged).frame()) == before + 1


def test_retraining_leaves_what_it_learnt_out_of_its_evaluation(open_page, judged):
    app = open_page("judge", judged, tab="Judgments")
    app.checkbox[0].check().run()
    press(app, "Learn from")
    app.finish_jobs()
    learnt = judged.current_run().judged
    assert 0 < learnt < len(judgments_of(judged).frame())
    app = open_page("errors", judged, against="Judgments", tab="Compare")
    assert f"Left out {learnt:,} judgments" in text_of(app)
    app = open_page("errors", judged, tab="Compare")
    assert "Tested on other held-out facts" in text_of(app) and not app.dataframe


def test_too_few_facts_for_suspects(open_page, trained):
    app = open_page("judge", trained("classroom"), tab="Suspect facts")
    next(button for button in app.button if button.label == "Find suspect facts").click().run()
    assert "too few" in app.finish_jobs().error[0].value


@pytest.mark.parametrize("against", ["Held-out facts", "Judgments"])
def test_every_view_has_examples(open_page, judged, against):
    app = open_page("errors", judged, against=against)
    for view in VIEWS[: None if against == "Judgments" else -1]:
        app.query_params["tab"] = view
        app.run()
        assert not app.exception and not app.error
        assert len(app.dataframe[0].value)
    if against == "Judgments":
        ranking = Rankings(judged, judged.current_dataset().id).frame(1)
        runs = {"F": judged.model(judged.current_run().id), "backwards": ranking}
        means = evaluate(runs, judgments_of(judged).frame()).iloc[-1]
        assert app.dataframe[0].value.iloc[1].tolist() == means.tolist()


def test_without_anything_to_test_against(open_page, trained):
    assert "Judge more predictions" in text_of(open_page("errors", trained(holdout=0)))


def fact_in(card):
    names = card.get_by_test_id("stHtml").first.locator("mark, span[title]")
    names.first.wait_for()
    return names.all_inner_texts()


def click_row(page, row=0):
    from playwright.sync_api import expect

    canvas = page.get_by_test_id("stDataFrame").first.locator("canvas").first
    expect(canvas.locator("td").first).to_be_attached()
    box = canvas.bounding_box()
    page.mouse.move(box["x"] + 80, y := box["y"] + 52 + 33 * row, steps=3)
    page.mouse.click(box["x"] + 80, y, delay=50)


def test_changing_rows_neither_misplaces_a_verdict_nor_loses_a_note(serve, visit, trained):
    from playwright.sync_api import expect

    server = serve(trained())
    page = visit(server, "predictions")
    selected = page.locator(".st-key-selected")
    first, note = fact_in(selected), page.get_by_role("textbox", name="Note")
    note.fill("check this")
    note.press("Enter")
    expect(selected).to_contain_text("Choose one to save")
    page.settle()
    click_row(page, 1)
    page.keyboard.press("t")
    expect(note).to_have_value("")
    page.settle()
    click_row(page, 0)
    expect(note).to_have_value("check this")
    assert not judgments_of(server.workspace).of(first).verdict
    selected.get_by_role("button", name="False").click()
    expect(selected).to_contain_text("Saved as false")
    assert judgments_of(server.workspace).of(first).note == "check this"


def test_from_a_prediction_to_an_export_across_a_restart(serve, visit, trained):
    from playwright.sync_api import expect

    server = serve(trained())
    page = visit(server, "predictions")
    selected = page.locator(".st-key-selected")
    expect(selected).to_contain_text("Score θ")
    first = fact_in(selected)
    selected.get_by_role("button", name="True").click()
    expect(selected).to_contain_text("Saved as true")

    page.get_by_role("link", name="Judge").click()
    expect(page.get_by_text("1 true, 0 false, 0 unsure")).to_be_visible()
    second = fact_in(page.locator(".st-key-card"))
    page.settle()
    page.get_by_role("textbox", name="Note").fill("<b>odd</b>")
    page.get_by_role("heading", name="Judge").click()
    page.settle()
    page.keyboard.press("f")
    expect(page.get_by_text("1 true, 1 false")).to_be_visible()
    page.settle()
    page.keyboard.press("u")
    expect(page.get_by_text("1 false, 1 unsure")).to_be_visible()

    page.close()
    server.restart()
    page = visit(server, "judge?tab=Judgments")
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="True and false").click()
    lines = download.value.path().read_text().splitlines()
    assert lines[1:] == ["\t".join([*first, "1"]), "\t".join([*second, "0"])]
    assert judgments_of(server.workspace).of(second).note == "<b>odd</b>"

    page.get_by_role("link", name="Errors").click()
    page.locator(".js-plotly-plot .point").first.click(force=True)
    expect(page.get_by_text("for this relation")).to_be_visible()
    page.settle()
    click_row(page)
    expect(page.get_by_role("dialog")).to_contain_text("final model, which has seen them")
    expect(page.get_by_role("dialog")).to_contain_text("Score θ")
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_be_hidden()
    page.settle()
    page.get_by_text("Missed facts").click()
    expect(page.get_by_text(re.compile(r"\d true\. Click one"))).to_be_visible()
    expect(page.get_by_role("dialog")).to_be_hidden()
    with page.expect_download() as download:
        page.get_by_role("button", name="Report").click()
    assert "&lt;b&gt;odd" in download.value.path().read_text()
