import re

import pytest

from unischema.analysis.evaluation import evaluate
from unischema.analysis.predictions import rank
from unischema.facts.synthetic import synthetic_world
from unischema.workspace import Workspace
from unischema.workspace.jobs import JOBS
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
    assert "**1** accepted, 0 rejected, 1 unsure" in text_of(app)
    assert judgments.frame()["drawn"].tolist() == ["best first"] * 2
    press(app, "Undo")
    press(app, "False")
    assert judgments.frame()["label"].tolist() == [True, False]
    assert judgments.frame()["subject"][1] == shown[2]


def test_a_judged_fact_of_a_queue_can_be_opened_again(open_page, trained):
    app = open_page("judge", trained(), tab="Blind pool")
    press(app, "True")
    app.query_params["queued"] = "\t".join(judgments_of(app.workspace).frame().iloc[0, :3])
    app.run()
    assert "Saved as true." in text_of(app)
    press(app, "Back to the queue")
    assert "Saved as true." not in text_of(app)


def test_undo_takes_back_skips_and_verdicts_in_their_order(open_page, trained):
    app, shown = open_page("judge", trained()), []
    for label in ("Skip", "True", "Skip", "Undo", "Undo", "Undo", "Skip"):
        shown.append(app.get("html")[0].proto.body)
        press(app, label)
    assert shown[4:] == shown[2::-1] and len(set(shown)) == 4
    assert judgments_of(app.workspace).frame().empty


def test_only_verdicts_drawn_at_random_give_an_interval(open_page, trained):
    workspace = trained()
    for order, interval in (("Most informative", False), ("Random", False), ("Best first", True)):
        app = open_page("judge", workspace, order=order)
        assert ("95% interval" in text_of(app)) == interval
        press(app, "False")
    drawn = judgments_of(app.workspace).frame()["drawn"]
    assert drawn.tolist() == ["informative", "random", "best first"]
    assert "rests on 1 verdict drawn at random" in text_of(app)


def test_verdicts_show_what_moved(open_page, judged):
    app = open_page("judge", judged)
    app.session_state["moved"] = True
    moved = app.run().dataframe[0].value
    assert len(moved) and not (moved["after"] >= moved["before"]).any()


def test_the_pool_shows_no_score_and_undo_spares_an_import(open_page, judged):
    app = open_page("judge", judged, tab="Blind pool")
    assert "Score" not in text_of(app) and not app.get("plotly_chart")
    assert next(button for button in app.button if button.label == "Undo").disabled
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
    assert "MAP **" not in text_of(app)  # the run's figure on its own test would differ
    app = open_page("errors", judged, tab="Compare")
    assert "A random order gets" in text_of(app)


def test_suspects_stay_with_their_facts(open_page, tmp_path):
    workspace, facts = Workspace(tmp_path), synthetic_world(1_000).facts
    dataset = workspace.add_dataset("world", facts)
    app = open_page("judge", workspace, tab="Suspect facts")
    press(app, "Find suspect facts")
    app.finish_jobs()
    JOBS.forget(workspace.folder, ("suspects", dataset.id))  # as a restart does
    assert "plausibility" in app.run().dataframe[-1].value
    workspace.revise(dataset, synthetic_world(900).facts, "Other facts")
    assert not app.run().dataframe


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


def test_the_whole_job_works_from_the_keyboard(serve, visit, trained):
    from playwright.sync_api import expect

    server = serve(trained())
    page, judgments = visit(server, "judge"), judgments_of(server.workspace)
    card = page.locator(".st-key-card")

    def keys(*pressed):
        for key in pressed:
            (page.keyboard.type if key.islower() else page.keyboard.press)(key)
            page.settle()

    page.get_by_role("slider").focus()
    keys("ArrowLeft", "t")
    expect(page.get_by_text("1 accepted, 0 rejected")).to_be_visible()
    keys("n", "fits", "Escape", "f")
    expect(page.get_by_text("1 accepted, 1 rejected")).to_be_visible()
    keys("g", "swapped", "Enter", "n", "just", "Enter", "u")
    expect(page.get_by_text("1 rejected, 1 unsure")).to_be_visible()
    assert judgments.frame()["note"].tolist() == ["", "fits", "just"]
    assert judgments.frame()["tag"].iloc[2].startswith("swapped")
    page.get_by_placeholder("Error tag").click()
    page.get_by_role("option", name="wrong relation").click()
    page.settle()
    skipped = fact_in(card)
    keys("s")
    expect(page.get_by_text("Skipped:")).to_be_visible()
    keys("z")
    expect(page.get_by_text("Skipped:")).to_be_hidden()
    assert fact_in(card) == skipped and len(judgments.frame()) == 3

    page.get_by_role("tab", name="Judgments").click()
    page.settle()
    click_row(page)
    note = page.get_by_role("dialog").get_by_role("textbox", name="Note")
    note.fill("second thoughts")
    keys("Escape", "Escape")
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert judgments.frame()["note"].iloc[-1] == "second thoughts"


def test_a_random_sample_tightens_the_estimate_at_once(serve, visit, trained):
    from playwright.sync_api import expect

    server = serve(trained())
    page = visit(server, "predictions")
    expect(page.get_by_text("most likely")).to_be_visible()
    page.get_by_text("Check a random sample").click()
    for count, key in enumerate("tfft", 1):
        fact_in(page.locator(".st-key-card"))
        page.settle()
        page.keyboard.press(key)
        expect(page.get_by_text(f"rests on {count} verdict")).to_be_visible()
    expect(page.get_by_text("95% interval")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").first.click()
        page.get_by_role("button", name="TSV").click()
    kept = download.value.path().read_text()
    assert "\ttrue\n" in kept and "\tfalse\n" not in kept
    rejected = judgments_of(server.workspace).frame().iloc[1, :3]
    assert "\t".join(rejected) not in kept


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
    expect(page.get_by_text("1 accepted, 0 rejected, 0 unsure")).to_be_visible()
    second = fact_in(page.locator(".st-key-card"))
    page.settle()
    page.get_by_role("textbox", name="Note").fill("<b>odd</b>")
    page.get_by_role("heading", name="Judge").click()
    page.settle()
    page.keyboard.press("f")
    expect(page.get_by_text("1 accepted, 1 rejected")).to_be_visible()
    page.settle()
    page.keyboard.press("u")
    expect(page.get_by_text("1 rejected, 1 unsure")).to_be_visible()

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
