import pytest

from unischema.facts.reading import Upload, read_facts
from unischema.facts.samples import SAMPLES
from unischema.ui import session
from unischema.workspace import Workspace
from unischema.workspace.judgments import Judgments
from unischema.workspace.loading import load_tables

TABLE = b"""subject,relation,object,label
Oslo,capital of,Norway,1
oslo,X lies in Y,Norway,1
Lima,X lies in Y,Peru,1
Lima,path#nsubjpass|<-nsubjpass<-bear->prep->in->pobj->|pobj,Peru,1
Bergen,capital of,Norway,0
,capital of,Chile,1
"""


def press(app, label):
    (button,) = (button for button in app.main.button if button.label.startswith(label))
    assert not button.click().run().exception
    return app


@pytest.fixture
def space(tmp_path):
    space = Workspace(tmp_path)
    load_tables(space, [Upload("cities.csv", TABLE)])
    return space


def test_one_click_leads_a_newcomer_to_predictions(open_page, monkeypatch):
    monkeypatch.setattr(session, "FIRST_SAMPLE", SAMPLES["classroom"])
    app = press(open_page("facts"), "See predictions").finish_jobs()
    assert app.workspace.current_run().name == "Recommended"
    assert app.workspace.recall("page") == "predictions"


def test_an_upload_reports_its_rows_and_offers_the_labelled_ones(open_page):
    app = open_page("facts", source="Files")
    app.file_uploader[0].set_value([("cities.csv", TABLE, "text/csv")]).run()
    press(app, "Load").finish_jobs()
    assert "skipped 1 row: no subject (line 7)" in app.text[0].value
    press(app, "Keep as judgments")
    judged = Judgments(app.workspace, app.workspace.current_dataset().id).frame()
    assert judged[["subject", "label"]].to_numpy().tolist() == [["Bergen", False]]
    assert not any(button.label == "Keep as judgments" for button in app.button)
    Judgments(app.workspace, app.workspace.datasets()[0].id).undo()
    assert any(button.label == "Keep as judgments" for button in app.run().button)


def test_each_file_has_its_own_header_kind_and_code_page(open_page):
    app = open_page("facts", source="Files")
    polish = "Wałęsa,urodził się w,Popowo\nŁódź,leży w,Polska".encode("cp1250")
    files = [("a.csv", b"One,Two,Three\nOslo,In,Norway", "text/csv"), ("b.csv", polish, "text/csv")]
    app.file_uploader[0].set_value(files).run()
    assert "Wałęsa" in app.text[0].value
    app.toggle[0].set_value(True).run()
    next(box for box in app.selectbox if box.label == "Code page").set_value("cp1252").run()
    [box for box in app.selectbox if box.label == "Its relations"][1].set_value("text").run()
    press(app, "Load with these columns").finish_jobs()
    facts = app.workspace.facts(app.workspace.datasets()[0].id)
    assert dict(zip(facts.relations, facts.kinds, strict=True)) == {
        "In": "kb",
        "le¿y w": "text",
        "urodzi³ siê w": "text",
    }


def test_unclear_columns_are_asked_for(open_page):
    app = open_page("facts", source="Paste")
    app.text_area[0].set_value("subject,object,how,why\nOslo,Norway,capital of,law")
    press(app, "Load").finish_jobs()
    assert "no heading names the relation" in app.warning[0].value
    assert app.workspace.datasets() == []
    boxes = app.main.selectbox[2:]
    assert [box.value for box in boxes] == ["subject", "object", "relation", "context"]
    boxes[2].set_value("-")
    boxes[3].set_value("relation")
    press(app, "Load with these columns").finish_jobs()
    assert list(app.workspace.facts(app.workspace.current_dataset().id).relations) == ["law"]


def test_nothing_pasted_is_a_plain_message(open_page):
    app = press(open_page("facts", source="Paste"), "Load")
    assert "no facts" in (app.error or app.finish_jobs().error)[0].value


def test_the_example_is_extracted_on_one_click(open_page):
    app = press(open_page("facts", source="Documents"), "Try the example").finish_jobs()
    assert "Names that never matched" in app.text[0].value
    assert len(app.workspace.facts(app.workspace.current_dataset().id).evidence)


def test_the_table_is_searched_by_label(open_page, space):
    table = open_page("facts", space, tab="Table", search="BORN lima").dataframe[0].value
    assert table["relation"].tolist() == ["X born in Y"]
    assert table["exact name"].str.startswith("path#").all()


@pytest.mark.parametrize(
    ("step", "button", "measure", "after"),
    [
        ("Names", "Merge 1 name", lambda facts: "oslo" in facts.entities, False),
        ("Kinds", "Turn 2 listed into KB", lambda facts: facts.is_kb.all(), True),
        ("Rare patterns", "Drop 1 pattern", len, 3),
    ],
)
def test_cleaning_takes_one_click_and_can_be_undone(open_page, space, step, button, measure, after):
    dataset = space.current_dataset()
    app = press(open_page("facts", space, tab="Clean", clean=step), button)
    assert measure(space.facts(dataset.id)) == after
    press(app, "Undo")
    assert measure(space.facts(dataset.id)) != after


def test_attributes_are_added(open_page, space):
    app = open_page("facts", space, tab="Clean", clean="Attributes")
    app.file_uploader[0].set_value(("a.csv", b"entity,type\nLima,city\nRome,city", "text/csv"))
    press(app.run(), "Add the attributes of 1 entity")
    assert space.facts(space.current_dataset().id).attributes["feature"].tolist() == ["type=city"]


@pytest.mark.parametrize("rows", [b"a,r,b", b"a,X of Y,b", b"subject,relation\na,tall\nb,tall"])
def test_degenerate_facts_are_drawn(open_page, tmp_path, rows):
    space = Workspace(tmp_path)
    space.add_dataset("odd", read_facts(Upload("odd.csv", rows)))
    app = open_page("facts", space)
    assert app.metric[0].value == str(len(space.facts(1)))
    for tab in ("Table", "Clean", "Load report"):
        app.query_params["tab"] = tab
        assert not app.run().exception and not app.error


def test_a_recovered_workspace_says_so_until_that_is_understood(open_page, trained):
    folder = trained().folder
    (folder / "workspace.sqlite").unlink()
    app = open_page("facts", Workspace(folder))
    assert "were recovered" in app.warning[0].value
    next(button for button in app.button if button.label == "Understood").click().run()
    assert not any("recovered" in warning.value for warning in app.warning)
