"""Both ways to start the explorer. CI also runs this on a wheel, named by UNISCHEMA_TEST_PYTHON."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

PROGRAMS = Path(os.environ.get("UNISCHEMA_TEST_PYTHON", sys.executable)).parent
CHECKOUT = Path(__file__).parents[2]


@pytest.fixture
def start(tmp_path, chromium):
    processes = []

    def run(command, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        program, *arguments = command.format(port=port).split()
        environment = os.environ | {"UNISCHEMA_WORKSPACE": str(tmp_path / "workspace")}
        processes.append(
            subprocess.Popen([PROGRAMS / program, *arguments], cwd=folder, env=environment)
        )
        for _ in range(900):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    return SimpleNamespace(url=f"http://127.0.0.1:{port}")
            time.sleep(0.1)
        pytest.fail("The server did not start.")

    yield run
    for process in processes:
        process.kill()
        process.wait()


def test_the_command_trains_on_a_shipped_sample_from_any_folder(start, visit, tmp_path):
    page = visit(start("unischema --no-browser --port {port}", tmp_path), "learn")
    expect(page.locator(".observed").first).to_be_attached(timeout=90_000)


def test_streamlit_runs_a_checkout_and_a_cold_link_gets_the_whole_app(start, visit):
    page = visit(start("streamlit run app.py --server.port {port}", CHECKOUT), "predictions")
    expect(page.get_by_role("link", name="Latent space")).to_be_visible()
