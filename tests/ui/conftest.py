"""The real server and a real browser, and `AppTest` for what needs neither.

    def test_in_a_browser(serve, visit, trained):
        page = visit(serve(trained("wordnet")), "predictions?relation=part of")

    def test_without(open_page, trained):
        app = open_page("predictions", trained("wordnet"), relation="part of")

A page from `visit` fails its test if a request leaves the app or an exception is shown.
"""

import os
import shutil
import socket
import subprocess
import sys
import time
from functools import cache
from urllib.parse import urlsplit

import pytest
from streamlit import config
from streamlit.testing.v1 import AppTest

from unischema.bundle import bundled
from unischema.facts.samples import SAMPLES
from unischema.model.settings import settings_for
from unischema.training.train import train
from unischema.ui.serving import ROUTER
from unischema.workspace import Workspace
from unischema.workspace.jobs import JOBS

LAUNCH = """
import sys
from unischema.ui.launch import launch
port, folder, shared, *hosts = sys.argv[1:]
launch(int(port), folder, browser=False, shared=shared == "True", hosts=hosts)
"""
WATCH_FOR_EXCEPTIONS = """
new MutationObserver(() => {
    const shown = document.querySelector('[data-testid="stException"]');
    if (shown) window.reportException(shown.innerText);
}).observe(document, {childList: true, subtree: true});
"""
NO_OTHER_HOST = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
IDLE = '[data-testid="stApp"][data-test-script-state="notRunning"]'


@cache
def sample_model(sample, preset, options):
    return train(SAMPLES[sample].load(), settings_for(preset, **dict(options)))


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """`trained(sample, preset, **settings)`: a new workspace with one run, trained only once.

    Unlike the preset `fast` itself, it holds facts out, so that the run has probabilities.
    """

    def make(sample="synthetic", preset="fast", **settings):
        model = sample_model(sample, preset, tuple(sorted(({"holdout": 0.2} | settings).items())))
        workspace = Workspace(tmp_path_factory.mktemp("workspace"))
        workspace.add_run(workspace.add_dataset(SAMPLES[sample].title, model.facts), model)
        return workspace

    return make


class Server:
    def __init__(self, workspace, shared, hosts=(), prelude="", launch=LAUNCH):
        """`prelude` is Python that the server's process runs first."""
        self.workspace, self.shared, self.hosts = workspace, shared, hosts
        self.script = f"{prelude}\n{launch}"
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.start()

    def start(self):
        folder = self.workspace.folder
        command = [sys.executable, "-c", self.script, str(self.port), str(folder), str(self.shared)]
        self.process = subprocess.Popen([*command, *self.hosts], cwd=folder)
        deadline = time.monotonic() + 90
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                return socket.create_connection(("127.0.0.1", self.port)).close()
            except OSError:
                time.sleep(0.05)
        self.stop()
        pytest.fail("The server did not start.")

    def stop(self):
        self.process.kill()
        self.process.wait()

    def restart(self):
        """Kill it and start it again, on the same port and workspace."""
        self.stop()
        self.start()


@pytest.fixture
def serve(tmp_path_factory, chromium):
    """`serve(workspace=None, shared=False)`: a server with `url`, `workspace` and `restart()`."""
    servers = []

    def start(workspace=None, *, shared=False, **options):
        workspace = workspace or Workspace(tmp_path_factory.mktemp("served"))
        servers.append(Server(workspace, shared, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture(scope="session")
def chromium():
    if not (program := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("There is no chromium on the PATH.")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=[NO_OTHER_HOST])
        yield browser
        browser.close()


@pytest.fixture
def visit(chromium, serve):
    """`visit(server, path="", **context_options)`: a page in a new browser profile.

    `page.settle()` waits for the script to end. `page.outside` and `page.exceptions` list the
    requests that tried to leave the app, which are blocked, and the exceptions that were shown.
    """
    pages = []

    def open_(server, path="", **options):
        context = chromium.new_context(
            **{"viewport": {"width": 1280, "height": 720}, "base_url": server.url} | options
        )
        page = context.new_page()
        page.outside, page.exceptions = [], []

        def note(request):
            url = urlsplit(request.url)
            if url.netloc and url.netloc != urlsplit(server.url).netloc:
                page.outside.append(request.url)

        def settle():
            page.wait_for_timeout(200)
            page.wait_for_selector(IDLE, state="attached")

        context.on("request", note)
        context.expose_function("reportException", lambda text: page.exceptions.append(text))
        context.add_init_script(WATCH_FOR_EXCEPTIONS)
        page.settle = settle
        pages.append(page)
        page.goto(f"/{path}")
        page.get_by_test_id("stMain").get_by_test_id("stElementContainer").first.wait_for(
            state="attached"
        )
        settle()
        return page

    yield open_
    for page in pages:
        page.context.close()
    assert [problem for page in pages for problem in page.outside + page.exceptions[:1]] == []


@pytest.fixture
def open_page(tmp_path_factory, monkeypatch):
    """`open_page(name, workspace=None, **query_params)`: an `AppTest` that has run that page.

    `app.finish_jobs()` waits for the workspace's background jobs and runs the page again.
    """
    config.set_option("server.address", "127.0.0.1")
    config.set_option("server.allowedHosts", ["localhost"])

    def open_(name, workspace=None, **query_params):
        workspace = workspace or Workspace(tmp_path_factory.mktemp("workspace"))
        monkeypatch.setenv("UNISCHEMA_WORKSPACE", str(workspace.folder))
        # AppTest learns the pages from a first run. On another page, it leaves no widget behind.
        workspace.remember("page", "train" if name == "facts" else "facts")
        app = AppTest.from_file(ROUTER, default_timeout=90).run()
        app.switch_page(str(bundled("pages", f"{name}.py")))
        del app.session_state["_tab"]  # a new browser tab reads its address
        app.query_params.clear()
        app.query_params.update(query_params)

        def finish_jobs():
            for job in JOBS.active(app.session_state["_workspace"].folder):
                assert job.wait(120)
            return app.run()

        app.workspace, app.finish_jobs = workspace, finish_jobs
        app.run()
        assert not app.exception
        return app

    yield open_
    JOBS.cancel_all()
