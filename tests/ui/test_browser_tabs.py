"""Each browser tab keeps its own data set and run, however late its messages are."""

import re
import time

import pytest
from playwright.sync_api import expect

from unischema.workspace.judgments import Judgments

ENDLESS = "components=F&epochs=1000000&dim=2"


@pytest.fixture
def twins(trained):
    """A workspace with the data sets `one` and `two`, which have the same facts and a run each."""
    space = trained()
    model = space.model(space.current_run().id)
    space.rename_dataset(space.current_dataset().id, "one")
    space.add_run(space.add_dataset("two", model.facts), model)
    return space


def named(space, name):
    return next(dataset for dataset in space.datasets() if dataset.name == name)


def box(page, label="Data set"):
    return page.get_by_test_id("stSidebar").get_by_role("combobox", name=label)


def switch(page, name, label="Data set"):
    box(page, label).click()
    page.get_by_role("option", name=name, exact=True).click()


class SlowSocket:
    """While `is_held`, the server's messages wait. The browser goes on sending its old state."""

    def __init__(self, page):
        self.is_held, self.waiting = False, []
        page.route_web_socket(re.compile("_stcore/stream"), self.connect)
        page.reload()

    def connect(self, browser):
        self.browser = browser
        browser.connect_to_server().on_message(
            lambda message: self.waiting.append(message) if self.is_held else browser.send(message)
        )

    def release(self):
        while self.waiting:
            self.browser.send(self.waiting.pop(0))
        self.is_held = False


def test_late_messages_neither_undo_a_switch_nor_misplace_an_action(serve, visit, twins):
    server = serve(twins)
    page = visit(server, f"train?{ENDLESS}")
    socket, main = SlowSocket(page), page.get_by_test_id("stMain")
    main.get_by_role("button", name="Train").click()
    cancel = page.get_by_test_id("stSidebar").get_by_role("button", name="Cancel")
    expect(cancel).to_be_visible()

    # The job's polls bring the old address, and so do a link and the end of the job.
    judge = page.get_by_test_id("stSidebar").get_by_role("link", name="Judge")
    for name, then in (("one", judge.click), ("two", lambda: None), ("one", cancel.click)):
        socket.is_held = True
        switch(page, name)
        page.wait_for_timeout(1200)
        then()
        page.wait_for_timeout(600)
        socket.release()
        expect(page).to_have_url(re.compile(f"data={named(twins, name).key}"))
        expect(main.get_by_role("button", name="True")).to_be_visible()
        page.wait_for_timeout(700)
        expect(box(page)).to_have_value(name)

    # The same fact is on screen in both, and the verdict was given on `one`.
    page.settle()
    socket.is_held = True
    switch(page, "two")
    page.wait_for_timeout(1000)
    main.get_by_role("button", name="True").click()
    socket.release()
    expect(page).to_have_url(re.compile(f"data={named(twins, 'two').key}"))
    page.settle()
    assert Judgments(twins, named(twins, "two").id).frame().empty
    page.go_back()
    expect(box(page)).to_have_value("one")


def test_two_tabs_act_on_their_own_data_sets(serve, visit, twins):
    server, one, two = serve(twins), named(twins, "one"), named(twins, "two")
    first = visit(server, f"train?data={one.key}&components=F&epochs=2")
    second, before = visit(server, f"facts?data={one.key}"), twins.current_run(one.id)
    switch(second, "two")
    expect(second).to_have_url(re.compile(two.key))
    first.get_by_test_id("stMain").get_by_role("button", name="Train").click()
    deadline = time.monotonic() + 120
    while len(twins.runs()) < 3 and time.monotonic() < deadline:
        first.wait_for_timeout(100)
    assert len(twins.runs(one.id)) == 2
    expect(first).to_have_url(re.compile(f"run={twins.runs()[0].key}"))

    second.goto(f"/facts?run={before.key}")
    expect(box(second, "Run")).to_have_value(before.name)
    switch(first, "two")
    second.get_by_role("button", name="Delete").click()
    second.get_by_role("button", name="Yes, delete").click()
    expect(box(second)).to_have_value("two")
    assert twins.datasets() == [two]
    first.go_back()
    expect(first.get_by_text("names a data set that is not in this workspace")).to_be_visible()


@pytest.mark.parametrize(("name", "what"), [("data", "data set"), ("run", "run")])
def test_a_link_to_something_absent_says_so(open_page, twins, trained, name, what):
    other = trained()  # its ids are the same
    key = (other.current_dataset() if name == "data" else other.current_run()).key
    app = open_page("predictions", twins, **{name: key})
    assert f"names a {what} that is not" in app.warning[0].value and not app.dataframe
    app.main.button[0].click().run()
    assert app.dataframe and not app.warning


def test_a_run_made_elsewhere_does_not_move_a_tab(open_page, twins):
    app, run = open_page("train", twins), twins.current_run()
    twins.add_run(twins.current_dataset(), twins.model(run.id))
    assert app.run().sidebar.selectbox[1].value == run.id


@pytest.mark.parametrize(
    ("page", "tab"),
    [
        ("facts", "Clean"),
        ("train", "Runs"),
        ("train", "Ablation"),
        ("train", "Find good settings"),
        ("predictions", ""),
        ("judge", "This run"),
        ("judge", "Suspect facts"),
        ("judge", "Judgments"),
    ],
)
def test_no_button_serves_two_data_sets(open_page, twins, page, tab):
    def buttons(dataset):
        Judgments(twins, dataset.id).mark(["a", "works for", "b"], True)
        app = open_page(page, twins, tab=tab, data=dataset.key)
        return {(widget.label, widget.id) for widget in (*app.main.button, *app.file_uploader)}

    shared = buttons(named(twins, "one")) & buttons(named(twins, "two"))
    # The first only opens a page, and a model file finds its data set by its facts.
    assert [label for label, _ in shared if not re.match("Train$|A file from", label)] == []
    assert page == "facts" or "Train" not in dict(shared)
