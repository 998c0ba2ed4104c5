import http.client
import socket
import threading

import pytest
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

from unischema.errors import UnischemaError
from unischema.ui import launch, literal, serving
from unischema.workspace.jobs import JOBS


@pytest.mark.parametrize(
    ("address", "hosts", "forced", "shared"),
    [
        ("127.0.0.1", ["localhost", "::1"], "", False),
        ("127.0.0.1", ["localhost"], "1", True),
        ("127.0.0.1", ["localhost", "class.example"], "", True),
        ("127.0.0.1", ["*"], "", True),
        ("127.0.0.1", [], "", True),
        ("0.0.0.0", ["localhost"], "0", True),
        (None, ["localhost"], "", True),
    ],
)
def test_only_loopback_under_local_names_is_private(monkeypatch, address, hosts, forced, shared):
    options = {"server.address": address, "server.allowedHosts": hosts}
    monkeypatch.setattr(serving.st, "get_option", options.get)
    monkeypatch.setenv(serving.SHARED_VARIABLE, forced)
    assert serving.is_shared() == shared


def test_a_taken_port_is_a_message(tmp_path, monkeypatch):
    monkeypatch.setenv("UNISCHEMA_WORKSPACE", str(tmp_path))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(UnischemaError, match=f"port {port} .* another port"):
            launch.launch(port, browser=False)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("It has 1,200 rows (3.5%), doesn't it?", "It has 1,200 rows (3.5%), doesn't it?"),
        ("No $a_b$ in www.1x or ![x](y)", "No ` $a_b$ ` in ` www.1x ` or ` ![x](y) `"),
        ("1. a -> :smile: `b`", "` 1. ` a ` -> ` ` :smile: ` `` `b` ``"),
    ],
)
def test_only_what_could_be_markup_becomes_code(text, shown):
    assert literal.sentence(text) == shown


def pickers():
    import streamlit as st

    from unischema.facts.reading import Upload, read_facts
    from unischema.ui import pickers, session

    session.tab().refresh()
    facts = read_facts(Upload("f", b"Oslo,capital of,Norway\nLima,X lies in Y,Peru"))
    st.text(pickers.pick_relation(facts, key="relation"))
    st.text(pickers.pick_pair(facts, key="pair"))
    st.text(pickers.pick_entity(facts, key="entity"))


def test_pickers_follow_the_address_and_say_what_is_absent(open_page, trained):
    open_page("facts", trained("classroom"))  # which names the workspace
    app = AppTest.from_function(pickers, default_timeout=60)
    app.query_params.update(pair="Oslo\tNorway", entity="Atlantis")
    assert [text.value for text in app.run().text] == ["None", "1", "None"]
    assert "no entity 'Atlantis'" in app.warning[0].value
    assert set(app.query_params) == {"pair"}


def derived():
    import streamlit as st

    from unischema.ui import session

    session.tab().refresh()
    current = session.run()
    st.text(session.cached("id", lambda: current.id))
    st.text(session.background("id", "Waiting", st.session_state["work"]))


def test_derived_results_belong_to_their_run(open_page, trained):
    space, may_end = trained("classroom"), threading.Event()
    open_page("facts", space)  # which names the workspace
    app = AppTest.from_function(derived, default_timeout=60)
    app.session_state["work"] = lambda watch: may_end.wait(60) and "first"
    assert [text.value for text in app.run().text] == ["1", "None"]
    (job,) = JOBS.active(space.folder)
    may_end.set()
    assert job.wait(60) and app.run().text[1].value == "first"

    app.session_state["_tab"].select(space.add_run(space.current_dataset(), space.model(1)))
    app.session_state["work"] = lambda watch: "second"
    app.run()
    assert all(job.wait(60) for job in JOBS.active(space.folder))
    assert [text.value for text in app.run().text] == ["2", "second"]


def test_the_sidebar_switches_runs_and_data_sets(open_page, trained):
    space = trained("classroom")
    (first,), dataset = space.runs(), space.current_dataset()
    space.add_run(dataset, space.model(first.id), "second")
    other = space.add_dataset("other", space.facts(dataset.id))
    app = open_page("train", space)
    assert [box.value for box in app.sidebar.selectbox] == [other.id]
    app.sidebar.selectbox[0].set_value(dataset.id).run()
    app.sidebar.selectbox[1].set_value(first.id).run()
    assert space.current_run() == first


def test_visitors_are_private_and_strange_hosts_are_refused(serve, visit, trained):
    server = serve(trained("classroom"), shared=True)
    mine = visit(server, "facts?source=Paste")
    mine.get_by_role("textbox").fill("Oslo,capital of,Norway")
    mine.get_by_role("button", name="Load", exact=True).click()
    expect(mine.get_by_text("Read from Pasted table.")).to_be_visible()

    yours = visit(server, "facts?source=Documents")
    expect(yours.get_by_role("button", name="Try the example")).to_be_visible()
    expect(yours.get_by_label("Data set")).to_have_count(0)
    expect(yours.get_by_placeholder("path")).to_have_count(0)
    mine.reload()
    expect(mine.get_by_text("Read from Pasted table.")).to_be_visible()

    # The fixture's own guard: a request to another server is noticed.
    with socket.create_server(("127.0.0.1", 0)) as other:
        url = f"http://127.0.0.1:{other.getsockname()[1]}/picture.png"
        with mine.expect_request(url):
            mine.evaluate("url => { new Image().src = url }", url)
    assert mine.outside.pop() == url

    def status(**headers):
        connection = http.client.HTTPConnection("127.0.0.1", server.port)
        connection.request("GET", "/", headers=headers)
        with connection.getresponse() as response:
            return response.status

    assert status() == 200
    assert status(Host="other.example") == status(Origin="http://other.example") == 403
