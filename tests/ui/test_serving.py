"""The real server: what it contacts, a proxy in front of it, and the limits on visitors."""

import os
import re
import socket
import socketserver
import threading
import time
from contextlib import suppress
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from unischema.ui.session import PAGES
from unischema.workspace import Workspace, visitors

SMALL_LIMITS = """
from unischema.workspace import visitors
visitors.BYTES_EACH, visitors.MOST_VISITORS, visitors.JOB_SECONDS = 300_000, 2, 1.2
visitors.EXPIRY_CHECK_SECONDS = 0.1
"""


class Proxy(socketserver.BaseRequestHandler):
    """Like nginx with `proxy_set_header Host $host`, which leaves out the port."""

    def handle(self):
        def answer():
            with suppress(OSError):
                while data := upstream.recv(65536):
                    self.request.sendall(data)
                self.request.shutdown(socket.SHUT_RDWR)

        with socket.create_connection(self.server.upstream) as upstream, suppress(OSError):
            threading.Thread(target=answer, daemon=True).start()
            forwarded = rb"\1\r\nX-Forwarded-For: 127.0.0.1\r\n"
            while data := self.request.recv(65536):
                upstream.sendall(re.sub(rb"(\r\nHost: [\w.]+):\d+\r\n", forwarded, data))


@pytest.fixture
def proxy():
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Proxy) as server:
        server.daemon_threads, server.block_on_close = True, False
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def upload(page, name, rows):
    text = "".join(f"s{i},r{i % 3},o{i % 7}\n" for i in range(rows))
    file = {
        "name": name,
        "mimeType": "text/csv",
        "buffer": f"subject,relation,object\n{text}".encode(),
    }
    page.goto("/facts?source=Files")
    page.locator("input[type=file]").set_input_files(file)
    page.get_by_role("button", name="Load", exact=True).click()


def opens_a_session(server, host, origin):
    made = socket.create_connection(("127.0.0.1", server.port))
    try:
        with connect(f"ws://{host}/_stcore/stream", sock=made, origin=origin):
            return True
    except InvalidStatus:
        return False


def test_the_explorer_opens_no_connection(serve, visit, trained, network):
    server = serve(trained("classroom"), prelude=network.prelude)
    page = visit(server, "latent")
    for title, _ in PAGES.values():
        page.get_by_test_id("stSidebar").get_by_role("link", name=title).click()
        expect(page).to_have_title(f"{title} · unischema")
        page.settle()
    # Streamlit would look up this machine's public address to compare it with a foreign origin.
    assert not opens_a_session(server, f"127.0.0.1:{server.port}", "http://other.example")
    assert network.attempts() == []


def test_a_proxy_on_another_port_serves_a_class(serve, visit, proxy, network):
    server = serve(hosts=["https://teach.example:8443"], prelude=network.prelude)
    proxy.upstream = "127.0.0.1", server.port
    page = visit(SimpleNamespace(url=f"http://127.0.0.1:{proxy.server_address[1]}"), "facts")
    upload(page, "mine.csv", 20)
    expect(page.get_by_text("Read from mine.csv.")).to_be_visible()
    assert server.workspace.datasets() == []

    for host in ("teach.example", "teach.example:8443"):
        assert opens_a_session(server, host, "https://teach.example:8443")
        assert not opens_a_session(server, host, "https://other.example:8443")
    assert not opens_a_session(server, "teach.example:8443", "https://teach.example:9000")
    assert not opens_a_session(server, "other.example", "https://other.example:8443")
    assert network.attempts() == []


def test_visitors_meet_the_quota_the_time_limit_and_expiry(serve, visit):
    server = serve(shared=True, prelude=SMALL_LIMITS)
    page = visit(server, "facts")
    main = page.get_by_test_id("stMain")
    (folder,) = (server.workspace.folder / "visitors").iterdir()
    upload(page, "large.csv", 30_000)
    expect(main.get_by_text("This would take your workspace past")).to_be_visible()
    upload(page, "small.csv", 1000)
    expect(page.get_by_text("Read from small.csv.")).to_be_visible()

    page.goto("/train?components=F&holdout=0&dim=512&epochs=100000")
    main.get_by_role("button", name="Train").click()
    expect(main.get_by_text("This server stops a job after")).to_be_visible(timeout=120_000)
    assert [(d.name, Workspace(folder).runs(d.id)) for d in Workspace(folder).datasets()] == [
        ("small", [])
    ]

    visit(server, "facts")
    late = visit(server, "facts")
    expect(late.get_by_text("already keeps 2 visitors")).to_be_visible()

    page.goto("about:blank")
    os.utime(folder, (time.time() - (visitors.DAYS_KEPT + 1) * 24 * 3600,) * 2)
    deadline = time.monotonic() + 30
    while folder.exists() and time.monotonic() < deadline:  # with no visit to prompt it
        time.sleep(0.05)
    assert not folder.exists() and len(list(folder.parent.iterdir())) == 1
    page.goto("/facts")
    page.get_by_role("button", name="Classroom matrix").click()
    expect(page.locator(".st-key-corner .ytick text").first).to_be_visible()
    expect(main).not_to_contain_text("small")
