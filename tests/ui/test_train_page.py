import pandas as pd
import pytest
from playwright.sync_api import expect

from unischema.facts.reading import Upload, read_facts
from unischema.facts.synthetic import synthetic_world
from unischema.model import encoder
from unischema.model.settings import Settings
from unischema.workspace import Workspace
from unischema.workspace.experiments import Experiments
from unischema.workspace.jobs import JOBS
from unischema.workspace.judgments import Judgments


def button(app, label):
    (found,) = (button for button in app.main.button if button.label == label)
    return found


def box(app, letter):
    return app.checkbox(key=f"_component {letter}")


@pytest.fixture
def space(trained):
    return trained("classroom")


def test_ticked_components_and_judgments_reach_the_run(open_page, space):
    dataset = space.current_dataset()
    fact = space.facts(dataset.id).to_frame().iloc[0, :3].tolist()
    Judgments(space, dataset.id).mark(fact, False)
    app = open_page("train", space, tab="Components", preset="paper", epochs="7", seed="oops")
    box(app, "E").uncheck().run()
    app.checkbox(key=f"learn {dataset.id}").check().run()
    button(app, "Train").click().run()
    assert not app.finish_jobs().exception
    run = space.current_run()
    assert (run.name, run.dataset, run.judged) == (
        "Neighbourhood and latent features with judgments",
        dataset.id,
        1,
    )
    assert space.model(run.id).settings.epochs == 7


def test_the_fast_preset_says_that_it_has_no_probabilities(open_page, space):
    app = open_page("train", space, preset="fast")
    button(app, "Train").click().run()
    assert "nothing was held out" in app.finish_jobs().info[0].value and not app.metric
    assert space.current_run().name == "Fast"
    (curves,) = app.get("plotly_chart")
    assert "Loss" in curves.proto.spec and "Held-out" not in curves.proto.spec
    app.query_params["tab"] = "Runs"
    assert app.run().dataframe[0].value["MAP"].isna()[0]


def test_what_makes_no_sense_cannot_be_chosen(open_page, tmp_path):
    space = Workspace(tmp_path)
    space.add_dataset("graph", read_facts(Upload("kb", b"Oslo,capital of,Norway")))
    app = open_page("train", space, preset="fast")
    assert box(app, "W").disabled
    assert any("needs text patterns" in caption.value for caption in app.caption)
    box(app, "F").uncheck().run()
    assert button(app, "Train").disabled and "Tick at least one" in app.warning[0].value
    box(app, "N").check().run()  # ALS cannot fit it, and gives way
    assert not button(app, "Train").disabled and "optimizer" not in app.query_params


def test_only_the_owner_can_ask_for_the_download(open_page, space, monkeypatch):
    monkeypatch.setattr(encoder, "is_installed", lambda: True)
    monkeypatch.setattr(encoder, "is_ready", lambda: False)
    app = open_page("train", space, preset="pretrained", tab="Ablation")
    assert not button(app, "Download and train").disabled
    assert button(app, "Run the ablation").disabled
    monkeypatch.setenv("UNISCHEMA_SHARED", "1")
    assert button(app.run(), "Train").disabled


def test_a_visitor_holds_one_place_in_the_queue(open_page, monkeypatch):
    monkeypatch.setenv("UNISCHEMA_SHARED", "1")
    app = open_page("train", tab="Ablation", components="NF", epochs="1000000")
    button(app, "Load the WordNet sample").click().run()
    button(app, "Run the ablation").click().run()
    button(app, "Train").click().run()
    assert "still running" in app.error[0].value


def test_the_ablation_and_the_search_show_their_trials(open_page, tmp_path):
    space = Workspace(tmp_path)
    space.add_dataset("world", synthetic_world(3_000).facts)
    app = open_page("train", space, tab="Ablation", components="NF", epochs="3", dim="4")
    button(app, "Run the ablation").click().run()
    app.finish_jobs()
    JOBS.forget(space.folder, ("ablation", space.current_dataset().id))  # as a restart does
    assert len(app.run().get("plotly_chart")) == 2
    app.query_params.update(tab="Find good settings", components="F", optimizer="als", holdout="0")
    button(app.run(), "Find good settings").click().run()
    trials = app.finish_jobs().dataframe[0].value
    assert trials["change"].iloc[0] == "The starting settings" and len(trials) > 2


def test_a_cancelled_search_keeps_its_trials_and_the_earlier_result(open_page, tmp_path):
    space = Workspace(tmp_path)
    searches = Experiments(space, space.add_dataset("w", synthetic_world(3_000).facts), "search")
    earlier = pd.DataFrame({"trial": [1, 2], "change": ["start", "dim 7"], "kept": True})
    searches.save(earlier, Settings(components="F", dim=7, epochs=1_000_000))
    app = open_page("train", space, tab="Find good settings", components="NF", budget="30 min")
    button(app, "Find good settings").click().run()
    (job,) = JOBS.active(space.folder)
    while len(searches.all()) < 2 and not job.wait(0.01):
        pass
    job.cancel()
    assert job.wait(60)
    JOBS.forget(space.folder, ("search", searches.dataset.id))  # as a restart does

    app = open_page("train", Workspace(tmp_path), tab="Find good settings")
    results = next(box for box in app.main.selectbox if box.label == "Result")
    assert results.value.endswith("stopped early")
    assert app.dataframe[0].value["change"][0] == "The starting settings"
    results.select_index(1).run()
    assert "Dimensions 7" in app.success[0].value

    button(app, "Train with them").click().run()
    app.query_params["tab"] = "Find good settings"
    next(box for box in app.run().main.selectbox if box.label == "Result").select_index(1).run()
    assert button(app, "Train with them").disabled
    assert any("Another training" in caption.value for caption in app.caption)


def test_a_model_file_opens_and_a_broken_one_says_so(open_page, space):
    data = space.model_bytes(space.current_run().id)
    app = open_page("train")
    app.file_uploader[0].set_value(("cut.model", data[:-99], "application/zip")).run()
    assert "cut short" in app.error[0].value
    app.file_uploader[0].set_value(("gift.model", data, "application/zip")).run()
    assert [run.name for run in app.workspace.runs()] == ["gift"]


def test_training_outlives_the_page_and_runs_outlive_the_server(serve, visit, trained):
    server = serve(trained())
    page = visit(server, "train?components=F&epochs=200000&dim=2")
    main, sidebar = page.get_by_test_id("stMain"), page.get_by_test_id("stSidebar")
    main.get_by_role("button", name="Train").click()
    expect(main.get_by_role("button", name="Cancel")).to_be_visible()
    sidebar.get_by_role("link", name="Facts").click()
    expect(main.get_by_role("heading", name="Facts")).to_be_visible()
    page.reload()
    sidebar.get_by_role("button", name="Cancel").click()
    sidebar.get_by_role("link", name="Train").click()
    expect(main.get_by_text("Training: cancelled.")).to_be_visible()
    assert len(server.workspace.runs()) == 1

    main.get_by_role("tab", name="Runs").click()
    main.get_by_role("button", name="Rename").click()
    page.get_by_label("New name").fill("*best* $1$")
    page.get_by_role("button", name="Save").click()
    expect(main.get_by_text("*best* $1$").last).to_be_visible()
    page.goto("about:blank")
    server.restart()
    page.goto("/")
    expect(main.get_by_text("*best* $1$")).to_be_visible()
    expect(main.get_by_text("KB facts: weighted MAP")).to_be_visible()
